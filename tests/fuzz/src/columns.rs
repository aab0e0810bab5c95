//! What works on columns: expressions, and the buffers that guests send.

use std::sync::LazyLock;

use penstock_columns::text::{ColumnFormatter, ColumnParser, Span, TextFormat};
use penstock_columns::{Buffer, Column, DataType, Field, Parts, SortKey, Timestamp};
use penstock_expr::{Compiler, Scope};

/// Each type, with values at its ends.
const TYPES: [(&str, [&str; 3]); 18] = [
    ("bool", ["true", "false", "true"]),
    ("int8", ["-128", "127", "0"]),
    ("int16", ["-32768", "32767", "-1"]),
    ("int32", ["-2147483648", "2147483647", "-1"]),
    ("int64", ["-9223372036854775808", "9223372036854775807", "0"]),
    ("uint64", ["0", "18446744073709551615", "1"]),
    ("float32", ["-3.4e38", "1e-45", "0"]),
    ("float64", ["1.7e308", "-5e-324", "0.5"]),
    ("decimal(18,4)", ["99999999999999.9999", "-0.0001", "0"]),
    ("decimal(38,10)", ["-9999999999999999999999999999.9999999999", "1.5", "0"]),
    ("string", ["", "Zoë 🚰", " 12 "]),
    ("string(3)", ["abc", "ééé", "1"]),
    ("binary", ["", "00ff", "41"]),
    ("date", ["0001-01-01", "9999-12-31", "2024-02-29"]),
    ("time", ["00:00:00", "23:59:59.999999999", "12:00:00"]),
    ("timestamp", ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1970-01-01 00:00:00"]),
    ("timestamp(7)", ["0001-01-01 00:00:00", "9999-12-31 23:59:59.9999999", "2024-02-29 13:05:00"]),
    ("uuid", ["00000000-0000-0000-0000-000000000000"; 3]),
];

/// Columns `a`, `b` and so on, each with its values and a NULL.
struct Table(Vec<Field>, Vec<Column>);

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let column = |((name, values), letter): (&(&str, [&str; 3]), char)| {
        let data_type: DataType = name.parse().unwrap();
        let mut parser = ColumnParser::new(data_type, &TextFormat::default());
        for value in values {
            parser.extend(value.as_bytes(), &[Span { start: 0, end: value.len() as u32 }], &mut Vec::new());
        }
        parser.extend(&[], &[Span::NULL], &mut Vec::new());
        (Field::new(letter, data_type), parser.finish())
    };
    let (fields, columns) = TYPES.iter().zip('a'..).map(column).unzip();
    Table(fields, columns)
});

impl Scope for Table {
    fn columns(&self) -> &[Field] {
        &self.0
    }

    fn variable(&self, name: &str) -> Result<Column, String> {
        self.0.iter().position(|field| field.name == name).map(|at| self.1[at].slice(0..1)).ok_or_else(String::new)
    }

    fn now(&self) -> (Timestamp, i32) {
        (Timestamp { ticks: 0 }, 3600)
    }
}

/// Whatever compiles gives a sound column, and can say why each row failed.
pub fn expression(data: &[u8]) {
    let mut compiler = Compiler::new(&*TABLE);
    let Ok(data_type) = compiler.add(&String::from_utf8_lossy(data), None) else { return };
    let program = compiler.finish();
    let inputs: Vec<&Column> = program.columns().iter().map(|position| &TABLE.1[*position]).collect();
    for results in program.evaluate(4, &inputs).into_iter().flatten() {
        assert_eq!((results.column.len(), results.column.data_type()), (4, data_type));
        results.column.check_values().unwrap();
        for row in results.errors.iter().flat_map(|errors| errors.ones()) {
            program.explain(0, &inputs, row as usize);
        }
        exercise(&results.column);
    }
}

/// Whatever passes the host's checks can be used in every way.
pub fn buffer(data: &[u8]) {
    let [kind, rows, validity, offsets, rest @ ..] = data else { return };
    let Some((validity, rest)) = rest.split_at_checked(usize::from(validity % 8)) else { return };
    let Some((offsets, values)) = rest.split_at_checked(usize::from(*offsets)) else { return };
    let [validity, offsets, values] = [validity, offsets, values].map(|bytes| bytes.to_vec().into());
    let data_type = TABLE.0[usize::from(*kind) % TYPES.len()].data_type;
    let column = Column::from_parts(data_type, usize::from(*rows), Parts { validity, offsets, values });
    column.into_iter().filter(|column| column.check_values().is_ok()).for_each(|column| exercise(&column));
}

fn exercise(column: &Column) {
    let (rows, format) = (column.len(), TextFormat::default());
    let texts = |column: &Column| column.iter().map(|value| value.to_string()).collect::<Vec<_>>();
    let backwards: Vec<u32> = (0..rows as u32).rev().collect();
    let halves = Column::concat(&[column.slice(0..rows / 2), column.slice(rows / 2..rows)]);
    assert_eq!(texts(&halves.take(&backwards).take(&backwards)), texts(column));
    assert_eq!(Buffer::new(rows, vec![column.clone()]).keys(&[SortKey::new(0)]).len(), rows);
    let (formatter, mut text) = (ColumnFormatter::new(column, &format), Vec::new());
    (0..rows).for_each(|row| formatter.write(row, &mut text));
    assert!(std::str::from_utf8(&text).is_ok());
    if formatter.longest().is_some() {
        let line = 2 * ColumnFormatter::ROOM;
        let mut ends: Vec<usize> = (0..rows.min(ColumnFormatter::LINES)).map(|row| row * line).collect();
        formatter.write_across(0, b',', &mut vec![0; ends.len() * line], &mut ends);
    }
}
