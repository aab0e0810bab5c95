//! The Rust author's path, outside this repository: `plugin new`, `build` and `test`, and the tutorial.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::folder::{Folder, Ran, feed, repository};

/// The folders of the command, and of a toolchain that builds guests.
fn path() -> &'static str {
    static PATH: OnceLock<String> = OnceLock::new();
    PATH.get_or_init(|| {
        let root = Command::new(repository().join("tests/guest-cargo")).arg("--sysroot").output().unwrap();
        let (root, own) = (Ran::from(root).expect(0, &[]).stdout, Path::new(env!("CARGO_BIN_EXE_penstock")));
        format!("{}:{}/bin:{}", own.parent().unwrap().display(), root.trim(), std::env::var("PATH").unwrap())
    })
}

/// Runs a script as an author would. All share the guests' target folder, so the SDK's dependencies are built once.
fn shell(folder: &Folder, script: &str) -> Ran {
    let target: PathBuf = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("guests");
    let (penstock, mut bash) = (folder.command(&[]), Command::new("bash"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MAN"))
    {
        bash.env_remove(name);
    }
    bash.envs(penstock.get_envs().filter_map(|(name, value)| Some((name, value?))));
    bash.env_remove("OUT_DIR").env("PATH", path()).env("CARGO_TARGET_DIR", target);
    bash.current_dir(folder.path("")).args(["-euc", script]).output().unwrap().into()
}

fn new_and_test(kind: &str) -> Folder {
    let folder = Folder::new();
    let script = format!("penstock plugin new New_{kind} --kind {kind}; cd New_{kind}/src; penstock plugin test");
    let ran = shell(&folder, &script);
    assert!(
        ran.stdout.ends_with(" passed, 0 failed\n") && !ran.stderr.contains("warning"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    let ran = ran.expect(0, &[&format!("with the {kind} `local/new-{kind}`"), "... ok"]);
    assert!(ran.stdout.contains(&format!("local/new-{kind} ")), "{}", ran.stdout);
    folder
}

macro_rules! kinds {
    ($($test:ident: $kind:literal,)*) => {$(
        #[test]
        fn $test() {
            new_and_test($kind);
        }
    )*};
}

kinds! {
    a_new_source_passes: "source",
    a_new_destination_passes: "destination",
    a_new_task_passes: "task",
    a_new_connection_passes: "connection",
    a_new_log_provider_passes: "log-provider",
    a_new_enumerator_passes: "enumerator",
}

#[test]
fn a_new_transform_passes_and_its_faults_are_found() {
    let folder = new_and_test("transform");
    let run = |script: &str| shell(&folder, &format!("cd New_transform; {script}"));
    let [code, manifest] = ["New_transform/src/lib.rs", "New_transform/Cargo.toml"];
    let (good_code, good_manifest) = (folder.read(code), folder.read(manifest));

    // As a colleague who was given the crate without the SDK.
    folder.write(code, good_code.replace("row.set(", "assert!(row.index() < 2, \"a third row\");\nrow.set("));
    let built = run("rm -r penstock-sdk; penstock plugin build").expect(0, &[]).stdout;
    let guest = built.lines().find(|line| line.starts_with("wasm")).unwrap().split("  ").last().unwrap();
    assert!(std::fs::metadata(guest).unwrap().len() < 1_000_000);
    run(&format!("penstock run examples/example.yaml --plugins '{guest}'")).expect(1, &["a third row (at src/lib.rs:"]);

    folder.write(manifest, good_manifest.replace("permissions = []", "native_only = true"));
    let built = run("penstock plugin build").expect(0, &[]).stdout;
    assert!(built.starts_with("native") && built.lines().count() == 1, "{built}");

    folder.write(code, good_code.replace("str::trim", "str::trim_start"));
    run("penstock plugin test").expect(1, &["- 1  | Ada\n+ 1  | 'Ada '", "unit tests of new-transform do not pass"]);
    folder.write(code, "nonsense");
    run("penstock plugin build").expect(1, &["--> src/lib.rs:1", "new-transform does not build"]);
}

/// Its `sh` blocks are run, those with a `file=` are written, and the lines of the `text` ones must be printed.
#[test]
fn the_tutorial_works_as_written() {
    let page = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let (mut script, mut shown) = (String::new(), Vec::new());
    for (about, text) in page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match (about, about.split_once(" file=")) {
            ("sh", _) => script += &format!("{text}\n"),
            ("text", _) => shown.extend(text.lines()),
            (_, Some((_, file))) => script += &format!("cat > {file} <<'END'\n{text}\nEND\n"),
            _ => panic!("a block of `{about}` is not tested"),
        }
    }
    let folder = Folder::new();
    let ran = shell(&folder, &(script + "penstock plugin list | grep acme/mask"));
    assert_eq!(ran.exit, Some(0), "{}{}", ran.stdout, ran.stderr);
    assert!(!shown.is_empty() && shown.iter().all(|line| ran.stdout.contains(line)), "{}", ran.stdout);
    assert!(ran.stdout.lines().last().unwrap().contains(" wasm "), "{}", ran.stdout);
}

#[test]
fn a_name_gives_the_component_and_the_crate() {
    for (name, component, package) in [
        ("my-plugin", "local/my-plugin", "my-plugin"),
        ("MyPlugin", "local/my-plugin", "my-plugin"),
        ("Acme/Trim_Text", "acme/trim-text", "acme-trim-text"),
        ("work/in/trim/", "local/trim", "trim"),
        ("3d", "local/3d", "local-3d"),
        ("test", "local/test", "local-test"),
    ] {
        let folder = Folder::new();
        folder.penstock(&["plugin", "new", name]).expect(0, &[&format!("`{component}`")]);
        let manifest = folder.read(&format!("{name}/Cargo.toml"));
        assert!(manifest.contains(&format!("name = \"{package}\"")) && !manifest.contains("path = \"/"), "{manifest}");
        assert!(folder.read(&format!("{name}/examples/example.yaml")).contains(&format!("use: {component}\n")));
    }
}

#[test]
fn a_bad_name_or_a_used_folder_is_refused_and_nothing_is_made() {
    let folder = Folder::new();
    for name in ["a\"b", "é", "_", "..", "/", "a@2", &"a".repeat(65)] {
        folder.penstock(&["plugin", "new", name]).expect(2, &["cannot name a plugin"]);
    }
    folder.penstock(&["plugin", "new", "a", "--kind", "sink"]).expect(2, &["log-provider"]);
    folder.write("used/notes.txt", "mine").write("file", "mine");
    for name in ["used", "file"] {
        folder.penstock(&["plugin", "new", name]).expect(1, &["is not an empty folder"]);
    }
    assert_eq!((folder.names(), folder.read("used/notes.txt")), (vec!["file".into(), "used".into()], "mine".into()));
}

#[test]
fn a_plugin_joins_a_workspace_only_if_that_claims_it() {
    let folder = Folder::new();
    folder.write("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"plugins/*\"]\n");
    shell(&folder, "for name in plugins/a plugins/b apart; do penstock plugin new $name; done").expect(0, &[]);
    let members = |place: &str| {
        let listed = shell(&folder, &format!("cd {place}; cargo metadata --no-deps --format-version 1")).expect(0, &[]);
        let listed: serde_json::Value = serde_json::from_str(&listed.stdout).unwrap();
        let names = listed["packages"].as_array().unwrap().iter().map(|package| package["name"].as_str().unwrap());
        names.filter(|name| !name.starts_with("penstock-")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([members("plugins/b"), members("apart")], ["plugins-a plugins-b", "apart"]);
    assert!(folder.path("penstock-sdk/src/lib.rs").exists() && !folder.path("plugins/a/penstock-sdk").exists());
    folder.penstock(&["plugin", "build"]).expect(5, &["is a workspace's"]);
}

#[test]
fn what_is_no_plugins_project_is_refused() {
    let folder = Folder::new();
    folder.penstock(&["plugin", "test"]).expect(4, &["there is no plugin's project", "plugin new"]);
    shell(&folder, "cargo new -q --vcs none other; cd other; penstock plugin build").expect(5, &["does not depend on"]);
    folder.penstock(&["plugin", "new", "mine"]).expect(0, &[]);
    let without_rust =
        feed(folder.command(&["plugin", "build"]).current_dir(folder.path("mine")).env("PATH", ""), vec![]);
    without_rust.expect(1, &["cannot run cargo", "install Rust"]);
    let manifest = folder.read("mine/Cargo.toml");
    for (wrong, message) in [
        ("permissions = [\"network\"]", "`network` is not a grant"),
        ("permission = []", "unknown field `permission`"),
        ("permissions = [", "cargo cannot read the project"),
    ] {
        folder.write("mine/Cargo.toml", manifest.replace("permissions = []", wrong));
        shell(&folder, "cd mine; penstock plugin build").expect(5, &[message]);
    }
}
