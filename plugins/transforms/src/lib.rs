//! The small transforms that nearly every flow has.

mod data_conversion;
mod matching;
mod merge;
mod multicast;
mod row_count;
mod select;
mod union_all;

penstock_sdk::export_plugin!(
    data_conversion::DataConversion,
    merge::Merge,
    multicast::Multicast,
    row_count::RowCount,
    select::Select,
    union_all::UnionAll,
);
