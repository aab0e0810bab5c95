use penstock_sdk::columns::text::{TextFormat, parse_column};
use penstock_sdk::prelude::*;

#[properties]
pub struct Properties {
    /// Each item: one value, or a list with a value for each field.
    items: Vec<Vec<Option<String>>>,
    /// The fields' names and types. By default they are strings named `value`, `value2` and so on.
    columns: Option<Map<TypeName>>,
}

pub struct Items {
    output: OutputId,
    buffer: Buffer,
}

impl Enumerator for Items {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("items", "Yields the items written in the package")
    }

    fn validate(Properties { items, columns }: Properties, plan: &mut Plan) -> Result<Self> {
        let unnamed =
            |number| Field::new(if number == 1 { "value".into() } else { format!("value{number}") }, DataType::STRING);
        let fields: Vec<Field> = match columns {
            Some(columns) => {
                columns.into_iter().map(|(name, TypeName(data_type))| Field::new(name, data_type)).collect()
            }
            None => (1..=items.first().map_or(0, Vec::len)).map(unnamed).collect(),
        };
        let at = |item: usize| ["items".to_owned(), item.to_string()];
        if let Some(odd) = items.iter().position(|item| item.len() != fields.len() || item.is_empty()) {
            let message = format!("this item has {} values for {} fields", items[odd].len(), fields.len());
            return Err(Error::new("property.invalid", message).property(at(odd)));
        }
        let mut columns = Vec::new();
        for (position, field) in fields.iter().enumerate() {
            let texts = Column::from_values(DataType::STRING, items.iter().map(|item| item[position].as_ref()))?;
            let (column, misfits) = parse_column(&texts, field.data_type, &TextFormat::default());
            for (item, misfit) in misfits {
                plan.report(
                    Error::from(misfit)
                        .column(&field.name)
                        .value(texts.value(item as usize))
                        .property(at(item as usize)),
                );
            }
            columns.push(column);
        }
        Ok(Self { output: plan.produces("output", &fields), buffer: Buffer::new(items.len(), columns) })
    }

    fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
        output.send(self.output, std::mem::take(&mut self.buffer));
        Ok(Progress::Done)
    }
}
