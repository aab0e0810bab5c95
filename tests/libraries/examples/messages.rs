pub use penstock_messages::PLUGIN;
