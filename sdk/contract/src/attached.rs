//! Keeps columns out of a message's JSON: they travel beside it, in the order it mentions them.
//!
//! Serde gives a field no context, so the columns of the message in hand wait in a thread-local.

use std::cell::RefCell;
use std::collections::VecDeque;

use penstock_columns::{Buffer, Bytes, Column, DataType, Parts};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

thread_local! {
    static COLUMNS: RefCell<VecDeque<Column>> = const { RefCell::new(VecDeque::new()) };
}

/// A message's JSON, and the columns that it mentions.
pub fn detach(message: &impl Serialize) -> (String, Vec<Column>) {
    // Serialising to memory fails only on map keys that are not text, and messages have none.
    let json = serde_json::to_string(message).unwrap_or_default();
    (json, COLUMNS.take().into())
}

/// The reverse of [`detach`].
pub fn attach<T: DeserializeOwned>(json: &[u8], columns: Vec<Column>) -> serde_json::Result<T> {
    COLUMNS.set(columns.into());
    let message = serde_json::from_slice(json);
    COLUMNS.take();
    message
}

/// Something made of a row count and columns.
pub(crate) trait Attachment: Sized {
    fn split(&self) -> (usize, Vec<Column>);
    fn join(rows: usize, columns: Vec<Column>) -> Option<Self>;
}

impl Attachment for Vec<Column> {
    fn split(&self) -> (usize, Vec<Column>) {
        (0, self.clone())
    }

    fn join(_: usize, columns: Vec<Column>) -> Option<Self> {
        Some(columns)
    }
}

impl Attachment for Column {
    fn split(&self) -> (usize, Vec<Column>) {
        (0, vec![self.clone()])
    }

    fn join(_: usize, mut columns: Vec<Column>) -> Option<Self> {
        columns.pop()
    }
}

impl Attachment for Buffer {
    fn split(&self) -> (usize, Vec<Column>) {
        (self.rows(), self.columns().to_vec())
    }

    fn join(rows: usize, columns: Vec<Column>) -> Option<Self> {
        columns.iter().all(|column| column.len() == rows).then(|| Self::new(rows, columns))
    }
}

impl Attachment for Bytes {
    fn split(&self) -> (usize, Vec<Column>) {
        let parts = Parts { values: self.clone(), ..Parts::default() };
        (0, Column::from_parts(DataType::UInt8, self.len(), parts).into_iter().collect())
    }

    fn join(_: usize, mut columns: Vec<Column>) -> Option<Self> {
        Some(columns.pop()?.to_parts().values)
    }
}

pub(crate) fn serialize<S: Serializer>(value: &impl Attachment, serializer: S) -> Result<S::Ok, S::Error> {
    let (rows, columns) = value.split();
    let shape = (rows, columns.len());
    COLUMNS.with_borrow_mut(|waiting| waiting.extend(columns));
    shape.serialize(serializer)
}

pub(crate) fn deserialize<'de, T: Attachment, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let (rows, count) = <(usize, usize)>::deserialize(deserializer)?;
    let columns = COLUMNS.with_borrow_mut(|waiting| (count <= waiting.len()).then(|| waiting.drain(..count).collect()));
    columns.and_then(|columns| T::join(rows, columns)).ok_or_else(|| D::Error::custom("its columns do not match it"))
}
