pub use penstock_pgp::PLUGIN;
