pub use penstock_sql::PLUGIN;
