use penstock_columns::DataType;

use super::{Effect, Statement, TableName};

/// The SQL that a database speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    Sqlite,
    Postgres,
    SqlServer,
    MySql,
    Oracle,
    Db2,
    /// Any other database.
    Standard,
}

impl Dialect {
    const ALL: [Self; 7] =
        [Self::Sqlite, Self::Postgres, Self::SqlServer, Self::MySql, Self::Oracle, Self::Db2, Self::Standard];

    pub fn name(self) -> &'static str {
        ["sqlite", "postgres", "sqlserver", "mysql", "oracle", "db2", "standard"][self as usize]
    }

    /// A name that this version does not know is [`Dialect::Standard`].
    pub fn named(name: &str) -> Self {
        Self::ALL.into_iter().find(|dialect| dialect.name() == name).unwrap_or(Self::Standard)
    }

    /// An identifier, whatever it holds.
    pub fn quote(self, name: &str) -> String {
        match self {
            Self::SqlServer => format!("[{}]", name.replace(']', "]]")),
            // In double quotes, SQLite reads the name of a column that does not exist as a string.
            Self::MySql | Self::Sqlite => format!("`{}`", name.replace('`', "``")),
            _ => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    /// Identifiers with commas between them.
    pub fn quote_list(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        names.into_iter().map(|name| self.quote(name.as_ref())).collect::<Vec<_>>().join(", ")
    }

    pub fn quote_table(self, table: &TableName) -> String {
        table.parts().iter().map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    /// An `INSERT` with a parameter for each column.
    pub fn insert(self, table: &TableName, columns: &[impl AsRef<str>]) -> Statement {
        let start = format!("INSERT INTO {} ({}) VALUES (", self.quote_table(table), self.quote_list(columns));
        Statement::new(Effect::Writes, start).parameter_list(columns.len()).text(")")
    }

    /// The database's nearest type, for `CREATE TABLE`.
    pub fn type_name(self, data_type: DataType) -> String {
        use DataType as Type;
        use Dialect::*;
        let name = match (data_type, self) {
            (Type::Bool, SqlServer) => "bit",
            (Type::Bool, Oracle) => "number(1)",
            (Type::Bool, _) => "boolean",
            (Type::UInt8, SqlServer) => "tinyint",
            // Its `smallint` and `integer` both have 38 digits.
            (Type::Int8 | Type::Int16 | Type::UInt8, Oracle) => "number(5)",
            (Type::Int32 | Type::UInt16, Oracle) => "number(10)",
            (Type::Int8 | Type::Int16 | Type::UInt8, _) => "smallint",
            (Type::Int32 | Type::UInt16, Sqlite) => "int",
            (Type::Int32 | Type::UInt16, _) => "integer",
            (Type::Int64 | Type::UInt32, Oracle) => "number(19)",
            (Type::Int64 | Type::UInt32, _) => "bigint",
            (Type::UInt64, _) => return self.type_name(Type::decimal(20, 0)),
            (Type::Float32, Oracle) => "binary_float",
            (Type::Float32, MySql) => "float",
            (Type::Float32, _) => "real",
            (Type::Float64, Oracle) => "binary_double",
            (Type::Float64, _) => "double precision",
            // SQLite would turn a longer number into the nearest float, unless the type's name says text.
            (Type::Decimal { precision, scale }, Sqlite) if precision > 15 => {
                return format!("decimal_text({precision},{scale})");
            }
            (Type::Decimal { precision, scale }, _) => return format!("decimal({precision},{scale})"),
            // These count UTF-16 units, of which a character may take two.
            (Type::String { max_chars: Some(max @ ..=2000) }, SqlServer) => return format!("nvarchar({})", max * 2),
            (Type::String { .. }, SqlServer) => "nvarchar(max)",
            (Type::String { max_chars: Some(max @ ..=1000) }, Oracle) => return format!("varchar2({max} char)"),
            (Type::String { max_chars: Some(max @ ..=8000) }, Db2) => return format!("varchar({max} codeunits32)"),
            (Type::String { .. }, Oracle) => "clob",
            // Without a size, DB2's large objects hold a megabyte.
            (Type::String { .. }, Db2) => "clob(1G)",
            (Type::Binary, Db2) => "blob(1G)",
            // A row's `varchar` columns have 65,535 bytes between them, and a character counts as four.
            (Type::String { max_chars: Some(769..) }, MySql) => "longtext",
            (Type::String { max_chars: Some(max @ ..=8000) }, _) => return format!("varchar({max})"),
            (Type::String { max_chars: Some(max @ ..=10_485_760) }, Sqlite | Postgres) => {
                return format!("varchar({max})");
            }
            (Type::String { .. }, MySql) => "longtext",
            (Type::String { .. }, Standard) => "clob",
            (Type::Binary, Postgres) => "bytea",
            (Type::Binary, SqlServer) => "varbinary(max)",
            (Type::Binary, MySql) => "longblob",
            (Type::Binary, _) => "blob",
            (Type::Date, _) => "date",
            (Type::Time, SqlServer) => "time(7)",
            (Type::Time, MySql) => "time(6)",
            (Type::Time, Oracle | Db2) => "varchar(18)",
            (Type::Time, _) => "time",
            (Type::Timestamp, SqlServer) => "datetime2(6)",
            (Type::Timestamp7, SqlServer) => "datetime2(7)",
            (Type::Timestamp | Type::Timestamp7 | Type::TimestampTz, MySql) => "datetime(6)",
            (Type::Timestamp7, Sqlite | Oracle | Db2 | Standard) => "timestamp(7)",
            (Type::Timestamp | Type::Timestamp7, _) | (Type::TimestampTz, Db2) => "timestamp",
            (Type::TimestampTz, SqlServer) => "datetimeoffset(6)",
            (Type::TimestampTz, Sqlite | Postgres) => "timestamptz",
            (Type::TimestampTz, _) => "timestamp with time zone",
            (Type::Uuid, Sqlite | Postgres) => "uuid",
            (Type::Uuid, SqlServer) => "uniqueidentifier",
            (Type::Uuid, _) => "char(36)",
            _ => "text",
        };
        name.into()
    }

    /// A `CREATE TABLE` of nullable columns, but for those of the primary `key`, which may be empty.
    pub fn create_table(self, table: &TableName, fields: &[penstock_columns::Field], key: &[String]) -> Statement {
        let column = |field: &penstock_columns::Field| {
            let is_key = key.contains(&field.name);
            let type_name = match (field.data_type, self) {
                (data_type, _) if !is_key => self.type_name(data_type),
                (data_type, Self::Sqlite | Self::Postgres) => self.type_name(data_type),
                // Elsewhere, an index needs values of a bounded length.
                (DataType::STRING, _) => self.type_name(DataType::String { max_chars: Some(200) }),
                (DataType::Binary, Self::Oracle) => "raw(100)".into(),
                (DataType::Binary, _) => "varbinary(100)".into(),
                (data_type, _) => self.type_name(data_type),
            };
            let nulls = if is_key {
                " NOT NULL"
            } else if self == Self::SqlServer {
                " NULL"
            } else {
                ""
            };
            format!("{} {type_name}{nulls}", self.quote(&field.name))
        };
        let key = (!key.is_empty()).then(|| format!("PRIMARY KEY ({})", self.quote_list(key)));
        let parts: Vec<String> = fields.iter().map(column).chain(key).collect();
        let effect = if matches!(self, Self::MySql | Self::Oracle) { Effect::CommitsItself } else { Effect::Writes };
        Statement::new(effect, format!("CREATE TABLE {} ({})", self.quote_table(table), parts.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use penstock_columns::Field;

    use super::*;

    #[test]
    fn names_of_dialects_read_back() {
        assert_eq!(Dialect::ALL.map(|dialect| Dialect::named(dialect.name())), Dialect::ALL);
        assert_eq!(Dialect::named("teradata"), Dialect::Standard);
    }

    #[test]
    fn no_name_ends_its_own_quotes() {
        let table = TableName::from_parts(["a.b", "c]\"`[d"]);
        for dialect in Dialect::ALL {
            assert_eq!(TableName::try_from(dialect.quote_table(&table)).as_ref(), Ok(&table), "{dialect:?}");
        }
        let insert = Dialect::SqlServer.insert(&table, &["x]", "?"]);
        assert_eq!(
            insert.render(|index| format!("@{index}")),
            "INSERT INTO [a.b].[c]]\"`[d] ([x]]], [?]) VALUES (@0, @1)"
        );
    }

    #[test]
    fn each_type_has_room_for_its_values() {
        let dialects = [Dialect::SqlServer, Dialect::MySql, Dialect::Oracle, Dialect::Db2];
        for (ours, theirs) in [
            ("bool", "bit|boolean|number(1)|boolean"),
            ("int8", "smallint|smallint|number(5)|smallint"),
            ("uint8", "tinyint|smallint|number(5)|smallint"),
            ("uint32", "bigint|bigint|number(19)|bigint"),
            ("uint64", "decimal(20,0)|decimal(20,0)|decimal(20,0)|decimal(20,0)"),
            ("float32", "real|float|binary_float|real"),
            ("string(768)", "nvarchar(1536)|varchar(768)|varchar2(768 char)|varchar(768 codeunits32)"),
            ("string(2001)", "nvarchar(max)|longtext|clob|varchar(2001 codeunits32)"),
            ("string", "nvarchar(max)|longtext|clob|clob(1G)"),
            ("binary", "varbinary(max)|longblob|blob|blob(1G)"),
            ("time", "time(7)|time(6)|varchar(18)|varchar(18)"),
            ("timestamp(7)", "datetime2(7)|datetime(6)|timestamp(7)|timestamp(7)"),
            ("timestamptz", "datetimeoffset(6)|datetime(6)|timestamp with time zone|timestamp"),
            ("uuid", "uniqueidentifier|char(36)|char(36)|char(36)"),
        ] {
            assert_eq!(dialects.map(|dialect| dialect.type_name(ours.parse().unwrap())).join("|"), theirs);
        }
    }

    #[test]
    fn keys_are_short_enough_to_index() {
        let fields = [("a", DataType::STRING), ("b", DataType::Binary), ("c", DataType::STRING)];
        let fields = fields.map(|(name, data_type)| Field::new(name, data_type));
        let create = |dialect: Dialect| {
            dialect
                .create_table(&TableName::from_parts(["t"]), &fields, &["a".into(), "b".into()])
                .render(|_| "?".into())
        };
        assert_eq!(
            create(Dialect::SqlServer),
            "CREATE TABLE [t] ([a] nvarchar(400) NOT NULL, [b] varbinary(100) NOT NULL, [c] nvarchar(max) NULL, \
             PRIMARY KEY ([a], [b]))"
        );
        assert!(create(Dialect::Postgres).contains(r#"("a" text NOT NULL, "b" bytea NOT NULL, "c" text, "#));
    }
}
