pub use penstock_odbc::PLUGIN;
