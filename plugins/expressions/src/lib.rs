//! The transforms whose properties are expressions over a row's columns.

mod compiled;
mod conditional_split;
mod derived_column;

use conditional_split::ConditionalSplit;
use derived_column::DerivedColumn;

penstock_sdk::export_plugin!(DerivedColumn, ConditionalSplit);
