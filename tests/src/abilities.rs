//! Each ability of the contract, and the examples, give the same rows in all three runtimes.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use penstock_host::{Event, Package, Plugins, Report, Run, Runtime, Status};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, package};

/// The stock plugins with the example and the fixtures: linked, then native, then sandboxed.
fn runtimes() -> [Plugins; 3] {
    [(None, Runtime::Linked), (Some(Form::Native), Runtime::Native), (Some(Form::Wasm), Runtime::Wasm)].map(
        |(form, runtime)| {
            let mut plugins = Plugins::new();
            let stock = [&penstock_flat_file::PLUGIN, &penstock_expressions::PLUGIN];
            for linked in stock.into_iter().chain([&running_total::PLUGIN, &penstock_fixtures::PLUGIN]) {
                plugins.link(linked).unwrap();
            }
            for (form, name) in form.into_iter().flat_map(|form| [(form, "running-total"), (form, "penstock-fixtures")])
            {
                plugins.load(plugin(name, form).as_ref()).unwrap();
            }
            assert!(
                plugins
                    .components()
                    .filter(|component| component.name().contains('/'))
                    .all(|component| component.runtime() == runtime)
            );
            plugins
        },
    )
}

struct Heard {
    report: Report,
    information: Vec<String>,
    buffers: Vec<u64>,
}

/// Runs a task in each runtime, on four threads, and has `check` look at the result.
fn in_each_runtime(task: &str, files: &[(&str, &str)], check: impl Fn(&Folder, Heard)) {
    for plugins in runtimes() {
        let folder = Folder::new();
        for (name, content) in files.iter().chain([&("package.yaml", package(task).as_str())]) {
            folder.write(name, content);
        }
        let package = Package::load(&folder.path("package.yaml")).unwrap();
        let heard = Arc::new(Mutex::new((Vec::new(), Vec::new())));
        let ear = heard.clone();
        let run =
            Run::new(&package, &plugins).threads(NonZeroUsize::new(4).unwrap()).listener(move |event| match event {
                Event::Information { message, .. } => ear.lock().unwrap().0.push(message.to_owned()),
                Event::RowsSent { to: Some(("save", _)), rows, .. } => ear.lock().unwrap().1.push(rows),
                _ => {}
            });
        let report = run.execute().unwrap_or_else(|problems| panic!("{problems}"));
        let (information, buffers) = heard.lock().unwrap().clone();
        check(&folder, Heard { report, information, buffers });
    }
}

fn lines<T: std::fmt::Display>(header: &str, rows: impl IntoIterator<Item = T>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &format!("{row}\n"))
}

const RUNNING_TOTAL: &str = "
max_rows: 2
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {account: string, amount: int32}}}
  total: {use: example/running-total, from: read, with: {account: account, amount: amount, total: total}, on_error: redirect}
  save: {use: flat-file-destination, from: total, with: {path: out.csv, columns: [total]}}
  bad: {use: flat-file-destination, from: total.error, with: {path: bad.csv, columns: [amount, error_code]}}";

#[test]
fn running_total_starts_anew_for_each_account() {
    in_each_runtime(RUNNING_TOTAL, &[("in.csv", "account,amount\nA,10\nA,5\n,99\nA,7\nB,3\nB,4\n")], |folder, _| {
        assert_eq!(folder.read("out.csv"), "total\n10\n15\n22\n3\n7\n");
        assert_eq!(folder.read("bad.csv"), "amount,error_code\n99,total.no_account\n");
    });
}

#[test]
fn a_stateful_transform_sees_parallel_ranges_in_order() {
    let input = lines("account,amount", (1..=3000).map(|n| format!("A,{n}")));
    in_each_runtime(&RUNNING_TOTAL.replace("max_rows: 2", "max_bytes: 200"), &[("in.csv", &input)], |folder, _| {
        assert_eq!(folder.read("out.csv"), lines("total", (1..=3000).map(|n| n * (n + 1) / 2)));
    });
}

#[test]
fn a_mergeable_transform_adds_up_every_workers_rows_and_redirects_its_errors() {
    let task = "
max_rows: 100
flow:
  numbers: {use: test/numbers@2, with: {count: 50000}}
  holes: {use: derived-column, from: numbers, with: {columns: {n: 'n == 7 ? NULL(DT_I8) : n', was: 'n'}}}
  sum: {use: test/sum, from: holes, on_error: redirect}
  save: {use: flat-file-destination, from: sum, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: sum.error, with: {path: bad.csv, columns: [was]}}";
    in_each_runtime(task, &[], |folder, _| {
        assert_eq!(folder.read("out.csv"), lines("n", [50_000i64 * 50_001 / 2 - 7]));
        assert_eq!(folder.read("bad.csv"), "was\n7\n");
    });
}

#[test]
fn a_transform_gets_the_input_it_asks_for_even_in_a_starving_diamond() {
    let task = "
max_rows: 50
max_bytes: 400
flow:
  numbers: {use: test/numbers, with: {count: 4000}}
  halves: {use: conditional-split, from: numbers, with: {cases: {low: 'n <= 2000'}}}
  mix: {use: test/alternate, from: {right: halves.low, left: halves.default}}
  save: {use: flat-file-destination, from: mix, with: {path: out.csv}}";
    in_each_runtime(task, &[], |folder, _| {
        assert_eq!(folder.read("out.csv"), lines("n", (1..=2000).flat_map(|n| [n + 2000, n])));
    });
}

#[test]
fn max_rows_fills_buffers_across_ranges() {
    let task = "
max_rows: 10000
max_bytes: 100KB
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  save: {use: test/journal, from: read}";
    in_each_runtime(task, &[("in.csv", &lines("n", 0..105_000))], |_, mut heard| {
        heard.buffers.sort_unstable();
        assert_eq!(heard.buffers, [vec![5000], vec![10_000; 10]].concat());
    });
}

const JOURNAL: &str = "
flow:
  numbers: {use: test/numbers, with: {count: 1}}
  file: {use: flat-file-destination, from: numbers, with: {path: out.csv}}
  save: {use: test/journal, from: numbers, with: {fail_in: never}}";

#[test]
fn the_life_cycle_runs_in_order() {
    in_each_runtime(JOURNAL, &[], |_, heard| {
        assert_eq!(heard.report.status, Status::Success);
        assert_eq!(
            heard.information.join(" "),
            "acquire_connections pre_execute process_input post_execute prepare commit release_connections"
        );
    });
}

#[test]
fn no_destination_commits_unless_all_are_prepared() {
    in_each_runtime(&JOURNAL.replace("never", "prepare"), &[], |folder, heard| {
        assert_eq!(heard.report.errors[0].message, "prepare failed");
        assert!(heard.information.join(" ").ends_with("prepare abort release_connections"));
        assert_eq!(folder.names(), ["package.yaml"]);
    });
}

#[test]
fn a_failure_is_not_an_end_of_input() {
    in_each_runtime(&JOURNAL.replace("never", "process_input"), &[], |_, heard| {
        assert_eq!(
            heard.information.join(" "),
            "acquire_connections pre_execute process_input abort release_connections"
        );
    });
}
