//! Penstock's tasks and enumerators that work on variables, events and packages.

mod audit;
mod execute_package;
mod expression;
mod items;
mod list;
mod raise_event;
mod range;
mod recordset_destination;
mod rowset;
mod wait;

penstock_sdk::export_plugin!(
    audit::Audit,
    execute_package::ExecutePackage,
    expression::ExpressionTask,
    items::Items,
    list::List,
    raise_event::RaiseEvent,
    range::NumberRange,
    recordset_destination::RecordsetDestination,
    rowset::RowsetEnumerator,
    wait::Wait,
);
