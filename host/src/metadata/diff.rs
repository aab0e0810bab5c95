//! How the columns of a table or a result differ from those of a snapshot, and how much that matters.

use std::collections::HashMap;

use penstock_columns::DataType;
use penstock_contract::SqlColumn;

use super::snapshot::Subject;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    /// The type was only ever a guess from the rows, so it follows them.
    Noise,
    Harmless,
    /// A new column of this name, which is harmless unless rows now move through it.
    IfUsed(String),
    Breaking,
}

#[derive(Clone, Debug)]
pub(super) struct Change {
    pub line: String,
    pub weight: Weight,
}

pub(super) fn changes(subject: &Subject, old: &[SqlColumn], new: &[SqlColumn]) -> Vec<Change> {
    let is_table = matches!(subject, Subject::Table(_));
    // A result may have a name twice, so each old column takes the first of its name that is left.
    let mut unmatched: HashMap<&str, Vec<usize>> = HashMap::new();
    new.iter().enumerate().rev().for_each(|(at, column)| unmatched.entry(&column.name).or_default().push(at));
    let (mut found, mut kept) = (Vec::new(), Vec::new());
    for before in old {
        match unmatched.get_mut(before.name.as_str()).and_then(Vec::pop) {
            Some(at) => {
                kept.push(at);
                found.extend(of_column(before, &new[at], is_table));
            }
            None => found.push(Change { line: format!("- {}", in_words(before)), weight: Weight::Breaking }),
        }
    }
    let mut added: Vec<usize> = unmatched.into_values().flatten().collect();
    added.sort_unstable();
    found.extend(added.into_iter().map(|at| &new[at]).map(|column| {
        let weight =
            if is_table && is_required(column) { Weight::Breaking } else { Weight::IfUsed(column.name.clone()) };
        Change { line: format!("+ {}", in_words(column)), weight }
    }));
    if !kept.is_sorted() {
        let names: Vec<&str> = new.iter().map(|column| column.name.as_str()).collect();
        // A table's columns go by name; a result's order becomes that of the files written from it.
        let weight = if is_table { Weight::Harmless } else { Weight::Breaking };
        found.push(Change { line: format!("~ the order is now {}", names.join(", ")), weight });
    }
    found
}

fn of_column(old: &SqlColumn, new: &SqlColumn, is_table: bool) -> Vec<Change> {
    let mut found = Vec::new();
    let mut note = |what: &str, weight| found.push(Change { line: format!("~ {}: {what}", new.name), weight });
    let breaking_if = |breaks| if breaks { Weight::Breaking } else { Weight::Harmless };
    let retyped = format!("{} -> {}", type_in_words(old), type_in_words(new));
    let same_declaration = old.declared.eq_ignore_ascii_case(&new.declared);
    let same_values = (old.data_type, old.fraction_digits) == (new.data_type, new.fraction_digits);
    if !same_values && same_declaration && (old.loose || new.loose) {
        note(&retyped, Weight::Noise);
    } else if !same_values || !same_declaration {
        let digits = |column: &SqlColumn| column.fraction_digits.unwrap_or(u8::MAX);
        let fits = holds_all(new.data_type.into(), old.data_type.into()) && digits(new) >= digits(old);
        note(&retyped, breaking_if(!fits));
    }
    let traits = [
        (!old.nullable, !new.nullable, "now NOT NULL", "now nullable", is_table && !new.nullable),
        (old.generated, new.generated, "now generated", "no longer generated", is_table && new.generated),
        (
            old.has_default,
            new.has_default,
            "now has a default",
            "no longer has a default",
            is_table && is_required(new),
        ),
        (old.key, new.key, "now in the primary key", "no longer in the primary key", is_table),
    ];
    for (_, is, gained, lost, breaks) in traits.into_iter().filter(|(was, is, ..)| was != is) {
        note(if is { gained } else { lost }, breaking_if(breaks));
    }
    found
}

/// An insert must give it a value.
fn is_required(column: &SqlColumn) -> bool {
    !column.nullable && !column.has_default && !column.generated
}

/// Whether `wide` is `narrow`, or the same kind of type with more room.
fn holds_all(wide: DataType, narrow: DataType) -> bool {
    use DataType::*;
    let ladders: [&[DataType]; 3] =
        [&[Int8, Int16, Int32, Int64], &[UInt8, UInt16, UInt32, UInt64], &[Timestamp, Timestamp7]];
    match (wide, narrow) {
        (String { max_chars: wide }, String { max_chars: narrow }) => {
            wide.is_none_or(|wide| narrow.is_some_and(|narrow| narrow <= wide))
        }
        (Decimal { precision, scale }, Decimal { precision: fewer, scale: same }) => {
            scale == same && precision >= fewer
        }
        _ if wide == narrow => true,
        _ => ladders.iter().any(|ladder| ladder.iter().skip_while(|step| **step != narrow).any(|step| *step == wide)),
    }
}

fn type_in_words(column: &SqlColumn) -> String {
    let own = DataType::from(column.data_type).to_string();
    if column.declared.is_empty() || column.declared.eq_ignore_ascii_case(&own) {
        own
    } else {
        format!("{own} [{}]", column.declared)
    }
}

fn in_words(column: &SqlColumn) -> String {
    format!("{}: {}{}", column.name, type_in_words(column), if column.nullable { "" } else { ", NOT NULL" })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `name type [flags]`.
    fn column(text: &str) -> SqlColumn {
        let words: Vec<&str> = text.split(' ').collect();
        let loose = words.contains(&"loose");
        SqlColumn {
            name: words[0].into(),
            data_type: words[1].parse::<DataType>().unwrap().into(),
            declared: if loose { "" } else { words[1] }.into(),
            loose,
            fraction_digits: words.contains(&"seconds").then_some(0),
            nullable: !words.contains(&"required"),
            has_default: words.contains(&"default"),
            generated: false,
            key: words.contains(&"key"),
        }
    }

    fn weights(subject: &Subject, old: &[&str], new: &[&str]) -> Vec<Weight> {
        let columns = |texts: &[&str]| texts.iter().map(|text| column(text)).collect::<Vec<_>>();
        changes(subject, &columns(old), &columns(new)).into_iter().map(|change| change.weight).collect()
    }

    #[test]
    fn only_a_change_that_can_lose_or_refuse_a_value_breaks() {
        use Weight::*;
        let table = Subject::Table(vec!["t".into()]);
        for (old, new, weight) in [
            ("a int32", "a int64", Harmless),
            ("a int64", "a int32", Breaking),
            ("a uint8", "a int8", Breaking),
            ("a string(5)", "a string", Harmless),
            ("a string", "a string(5)", Breaking),
            ("a decimal(9,2)", "a decimal(15,2)", Harmless),
            ("a decimal(9,2)", "a decimal(15,1)", Breaking),
            ("a timestamp", "a timestamp seconds", Breaking),
            ("a timestamp seconds", "a timestamp", Harmless),
            ("a int64 loose", "a string loose", Noise),
            ("a date", "a date required", Breaking),
            ("a date required", "a date", Harmless),
            ("a date required default", "a date required", Breaking),
            ("a date default", "a date", Harmless),
            ("a date key", "a date", Breaking),
        ] {
            assert_eq!(weights(&table, &[old], &[new]), [weight], "{old} -> {new}");
        }
        assert_eq!(
            weights(&table, &[], &["a date required", "b date required default"]),
            [Breaking, IfUsed("b".into())]
        );
    }

    #[test]
    fn a_result_is_matched_by_name_and_keeps_its_order() {
        let query = Subject::Query(String::new());
        assert_eq!(weights(&query, &["a date", "a bool"], &["a date", "a bool"]), []);
        assert_eq!(weights(&query, &["a date", "a bool"], &["a date"]), [Weight::Breaking]);
        assert_eq!(weights(&query, &["a date", "b bool"], &["b bool", "a date"]), [Weight::Breaking]);
        assert_eq!(weights(&query, &["a date"], &["b bool", "a date"]), [Weight::IfUsed("b".into())]);
    }
}
