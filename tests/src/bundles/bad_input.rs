//! Bundles that must be refused, with nothing left behind.

use penstock_host::bundle::{Archive, Bundle, Capacity, this_platform};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

#[track_caller]
fn assert_refused(folder: &Folder, bundle: impl AsRef<[u8]>, reason: &str) {
    let before = folder.write("bad.bundle", bundle).names();
    for line in ["plugin install bad.bundle --yes", "plugin verify bad.bundle", "plugin list --plugins bad.bundle"] {
        run(folder, line).expect(5, &["bad.bundle is refused", reason]);
    }
    assert_eq!(folder.names(), before);
}

fn with_entry(folder: &Folder, name: &str) -> Vec<u8> {
    altered(folder, |manifest, entries| put(manifest, entries, name, b"\0asm"))
}

/// Changes the unpacked size that the directory declares for the last entry.
fn declaring(mut bundle: Vec<u8>, size: u32) -> Vec<u8> {
    let record = bundle.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
    bundle[record + 24..record + 28].copy_from_slice(&size.to_le_bytes());
    bundle
}

#[test]
fn a_tampered_or_truncated_bundle_is_refused() {
    let folder = project();
    let good = bytes(&folder, "totals-1.0.0.bundle");
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    assert_refused(&folder, flipped, "`plugin.wasm`");
    assert_refused(&folder, altered(&folder, |_, all| all.get_mut("plugin.wasm").unwrap().push(0)), "has been changed");
    assert_refused(&folder, altered(&folder, |_, all| drop(all.remove("plugin.wasm"))), "it has no `plugin.wasm`");
    assert_refused(&folder, altered(&folder, |_, all| drop(all.remove("manifest.json"))), "it has no `manifest.json`");
    assert_refused(&folder, altered(&folder, |_, all| drop(all.insert("more".into(), vec![]))), "does not list");
    assert_refused(&folder, &good[..good.len() - 1], "cut short");
    assert_refused(&folder, &good[..good.len() / 2], "cut short");
    assert_refused(&folder, "", "not a zip archive");
    run(&folder, "plugin install absent.bundle").expect(4, &["absent.bundle"]);
    run(&folder, "plugin install .").expect(5, &["it is not a file"]);
}

#[test]
fn an_oversized_bundle_is_refused_before_it_is_unpacked() {
    let folder = project();
    let good = bytes(&folder, "totals-1.0.0.bundle");
    assert_refused(&folder, declaring(good.clone(), 3 << 30), "over the limit of 256 MiB");
    assert_refused(&folder, declaring(good, 1000), "`plugin.wasm`");
    let many = altered(&folder, |_, entries| entries.extend((0..100).map(|n| (n.to_string(), vec![]))));
    assert_refused(&folder, many, "more than 64 entries");
    std::fs::File::create(folder.path("huge.bundle")).unwrap().set_len(1 << 34).unwrap();
    run(&folder, "plugin install huge.bundle").expect(5, &["over the limit of 256 MiB"]);
}

#[test]
fn a_bundle_from_a_later_release_is_refused() {
    let folder = project();
    assert_refused(&folder, altered(&folder, |manifest, _| *manifest = json!({"format": 2})), "a later Penstock");
    assert_refused(&folder, altered(&folder, |manifest, _| manifest["contract"] = json!(2)), "a later Penstock");
    assert_refused(&folder, altered(&folder, |manifest, _| manifest["permissions"] = json!(["gpu"])), "not a grant");
}

#[test]
fn code_that_is_no_plugin_or_is_precompiled_is_refused() {
    let (folder, native) = (project(), format!("native/{}", this_platform()));
    let with = |entry: &str, code: &[u8]| altered(&folder, |manifest, entries| put(manifest, entries, entry, code));
    assert_refused(&folder, with(&native, &std::fs::read("/bin/sh").unwrap()), "it exports no plugin");
    assert_refused(&folder, with(&native, b"\0asm"), "belongs in `plugin.wasm`");
    assert_refused(&folder, with("plugin.wasm", &bytes(&folder, "fixtures.so")), &format!("belongs in `{native}`"));
    assert_refused(&folder, with("plugin.cwasm", b"\x7fELF"), "is no build of a plugin");
}

#[test]
fn an_entry_that_leaves_its_folder_is_a_link_or_comes_twice_is_refused() {
    let folder = project();
    for name in ["../escaped", "/escaped", "native/../../escaped", "..\\escaped"] {
        assert_refused(&folder, with_entry(&folder, name), "leads out of its folder");
    }
    let mut linked = writer(&entries(&bytes(&folder, "totals-1.0.0.bundle")));
    linked.add_symlink("native/x86_64-linux", "../../in.csv", SimpleFileOptions::DEFAULT).unwrap();
    assert_refused(&folder, linked.finish().unwrap().into_inner(), "is a link");

    let mut twice = altered(&folder, |_, entries| drop(entries.insert("plugin.wasX".into(), b"\0asm".into())));
    while let Some(at) = twice.windows(11).position(|window| window == b"plugin.wasX") {
        twice[at + 10] = b'm';
    }
    assert_refused(&folder, twice, "two entries of one name");
}

#[test]
fn a_manifests_text_cannot_steer_the_terminal() {
    const SLY: &str = "\u{1b}[2J\u{9b}1A\r\u{202e}";
    let folder = project();
    let described = altered(&folder, |manifest, _| {
        (manifest["description"], manifest["components"][0]["description"]) = (json!(SLY), json!(SLY));
        manifest["permissions"] = json!(["read:\u{202e}"]);
    });
    folder.write("sly.bundle", described).write("named.bundle", altered(&folder, |it, _| it["name"] = json!(SLY)));
    for line in ["install sly.bundle --yes", "inspect totals", "inspect totals --json", "list", "list --bundles"] {
        let ran = run(&folder, &format!("plugin {line}")).expect(0, &[]);
        let shown = ran.stdout + &ran.stderr;
        assert!(shown.contains("202e") && !shown.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']), "{line}");
    }
    assert!(!run(&folder, "plugin inspect named.bundle").expect(5, &["is not a name"]).stderr.contains('\u{1b}'));
}

#[test]
fn a_damaged_bundle_is_refused_or_has_what_was_signed() {
    let folder = project();
    folder.write("small.bundle", altered(&folder, |manifest, entries| put(manifest, entries, "plugin.wasm", b"\0asm")));
    run(&folder, "plugin key new a.key").expect(0, &[]);
    run(&folder, "plugin sign small.bundle --key a.key").expect(0, &[]);
    let good = bytes(&folder, "small.bundle");
    let content = |bundle: &[u8]| {
        let archive = Archive::new(bundle.into(), Capacity { entries: 3, bytes: 1 << 20 }).unwrap();
        ["manifest.json", "plugin.wasm"].map(|name| archive.read(name, 1 << 20).unwrap())
    };
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::with_cases(500) };
    let check = |changes: Vec<(Index, u8)>| {
        let mut damaged = good.clone();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut damaged) = *byte);
        if Bundle::open(&folder.write("damaged", &damaged).path("damaged")).is_ok() {
            prop_assert_eq!(content(&damaged), content(&good));
        }
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(any::<(Index, u8)>(), 1..3), check).unwrap();
}
