//! XML, read as a stream.

mod destination;
mod events;
mod guess;
mod paths;
mod shape;
mod source;
mod walk;
mod xsd;

pub use self::destination::XmlDestination;
pub use self::source::XmlSource;

const MOST_DEPTH: usize = 256;
