pub use penstock_postgres::PLUGIN;
