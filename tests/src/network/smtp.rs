use serde_json::{Value, json};

use super::site::Site;

const SCRIPT: &str = "smtp_server.py";
const SEND: &str = r#"{use: send-mail, with: {connection: far, to: ops@b.test, subject: Done, body: "one\n.\ntwo"}}"#;

fn smtp(port: u16, more: &str) -> String {
    format!("{{use: smtp, with: {{host: 127.0.0.1, port: {port}, from: etl@a.test, {more}}}}}")
}

fn envelope(site: &Site, number: u32) -> Value {
    serde_json::from_str(&site.far.read(&format!("mail-{number}.json"))).unwrap()
}

#[test]
fn starttls_takes_a_password_or_a_token() {
    let site = Site::with_certificates();
    let server = site.serve(SCRIPT, &["--starttls", "server.pem", "--login", "etl:sesame"]);
    let send = |more: &str| site.run(&smtp(server.port, more), SEND);
    for (number, secret) in [(1, "password"), (2, "token")] {
        send(&format!("ca_file: ca.crt, user: etl, {secret}: shut-sesame"))
            .expect(1, &[&format!("127.0.0.1:{} refused the login of etl", server.port), &format!("`{secret}`")]);
        send(&format!("ca_file: ca.crt, user: etl, {secret}: sesame")).expect(0, &[]);
        assert_eq!(
            envelope(&site, number),
            json!({"from": "etl@a.test", "to": ["ops@b.test"], "user": "etl", "tls": true})
        );
    }
    send("user: etl, password: sesame").expect(1, &["no known authority has signed it", "`ca_file`"]);
    send("ca_file: ca.crt").expect(1, &["530", "check `tls` and `user`"]);
    send("tls: none, user: etl, password: sesame").expect(1, &["offers no login by password"]);
}

#[test]
fn implicit_tls_works_with_the_older_login() {
    let site = Site::with_certificates();
    let server = site.serve(SCRIPT, &["--tls", "server.pem", "--login", "etl:sesame", "--without", "PLAIN"]);
    site.run(&smtp(server.port, "tls: implicit, ca_file: ca.crt, user: etl, password: sesame"), SEND).expect(0, &[]);
    assert_eq!(envelope(&site, 1)["user"], "etl");
}

#[test]
fn mail_goes_to_everyone_or_no_one() {
    let site = Site::new();
    let server = site.serve(SCRIPT, &[]);
    let plain = smtp(server.port, "tls: none");
    site.run(&smtp(server.port, ""), SEND).expect(1, &["does not offer STARTTLS", "tls: none"]);
    site.run(&plain, &SEND.replace("ops@b.test", "[ops@b.test, refused@b.test]"))
        .expect(1, &["refused the recipient refused@b.test: 550 5.1.1 No such mailbox"]);
    site.run(&plain.replace("etl@", "cut@"), SEND).expect(1, &["closed the connection too early", "send it twice"]);
    assert_eq!(site.far.names(), [""; 0]);

    site.run(&plain, &format!("{{tasks: {{first: {SEND}, second: {{after: [first], {}}}}}", &SEND[1..])).expect(0, &[]);
    assert!(site.far.read("mail-2.eml").contains("one\r\n.\r\ntwo"));
}

#[test]
fn dead_ports_are_explained() {
    for tls in ["starttls", "implicit"] {
        Site::new().explains_dead_ports(SEND, |port| smtp(port, &format!("tls: {tls}, timeout: 300ms")));
    }
}
