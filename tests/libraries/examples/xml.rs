pub use penstock_xml::PLUGIN;
