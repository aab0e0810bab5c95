pub use penstock_fuzzy::PLUGIN;
