//! Loading plugins from files. The stock plugins pass their own cases when loaded, so the contract gives
//! a third party all that they have.

use crate::builds::{Form, plugin};
use crate::cases::run_group;
use crate::folder::{Folder, package};

macro_rules! stock {
    ($($name:ident: $package:literal, $groups:expr $(, $grant:literal)*;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn as_a_native_library() {
                let library = plugin($package, Form::Native);
                $groups.iter().for_each(|group| run_group(group, &["--plugins", &library]));
            }

            #[test]
            fn in_the_sandbox() {
                let guest = plugin($package, Form::Wasm);
                $groups.iter().for_each(|group| run_group(group, &["--plugins", &guest $(, "--grant", $grant)*]));
            }
        }
    )*};
}

stock! {
    control: "penstock-control", ["control"], "packages";
    documents: "penstock-documents", ["documents"];
    excel: "penstock-excel", ["excel"];
    files: "penstock-files", ["files"];
    fuzzy: "penstock-fuzzy", ["fuzzy"];
    logs: "penstock-logs", ["logs"];
    messages: "penstock-messages", ["messages"];
    profile: "penstock-profile", ["profile"];
    reshape: "penstock-reshape", ["reshape"];
    xml: "penstock-xml", ["xml"];
    xmla: "penstock-xmla", ["xmla"];
    expressions: "penstock-expressions", ["expressions"];
    flat_file: "penstock-flat-file", ["flat-file-source", "flat-file-destination", "guess", "bulk-insert"];
    lookup: "penstock-lookup", ["lookup"];
    raw_file: "penstock-raw-file", ["raw-file", "parquet"];
    relational: "penstock-relational", ["relational"];
    sql: "penstock-sql", ["sql"];
    sql_load: "penstock-sql-load", ["sql-load"];
    transforms: "penstock-transforms", ["transforms"];
}

#[test]
fn the_column_example_agrees_with_derived_column() {
    let task = "
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {price: 'decimal(15,2)', off: 'decimal(15,2)', day: date}}}
  a: {use: example/line-revenue, from: read, with: {price: price, discount: off, shipped: day}}
  b: {use: derived-column, from: read, with: {columns: {revenue: 'price * (1 - off)', ship_year: 'YEAR(day)'}}}
  save_a: {use: flat-file-destination, from: a, with: {path: a.csv}}
  save_b: {use: flat-file-destination, from: b, with: {path: b.csv}}";
    for form in [Form::Native, Form::Wasm] {
        let folder = Folder::new();
        folder.write(
            "in.csv",
            "price,off,day\n10.50,0.1,1998-12-31\n,0.5,\n9999999999999.99,-9999999999999.99,0001-01-01\n",
        );
        folder
            .write("package.yaml", package(task))
            .penstock(&["run", "package.yaml", "--plugins", &plugin("line-revenue", form)])
            .expect(0, &[]);
        assert!(folder.read("a.csv").contains("10.50,0.10,1998-12-31,9.4500,1998\n"));
        assert_eq!(folder.read("a.csv"), folder.read("b.csv"));
    }
}

#[test]
fn a_folder_of_plugins_is_listed_with_their_runtimes() {
    let folder = Folder::new();
    folder.write("plugins/notes.txt", "not a plugin");
    for (name, form) in [("running-total", Form::Wasm), ("line-revenue", Form::Native)] {
        let built = std::path::PathBuf::from(plugin(name, form));
        std::os::unix::fs::symlink(&built, folder.path("plugins").join(built.file_name().unwrap())).unwrap();
    }
    let listed = folder.penstock(&["plugin", "list", "--json", "--plugins", "plugins"]).expect(0, &[]).stdout;
    let listed: Vec<serde_json::Value> = serde_json::from_str(&listed).unwrap();
    for (name, runtime) in [("example/running-total", "wasm"), ("example/line-revenue", "native"), ("lookup", "linked")]
    {
        assert!(
            listed.iter().any(|item| item["name"] == name && item["runtime"] == runtime && item["kind"] == "transform"),
            "{name}"
        );
    }
}

#[test]
fn two_plugins_with_one_component_are_refused() {
    let (native, wasm) = (plugin("running-total", Form::Native), plugin("running-total", Form::Wasm));
    Folder::new().penstock(&["plugin", "list", "--plugins", &native, "--plugins", &wasm]).expect(5, &[&native, &wasm]);
}

#[test]
fn files_that_are_not_plugins_are_refused() {
    let folder = Folder::new();
    let cut = |form| std::fs::read(plugin("running-total", form)).unwrap()[..100_000].to_vec();
    folder.write("text.wasm", "hello").write("empty.wasm", b"\0asm\x01\0\0\0").write("cut.wasm", cut(Form::Wasm));
    folder.write("text.so", "hello").write("cut.so", cut(Form::Native));
    for file in ["text.wasm", "empty.wasm", "cut.wasm", "text.so", "cut.so", "/bin/sh"] {
        folder.penstock(&["plugin", "list", "--plugins", file]).expect(5, &[file]);
    }
    folder.penstock(&["plugin", "list", "--plugins", "absent"]).expect(4, &["absent"]);
}

#[test]
fn compiled_code_is_cached_and_a_damaged_entry_is_made_again() {
    let (folder, guest) = (Folder::new(), plugin("running-total", Form::Wasm));
    let list = || {
        assert!(
            folder
                .command(&["plugin", "list", "--plugins", &guest])
                .env("XDG_CACHE_HOME", folder.path(""))
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    list();
    let entry = folder.path("penstock/compiled").read_dir().unwrap().next().unwrap().unwrap().path();
    let (whole, written) = (std::fs::read(&entry).unwrap(), entry.metadata().unwrap().modified().unwrap());
    list();
    assert_eq!(entry.metadata().unwrap().modified().unwrap(), written);

    let mut damaged = whole.clone();
    damaged[whole.len() / 2] ^= 1;
    std::fs::write(&entry, damaged).unwrap();
    list();
    assert!(std::fs::read(&entry).unwrap() == whole);
}
