//! The `sql-schema` enumerator.

use penstock_sdk::ConnectionName;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{Database, Table, TableName};

use crate::pattern::{is_state_table, matches};

#[properties]
pub struct Properties {
    /// The database.
    connection: ConnectionName,
    /// What to yield.
    #[serde(default)]
    objects: Objects,
    /// The tables or views to look at, as in `dim_*` or `sales.*`. By default, all.
    pattern: Option<TableName>,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Objects {
    #[default]
    Tables,
    Views,
    /// Those of tables and of views.
    Columns,
}

pub struct SqlSchema {
    database: Database,
    objects: Objects,
    pattern: Option<TableName>,
    output: OutputId,
}

impl Enumerator for SqlSchema {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sql-schema", "Yields a database's tables, views or columns")
    }

    fn validate(Properties { connection, objects, pattern }: Properties, plan: &mut Plan) -> Result<Self> {
        let database = plan.host().database(&connection).map_err(|error| error.property(["connection"]))?;
        let text = |name| Field::new(name, DataType::STRING);
        let mut fields = Vec::from(["name", "schema", "table", "quoted"].map(text));
        if objects == Objects::Columns {
            fields.extend(["column", "type", "declared"].map(text));
            fields.push(Field::new("position", DataType::Int32));
            fields.extend(["nullable", "key"].map(|name| Field::new(name, DataType::Bool)));
        }
        Ok(Self { database, objects, pattern, output: plan.produces("output", &fields) })
    }

    fn enumerate(&mut self, host: &Host, output: &mut Output) -> Result<Progress> {
        let dialect = self.database.dialect()?;
        let mut tables: Vec<Table> = self.database.tables()?.into_iter().filter(|table| self.wants(table)).collect();
        tables.sort_by(|a, b| a.name.parts().cmp(b.name.parts()));
        for Table { name, .. } in &tables {
            let (whole, quoted) = (name.to_string(), dialect.quote_table(name));
            let of_table = [&whole, name.schema().unwrap_or(""), name.table(), &quoted].map(Value::Text);
            if self.objects != Objects::Columns {
                output.add_row(self.output, &of_table);
                continue;
            }
            host.go_on()?;
            for (position, column) in (1..).zip(self.database.table(name)?.columns) {
                let data_type = column.data_type.to_string();
                let texts = [&column.name, &data_type, &column.declared].map(Value::from);
                let rest = [Value::Int(position), column.nullable.into(), column.key.into()];
                output.add_row(self.output, &[&of_table[..], &texts, &rest].concat());
            }
        }
        Ok(Progress::Done)
    }
}

impl SqlSchema {
    fn wants(&self, table: &Table) -> bool {
        (self.objects == Objects::Columns || table.is_view == (self.objects == Objects::Views))
            && !is_state_table(&table.name)
            && self.pattern.as_ref().is_none_or(|pattern| matches(pattern, &table.name))
    }
}
