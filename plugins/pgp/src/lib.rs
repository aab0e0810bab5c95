//! Penstock's PGP encrypt and decrypt tasks.

penstock_sdk::export_plugin!();
