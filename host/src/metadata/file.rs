//! A snapshot as YAML, with a line for each column so that it reads well in a diff.

use penstock_columns::DataType;
use penstock_contract::SqlColumn;
use serde_json::{Map, Value as Json, json};

use super::snapshot::{Described, Shape, Snapshot, Subject, of_result};
use crate::diagnostic::{Problem, problem};
use crate::package::{Keys, Problems, fixed, flag};
use crate::yaml::{Yaml, inline};

const MARK: &str = "penstock_metadata";
const FORMAT: u32 = 1;
/// The code of a file that a later release wrote, which is never replaced.
pub(super) const LATER_FORMAT: &str = "metadata.format";
/// Each is written only where it holds.
const FLAGS: [&str; 5] = ["not_null", "key", "has_default", "generated", "loose"];

pub(super) fn write(snapshot: &Snapshot) -> String {
    let mut out = format!("# Written by `penstock metadata accept`.\n{MARK}: {FORMAT}\nconnections:\n");
    let one = |value: Json| inline(&value, false);
    for (name, Described { dialect, shapes }) in &snapshot.0 {
        out += &format!("  - name: {}\n    dialect: {}\n", one(json!(name)), one(json!(dialect)));
        out += if shapes.is_empty() { "" } else { "    described:\n" };
        for (subject, shape) in shapes {
            match subject {
                Subject::Table(name) => out += &format!("      - table: {}\n", one(json!(name))),
                Subject::Query(sql) => {
                    out += "      - query:\n";
                    sql.split('\n').for_each(|line| out += &format!("          - {}\n", one(json!(line))));
                }
            }
            let Some(shape) = shape else {
                out += "        missing: true\n";
                continue;
            };
            if matches!(subject, Subject::Table(_)) {
                out += &format!("        found: {}\n", one(json!(shape.name)));
            }
            out += if shape.is_view { "        view: true\n        columns:\n" } else { "        columns:\n" };
            shape.columns.iter().for_each(|column| out += &format!("          - {}\n", one(written(column))));
        }
    }
    out
}

fn written(column: &SqlColumn) -> Json {
    let data_type = DataType::from(column.data_type).to_string();
    let texts = [("name", &column.name), ("type", &data_type), ("declared", &column.declared)];
    let mut keys: Map<String, Json> = texts.into_iter().map(|(key, text)| (key.into(), json!(text))).collect();
    keys.extend(column.fraction_digits.map(|digits| ("fraction_digits".into(), json!(digits))));
    let flags = [!column.nullable, column.key, column.has_default, column.generated, column.loose];
    keys.extend(FLAGS.into_iter().zip(flags).filter(|(_, holds)| *holds).map(|(key, _)| (key.into(), json!(true))));
    Json::Object(keys)
}

pub(super) fn read(root: &Yaml) -> Result<Snapshot, Problem> {
    let unmarked = || problem("metadata.invalid", format!("it has no `{MARK}` key")).at(&root.at);
    let mark = root.get(MARK).ok_or_else(unmarked)?;
    if mark.text()? != FORMAT.to_string() {
        let later = problem(LATER_FORMAT, format!("this release reads metadata format {FORMAT} only"));
        return Err(later.at(&mark.at).help("a later format needs a later Penstock"));
    }
    only(root, &[MARK, "connections"])?;
    list(root, "connections").iter().map(connection).collect::<Result<_, _>>().map(Snapshot)
}

fn connection(map: &Yaml) -> Result<(String, Described), Problem> {
    only(map, &["name", "dialect", "described"])?;
    let shapes = list(map, "described").iter().map(described).collect::<Result<_, _>>()?;
    Ok((text(map, "name")?, Described { dialect: text(map, "dialect")?, shapes }))
}

fn described(map: &Yaml) -> Result<(Subject, Option<Shape>), Problem> {
    let columns = || required(map, "columns").and_then(|_| list(map, "columns").iter().map(column).collect());
    if map.get("query").is_some() {
        only(map, &["query", "columns"])?;
        return Ok((Subject::Query(texts(map, "query")?.join("\n")), Some(of_result(columns()?))));
    }
    only(map, &["table", "missing", "found", "view", "columns"])?;
    let shape = match holds(map, "missing")? {
        true => None,
        false => Some(Shape { name: texts(map, "found")?, is_view: holds(map, "view")?, columns: columns()? }),
    };
    Ok((Subject::Table(texts(map, "table")?), shape))
}

fn column(map: &Yaml) -> Result<SqlColumn, Problem> {
    only(map, &[&["name", "type", "declared", "fraction_digits"][..], &FLAGS].concat())?;
    let digits = |text: &str| text.parse().ok().filter(|digits| *digits <= 9).ok_or("write 0 to 9".to_owned());
    let [not_null, key, has_default, generated, loose] = FLAGS.map(|key| holds(map, key));
    Ok(SqlColumn {
        name: text(map, "name")?,
        data_type: fixed(required(map, "type")?, str::parse::<DataType>)?.into(),
        declared: text(map, "declared")?,
        fraction_digits: map.get("fraction_digits").map(|written| fixed(written, digits)).transpose()?,
        nullable: !not_null?,
        key: key?,
        has_default: has_default?,
        generated: generated?,
        loose: loose?,
    })
}

fn only(map: &Yaml, known: &[&'static str]) -> Result<(), Problem> {
    let mut problems = Problems::default();
    Keys::read(map, known, &mut problems);
    problems.0.into_iter().next().map_or(Ok(()), Err)
}

fn required<'a>(map: &'a Yaml, key: &str) -> Result<&'a Yaml, Problem> {
    map.get(key).ok_or_else(|| problem("metadata.invalid", format!("`{key}` is missing")).at(&map.at))
}

fn list<'a>(map: &'a Yaml, key: &str) -> &'a [Yaml] {
    map.get(key).filter(|list| !list.is_blank()).map_or(&[], |list| list.items())
}

fn text(map: &Yaml, key: &str) -> Result<String, Problem> {
    required(map, key)?.text().map(Into::into)
}

/// One or more.
fn texts(map: &Yaml, key: &str) -> Result<Vec<String>, Problem> {
    match required(map, key)?.items() {
        [] => Err(problem("metadata.invalid", format!("`{key}` is empty")).at(&map.at)),
        items => items.iter().map(|item| item.text().map(Into::into)).collect(),
    }
}

fn holds(map: &Yaml, key: &str) -> Result<bool, Problem> {
    map.get(key).map_or(Ok(false), |written| fixed(written, flag))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::diagnostic::Source;

    const AWKWARD: &str =
        "(?s)null|no|0123|[a-c #:,'\"\\[\\]{}!&*|>\\\\\n\r\t\u{7f}\u{85}\u{2028}\u{feff}é-]{0,6}|.{0,4}";

    fn parsed(text: &str) -> Result<Snapshot, Problem> {
        read(&crate::yaml::parse(&Arc::new(Source::new("", text.into())))?)
    }

    fn snapshots() -> impl Strategy<Value = Snapshot> {
        let types = prop::sample::select(vec![DataType::decimal(38, 2), DataType::STRING, DataType::Timestamp7]);
        let column = (AWKWARD, types, AWKWARD, prop::option::of(0..9u8), any::<[bool; 5]>()).prop_map(
            |(name, data_type, declared, fraction_digits, [loose, nullable, has_default, generated, key])| {
                let data_type = data_type.into();
                SqlColumn { name, data_type, declared, loose, fraction_digits, nullable, has_default, generated, key }
            },
        );
        let entry = (prop::collection::vec(AWKWARD, 1..3), prop::collection::vec(column, 0..3), 0..4).prop_map(
            |(name, columns, kind)| match kind {
                0 => (Subject::Query(name.concat()), Some(of_result(columns))),
                1 => (Subject::Table(name), None),
                _ => (Subject::Table(name.clone()), Some(Shape { name, is_view: kind == 2, columns })),
            },
        );
        let described = (AWKWARD, prop::collection::vec(entry, 0..3))
            .prop_map(|(dialect, shapes)| Described { dialect, shapes: shapes.into_iter().collect() });
        prop::collection::btree_map(AWKWARD, described, 0..3).prop_map(Snapshot)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_names_read_back_as_they_were(snapshot in snapshots()) {
            let text = write(&snapshot);
            prop_assert_eq!(parsed(&text).map_err(|problem| problem.to_string()), Ok(snapshot), "{}", text);
        }

        #[test]
        fn a_damaged_file_is_read_or_refused_with_its_place(snapshot in snapshots(), at: prop::sample::Index, junk in AWKWARD) {
            let mut characters: Vec<char> = write(&snapshot).chars().collect();
            let at = at.index(characters.len());
            characters.splice(at..=at, junk.chars());
            if let Err(problem) = parsed(&String::from_iter(characters)) {
                prop_assert!(problem.location.is_some(), "{problem}");
            }
        }
    }
}
