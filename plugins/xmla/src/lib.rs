//! Penstock's XMLA task and destination for Analysis Services.

penstock_sdk::export_plugin!();
