pub use penstock_files::PLUGIN;
