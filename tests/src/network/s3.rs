use super::site::{READ, Site, noise};

const SCRIPT: &str = "s3_server.py";
const KEYS: &str = "access_key: test-key, secret_key: open sesame";
/// A byte more than fits in one request.
const TWO_PARTS: usize = (16 << 20) + 1;

fn s3(scheme: &str, port: u16, more: &str) -> String {
    format!("{{use: s3, with: {{endpoint: '{scheme}://127.0.0.1:{port}', bucket: data, {more}}}}}")
}

#[test]
fn a_bucket_works_as_a_folder() {
    let site = Site::with_certificates();
    site.fill().far.write("files/in/public/p.txt", "open");
    let server = site.serve(SCRIPT, &["--tls", "server.pem"]);
    let with = |more: &str| s3("https", server.port, &format!("ca_file: ca.crt, {more}"));

    site.copy(&with("prefix: /in/public/"), "far://p.txt", "p.txt").expect(0, &[]);
    assert_eq!(site.near.read("p.txt"), "open");
    for (properties, cause) in [
        ("", "AccessDenied"),
        ("access_key: test-key, secret_key: shut sesame", "SignatureDoesNotMatch"),
        (&format!("{KEYS}, session_token: stale"), "InvalidToken"),
    ] {
        site.run(&with(properties), READ).expect(1, &[&format!("127.0.0.1:{} refused", server.port), cause]);
    }
    site.run(&with(KEYS).replace("data", "lost"), READ).expect(1, &["NoSuchBucket", "check `bucket`"]);
    site.run(&s3("https", server.port, KEYS), READ).expect(1, &["no known authority has signed it"]);

    let connection = with(&format!("{KEYS}, session_token: test-token"));
    site.run(&connection, "{use: file-system, with: {operation: delete, path: 'far://in/public/p.txt'}}")
        .expect(0, &[]);
    site.works_as_a_folder(&connection);
    site.copy(&connection, "p.txt", "far://busy").expect(0, &[]);
    assert_eq!(site.far.read("files/busy"), "open");
}

#[test]
fn large_files_go_in_parts_and_a_cut_leaves_none() {
    let site = Site::new();
    site.far.write("files/cut-large", noise(1_000_000)).write("files/cut-kept", "old");
    let server = site.serve(SCRIPT, &[]);
    let connection = s3("http", server.port, KEYS);
    site.carries_bytes(&connection, TWO_PARTS);
    assert_eq!(site.far.read("uploads"), "1 begun, 0 open");

    site.loses_nothing_to_a_cut(&connection, "far://cut-large");
    site.near.write("small", noise(1000));
    for source in ["small", "noise"] {
        site.copy(&connection, source, "far://cut-kept").expect(1, &["closed the connection too early"]);
    }
    assert_eq!(site.far.read("uploads"), "2 begun, 0 open");
    assert_eq!(site.far.read("files/cut-kept"), "old");
}

#[test]
fn dead_ports_are_explained() {
    Site::new().explains_dead_ports(READ, |port| s3("http", port, &format!("{KEYS}, timeout: 300ms")));
}
