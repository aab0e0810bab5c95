pub use penstock_sqlite::PLUGIN;
