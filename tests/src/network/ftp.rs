use super::site::{READ, Site, noise};

const SCRIPT: &str = "ftp_server.py";

fn ftp(port: u16, more: &str) -> String {
    format!("{{use: ftp, with: {{host: 127.0.0.1, port: {port}, {more}}}}}")
}

fn as_etl(port: u16, more: &str) -> String {
    ftp(port, &format!("user: etl, password: open sesame, {more}"))
}

#[test]
fn explicit_tls_is_the_default() {
    let site = Site::with_certificates();
    let server = site.fill().serve(SCRIPT, &["--tls", "server.pem"]);
    let connection = as_etl(server.port, "ca_file: ca.crt");
    site.works_as_a_folder(&connection);
    site.carries_bytes(&connection, 1_000_000);
    site.run(&as_etl(server.port, ""), READ).expect(1, &["no known authority has signed it", "`ca_file`"]);
    site.run(&as_etl(server.port, "tls: none"), READ).expect(1, &["refused the login of etl", "TLS required"]);
    site.run(&as_etl(server.port, "tls: implicit"), READ).expect(1, &["TLS from the first byte"]);
}

#[test]
fn implicit_tls_carries_files() {
    let site = Site::with_certificates();
    let server = site.serve(SCRIPT, &["--tls", "server.pem", "--implicit"]);
    site.carries_bytes(&as_etl(server.port, "tls: implicit, ca_file: ca.crt"), 300_000);
}

#[test]
fn an_old_server_behind_nat_works_as_a_folder() {
    let site = Site::new();
    let server = site.fill().serve(SCRIPT, &["--no-replace", "--masquerade", "--without", "MLSD", "MLST", "OPTS"]);
    site.works_as_a_folder(&as_etl(server.port, "tls: none"));
}

#[test]
fn a_server_without_sizes_works_as_a_folder() {
    let site = Site::new();
    let server = site.fill().serve(SCRIPT, &["--without", "MLSD", "MLST", "SIZE", "MDTM"]);
    site.works_as_a_folder(&as_etl(server.port, "tls: none"));
}

#[test]
fn logins_and_roots_are_checked() {
    let site = Site::new();
    let server = site.fill().serve(SCRIPT, &[]);
    let (port, anonymous) = (server.port, ftp(server.port, "tls: none, root: /in"));
    site.load(&anonymous, "far://deep/*.csv", "got.csv", "replace").expect(0, &[]);
    assert_eq!(site.near.read("got.csv"), "id\n4\n");
    site.copy(&anonymous, "got.csv", "far://new.csv").expect(1, &["refused to store", "550"]);
    site.run(&as_etl(port, ""), READ).expect(1, &["does not offer TLS", "tls: none"]);
    site.run(&as_etl(port, "tls: none, root: nowhere"), READ).expect(1, &["refused to enter nowhere"]);
    site.run(&ftp(port, "tls: none, user: etl, password: shut sesame"), READ)
        .expect(1, &[&format!("127.0.0.1:{port} refused the login of etl: 530")]);
}

#[test]
fn a_cut_transfer_leaves_no_partial_file() {
    let site = Site::new();
    site.far.write("files/large", noise(1_000_000)).write("files/kept", "old");
    let server = site.serve(SCRIPT, &["--cut"]);
    let connection = as_etl(server.port, "tls: none");
    site.loses_nothing_to_a_cut(&connection, "far://large");
    site.near.write("large", noise(1_000_000));
    site.copy(&connection, "large", "far://kept").expect(1, &["closed the connection too early"]);
    assert_eq!(site.far.read("files/kept"), "old");
    assert_eq!(site.listing(""), ["kept", "large"]);
}

#[test]
fn dead_ports_are_explained() {
    for tls in ["explicit", "implicit"] {
        Site::new().explains_dead_ports(READ, |port| as_etl(port, &format!("tls: {tls}, timeout: 300ms")));
    }
}
