//! Reads a query's tabular answer.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use penstock_sdk::Rowset;
use penstock_sdk::columns::{TextBuilder, text};
use penstock_sdk::prelude::*;

use crate::client::unexpected;
use crate::markup::{Element, ROWSET, XSD};

pub fn read(envelope: &Element) -> Result<Rowset> {
    let root = envelope.find(&|element| element.name == "root" && element.namespace == ROWSET);
    let root = root
        .ok_or_else(|| unexpected("the answer holds no rows").help("for a command that gives none, use `execute`"))?;
    let is_row_type =
        |it: &Element| it.namespace == XSD && it.name == "complexType" && it.attribute("name") == Some("row");
    let row_type = root.find(&is_row_type).ok_or_else(|| unexpected("the answer does not describe its columns"))?;
    let declared: Vec<_> =
        row_type.children.iter().flat_map(|group| &group.children).filter(|it| it.name == "element").collect();
    let places: HashMap<_, _> = declared.iter().map(|column| column.attribute("name").unwrap_or("")).zip(0..).collect();

    const MAX_CELLS: usize = 50_000_000;
    let rows: Vec<_> = root.children.iter().filter(|child| child.name == "row").collect();
    if rows.len().saturating_mul(declared.len()) > MAX_CELLS {
        return Err(unexpected(format!("the answer has more than {MAX_CELLS} cells")));
    }
    let mut cells = vec![vec![None; rows.len()]; declared.len()];
    for (index, row) in rows.iter().enumerate() {
        for cell in row.children.iter().filter(|cell| !matches!(cell.attribute("nil"), Some("true" | "1"))) {
            let place: usize = *places
                .get(&*cell.name)
                .ok_or_else(|| unexpected(format!("`{}` is not a declared column", cell.name)))?;
            if !cell.children.is_empty() || cells[place][index].replace(cell).is_some() {
                return Err(unexpected("the answer has a nested table")
                    .column(&*cell.name)
                    .help("use SELECT FLATTENED"));
            }
        }
    }
    let (mut fields, mut columns) = (Vec::new(), Vec::new());
    for (declaration, cells) in declared.iter().zip(&cells) {
        let name = declaration.attribute("field").or(declaration.attribute("name")).unwrap_or("");
        let column = column(declaration.attribute("type"), cells).map_err(|error| error.column(name))?;
        fields.push(Field::new(name, column.data_type()));
        columns.push(column);
    }
    Ok(Rowset::new(fields, Buffer::new(rows.len(), columns)))
}

fn column(declared: Option<&str>, cells: &[Option<&Element>]) -> Result<Column> {
    let present = || cells.iter().flatten();
    // An MDX cell has no declared type, but says its own.
    let types = present().map(|cell| cell.attribute("type").map_or(DataType::STRING, data_type));
    let mut data_type = declared.map(data_type).or_else(|| types.reduce(common_type)).unwrap_or(DataType::STRING);
    if let DataType::Decimal { precision, scale } = &mut data_type {
        let places = present().filter_map(|cell| Some(cell.text.trim().split_once('.')?.1.len())).max();
        *scale = places.unwrap_or(0).clamp((*scale).into(), (*precision).into()) as u8;
    }
    if data_type == DataType::Binary {
        let decode = |cell: &Element| STANDARD.decode(cell.text.replace(char::is_whitespace, ""));
        let decoded = cells.iter().map(|cell| cell.map(decode).transpose()).collect::<Result<Vec<_>, _>>()?;
        return Ok(Column::from_values(
            data_type,
            decoded.iter().map(|bytes| bytes.as_deref().map_or(Value::Null, Value::Binary)),
        )?);
    }
    let mut texts = TextBuilder::with_capacity(cells.len(), 0);
    for cell in cells {
        match cell {
            Some(cell) => texts.push(&cell.text),
            None => texts.push_null(),
        }
    }
    let texts = texts.finish();
    let (column, misfits) = text::parse_column(&texts, data_type, &text::TextFormat::default());
    misfits
        .into_iter()
        .next()
        .map_or(Ok(column), |(row, misfit)| Err(Error::from(misfit).value(texts.value(row as usize))))
}

fn data_type(schema_type: &str) -> DataType {
    match schema_type.rsplit(':').next().unwrap_or("") {
        "boolean" => DataType::Bool,
        "byte" => DataType::Int8,
        "short" => DataType::Int16,
        "int" => DataType::Int32,
        "long" | "integer" => DataType::Int64,
        "unsignedByte" => DataType::UInt8,
        "unsignedShort" => DataType::UInt16,
        "unsignedInt" => DataType::UInt32,
        "unsignedLong" => DataType::UInt64,
        "float" => DataType::Float32,
        "double" => DataType::Float64,
        // The server's currency has four places.
        "decimal" => DataType::Decimal { precision: 38, scale: 4 },
        "base64Binary" => DataType::Binary,
        "date" => DataType::Date,
        "dateTime" => DataType::Timestamp,
        "uuid" => DataType::Uuid,
        _ => DataType::STRING,
    }
}

fn common_type(a: DataType, b: DataType) -> DataType {
    let is_exact = |it: DataType| it.is_integer() || matches!(it, DataType::Decimal { .. });
    let is_number = |it: DataType| is_exact(it) || matches!(it, DataType::Float32 | DataType::Float64);
    match (a, b) {
        _ if a == b => a,
        _ if [a, b].iter().all(|it| it.is_integer() && *it != DataType::UInt64) => DataType::Int64,
        _ if is_exact(a) && is_exact(b) => data_type("decimal"),
        _ if is_number(a) && is_number(b) => DataType::Float64,
        _ => DataType::STRING,
    }
}
