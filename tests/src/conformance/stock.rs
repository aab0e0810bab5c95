//! Every stock component passes the conformance suite, on the packages in `tests/samples`.

use std::collections::BTreeSet;
use std::net::UdpSocket;
use std::process::Command;

use crate::builds::{Form, plugin};
use crate::databases::servers::Db;
use crate::folder::{Folder, repository};
use crate::network::azure::{Azurite, KEY};
use crate::pgp::{CURVE, Gpg};
use crate::server::Server;
use crate::sftp;

/// Each is compared with its linked form.
const WITH_GUESTS: &[&str] = &[
    "control",
    "documents",
    "excel",
    "expressions",
    "files",
    "flat-file",
    "fuzzy",
    "logs",
    "lookup",
    "messages",
    "profile",
    "raw-file",
    "relational",
    "reshape",
    "sql",
    "sql-load",
    "transforms",
    "xml",
    "xmla",
];

/// These need a C library or the operating system.
const PGP: &[&str] = &["pgp-encrypt", "pgp-decrypt"];
const SCRIPTS: &[&str] = &["script-task", "script-source", "script-transform", "script-reshape", "script-destination"];
const PROCESS: &[&str] = &["execute-process"];
const SYSLOG: &[&str] = &["syslog"];
const MESSAGE_CONNECTIONS: &[&str] = &["http", "smtp"];
const STORES: [&str; 4] = ["ftp", "s3", "sftp", "azure-blob"];
const DATABASES: [&str; 3] = ["sqlite", "postgres", "odbc"];

struct Samples(Folder);

impl Samples {
    fn new() -> Self {
        let (folder, mut copy) = (Folder::new(), Command::new("cp"));
        assert!(
            copy.arg("-R").arg(repository().join("tests/samples/.")).arg(folder.path("")).status().unwrap().success()
        );
        Self(folder)
    }

    fn fill(self, package: &str, blank: &str, value: impl ToString) -> Self {
        self.0.write(package, self.0.read(package).replace(blank, &value.to_string()));
        self
    }

    fn pass(&self, arguments: &[&str]) -> String {
        let ran = self.0.penstock(&[&["plugin", "conform"], arguments].concat());
        println!("{}", ran.stdout);
        assert_eq!(ran.stderr, "");
        ran.expect(0, &[]).stdout
    }

    fn pass_both_ways(&self, name: &str, more: &[&str]) -> String {
        assert!(WITH_GUESTS.contains(&name));
        let (package, guest) = (format!("{name}.yaml"), plugin(&format!("penstock-{name}"), Form::Wasm));
        let findings = self.pass(&[&[&package, "--wasm", &guest], more].concat());
        assert!(findings.contains("native = wasm  ok") && !findings.contains("only one build"));
        findings
    }

    fn pass_natively(&self, package: &str, components: &[&str]) {
        let named = components.iter().flat_map(|name| ["--component", name]);
        self.pass(&[package].into_iter().chain(named).collect::<Vec<_>>());
    }
}

#[test]
fn no_component_is_left_out() {
    let listed = |arguments: &[&str], runtime: &str| -> BTreeSet<String> {
        let list = Folder::new().penstock(&[&["plugin", "list", "--json"], arguments].concat()).expect(0, &[]).stdout;
        let list: Vec<serde_json::Value> = serde_json::from_str(&list).unwrap();
        list.iter()
            .filter(|item| item["runtime"] == runtime)
            .map(|item| item["name"].as_str().unwrap().into())
            .collect()
    };
    let guests: Vec<_> = WITH_GUESTS
        .iter()
        .map(|name| format!("--plugins={}", plugin(&format!("penstock-{name}"), Form::Wasm)))
        .collect();
    let native_only = [PGP, SCRIPTS, PROCESS, SYSLOG, MESSAGE_CONNECTIONS, &STORES, &DATABASES].concat();
    assert_eq!(
        listed(&guests.iter().map(String::as_str).collect::<Vec<_>>(), "linked"),
        native_only.into_iter().map(String::from).collect()
    );
}

macro_rules! with_guests {
    ($($test:ident: $name:literal $(, $more:literal)*;)*) => {$(
        #[test]
        fn $test() {
            Samples::new().pass_both_ways($name, &[$($more),*]);
        }
    )*};
}

with_guests! {
    documents: "documents";
    excel: "excel";
    expressions: "expressions";
    files: "files";
    flat_file: "flat-file", "flat-file-bulk.yaml";
    fuzzy: "fuzzy";
    lookup: "lookup", "lookup-table.yaml";
    profile: "profile";
    raw_file: "raw-file";
    relational: "relational";
    reshape: "reshape";
    sql: "sql";
    sql_load: "sql-load";
    transforms: "transforms";
    xml: "xml";
}

#[test]
fn control_with_its_times_and_ids_held_still() {
    assert!(!Samples::new().pass_both_ways("control", &["--grant=packages"]).contains("differs in every run"));
}

/// A Python server, with a folder for its files.
fn serve(script: &str) -> (Server, Folder) {
    let folder = Folder::new();
    folder.write("files/there", "");
    (Server::python(script, &[folder.path("").to_str().unwrap()]), folder)
}

#[test]
fn logs() {
    let (collector, socket) = (serve("otlp_server.py"), UdpSocket::bind("127.0.0.1:0").unwrap());
    let samples = Samples::new().fill("logs.yaml", "OTLP_PORT", collector.0.port);
    samples.pass_both_ways("logs", &[]);
    samples
        .fill("syslog.yaml", "SYSLOG_PORT", socket.local_addr().unwrap().port())
        .pass_natively("syslog.yaml", SYSLOG);
}

#[test]
fn messages() {
    let (http, smtp) = (serve("http_server.py"), serve("smtp_server.py"));
    let samples =
        Samples::new().fill("messages.yaml", "HTTP_PORT", http.0.port).fill("messages.yaml", "SMTP_PORT", smtp.0.port);
    samples.pass_both_ways("messages", &[]);
    samples.pass_natively("messages.yaml", MESSAGE_CONNECTIONS);
}

#[test]
fn xmla() {
    let far = Folder::new();
    let server = Server::python("xmla_server.py", &[far.path("server.log").to_str().unwrap()]);
    Samples::new().fill("xmla.yaml", "XMLA_PORT", server.port).pass_both_ways("xmla", &[]);
}

#[test]
fn pgp() {
    let (samples, gpg) = (Samples::new(), Gpg::new());
    gpg.key("ann", CURVE, "never");
    for name in ["ann.asc", "ann.key"] {
        std::fs::copy(gpg.folder.path(name), samples.0.path(name)).unwrap();
    }
    samples.pass_natively("pgp.yaml", PGP);
}

#[test]
fn scripts() {
    Samples::new().pass_natively("script.yaml", SCRIPTS);
}

#[test]
fn process() {
    Samples::new().pass_natively("process.yaml", PROCESS);
}

#[test]
fn stores() {
    let (ftp, s3, ssh) = (serve("ftp_server.py"), serve("s3_server.py"), sftp::Site::start());
    let [key, known, root] = ["client", "known", "far"].map(|name| ssh.folder.path(name));
    let azurite = Azurite::start();
    let settings = [
        format!("host: 127.0.0.1, port: {}, tls: none, user: etl, password: open sesame", ftp.0.port),
        format!(
            "endpoint: 'http://127.0.0.1:{}', bucket: data, access_key: test-key, secret_key: open sesame",
            s3.0.port
        ),
        format!(
            "host: 127.0.0.1, port: {}, user: {}, private_key: {{file: {key:?}}}, known_hosts: {known:?}, root: {root:?}",
            ssh.sshd.port,
            sftp::user()
        ),
        azurite.settings(KEY),
    ];
    for (name, settings) in STORES.into_iter().zip(settings) {
        let connection = format!("{{use: {name}, with: {{{settings}}}}}");
        let root = if name == "azure-blob" { "far://data/" } else { "far://" };
        let samples = Samples::new().fill("remote.yaml", "far://", root);
        samples.fill("remote.yaml", "CONNECTION", connection).pass_natively("remote.yaml", &[name]);
    }
}

#[test]
fn databases() {
    for (name, db) in DATABASES.into_iter().zip([Db::sqlite(), Db::postgres(), Db::odbc()]) {
        Samples::new().fill("database.yaml", "CONNECTION", db.connection()).pass_natively("database.yaml", &[name]);
    }
}
