//! Plugins that are written in Python, made and built by the command. Building and compiling a guest is slow, so one
//! holds all the templates' components and those of `tests/python/fixtures.py`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::cases::run_group;
use crate::folder::{Folder, Ran, feed, package, repository};

const KINDS: [&str; 5] = ["source", "transform", "destination", "task", "enumerator"];
const PERMISSIONS: [&str; 6] =
    ["read:@named", "write:@named", "variable:seen", "variable:price", "variable:at", "variable:table"];

/// A folder with a new project of this kind in `acme/KIND`.
fn new(kind: &str) -> (Folder, PathBuf) {
    let (folder, name) = (Folder::new(), format!("acme/{kind}"));
    folder.penstock(&["plugin", "new", &name, "--kind", kind, "--language", "python"]).expect(0, &[]);
    let project = folder.path(&name);
    (folder, project)
}

fn penstock_in(project: &Path, arguments: &[&str]) -> Ran {
    feed(Folder::new().command(arguments).current_dir(project), Vec::new())
}

/// Kept between runs, which then neither build nor compile it unless something has changed.
fn project() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-plugin")
}

fn guest() -> &'static str {
    static BUILT: OnceLock<String> = OnceLock::new();
    BUILT.get_or_init(|| {
        let (project, modules) = (project(), project().join("src/plugin"));
        std::fs::create_dir_all(&modules).unwrap();
        for name in ["fixtures.py", "late.py"] {
            std::fs::copy(repository().join("tests/python").join(name), modules.join(name)).unwrap();
        }
        std::fs::write(modules.join("__init__.py"), format!("from . import fixtures, {}\n", KINDS.join(", "))).unwrap();
        for kind in KINDS {
            let (_folder, made) = new(kind);
            std::fs::copy(made.join("src/plugin.py"), modules.join(format!("{kind}.py"))).unwrap();
            if kind == "transform" {
                let manifest = std::fs::read_to_string(made.join("pyproject.toml")).unwrap();
                let manifest = manifest.replace("dependencies = []", "dependencies = [\"idna==3.10\"]");
                let manifest = manifest.replace("permissions = []", &format!("permissions = {PERMISSIONS:?}"));
                std::fs::write(project.join("pyproject.toml"), manifest).unwrap();
            }
        }
        assert!(penstock_in(&project, &["plugin", "build"]).expect(0, &[]).stdout.contains("acme_transform.wasm"));
        let wasm = project.join("build/acme_transform.wasm").into_os_string().into_string().unwrap();
        // Fills the cache of compiled code once, before the tests all want it together.
        Folder::new().penstock(&["plugin", "list", "--plugins", &wasm]).expect(0, &[]);
        wasm
    })
}

fn unittest(folder: &Path, path: &str) {
    let mut python = Command::new("python3");
    python.args(["-B", "-m", "unittest", "discover", "tests"]).current_dir(folder).env("PYTHONPATH", path);
    assert!(!Ran::from(python.output().unwrap()).expect(0, &["OK"]).stderr.contains("Ran 0 tests"));
}

#[test]
fn the_sdk_passes_its_own_tests() {
    unittest(&repository().join("sdk/python"), ".");
}

#[test]
fn a_new_plugin_of_each_kind_passes_its_tests_and_runs_its_example() {
    let shown = ["colour,red\n", "1,Ada\n", "", "names.csv has 4 lines", ""];
    for (kind, shown) in KINDS.into_iter().zip(shown) {
        let (_folder, project) = new(kind);
        unittest(&project, "src:build/sdk");
        let run = ["run", "examples/example.yaml", "--plugins", guest(), "--report", "report.json"];
        let ran = penstock_in(&project, &run).expect(0, &[]);
        assert!((ran.stdout + &ran.stderr).contains(shown), "{kind}");
        let read = |name: &str| std::fs::read_to_string(project.join(name)).unwrap();
        match kind {
            "destination" => assert!(read("examples/names.jsonl").contains(r#"{"id": 2, "name": null}"#)),
            "enumerator" => assert!(read("report.json").contains(r#""days": "4""#)),
            _ => {}
        }
    }
}

#[test]
fn a_project_is_tested_packed_and_installed() {
    guest();
    let (project, folder) = (project(), Folder::new());
    let (examples, tests) = (project.join("examples"), project.join("tests"));
    [&examples, &tests].into_iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
    std::fs::copy(repository().join("tests/python/example.yaml"), examples.join("fixtures.yaml")).unwrap();
    for kind in KINDS {
        let (_folder, made) = new(kind);
        for file in made.join("examples").read_dir().unwrap().flatten() {
            std::fs::copy(file.path(), examples.join(file.file_name())).unwrap();
        }
        std::fs::rename(examples.join("example.yaml"), examples.join(format!("{kind}.yaml"))).unwrap();
        let test = std::fs::read_to_string(made.join("tests/test_plugin.py")).unwrap();
        let test = test.replace("from plugin ", &format!("from plugin.{kind} "));
        std::fs::write(tests.join(format!("test_{kind}.py")), test).unwrap();
    }
    let failing = tests.join("test_failing.py");
    std::fs::write(&failing, "assert False").unwrap();
    penstock_in(&project, &["plugin", "test"]).expect(1, &["the unit tests of acme-transform do not pass"]);
    std::fs::remove_file(failing).unwrap();
    let tested = penstock_in(&project, &["plugin", "test"]);
    assert!(tested.stdout.contains(" passed, 0 failed"), "{}{}", tested.stdout, tested.stderr);
    tested.expect(0, &["Ran 7 tests"]);

    penstock_in(&project, &["plugin", "pack", "--out", folder.path("py.bundle").to_str().unwrap()]).expect(0, &[]);
    folder.write("a.txt", "a\n").write("package.yaml", package("use: acme/task\nwith: {path: a.txt}"));
    folder.penstock(&["plugin", "install", "py.bundle", "--yes"]).expect(0, &[]);
    folder.penstock(&["run", "package.yaml"]).expect(0, &["a.txt has 1 lines"]);
}

#[test]
fn cases() {
    run_group("../python/cases", &["--plugins", guest()]);
}

#[test]
fn an_unchanged_project_is_not_built_again() {
    let before = std::fs::metadata(guest()).unwrap().modified().unwrap();
    penstock_in(&project().join("src"), &["plugin", "build"]).expect(0, &[]);
    assert_eq!(std::fs::metadata(guest()).unwrap().modified().unwrap(), before);
}

#[test]
fn what_python_cannot_do_is_refused_clearly() {
    let folder = Folder::new();
    let arguments = ["plugin", "new", "line", "--kind", "connection", "--language", "python"];
    folder.penstock(&arguments).expect(2, &["a connection cannot be written in Python", "write it in Rust"]);
    assert!(folder.names().is_empty());

    let (folder, project) = new("task");
    let manifest = folder.read("acme/task/pyproject.toml");
    for (from, to, exit, message) in [
        ("dependencies = []", "dependencies = [\"numpy\"]", 1, "one with a C extension"),
        ("dependencies = []", "dependencies = ]", 5, "line 7"),
        ("read:@named", "everything", 5, "everything"),
        ("[tool.penstock]", "[tool.other]", 5, "is no plugin's"),
    ] {
        folder.write("acme/task/pyproject.toml", manifest.replace(from, to));
        penstock_in(&project, &["plugin", "build"]).expect(exit, &[message]);
    }
    folder.write("acme/task/pyproject.toml", manifest).write("acme/task/src/plugin.py", "\nimport nothing_like_it\n");
    penstock_in(&project, &["plugin", "build"]).expect(1, &["File \"src/plugin.py\", line 2", "nothing_like_it"]);
}

#[test]
fn a_sleeping_or_spinning_guest_is_cancelled() {
    for how in ["doze", "spin"] {
        let folder = Folder::new();
        folder.write("package.yaml", package(&format!("use: py/misbehave\nwith: {{how: {how}, target: 3000}}")));
        let run = ["run", "package.yaml", "--plugins", guest(), "--plugin-timeout", "3600"];
        let mut child = folder.command(&run).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        assert!(stderr.by_ref().lines().any(|line| line.unwrap().contains("starting")));
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        let rest = std::io::read_to_string(stderr).unwrap();
        assert!(rest.contains("was cancelled") && !rest.contains("did not stop"), "{rest}");
        assert_eq!(child.wait().unwrap().code(), Some(3));
    }
}

#[test]
fn python_itself_reaches_no_file_socket_or_environment() {
    let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    let datagrams = UdpSocket::bind(address).unwrap();
    let target = format!("{} {}", folder.path("private.txt").display(), address.port());
    folder.write("private.txt", "a");
    folder.write("package.yaml", package(&format!("use: py/misbehave\nwith: {{how: pry, target: '{target}'}}")));
    // A grant is for the host's services alone.
    let grants = [format!("write:{}", folder.path("").display()), format!("http:{address}")];
    let run = ["run", "package.yaml", "--plugins", guest(), "--grant", &grants[0], "--grant", &grants[1]];
    let refused = ["read refused", "open refused", "list refused", "tcp refused", "udp refused", "lookup refused"];
    folder.penstock_fed(&run, b"typed".into()).expect(0, &refused).expect(0, &["environment {} input ''"]);
    assert_eq!(folder.names(), ["package.yaml", "private.txt"]);
    listener.set_nonblocking(true).and_then(|()| datagrams.set_nonblocking(true)).unwrap();
    assert!(listener.accept().is_err() && datagrams.recv(&mut [0]).is_err());
}

#[test]
fn http_goes_through_the_host_by_grant_or_connection() {
    let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = Vec::new();
            while !request.ends_with(b"\r\n\r\nping") {
                let mut byte = [0];
                stream.read_exact(&mut byte).unwrap();
                request.extend(byte);
            }
            let body = format!("[\"{}\"]", String::from_utf8_lossy(&request).split(" HTTP").next().unwrap());
            let head = "HTTP/1.1 201 Created\r\nContent-Type: application/json\r\nConnection: close";
            write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let run = |with: &str, grant: &[&str]| {
        let connections = format!("connections:\n  web: {{use: http, with: {{url: 'http://{address}/api/'}}}}\n");
        folder.write("package.yaml", package(&format!("use: py/serve\nwith: {{how: http, {with}}}")) + &connections);
        folder.penstock(&[&["run", "package.yaml", "--plugins", guest()], grant].concat())
    };
    let url = format!("url: 'http://{address}/a'");
    run(&url, &[]).expect(1, &["sandbox.denied"]);
    run(&url, &["--grant", &format!("http:{address}")]).expect(0, &["201 application/json ['POST /a']"]);
    run("url: b, connection: web", &[]).expect(0, &["['POST /api/b']"]);
}

#[test]
fn a_component_claims_its_class_of_ssis() {
    crate::ssis::unittest("claims.Claims.test_a_transform", &[("PLUGIN", guest())]);
}
