//! The `sftp` connection, against OpenSSH's server.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use crate::folder::{Folder, Ran, package, tool};
use crate::server::{Server, free_port};

const KEY: &str = "private_key: {file: client}";
const KNOWN: &str = "known_hosts: known";
const LOGIN: &str = "private_key: {file: client}, known_hosts: known";
const FETCH: &str =
    "use: file-system\nwith: {operation: copy, from: 'far://data.bin', to: got.bin, if_exists: replace}";
const SEND: &str =
    "use: file-system\nwith: {operation: copy, from: sent.bin, to: 'far://data.bin', if_exists: replace}";

/// A server whose files are in `far/`, and the folder that packages run in.
pub struct Site {
    pub sshd: Server,
    pub folder: Folder,
}

fn keygen(folder: &Folder, arguments: &[&str]) -> String {
    let output = Command::new(tool("ssh-keygen")).args(arguments).current_dir(folder.path("")).output().unwrap();
    Ran::from(output).expect(0, &[]).stdout
}

pub fn user() -> String {
    Ran::from(Command::new("id").arg("-un").output().unwrap()).stdout.trim().into()
}

fn noise(length: usize) -> Vec<u8> {
    (0..length as u64)
        .map(|place| (place.wrapping_mul(place).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
        .collect()
}

impl Site {
    pub fn start() -> Self {
        Self::with("Subsystem sftp internal-sftp")
    }

    fn with(subsystem: &str) -> Self {
        let folder = Folder::new();
        for (name, kind) in [("host", "ed25519"), ("host-ecdsa", "ecdsa"), ("client", "ed25519"), ("other", "ed25519")]
        {
            keygen(&folder, &["-t", kind, "-f", name, "-N", "", "-C", ""]);
        }
        let here = folder.path("").display().to_string();
        folder.write("authorized", folder.read("client.pub")).write("far/data.bin", "old").write(
            "sshd_config",
            format!(
                "ListenAddress 127.0.0.1\nHostKey {here}host\nHostKey {here}host-ecdsa\nPidFile none\nUsePAM no\n\
                 AuthorizedKeysFile {here}authorized\nStrictModes no\nAuthenticationMethods publickey\n\
                 PasswordAuthentication no\nKbdInteractiveAuthentication no\nDisableForwarding yes\n{subsystem}\n"
            ),
        );
        if user() == "root" {
            // Privilege separation needs it.
            std::fs::create_dir_all("/run/sshd").unwrap();
        }
        let mut command = Command::new(tool("sshd"));
        let sshd = Server::start(|port| {
            command.args(["-D", "-e", "-p", &port.to_string(), "-f"]).arg(folder.path("sshd_config"));
            command
        });
        folder.write("known", format!("[127.0.0.1]:* {}", folder.read("host.pub")));
        Self { sshd, folder }
    }

    fn run(&self, properties: &str, task: &str) -> Ran {
        self.run_at(self.sshd.port, properties, task)
    }

    fn run_at(&self, port: u16, properties: &str, task: &str) -> Ran {
        self.run_package(port, properties, &package(task))
    }

    fn run_package(&self, port: u16, properties: &str, package: &str) -> Ran {
        let (user, root) = (user(), self.folder.path("far"));
        let with = format!("{{host: 127.0.0.1, port: {port}, user: {user}, root: {root:?}, {properties}}}");
        self.folder.write("package.yaml", format!("{package}connections:\n  far: {{use: sftp, with: {with}}}\n"));
        self.folder.command(&["run", "package.yaml"]).env("HOME", self.folder.path("home")).output().unwrap().into()
    }

    fn fingerprint(&self, key: &str) -> String {
        keygen(&self.folder, &["-l", "-f", key]).split(' ').nth(1).unwrap().into()
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.folder.path(name)).unwrap()
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.folder.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The port of a relay to the server. Each direction of each connection is a `line` of its own.
    fn relay(&self, line: Line) -> u16 {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), self.sshd.port);
        let port = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(("127.0.0.1", server)) else { return };
                let (near_too, far_too) = (near.try_clone().unwrap(), far.try_clone().unwrap());
                std::thread::spawn(move || line.carry(near, far));
                std::thread::spawn(move || line.carry(far_too, near_too));
            }
        });
        port
    }
}

#[derive(Clone, Copy)]
enum Line {
    CutAfter(usize),
    SilentAfter(usize),
    /// At most 160 KB a second.
    Slow,
}

impl Line {
    fn carry(self, mut from: TcpStream, mut to: TcpStream) {
        let (mut piece, mut carried) = ([0; 8000], 0);
        while let Ok(count @ 1..) = from.read(&mut piece) {
            carried += count;
            match self {
                Self::CutAfter(most) if carried > most => break,
                Self::SilentAfter(most) if carried > most => continue,
                Self::Slow => std::thread::sleep(Duration::from_micros(count as u64 * 50_000 / 8000)),
                _ => {}
            }
            if to.write_all(&piece[..count]).is_err() {
                break;
            }
        }
        from.shutdown(Shutdown::Both).ok();
        to.shutdown(Shutdown::Both).ok();
    }
}

fn copy_rows(from: &str, to: &str) -> String {
    format!(
        "flow:\n  read: {{use: flat-file-source, with: {{path: '{from}', columns: {{id: int32}}}}}}\n  \
         save: {{use: flat-file-destination, from: read, with: {{{to}}}}}"
    )
}

#[test]
fn a_source_reads_the_files_of_a_pattern() {
    let site = Site::start();
    site.folder.write("far/in/b é.csv", "id\n2\n").write("far/in/a.csv", "id\n1\n").write("far/in/c.txt", "id\n9\n");
    std::os::unix::fs::symlink("c.txt", site.folder.path("far/in/link.csv")).unwrap();
    site.run(LOGIN, &copy_rows("far://in/*.csv", "path: out.csv")).expect(0, &[]);
    assert_eq!(site.folder.read("out.csv"), "id\n1\n2\n9\n");
    site.run(LOGIN, &copy_rows("far://in/none.csv", "path: out.csv"))
        .expect(1, &["file.not_found", "far://in/none.csv"]);
}

#[test]
fn a_destination_replaces_and_appends_with_or_without_posix_rename() {
    for subsystem in ["Subsystem sftp internal-sftp", "Subsystem sftp internal-sftp -P posix-rename"] {
        let site = Site::with(subsystem);
        site.folder.write("in.csv", "id\n1\n").write("far/out/rows.csv", "id\n0\n");
        site.run(LOGIN, &copy_rows("in.csv", "path: 'far://out/rows.csv', if_exists: replace")).expect(0, &[]);
        assert_eq!(site.folder.read("far/out/rows.csv"), "id\n1\n");
        site.run(LOGIN, &copy_rows("in.csv", "path: 'far://out/rows.csv', if_exists: append")).expect(0, &[]);
        assert_eq!(site.folder.read("far/out/rows.csv"), "id\n1\n1\n");
        assert_eq!(site.names("far/out"), ["rows.csv"]);
    }
}

#[test]
fn a_loop_moves_each_file_it_finds() {
    let site = Site::start();
    // More than one reply of a listing holds.
    for number in 0..120 {
        site.folder.write(&format!("far/in/{number}.txt"), "");
    }
    site.folder.write("far/in/a.csv", "a").write("far/in/z.csv", "z");
    let package = "
penstock: 1
variables: {file: {type: string}}
tasks:
  each:
    foreach: {use: files, with: {folder: 'far://in', pattern: '*.csv'}, into: [file]}
    tasks:
      archive: {use: file-system, with: {operation: move, from: {expr: '@file'}, to: 'far://done/today/'}}
  fetch:
    after: [each]
    use: file-system
    with: {operation: move, from: 'far://done/today/z.csv', to: z.csv}
";
    site.run_package(site.sshd.port, LOGIN, package).expect(0, &[]);
    assert_eq!(site.names("far/done/today"), ["a.csv"]);
    assert_eq!((site.names("far/in").len(), site.folder.read("z.csv")), (120, "z".into()));
}

#[test]
fn files_of_any_size_go_and_come_back() {
    let site = Site::start();
    for length in [0, 32 << 10, (32 << 10) + 1, 5_000_003] {
        let content = noise(length);
        site.folder.write("sent.bin", &content);
        site.run(LOGIN, SEND).expect(0, &[]);
        site.run(LOGIN, FETCH).expect(0, &[]);
        assert!(site.bytes("far/data.bin") == content && site.bytes("got.bin") == content, "{length}");
    }
}

#[test]
fn a_host_key_is_known_in_any_form_and_of_any_type() {
    let site = Site::start();
    // The server would show its Ed25519 key unless asked for this one.
    let (line, print) = (site.folder.read("host-ecdsa.pub"), site.fingerprint("host-ecdsa"));
    let name = format!("[127.0.0.1]:{}", site.sshd.port);
    site.folder.write("home/.ssh/known_hosts", format!("{name} {line}"));
    keygen(&site.folder, &["-H", "-f", "home/.ssh/known_hosts"]);
    assert!(site.folder.read("home/.ssh/known_hosts").starts_with("|1|"));
    site.run(KEY, FETCH).expect(0, &[]);
    for pin in [
        format!("{line:?}"),
        format!("\"{name} {}\"", line.trim()),
        format!("['{}', '{print}']", site.fingerprint("other")),
    ] {
        site.run(&format!("{KEY}, host_key: {pin}"), FETCH).expect(0, &[]);
    }
}

#[test]
fn an_unknown_changed_or_revoked_host_key_is_refused() {
    let site = Site::start();
    let (address, print) = (format!("127.0.0.1:{}", site.sshd.port), site.fingerprint("host"));
    let line = format!("[127.0.0.1]:{} {}", site.sshd.port, site.folder.read("host.pub").trim());
    site.run(KEY, FETCH).expect(1, &["sftp.host_key_unknown", &address, &print, ".ssh/known_hosts", &line]);

    let pinned = format!("{KEY}, host_key: '{}'", site.fingerprint("other"));
    site.run(&pinned, FETCH).expect(1, &["sftp.host_key_changed", "has changed", &print]);
    site.folder.write("known", format!("# ours\n[127.0.0.1]:{} {}", site.sshd.port, site.folder.read("other.pub")));
    site.run(LOGIN, FETCH).expect(1, &["has changed", "known:2", &line]);
    site.folder.write("known", format!("{line}\n@revoked {line}\n"));
    site.run(LOGIN, FETCH).expect(1, &["is revoked in", "known:2"]);
    assert!(!site.folder.path("got.bin").exists());

    site.folder.write("home/.ssh/known_hosts", line);
    site.run(KEY, FETCH).expect(0, &[]);
}

#[test]
fn a_locked_key_and_an_rsa_key_log_in() {
    let site = Site::start();
    keygen(&site.folder, &["-p", "-f", "client", "-N", "open sesame", "-a", "1"]);
    site.run(&format!("{LOGIN}, passphrase: open sesame"), FETCH).expect(0, &[]);
    site.run(LOGIN, FETCH).expect(1, &["needs its `passphrase`"]);
    let ran = site.run(&format!("{LOGIN}, passphrase: open barley"), FETCH).expect(1, &["does not unlock"]);
    assert!(!ran.stderr.contains("barley"), "{}", ran.stderr);

    keygen(&site.folder, &["-t", "rsa", "-b", "2048", "-m", "PEM", "-f", "rsa", "-N", ""]);
    site.folder.write("authorized", site.folder.read("rsa.pub"));
    site.folder.write("rsa", format!("\u{feff}{}", site.folder.read("rsa").replace('\n', "\r\n")));
    site.run(&format!("private_key: {{file: rsa}}, {KNOWN}"), FETCH).expect(0, &[]);
}

#[test]
fn a_refused_login_says_what_was_refused() {
    let site = Site::start();
    let refused = format!("127.0.0.1:{}: the server refused the key {}", site.sshd.port, site.fingerprint("other"));
    site.run(&format!("private_key: {{file: other}}, {KNOWN}"), FETCH).expect(1, &["sftp.login", &refused]);
    site.run(&format!("password: open sesame, {KNOWN}"), FETCH).expect(1, &["the server asks for publickey"]);
}

#[test]
fn a_server_that_cannot_serve_says_why() {
    Site::with("").run(LOGIN, FETCH).expect(1, &["offers SSH but not SFTP"]);
    let site = Site::with("Subsystem sftp internal-sftp -R");
    site.folder.write("sent.bin", "new");
    site.run(LOGIN, SEND).expect(1, &["sftp.denied", "permission denied"]);
    std::fs::remove_dir_all(site.folder.path("far")).unwrap();
    site.run(LOGIN, FETCH).expect(1, &["far is not a folder on 127.0.0.1:"]);
}

#[test]
fn a_closed_or_silent_port_is_named() {
    let (site, port) = (Site::start(), free_port());
    site.run_at(port, LOGIN, FETCH).expect(1, &[&format!("cannot connect to 127.0.0.1:{port}"), "refused"]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    let ran = site.run_at(port, &format!("{LOGIN}, timeout: 1s"), FETCH);
    ran.expect(1, &["sftp.timeout", &format!("127.0.0.1:{port}: no answer within 1s")]);
}

#[test]
fn a_broken_transfer_leaves_no_partial_file() {
    let site = Site::start();
    site.folder.write("sent.bin", noise(1_000_000));
    let cut = site.relay(Line::CutAfter(500_000));
    site.run_at(cut, LOGIN, SEND).expect(1, &["cannot write", "the connection was lost"]);
    assert_eq!(site.folder.read("far/data.bin"), "old");

    site.folder.write("far/data.bin", noise(1_000_000));
    site.run_at(cut, LOGIN, FETCH).expect(1, &["cannot read", "the connection was lost"]);
    let silent = site.relay(Line::SilentAfter(500_000));
    site.run_at(silent, &format!("{LOGIN}, timeout: 3s"), FETCH).expect(1, &["cannot read", "no answer within 3s"]);
    assert!(site.folder.names().iter().all(|name| !name.contains("got.bin")));
}

#[test]
fn a_slow_transfer_outlasts_the_timeout() {
    let (site, content) = (Site::start(), noise(700_000));
    let (slow, login) = (site.relay(Line::Slow), format!("{LOGIN}, timeout: 3s"));
    site.folder.write("sent.bin", &content);
    site.run_at(slow, &login, SEND).expect(0, &[]);
    site.run_at(slow, &login, FETCH).expect(0, &[]);
    assert!(site.bytes("got.bin") == content);
}
