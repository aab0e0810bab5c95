//! Gathers what `penstock plugin new` writes: the templates, and the SDK as crates that stand alone.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, value};

/// Each file's path and text.
type Files = BTreeMap<String, String>;

const ROOT: &str = "../..";
/// The SDK's crates, as folders of `sdk/`.
const CRATES: [&str; 6] = ["", "columns/", "contract/", "expr/", "macros/", "testing/"];

fn main() {
    let mut templates = Files::new();
    gather("templates", "", &mut templates);

    let workspace = read_toml(&format!("{ROOT}/Cargo.toml"));
    let mut sdk = Files::new();
    CRATES.iter().for_each(|folder| gather(&format!("{ROOT}/sdk/{folder}src"), &format!("{folder}src/"), &mut sdk));
    // Not through the link in `sdk/contract`, which some checkouts make a plain file.
    gather(&format!("{ROOT}/wit/v1"), "contract/wit/", &mut sdk);
    sdk.extend(["LICENSE-APACHE", "LICENSE-MIT"].map(|name| (name.into(), read(&format!("{ROOT}/{name}")))));
    let manifests = CRATES.map(|folder| standing_alone(folder, &workspace["workspace"]));

    let mut hash = DefaultHasher::new();
    (&sdk, manifests.each_ref().map(ToString::to_string)).hash(&mut hash);
    let with_hash = |version: &str| format!("{version}+{:08x}", hash.finish() as u32);
    println!("cargo::rustc-env=PENSTOCK_SDK_VERSION={}", with_hash(env!("CARGO_PKG_VERSION")));

    write("sdk.lock", &lock_of(&manifests));
    for (folder, mut manifest) in CRATES.into_iter().zip(manifests) {
        manifest["package"]["version"] = value(with_hash(manifest["package"]["version"].as_str().unwrap()));
        sdk.insert(format!("{folder}Cargo.toml"), manifest.to_string());
    }
    write("sdk.rs", &format!("&{:?}", Vec::from_iter(sdk)));
    write("templates.rs", &format!("&{:?}", Vec::from_iter(templates)));
}

fn read(path: &str) -> String {
    println!("cargo::rerun-if-changed={path}");
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
}

fn read_toml(path: &str) -> DocumentMut {
    read(path).parse().unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
}

fn write(name: &str, text: &str) {
    std::fs::write(Path::new(&std::env::var_os("OUT_DIR").unwrap()).join(name), text).unwrap();
}

fn gather(folder: &str, prefix: &str, files: &mut Files) {
    println!("cargo::rerun-if-changed={folder}");
    for entry in std::fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {folder}: {error}")) {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let path = format!("{folder}/{name}");
        if Path::new(&path).is_dir() {
            gather(&path, &format!("{prefix}{name}/"), files);
        } else if let Ok(text) = std::fs::read_to_string(&path) {
            // What is not text was left there by an editor or a file manager.
            files.insert(format!("{prefix}{name}"), text);
        }
    }
}

/// A crate's manifest, with what it inherits written out, and without its tests.
fn standing_alone(folder: &str, workspace: &Item) -> DocumentMut {
    let mut manifest = read_toml(&format!("{ROOT}/sdk/{folder}Cargo.toml"));
    manifest.retain(|key, _| !["dev-dependencies", "lints", "test"].contains(&key));
    inherit(manifest["package"].as_table_mut().unwrap(), &workspace["package"], folder);
    if let Some(dependencies) = manifest.get_mut("dependencies").and_then(Item::as_table_mut) {
        inherit(dependencies, &workspace["dependencies"], folder);
    }
    for (_, target) in manifest.get_mut("target").and_then(Item::as_table_mut).into_iter().flat_map(Table::iter_mut) {
        inherit(target["dependencies"].as_table_mut().unwrap(), &workspace["dependencies"], folder);
    }
    let library = manifest.entry("lib").or_insert(toml_edit::table());
    ["test", "doctest", "bench"].into_iter().for_each(|key| library[key] = value(false));
    manifest
}

fn inherit(table: &mut Table, shared: &Item, folder: &str) {
    for (key, item) in table.iter_mut().filter(|(_, item)| item.get("workspace").is_some()) {
        let mut whole = shared[key.get()].clone();
        for (key, own) in item.as_table_like().unwrap().iter().filter(|(key, _)| *key != "workspace") {
            if let Some(version) = whole.as_str() {
                whole = value(toml_edit::InlineTable::from_iter([("version", version)]));
            }
            let inherited = whole.get(key).and_then(Item::as_array).into_iter().flatten();
            let joined = own.as_array().map(|own| toml_edit::Array::from_iter(inherited.chain(own).cloned()));
            whole[key] = joined.map_or(own.clone(), value);
        }
        if let Some(path) = whole.get("path").and_then(Item::as_str) {
            whole["path"] = value(format!("{}{}", if folder.is_empty() { "." } else { ".." }, &path["sdk".len()..]));
        }
        whole.as_inline_table_mut().into_iter().for_each(toml_edit::InlineTable::fmt);
        *item = whole;
    }
    table.fmt();
}

/// The part of the lock file that these crates can need. Cargo keeps its versions, and adds the crates themselves.
fn lock_of(manifests: &[DocumentMut]) -> String {
    let mut lock = read_toml(&format!("{ROOT}/Cargo.lock"));
    let packages = lock["package"].as_array_of_tables_mut().unwrap();
    let name = |package: &Table| package["name"].as_str().unwrap().to_owned();
    let mut needed: BTreeSet<_> = manifests.iter().map(|it| name(it["package"].as_table().unwrap())).collect();
    loop {
        let known = needed.len();
        for package in packages.iter() {
            let lists = package.get("dependencies").filter(|_| needed.contains(&name(package)));
            let dependencies = lists.and_then(Item::as_array).into_iter().flatten();
            needed.extend(dependencies.filter_map(|entry| Some(entry.as_str()?.split(' ').next()?.to_owned())));
        }
        if needed.len() == known {
            break;
        }
    }
    packages.retain(|package| package.contains_key("source") && needed.contains(&name(package)));
    lock.to_string()
}
