//! Rows as text.

use penstock_sdk::Rowset;
use penstock_sdk::columns::text::{TextFormat, parse_column};
use penstock_sdk::prelude::*;

/// `None` is NULL.
pub type Cells = Vec<Option<String>>;

/// A table as it was written.
pub struct Written {
    /// Each column's name, and its type if that was given.
    pub header: Vec<(String, Option<DataType>)>,
    pub rows: Vec<Cells>,
}

impl Written {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut lines = split(text)?.into_iter();
        let header = lines.next().ok_or("it has no header")?;
        let header = header.iter().map(|cell| heading(cell.as_deref().unwrap_or("NULL")));
        let table = Self { header: header.collect::<Result<_, _>>()?, rows: lines.collect() };
        match table.rows.iter().position(|row| row.len() != table.header.len()) {
            Some(row) => {
                let (found, wanted) = (table.rows[row].len(), table.header.len());
                Err(format!("row {} has {found} cells, and the header has {wanted}", row + 1))
            }
            None => Ok(table),
        }
    }

    pub fn column(&self, index: usize, data_type: DataType) -> Result<Column, String> {
        let texts = texts(self.rows.iter().map(|row| row[index].as_deref()));
        if data_type == DataType::STRING {
            return Ok(texts);
        }
        let (column, misfits) = parse_column(&texts, data_type, &TextFormat::default());
        misfits.first().map_or(Ok(column), |(row, misfit)| {
            let (name, value) = (&self.header[index].0, texts.value(*row as usize));
            Err(format!("in row {}, `{name}` is {data_type} and cannot be `{value}`: {misfit}", row + 1))
        })
    }
}

/// Reads a table that a test gives.
#[track_caller]
pub fn read(text: &str) -> Rowset {
    let typed = Written::parse(text).and_then(|table| {
        let field = |(name, data_type): &(String, Option<_>)| Field::new(name, data_type.unwrap_or(DataType::STRING));
        let fields: Vec<_> = table.header.iter().map(field).collect();
        let columns = fields.iter().enumerate().map(|(index, field)| table.column(index, field.data_type));
        let buffer = Buffer::new(table.rows.len(), columns.collect::<Result<_, _>>()?);
        Ok(Rowset::new(fields, buffer))
    });
    match typed {
        Ok(rowset) => rowset,
        Err(reason) => panic!("the table cannot be read: {reason}\n{text}"),
    }
}

/// `name`, or `name: type`. The colons of `User::total` belong to the name.
pub fn heading(text: &str) -> Result<(String, Option<DataType>), String> {
    match text.rsplit_once(':').filter(|(name, _)| !name.ends_with(':')) {
        Some((name, data_type)) => Ok((name.trim().into(), Some(data_type.trim().parse()?))),
        None => Ok((text.into(), None)),
    }
}

fn split(text: &str) -> Result<Vec<Cells>, String> {
    let (mut lines, mut cells, mut rest) = (Vec::new(), Vec::new(), text.trim());
    let spaces = |c: char| c.is_whitespace() && c != '\n';
    while !rest.is_empty() || !cells.is_empty() {
        let (cell, after) = match rest.strip_prefix('\'') {
            Some(inside) => quoted(inside).map(|(cell, after)| (Some(cell), after.trim_start_matches(spaces)))?,
            None => {
                let (cell, after) = rest.split_at(rest.find(['|', '\n']).unwrap_or(rest.len()));
                if cell.is_empty() {
                    return Err("a cell is empty; write NULL, or '' for the empty string".into());
                }
                (Some(cell.trim_end()).filter(|cell| *cell != "NULL").map(str::to_owned), after)
            }
        };
        cells.push(cell);
        rest = match after.chars().next() {
            Some('|') => after[1..].trim_start_matches(spaces),
            Some('\n') | None => {
                lines.push(std::mem::take(&mut cells));
                after.trim_start()
            }
            Some(_) => return Err("text follows a closing quote; within quotes, write '' for one".into()),
        };
    }
    Ok(lines)
}

/// The text before the closing quote, and that after it.
fn quoted(mut text: &str) -> Result<(String, &str), String> {
    let mut inside = String::new();
    loop {
        let (before, after) = text.split_once('\'').ok_or("a quote is not closed")?;
        inside += before;
        let Some(rest) = after.strip_prefix('\'') else { return Ok((inside, after)) };
        inside.push('\'');
        text = rest;
    }
}

/// A cell, as a table would have it.
pub fn spell(value: Value<'_>) -> String {
    let text = value.to_string();
    let is_odd = ["", "NULL"].contains(&&*text) || text.trim() != text || text.starts_with('\'');
    match value {
        Value::Null => "NULL".into(),
        _ if is_odd || text.contains(['|', '\n']) => format!("'{}'", text.replace('\'', "''")),
        _ => text,
    }
}

/// The rows of some columns, spelled.
pub fn spell_rows(columns: &[Column], rows: usize) -> Vec<Vec<String>> {
    (0..rows).map(|row| columns.iter().map(|column| spell(column.value(row))).collect()).collect()
}

/// Lines up the rows, each after its mark. Control characters are shown as a Rust string has them.
pub fn align(lines: &[(char, &Vec<String>)]) -> String {
    let visible = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    let shown = |cells: &Vec<String>| cells.iter().map(|cell| cell.chars().map(visible).collect()).collect();
    let rows: Vec<Vec<String>> = lines.iter().map(|(_, cells)| shown(cells)).collect();
    let width = |column: usize| rows.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |((mark, _), cells): (&(char, _), &Vec<String>)| {
        let padded: Vec<_> = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{mark} {}\n", padded.join(" | ").trim_end())
    };
    lines.iter().zip(&rows).map(line).collect()
}

pub fn show(Rowset { fields, buffer, .. }: &Rowset) -> String {
    let header = fields.iter().map(|field| format!("{}: {}", field.name, field.data_type)).collect();
    let rows = spell_rows(buffer.columns(), buffer.rows());
    align(&[&header].into_iter().chain(&rows).map(|cells| (' ', cells)).collect::<Vec<_>>())
}

pub fn texts<'a>(values: impl IntoIterator<Item = Option<&'a str>>) -> Column {
    Column::from_values(DataType::STRING, values).expect("any text fits a string")
}

/// The rows of all these buffers, of which there may be none.
pub fn join(fields: Vec<Field>, mut buffers: Vec<Buffer>) -> Rowset {
    buffers.insert(0, Buffer::new(0, fields.iter().map(|field| Column::nulls(field.data_type, 0)).collect()));
    Rowset::new(fields, Buffer::concat(&buffers))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_bad_table_says_what_is_wrong() {
        for (text, reason) in [
            (" \n", "no header"),
            ("a | b\n1", "row 1 has 1 cells"),
            ("a | b\n1 |", "a cell is empty"),
            ("a\n'x", "not closed"),
            ("a\n'x'y", "follows a closing quote"),
            ("a: int33", "int33"),
        ] {
            assert!(Written::parse(text).is_err_and(|found| found.contains(reason)), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_text_reads_back_as_it_is_spelled(cells in proptest::array::uniform2(proptest::option::of("([ '|\n\r\té]|NULL){0,4}"))) {
            let [a, b] = cells.each_ref().map(|cell| spell(cell.as_deref().into()));
            prop_assert_eq!(Written::parse(&format!("a | b\n {a} | {b}\n")).unwrap().rows, [cells]);
        }

        #[test]
        fn a_table_that_is_read_has_rows_as_wide_as_its_header(text in "[ '|\n:é]{0,12}") {
            if let Ok(table) = Written::parse(&text) {
                prop_assert!(table.rows.iter().all(|row| row.len() == table.header.len()));
            }
        }
    }
}
