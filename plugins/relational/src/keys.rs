//! Keys: naming them, and finding where they change.

use penstock_sdk::columns::{Bitmap, SortKey};
use penstock_sdk::prelude::*;

/// How text is compared in all of a component's keys.
#[derive(Clone, Copy, Default)]
pub struct Folding {
    pub ignore_case: bool,
    pub ignore_accents: bool,
}

impl Folding {
    pub fn apply(self, mut key: SortKey, data_type: DataType) -> SortKey {
        key.ignore_case |= self.ignore_case;
        key.ignore_accents |= self.ignore_accents;
        key.for_type(data_type)
    }

    /// Reads a property's keys, as positions in the first input, and reports those that are wrong.
    pub fn keys(self, plan: &mut Plan, property: &[&str], texts: &[String]) -> Vec<SortKey> {
        let mut keys: Vec<SortKey> = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let key = plan.inputs()[0].sort_key(text).and_then(|key| {
                let field = &plan.fields()[key.column];
                let key = self.apply(key, field.data_type);
                match keys.contains(&key) {
                    true => Err(Error::new("property.invalid", format!("`{}` is listed twice", field.name))),
                    false => Ok(key),
                }
            });
            let place = property.iter().map(ToString::to_string).chain([index.to_string()]);
            keys.extend(plan.check(key.map_err(|error| error.property(place))));
        }
        keys
    }
}

pub fn read(plan: &mut Plan, input: usize, position: usize) -> Result<InputColumn> {
    let name = plan.inputs()[input].fields()[position].name.clone();
    plan.input(input).reads(&name)
}

/// Declares an output that starts with all of the first input's columns. If nothing was asked for before, buffers then
/// arrive with just those, in their order.
pub fn copy_all(plan: &mut Plan, name: &str, added: &[Field]) -> OutputId {
    let output = plan.produces(name, &[plan.fields(), added].concat());
    for position in 0..plan.fields().len() {
        plan.copies(0, position, output, position);
    }
    output
}

/// With a last column that counts on from `next`.
pub fn numbered(rows: Buffer, next: &mut u64) -> Buffer {
    let first = std::mem::replace(next, *next + rows.rows() as u64);
    rows.with_columns([Column::from_vec(DataType::UInt64, (first..*next).collect())])
}

pub fn columns_of(rows: &Buffer, columns: std::ops::Range<usize>) -> Buffer {
    Buffer::new(rows.rows(), rows.columns()[columns].to_vec())
}

pub fn send_some(output: &mut Output, to: OutputId, rows: &Buffer, picked: &[u32]) {
    match picked.len() {
        0 => {}
        all if all == rows.rows() => output.send(to, rows.clone()),
        _ => output.send(to, rows.take(picked)),
    }
}

/// For messages: ` for a 1, b NULL`, or nothing without keys.
pub fn describe<'a>(keys: impl IntoIterator<Item = (&'a String, &'a Column)>, row: usize) -> String {
    let key = |(name, column): (&String, &Column)| match column.is_null(row) {
        true => format!("{name} NULL"),
        false => format!("{name} `{:.100}`", column.value(row).to_string()),
    };
    let keys: Vec<String> = keys.into_iter().map(key).collect();
    if keys.is_empty() { String::new() } else { format!(" for {}", keys.join(", ")) }
}

/// Follows sorted rows from buffer to buffer.
pub struct Changes {
    keys: Vec<SortKey>,
    last: Option<Vec<u8>>,
}

impl Changes {
    pub fn new(keys: &[SortKey]) -> Self {
        Self { keys: keys.to_vec(), last: None }
    }

    /// The rows whose key is not that of the row before.
    pub fn firsts(&mut self, rows: &Buffer) -> Bitmap {
        let keys = rows.keys(&self.keys);
        let mut before = self.last.as_deref();
        let firsts = keys.binaries().iter().map(|key| before.replace(key) != Some(key)).collect();
        self.last = before.map(<[u8]>::to_vec);
        firsts
    }
}
