//! What every database must do alike, through real packages.

mod failures;
mod random;
mod reading;
mod rig;
mod statements;
mod types;
