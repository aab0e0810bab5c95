use std::marker::PhantomData;

use penstock_contract::{self as contract, Call, Kind, Outcome, Produced, Reply};

use super::adapter::{Adapter, Context};
use crate::{Error, Output, Plan, Range, Result, Rows};

/// What an [`AsyncTransform`] wants next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Next {
    /// A buffer of any input. Once they have all ended, the transform is done.
    AnyInput,
    /// A buffer of this input, or word of its end.
    Input(usize),
    /// Another call of `prime_output`: it has more to send.
    More,
}

/// A transform that sends rows of its own: more, fewer or in another order than it got, from one
/// input or several. It is a state machine and never waits; the host calls `prime_output` at the start
/// and after every other call to learn what it wants.
///
/// ```
/// use penstock_sdk::prelude::*;
///
/// struct Words {
///     text: InputColumn<str>,
///     words: OutputId,
/// }
///
/// impl AsyncTransform for Words {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/words", "Makes a row of each word in the column `text`")
///     }
///
///     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
///         Ok(Self { text: plan.reads("text")?, words: plan.produces("output", &[Field::new("word", DataType::STRING)]) })
///     }
///
///     fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
///         rows.for_each(|row| {
///             for word in row.get(self.text).unwrap_or("").split_whitespace() {
///                 output.add_row(self.words, &[word.into()]);
///             }
///             Ok(())
///         })
///     }
/// }
/// ```
pub trait AsyncTransform: Send + Sized + 'static {
    life_cycle!();

    /// Takes in one buffer. A mergeable transform may not send rows from here.
    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()>;

    /// An input has ended. A failure upstream is never reported as an end.
    fn end_of_input(&mut self, _input: usize, _output: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Sends about a buffer of what it has held back, if anything, and says what it wants next.
    fn prime_output(&mut self, _output: &mut Output) -> Result<Next> {
        Ok(Next::AnyInput)
    }

    /// [Splittable](Plan::splittable): turns a [range](Output::send_range) into rows, on a worker's copy. They go on in the
    /// order that the ranges were sent in. It may be asked twice, so it has no side effects.
    fn read_range(&mut self, _range: &Range, _output: &mut Output) -> Result<()> {
        Err(Error::missing("read_range"))
    }

    merging!();
}

pub struct AsAsyncTransform<T>(PhantomData<T>);

impl<T: AsyncTransform> super::Exportable<AsAsyncTransform<T>> for T {}

impl<T: AsyncTransform> Adapter for AsAsyncTransform<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Transform;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        plan.asynchronous();
        T::validate(properties, plan)
    }

    fn answer(transform: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        let output = &mut context.output;
        match call {
            Call::ProcessInput { input, sequence, buffer } => {
                let mut rows = Rows::new(&context.shape, input, sequence, buffer);
                transform.process_input(&mut rows, output)?;
                Ok(Reply::Outcome(Outcome { errors: rows.into_errors(), ..Outcome::default() }))
            }
            Call::EndOfInput(input) => transform.end_of_input(input as usize, output).map(|()| Reply::Done),
            Call::PrimeOutput => {
                let next = match transform.prime_output(output)? {
                    Next::AnyInput => contract::Next::Needs(None),
                    Next::Input(input) => contract::Next::Needs(Some(input as u32)),
                    Next::More => contract::Next::More,
                };
                Ok(Reply::Produced(Produced { batches: output.take_batches(), range: output.range.take(), next }))
            }
            Call::ReadRange(range) => {
                let extent = contract::Extent { start: range.start, end: range.end, lines: 0 };
                transform.read_range(&range.into(), output).map(|()| Reply::Read(output.take_batches(), extent))
            }
            Call::Partial if !output.take_batches().is_empty() => {
                Err(Error(contract::Error::contract("a mergeable transform sent rows before it was merged")))
            }
            Call::Partial => transform.partial().map(Reply::State),
            Call::Merge(state) => transform.merge(state).map(|()| Reply::Done),
            call => answer_life_cycle!(transform, call, &context.host),
        }
    }
}
