//! The engine against a simple model, at any buffer size and thread count.

use std::fmt::Write;
use std::num::NonZeroUsize;

use penstock_host::{Package, Plugins, Report, Run, Status};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::folder::{Folder, package};

/// A diamond through a lookup, a split and a union, with rejects from the source and from a transform.
const FLOW: &str = "
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: int32, note: string}}, on_error: redirect, line_column: line}
  share: {use: derived-column, from: read, with: {columns: {share: '60 / n'}}, on_error: DISPOSITION}
  first: {use: lookup, from: {input: share, reference: read}, with: {keys: {n: n}, add: {first: id}, on_duplicate: first}}
  save: {use: flat-file-destination, from: first, with: {path: out.csv, header: false, columns: [id, line, share, first, note]}}
  parity: {use: conditional-split, from: first, with: {cases: {even: 'id % 2 == 0'}}}
  both: {use: union-all, from: [parity.even, parity.default]}
  count: {use: row-count, from: both, with: {variable: rows}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, header: false, columns: [error_line]}}
  zero: {use: flat-file-destination, from: share.error, with: {path: zero.csv, header: false, columns: [id]}}
variables: {rows: {type: int64}}";

/// Notes that look like the ends of records and fields.
const NOTES: [&str; 5] = ["plain", "\"a,b\"", "\"two\nlines\"", "\"\n1,2,x\n3,4,\"\"y\"\"\n\"", "\"6\"\" pipe\""];

fn run(folder: &Folder, task: &str, threads: usize) -> Report {
    let mut plugins = Plugins::new();
    for plugin in [
        &penstock_flat_file::PLUGIN,
        &penstock_expressions::PLUGIN,
        &penstock_lookup::PLUGIN,
        &penstock_transforms::PLUGIN,
    ] {
        plugins.link(plugin).unwrap();
    }
    let package = Package::load(&folder.write("package.yaml", package(task)).path("package.yaml")).unwrap();
    Run::new(&package, &plugins)
        .threads(NonZeroUsize::new(threads).unwrap())
        .execute()
        .unwrap_or_else(|problems| panic!("{problems}"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn buffer_sizes_and_threads_change_nothing(
        rows in prop::collection::vec((prop::option::weighted(0.9, 0..8i32), 0..NOTES.len()), 0..150),
        max_bytes in 1..400usize,
        max_rows in prop::option::of(1..20usize),
        threads in 1..6usize,
    ) {
        let (mut input, mut out, mut bad, mut zero) = (String::from("id,n,note\n"), String::new(), String::new(), String::new());
        let (mut kept, mut first_zero) = (0, None);
        for (id, (n, note)) in rows.iter().enumerate() {
            let line = input.matches('\n').count() + 1;
            writeln!(input, "{id},{},{}", n.map_or("x".into(), |n| n.to_string()), NOTES[*note]).unwrap();
            match n {
                None => writeln!(bad, "{line}").unwrap(),
                Some(0) => {
                    first_zero.get_or_insert(line as u64);
                    writeln!(zero, "{id}").unwrap();
                }
                Some(n) => {
                    kept += 1;
                    let first = rows.iter().position(|(other, _)| *other == Some(*n)).unwrap();
                    writeln!(out, "{id},{line},{},{first},{}", 60 / n, NOTES[*note]).unwrap();
                }
            }
        }
        let folder = Folder::new();
        folder.write("in.csv", input);
        let task = format!("max_bytes: {max_bytes}\n{}{FLOW}", max_rows.map_or(String::new(), |rows| format!("max_rows: {rows}")));

        let report = run(&folder, &task.replace("DISPOSITION", "redirect"), threads);
        prop_assert_eq!(report.status, Status::Success, "{:?}", report.errors);
        prop_assert_eq!([folder.read("out.csv"), folder.read("bad.csv"), folder.read("zero.csv")], [out, bad, zero]);
        prop_assert_eq!(report.tasks["load"].nodes.iter().find(|node| node.name == "count").unwrap().rows, kept);

        let report = run(&folder, &task.replace("DISPOSITION", "fail"), threads);
        prop_assert_eq!(report.errors.first().and_then(|error| error.line), first_zero);
    }
}
