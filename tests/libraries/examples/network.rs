pub use penstock_network::PLUGIN;
