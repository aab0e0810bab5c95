pub use penstock_profile::PLUGIN;
