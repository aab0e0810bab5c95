//! The task, and the components of a flow.

mod destination;
mod emitting;
mod reading;
mod reshape;
mod source;
mod task;
mod transform;

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{Value as Json, json};

pub use self::destination::ScriptDestination;
pub use self::reshape::ScriptReshape;
pub use self::source::ScriptSource;
pub use self::task::ScriptTask;
pub use self::transform::ScriptTransform;

fn fields_of(columns: &Map<TypeName>) -> Vec<Field> {
    columns.iter().map(|(name, TypeName(data_type))| Field::new(name, *data_type)).collect()
}

/// As the modules in `js/` take them.
fn described(fields: &[Field]) -> Json {
    fields.iter().map(|field| json!({"name": field.name, "type": field.data_type.to_string()})).collect()
}
