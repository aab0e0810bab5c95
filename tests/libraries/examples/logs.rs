pub use penstock_logs::PLUGIN;
