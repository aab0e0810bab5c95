//! Lock files, and how a run finds its bundles.

use super::*;
use crate::server::Server;

fn copy_of_totals(folder: &Folder) -> String {
    format!(".penstock/totals-{:.16}.bundle", lock(folder)["bundles"]["totals"]["sha256"].as_str().unwrap())
}

/// A bundle under another name, which claims another component.
fn renamed(folder: &Folder, name: &str, component: &str) -> String {
    let bundle = altered(folder, |manifest, _| {
        (manifest["name"], manifest["components"][0]["name"]) = (json!(name), json!(component));
    });
    folder.write(&format!("{name}.bundle"), bundle);
    format!("{name}.bundle")
}

#[test]
fn a_bundle_that_wants_nothing_is_installed_run_and_removed_without_a_flag() {
    let folder = project();
    run(&folder, "run package.yaml").expect(5, &["there is no component `example/running-total`"]);
    run(&folder, "plugin install totals-1.0.0.bundle").expect(0, &["unsigned", "installed totals 1.0.0"]);
    let expected = json!({"format": 1, "bundles": {"totals": {
        "version": "1.0.0",
        "source": "totals-1.0.0.bundle",
        "sha256": sha256(&bytes(&folder, "totals-1.0.0.bundle")),
        "signer": null,
        "components": ["example/running-total"],
        "wants": [],
        "grants": [],
    }}});
    assert_eq!(lock(&folder), expected);
    assert_totals_run(&folder, "");
    assert_eq!(listed(&folder, "", "example/running-total")["bundle"], json!({"name": "totals", "version": "1.0.0"}));
    assert_eq!(run(&folder, "plugin list --bundles").stdout, "totals  1.0.0     project  unsigned\n");

    let copy = copy_of_totals(&folder);
    run(&folder, "plugin remove total").expect(4, &["did you mean `totals`?"]);
    run(&folder, "plugin remove totals").expect(0, &[]);
    assert!(!folder.path(&copy).exists());
    run(&folder, "run package.yaml").expect(5, &["there is no component"]);
}

#[test]
fn a_package_has_the_bundles_of_its_project_wherever_it_is_run_from() {
    let folder = project();
    folder.write("shared/settings.yaml", "penstock: 1").write("shared/daily/a.yaml", package(TOTALS));
    folder.write("other/b.yaml", package(TOTALS) + "project: ../shared/settings.yaml");
    run(&folder, "plugin install totals-1.0.0.bundle --project shared").expect(0, &[]);
    run(&folder, "validate --offline shared/daily/a.yaml").expect(0, &[]);
    run(&folder, "validate --offline other/b.yaml").expect(0, &[]);
    run(&folder, "validate --offline package.yaml").expect(5, &["there is no component"]);
}

#[test]
fn installing_from_within_a_project_uses_its_folder() {
    let folder = project();
    folder.write("project.yaml", "penstock: 1").write("daily/notes", "");
    let mut install = folder.command(&["plugin", "install", "../totals-1.0.0.bundle"]);
    Ran::from(install.current_dir(folder.path("daily")).output().unwrap()).expect(0, &[]);
    assert_eq!(lock(&folder)["bundles"]["totals"]["source"], "totals-1.0.0.bundle");
}

#[test]
fn the_users_bundle_serves_until_the_project_has_its_own_version() {
    let folder = project();
    let version = || listed(&folder, "", "example/running-total")["bundle"]["version"].clone();
    run(&folder, "plugin install --user totals-1.0.0.bundle").expect(0, &["for this user"]);
    assert!(!folder.path("penstock.lock").exists());
    assert_totals_run(&folder, "");
    pack(&folder, "2.0.0").expect(0, &[]);
    run(&folder, "plugin install totals-2.0.0.bundle").expect(0, &[]);
    assert_eq!(version(), "2.0.0");
    run(&folder, "plugin remove totals").expect(0, &[]);
    assert_eq!(version(), "1.0.0");
}

#[test]
fn a_fresh_clone_restores_from_a_url_and_only_the_pinned_bytes() {
    let (folder, site) = (project(), Folder::new());
    site.write("files/totals.bundle", bytes(&folder, "totals-1.0.0.bundle"));
    let server = Server::python("http_server.py", &[site.path("").to_str().unwrap()]);
    let url = format!("http://127.0.0.1:{}", server.port);
    run(&folder, &format!("plugin install {url}/absent")).expect(1, &["404"]);
    run(&folder, &format!("plugin install {url}/redirect")).expect(1, &["more than 10 times"]);
    run(&folder, &format!("plugin install {url}/cut/totals.bundle")).expect(1, &["cannot download"]);
    run(&folder, &format!("plugin install {url}/totals.bundle --sha256 {}", sha256(b""))).expect(5, &["must have"]);
    assert!(!folder.path("penstock.lock").exists());
    run(&folder, &format!("plugin verify {url}/redirect?to=/totals.bundle")).expect(0, &[]);

    let with_secrets = format!("http://me:hunter2@127.0.0.1:{}/totals.bundle?token=hunter2", server.port);
    let installed = run(&folder, &format!("plugin install {with_secrets}")).expect(0, &["without its query"]);
    assert!(!installed.stderr.contains("hunter2"));
    assert_eq!(lock(&folder)["bundles"]["totals"]["source"], format!("{url}/totals.bundle"));

    let pinned = folder.read("penstock.lock");
    std::fs::remove_dir_all(folder.path(".penstock")).unwrap();
    run(&folder, "run package.yaml").expect(5, &["not yet on this machine", "`penstock plugin install`"]);
    run(&folder, "plugin list").expect(0, &["warning[bundle.missing]"]);
    run(&folder, "plugin install").expect(0, &["restored totals 1.0.0"]);
    assert_totals_run(&folder, "");

    std::fs::remove_dir_all(folder.path(".penstock")).unwrap();
    pack(&folder, "1.0.0 --description other").expect(0, &[]);
    site.write("files/totals.bundle", bytes(&folder, "totals-1.0.0.bundle"));
    run(&folder, "plugin install").expect(5, &["must have"]);
    assert_eq!(folder.read("penstock.lock"), pinned);
}

#[test]
fn a_changed_copy_is_not_run_and_can_be_restored() {
    let folder = project();
    run(&folder, "plugin install totals-1.0.0.bundle").expect(0, &[]);
    folder.write(&copy_of_totals(&folder), altered(&folder, |_, _| {}));
    for line in ["run package.yaml", "plugin verify"] {
        run(&folder, line).expect(5, &["does not have the hash in the lock file"]);
    }
    folder.write("other.yaml", package("{use: expression, with: {set: '@n = 1'}}") + "variables: {n: {type: int32}}");
    run(&folder, "run other.yaml").expect(0, &[]);
    run(&folder, "plugin install").expect(0, &["restored"]);
    assert_totals_run(&folder, "");
}

#[test]
fn a_lock_file_that_is_later_broken_or_untrue_is_refused() {
    let folder = project();
    run(&folder, "plugin install totals-1.0.0.bundle").expect(0, &[]);
    let good = folder.read("penstock.lock");
    for (from, to, refusal) in [
        ("\"format\": 1", "\"format\": 2", "needs a later Penstock"),
        ("\"bundles\"", "<<<<<<< HEAD", "penstock.lock cannot be read"),
        ("\"totals\"", "\"../totals\"", "`../totals` is not a name"),
        ("\"grants\": []", "\"grants\": [\"all\"]", "`all` is not a grant"),
        ("null", &format!("\"ed25519:{}\"", sha256(b"")), "is wrong about the signer"),
    ] {
        folder.write("penstock.lock", good.replace(from, to));
        run(&folder, "run package.yaml").expect(5, &[refusal]);
    }
}

#[test]
fn no_bundle_takes_the_place_of_a_stock_component_or_another_bundles() {
    let folder = project();
    run(&folder, &format!("plugin install {}", renamed(&folder, "sly", "lookup"))).expect(5, &["so has Penstock"]);
    run(&folder, "plugin install --user totals-1.0.0.bundle").expect(0, &[]);
    let rival = renamed(&folder, "rival", "example/running-total");
    run(&folder, &format!("plugin install {rival}")).expect(5, &["penstock plugin remove --user totals"]);

    // A lock file that was written elsewhere has been through neither check.
    run(&folder, &format!("plugin install {}", renamed(&folder, "sly", "acme/sly"))).expect(0, &[]);
    let honest = folder.read("penstock.lock");
    for taken in ["flat-file-source", "example/running-total"] {
        folder.write("penstock.lock", honest.replace("acme/sly", taken));
        run(&folder, "run package.yaml").expect(5, &["plugin.duplicate", taken]);
    }
}

#[test]
fn installs_at_the_same_time_all_reach_the_lock_file() {
    let folder = project();
    let bundles: Vec<_> = (0..8).map(|n| renamed(&folder, &format!("b{n}"), &format!("acme/c{n}"))).collect();
    let start = |bundle: &String| folder.command(&["plugin", "install", bundle]).spawn().unwrap();
    for install in bundles.iter().map(start).collect::<Vec<_>>() {
        Ran::from(install.wait_with_output().unwrap()).expect(0, &[]);
    }
    assert_eq!(run(&folder, "plugin verify").expect(0, &[]).stdout.matches("is intact").count(), 8);
}
