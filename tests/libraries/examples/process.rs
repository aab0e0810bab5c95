pub use penstock_process::PLUGIN;
