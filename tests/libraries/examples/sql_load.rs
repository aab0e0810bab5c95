pub use penstock_sql_load::PLUGIN;
