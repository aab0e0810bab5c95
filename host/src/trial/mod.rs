//! Standing between the host and its plugins' instances, to record their calls or to put them to the test.

mod capture;
mod conformance;

use std::sync::{Arc, Weak};

use penstock_contract::{Call, Error, Instance, Services};

pub use self::capture::{Capture, Replayed};
pub use self::conformance::{Conformance, Finding, Verdict};
use crate::Event;
use crate::diagnostic::{Diagnostic, Problem};
use crate::event::Listener;
use crate::execute::Shared;
use crate::plugged::Plugged;
use crate::variables::text_of;

type Checked<T> = Result<T, Box<Error>>;

/// An ordinary run has none.
pub(crate) trait Interposer: Send + Sync {
    /// Takes the place of [`Component::create`](crate::Component::create).
    fn create(self: Arc<Self>, plugged: &Plugged, services: Arc<dyn Services>) -> Checked<Box<dyn Instance>>;

    /// The host is about to lay this error at the component's door.
    fn blame(&self, _plugged: &Plugged, _error: &mut Error) {}

    /// The user is about to be told this, and then any warning that is returned.
    fn hear(&self, _problem: &Diagnostic) -> Option<Problem> {
        None
    }
}

/// A listener that lets the interposer hear each problem first.
pub(crate) fn overheard(interposer: Option<Arc<dyn Interposer>>, listener: Listener) -> Listener {
    let Some(interposer) = interposer else { return listener };
    Arc::new(move |event| {
        let warning = if let Event::Diagnostic(problem) = event { interposer.hear(problem) } else { None };
        listener(event);
        warning.inspect(|warning| listener(Event::Diagnostic(warning)));
    })
}

fn shared_of(plugged: &Plugged) -> Weak<Shared> {
    Arc::downgrade(&plugged.services.world.frame.package.shared)
}

/// The plugin itself is at fault, whatever it was given.
fn is_fault(code: &str) -> bool {
    code.starts_with("plugin.") || ["flow.rows_lost", "flow.stuck"].contains(&code)
}

/// As the SDK's traits name it.
fn name_of(call: &Call) -> &'static str {
    match call {
        Call::Validate(_) => "validate",
        Call::AcquireConnections => "acquire_connections",
        Call::PreExecute(_) => "pre_execute",
        Call::PostExecute => "post_execute",
        Call::ReleaseConnections => "release_connections",
        Call::PrimeOutput => "prime_output",
        Call::ReadRange(_) => "read_range",
        Call::Fingerprint => "fingerprint",
        Call::Guess(..) => "guess",
        Call::ProcessInput { .. } => "process_input",
        Call::EndOfInput(_) => "end_of_input",
        Call::Seal => "seal",
        Call::UseSealed(_) => "use_sealed",
        Call::Partial => "partial",
        Call::Merge(_) => "merge",
        Call::Encode(_) => "encode",
        Call::WriteEncoded(_) => "write_encoded",
        Call::Prepare => "prepare",
        Call::Commit => "commit",
        Call::Abort => "abort",
        Call::Execute => "execute",
        Call::WriteLog(_) => "write_log",
        Call::InspectFile(_) => "inspect_file",
        Call::ListFolder(_) => "list_folder",
        Call::Download(..) => "download",
        Call::Upload(..) => "upload",
        Call::MakeFolder(_) => "make_folder",
        Call::Remove { .. } => "remove",
        Call::Rename(..) => "rename",
        Call::Exchange(..) => "exchange",
        Call::Sql(..) => "sql",
    }
}
