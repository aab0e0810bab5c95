use std::marker::PhantomData;

use penstock_columns::{Bytes, Column};
use penstock_contract::{self as contract, Call, Kind, Produced, Reply, Start};

use super::adapter::{Adapter, Context};
use crate::{Error, Host, Output, Plan, Result};

/// Whether a [`Source`] or an [`Enumerator`](crate::Enumerator) has more to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    More,
    Done,
}

impl Progress {
    pub(super) fn reply(self, output: &mut Output) -> Reply {
        let next = if self == Self::More { contract::Next::More } else { contract::Next::Done };
        Reply::Produced(Produced { batches: output.take_batches(), range: output.range.take(), next })
    }
}

/// Where rows start.
///
/// ```
/// use penstock_sdk::prelude::*;
///
/// struct Numbers {
///     next: i64,
///     numbers: OutputId,
/// }
///
/// impl Source for Numbers {
///     type Properties = NoProperties;
///
///     fn provide_component_properties() -> ComponentInfo {
///         ComponentInfo::new("acme/numbers", "Counts to a million")
///     }
///
///     fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
///         Ok(Self { next: 1, numbers: plan.produces("output", &[Field::new("n", DataType::Int64)]) })
///     }
///
///     fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
///         while self.next <= 1_000_000 {
///             if output.is_full() {
///                 return Ok(Progress::More);
///             }
///             output.add_row(self.numbers, &[self.next.into()]);
///             self.next += 1;
///         }
///         Ok(Progress::Done)
///     }
/// }
/// ```
pub trait Source: Send + Sized + 'static {
    life_cycle!();

    /// Sends about one buffer, or one range. The host calls again when there is room for more.
    fn prime_output(&mut self, output: &mut Output) -> Result<Progress>;

    /// [Splittable](Plan::splittable): reads a range, on a worker's copy that has had no `pre_execute`.
    /// The result or error of a wrong guess is thrown away, so this must have no side effects.
    fn read_range(&mut self, _range: &Range, _output: &mut Output) -> Result<Extent> {
        Err(Error::missing("read_range"))
    }

    /// [Resumable](Plan::resumable): a value that changes when the input does. It is asked for after
    /// `pre_execute`.
    fn fingerprint(&mut self) -> Result<Bytes> {
        Err(Error::missing("fingerprint"))
    }

    /// For a source that [guesses](ComponentInfo::guesses): the properties that would read a file, or
    /// `None` if it is in another format. `given` are those that the user has settled, such as a workbook's sheet. They will
    /// replace the guessed ones, so the rest must suit them. They may be meant for another source.
    fn guess(_path: &str, _given: &crate::Map<String>, _host: &Host) -> Result<Option<Guess>> {
        Ok(None)
    }
}

/// A part of a source's input: the records that start at or after `start` and before `end`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Range {
    pub start: u64,
    pub end: u64,
    /// A record is known to start at `start`. Otherwise `read_range` guesses the first record, and if
    /// that is not where the range before ended, the host asks again from there with this set.
    pub exact: bool,
    /// The line that `start` is on, where counting begins anew. Otherwise it goes on from the range before.
    pub first_line: Option<u64>,
    /// Whatever else the reader needs: a file name, a layout, or the bytes themselves.
    pub context: Bytes,
    /// And any columns that it needs, of any lengths. Native instances share their memory.
    pub columns: Vec<Column>,
}

impl Range {
    /// An exact range that goes on counting lines.
    pub fn new(start: u64, end: u64, context: impl Into<Bytes>) -> Self {
        Self { start, end, exact: true, first_line: None, context: context.into(), columns: Vec::new() }
    }
}

impl From<Range> for contract::Range {
    fn from(Range { start, end, exact, first_line, context, columns }: Range) -> Self {
        Self { start, end, exact, first_line, context, columns }
    }
}

impl From<contract::Range> for Range {
    fn from(contract::Range { start, end, exact, first_line, context, columns }: contract::Range) -> Self {
        Self { start, end, exact, first_line, context, columns }
    }
}

/// What [`Source::read_range`] covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    pub start: u64,
    pub end: u64,
    pub lines: u64,
}

impl Extent {
    /// Where the first record read starts, where the next unread one does, and the line ends between.
    pub fn new(start: u64, end: u64, lines: u64) -> Self {
        Self { start, end, lines }
    }
}

/// A source's answer to `penstock guess`.
pub struct Guess(contract::Guessed);

impl Guess {
    /// `confidence` runs from 1, for "any text could be this", to 100 for a magic number.
    pub fn new(properties: &serde_json::Value, confidence: u8) -> Self {
        Self(contract::Guessed { properties: properties.to_string(), confidence, notes: Vec::new() })
    }

    /// Something that the user should check, shown as a comment.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }
}

pub struct AsSource<T>(PhantomData<T>);

impl<T: Source> super::Exportable<AsSource<T>> for T {}

impl<T: Source> Adapter for AsSource<T> {
    type Component = T;
    type Properties = T::Properties;
    const KIND: Kind = Kind::Source;

    describe!();

    fn validate(properties: T::Properties, plan: &mut Plan) -> Result<T> {
        T::validate(properties, plan)
    }

    fn guess(path: &str, given: &crate::Map<String>, host: &Host) -> Result<Option<contract::Guessed>> {
        Ok(T::guess(path, given, host)?.map(|guess| guess.0))
    }

    fn answer(source: &mut T, call: Call, context: &mut Context) -> Result<Reply> {
        let output = &mut context.output;
        match call {
            Call::PreExecute(Start { first: false, .. }) => Ok(Reply::Done),
            Call::PrimeOutput => source.prime_output(output).map(|progress| progress.reply(output)),
            Call::ReadRange(range) => {
                let extent = source.read_range(&range.into(), output);
                // Taken before the `?`, so that a failed guess leaves nothing for the next range.
                let batches = output.take_batches();
                let Extent { start, end, lines } = extent?;
                Ok(Reply::Read(batches, contract::Extent { start, end, lines }))
            }
            Call::Fingerprint => source.fingerprint().map(Reply::Fingerprint),
            call => answer_life_cycle!(source, call, &context.host),
        }
    }
}
