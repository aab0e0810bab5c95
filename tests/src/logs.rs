//! Log providers, read back by other parsers and by listeners that each test opens.

use std::collections::BTreeMap;
use std::io::Read;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::builds::{Form, plugin};
use crate::folder::{Folder, Ran, tool};
use crate::server::Server;

/// Tries to end its line, string, element and record.
const AWKWARD: &str = "é \"q\" \\ ] <a>&\r\nPRIORITY=0\n<11>1 forged\t\u{1b}[0m\u{ffff}";

const FAILING: &str = "
  outer:
    tasks:
      fine: {use: raise-event, with: {event: acme/Note, message: hello, data: {rows: '7'}}}
      load:
        after: [fine]
        flow:
          read: {use: flat-file-source, with: {path: absent.csv, columns: {id: int32}}}";

const NOTE_THEN_WAIT: &str = "
  note: {use: raise-event, with: {event: acme/Note, message: hello}}
  rest: {after: [note], use: wait, with: {time: 5m}}";

fn note(message: &str) -> String {
    let message = json!(message).to_string().replace('\u{ffff}', "\\uffff");
    format!("\n  note: {{use: raise-event, with: {{event: acme/Note, message: {message}, data: {{key: {message}}}}}}}")
}

/// `head` is the package's other keys.
fn write(folder: &Folder, head: &str, tasks: &str) {
    folder.write("package.yaml", format!("penstock: 1\nname: daily\n{head}\ntasks:{tasks}\n"));
}

fn run(folder: &Folder, head: &str, tasks: &str) -> Ran {
    write(folder, head, tasks);
    folder.penstock(&["run", "package.yaml"])
}

/// Kills the run once every one of `files` holds `text`.
fn kill_at(folder: &Folder, files: &[&str], text: &str) {
    let (mut child, started) = (folder.command(&["run", "package.yaml"]).spawn().unwrap(), Instant::now());
    let holds = |file: &&str| std::fs::read_to_string(folder.path(file)).is_ok_and(|all| all.contains(text));
    while !files.iter().all(holds) && started.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    let was_running = child.try_wait().unwrap().is_none();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(was_running && files.iter().all(holds), "the entries did not appear during the run");
}

fn json_lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn find<'a>(all: &'a [Json], key: &str, value: &str) -> &'a Json {
    all.iter().find(|item| item[key] == value).unwrap_or_else(|| panic!("no {key} is {value} in {all:#?}"))
}

fn xpath(folder: &Folder, query: &str) -> String {
    let output = Command::new(tool("xmllint")).args(["--xpath", query]).arg(folder.path("run.xml")).output();
    Ran::from(output.unwrap()).expect(0, &[]).stdout.trim_end_matches('\n').into()
}

#[test]
fn json_lines_keep_text_exactly_and_leave_out_unchosen_fields() {
    let logs = "logs:
  - {name: all, use: json-log, with: {path: '-'}}
  - {name: few, use: json-log, with: {path: few.jsonl}, events: [custom], fields: [code]}";
    let folder = Folder::new();
    let entries = json_lines(&run(&folder, logs, &note(AWKWARD)).expect(0, &[]).stdout);
    let (entry, first) = (find(&entries, "event", "acme/Note"), &entries[0]);
    assert_eq!([&entry["message"], &entry["data"]["key"], &entry["source"]], [AWKWARD, AWKWARD, "daily/note"]);
    assert_eq!((&first["event"], &first["span"]), (&json!("PackageStart"), &entry["parent_span"]));
    assert_eq!(find(&entries, "event", "PackageEnd")["code"], "success");
    let shape = entry["time"].as_str().unwrap().replace(|character: char| character.is_ascii_digit(), "0");
    assert_eq!(shape, "0000-00-00T00:00:00.000000Z");

    let few = json_lines(&folder.read("few.jsonl"));
    let keys: Vec<_> = few[0].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["time", "event", "source", "span", "parent_span"]);
}

#[test]
fn a_killed_run_leaves_its_entries_and_the_next_closes_the_xml() {
    let logs = "logs:
  - {use: text-log, with: {path: run.log}}
  - {use: json-log, with: {path: run.jsonl}}
  - {use: xml-log, with: {path: run.xml}}";
    let folder = Folder::new();
    run(&folder, logs, &note("first")).expect(0, &[]);
    write(&folder, logs, NOTE_THEN_WAIT);
    kill_at(&folder, &["run.log", "run.jsonl", "run.xml"], "daily/rest");
    assert!(folder.read("run.xml").ends_with("</entry>\n"));
    run(&folder, logs, &note(AWKWARD)).expect(0, &[]);

    let count = json_lines(&folder.read("run.jsonl")).len();
    assert_eq!(folder.read("run.log").lines().count(), 1 + count);
    assert_eq!(xpath(&folder, "count(/penstock-log/entry)"), count.to_string());
    assert_eq!(xpath(&folder, "count(//entry[@event='PackageStart'])"), "3");
    let spelled = AWKWARD.replace('\u{1b}', "\\u001b").replace('\u{ffff}', "\\uffff");
    assert_eq!(xpath(&folder, "string(//entry[@event='acme/Note'][3]/data[@name='key'])"), spelled);
}

#[test]
fn an_xml_log_larger_than_one_read_is_appended_to() {
    let (folder, old) = (Folder::new(), "<entry event='old'></entry>\n".repeat(100_000));
    folder.write("run.xml", format!("<penstock-log>\n{old}<entry ><message>{}", "x".repeat(50_000)));
    run(&folder, "logs: [{use: xml-log, with: {path: run.xml}, events: [custom]}]", &note("new")).expect(0, &[]);
    assert_eq!(xpath(&folder, "concat(count(/*/entry), /*/entry[last()]/message)"), "100001new");
}

#[test]
fn logs_on_a_server_are_appended_to() {
    let folder = Folder::new();
    let server = Server::python("http_server.py", &[folder.path("").to_str().unwrap()]);
    let head = format!(
        "connections: {{far: {{use: http, with: {{url: 'http://127.0.0.1:{}'}}}}}}
logs:
  - {{use: text-log, with: {{path: 'far://run.log'}}, events: [custom]}}
  - {{use: xml-log, with: {{path: 'far://run.xml'}}, events: [custom]}}",
        server.port
    );
    for message in ["first", "second"] {
        run(&folder, &head, &note(message)).expect(0, &[]);
    }
    assert_eq!(folder.read("files/run.log").lines().count(), 3);
    folder.write("run.xml", folder.read("files/run.xml"));
    assert_eq!(xpath(&folder, "concat(//entry[1]/message, //entry[2]/message)"), "firstsecond");
}

#[test]
fn every_run_of_a_long_loop_is_logged() {
    let head = "variables: {i: {type: int32}}
logs:
  - {use: text-log, with: {path: run.log}, events: [OnPostExecute]}
  - {use: trace-log, with: {path: run.json}}";
    let tasks = "
  each:
    for: {while: '@i < 2500'}
    tasks: {step: {use: expression, with: {set: '@i = @i + 1'}}}";
    let folder = Folder::new();
    run(&folder, head, tasks).expect(0, &[]);
    assert_eq!(folder.read("run.log").matches(",daily/each/step,success,").count(), 2500);
    let (slices, open) = slices(&folder.read("run.json"));
    assert_eq!(slices.iter().filter(|slice| slice.name == "step" && slice.track == 1).count(), 2500);
    assert!(open.is_empty());
}

#[derive(Debug)]
struct Slice {
    name: String,
    track: u64,
    start: Json,
    /// The span of the slice that it is drawn under.
    under: Option<Json>,
}

/// Pairs a trace's events as a viewer does. Gives the finished slices, and those that are not.
fn slices(trace: &str) -> (Vec<Slice>, Vec<Slice>) {
    let (mut finished, mut tracks) = (Vec::new(), BTreeMap::<u64, (f64, Vec<Slice>)>::new());
    for event in serde_json::from_str::<Vec<Json>>(trace).unwrap().into_iter().filter(|event| event["ph"] != "M") {
        let (track, time) = (event["tid"].as_u64().unwrap(), event["ts"].as_f64().unwrap());
        let (latest, open) = tracks.entry(track).or_default();
        assert!(std::mem::replace(latest, time) <= time);
        if event["ph"] == "B" {
            let under = open.last().map(|outer| outer.start["args"]["span"].clone());
            open.push(Slice { name: event["name"].as_str().unwrap().into(), track, under, start: event });
        } else if event["ph"] == "E" {
            finished.push(open.pop().unwrap());
        }
    }
    (finished, tracks.into_values().flat_map(|(_, open)| open).collect())
}

#[test]
fn overlapping_tasks_get_their_own_tracks() {
    let tasks = "
  left: {tasks: {a: {use: wait, with: {time: 500ms}}}}
  right: {tasks: {b: {use: wait, with: {time: 600ms}}}}
  last: {after: [left, right], use: raise-event, with: {event: acme/Note, message: hello}}";
    let folder = Folder::new();
    run(&folder, "logs: [{use: trace-log, with: {path: run.json}}]", tasks).expect(0, &[]);
    let (slices, open) = slices(&folder.read("run.json"));
    let track = |name: &str| slices.iter().find(|slice| slice.name == name).unwrap().track;
    assert!(open.is_empty(), "{open:?}");
    assert_ne!(track("a"), track("b"));
    assert_eq!([track("a"), track("b"), track("last")], [track("left"), track("right"), track("daily")]);
    for slice in &slices {
        assert!(slice.under.as_ref().is_none_or(|under| *under == slice.start["args"]["parent_span"]), "{slice:?}");
    }
    let events: Vec<Json> = serde_json::from_str(&folder.read("run.json")).unwrap();
    let instant = find(&events, "name", "acme/Note");
    assert_eq!([&instant["ph"], &instant["args"]["message"]], ["i", "hello"]);
    assert!(instant["ts"].as_f64().unwrap() >= 600_000.0);
}

#[test]
fn a_killed_runs_trace_lacks_only_its_bracket() {
    let folder = Folder::new();
    write(&folder, "logs: [{use: trace-log, with: {path: run.json}}]", NOTE_THEN_WAIT);
    kill_at(&folder, &["run.json"], "daily/rest");
    let (finished, open) = slices(&(folder.read("run.json") + "]"));
    let names = |slices: &[Slice]| slices.iter().map(|slice| slice.name.clone()).collect::<Vec<_>>();
    assert_eq!(names(&finished), ["note"]);
    assert_eq!(names(&open), ["daily", "rest"]);
}

/// Starts a receiver, and gives the keys of a package that logs to it.
fn collector(folder: &Folder, options: &[&str], properties: &str) -> (Server, String) {
    let server = Server::python("otlp_server.py", &[&[folder.path("").to_str().unwrap()], options].concat());
    let head = format!(
        "connections: {{collector: {{use: http, with: {{url: 'http://127.0.0.1:{}'}}}}}}
logs:
  - {{use: otlp-log, with: {{connection: collector, {properties}}}}}
  - {{use: json-log, with: {{path: run.jsonl}}}}",
        server.port
    );
    (server, head)
}

fn received(folder: &Folder, file: &str, pointer: &str) -> Vec<Json> {
    let requests = json_lines(&folder.read(file));
    requests.iter().flat_map(|request| request.pointer(pointer).unwrap().as_array().unwrap().clone()).collect()
}

const SPANS: &str = "/resourceSpans/0/scopeSpans/0/spans";
const RECORDS: &str = "/resourceLogs/0/scopeLogs/0/logRecords";

fn attribute<'a>(owner: &'a Json, key: &str) -> &'a Json {
    &find(owner["attributes"].as_array().unwrap(), "key", key)["value"]["stringValue"]
}

#[test]
fn a_run_is_a_trace_that_the_official_messages_accept() {
    let folder = Folder::new();
    let (_server, head) = collector(&folder, &["--busy", "2"], "service: nightly");
    run(&folder, &head, FAILING).expect(1, &[]);
    let (spans, records) = (received(&folder, "traces.jsonl", SPANS), received(&folder, "logs.jsonl", RECORDS));
    let run_id = json_lines(&folder.read("run.jsonl"))[0]["execution_id"].as_str().unwrap().replace('-', "");
    assert!(spans.iter().chain(&records).all(|item| item["traceId"] == run_id));
    let resource = &json_lines(&folder.read("traces.jsonl"))[0]["resourceSpans"][0]["resource"];
    assert_eq!(attribute(resource, "service.name"), "nightly");

    let [daily, outer, fine, load] = ["daily", "outer", "fine", "load"].map(|name| find(&spans, "name", name));
    assert_eq!(spans.len(), 4);
    assert_eq!(
        [daily, outer, fine, load].map(|span| &span["parentSpanId"]),
        [&Json::Null, &daily["spanId"], &outer["spanId"], &outer["spanId"]]
    );
    assert_eq!([&fine["status"]["code"], &load["status"]["code"]], ["STATUS_CODE_OK", "STATUS_CODE_ERROR"]);
    assert!(load["status"]["message"].as_str().unwrap().contains("absent.csv"));
    let nanos = |span: &Json, key: &str| span[key].as_str().unwrap().parse::<u128>().unwrap();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let times = [nanos(daily, "startTimeUnixNano"), nanos(load, "startTimeUnixNano"), nanos(load, "endTimeUnixNano")];
    assert!([now - 600_000_000_000, times[0], times[1], times[2], now].is_sorted(), "{times:?}");

    let (note, error) = (find(&records, "eventName", "acme/Note"), find(&records, "eventName", "OnError"));
    assert_eq!([&note["body"]["stringValue"], attribute(note, "penstock.data.rows")], ["hello", "7"]);
    assert_eq!([&error["spanId"], &error["severityNumber"]], [&load["spanId"], &json!("SEVERITY_NUMBER_ERROR")]);
}

#[test]
fn files_and_traces_are_written_from_the_sandbox() {
    let (folder, guest) = (Folder::new(), plugin("penstock-logs", Form::Wasm));
    let (_server, head) = collector(&folder, &[], "service: guest");
    write(&folder, &(head + "\n  - {use: xml-log, with: {path: run.xml}}"), &note("hello"));
    for _ in 0..2 {
        folder.penstock(&["run", "package.yaml", "--plugins", &guest]).expect(0, &[]);
    }
    assert_eq!(received(&folder, "traces.jsonl", SPANS).len(), 4);
    assert_eq!(xpath(&folder, "count(/*/entry)"), json_lines(&folder.read("run.jsonl")).len().to_string());
}

#[test]
fn a_collector_that_takes_no_logs_needs_signals() {
    let folder = Folder::new();
    let (_server, head) = collector(&folder, &["--no-logs"], "signals: [traces]");
    assert!(!run(&folder, &head, &note("hello")).expect(0, &[]).stderr.contains("warning"));
    assert_eq!(received(&folder, "traces.jsonl", SPANS).len(), 2);
    run(&folder, &head.replace("[traces]", "[traces, logs]"), &note("hello"))
        .expect(0, &["warning", "`collector` answered 404 to v1/logs", "no such signal"]);
}

#[test]
fn rejected_records_are_one_warning_and_long_texts_are_cut() {
    let folder = Folder::new();
    let (_server, head) = collector(&folder, &["--reject"], "signals: [logs]");
    let ran = run(&folder, &head, &note(&"é".repeat(50_000))).expect(0, &[]);
    assert_eq!(ran.stderr.matches("rejected 1 of the records for v1/logs: too old").count(), 1, "{}", ran.stderr);
    let records = received(&folder, "logs.jsonl", RECORDS);
    assert_eq!(find(&records, "eventName", "acme/Note")["body"]["stringValue"], "é".repeat(32_766) + "…");
    assert_eq!(records.iter().filter(|record| record["eventName"] == "OnPostExecute").count(), 2);
}

/// Logs one note and nothing else, and gives its entry.
fn send_note(folder: &Folder, properties: &str, message: &str) -> Json {
    let logs = format!(
        "logs:
  - {{use: syslog, with: {{{properties}}}, events: [custom], fields: [message, data]}}
  - {{use: json-log, with: {{path: '-'}}, events: [custom]}}"
    );
    let ran = run(folder, &logs, &note(message)).expect(0, &[]);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

fn datagrams(receive: impl Fn(&mut [u8]) -> std::io::Result<usize>) -> Vec<Vec<u8>> {
    let mut buffer = vec![0; 1 << 18];
    std::iter::from_fn(|| receive(&mut buffer).ok().map(|length| buffer[..length].to_vec())).collect()
}

fn unix_socket(folder: &Folder) -> UnixDatagram {
    let socket = UnixDatagram::bind(folder.path("log.socket")).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

#[track_caller]
fn expect_awkward_record(record: &[u8], entry: &Json, priority: &str, tag: &str) {
    let parts: Vec<_> = str::from_utf8(record).unwrap().splitn(7, ' ').collect();
    assert_eq!([parts[0], parts[2], parts[3], parts[5]], [priority, "-", tag, "acme/Note"]);
    let value = r#"é \"q\" \\ \] <a>&\\r\\nPRIORITY=0\\n<11>1 forged\\t\\u001b[0m"#;
    let text = r#"é "q" \ ] <a>&\r\nPRIORITY=0\n<11>1 forged\t\u001b[0m"#;
    let (span, parent) = (&entry["span"], &entry["parent_span"]);
    let fields = format!(r#"event="acme/Note" source="daily/note" span="{span}" parent_span="{parent}""#);
    let expected = format!("[penstock@32473 {fields} data_key=\"{value}\u{ffff}\"] \u{feff}daily/note: {text}\u{ffff}");
    assert_eq!(parts[6], expected);
}

#[test]
fn syslog_sends_one_record_over_each_kind_of_socket() {
    let folder = Folder::new();
    let socket = unix_socket(&folder);
    let entry = send_note(&folder, "path: log.socket", AWKWARD);
    let [record] = &datagrams(|buffer| socket.recv(buffer))[..] else { panic!("not one record") };
    expect_awkward_record(record, &entry, "<14>1", "penstock");

    let (listener, mut line) = (UnixListener::bind(folder.path("stream.socket")).unwrap(), Vec::new());
    let entry = send_note(&folder, "path: stream.socket, facility: cron", AWKWARD);
    listener.accept().unwrap().0.read_to_end(&mut line).unwrap();
    expect_awkward_record(line.strip_suffix(b"\n").unwrap(), &entry, "<78>1", "penstock");

    let (listener, mut framed) = (TcpListener::bind("127.0.0.1:0").unwrap(), String::new());
    let port = listener.local_addr().unwrap().port();
    let entry = send_note(
        &folder,
        &format!("protocol: tcp, host: 127.0.0.1, port: {port}, facility: local7, tag: etl"),
        AWKWARD,
    );
    listener.accept().unwrap().0.read_to_string(&mut framed).unwrap();
    let (length, record) = framed.split_once(' ').unwrap();
    assert_eq!(length, record.len().to_string());
    expect_awkward_record(record.as_bytes(), &entry, "<190>1", "etl");
}

#[test]
fn a_long_message_is_cut_to_fit_a_udp_datagram() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(300))).unwrap();
    let properties = format!("protocol: udp, host: 127.0.0.1, port: {}", socket.local_addr().unwrap().port());
    send_note(&Folder::new(), &properties, &"é\n".repeat(50_000));
    let [record] = &datagrams(|buffer| socket.recv(buffer))[..] else { panic!("not one record") };
    let record = str::from_utf8(record).unwrap();
    assert!((2040..=2048).contains(&record.len()) && record.ends_with('…') && record.contains("…\"] "), "{record}");
}

#[test]
fn syslog_severities_follow_the_events() {
    let folder = Folder::new();
    let socket = unix_socket(&folder);
    let logs = "logs: [{use: syslog, with: {path: log.socket}, events: [PackageStart, OnError, PackageEnd]}]";
    run(&folder, logs, FAILING).expect(1, &[]);
    let records = datagrams(|buffer| socket.recv(buffer));
    assert_eq!(records.iter().map(|record| &record[..4]).collect::<Vec<_>>(), [b"<14>", b"<11>", b"<11>"]);
}

#[test]
fn syslog_connects_again_when_its_server_hangs_up() {
    let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = listener.local_addr().unwrap().port();
    let logs =
        format!("logs: [{{use: syslog, with: {{protocol: tcp, host: 127.0.0.1, port: {port}}}, events: [custom]}}]");
    let tasks = "
  gate: {use: wait, with: {file: go}, timeout: 1m}
  note: {after: [gate], use: raise-event, with: {event: acme/Note, message: hello}}";
    write(&folder, &logs, tasks);
    listener.set_nonblocking(true).unwrap();
    let mut child = folder.command(&["run", "package.yaml"]).spawn().unwrap();
    while listener.accept().is_err() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    folder.write("go", "");
    Ran::from(child.wait_with_output().unwrap()).expect(0, &[]);
    let (mut second, mut framed) = (listener.accept().unwrap().0, String::new());
    second.set_nonblocking(false).unwrap();
    second.read_to_string(&mut framed).unwrap();
    assert!(framed.ends_with("daily/note: hello"), "{framed}");
}

#[test]
fn the_journal_gets_line_ends_inside_their_fields() {
    let folder = Folder::new();
    let socket = unix_socket(&folder);
    let entry = send_note(&folder, "protocol: journald, path: log.socket, facility: daemon", AWKWARD);
    let [record] = &datagrams(|buffer| socket.recv(buffer))[..] else { panic!("not one record") };
    let sized = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    let expected = [
        &b"PRIORITY=6\nSYSLOG_FACILITY=3\nSYSLOG_IDENTIFIER=penstock\nMESSAGE\n"[..],
        &sized(&format!("daily/note: {AWKWARD}")),
        b"\nPENSTOCK_EVENT=acme/Note\nPENSTOCK_SOURCE=daily/note\n",
        &format!("PENSTOCK_SPAN={}\nPENSTOCK_PARENT_SPAN={}\n", entry["span"], entry["parent_span"]).into_bytes(),
        b"PENSTOCK_DATA_KEY\n",
        &sized(AWKWARD),
        b"\n",
    ];
    assert_eq!(record.escape_ascii().to_string(), expected.concat().escape_ascii().to_string());
}

#[test]
fn a_missing_socket_is_a_warning() {
    run(&Folder::new(), "logs: [{use: syslog, with: {path: absent.socket}}]", &note("hello"))
        .expect(0, &["warning", "cannot write to the system log at", "absent.socket"]);
}
