//! Keys, signatures and whom a user trusts.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn new_key(folder: &Folder, file: &str) -> String {
    run(folder, &format!("plugin key new {file}")).expect(0, &[]).stdout.trim().into()
}

#[test]
fn a_secret_key_is_private_never_overwritten_and_never_shown() {
    let folder = Folder::new();
    let (public, secret) = (new_key(&folder, "a.key"), folder.read("a.key"));
    assert_eq!(folder.path("a.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    run(&folder, "plugin key new a.key").expect(1, &["exists"]);
    assert_eq!(run(&folder, "plugin key show a.key").stdout.trim(), public);
    let pasted = run(&folder, &format!("plugin key trust {} --name a", secret.trim())).expect(2, &["a public key is"]);
    assert!(!pasted.stderr.contains(secret.trim()));
    folder.write("later.key", secret.replace("-1:", "-2:"));
    run(&folder, "plugin key show later.key").expect(5, &["a later Penstock"]);
}

#[test]
fn signing_later_is_the_same_as_signing_while_packing() {
    let folder = project();
    let public = new_key(&folder, "a.key");
    pack(&folder, "1.0.0 --key a.key --out signed.bundle").expect(0, &[&public]);
    run(&folder, "plugin sign totals-1.0.0.bundle --key a.key").expect(0, &[]);
    assert!(bytes(&folder, "signed.bundle") == bytes(&folder, "totals-1.0.0.bundle"));
    run(&folder, "plugin install signed.bundle").expect(0, &["not trusted"]);
    assert_eq!(lock(&folder)["bundles"]["totals"]["signer"], public);
    assert_totals_run(&folder, "");
}

#[test]
fn a_signature_covers_the_manifest_and_through_it_the_code() {
    let folder = project();
    let (signer, other) = (new_key(&folder, "a.key"), new_key(&folder, "b.key"));
    pack(&folder, "1.0.0 --key a.key").expect(0, &[]);
    let claim =
        |signature: &mut Vec<u8>| *signature = str::from_utf8(signature).unwrap().replace(&signer, &other).into();
    for changed in [
        altered(&folder, |manifest, _| manifest["permissions"] = json!(["write:/"])),
        altered(&folder, |manifest, entries| put(manifest, entries, "plugin.wasm", b"\0asm")),
        altered(&folder, |_, entries| claim(entries.get_mut("signature.json").unwrap())),
    ] {
        folder.write("changed.bundle", changed);
        run(&folder, "plugin install changed.bundle --yes --accept-signer").expect(5, &["changed since it was signed"]);
    }
}

#[test]
fn a_user_who_trusts_a_key_is_asked_about_all_others() {
    let folder = project();
    let (known, _) = (new_key(&folder, "a.key"), new_key(&folder, "b.key"));
    run(&folder, &format!("plugin key trust {known} --name acme")).expect(0, &[]);
    assert_eq!(run(&folder, "plugin key list").stdout, format!("{known}  acme\n"));
    run(&folder, "plugin install totals-1.0.0.bundle --yes").expect(1, &["is unsigned", "--accept-signer"]);
    pack(&folder, "1.0.0 --key b.key").expect(0, &[]);
    run(&folder, "plugin install totals-1.0.0.bundle --yes").expect(1, &["not trusted", "--accept-signer"]);
    pack(&folder, "1.0.0 --key a.key").expect(0, &[]);
    run(&folder, "plugin install totals-1.0.0.bundle").expect(0, &["the trusted key `acme`"]);
    run(&folder, "plugin verify --trusted").expect(0, &[]);

    run(&folder, "plugin key distrust acme").expect(0, &[]);
    run(&folder, "plugin key distrust acme").expect(4, &["no such key"]);
    run(&folder, "plugin verify --trusted").expect(5, &["totals 1.0.0 is signed by a key that is not trusted"]);
}

#[test]
fn an_upgrade_by_another_signer_or_none_needs_consent() {
    let folder = project();
    let (first, second) = (new_key(&folder, "a.key"), new_key(&folder, "b.key"));
    for more in ["1.0.0 --key a.key", "1.1.0 --key a.key", "1.2.0", "1.3.0 --key b.key"] {
        pack(&folder, more).expect(0, &[]);
    }
    run(&folder, "plugin install totals-1.0.0.bundle").expect(0, &[]);
    run(&folder, "plugin install totals-1.1.0.bundle").expect(0, &[]);
    run(&folder, "plugin install totals-1.2.0.bundle --yes").expect(1, &[&first, "this one is unsigned"]);
    run(&folder, "plugin install totals-1.3.0.bundle --yes").expect(1, &[&first, &second]);
    run(&folder, "plugin install totals-1.3.0.bundle --accept-signer").expect(0, &[]);
    assert_eq!(lock(&folder)["bundles"]["totals"]["signer"], second);
}
