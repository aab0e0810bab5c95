//! Each blocking operator against a simple model, under tiny memory limits and buffer sizes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::process::Command;

use penstock_host::{Package, Plugins, Report, Run, Status};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::folder::{Folder, Ran, package};

/// Each with what is left of it without case and accents.
const TEXTS: [(&str, &str); 7] = [
    ("a", "A"),
    ("A", "A"),
    ("á", "A"),
    ("ab", "AB"),
    ("straße and more than fifteen bytes", "STRASSE AND MORE THAN FIFTEEN BYTES"),
    ("STRASSE and more than fifteen bytes", "STRASSE AND MORE THAN FIFTEEN BYTES"),
    ("strasse and more than fifteen bytez", "STRASSE AND MORE THAN FIFTEEN BYTEZ"),
];
/// Each with its rank.
const FLOATS: [(&str, u8); 7] = [("-inf", 0), ("-1.5", 1), ("-0", 2), ("0", 2), ("1e-300", 3), ("inf", 4), ("NaN", 5)];

#[derive(Clone, Copy, Debug)]
struct Row {
    id: usize,
    k: Option<i32>,
    text: Option<(&'static str, &'static str)>,
    float: Option<(&'static str, u8)>,
    n: Option<i64>,
}

impl Row {
    fn t(&self) -> Option<&'static str> {
        self.text.map(|text| text.0)
    }

    fn folded(&self) -> Option<&'static str> {
        self.text.map(|text| text.1)
    }

    fn rank(&self) -> Option<u8> {
        self.float.map(|float| float.1)
    }
}

fn rows(most: usize) -> impl Strategy<Value = Vec<Row>> {
    use prop::{option::weighted, sample::select};
    let row = (
        weighted(0.85, -2..4),
        weighted(0.85, select(&TEXTS[..])),
        weighted(0.85, select(&FLOATS[..])),
        weighted(0.8, -99..99i64),
    );
    prop::collection::vec(row, 0..most)
        .prop_map(|rows| (0..).zip(rows).map(|(id, (k, text, float, n))| Row { id, k, text, float, n }).collect())
}

#[derive(Debug)]
struct Conditions {
    max_rows: usize,
    threads: usize,
    memory: u64,
}

fn conditions() -> impl Strategy<Value = Conditions> {
    (prop::sample::select(&[1, 2, 5, 17, 1000][..]), 1..4usize, prop::sample::select(&[1, 3000, 30_000, 1 << 30][..]))
        .prop_map(|(max_rows, threads, memory)| Conditions { max_rows, threads, memory })
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Runs `nodes` on the sources `a` and `b`, and gives the lines of each listed path.
fn run(sources: [&[Row]; 2], nodes: &str, saved: &[(&str, &str)], conditions: &Conditions) -> Vec<Vec<String>> {
    let (folder, mut task) = (Folder::new(), format!("max_rows: {}\nflow:\n", conditions.max_rows));
    for (name, rows) in ["a", "b"].into_iter().zip(sources) {
        let line = |row: &Row| {
            format!(
                "{},{},{},{},{}\n",
                row.id,
                cell(row.k),
                cell(row.t()),
                cell(row.float.map(|float| float.0)),
                cell(row.n)
            )
        };
        folder.write(&format!("{name}.csv"), format!("id,k,t,f,n\n{}", rows.iter().map(line).collect::<String>()));
        let key = if name == "a" { "int32" } else { "int64" };
        task += &format!(
            "  {name}: {{use: flat-file-source, with: {{path: {name}.csv, columns: {{id: int32, k: {key}, t: string, f: float64, n: int64}}}}}}\n"
        );
    }
    task.extend(nodes.lines().map(|line| format!("  {}\n", line.trim())));
    for (at, (from, columns)) in saved.iter().enumerate() {
        task += &format!(
            "  save{at}: {{use: flat-file-destination, from: {from}, with: {{path: {at}.out, header: false, columns: [{columns}]}}}}\n"
        );
    }
    let report = execute(&folder, &task, conditions);
    assert_eq!(report.status, Status::Success, "{:?}", report.errors);
    (0..saved.len()).map(|at| folder.read(&format!("{at}.out")).lines().map(String::from).collect()).collect()
}

fn execute(folder: &Folder, task: &str, conditions: &Conditions) -> Report {
    let mut plugins = Plugins::new();
    for plugin in [
        &penstock_flat_file::PLUGIN,
        &penstock_lookup::PLUGIN,
        &penstock_relational::PLUGIN,
        &penstock_transforms::PLUGIN,
    ] {
        plugins.link(plugin).unwrap();
    }
    let package = Package::load(&folder.write("package.yaml", package(task)).path("package.yaml")).unwrap();
    let run = Run::new(&package, &plugins).threads(NonZeroUsize::new(conditions.threads).unwrap());
    run.memory_limit(conditions.memory).execute().unwrap_or_else(|problems| panic!("{problems}"))
}

fn ids<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<String> {
    rows.into_iter().map(|row| row.id.to_string()).collect()
}

fn sorted<K: Ord>(rows: &[Row], key: impl Fn(&Row) -> K) -> Vec<Row> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(key);
    rows
}

fn firsts_and_others<K: Ord>(rows: &[Row], key: impl Fn(&Row) -> K) -> [Vec<String>; 2] {
    let mut seen = BTreeSet::new();
    let (firsts, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| seen.insert(key(row)));
    [ids(firsts), ids(others)]
}

fn grouped<K: Ord>(rows: &[Row], key: impl Fn(&Row) -> K) -> BTreeMap<K, Vec<Row>> {
    let mut groups = BTreeMap::<K, Vec<Row>>::new();
    rows.iter().for_each(|row| groups.entry(key(row)).or_default().push(*row));
    groups
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    cell(rows.into_iter().filter_map(|row| row.n).reduce(|a, b| a + b))
}

/// In the left's order, and then the right rows without a match.
fn full_join(left: &[Row], right: &[Row], matches: impl Fn(&Row, &Row) -> bool) -> Vec<(Option<Row>, Option<Row>)> {
    let mut pairs = Vec::new();
    for row in left {
        let found: Vec<_> =
            right.iter().filter(|other| matches(row, other)).map(|other| (Some(*row), Some(*other))).collect();
        pairs.extend(if found.is_empty() { vec![(Some(*row), None)] } else { found });
    }
    pairs.extend(
        right.iter().filter(|other| !left.iter().any(|row| matches(row, other))).map(|other| (None, Some(*other))),
    );
    pairs
}

fn pair_ids((left, right): &(Option<Row>, Option<Row>)) -> String {
    format!("{},{}", cell(left.map(|row| row.id)), cell(right.map(|row| row.id)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(6), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn sort_and_distinct(a in rows(120), conditions in conditions()) {
        let nodes = "mixed: {use: sort, from: a, with: {by: [k desc, t]}}
            floats: {use: sort, from: a, with: {by: [f nulls last, t desc ignore case ignore accents]}}
            unique: {use: sort, from: a, with: {by: [t, k], unique: true, ignore_case: true, ignore_accents: true}}
            once: {use: distinct, from: a, with: {by: [f, t]}}";
        let saved = ["mixed", "floats", "unique", "unique.duplicates", "once", "once.duplicates"].map(|from| (from, "id"));
        let expected = [
            [ids(&sorted(&a, |row| (Reverse(row.k), row.t()))), ids(&sorted(&a, |row| (row.rank().unwrap_or(9), Reverse(row.folded()))))],
            firsts_and_others(&sorted(&a, |row| (row.folded(), row.k)), |row| (row.folded(), row.k)),
            firsts_and_others(&a, |row| (row.rank(), row.t())),
        ];
        prop_assert_eq!(run([&a, &[]], nodes, &saved, &conditions), expected.concat());
    }

    #[test]
    fn aggregate_pivot_and_window(a in rows(120), conditions in conditions()) {
        let nodes = "by: {use: aggregate, from: a, with: {group_by: [k], columns: {c: {count: '*'}, m: {count: n}, s: {sum: n}, lo: {min: t}, hi: {max: n}, d: {count_distinct: f}, x: {first: t}, y: {last: n}}, groupings: {text: {group_by: [t ignore case ignore accents], columns: {c: {count: '*'}}}, all: {columns: {c: {count: '*'}, s: {sum: n}}}}}}
            wide: {use: pivot, from: a, on_error: ignore, with: {names_from: k, values_from: n, columns: {one: 1, two: 2}, group_by: [t], combine: sum}}
            run: {use: window, from: a, with: {partition_by: [k], order_by: [t], columns: {r: row_number, rank: rank, dense: dense_rank, s: {running_total: n}, p: {previous: id}}}}";
        let saved = [("by", "k, c, m, s, lo, hi, d, x, y"), ("by.text", "t, c"), ("by.all", "c, s"), ("wide", "t, one, two"), ("run", "id, r, rank, dense, s, p")];
        let by_key = grouped(&a, |row| row.k).into_iter().map(|(k, rows)| {
            let (texts, numbers) = (|| rows.iter().filter_map(Row::t), || rows.iter().filter_map(|row| row.n));
            let distinct = rows.iter().filter_map(Row::rank).collect::<BTreeSet<_>>().len();
            let extremes = format!("{},{},{distinct},{},{}", cell(texts().min()), cell(numbers().max()), cell(texts().next()), cell(numbers().next_back()));
            format!("{},{},{},{},{extremes}", cell(k), rows.len(), numbers().count(), sum(&rows))
        });
        let by_text = grouped(&a, Row::folded).into_values().map(|rows| format!("{},{}", cell(rows.iter().filter_map(Row::t).min()), rows.len()));
        let wide = grouped(&a, Row::t).into_iter().map(|(t, rows)| {
            let [one, two] = [1, 2].map(|k| sum(rows.iter().filter(|row| row.k == Some(k))));
            format!("{},{one},{two}", cell(t))
        });
        let running = grouped(&sorted(&a, Row::t), |row| row.k).into_values().flat_map(|rows| {
            let line = |(at, row): (usize, &Row)| {
                let rank = 1 + rows.iter().filter(|other| other.t() < row.t()).count();
                let (dense, previous) = (grouped(&rows[..=at], Row::t).len(), at.checked_sub(1).map(|at| rows[at].id));
                format!("{},{},{rank},{dense},{},{}", row.id, at + 1, sum(&rows[..=at]), cell(previous))
            };
            rows.iter().enumerate().map(line).collect::<Vec<_>>()
        });
        let expected: [Vec<String>; 5] = [by_key.collect(), by_text.collect(), vec![format!("{},{}", a.len(), sum(&a))], wide.collect(), running.collect()];
        prop_assert_eq!(run([&a, &[]], nodes, &saved, &conditions), expected);
    }

    #[test]
    fn hash_join_and_lookup(a in rows(40), b in rows(40), match_nulls: bool, conditions in conditions()) {
        let nodes = format!("full: {{use: hash-join, from: {{left: a, right: b}}, with: {{kind: full, keys: {{k: k}}, right: {{other: id}}, match_nulls: {match_nulls}}}}}
            inner: {{use: hash-join, from: {{left: a, right: b}}, with: {{keys: {{t: t, f: f}}, right: {{other: id}}, ignore_case: true, ignore_accents: true}}}}
            own: {{use: hash-join, from: {{left: a, right: a}}, with: {{kind: left, keys: {{n: n}}, right: {{other: id}}}}}}
            find: {{use: lookup, from: {{input: a, reference: b}}, with: {{keys: {{k: k}}, add: {{other: id}}, on_no_match: keep, on_duplicate: last, match_nulls: {match_nulls}}}}}");
        let saved = [("full", "id, other, k"), ("inner", "id, other"), ("inner.left_only", "id"), ("inner.right_only", "id"), ("own", "id, other"), ("find", "id, other")];
        let same_key = |a: &Row, b: &Row| a.k == b.k && (match_nulls || a.k.is_some());
        let inner = full_join(&a, &b, |a, b| a.text.is_some() && a.float.is_some() && (a.folded(), a.rank()) == (b.folded(), b.rank()));
        let expected: [Vec<String>; 6] = [
            full_join(&a, &b, same_key).iter().map(|pair| format!("{},{}", pair_ids(pair), cell(pair.0.or(pair.1).unwrap().k))).collect(),
            inner.iter().filter(|pair| pair.0.and(pair.1).is_some()).map(pair_ids).collect(),
            ids(inner.iter().filter(|pair| pair.1.is_none()).flat_map(|pair| &pair.0)),
            ids(inner.iter().filter(|pair| pair.0.is_none()).flat_map(|pair| &pair.1)),
            full_join(&a, &a, |a, b| a.n.is_some() && a.n == b.n).iter().filter(|pair| pair.0.is_some()).map(pair_ids).collect(),
            a.iter().map(|row| pair_ids(&(Some(*row), b.iter().rfind(|other| same_key(row, other)).copied()))).collect(),
        ];
        prop_assert_eq!(run([&a, &b], &nodes, &saved, &conditions), expected);
    }

    #[test]
    fn merges(a in rows(40), b in rows(40), match_nulls: bool, conditions in conditions()) {
        let nodes = format!("x: {{use: sort, from: a, with: {{by: [k desc]}}}}
            y: {{use: sort, from: b, with: {{by: [k desc]}}}}
            full: {{use: merge-join, from: {{left: x, right: y}}, with: {{kind: full, keys: {{k: k}}, right: {{other: id}}, match_nulls: {match_nulls}}}}}
            both: {{use: merge, from: [x, y]}}
            all: {{use: cross-join, from: {{left: a, right: b}}, with: {{right: {{other: id}}}}}}");
        let mut full = full_join(&a, &b, |a, b| a.k == b.k && (match_nulls || a.k.is_some()));
        full.sort_by_key(|pair| Reverse(pair.0.or(pair.1).unwrap().k));
        let expected: [Vec<String>; 3] = [
            full.iter().map(pair_ids).collect(),
            sorted(&[a.clone(), b.clone()].concat(), |row| Reverse(row.k)).iter().map(|row| format!("{},{}", row.id, cell(row.n))).collect(),
            a.iter().flat_map(|left| b.iter().map(|right| format!("{},{}", left.id, right.id))).collect(),
        ];
        prop_assert_eq!(run([&a, &b], &nodes, &[("full", "id, other"), ("both", "id, n"), ("all", "id, other")], &conditions), expected);
    }
}

const READ: &str = "read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64}}}";

fn folder_with_ids() -> Folder {
    let folder = Folder::new();
    folder.write("in.csv", (0..40_000).rev().fold(String::from("id\n"), |text, id| text + &format!("{id}\n")));
    folder
}

#[test]
fn a_starving_diamond_spills_and_keeps_its_lines() {
    let task = format!(
        "
max_bytes: 4000
flow:
  {READ}
  find: {{use: lookup, from: {{input: read, reference: most}}, with: {{keys: {{id: id}}}}}}
  most: {{use: aggregate, from: read, with: {{columns: {{id: {{max: id}}}}}}}}
  count: {{use: multicast, from: find}}"
    );
    let report = execute(&folder_with_ids(), &task, &Conditions { max_rows: 0, threads: 2, memory: 1000 });
    assert_eq!(report.errors[0].line, Some(3));
    assert!(report.tasks["load"].nodes.iter().find(|node| node.name == "find").unwrap().spilled_bytes > 300_000);
}

#[test]
fn a_temp_folder_without_room_fails_the_flow_and_leaves_nothing() {
    let folder = folder_with_ids();
    let task = format!(
        "
flow:
  {READ}
  order: {{use: sort, from: read, with: {{by: [id]}}}}
  save: {{use: flat-file-destination, from: order, with: {{path: out.csv}}}}"
    );
    folder.write("package.yaml", package(&task));
    std::fs::create_dir(folder.path("spill")).unwrap();
    // A limit on the size of files stands in for a full disk, which only root could set up.
    let script = "trap '' XFSZ; ulimit -f 64; exec \"$0\" run package.yaml --memory-limit 10kB --temp-folder spill";
    let mut limited = Command::new("sh");
    limited.args(["-c", script]).arg(folder.command(&[]).get_program()).current_dir(folder.path(""));
    Ran::from(limited.output().unwrap())
        .expect(1, &["cannot write the rows that do not fit in memory, in spill", "--temp-folder"]);
    assert_eq!((folder.path("spill").read_dir().unwrap().count(), folder.path("out.csv").exists()), (0, false));
    folder
        .penstock(&["run", "package.yaml", "--memory-limit", "10kB", "--temp-folder", "spill"])
        .expect(0, &["order spilled"]);
}
