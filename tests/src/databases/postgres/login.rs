//! Reaching a server: TLS, passwords and sockets.

use std::net::TcpListener;
use std::process::Command;

use super::{await_sessions, execute, folder_with, run};
use crate::databases::servers::{Db, Postgres};
use crate::folder::{Folder, Ran, tool};
use crate::server::free_port;

const NEEDS_TLS: &str = "select 1 / ssl::int from pg_stat_ssl where pid = pg_backend_pid()";

fn connect(with: &str, sql: &str) -> Ran {
    run(&folder_with(&format!("{{use: postgres, with: {{{with}}}}}"), &execute(sql)))
}

/// Makes `NAME.crt` and `NAME.key`: an authority's, unless `ca` signs it.
fn certify(folder: &Folder, name: &str, subject: &str, is_signed: bool) {
    let mut openssl = Command::new(tool("openssl"));
    openssl.args("req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(' '));
    openssl.args([
        "-subj",
        &format!("/CN={subject}"),
        "-keyout",
        &format!("{name}.key"),
        "-out",
        &format!("{name}.crt"),
    ]);
    if is_signed {
        openssl.args("-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext".split(' '));
        openssl.arg(format!("subjectAltName=DNS:{subject}"));
    }
    Ran::from(openssl.current_dir(folder.path("")).output().unwrap()).expect(0, &[]);
}

#[test]
fn tls_checks_the_chain_and_the_name() {
    let files = Folder::new();
    certify(&files, "ca", "authority", false);
    certify(&files, "other", "stranger", false);
    certify(&files, "server", "localhost", true);
    certify(&files, "client", "holder", true);
    files.write("postgresql.auto.conf", "ssl = on\nssl_ca_file = 'ca.crt'\n");
    files.write("pg_hba.conf", "local all all trust\nhostssl all holder all cert\nhost all penstock all trust\n");
    let server = Postgres::start_with(Some(&files.path("")));
    let db = server.database();
    db.run("create role holder login");
    let (by_address, by_name) = (db.url(), db.url().replace("127.0.0.1", "localhost"));
    let (ca, other) = (files.path("ca.crt"), files.path("other.crt"));

    let trusted = format!("url: '{by_name}', ca_file: {ca:?}");
    connect(&trusted, NEEDS_TLS).expect(0, &[]);
    connect(&format!("url: '{by_name}?sslmode=verify-full&sslrootcert={}'", ca.display()), NEEDS_TLS).expect(0, &[]);
    connect(&format!("url: '{by_address}', ca_file: {ca:?}"), "select")
        .expect(1, &["not trusted", "not valid for name"]);
    connect(&format!("url: '{by_address}', ca_file: {ca:?}, sslmode: verify-ca"), NEEDS_TLS).expect(0, &[]);
    for mode in ["verify-full", "verify-ca", "require"] {
        connect(&format!("url: '{by_name}', ca_file: {other:?}, sslmode: {mode}"), "select")
            .expect(1, &["no known authority", "ca_file"]);
    }
    connect(&format!("url: '{by_name}?sslmode=verify-full'"), "select").expect(1, &["no known authority"]);
    connect(&format!("url: '{by_name}?sslmode=require'"), NEEDS_TLS).expect(0, &[]);
    connect(&format!("url: '{by_name}?sslmode=disable'"), NEEDS_TLS).expect(1, &["division by zero"]);

    let holder = trusted.replace("penstock@", "holder@");
    connect(&holder, "select").expect(1, &["certificate"]);
    let (certificate, key) = (files.path("client.crt"), files.path("client.key"));
    connect(&format!("{holder}, client_certificate: {certificate:?}, client_key: {{file: {key:?}}}"), NEEDS_TLS)
        .expect(0, &[]);

    // A request to cancel makes its own handshake.
    let sleeper = execute("select pg_sleep(600)") + "\ntimeout: 2s";
    run(&folder_with(&format!("{{use: postgres, with: {{{trusted}}}}}"), &sleeper)).expect(1, &["time"]);
    await_sessions(&db, "true", 0);
}

#[test]
fn a_server_without_tls_is_refused_where_tls_is_asked_for() {
    let url = Db::postgres().url();
    connect(&format!("url: '{url}', sslmode: require"), "select").expect(1, &["does not offer TLS", "sslmode"]);
}

#[test]
fn a_password_is_checked_and_never_shown() {
    let files = Folder::new();
    files.write("pg_hba.conf", "local all all trust\nhost all penstock all trust\nhost all all all scram-sha-256\n");
    let server = Postgres::start_with(Some(&files.path("")));
    let db = server.database();
    db.run("create role guest login password 'hush/é@1'");
    let url = |login: &str| format!("url: '{}'", db.url().replace("penstock@", &format!("{login}@")));
    connect(&url("guest:hush%2F%C3%A9%401"), "select").expect(0, &[]);
    connect(&(url("guest:old") + ", password: 'hush/é@1'"), "select").expect(0, &[]);
    connect(&url("guest"), "select").expect(1, &["asks for a password"]);
    for (login, exit, why) in [("guest:hush", 1, "password authentication failed"), ("guest:hush?hush", 5, "`url`")] {
        let ran = connect(&url(login), "select").expect(exit, &[why]);
        assert!(!ran.stderr.contains("hush"), "{}", ran.stderr);
    }
}

#[test]
fn a_socket_is_named_by_its_folder() {
    let db = Db::postgres();
    let folder = db.rows("show unix_socket_directories").remove(0);
    connect(&format!("url: '{}?host={folder}'", db.url()), "select 1 / (inet_client_addr() is null)::int")
        .expect(0, &[]);
}

#[test]
fn a_server_that_is_absent_or_silent_is_an_error() {
    let port = free_port();
    connect(&format!("url: 'postgres://u@127.0.0.1:{port}'"), "select")
        .expect(1, &[&format!("127.0.0.1:{port}"), "refused"]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    connect(&format!("url: 'postgres://u@{}', connect_timeout: 1s", silent.local_addr().unwrap()), "select")
        .expect(1, &["no answer within 1s"]);
}
