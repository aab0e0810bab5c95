pub use penstock_reshape::PLUGIN;
