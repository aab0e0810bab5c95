//! The `xmla` task.

use std::io::Read;

use penstock_sdk::columns::text;
use penstock_sdk::prelude::*;

use crate::client::{Client, Execute};
use crate::markup::{ENGINE, Element, tag};
use crate::object::{KeyErrors, Object, ProcessType, invalid};
use crate::properties::{Operation, Parameter, Properties};
use crate::rowset;
use crate::values::{schema_type, write_value};

const MAX_COMMAND_BYTES: u64 = 32 << 20;

pub struct XmlaTask {
    properties: Properties,
    client: Client,
}

impl Task for XmlaTask {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("xmla", "Runs commands and queries on Analysis Services, and processes its objects")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        properties.check(plan);
        Ok(Self { client: Client::new(&properties.connection, plan)?, properties })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        let Properties { operation, database, object, copy, .. } = &self.properties;
        match (operation, object.as_ref().zip(copy.as_ref())) {
            (Operation::Process, _) => self.process(host),
            (Operation::ClonePartition, Some((original, copy))) => {
                host.progress(&copy.name, 0, None);
                copy.create(original, database.as_deref(), &self.client, host)
            }
            _ => self.run(host),
        }
    }
}

impl XmlaTask {
    fn process(&self, host: &Host) -> Result<()> {
        let (properties, whole) = (&self.properties, [Object::default()]);
        let (database, objects) = (properties.database.as_deref(), properties.objects.as_deref().unwrap_or(&whole));
        let process_type = properties.process_type.unwrap_or(ProcessType::Default);
        let process = |object: &Object| Ok(format!("<Process>{}</Process>", object.process(database, process_type)?));
        let mut commands = objects.iter().map(process).collect::<Result<String>>()?;
        if properties.is_parallel() {
            let most = properties.max_parallel.map(|most| format!(" MaxParallel=\"{most}\"")).unwrap_or_default();
            commands = format!("<Parallel{most}>{commands}</Parallel>");
        }
        let command = format!(
            "<Batch xmlns=\"{ENGINE}\" Transaction=\"{}\" ProcessAffectedObjects=\"{}\">{}{commands}</Batch>",
            properties.transaction.unwrap_or(true),
            properties.affected_objects.unwrap_or(false),
            KeyErrors::element(properties.key_errors.as_ref())?,
        );
        host.progress(&objects.iter().map(|object| object.label(database)).collect::<Vec<_>>().join(", "), 0, None);
        self.client.execute(Execute { command: &command, ..Execute::default() })
    }

    fn run(&self, host: &Host) -> Result<()> {
        let Properties { operation, database, parameters, variable, first_row, file, .. } = &self.properties;
        host.progress(file.as_deref().or(database.as_deref()).unwrap_or(&self.properties.connection), 0, None);
        let mut properties = database.as_ref().map(|name| tag("Catalog", name)).transpose()?.unwrap_or_default();
        if *operation == Operation::Query {
            properties += "<Format>Tabular</Format><Content>SchemaData</Content>";
        }
        let parameters = parameters
            .iter()
            .map(|(name, given)| parameter(name, &given.0).map_err(|error| error.property(["parameters", name])));
        let call = Execute {
            command: &self.command(host)?,
            properties: &properties,
            parameters: &parameters.collect::<Result<String>>()?,
        };
        if *operation == Operation::Execute {
            return self.client.execute(call);
        }
        let rows = self.client.query(call, |reply| rowset::read(reply.envelope))?;
        for (name, column) in first_row {
            let at = |error: Error| error.property(["first_row", name]);
            let Some(place) = rows.fields.iter().position(|field| field.name.to_lowercase() == column.to_lowercase())
            else {
                let names: Vec<_> = rows.fields.iter().map(|field| &*field.name).collect();
                let error = Error::new("column.unknown", format!("the answer has no column `{column}`"));
                return Err(at(error.help(format!("it has {}", names.join(", ")))));
            };
            if rows.buffer.rows() == 0 {
                return Err(at(Error::new("xmla.no_rows", "the query gave no rows")));
            }
            host.set_variable(name, rows.buffer.slice(0..1).columns()[place].clone()).map_err(at)?;
        }
        variable.as_ref().map_or(Ok(()), |name| host.set_rowset_variable(name, rows))
    }

    /// The content of the Command element.
    fn command(&self, host: &Host) -> Result<String> {
        let (text, property) = match &self.properties.file {
            Some(path) => (read(host, path).map_err(|error| error.property(["file"]))?, "file"),
            None => (self.properties.command.clone().unwrap_or_default(), "command"),
        };
        let (text, refuse) = (text.trim(), |message: String| invalid(message).property([property]));
        if text.is_empty() {
            return Err(refuse("the command is empty".into()));
        }
        if !text.starts_with('<') {
            return tag("Statement", text);
        }
        let element =
            Element::parse(text).map_err(|error| refuse(format!("the command is not one XML element: {error}")))?;
        if ["Envelope", "Execute", "Command", "Discover"].contains(&&*element.name) {
            return Err(refuse(format!("the command is wrapped in <{}>", element.name))
                .help("give only what goes inside <Command>"));
        }
        Ok(text[element.span].into())
    }
}

fn read(host: &Host, path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    host.open_file(path)?.take(MAX_COMMAND_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_COMMAND_BYTES {
        return Err(Error::new("xmla.limit", format!("{path} is larger than {} MiB", MAX_COMMAND_BYTES >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(Error::new("xmla.encoding", format!("{path} is not UTF-8, or UTF-16 with a byte order mark"))
            .help("save it as UTF-8")),
    }
}

fn parameter(name: &str, Parameter { value, data_type }: &Parameter) -> Result<String> {
    let data_type = data_type.map_or(DataType::STRING, |name| name.0);
    let typed = text::parse(data_type, value).map_err(|misfit| Error::from(misfit).value(value))?;
    let name = tag("Name", name.trim_start_matches('@'))?;
    let mut out = format!("<Parameter>{name}<Value xsi:type=\"xsd:{}\">", schema_type(data_type));
    write_value(typed.value(0), &mut out)?;
    Ok(out + "</Value></Parameter>")
}
