//! A profile as one page, with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::profile::{Counted, Profile};

const STYLE: &str = "
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse }
th, td { padding: .2rem .8rem .2rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #8884 }
.number { text-align: right; font-variant-numeric: tabular-nums }
code { white-space: pre-wrap; overflow-wrap: anywhere; background: #8882 }
.lists { display: flex; flex-wrap: wrap; gap: 1rem 3rem; align-items: start }
caption { text-align: left; font-weight: 600 }
";

pub fn page(profile: &Profile) -> String {
    let share = |rows: u64| format!("{:.1}%", 100.0 * rows as f64 / profile.rows.max(1) as f64);
    let list = |title: &str, counts: &[Counted]| -> Markup {
        html! { @if !counts.is_empty() { table {
            caption { (title) }
            @for Counted { value, rows } in counts { tr {
                td { @if value.is_empty() { i { "empty" } } @else { code { (value) } } }
                td.number { (rows) }
                td.number { (share(*rows)) }
                td { meter max=(profile.rows) value=(rows) {} }
            } }
        } } }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { "Data profile" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "Data profile" }
                p { "Rows: " (profile.rows) ". Columns: " (profile.columns.len()) "." }
                table {
                    tr { th { "Column" } th { "Type" } th.number colspan="2" { "NULL" } th.number { "Distinct" } th { "Key" } th { "Least" } th { "Greatest" } th { "Length" } }
                    @for (number, column) in profile.columns.iter().enumerate() { tr {
                        td { a href={ "#column-" (number) } { (column.name) } }
                        td { (column.data_type) }
                        td.number { (column.nulls) }
                        td.number { (share(column.nulls)) }
                        td.number { (column.distinct) }
                        td { @if column.is_key { "yes" } }
                        @for end in [&column.min, &column.max] { td { @if let Some(end) = end { code { (end) } } } }
                        td { @if let Some((least, most)) = column.min_length.zip(column.max_length) { (least) " to " (most) } }
                    } }
                }
                @for key in &profile.keys {
                    h2 { (key.columns.join(", ")) @if key.is_key { " is a key" } @else { " is not a key" } }
                    p { "Distinct values: " (key.distinct) ". Rows with a NULL: " (key.nulls) "." }
                    (list("Commonest duplicates", &key.duplicates))
                }
                @for (number, column) in profile.columns.iter().enumerate() {
                    h2 id={ "column-" (number) } { (column.name) }
                    div.lists { (list("Values", &column.values)) (list("Lengths", &column.lengths)) (list("Patterns", &column.patterns)) }
                }
            }
        }
    };
    page.into_string()
}
