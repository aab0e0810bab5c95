//! Making a capture's calls again.

use std::fmt;
use std::sync::Arc;

use penstock_contract::{Call, Error, Reply, RowError};

use super::echo::Echo;
use super::file::{Capture, Sign};
use super::message::Message;
use super::tape::{ANSWER_BYTES, EARLIER_BYTES};
use crate::diagnostic::{Diagnostic, Diagnostics, Printable, problem};
use crate::trial::{Checked, is_fault, name_of};
use crate::{Event, Plugins};

/// What came of a [`Capture::replay`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Replayed {
    /// The call failed as it did before.
    Recurs(Diagnostic),
    /// It failed in another way, or a call before it did.
    Differs(Diagnostic),
    /// The host had refused its reply, which is now another. Only a run can judge that.
    Changed,
    Passes,
}

impl Capture {
    /// The name of the component.
    pub fn component(&self) -> &str {
        &self.heading.component
    }

    /// The name of the call that failed, such as `process_input`.
    pub fn call(&self) -> &'static str {
        self.last().as_ref().map_or("", name_of)
    }

    /// That of the error, such as `plugin.panic`.
    pub fn code(&self) -> &str {
        &self.heading.code
    }

    fn last(&self) -> Option<Call> {
        self.calls.last()?.call.open().ok()
    }

    /// Makes the calls on a new instance of the component in `plugins`. The listener hears what it logs, and
    /// `before_last` runs just before the call that failed.
    ///
    /// The host touches nothing. Native code that reaches the world by itself does so again.
    pub fn replay(
        &self,
        plugins: &Plugins,
        listener: impl Fn(Event<'_>) + Send + Sync + 'static,
        before_last: impl Fn(),
    ) -> Result<Replayed, Diagnostics> {
        let (heading, component) = (&self.heading, plugins.find(self.component())?);
        let host = Arc::new(Echo::new(&heading.label, component.permit.limits, Arc::new(listener)));
        let shown = |error: Error| *Diagnostic::from_plugin(error).within(&heading.label);
        let mut instance = component.create(host.clone()).map_err(|error| Box::new(shown(*error)))?;
        for (position, saved) in self.calls.iter().enumerate() {
            let call: Call = saved.call.open().map_err(|error| problem("capture.damaged", error.to_string()))?;
            let (name, is_last) = (name_of(&call), position + 1 == self.calls.len());
            host.expect(saved);
            if is_last {
                before_last();
            }
            let reply = match instance.call(call) {
                Ok(Reply::Planned(Err(errors))) => {
                    Err(errors.into_iter().next().map_or_else(|| Error::contract("validation failed"), Box::new))
                }
                reply => reply,
            };
            match reply {
                _ if is_last => return Ok(self.judge(reply, shown)),
                Ok(Reply::Planned(Ok(plan))) if heading.inputs.as_ref().is_some_and(|saved| *saved != plan.inputs) => {
                    let message = "the component now reads other columns than the saved buffers have";
                    return Err(problem("capture.outdated", message).help("run the package again").into());
                }
                // After a cut, a call may lack what an older one would have left.
                Err(error) if heading.calls_left_out > 0 && !is_fault(&error.code) => {}
                Err(mut error) if !saved.has_failed => {
                    error.message = format!("in an earlier call, to `{name}`: {}", error.message);
                    return Ok(Replayed::Differs(shown(*error)));
                }
                _ => {}
            }
        }
        Ok(Replayed::Passes)
    }

    fn judge(&self, reply: Checked<Reply>, shown: impl Fn(Error) -> Diagnostic) -> Replayed {
        let heading = &self.heading;
        // An edit moves the place of a panic.
        let is_same = |error: &Error| {
            let message = error.message.rsplit_once(" (at ").map_or(&*error.message, |(message, _)| message);
            error.code == heading.code && (heading.has_masks || heading.message.contains(message))
        };
        let error = match (reply, heading.sign) {
            (Err(error), _) => Some(*error),
            (Ok(reply), Sign::Reply) if Some(Message::of(&reply).digest()) == heading.reply => {
                return Replayed::Recurs(shown(*Error::new(&heading.code, &heading.message)));
            }
            (Ok(_), Sign::Reply) => return Replayed::Changed,
            (Ok(reply), Sign::RowError) => row_errors(reply).into_iter().map(|row| row.error).find(is_same),
            (Ok(_), Sign::Error) => None,
        };
        match error {
            Some(error) if is_same(&error) => Replayed::Recurs(shown(error)),
            Some(error) => Replayed::Differs(shown(error)),
            None => Replayed::Passes,
        }
    }
}

fn row_errors(reply: Reply) -> Vec<RowError> {
    let batches = match reply {
        Reply::Outcome(outcome) => return outcome.errors,
        Reply::Encoded(_, errors) => return errors,
        Reply::Produced(produced) => produced.batches,
        Reply::Read(batches, _) => batches,
        _ => Vec::new(),
    };
    batches.into_iter().flat_map(|batch| batch.errors).collect()
}

/// A line on the call, one on its failure, and one on each thing that was left out.
impl fmt::Display for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = &self.heading;
        write!(f, "`{}` of {} in `{}`", self.call(), Printable(&heading.component), Printable(&heading.label))?;
        if let Some(Call::ProcessInput { buffer, .. } | Call::Encode(buffer)) = self.last() {
            write!(f, ", with {} rows", buffer.rows())?;
        }
        write!(f, ", after {} earlier calls", self.calls.len().saturating_sub(1))?;
        write!(f, "\n  it failed with {}: {}", Printable(&heading.code), Printable(&heading.message))?;
        if heading.calls_left_out > 0 {
            let (count, limit) = (heading.calls_left_out, EARLIER_BYTES >> 20);
            write!(f, "\n  {count} older calls were cut, past {limit} MiB, so the component's state may differ")?;
        }
        if heading.lacks_answers {
            write!(f, "\n  the host's answers to one call were cut at {} MiB", ANSWER_BYTES >> 20)?;
        }
        if heading.has_masks {
            write!(f, "\n  secrets were left out, or replaced by asterisks")?;
        }
        Ok(())
    }
}
