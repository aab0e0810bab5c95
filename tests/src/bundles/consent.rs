//! What an installed bundle may do, and who has agreed to it.

use super::*;
use crate::folder::{feed, tool};

fn grants(folder: &Folder) -> Json {
    lock(folder)["bundles"]["totals"]["grants"].clone()
}

/// A folder with `pry.yaml`, whose task reads a variable, and that task's plugin as `fixtures-VERSION.bundle`.
fn with_fixtures(forms: &[Form], versions: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("pry.yaml", package("use: test/pry") + "variables: {password: {type: string, value: a}}");
    let build = |form: &Form| {
        format!("--{}={}", if *form == Form::Wasm { "wasm" } else { "native" }, plugin("penstock-fixtures", *form))
    };
    for version in versions {
        let mut pack = folder.command(&["plugin", "pack", "--name", "fixtures", "--version", version]);
        feed(pack.args(forms.iter().map(build)), Vec::new()).expect(0, &[]);
    }
    folder
}

#[test]
fn what_a_bundle_wants_is_shown_and_granted_only_on_consent() {
    let folder = project();
    pack(&folder, "1.0.0 --permissions read:/data http:example.com").expect(0, &[]);
    let install = |options: &str| run(&folder, &format!("plugin install totals-1.0.0.bundle{options}"));
    install("").expect(1, &["to read the files in /data", "to send HTTP requests to example.com", "--yes"]);
    install(" --grant read:/data").expect(1, &["wants http:example.com"]);
    assert!(!folder.path("penstock.lock").exists() && !folder.path(".penstock").exists());
    install(" --grant read:/data/in --deny-rest").expect(0, &[]);
    assert_eq!(grants(&folder), json!(["read:/data/in"]));
    install(" --yes").expect(0, &[]);
    assert_eq!(grants(&folder), json!(["read:/data", "http:example.com"]));
}

#[test]
fn at_a_terminal_the_user_is_asked() {
    const IN_A_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let folder = project();
    pack(&folder, "1.0.0 --permissions read:/data").expect(0, &[]);
    let install = folder.command(&["plugin", "install", "totals-1.0.0.bundle"]);
    let mut terminal = std::process::Command::new(tool("python"));
    terminal.args(["-c", IN_A_TERMINAL]).arg(install.get_program()).args(install.get_args());
    terminal.current_dir(folder.path("")).envs(install.get_envs().map(|(name, value)| (name, value.unwrap())));
    terminal.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
    assert!(feed(&mut terminal, "\n".into()).expect(1, &[]).stdout.contains("Grant read:/data? [y/N]"));
    feed(&mut terminal, "y\n".into()).expect(0, &[]);
    assert_eq!(grants(&folder), json!(["read:/data"]));
}

#[test]
fn an_upgrade_needs_consent_only_for_what_is_new() {
    let folder = project();
    let upgrade = |version: &str, wants: &str, options: &str| {
        pack(&folder, &format!("{version} --permissions {wants}")).expect(0, &[]);
        run(&folder, &format!("plugin install totals-{version}.bundle{options}"))
    };
    upgrade("1.0.0", "read:/data http:example.com", " --yes --grant time:2m").expect(0, &[]);
    run(&folder, "plugin revoke totals http:example.com").expect(0, &[]);
    upgrade("1.1.0", "read:/data http:example.com", "").expect(0, &["replaces:   1.0.0"]);
    assert_eq!(grants(&folder), json!(["time:2m", "read:/data"]));

    let before = folder.read("penstock.lock");
    upgrade("2.0.0", "write:/data", "").expect(1, &["and newly:  write:/data"]);
    assert_eq!(folder.read("penstock.lock"), before);
    upgrade("2.0.0", "write:/data", " --yes").expect(0, &[]);
    upgrade("3.0.0", "read:/data/in", "").expect(0, &[]);
    assert_eq!(grants(&folder), json!(["time:2m", "read:/data/in"]));
    assert_eq!(folder.path(".penstock").read_dir().unwrap().count(), [".gitignore", "turn", "3.0.0"].len());
}

#[test]
fn a_denial_names_the_command_that_allows_it() {
    let folder = with_fixtures(&[Form::Wasm], &["1.0.0"]);
    folder.write("p/pry.yaml", folder.read("pry.yaml"));
    for (scope, package) in [(" --user", "pry.yaml"), (" --project p", "p/pry.yaml"), ("", "pry.yaml")] {
        run(&folder, &format!("plugin install fixtures-1.0.0.bundle --deny-rest{scope}")).expect(0, &[]);
        let denied = run(&folder, &format!("run {package}")).expect(1, &["sandbox.denied"]).stderr;
        let command = denied.split_once("allow it with `penstock ").unwrap().1.split_once('`').unwrap().0;
        assert!(command.ends_with(" fixtures variable:password"), "{command}");
        run(&folder, command).expect(0, &[]);
        run(&folder, &format!("run {package}")).expect(0, &[]);
    }
    run(&folder, "plugin grant fixtures variable:*").expect(0, &[]);
    run(&folder, "plugin revoke fixtures variable:password").expect(5, &["is part of variable:*"]);
    run(&folder, "plugin revoke fixtures packages").expect(5, &["does not have packages"]);
    run(&folder, "plugin revoke fixtures variable:*").expect(0, &["nothing"]);
    run(&folder, "run pry.yaml").expect(1, &["sandbox.denied"]);
}

#[test]
fn native_code_runs_only_for_a_user_who_has_named_that_grant_for_those_bytes() {
    let folder = with_fixtures(&[Form::Wasm, Form::Native], &["1.0.0", "2.0.0"]);
    let runtime = |options| listed(&folder, options, "test/pry")["runtime"].clone();
    assert_eq!(runtime(" --plugins fixtures-1.0.0.bundle"), "wasm");
    assert_eq!(runtime(" --plugins fixtures-1.0.0.bundle --grant native"), "native");
    run(&folder, "plugin install fixtures-1.0.0.bundle --yes").expect(0, &[]);
    assert_eq!(runtime(""), "wasm");
    run(&folder, "plugin grant fixtures native").expect(0, &["outside the sandbox"]);
    assert_eq!(runtime(""), "native");
    run(&folder, "run pry.yaml").expect(0, &[]);
    run(&folder, "plugin install fixtures-2.0.0.bundle --yes").expect(1, &["--grant native"]);

    // Another user, with a clone of the project.
    std::fs::remove_dir_all(folder.path(".config")).unwrap();
    run(&folder, "plugin install").expect(0, &[]);
    run(&folder, "validate pry.yaml").expect(5, &["you have not agreed", "penstock plugin grant fixtures native"]);
    run(&folder, "plugin install fixtures-2.0.0.bundle --grant native").expect(0, &[]);
    run(&folder, "run pry.yaml").expect(0, &[]);
    run(&folder, "plugin revoke fixtures native").expect(0, &[]);
    run(&folder, "run pry.yaml").expect(1, &["sandbox.denied"]);
}

#[test]
fn a_bundle_with_only_native_code_gets_no_blanket_yes_and_its_unpacked_library_is_checked() {
    let folder = with_fixtures(&[Form::Native], &["1.0.0"]);
    run(&folder, "plugin install fixtures-1.0.0.bundle --yes").expect(1, &["only native code", "--grant native"]);
    run(&folder, "run pry.yaml --plugins fixtures-1.0.0.bundle").expect(5, &["only native code", "`--grant native`"]);
    run(&folder, "plugin install fixtures-1.0.0.bundle --grant native").expect(0, &[]);
    let pry = || feed(folder.command(&["run", "pry.yaml"]).env("XDG_CACHE_HOME", folder.path("")), Vec::new());
    pry().expect(0, &[]);
    let unpacked = folder.path("penstock/native").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::copy(plugin("penstock-raw-file", Form::Native), unpacked).unwrap();
    pry().expect(0, &[]);
}
