//! The parts of `penstock_sdk::sql` that need no database.

mod convert;
mod script;
mod sift;
mod table;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}
