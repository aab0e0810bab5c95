pub use penstock_raw_file::PLUGIN;
