pub use penstock_expressions::PLUGIN;
