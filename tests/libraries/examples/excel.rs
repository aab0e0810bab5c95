pub use penstock_excel::PLUGIN;
