use std::marker::PhantomData;

use penstock_columns::Column;
use penstock_contract::{Call, Kind, Outcome, Reply};

use super::adapter::{Adapter, Context};
use crate::{Error, Plan, Result, Rows};

/// A synchronous transform: it computes columns for the rows it is given and says where each row
/// goes. Columns that it does not read never reach it. The [crate's front page](crate) has an example.
pub trait Transform: Send + Sized + 'static {
    life_cycle!();

    /// Handles one buffer of the first input.
    fn process_input(&mut self, rows: &mut Rows) -> Result<()>;

    /// Takes in one buffer of a [side input](crate::Input::side), in order, on the first instance.
    fn build(&mut self, _rows: &mut Rows) -> Result<()> {
        Err(Error::missing("build"))
    }

    /// The side inputs have ended: what was built, as columns of any lengths.
    fn seal(&mut self) -> Result<Vec<Column>> {
        Err(Error::missing("seal"))
    }

    /// Gives every instance, the first too, what was sealed. Native instances share its memory.
    fn use_sealed(&mut self, _state: Vec<Column>) -> Result<()> {
        Err(Error::missing("use_sealed"))
    }

    merging!();
}

pub struct AsTransform<T>(PhantomData<T>);

impl<T: Transform> super::Exportable<AsTransform<T>> for T {}

impl<T: Transform> Adapter for AsTransform<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Transform;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan).inspect(|_| plan.ensure_output())
    }

    fn answer(transform: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        match call {
            Call::ProcessInput { input, sequence, buffer } => {
                let mut rows = Rows::new(&context.shape, input, sequence, buffer);
                if input == 0 {
                    transform.process_input(&mut rows)?;
                    return Ok(Reply::Outcome(rows.into_outcome()));
                }
                transform.build(&mut rows)?;
                Ok(Reply::Outcome(Outcome { errors: rows.into_errors(), ..Outcome::default() }))
            }
            Call::Seal => transform.seal().map(Reply::State),
            Call::UseSealed(state) => transform.use_sealed(state).map(|()| Reply::Done),
            Call::Partial => transform.partial().map(Reply::State),
            Call::Merge(state) => transform.merge(state).map(|()| Reply::Done),
            call => answer_life_cycle!(transform, call, &context.host),
        }
    }
}
