pub use penstock_control::PLUGIN;
