pub use penstock_transforms::PLUGIN;
