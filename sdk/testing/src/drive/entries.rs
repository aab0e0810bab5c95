//! Feeding a log provider.

use penstock_contract::{Call, Error, LogEntry};
use penstock_sdk::prelude::{Buffer, DataType, Field, Value};
use penstock_sdk::sql::convert;

use super::Node;
use crate::Checked;

impl Node<'_> {
    pub(super) fn write_log(&mut self) -> Checked<()> {
        for (input, (_, table)) in self.harness.inputs.iter().enumerate() {
            for rows in self.buffers(input) {
                let entries = (0..rows.rows()).map(|row| entry(&table.fields, &rows.slice(row..row + 1), self));
                self.tell(Call::WriteLog(entries.collect::<Checked<_>>()?))?;
            }
        }
        Ok(())
    }
}

fn entry(fields: &[Field], row: &Buffer, node: &Node<'_>) -> Checked<LogEntry> {
    let mut entry = LogEntry {
        event: "OnInformation".into(),
        time: node.harness.request.now,
        source: "package".into(),
        span: 1,
        parent_span: None,
        computer: None,
        operator: None,
        execution_id: None,
        code: None,
        message: None,
        data: Vec::new(),
    };
    for (Field { name, .. }, column) in fields.iter().zip(row.columns()).filter(|(_, column)| !column.is_null(0)) {
        let text = column.value(0).to_string();
        let wrong = || Error::new("testing.entry", format!("an entry's `{name}` cannot be `{}`", column.value(0)));
        match name.as_str() {
            "event" => entry.event = text,
            "time" => match convert(column, DataType::Timestamp7).0.value(0) {
                Value::Timestamp(time) => entry.time = time.ticks,
                _ => return Err(wrong()),
            },
            "source" => entry.source = text,
            "span" => entry.span = text.parse().map_err(|_| wrong())?,
            "parent_span" => entry.parent_span = Some(text.parse().map_err(|_| wrong())?),
            "computer" => entry.computer = Some(text),
            "operator" => entry.operator = Some(text),
            "execution_id" => entry.execution_id = Some(text),
            "code" => entry.code = Some(text),
            "message" => entry.message = Some(text),
            _ => entry.data.push((name.clone(), text)),
        }
    }
    Ok(entry)
}
