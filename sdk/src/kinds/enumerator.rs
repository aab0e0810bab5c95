use std::marker::PhantomData;

use penstock_contract::{Call, Kind, Reply};

use super::adapter::{Adapter, Context};
use crate::{Host, Output, Plan, Progress, Result};

/// The items of a Foreach loop, as the rows of one output. The loop's `into` takes their fields.
///
/// A checkpoint knows an item by all of its fields, so include those that change when the item is new
/// work, such as a file's size and time.
///
/// ```
/// use penstock_sdk::prelude::*;
///
/// struct Quarters(OutputId);
///
/// impl Enumerator for Quarters {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/quarters", "Yields 1 to 4")
///     }
///
///     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
///         Ok(Self(plan.produces("output", &[Field::new("quarter", DataType::Int32)])))
///     }
///
///     fn enumerate(&mut self, _: &Host, output: &mut Output) -> Result<Progress> {
///         (1..=4).for_each(|quarter| output.add_row(self.0, &[quarter.into()]));
///         Ok(Progress::Done)
///     }
/// }
/// ```
pub trait Enumerator: Send + Sized + 'static {
    life_cycle!();

    /// Sends some or all of the items. The loop starts when it has them all.
    fn enumerate(&mut self, host: &Host, output: &mut Output) -> Result<Progress>;
}

pub struct AsEnumerator<T>(PhantomData<T>);

impl<T: Enumerator> super::Exportable<AsEnumerator<T>> for T {}

impl<T: Enumerator> Adapter for AsEnumerator<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Enumerator;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan)
    }

    fn answer(enumerator: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        match call {
            Call::PrimeOutput => {
                Ok(enumerator.enumerate(&context.host, &mut context.output)?.reply(&mut context.output))
            }
            call => answer_life_cycle!(enumerator, call, &context.host),
        }
    }
}
