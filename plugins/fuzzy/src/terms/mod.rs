//! Terms in English text.

mod english;
mod extraction;
mod lookup;

pub use self::extraction::TermExtraction;
pub use self::lookup::TermLookup;
