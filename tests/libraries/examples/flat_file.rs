pub use penstock_flat_file::PLUGIN;
