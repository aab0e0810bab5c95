pub use penstock_sftp::PLUGIN;
