//! The `xmla-destination`: push-mode processing, a packet at a time, in one transaction.

use penstock_sdk::prelude::*;

use crate::bindings::{Properties, Sent};
use crate::client::{Client, Execute};
use crate::markup::{ENGINE, ROWSET};
use crate::values::{schema_type, write_value};

const PACKET_BYTES: usize = 1 << 20;

pub struct XmlaDestination {
    client: Client,
    label: String,
    /// The Process command, which goes with every packet.
    command: String,
    schema: String,
    columns: Vec<Sent>,
    /// Rows that are not yet sent.
    packet: String,
}

impl Destination for XmlaDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new(
            "xmla-destination",
            "Pushes rows to an Analysis Services partition, dimension or mining model",
        )
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let (process, columns) = properties.bind(plan)?;
        let command = format!(
            "<Process xmlns=\"{ENGINE}\">{process}<DataSource xsi:type=\"PushedDataSource\">\
             <root Parameter=\"InputRowset\"/><EndOfData Parameter=\"EndOfInputRowset\"/></DataSource></Process>"
        );
        let (client, label) =
            (Client::new(&properties.connection, plan)?, properties.object.label(properties.database.as_deref()));
        Ok(Self { client, label, command, schema: schema(&columns), columns, packet: String::new() })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        host.progress(&self.label, 0, None);
        self.client.begin_session()?;
        self.client.command("BeginTransaction")
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        for row in 0..rows.count() {
            self.write_row(rows, row);
            if self.packet.len() >= PACKET_BYTES {
                self.push(false)?;
            }
        }
        Ok(())
    }

    fn prepare(&mut self, _: &Host) -> Result<()> {
        self.push(true)
    }

    fn commit(&mut self, _: &Host) -> Result<()> {
        self.client.command("CommitTransaction")
    }

    fn abort(&mut self, host: &Host) -> Result<()> {
        // The server has often rolled back by itself, and the end of the session makes sure.
        if self.client.has_session()
            && let Err(error) = self.client.command("RollbackTransaction")
        {
            host.inform(format!("the rollback is left to the end of the session: {error}"));
        }
        Ok(())
    }

    fn release_connections(&mut self, host: &Host) -> Result<()> {
        if self.client.has_session()
            && let Err(error) = self.client.end_session()
        {
            host.warn(format!("the session stays open until the server expires it: {error}"));
        }
        Ok(())
    }
}

impl XmlaDestination {
    fn write_row(&mut self, rows: &mut Rows, row: usize) {
        let row_start = self.packet.len();
        self.packet.push_str("<row>");
        for Sent { column, name, tag } in &self.columns {
            let (value, cell_start) = (rows.column(*column).value(row), self.packet.len());
            if matches!(value, Value::Null) {
                continue;
            }
            self.packet.extend(["<", tag, ">"]);
            let Err(error) = write_value(value, &mut self.packet).map_err(|error| error.column(name)) else {
                self.packet.extend(["</", tag, ">"]);
                continue;
            };
            let keeps_row = rows.ignores(&error);
            rows.reject(row, error);
            if !keeps_row {
                return self.packet.truncate(row_start);
            }
            self.packet.truncate(cell_start);
        }
        self.packet.push_str("</row>");
    }

    fn push(&mut self, is_last: bool) -> Result<()> {
        let parameters = format!(
            "<Parameter><Name>EndOfInputRowset</Name><Value xsi:type=\"xsd:boolean\">{is_last}</Value></Parameter>\
             <Parameter><Name>InputRowset</Name><Value xmlns=\"{ROWSET}\">{}{}</Value></Parameter>",
            self.schema, self.packet
        );
        self.packet.clear();
        self.client.execute(Execute { command: &self.command, properties: "", parameters: &parameters })
    }
}

fn schema(columns: &[Sent]) -> String {
    let declare = |Sent { column, tag, .. }: &Sent| {
        let schema_type = schema_type(column.data_type());
        format!("<xsd:element sql:field=\"{tag}\" name=\"{tag}\" type=\"xsd:{schema_type}\" minOccurs=\"0\"/>")
    };
    format!(
        "<xsd:schema targetNamespace=\"{ROWSET}\" xmlns:sql=\"urn:schemas-microsoft-com:xml-sql\" elementFormDefault=\"qualified\">\
         <xsd:element name=\"root\"><xsd:complexType><xsd:sequence minOccurs=\"0\" maxOccurs=\"unbounded\">\
         <xsd:element name=\"row\" type=\"row\"/></xsd:sequence></xsd:complexType></xsd:element>\
         <xsd:complexType name=\"row\"><xsd:sequence>{}</xsd:sequence></xsd:complexType></xsd:schema>",
        columns.iter().map(declare).collect::<String>()
    )
}
