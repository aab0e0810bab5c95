pub use penstock_relational::PLUGIN;
