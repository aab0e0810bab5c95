use std::process::Command;

use super::site::{Site, noise};
use crate::folder::tool;
use crate::server::Server;

/// `open sesame`, as Base64.
pub const KEY: &str = "b3BlbiBzZXNhbWU=";

/// An account with the container `data`.
pub struct Azurite(Server);

impl Azurite {
    pub fn start() -> Self {
        let mut command = Command::new(tool("node"));
        command.arg(tool("azurite") + "/dist/src/blob/main.js");
        command.args(["--inMemoryPersistence", "--disableTelemetry", "--blobHost", "127.0.0.1", "--blobPort"]);
        let own = Self(Server::start(|port| {
            command.arg(port.to_string()).env("AZURITE_ACCOUNTS", format!("etl:{KEY}"));
            command
        }));
        let make = "{use: file-system, with: {operation: make_folder, path: 'far://data'}}";
        Site::new().run(&own.connection(KEY), make).expect(0, &[]);
        own
    }

    pub fn settings(&self, key: &str) -> String {
        settings(self.0.port, key)
    }

    fn connection(&self, key: &str) -> String {
        format!("{{use: azure-blob, with: {{{}}}}}", self.settings(key))
    }
}

fn settings(port: u16, key: &str) -> String {
    format!("connection_string: 'AccountName=etl;AccountKey={key};BlobEndpoint=http://127.0.0.1:{port}/etl'")
}

#[test]
fn an_account_works_as_a_folder() {
    let (site, azurite) = (Site::new(), Azurite::start());
    let connection = azurite.connection(KEY);
    let task = |with: &str| site.run(&connection, &format!("{{use: file-system, with: {{{with}}}}}"));
    site.near.write("in/a.csv", "id\n1\n").write("in/b é + 50%.csv", "id\n2\n").write("in/deep/c.csv", "id\n3\n");
    task("operation: copy, from: 'in/*', to: 'far://data/in/', recursive: true").expect(0, &[]);
    task("operation: move, from: 'far://data/in/deep/*', to: 'far://data/in/'").expect(0, &[]);
    site.load(&connection, "far://data/in/*.csv", "all.csv", "replace").expect(0, &[]);
    assert_eq!(site.near.read("all.csv"), "id\n1\n2\n3\n");

    // Nothing, and a byte more than fits in one block.
    for bytes in [Vec::new(), noise((16 << 20) + 1)] {
        site.near.write("noise", &bytes);
        site.copy(&connection, "noise", "far://data/noise").expect(0, &[]);
        site.copy(&connection, "far://data/noise", "back").expect(0, &[]);
        assert!(std::fs::read(site.near.path("back")).unwrap() == bytes);
    }
    let denied = site.copy(&azurite.connection("c2h1dA=="), "far://data/noise", "back").expect(1, &["network.denied"]);
    assert!(!denied.stderr.contains("c2h1dA"));
    site.copy(&connection, "noise", "far://noise").expect(1, &["container"]);
    task("operation: delete, path: 'far://data/in', recursive: true").expect(0, &[]);
    site.copy(&connection, "far://data/in/a.csv", "back").expect(1, &["a.csv", "does not exist"]);
}

#[test]
fn dead_ports_are_explained() {
    let read = "{use: file-system, with: {operation: copy, from: 'far://data/a.csv', to: got.csv}}";
    let connection = |port| format!("{{use: azure-blob, with: {{{}, timeout: 300ms}}}}", settings(port, KEY));
    Site::new().explains_dead_ports(read, connection);
}
