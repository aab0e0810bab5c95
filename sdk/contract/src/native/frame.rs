//! A message as it crosses the table.

use abi_stable::StableAbi;
use abi_stable::std_types::RVec;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::c_data::{self, ArrowArray};
use crate::{DataType, Error, attach, detach};

/// JSON, so that either side can ignore fields it does not know, and the columns it mentions.
#[repr(C)]
#[derive(StableAbi)]
pub struct Frame {
    message: RVec<u8>,
    /// The types of `arrays`, as JSON.
    types: RVec<u8>,
    arrays: RVec<ArrowArray>,
}

impl Frame {
    pub(super) fn pack(message: &impl Serialize) -> Self {
        let (message, columns) = detach(message);
        let types: Vec<DataType> = columns.iter().map(|column| column.data_type().into()).collect();
        Self {
            message: message.into_bytes().into(),
            types: serde_json::to_vec(&types).unwrap_or_default().into(),
            arrays: columns.iter().map(c_data::export).collect(),
        }
    }

    pub(super) fn unpack<T: DeserializeOwned>(self) -> Result<T, Box<Error>> {
        let unreadable = |reason: String| Error::contract(format!("a message cannot be read: {reason}"));
        let unknown = |error: serde_json::Error| match error.to_string() {
            reason if reason.starts_with("unknown variant") => {
                let name = reason.split('`').nth(1).unwrap_or_default();
                Error::new(Error::UNSUPPORTED, format!("only one of the plugin and Penstock knows `{name}`"))
                    .help("update the older of the two")
            }
            reason => unreadable(reason),
        };
        let types: Vec<DataType> = serde_json::from_slice(&self.types).map_err(unknown)?;
        // SAFETY: only `pack` makes a frame, and it lists each array's own type.
        let import = |(array, data_type): (ArrowArray, DataType)| unsafe { c_data::import(array, data_type.into()) };
        let columns = self.arrays.into_iter().zip(types).map(import).collect::<Result<_, _>>().map_err(unreadable)?;
        attach(&self.message, columns).map_err(unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::Frame;
    use crate::{Call, Error};

    #[test]
    fn a_call_of_a_later_release_is_told_from_a_fault() {
        let code = |message| Frame::pack(&message).unpack::<Call>().err().unwrap().code;
        assert_eq!(code(serde_json::json!({"Later": 1})), Error::UNSUPPORTED);
        assert_eq!(code(serde_json::json!({"EndOfInput": "x"})), "plugin.contract");
    }
}
