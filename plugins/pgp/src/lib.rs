//! Penstock's PGP encrypt and decrypt tasks.

mod decrypt;
mod encrypt;
mod keys;
mod message;
mod signature;
mod stream;
mod unlock;
mod validity;

penstock_sdk::export_plugin!(encrypt::Encrypt, decrypt::Decrypt);
