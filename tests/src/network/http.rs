use serde_json::{Value, json};

use super::site::{READ, Site, noise};

const SCRIPT: &str = "http_server.py";

fn http(scheme: &str, port: u16, more: &str) -> String {
    format!("{{use: http, with: {{url: '{scheme}://127.0.0.1:{port}', {more}}}}}")
}

fn request(with: &str) -> String {
    format!("{{use: http-request, with: {{connection: far, {with}}}}}")
}

/// What the server has been asked, in order.
fn requests(site: &Site) -> Vec<Value> {
    let texts = (1..).map_while(|number| std::fs::read(site.far.path(&format!("request-{number}.json"))).ok());
    texts.map(|text| serde_json::from_slice(&text).unwrap()).collect()
}

#[test]
fn files_are_read_written_and_moved() {
    let site = Site::with_certificates();
    let server = site.fill().serve(SCRIPT, &["--tls", "server.pem", "--basic", "etl:open sesame", "--no-head"]);
    let connection = http("https", server.port, "user: etl, password: open sesame, ca_file: ca.crt");
    site.load(&connection, "far://in/b é + 50%.csv", "far://in/c.txt", "replace").expect(0, &[]);
    site.load(&connection, "far://in/a.csv", "far://in/c.txt", "append").expect(0, &[]);
    site.load(&connection, "far://in/a.csv", "far://in/c.txt", "fail").expect(1, &["c.txt"]);
    assert_eq!(site.far.read("files/in/c.txt"), "id\n2\n1\n");
    site.load(&connection, "far://in/a.csv", "far://new/a.csv", "append").expect(0, &[]);
    assert_eq!(site.far.read("files/new/a.csv"), "id\n1\n");

    let moving = "{use: file-system, with: {operation: move, from: 'far://in/e.csv', to: 'far://done/e.csv'}}";
    site.run(&connection, moving).expect(0, &[]);
    assert_eq!(site.far.read("files/done/e.csv"), "id\n5\n");
    assert!(!site.far.path("files/in/e.csv").exists());

    site.load(&connection, "far://in/a.csv?sig=a%2F+b", "signed.csv", "replace").expect(0, &[]);
    assert_eq!(requests(&site).last().unwrap()["target"], "/in/a.csv?sig=a%2F+b");

    site.carries_bytes(&connection, 2_000_000);
    site.copy(&connection, "far://none.csv", "none.csv").expect(1, &["none.csv", "does not exist"]);
    site.load(&connection, "far://in/*.csv", "all.csv", "replace").expect(1, &["HTTP cannot list a folder"]);
    site.run(&connection.replace("open", "shut"), READ).expect(1, &["401 Unauthorized", "check `user`"]);
}

#[test]
fn certificates_are_checked_both_ways() {
    let site = Site::with_certificates();
    site.far.write("files/a.csv", "a");
    let misnamed = site.serve(SCRIPT, &["--tls", "other.pem"]);
    site.run(&http("https", misnamed.port, "ca_file: ca.crt"), READ).expect(1, &["is not trusted", "other.test"]);

    let server = site.serve(SCRIPT, &["--tls", "server.pem", "--client-ca", "ca.pem"]);
    let run = |more: &str| site.run(&http("https", server.port, more), READ);
    let identity = |key| format!("ca_file: ca.crt, client_certificate: client.crt, client_key: {{file: {key}}}");
    run("").expect(1, &[&format!("the certificate of 127.0.0.1:{} is not trusted", server.port), "`ca_file`"]);
    run("ca_file: ca.key").expect(1, &["holds no readable certificate"]);
    run("ca_file: ca.crt").expect(1, &[&format!("127.0.0.1:{}", server.port)]);
    run(&identity("other.key")).expect(1, &["`client_key` does not go with `client_certificate`"]);
    assert_eq!(requests(&site).len(), 0);
    run(&identity("client.key")).expect(0, &[]);
    assert_eq!(site.near.read("got.csv"), "a");
}

#[test]
fn a_request_carries_the_token_and_headers() {
    let site = Site::new();
    let server = site.serve(SCRIPT, &["--bearer", "sesame"]);
    let connection = http("http", server.port, "token: sesame, headers: {X-Team: etl, X-Mode: slow}");
    let echo = "method: POST, path: echo, query: {q: a&b}, headers: {X-Mode: fast}, body: hello, to: answer";
    site.run(&connection, &request(echo)).expect(0, &[]);
    assert_eq!(site.near.read("answer"), "hello");
    let seen = &requests(&site)[0];
    assert_eq!(
        json!([seen["target"], seen["headers"]["x-team"], seen["headers"]["x-mode"]]),
        json!(["/echo?q=a%26b", "etl", "fast"])
    );
    site.run(&connection, &request("path: bytes/67108865, to: answer")).expect(1, &["is over 64 MiB"]);
}

#[test]
fn redirects_keep_secrets_at_the_origin() {
    let (site, elsewhere) = (Site::with_certificates(), Site::new());
    site.far.write("files/a.csv", "here");
    elsewhere.far.write("files/a.csv", "there");
    let (server, other) = (site.serve(SCRIPT, &["--bearer", "sesame"]), elsewhere.serve(SCRIPT, &[]));
    let connection = http("http", server.port, "token: sesame, headers: {X-Key: one}");
    let follow = |connection: &str, to: &str| {
        site.run(
            connection,
            &request(&format!("path: redirect, query: {{to: '{to}'}}, headers: {{X-Own: two}}, to: got")),
        )
    };
    follow(&connection, "/a.csv").expect(0, &[]);
    assert_eq!(site.near.read("got"), "here");
    let away = format!("http://127.0.0.1:{}/a.csv", other.port);
    follow(&connection, &away).expect(0, &[]);
    assert_eq!(site.near.read("got"), "there");
    let names: Vec<_> = requests(&elsewhere)[0]["headers"].as_object().unwrap().keys().cloned().collect();
    assert!(!names.iter().any(|name| name == "authorization" || name.starts_with("x-")), "{names:?}");
    site.run(&connection, &request("path: redirect")).expect(1, &["redirects more than 5 times"]);

    let secure = site.serve(SCRIPT, &["--tls", "server.pem"]);
    follow(&http("https", secure.port, "ca_file: ca.crt"), &away).expect(1, &["which has no TLS"]);
    assert_eq!(requests(&elsewhere).len(), 1);
}

#[test]
fn a_proxy_comes_only_from_the_property() {
    let (site, between) = (Site::new(), Site::new());
    let (server, proxy) = (site.serve(SCRIPT, &[]), between.serve(SCRIPT, &[]));
    let address = format!("http://127.0.0.1:{}", proxy.port);
    site.run(&http("http", server.port, ""), &request("path: echo")).expect(0, &[]);
    let mut command = site.near.command(&["run", "package.yaml"]);
    command.env("ALL_PROXY", &address).env("HTTP_PROXY", &address).env_remove("NO_PROXY").env_remove("no_proxy");
    assert!(command.output().unwrap().status.success());
    assert_eq!(requests(&between).len(), 0);

    let through = format!("proxy: '{address}', proxy_user: etl, proxy_password: sesame");
    site.run(&http("http", server.port, &through), &request("path: echo")).expect(0, &[]);
    assert_eq!(requests(&between)[0]["headers"]["proxy-authorization"], "Basic ZXRsOnNlc2FtZQ==");
    assert_eq!(requests(&site).len(), 3);
}

#[test]
fn a_slow_transfer_ends_and_a_cut_one_leaves_no_partial_file() {
    let site = Site::new();
    site.far.write("files/large", noise(1_000_000)).write("files/kept", "old");
    let server = site.serve(SCRIPT, &[]);
    let connection = http("http", server.port, "");
    site.loses_nothing_to_a_cut(&connection, "far://cut/large");
    site.copy(&http("http", server.port, "timeout: 1500ms"), "far://slow/large", "large").expect(0, &[]);
    assert!(std::fs::read(site.near.path("large")).unwrap() == noise(1_000_000));
    site.copy(&connection, "large", "far://cut/kept").expect(1, &["closed the connection too early"]);
    assert_eq!(site.far.read("files/kept"), "old");
}

#[test]
fn dead_ports_are_explained() {
    for scheme in ["http", "https"] {
        Site::new().explains_dead_ports(READ, |port| http(scheme, port, "timeout: 300ms"));
    }
}
