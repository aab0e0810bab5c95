use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{self, Value as Json};

#[properties]
pub struct Properties {
    /// A variable or parameter that holds a list: a rowset's first column, a JSON array, or separated text.
    variable: String,
    /// What separates the members in text. By default a comma or a line end.
    separator: Option<String>,
}

pub struct List {
    properties: Properties,
    output: OutputId,
}

impl Enumerator for List {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("list", "Yields the members of a list in a variable")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        if properties.separator.as_deref() == Some("") {
            return Err(Error::new("property.invalid", "the separator is empty").property(["separator"]));
        }
        let list = Self { properties, output: plan.produces("output", &[Field::new("value", DataType::STRING)]) };
        match plan.host().variable(&list.properties.variable) {
            Err(error) if error.code() != WRONG_TYPE => Err(error.property(["variable"])),
            _ => Ok(list),
        }
    }

    fn enumerate(&mut self, host: &Host, output: &mut Output) -> Result<Progress> {
        let members = self.members(host).map_err(|error| error.property(["variable"]))?;
        let column = Column::from_values(DataType::STRING, members.iter().map(Option::as_ref))?;
        output.send(self.output, Buffer::new(members.len(), vec![column]));
        Ok(Progress::Done)
    }
}

const WRONG_TYPE: &str = "variable.type";

impl List {
    fn members(&self, host: &Host) -> Result<Vec<Option<String>>> {
        let Properties { variable, separator } = &self.properties;
        let text = match host.variable(variable) {
            Err(error) if error.code() == WRONG_TYPE => {
                let rows = host.rowset_variable(variable)?.buffer;
                let cells = rows.columns().first().into_iter().flat_map(Column::iter);
                return Ok(cells.map(|cell| (cell != Value::Null).then(|| cell.to_string())).collect());
            }
            value => value?.value(0).to_string(),
        };
        let parts: Vec<&str> = match separator {
            Some(separator) => text.split(separator.as_str()).collect(),
            None if text.trim_start().starts_with('[') => return array(&text, variable),
            None => text.split([',', '\n']).collect(),
        };
        Ok(parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).map(|part| Some(part.into())).collect())
    }
}

fn array(text: &str, variable: &str) -> Result<Vec<Option<String>>> {
    let members: Vec<Json> = serde_json::from_str(text).map_err(|error| {
        Error::new("list.invalid", format!("`{variable}` starts with `[`, and is not a JSON array: {error}"))
            .help("if it is plain text, set `separator`")
    })?;
    let text = |member: Json| match member {
        Json::Null => None,
        Json::String(text) => Some(text),
        other => Some(other.to_string()),
    };
    Ok(members.into_iter().map(text).collect())
}
