pub use penstock_lookup::PLUGIN;
