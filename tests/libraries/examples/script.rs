pub use penstock_script::PLUGIN;
