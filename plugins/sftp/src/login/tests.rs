//! OpenSSH takes passwords only from system accounts, so these log in to russh's server.

use std::borrow::Cow;

use penstock_sdk::serde_json::{from_value, json};
use russh::keys::ssh_key::private::Ed25519Keypair;
use russh::server::{self, Auth, Response};
use tokio::net::TcpListener;

use super::*;
use crate::handshake;
use crate::trust::Trust;

const PASSWORD: &str = "open sesame";

/// Asks these questions in turn, and wants the password for each.
struct Doorman(Vec<&'static str>);

impl server::Handler for Doorman {
    type Error = russh::Error;

    async fn auth_password(&mut self, _: &str, password: &str) -> Result<Auth, Self::Error> {
        Ok(if password == PASSWORD { Auth::Accept } else { Auth::reject() })
    }

    async fn auth_keyboard_interactive<'a>(
        &'a mut self,
        _: &str,
        _: &str,
        answers: Option<Response<'a>>,
    ) -> Result<Auth, Self::Error> {
        Ok(if answers.is_some_and(|answers| !answers.eq([PASSWORD])) {
            Auth::reject()
        } else if self.0.is_empty() {
            Auth::Accept
        } else {
            let prompts = Cow::Owned(vec![(self.0.remove(0).into(), false)]);
            Auth::Partial { name: "".into(), instructions: "".into(), prompts }
        })
    }
}

fn attempt(method: MethodKind, questions: &[&'static str], password: &str) -> Result<(), String> {
    let key = PrivateKey::from(Ed25519Keypair::from_seed(&[1; 32]));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let properties: Properties = from_value(json!({
        "host": "127.0.0.1",
        "port": listener.local_addr().unwrap().port(),
        "user": "etl",
        "password": password,
        "host_key": key.public_key().to_openssh().unwrap(),
    }))
    .unwrap();
    let mut config = server::Config::default();
    (config.keys, config.methods, config.auth_rejection_time) = (vec![key], [method][..].into(), Default::default());
    let (link, doorman) = (Link::new(&properties).unwrap(), Doorman(questions.to_vec()));
    link.runtime().spawn(async move {
        let (tcp, _) = TcpListener::from_std(listener)?.accept().await?;
        server::run_stream(Arc::new(config), tcp, doorman).await?.await
    });
    let mut ssh = handshake::connect(&link, &properties, Trust::Pinned(properties.pins().unwrap())).unwrap();
    log_in(&link, &mut ssh, &properties, None).map_err(|error| error.to_string())
}

#[test]
fn a_password_logs_in_by_either_method() {
    for method in [MethodKind::Password, MethodKind::KeyboardInteractive] {
        assert_eq!(attempt(method, &["Password:"], PASSWORD), Ok(()));
        let error = attempt(method, &["Password:"], "open barley").unwrap_err();
        assert!(error.starts_with("cannot log in as etl to 127.0.0.1:"), "{error}");
        assert!(error.ends_with("the server refused the password"), "{error}");
    }
}

#[test]
fn a_password_answers_only_one_question() {
    let error = attempt(MethodKind::KeyboardInteractive, &["Password:", "New password:"], PASSWORD).unwrap_err();
    assert!(error.ends_with("it asks \"New password:\""), "{error}");
}
