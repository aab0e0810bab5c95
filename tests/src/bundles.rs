//! The integrator's path: packing, signing and installing bundles, and running what is installed.

mod bad_input;
mod consent;
mod installing;
mod signing;

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, package};

const TOTALS: &str = "
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {account: string, amount: int32}}}
  add: {use: example/running-total, from: read, with: {account: account, amount: amount, total: total}}
  save: {use: flat-file-destination, from: add, with: {path: out.csv}}";

type Entries = BTreeMap<String, Vec<u8>>;

/// The command, with its arguments in one line.
fn run(folder: &Folder, line: &str) -> Ran {
    folder.penstock(&line.split(' ').collect::<Vec<_>>())
}

fn json_of(folder: &Folder, line: &str) -> Json {
    serde_json::from_str(&run(folder, line).expect(0, &[]).stdout).unwrap()
}

/// Packs the running total as `totals-VERSION.bundle`. `more` starts with the version.
fn pack(folder: &Folder, more: &str) -> Ran {
    run(folder, &format!("plugin pack --name totals --wasm total.wasm --version {more}"))
}

/// A folder with a package, the builds of the plugin that it needs, and the guest as `totals-1.0.0.bundle`.
fn project() -> Folder {
    let folder = Folder::new();
    folder.write("package.yaml", package(TOTALS)).write("in.csv", "account,amount\na,1\na,2\n");
    std::os::unix::fs::symlink(plugin("running-total", Form::Wasm), folder.path("total.wasm")).unwrap();
    // Another plugin, as a library.
    std::os::unix::fs::symlink(plugin("penstock-fixtures", Form::Native), folder.path("fixtures.so")).unwrap();
    assert_eq!(pack(&folder, "1.0.0").expect(0, &[]).stdout, "totals-1.0.0.bundle\n");
    folder
}

#[track_caller]
fn assert_totals_run(folder: &Folder, options: &str) {
    run(folder, &format!("run package.yaml{options}")).expect(0, &[]);
    assert_eq!(folder.read("out.csv"), "account,amount,total\na,1,1\na,2,3\n");
    std::fs::remove_file(folder.path("out.csv")).unwrap();
}

/// What `plugin list` has for a component.
fn listed(folder: &Folder, options: &str, name: &str) -> Json {
    let list = json_of(folder, &format!("plugin list --json{options}"));
    list.as_array().unwrap().iter().find(|item| item["name"] == name).cloned().unwrap_or_default()
}

fn lock(folder: &Folder) -> Json {
    serde_json::from_str(&folder.read("penstock.lock")).unwrap()
}

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path(name)).unwrap()
}

fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn entries(bundle: &[u8]) -> Entries {
    let mut zip = zip::ZipArchive::new(Cursor::new(bundle)).unwrap();
    let read = |index| {
        let (mut entry, mut content) = (zip.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.name().to_owned(), content)
    };
    (0..zip::ZipArchive::new(Cursor::new(bundle)).unwrap().len()).map(read).collect()
}

fn writer(entries: &Entries) -> zip::ZipWriter<Cursor<Vec<u8>>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name, SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(content).unwrap();
    }
    zip
}

/// `totals-1.0.0.bundle`, after a change to its manifest or its other entries.
fn altered(folder: &Folder, change: impl FnOnce(&mut Json, &mut Entries)) -> Vec<u8> {
    let mut entries = entries(&bytes(folder, "totals-1.0.0.bundle"));
    let original: Json = serde_json::from_slice(&entries["manifest.json"]).unwrap();
    let mut manifest = original.clone();
    change(&mut manifest, &mut entries);
    if manifest != original {
        entries.insert("manifest.json".into(), manifest.to_string().into());
    }
    writer(&entries).finish().unwrap().into_inner()
}

/// Puts code in a bundle, with its true hash.
fn put(manifest: &mut Json, entries: &mut Entries, entry: &str, code: &[u8]) {
    manifest["entries"][entry] = json!(sha256(code));
    entries.insert(entry.into(), code.into());
}

#[test]
fn packing_again_gives_the_same_bytes() {
    let folder = project();
    folder.write("copy.wasm", bytes(&folder, "total.wasm"));
    run(&folder, "plugin pack --name totals --version 1.0.0 --wasm copy.wasm --out again").expect(0, &[]);
    assert!(bytes(&folder, "again") == bytes(&folder, "totals-1.0.0.bundle"));
}

#[test]
fn a_manifest_has_the_components_and_the_hash_of_each_build() {
    let folder = project();
    let manifest = json_of(&folder, "plugin inspect totals-1.0.0.bundle --json");
    altered(&folder, |_, entries| {
        assert_eq!(manifest["entries"], json!({"plugin.wasm": sha256(&entries["plugin.wasm"])}));
        assert!(entries["plugin.wasm"].starts_with(b"\0asm\x0d\0\x01\0"), "it is a component");
    });
    assert_eq!(manifest["sha256"], sha256(&bytes(&folder, "totals-1.0.0.bundle")));
    assert_eq!((&manifest["contract"], &manifest["permissions"]), (&json!(1), &json!([])));
    let component = &manifest["components"][0];
    assert_eq!((&component["name"], &component["kind"]), (&json!("example/running-total"), &json!("transform")));
    assert_eq!(component["schema"]["required"], json!(["account", "amount", "total"]));
}

#[test]
fn permissions_follow_from_kinds_and_properties() {
    let folder = Folder::new();
    for (package, wanted) in [("penstock-raw-file", "write:@named"), ("penstock-expressions", "variable:@named")] {
        let guest = plugin(package, Form::Wasm);
        folder.penstock(&["plugin", "pack", "--name", "a", "--version", "1.0.0", "--wasm", &guest]).expect(0, &[]);
        assert_eq!(json_of(&folder, "plugin inspect a-1.0.0.bundle --json")["permissions"], json!([wanted]));
    }
}

#[test]
fn a_library_for_another_platform_is_packed_under_its_name_and_never_loaded() {
    const MACHINE: usize = 18;
    const S390X: u8 = 22;
    let folder = project();
    let mut library = bytes(&folder, "fixtures.so");
    library[MACHINE] = S390X;
    folder.write("other.so", library);
    pack(&folder, "1.1.0 --native other.so").expect(0, &["wasm, s390x-linux"]);
    run(&folder, "plugin install totals-1.1.0.bundle --grant native").expect(5, &["has no native build for"]);
    assert_totals_run(&folder, " --plugins totals-1.1.0.bundle --grant native");
}

#[test]
fn what_is_no_plugin_or_not_the_same_plugin_is_not_packed() {
    let folder = project();
    pack(&folder, "2.0.0 --native /bin/sh").expect(5, &["/bin/sh is no plugin", "export_plugin!"]);
    pack(&folder, "2.0.0 --native in.csv").expect(5, &["in.csv is no plugin"]);
    pack(&folder, "2.0.0 --native fixtures.so").expect(5, &["builds disagree about `example/running-total`"]);
    pack(&folder, "two").expect(5, &["`two` is not a version"]);
    run(&folder, "plugin pack --name ../a --version 2.0.0 --wasm total.wasm").expect(5, &["`../a` is not a name"]);
    assert!(!folder.path("totals-2.0.0.bundle").exists());
}

#[test]
fn a_bundle_or_a_folder_of_them_can_be_named_for_one_run() {
    let folder = project();
    folder.write("plugins/totals.bundle", bytes(&folder, "totals-1.0.0.bundle"));
    assert_totals_run(&folder, " --plugins totals-1.0.0.bundle");
    assert_totals_run(&folder, " --plugins plugins");
    assert!(!folder.path("penstock.lock").exists());
}

#[test]
fn inspecting_installing_and_listing_run_no_code() {
    let folder = project();
    folder.write("b.bundle", altered(&folder, |manifest, all| put(manifest, all, "plugin.wasm", b"\0asm, no more")));
    for line in ["inspect b.bundle", "verify b.bundle", "install b.bundle", "inspect totals", "verify"] {
        run(&folder, &format!("plugin {line}")).expect(0, &[]);
    }
    assert_eq!(listed(&folder, "", "example/running-total")["runtime"], "wasm");
    run(&folder, "run package.yaml").expect(5, &["the bundle `totals` cannot be loaded"]);
}

#[test]
fn code_must_say_of_itself_what_its_manifest_says() {
    let folder = project();
    folder.write("b.bundle", altered(&folder, |manifest, _| manifest["components"][0]["version"] = json!(2)));
    run(&folder, "run package.yaml --plugins b.bundle").expect(5, &["disagree about `example/running-total`"]);
}
