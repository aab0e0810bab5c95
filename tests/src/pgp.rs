//! The PGP tasks, against GnuPG in both directions.

use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::process::Command;

use crate::folder::{Folder, Ran, package, tool};

const PASSPHRASE: &str = "open sesame";
const UNLOCK: &str = "private_key_file: ann.key, passphrase: open sesame";
pub const CURVE: [&str; 2] = ["ed25519", "cv25519"];
const IN_2020: [&str; 2] = ["--faked-system-time", "20200101T000000!"];

/// A folder with a keyring of its own, and `plain.csv`.
pub struct Gpg {
    program: PathBuf,
    pub folder: Folder,
}

impl Gpg {
    pub fn new() -> Self {
        let folder = Folder::new();
        std::fs::DirBuilder::new().mode(0o700).create(folder.path("home")).unwrap();
        // The usual count of key derivation takes seconds in a debug build.
        folder.write("home/gpg-agent.conf", "s2k-count 65536\ndisable-scdaemon\n").write(
            "home/gpg.conf",
            "batch\nyes\nno-tty\ndisable-dirmngr\nno-auto-key-locate\ntrust-model always\n\
             pinentry-mode loopback\ns2k-count 65536\n",
        );
        folder.write("plain.csv", (0..3000_u64).map(|id| format!("{id},{}\r\n", id.pow(5))).collect::<String>());
        Self { program: tool("gpg").into(), folder }
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        let mut command = Command::new(&self.program);
        command.env("GNUPGHOME", self.folder.path("home")).env("LC_ALL", "C").current_dir(self.folder.path(""));
        Ran::from(command.args(["--passphrase", PASSPHRASE]).args(arguments).output().unwrap()).expect(0, &[])
    }

    /// Of the primary key, then of each subkey.
    fn fingerprints(&self, name: &str) -> Vec<String> {
        let listing = self.run(&["--with-colons", "--list-keys", &format!("={name}")]).stdout;
        listing.lines().filter_map(|line| Some(line.strip_prefix("fpr")?.trim_matches(':').into())).collect()
    }

    fn id(&self, name: &str, part: usize) -> String {
        self.fingerprints(name)[part][24..].into()
    }

    /// A key made in 2020, with a subkey for encryption.
    pub fn key(&self, name: &str, [primary, subkey]: [&str; 2], life: &str) -> &Self {
        self.run(&[&IN_2020[..], &["--quick-generate-key", name, primary, "sign", life]].concat());
        self.subkey(name, "20200101T000001!", [subkey, "encrypt", "never"])
    }

    fn subkey(&self, name: &str, made: &str, kind: [&str; 3]) -> &Self {
        self.run(&[&["--faked-system-time", made, "--quick-add-key", &self.fingerprints(name)[0]], &kind[..]].concat());
        self.export(name)
    }

    /// Writes the armoured NAME.asc and the binary, private NAME.key.
    fn export(&self, name: &str) -> &Self {
        self.run(&["-o", &format!("{name}.asc"), "--armor", "--export", &format!("={name}")]);
        self.run(&["-o", &format!("{name}.key"), "--export-secret-keys", &format!("={name}")]);
        self
    }

    fn revoke(&self, name: &str) {
        let path = format!("home/openpgp-revocs.d/{}.rev", self.fingerprints(name)[0]);
        self.folder.write("revocation", self.folder.read(&path).replace(":-----BEGIN", "-----BEGIN"));
        self.run(&["--import", "revocation"]);
        self.export(name);
    }

    /// Makes `sealed` from `plain.csv`.
    fn seal(&self, options: &str) {
        self.run(&[&["-o", "sealed"], &options.split(' ').collect::<Vec<_>>()[..], &["plain.csv"]].concat());
    }

    /// Decrypts `sealed`, and gives the status lines.
    fn unseal(&self) -> String {
        let ran = self.run(&["--status-fd", "2", "--decrypt", "sealed"]);
        assert!(ran.stdout == self.folder.read("plain.csv"));
        ran.stderr
    }

    fn task(&self, name: &str, with: &str) -> Ran {
        self.folder.write("package.yaml", package(&format!("use: {name}\nwith: {{{with}}}")));
        self.folder.penstock(&["run", "package.yaml"])
    }

    fn encrypt(&self, with: &str) -> Ran {
        self.task("pgp-encrypt", &format!("from: plain.csv, to: sealed, if_exists: replace, {with}"))
    }

    #[track_caller]
    fn decrypts(&self, with: &str) {
        self.task("pgp-decrypt", &format!("from: sealed, to: opened, {with}")).expect(0, &[]);
        assert!(self.folder.read("opened") == self.folder.read("plain.csv"));
        std::fs::remove_file(self.folder.path("opened")).unwrap();
    }

    #[track_caller]
    fn refuses(&self, with: &str, stderr: &[&str]) {
        let ran = self.task("pgp-decrypt", &format!("from: sealed, to: opened, {with}")).expect(1, stderr);
        assert!(!ran.stderr.contains("open sesame") && !ran.stderr.contains("open barley"), "{}", ran.stderr);
        assert!(self.folder.names().iter().all(|name| !name.contains("opened")));
    }
}

impl Drop for Gpg {
    fn drop(&mut self) {
        let mut gpgconf = Command::new(self.program.with_file_name("gpgconf"));
        gpgconf.env("GNUPGHOME", self.folder.path("home")).args(["--kill", "gpg-agent"]).output().ok();
    }
}

fn both_ways(algorithms: [&str; 2]) {
    let gpg = Gpg::new();
    gpg.key("ann", algorithms, "never");
    gpg.encrypt(&format!("public_keys: ann.asc, armor: true, sign_with: {{{UNLOCK}}}")).expect(0, &[]);
    assert!(gpg.folder.read("sealed").starts_with("-----BEGIN PGP MESSAGE-----\n"));
    let status = gpg.unseal();
    assert!(status.contains(&format!("GOODSIG {}", gpg.id("ann", 0))), "{status}");
    assert!(status.contains(&format!("ENC_TO {}", gpg.id("ann", 1))), "{status}");

    gpg.seal("-r ann --sign --encrypt");
    gpg.decrypts(&format!("{UNLOCK}, signed_by: ann.asc"));
}

#[test]
fn rsa_keys_work_both_ways() {
    both_ways(["rsa2048", "rsa2048"]);
}

#[test]
fn curve25519_keys_work_both_ways() {
    both_ways(CURVE);
}

#[test]
fn a_passphrase_works_both_ways() {
    let gpg = Gpg::new();
    gpg.encrypt("passphrase: open sesame, compress: false").expect(0, &[]);
    gpg.unseal();
    gpg.seal("--symmetric");
    gpg.decrypts("passphrase: open sesame");
    gpg.refuses("passphrase: open barley", &["`passphrase` is wrong"]);
}

#[test]
fn the_forms_that_gpg_writes_are_read() {
    let gpg = Gpg::new();
    gpg.key("ann", CURVE, "never");
    gpg.run(&["-o", "secret.asc", "--armor", "--export-secret-keys"]);
    for form in ["--armor", "-z 0", "--compress-algo bzip2", "--cipher-algo 3DES", "--throw-keyids", "--textmode"] {
        gpg.seal(&format!("{form} -r ann --sign --encrypt"));
        gpg.decrypts("private_key: {file: secret.asc}, passphrase: open sesame, signed_by: ann.asc");
    }
}

#[test]
fn every_recipient_can_decrypt_and_others_learn_who_can() {
    let gpg = Gpg::new();
    gpg.key("ann", CURVE, "never").key("bob", CURVE, "never").key("eve", CURVE, "never");
    gpg.run(&["-o", "ann.bin", "--export", "=ann"]);
    gpg.folder.write("both.asc", format!("\u{feff}{}{}", gpg.folder.read("bob.asc"), gpg.folder.read("ann.asc")));
    for keys in ["[ann.bin, bob.asc]", "both.asc"] {
        gpg.encrypt(&format!("public_keys: {keys}")).expect(0, &[]);
        gpg.decrypts(UNLOCK);
        gpg.decrypts(&UNLOCK.replace("ann", "bob"));
    }
    let wanted = format!("is for the key {} or the key {}", gpg.id("bob", 1), gpg.id("ann", 1));
    gpg.refuses(&UNLOCK.replace("ann", "eve"), &["pgp.wrong_key", &wanted, &gpg.id("eve", 1)]);
    gpg.refuses("passphrase: open sesame", &[&wanted, "there is no `private_key`"]);
    gpg.refuses("private_key_file: ann.key", &["needs its `passphrase`"]);
    gpg.refuses("private_key_file: ann.key, passphrase: open barley", &["is not unlocked by `passphrase`"]);
    gpg.refuses("private_key_file: ann.asc", &["ann.asc holds a public key"]);
}

#[test]
fn the_newest_valid_subkey_is_chosen() {
    let gpg = Gpg::new();
    gpg.key("ann", CURVE, "never").subkey("ann", "20210101T000000!", ["cv25519", "encrypt", "never"]);
    gpg.subkey("ann", "20220101T000000!", ["cv25519", "encrypt", "1y"]);
    gpg.subkey("ann", "20230101T000000!", ["ed25519", "sign", "never"]);
    let chosen = |part| {
        gpg.encrypt(&format!("public_keys: ann.asc, sign_with: {{{UNLOCK}}}")).expect(0, &[]);
        let status = gpg.unseal();
        assert!(status.contains(&format!("ENC_TO {}", gpg.id("ann", part))), "{status}");
        assert!(status.contains(&format!("GOODSIG {}", gpg.id("ann", 4))), "{status}");
    };
    chosen(2);
    gpg.folder.write("commands", "key 2\nrevkey\ny\n0\n\ny\nsave\n");
    gpg.run(&["--command-file", "commands", "--edit-key", "=ann"]);
    gpg.export("ann");
    // A server often holds the subkeys without the primary key.
    gpg.run(&["-o", "ann.key", "--export-secret-subkeys"]);
    chosen(1);
    gpg.decrypts(&format!("{UNLOCK}, signed_by: ann.asc"));
}

#[test]
fn expired_and_revoked_keys_are_refused() {
    let gpg = Gpg::new();
    gpg.key("ann", CURVE, "10d");
    gpg.encrypt("public_keys: ann.asc").expect(1, &["\"ann\" in ann.asc expired on 2020-01-11"]);
    gpg.encrypt(&format!("passphrase: x1y2z3, sign_with: {{{UNLOCK}}}")).expect(1, &["signing key", "expired on"]);
    assert!(!gpg.folder.path("sealed").exists());

    // What it signed while it was valid stays good.
    gpg.seal("--faked-system-time 20200102T000000! -r ann --sign --encrypt");
    gpg.decrypts(&format!("{UNLOCK}, signed_by: ann.asc"));

    gpg.run(&["--quick-set-expire", &gpg.fingerprints("ann")[0], "never"]);
    gpg.export("ann").encrypt(&format!("public_keys: ann.asc, sign_with: {{{UNLOCK}}}")).expect(0, &[]);
    gpg.revoke("ann");
    gpg.encrypt("public_keys: ann.asc").expect(1, &["is revoked"]);
    gpg.refuses(&format!("{UNLOCK}, signed_by: ann.asc"), &["pgp.signature", "is revoked"]);
}

#[test]
fn signed_by_requires_a_good_signature_from_its_keys() {
    let gpg = Gpg::new();
    gpg.key("ann", CURVE, "never").key("bob", CURVE, "never");
    let from_bob = format!("{UNLOCK}, signed_by: bob.asc");
    gpg.seal("-r ann --encrypt");
    gpg.refuses(&from_bob, &["is not signed"]);
    gpg.seal("-r ann -u ann --sign --encrypt");
    gpg.refuses(&from_bob, &[&format!("signed by {}, which is not in `signed_by`", gpg.id("ann", 0))]);
    gpg.seal("-r ann -u ann -u bob --sign --encrypt");
    gpg.decrypts(&from_bob);

    gpg.seal("-z 0 -u bob --sign");
    gpg.refuses(&from_bob, &["is not encrypted"]);
    let mut signed = std::fs::read(gpg.folder.path("sealed")).unwrap();
    signed[1000] ^= 1;
    gpg.folder.write("altered", signed);
    gpg.run(&["-o", "sealed", "-z", "0", "--no-literal", "-r", "ann", "--encrypt", "altered"]);
    gpg.refuses(&from_bob, &["\"bob\" does not match the content"]);
}

#[test]
fn a_message_that_cannot_be_trusted_leaves_no_file() {
    let gpg = Gpg::new();
    gpg.key("ann", CURVE, "never");
    // Long enough that content is written before the end is seen.
    gpg.folder.write("plain.csv", gpg.folder.read("plain.csv").repeat(5));
    for compression in ["-z 0", "-z 1"] {
        gpg.seal(&format!("{compression} -r ann --encrypt"));
        let mut sealed = std::fs::read(gpg.folder.path("sealed")).unwrap();
        gpg.folder.write("sealed", &sealed[..sealed.len() - 10]);
        gpg.refuses(UNLOCK, &["pgp.damaged", "sealed"]);
        *sealed.last_mut().unwrap() ^= 1;
        gpg.folder.write("sealed", &sealed);
        gpg.refuses(UNLOCK, &["damaged, cut short or altered"]);
    }
    gpg.seal("--rfc2440 --cipher-algo 3DES -r ann --encrypt");
    gpg.refuses(UNLOCK, &["no integrity protection"]);
    gpg.seal("-r ann --encrypt");
    gpg.refuses(&format!("{UNLOCK}, max_bytes: 100000"), &["expands to more than 100000 bytes", "raise `max_bytes`"]);
}
