//! The `file` connection.

use penstock_sdk::prelude::*;

use crate::place::require_path;

#[properties]
pub struct FileConnection {
    /// A folder, or one file, on this machine.
    path: FilePath,
}

impl Connection for FileConnection {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("file", "Names a folder or a file on this machine")
    }

    fn validate(properties: Self, plan: &mut Plan) -> Result<Self> {
        plan.offers_folder(require_path(&properties.path, "path")?);
        Ok(properties)
    }
}
