use std::marker::PhantomData;

use penstock_contract::{Call, Kind, Reply};

use super::adapter::{Adapter, Context};
use crate::{Host, Plan, Result};

/// One step of a package. Each run of it, in a loop or a retry, has a new instance.
///
/// ```
/// use penstock_sdk::prelude::*;
///
/// #[properties]
/// struct Tidy {
///     /// The folder to empty of files.
///     folder: FilePath,
/// }
///
/// impl Task for Tidy {
///     type Properties = Self;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/tidy", "Removes the files in a folder")
///     }
///
///     fn validate(properties: Self, _: &mut Plan) -> Result<Self> {
///         Ok(properties)
///     }
///
///     fn execute(&mut self, host: &Host) -> Result<()> {
///         for file in host.list_folder(&self.folder)?.iter().filter(|entry| !entry.is_folder) {
///             host.remove_file(&penstock_sdk::join_path(&self.folder, &file.name))?;
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Task: Send + Sized + 'static {
    life_cycle!();

    /// Does the work. The files that it has [created](Host::create_file) appear if it succeeds.
    fn execute(&mut self, host: &Host) -> Result<()>;
}

pub struct AsTask<T>(PhantomData<T>);

impl<T: Task> super::Exportable<AsTask<T>> for T {}

impl<T: Task> Adapter for AsTask<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Task;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan)
    }

    fn answer(task: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        match call {
            Call::Execute => task.execute(&context.host).map(|()| Reply::Done),
            call => answer_life_cycle!(task, call, &context.host),
        }
    }
}
