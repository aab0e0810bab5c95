//! References to a server's objects, and how they are processed.

use penstock_sdk::prelude::*;

use crate::markup::tag;

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new("property.invalid", message)
}

/// An object, by the IDs that lead to it. With none of them, it is the database.
#[properties]
#[derive(Clone, Default)]
pub struct Object {
    /// In place of the component's `database`.
    pub database: Option<String>,
    pub dimension: Option<String>,
    pub cube: Option<String>,
    pub measure_group: Option<String>,
    pub partition: Option<String>,
    pub mining_structure: Option<String>,
    pub mining_model: Option<String>,
    /// How to process this one, in place of the component's `type`.
    #[serde(rename = "type")]
    pub process_type: Option<ProcessType>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Database,
    Dimension,
    Cube,
    MeasureGroup,
    Partition,
    MiningStructure,
    MiningModel,
}

#[properties]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProcessType {
    Default,
    Full,
    Data,
    Add,
    Update,
    Indexes,
    Structure,
    ScriptCache,
    Clear,
    ClearIndexes,
    ClearStructureOnly,
}

impl Object {
    fn parts(&self) -> [(&str, Option<&str>); 6] {
        [
            ("DimensionID", self.dimension.as_deref()),
            ("CubeID", self.cube.as_deref()),
            ("MeasureGroupID", self.measure_group.as_deref()),
            ("PartitionID", self.partition.as_deref()),
            ("MiningStructureID", self.mining_structure.as_deref()),
            ("MiningModelID", self.mining_model.as_deref()),
        ]
    }

    pub fn kind(&self) -> Result<Kind> {
        Ok(match self.parts().map(|(_, id)| u8::from(id.is_some())) {
            [0, 0, 0, 0, 0, 0] => Kind::Database,
            [1, 0, 0, 0, 0, 0] => Kind::Dimension,
            [0, 1, 0, 0, 0, 0] => Kind::Cube,
            [0, 1, 1, 0, 0, 0] => Kind::MeasureGroup,
            [0, 1, 1, 1, 0, 0] => Kind::Partition,
            [0, 0, 0, 0, 1, 0] => Kind::MiningStructure,
            [0, 0, 0, 0, 1, 1] => Kind::MiningModel,
            _ => {
                let help = "give `dimension`; or `cube`, then `measure_group`, then `partition`; \
                            or `mining_structure`, then `mining_model`";
                return Err(invalid("these IDs do not lead to one object").help(help));
            }
        })
    }

    /// Its IDs as elements.
    pub fn ids(&self, database: Option<&str>) -> Result<String> {
        let database = self.database.as_deref().or(database).ok_or_else(|| invalid("the object needs a `database`"))?;
        let parts = self.parts().into_iter().filter_map(|(name, id)| Some(tag(name, id?)));
        std::iter::once(tag("DatabaseID", database)).chain(parts).collect()
    }

    /// The content of a Process command.
    pub fn process(&self, database: Option<&str>, otherwise: ProcessType) -> Result<String> {
        let process_type = self.process_type.unwrap_or(otherwise);
        Ok(format!("<Type>Process{process_type:?}</Type><Object>{}</Object>", self.ids(database)?))
    }

    /// For progress.
    pub fn label(&self, database: Option<&str>) -> String {
        let ids = self.parts().into_iter().filter_map(|(_, id)| id);
        self.database.as_deref().or(database).into_iter().chain(ids).collect::<Vec<_>>().join("/")
    }
}

#[properties]
#[derive(Clone, Copy, Debug)]
pub enum Reaction {
    IgnoreError,
    ReportAndContinue,
    ReportAndStop,
}

#[properties]
#[derive(Clone, Copy, Debug)]
pub enum RecordAction {
    ConvertToUnknown,
    DiscardRecord,
}

#[properties]
#[derive(Clone, Copy, Debug)]
pub enum LimitAction {
    StopProcessing,
    StopLogging,
}

/// What the server does about faulty keys, in place of the object's own error configuration.
#[properties]
pub struct KeyErrors {
    /// How many are allowed; -1 for any number.
    limit: Option<i64>,
    at_limit: Option<LimitAction>,
    /// What becomes of the record.
    action: Option<RecordAction>,
    not_found: Option<Reaction>,
    duplicate: Option<Reaction>,
    null_converted: Option<Reaction>,
    null_not_allowed: Option<Reaction>,
    /// A path on the server.
    log_file: Option<String>,
}

impl KeyErrors {
    pub fn element(errors: Option<&Self>) -> Result<String> {
        fn word(value: Option<impl std::fmt::Debug>) -> Option<String> {
            value.map(|value| format!("{value:?}"))
        }
        let Some(errors) = errors else { return Ok(String::new()) };
        let settings = [
            ("KeyErrorLimit", word(errors.limit)),
            ("KeyErrorLogFile", errors.log_file.clone()),
            ("KeyErrorAction", word(errors.action)),
            ("KeyErrorLimitAction", word(errors.at_limit)),
            ("KeyNotFound", word(errors.not_found)),
            ("KeyDuplicate", word(errors.duplicate)),
            ("NullKeyConvertedToUnknown", word(errors.null_converted)),
            ("NullKeyNotAllowed", word(errors.null_not_allowed)),
        ];
        let given = settings.into_iter().filter_map(|(name, value)| Some(tag(name, &value?)));
        Ok(format!("<ErrorConfiguration>{}</ErrorConfiguration>", given.collect::<Result<String>>()?))
    }
}
