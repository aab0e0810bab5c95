//! Packages on workers, through a real Temporal server.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::builds::temporal;
use crate::databases::servers::Db;
use crate::folder::{Folder, Ran, feed, repository, tool};
use crate::server::{Server, free_port};

/// Loads one partition. While the file `hold` is there, partition `held` waits between its two tasks that write.
const CHILD: &str = r#"
penstock: 1
name: child
parameters:
  part: {type: int32, default: 1}
  held: {type: int32, default: 0}
  chatter: {type: int32, default: 0}
  file: {type: string, default: in.csv}
  password: {type: string, sensitive: true, default: {env: CHILD_PASSWORD}}
variables: {rows: {type: int64}, i: {type: int32}, length: {type: int32}}
connections: {db: CONNECTION}
tasks:
  load:
    flow:
      read:
        use: flat-file-source
        with: {path: {expr: '"../" + @file'}, columns: {id: int32}, partition: {number: {expr: '@part'}, of: 4}}
      count: {use: row-count, from: read, with: {variable: rows}}
      save: {use: sql-destination, from: count, with: {connection: db, table: t, commit_every: 100}}
  hold:
    after: [load]
    disabled: {expr: '@part != @held'}
    use: execute-process
    with: {program: sh, arguments: [-c, 'echo $PPID > ../holder.new; mv ../holder.new ../holder; while [ -e ../hold ]; do sleep 0.1; done']}
  note:
    after: [hold]
    use: execute-sql
    with: {connection: db, sql: 'insert into notes values (?)', parameters: ['$Package::part']}
  talk:
    for: {while: '@i < @chatter', step: '@i = @i + 1'}
    tasks:
      say: {use: execute-process, with: {program: seq, arguments: [-f, 'line %0900.0f', '400']}}
  measure: {use: expression, with: {set: '@length = LEN(@password)'}}
"#;

const PARENT: &str = "
penstock: 1
variables: {part: {type: int32}, total: {type: int64}}
connections:
  workers: {use: temporal, with: {address: '127.0.0.1:PORT', shared: shared, queue: QUEUE}}
checkpoint: {path: parent.checkpoint}
tasks:
  each:
    foreach: {use: range, with: {to: 4}, into: [part], parallel: 2}
    variables: {rows: {type: int64}}
    tasks:
      far:
        use: remote-package
        with:
          connection: workers
          deployment: deployments/child.deploy
          parameters: {part: {expr: '@part'}, held: 0}
          results: {rows: rows}
          lost_after: 60s
      add: {after: [far], use: expression, with: {set: '@total = @total + @rows'}}
";

const ROWS: u32 = 2000;

/// A program with those that it has started. They are killed when it is dropped.
struct Group(Child);

impl Group {
    fn start(command: &mut Command) -> Self {
        Self(command.process_group(0).spawn().unwrap())
    }

    fn signal(&self, signal: &str) {
        Command::new("bash").arg("-c").arg(format!("kill -{signal} -- -{}", self.0.id())).output().unwrap();
    }

    fn ran(&mut self) -> Ran {
        let stderr = std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap();
        Ran { exit: self.0.wait().unwrap().code(), stdout: String::new(), stderr }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal("KILL");
        self.0.wait().ok();
    }
}

#[track_caller]
fn wait_for(what: &str, mut is_there: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_there() {
        assert!(started.elapsed() < Duration::from_secs(300), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A queue with a signed deployment, its database and two workers.
struct Site {
    workers: Vec<Group>,
    folder: Folder,
    db: Db,
    parent: String,
}

impl Site {
    fn new(server: &Server, queue: &str) -> Self {
        let (folder, db) = (Folder::new(), Db::postgres());
        db.run("create table t (id int); create table notes (part int)");
        let rows: String = (1..=ROWS).map(|id| format!("{id}\n")).collect();
        folder
            .write("in.csv", format!("id\n{rows}"))
            .write("child.yaml", CHILD.replace("CONNECTION", &db.connection()));
        folder.write("deployments/.keep", "").write("shared/.keep", "");
        let key = folder.penstock(&["plugin", "key", "new", "me.key"]).expect(0, &[]).stdout;
        folder.penstock(&["plugin", "key", "trust", key.trim(), "--name", "me"]).expect(0, &[]);
        folder.penstock(&["deploy", "child.yaml", "--key=me.key", "--out=deployments/child.deploy"]).expect(0, &[]);
        let worker = |_| {
            let (address, queue) = (format!("--address=127.0.0.1:{}", server.port), format!("--queue={queue}"));
            let mut worker =
                folder.command(&["worker", &address, &queue, "--deployments=deployments", "--shared=shared"]);
            let path = format!("{}:{}", temporal().display(), std::env::var("PATH").unwrap());
            worker.env("PATH", path).env("CHILD_PASSWORD", "known to the workers");
            Group::start(worker.stdout(Stdio::null()).stderr(Stdio::null()))
        };
        let parent = PARENT.replace("PORT", &server.port.to_string()).replace("QUEUE", queue);
        Self { workers: (0..2).map(worker).collect(), folder, db, parent }
    }

    fn command(&self, changes: &[(&str, &str)]) -> Command {
        assert!(changes.iter().all(|(old, _)| self.parent.contains(old)));
        self.folder
            .write("parent.yaml", changes.iter().fold(self.parent.clone(), |text, (old, new)| text.replace(old, new)));
        let plugin = format!("--plugins={}", temporal().join("libpenstock_temporal.so").display());
        self.folder.command(&["run", "parent.yaml", &plugin, "--report=report.json"])
    }

    fn run(&self, changes: &[(&str, &str)]) -> Ran {
        feed(&mut self.command(changes), Vec::new())
    }

    /// Starts the parent, and returns when the second partition is loaded and held, with the process that holds it.
    fn start_held(&self, lost_after: &str) -> (Group, String) {
        self.folder.write("hold", "");
        let mut parent = Group::start(&mut self.command(&[("held: 0", "held: 2"), ("60s", lost_after)]));
        wait_for("the second item", || {
            assert!(parent.0.try_wait().unwrap().is_none(), "{}", parent.ran().stderr);
            self.folder.path("holder").exists()
        });
        (parent, self.folder.read("holder").trim().into())
    }

    fn release(&self) {
        std::fs::remove_file(self.folder.path("hold")).unwrap();
    }

    fn report(&self) -> Value {
        serde_json::from_str(&self.folder.read("report.json")).unwrap()
    }

    #[track_caller]
    fn assert_each_row_once(&self) {
        assert_eq!(self.db.rows("select count(*), count(distinct id) from t"), [format!("{ROWS}|{ROWS}")]);
        assert_eq!(self.db.rows("select part from notes order by 1"), ["1", "2", "3", "4"]);
        assert_eq!(self.report()["variables"]["total"], ROWS.to_string());
        assert_eq!(self.report()["tasks"]["each/far/load"]["paths"][0]["rows"], ROWS);
    }
}

/// The fields of a live process's status that follow its name.
fn status_of(process: &str) -> Option<Vec<String>> {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields: Vec<String> = status.rsplit_once(") ")?.1.split(' ').map(Into::into).collect();
    (fields[0] != "Z").then_some(fields)
}

fn items_run_on_workers_and_come_back(site: Site) {
    site.run(&[]).expect(0, &[]);
    site.assert_each_row_once();
    assert_eq!(site.report()["tasks"]["each/far/load"]["runs"], 4);
    // Another run is other work.
    site.run(&[]).expect(0, &[]);
    assert_eq!(site.db.rows("select count(*) from notes"), ["8"]);
}

fn a_worker_that_ends_mid_item_repeats_no_row(site: Site, signal: &str) {
    let (mut parent, holder) = site.start_held("8s");
    let group = status_of(&holder).unwrap()[2].clone();
    site.workers.iter().find(|worker| worker.0.id().to_string() == group).unwrap().signal(signal);
    wait_for("the run on the worker to end", || status_of(&holder).is_none());
    site.release();
    parent.ran().expect(0, &["attempts", "resuming from the checkpoint"]);
    site.assert_each_row_once();
}

fn a_parent_that_is_killed_takes_up_its_jobs_again(site: Site) {
    let parent = site.start_held("60s");
    wait_for("an item to end", || site.folder.read("parent.checkpoint").contains("User::total"));
    drop(parent);
    site.release();
    site.run(&[("held: 0", "held: 2")]).expect(0, &["resuming from the checkpoint"]);
    site.assert_each_row_once();
}

fn cancelling_reaches_the_worker(site: Site) {
    let (mut parent, holder) = site.start_held("60s");
    parent.signal("TERM");
    parent.ran().expect(3, &[]);
    wait_for("the run on the worker to end", || status_of(&holder).is_none());
    site.release();
    site.run(&[("held: 0", "held: 2")]).expect(0, &[]);
    site.assert_each_row_once();
}

fn errors_and_long_logs_come_back(site: Site) {
    let one = [("to: 4", "to: 1"), ("checkpoint: {path: parent.checkpoint}", "")];
    site.folder.write("bad.csv", format!("id\nforty\n{}", "1\n".repeat(20)));
    site.run(&[one[0], one[1], ("held: 0", "file: bad.csv")]).expect(1, &["line 2", "forty", "each/far/load / read"]);
    assert_eq!(site.report()["tasks"]["each/far/load"]["result"], "failure");
    site.run(&[one[0], one[1], ("{rows: rows}", "{rows: length}")]).expect(1, &["stays on the worker"]);
    let logged = site.run(&[one[0], one[1], ("held: 0", "chatter: 8")]).expect(0, &[]).stderr;
    assert!(logged.len() > 2_500_000, "{}", logged.len());
}

fn what_is_not_accepted_does_not_run(site: Site) {
    let once = [("checkpoint: {path: parent.checkpoint}", ""), ("lost_after: 60s", "attempts: 1")];
    let run = |change| site.run(&[once[0], once[1], change]);
    site.folder.penstock(&["deploy", "child.yaml", "--out=deployments/unsigned.deploy"]).expect(0, &[]);
    run(("child.deploy", "unsigned.deploy")).expect(1, &["signed by nobody"]);
    run(("deployments/child.deploy", "child.yaml")).expect(1, &["no deployment with the SHA-256"]);
    let secret = [
        ("total: {", "word: {type: string, value: abc, sensitive: true}, total: {"),
        ("held: 0", "file: {expr: '@word'}"),
    ];
    site.run(&secret).expect(5, &["takes no secret"]);
    run(("queue: ", "wait: 1s, queue: nobody-")).expect(1, &["has no worker"]);
    assert_eq!(site.db.rows("select count(*) from t"), ["0"]);
}

/// `client` is Temporal's command, for the site's server. The job has been done, so its stored outcome is the answer.
fn a_job_and_an_outcome_of_the_first_release_are_read(site: Site, mut client: Command) {
    let stored = |name: &str| std::fs::read(repository().join("tests/stored/v1").join(name)).unwrap();
    site.folder.write("deployments/files.deploy", stored("files.deploy"));
    site.folder.write("shared/af2bdbe1aa9b6ec1e2ade1d694f41fc7/outcome.json", stored("outcome.json"));
    client.args(["workflow", "execute", "--type=penstock-job", "--task-queue=stored", "--output=json", "--input"]);
    let ran = Ran::from(client.arg(String::from_utf8(stored("job.json")).unwrap()).output().unwrap()).expect(0, &[]);
    let (answer, outcome): (Value, Value) =
        (serde_json::from_str(&ran.stdout).unwrap(), serde_json::from_slice(&stored("outcome.json")).unwrap());
    assert_eq!(answer["result"]["inline"]["report"]["variables"], outcome["report"]["variables"]);
}

/// One test, so that one server serves them all and ends with them.
#[test]
fn packages_run_on_workers() {
    temporal();
    let program = tool("temporal");
    let server = Server::start(|port| {
        let mut server = Command::new(&program);
        server.args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &port.to_string()]);
        server.args(["--metrics-port", &free_port().to_string()]).env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
        server
    });
    let client = || {
        let mut client = Command::new(&program);
        client.env("TEMPORAL_ADDRESS", format!("127.0.0.1:{}", server.port));
        client
    };
    wait_for("the namespace", || client().args(["workflow", "list"]).output().unwrap().status.success());
    items_run_on_workers_and_come_back(Site::new(&server, "plain"));
    for signal in ["KILL", "TERM"] {
        a_worker_that_ends_mid_item_repeats_no_row(Site::new(&server, signal), signal);
    }
    a_parent_that_is_killed_takes_up_its_jobs_again(Site::new(&server, "parent-killed"));
    cancelling_reaches_the_worker(Site::new(&server, "cancelled"));
    errors_and_long_logs_come_back(Site::new(&server, "errors"));
    what_is_not_accepted_does_not_run(Site::new(&server, "refused"));
    a_job_and_an_outcome_of_the_first_release_are_read(Site::new(&server, "stored"), client());
}
