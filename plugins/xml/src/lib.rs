//! Penstock's XML task and XPath enumerator.

mod diff;
mod document;
mod enumerator;
mod merge;
mod properties;
mod task;
#[cfg(test)]
mod tests;
mod tree;
mod validate;
mod xpath;
mod xslt;

penstock_sdk::export_plugin!(task::XmlTask, enumerator::XPathItems);
