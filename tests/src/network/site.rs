//! A server, its files, and a folder from which packages use it as the connection `far`.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::folder::{Folder, Ran, tool};
use crate::server::Server;

pub struct Site {
    pub near: Folder,
    /// The server's files are in `files`.
    pub far: Folder,
}

pub const READ: &str = "{use: file-system, with: {operation: copy, from: 'far://a.csv', to: got.csv}}";

impl Site {
    pub fn new() -> Self {
        Self { near: Folder::new(), far: Folder::new() }
    }

    /// Makes the authority `ca.pem`, and from it `server.pem`, `other.pem` (for another name) and
    /// `client.pem`, each with its key.
    pub fn with_certificates() -> Self {
        let (site, openssl) = (Self::new(), tool("openssl"));
        let make = |name: &str, more: &str| {
            let arguments = format!(
                "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name} \
                 -keyout {name}.key -out {name}.crt {more}"
            );
            let mut command = Command::new(&openssl);
            command.args(arguments.split_whitespace()).current_dir(site.near.path(""));
            Ran::from(command.output().unwrap()).expect(0, &[]);
            let pem = site.near.read(&format!("{name}.crt")) + &site.near.read(&format!("{name}.key"));
            site.near.write(&format!("{name}.pem"), pem);
        };
        make("ca", "");
        for (name, host) in [("server", "IP:127.0.0.1"), ("other", "DNS:other.test"), ("client", "DNS:client.test")] {
            let signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
            make(name, &format!("{signed} -addext subjectAltName={host}"));
        }
        site
    }

    /// Starts a script of `tests/servers`. An option that ends in `.pem` is one of the certificates.
    pub fn serve(&self, script: &str, options: &[&str]) -> Server {
        let text = |path: std::path::PathBuf| path.into_os_string().into_string().unwrap();
        let mut arguments = vec![text(self.far.path(""))];
        for option in options {
            arguments.push(if option.ends_with(".pem") { text(self.near.path(option)) } else { (*option).into() });
        }
        Server::python(script, &arguments.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Runs a package of one task. No message may show the password or a signature.
    pub fn run(&self, connection: &str, task: &str) -> Ran {
        let package = format!(
            "penstock: 1\nconnections:\n  far: {connection}\nvariables:\n  file: {{type: string}}\n  \
             size: {{type: int64}}\n  text: {{type: string}}\ntasks:\n  work: {task}\n"
        );
        let ran = self.near.write("package.yaml", package).penstock(&["run", "package.yaml"]);
        assert!(!ran.stderr.contains("sesame") && !ran.stderr.contains("X-Amz-"), "{}", ran.stderr);
        ran
    }

    pub fn copy(&self, connection: &str, from: &str, to: &str) -> Ran {
        let with = format!("{{operation: copy, from: '{from}', to: '{to}', if_exists: replace}}");
        self.run(connection, &format!("{{use: file-system, with: {with}}}"))
    }

    /// Runs a flow from one flat file to another.
    pub fn load(&self, connection: &str, from: &str, to: &str, if_exists: &str) -> Ran {
        let read = format!("{{use: flat-file-source, with: {{path: '{from}', columns: {{id: int64}}}}}}");
        let save =
            format!("{{use: flat-file-destination, from: read, with: {{path: '{to}', if_exists: {if_exists}}}}}");
        self.run(connection, &format!("{{flow: {{read: {read}, save: {save}}}}}"))
    }

    /// The names in one of the server's folders, hidden ones too.
    pub fn listing(&self, folder: &str) -> Vec<String> {
        let entries = self.far.path("files").join(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The files that [`Site::works_as_a_folder`] starts from.
    pub fn fill(&self) -> &Self {
        for (name, id) in [("a.csv", 1), ("b é + 50%.csv", 2), ("c.txt", 3), ("deep/d.csv", 4), ("e.csv", 5)] {
            self.far.write(&format!("files/in/{name}"), format!("id\n{id}\n"));
        }
        self
    }

    /// What every connection that can list must do.
    pub fn works_as_a_folder(&self, connection: &str) {
        self.load(connection, "far://in/*.csv", "all.csv", "replace").expect(0, &[]);
        assert_eq!(self.near.read("all.csv"), "id\n1\n2\n5\n");

        self.load(connection, "all.csv", "far://in/c.txt", "replace").expect(0, &[]);
        self.load(connection, "far://in/a.csv", "far://in/c.txt", "append").expect(0, &[]);
        assert_eq!(self.far.read("files/in/c.txt"), "id\n1\n2\n5\n1\n");
        self.load(connection, "all.csv", "far://in/c.txt", "fail").expect(1, &["c.txt"]);

        let each = "{use: files, with: {folder: 'far://in', pattern: '*.csv', recursive: true}, \
                    into: {file: relative_path, size: size}}";
        let say = r#"{use: raise-event, with: {event: OnWarning, message: {expr: '@file + "=" + (DT_WSTR,9)@size'}}}"#;
        self.run(connection, &format!("{{foreach: {each}, tasks: {{say: {say}}}}}"))
            .expect(0, &["a.csv=5", "b é + 50%.csv=5", "deep/d.csv=5", "e.csv=5"]);

        let task = |with: &str| self.run(connection, &format!("{{use: file-system, with: {{{with}}}}}")).expect(0, &[]);
        task("operation: make_folder, path: 'far://done/-old ü'");
        task("operation: move, from: 'far://in/*.csv', to: 'far://done/-old ü/'");
        assert_eq!(self.listing("in"), ["c.txt", "deep"]);
        assert_eq!(self.listing("done/-old ü"), ["a.csv", "b é + 50%.csv", "e.csv"]);
        task("operation: delete, path: 'far://done', recursive: true");
        assert_eq!(self.listing(""), ["in"]);

        self.near.write("empty", "");
        self.copy(connection, "empty", "far://empty").expect(0, &[]);
        self.copy(connection, "far://empty", "back").expect(0, &[]);
        assert_eq!(self.near.read("back"), "");
        self.copy(connection, "far://in/none.csv", "none.csv").expect(1, &["none.csv", "does not exist"]);
    }

    /// Sends `length` bytes of every value there and back.
    pub fn carries_bytes(&self, connection: &str, length: usize) {
        let bytes = noise(length);
        self.near.write("noise", &bytes);
        self.copy(connection, "noise", "far://noise").expect(0, &[]);
        self.copy(connection, "far://noise", "back").expect(0, &[]);
        assert!(std::fs::read(self.far.path("files/noise")).unwrap() == bytes);
        assert!(std::fs::read(self.near.path("back")).unwrap() == bytes);
    }

    /// Checks that a download fails, and leaves the old file and nothing else.
    pub fn loses_nothing_to_a_cut(&self, connection: &str, from: &str) {
        self.near.write("old", "old").write("package.yaml", "");
        let before = self.near.names();
        self.copy(connection, from, "old").expect(1, &["the transfer stopped after", "of 1000000 bytes"]);
        assert_eq!((self.near.read("old"), self.near.names()), ("old".into(), before));
    }

    /// Tries a port that refuses, and one that accepts and says nothing. `connection` has a short timeout.
    pub fn explains_dead_ports(&self, task: &str, connection: impl Fn(u16) -> String) {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        // The near end of a connection holds a port that no other test can take, and that nothing listens on.
        let holder = TcpStream::connect(silent.local_addr().unwrap()).unwrap();
        for (socket, cause) in
            [(holder.local_addr(), "refused the connection"), (silent.local_addr(), "did not answer within 300ms")]
        {
            let port = socket.unwrap().port();
            self.run(&connection(port), task).expect(1, &["far", &format!("127.0.0.1:{port} {cause}")]);
        }
    }
}

/// Its period is prime, so that misplaced pieces show.
pub fn noise(length: usize) -> Vec<u8> {
    let period: Vec<_> = (0..257_u32).map(|at| (at * 7) as u8).collect();
    let mut bytes = period.repeat(length / period.len() + 1);
    bytes.truncate(length);
    bytes
}
