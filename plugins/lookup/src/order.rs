//! The order that says which of several matching reference rows is the first.

use std::cmp::Ordering;

use penstock_sdk::prelude::*;

#[derive(Clone, Copy)]
pub struct SortKey {
    pub column: usize,
    pub descends: bool,
}

/// An item of `order_by`: its column, and whether it descends.
pub fn parse(item: &str) -> (&str, bool) {
    match item.trim().rsplit_once(' ') {
        Some((column, way)) if way.eq_ignore_ascii_case("desc") => (column.trim_end(), true),
        Some((column, way)) if way.eq_ignore_ascii_case("asc") => (column.trim_end(), false),
        _ => (item, false),
    }
}

/// Rows that the keys do not tell apart keep their order.
pub fn sorted(rows: &Buffer, keys: &[SortKey]) -> Buffer {
    if keys.is_empty() {
        return rows.clone();
    }
    let mut order: Vec<u32> = (0..rows.rows() as u32).collect();
    order.sort_by(|a, b| {
        let by = |key: &SortKey| {
            let column = &rows.columns()[key.column];
            let ordering = compare(column.value(*a as usize), column.value(*b as usize));
            if key.descends { ordering.reverse() } else { ordering }
        };
        keys.iter().map(by).find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    });
    rows.take(&order)
}

/// Two values of one column.
fn compare(a: Value<'_>, b: Value<'_>) -> Ordering {
    use Value::*;
    match (a, b) {
        (Bool(a), Bool(b)) => a.cmp(&b),
        (Int(a), Int(b)) => a.cmp(&b),
        (Float32(a), Float32(b)) => a.total_cmp(&b),
        (Float64(a), Float64(b)) => a.total_cmp(&b),
        (Decimal(a), Decimal(b)) => a.units.cmp(&b.units),
        (Text(a), Text(b)) => a.cmp(b),
        (Binary(a), Binary(b)) => a.cmp(b),
        (Date(a), Date(b)) => a.days.cmp(&b.days),
        (Time(a), Time(b)) => a.nanos.cmp(&b.nanos),
        (Timestamp(a), Timestamp(b)) | (TimestampTz(a), TimestampTz(b)) => a.ticks.cmp(&b.ticks),
        (Uuid(a), Uuid(b)) => a.cmp(&b),
        _ => (a != Null).cmp(&(b != Null)),
    }
}
