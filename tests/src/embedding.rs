//! Reading a flow's rows from the program that runs it.

use std::sync::{Arc, Mutex};

use penstock_host::{Diagnostics, Package, Plugins, Run, Status};

use crate::folder::package;

const FLOW: &str = "
max_rows: 7
flow:
  numbers: {use: test/numbers, with: {count: 1000}}
  share: {use: derived-column, from: numbers, with: {columns: {share: '1000 / (n % 400)'}}, on_error: redirect}";

/// The first column of each path's rows.
fn read<const N: usize>(task: &str, paths: [&str; N]) -> Result<[Vec<String>; N], Diagnostics> {
    let mut plugins = Plugins::new();
    [&penstock_fixtures::PLUGIN, &penstock_expressions::PLUGIN].into_iter().try_for_each(|it| plugins.link(it))?;
    let package = Package::parse("package.yaml".as_ref(), package(FLOW).as_bytes())?;
    let (mut run, read) = (Run::new(&package, &plugins), paths.map(|_| Arc::new(Mutex::new(Vec::new()))));
    for (path, values) in paths.iter().zip(read.clone()) {
        run = run.rows(task, path, move |fields, rows| {
            assert_eq!(fields[0].name, "n");
            values.lock().unwrap().extend(rows.columns()[0].iter().map(|value| value.to_string()));
        });
    }
    assert_eq!(run.execute()?.status, Status::Success);
    Ok(read.map(|values| values.lock().unwrap().clone()))
}

#[test]
fn rows_and_rejects_come_in_order() {
    let [rows, rejects] = read("load", ["share", "share.error"]).unwrap();
    assert_eq!(rows, (1..=1000).filter(|n| n % 400 != 0).map(|n| n.to_string()).collect::<Vec<_>>());
    assert_eq!(rejects, ["400", "800"]);
}

#[test]
fn a_path_that_the_package_lacks_is_refused() {
    for (task, path, named) in [("lode", "share", "lode"), ("load", "shore", "shore"), ("load", "share.good", "good")] {
        assert!(read(task, [path, "share.error"]).unwrap_err().to_string().contains(named));
    }
}
