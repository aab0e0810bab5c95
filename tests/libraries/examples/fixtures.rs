pub use penstock_fixtures::PLUGIN;
