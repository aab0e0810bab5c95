pub use penstock_xmla::PLUGIN;
