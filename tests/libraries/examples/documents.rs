pub use penstock_documents::PLUGIN;
