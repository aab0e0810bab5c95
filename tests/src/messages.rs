//! The HTTP and mail tasks, judged by what real servers receive.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, repository, tool};
use crate::server::Server;

/// A server that records into `server/`, and packages whose one task uses it as the connection `far`.
struct Scene {
    folder: Folder,
    connection: String,
    task: &'static str,
    arguments: Vec<String>,
    _server: Server,
}

impl Scene {
    fn new(script: &str, task: &'static str, connection: impl Fn(u16) -> String) -> Self {
        let folder = Folder::new();
        let server = Server::python(script, &[folder.path("server").to_str().unwrap()]);
        Self { folder, connection: connection(server.port), task, arguments: Vec::new(), _server: server }
    }

    fn http(task: &'static str) -> Self {
        Self::new("http_server.py", task, |port| format!("use: http, with: {{url: 'http://127.0.0.1:{port}'}}"))
    }

    fn smtp() -> Self {
        Self::new("smtp_server.py", "send-mail", |port| {
            format!("use: smtp, with: {{host: 127.0.0.1, port: {port}, tls: none, from: etl@example.com}}")
        })
    }

    /// The variable `given` gets its value only once the package runs.
    fn run(&self, given: &str, properties: &str) -> Ran {
        let (Self { connection, task, .. }, given) = (self, json!(given));
        let package = format!(
            "penstock: 1
parameters: {{source: {{type: string, default: {given}}}}}
variables: {{given: {{type: string}}, text: {{type: string}}, other: {{type: string}}, status: {{type: int32}}}}
connections: {{far: {{{connection}}}}}
tasks:
  give: {{use: expression, with: {{set: '@given = @[$Package::source]'}}}}
  send:
    after: [give]
    use: {task}
    with: {{connection: far, {}}}",
            properties.replace("GIVEN", "{expr: '@given'}").replace('\n', " ")
        );
        let mut arguments = vec!["run", "package.yaml", "--report", "report.json"];
        arguments.extend(self.arguments.iter().map(String::as_str));
        self.folder.write("package.yaml", package).penstock(&arguments)
    }

    fn json(&self, file: &str) -> Json {
        serde_json::from_str(&self.folder.read(file)).unwrap()
    }

    fn variable(&self, name: &str) -> Json {
        self.json("report.json")["variables"][name].clone()
    }

    fn bytes(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.folder.path(file)).unwrap()
    }

    fn has(&self, file: &str) -> bool {
        self.folder.path(file).exists()
    }

    /// A mail as Python's parser reads it, with its envelope.
    fn mail(&self, number: usize) -> Json {
        let file = format!("server/mail-{number}.eml");
        let raw = self.folder.read(&file);
        let is_fit = |line: &str| line.is_ascii() && line.len() <= 998 && !line.contains(['\r', '\n', '\0']);
        assert!(raw.split("\r\n").all(is_fit), "{raw}");
        let mut reader = Command::new(tool("python"));
        reader.arg(repository().join("tests/servers/read_mail.py")).arg(self.folder.path(&file));
        let mut mail: Json = serde_json::from_str(&Ran::from(reader.output().unwrap()).expect(0, &[]).stdout).unwrap();
        assert_eq!(mail["defects"], json!([]), "{raw}");
        mail["envelope"] = self.json(&format!("server/mail-{number}.json"));
        mail
    }

    fn large_file(&self, name: &str, size: u64) {
        std::fs::File::create(self.folder.path(name)).unwrap().set_len(size).unwrap();
    }
}

#[test]
fn a_request_carries_its_parts_and_sets_variables() {
    let scene = Scene::http("http-request");
    let properties =
        "path: [echo, GIVEN], query: {q: GIVEN, n: [1, 02], none: null}, headers: {X-Note: a b, X-None: null},
        body: GIVEN, variable: text, status_variable: status, header_variables: {other: CONTENT-TYPE, given: Absent}";
    scene.run("a/é?x=1&y=%2e#z", properties).expect(0, &[]);
    let request = scene.json("server/request-1.json");
    assert_eq!(request["target"], "/echo/a%2F%C3%A9%3Fx=1%26y=%252e%23z?q=a%2F%C3%A9%3Fx%3D1%26y%3D%252e%23z&n=1&n=02");
    assert_eq!([&request["method"], &request["headers"]["x-note"]], ["POST", "a b"]);
    assert_eq!(request["headers"].get("x-none"), None);
    let variables = ["text", "status", "other", "given"].map(|name| scene.variable(name));
    assert_eq!(json!(variables), json!(["a/é?x=1&y=%2e#z", "200", "text/plain; charset=utf-8", null]));
}

#[test]
fn a_variable_cannot_change_a_requests_structure() {
    let scene = Scene::http("http-request");
    scene.run("a\r\nX-Admin: 1", "path: echo, headers: {X-Note: GIVEN}").expect(1, &["holds a line end"]);
    scene.run("../status/200", "path: [echo, GIVEN]").expect(1, &["cannot have `.` or `..`"]);
    scene.run("echo?admin=1", "path: GIVEN").expect(1, &["the path holds a `?`"]);
    scene.run("", "path: [echo, GIVEN]").expect(1, &["a part of the path is empty"]);
    assert!(!scene.has("server/request-1.json"));
    scene.run("[a, b]", "path: /echo, query: {q: GIVEN}").expect(0, &[]);
    assert_eq!(scene.json("server/request-1.json")["target"], "/echo?q=%5Ba%2C%20b%5D");
}

#[test]
fn files_go_and_come_back_unchanged() {
    let (scene, bytes) = (Scene::http("http-request"), Vec::from_iter(0..=255));
    scene.folder.write("in.png", &bytes).write("taken", "old");
    scene.run("", "path: echo, to: taken, if_exists: fail").expect(1, &["taken exists already"]);
    scene.large_file("large", (32 << 20) + 1);
    scene.run("", "path: echo, body_file: large").expect(1, &["large is larger than the 32 MiB"]);
    scene.run("", "method: put, path: echo, body_file: in.png, to: out.png").expect(0, &[]);
    let request = scene.json("server/request-1.json");
    assert_eq!([&request["method"], &request["headers"]["content-type"]], ["PUT", "image/png"]);
    assert_eq!(scene.bytes("out.png"), bytes);
}

#[test]
fn other_statuses_fail_unless_they_are_listed() {
    let scene = Scene::http("http-request");
    let properties = "path: status/404, query: {key: hidden}, to: out.txt, status_variable: status";
    let message = "connection `far` answered 404 to GET /status/404: status 404";
    assert!(!scene.run("", properties).expect(1, &[message]).stderr.contains("hidden"));
    assert_eq!(scene.variable("status"), "404");
    assert!(!scene.has("out.txt"));
    scene.run("", &format!("{properties}, success_statuses: [2xx, 404]")).expect(0, &[]);
    assert_eq!(scene.folder.read("out.txt"), "status 404");
    scene.run("", "path: status/201, success_statuses: 200").expect(1, &["answered 201"]);
    let long = scene.run("", "path: bytes/100000, success_statuses: 3xx").expect(1, &["xxx…"]);
    assert!(long.stderr.len() < 3000, "{}", long.stderr);
}

#[test]
fn a_response_is_decoded_by_its_charset() {
    let scene = Scene::http("http-request");
    scene.folder.write("latin", b"caf\xe9").write("marked", b"\xff\xfe\xe9\0");
    let echo = |file: &str, content_type: &str| {
        scene.run(
            content_type,
            &format!("path: echo, body_file: {file}, headers: {{Content-Type: GIVEN}}, variable: text"),
        )
    };
    echo("latin", "text/csv; header=present; Charset=\"ISO-8859-1\"").expect(0, &[]);
    assert_eq!(scene.variable("text"), "café");
    echo("marked", "text/plain").expect(0, &[]);
    assert_eq!(scene.variable("text"), "é");
    echo("latin", "text/plain").expect(1, &["the response is not valid UTF-8", "save it with `to`"]);
    echo("latin", "text/plain; charset=klingon").expect(1, &["unknown charset `klingon`"]);
}

#[test]
fn a_download_appears_whole_or_not_at_all() {
    let scene = Scene::http("http-download");
    let content: Vec<u8> = (0..3_000_000_u32).map(|number| (number % 251) as u8).collect();
    scene.folder.write("server/files/out/50% [é] #1.csv", &content).write("in/old.csv", "old");
    scene.run("50% [é] #1.csv", "path: [out, GIVEN], query: {sig: 'a/../b&c'}, to: in/").expect(0, &[]);
    assert!(scene.bytes("in/50% [é] #1.csv") == content);
    let target = &scene.json("server/request-1.json")["target"];
    assert_eq!(target, "/out/50%25%20%5B%C3%A9%5D%20%231.csv?sig=a%2F..%2Fb%26c");

    scene.run("50% [é] #1.csv", "path: [cut, out, GIVEN], to: in/old.csv").expect(1, &["far"]);
    scene.run("50% [é] #1.csv", "path: [out, GIVEN], to: in/old.csv, if_exists: fail").expect(1, &["exists already"]);
    scene.run("", "path: absent.csv, to: in/").expect(1, &["absent.csv does not exist"]);
    scene.run("../x", "path: [out, GIVEN], to: in/").expect(1, &["cannot have `.` or `..`"]);
    assert_eq!(scene.folder.read("in/old.csv"), "old");
    assert_eq!(scene.folder.path("in").read_dir().unwrap().count(), 2);
}

fn send_a_full_mail(scene: &Scene) {
    let bytes = Vec::from_iter(0..=255);
    scene.folder.write("out/a.csv", "id\n1\r\n\r").write("out/Übersicht 月.csv", "").write("all.bin", &bytes);
    let properties = r#"from: Nächtlich <night@example.com>, to: GIVEN, cc: [ann@example.com, "", "Poe, Ed <ed@example.com>"],
        bcc: Hidden <secret@example.com>, reply_to: help@example.com, subject: Größe ✓, priority: high,
        body: "é\n.\n..\rlast", attachments: [out/*.csv, all.bin, out/a.csv]"#;
    scene.run(r#""Lee; \"Ann\"" <ann@example.com>; bo@example.com, 李 <li@example.com>;"#, properties).expect(0, &[]);
    let mail = scene.mail(1);
    assert_eq!(mail["envelope"]["from"], "night@example.com");
    assert_eq!(
        mail["envelope"]["to"],
        json!(["ann", "bo", "li", "ed", "secret"].map(|to| format!("{to}@example.com")))
    );
    assert_eq!(mail["From"], json!([["Nächtlich", "night@example.com"]]));
    assert_eq!(
        mail["To"],
        json!([["Lee; \"Ann\"", "ann@example.com"], ["", "bo@example.com"], ["李", "li@example.com"]])
    );
    assert_eq!(mail["Cc"], json!([["", "ann@example.com"], ["Poe, Ed", "ed@example.com"]]));
    assert_eq!(mail["Reply-To"], json!([["", "help@example.com"]]));
    assert!(!["secret", "Hidden", "Bcc"].iter().any(|word| scene.folder.read("server/mail-1.eml").contains(word)));
    let headers = ["Subject", "X-Priority", "Importance"].map(|name| &mail["headers"][name]);
    assert_eq!(headers, ["Größe ✓", "1", "high"]);
    assert_eq!([&mail["type"], &mail["body"]], ["text/plain", "é\r\n.\r\n..\r\nlast"]);
    let attachments = json!([
        ["a.csv", "text/csv", b"id\n1\r\n\r"],
        ["Übersicht 月.csv", "text/csv", []],
        ["all.bin", "application/octet-stream", bytes]
    ]);
    assert_eq!(mail["attachments"], attachments);
    let age = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() - mail["seconds"].as_f64().unwrap();
    assert!((0.0..600.0).contains(&age), "{age}");
}

#[test]
fn a_mail_arrives_as_it_was_written() {
    send_a_full_mail(&Scene::smtp());
}

#[test]
fn mail_and_requests_work_in_the_sandbox() {
    let arguments = vec!["--plugins".into(), plugin("penstock-messages", Form::Wasm)];
    send_a_full_mail(&Scene { arguments: arguments.clone(), ..Scene::smtp() });

    let scene = Scene { arguments, ..Scene::http("http-request") };
    scene.run("", "path: echo, body: hello, to: a.txt").expect(0, &[]);
    assert_eq!(scene.folder.read("a.txt"), "hello");
}

#[test]
fn no_value_adds_a_header_or_a_recipient() {
    let scene = Scene::smtp();
    let forged = "a\r\nBcc: thief@example.com";
    scene.run(forged, "to: GIVEN").expect(1, &["an address holds a line end"]);
    scene.run("a@example.com; thief@example.com", "to: [GIVEN]").expect(1, &["this is not one mail address"]);
    assert!(!scene.has("server/mail-1.eml"));

    let (word, long) = ("=?utf-8?q?a=0ABcc:_thief?=", "x".repeat(2000));
    scene.folder.write("out/a\nBcc: \"thief\".txt", "").write(&format!("out/{word}"), "");
    let subjects = [(forged, "a Bcc: thief@example.com"), (word, word), (&long, &long)];
    for (number, (subject, read)) in subjects.into_iter().enumerate() {
        let properties = format!("to: '{word} <ops@example.com>', subject: GIVEN, body: GIVEN, attachments: out/*");
        scene.run(subject, &properties).expect(0, &[]);
        let mail = scene.mail(number + 1);
        let names = ["Auto-Submitted", "Content-Type", "Date", "From", "MIME-Version", "Message-ID", "Subject", "To"];
        assert_eq!(mail["names"], json!(names));
        assert_eq!(mail["envelope"]["to"], json!(["ops@example.com"]));
        assert_eq!(mail["headers"]["Subject"].as_str().unwrap().trim(), read);
        assert_eq!(mail["To"][0][0].as_str().unwrap().trim(), word);
        assert_eq!([&mail["body"], &mail["attachments"][1][0]], [subject, "a Bcc: \"thief\".txt"]);
    }
}

#[test]
fn a_body_file_may_have_a_byte_order_mark() {
    let scene = Scene::smtp();
    scene
        .folder
        .write("wide.html", b"\xff\xfe<\0b\0>\0\xe9\0")
        .write("marked.txt", "\u{feff}é")
        .write("latin.txt", b"\xe9");
    scene.run("", "bcc: a@example.com, body_file: latin.txt").expect(1, &["latin.txt is not valid UTF-8"]);
    scene.run("", "bcc: a@example.com, body_file: wide.html, html: true").expect(0, &[]);
    scene.run("", "bcc: a@example.com, body_file: marked.txt, attachments: {expr: 'NULL(DT_WSTR, 1)'}").expect(0, &[]);
    let (first, second) = (scene.mail(1), scene.mail(2));
    assert_eq!([&first["type"], &first["body"], &second["body"]], ["text/html", "<b>é", "é"]);
    assert_eq!([&first["From"], &first["To"]], [&json!([["", "etl@example.com"]]), &Json::Null]);
    assert_ne!(first["headers"]["Message-ID"], second["headers"]["Message-ID"]);
}

#[test]
fn nothing_is_sent_if_a_part_is_missing_too_large_or_refused() {
    let scene = Scene::smtp();
    scene.large_file("a.big", 13 << 20);
    scene.large_file("b.big", 13 << 20);
    for (properties, error) in [
        ("attachments: absent.csv", "cannot read absent.csv"),
        ("attachments: [a.big, '*.csv']", "no file to attach matches *.csv"),
        ("attachments: GIVEN", "an attachment's path is empty"),
        ("attachments: '*.big'", "b.big takes the mail past its limit of 25 MiB"),
        ("cc: refused@example.com", "No such mailbox"),
    ] {
        scene.run("", &format!("to: a@example.com, {properties}")).expect(1, &[error]);
    }
    assert!(!scene.has("server/mail-1.eml"));
}
