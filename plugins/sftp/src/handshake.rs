//! Reaches a server that proves who it is.

use std::sync::{Arc, OnceLock};

use penstock_sdk::prelude::*;
use russh::client::{self, Config, Handle, Handler};
use russh::keys::{PublicKey, PublicKeyOrCertificate};
use tokio::net::{TcpStream, lookup_host};

use crate::link::{Fault, Link};
use crate::properties::Properties;
use crate::trust::{Trust, same_key_type};

pub type Ssh = Handle<KeyCheck>;

pub struct KeyCheck {
    trust: Arc<Trust>,
    refused: Arc<OnceLock<PublicKey>>,
}

impl Handler for KeyCheck {
    type Error = russh::Error;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Self::Error> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = shown else { return Ok(false) };
        let accepted = self.trust.accepts(key);
        if !accepted {
            self.refused.get_or_init(|| key.clone());
        }
        Ok(accepted)
    }
}

pub fn connect(link: &Link, properties: &Properties, trust: Trust) -> Result<Ssh> {
    let (mut algorithms, trust) = (trust.algorithms(), Arc::new(trust));
    let mut first_refusal = None;
    loop {
        let refused = Arc::new(OnceLock::new());
        let check = KeyCheck { trust: trust.clone(), refused: refused.clone() };
        let mut config = Config::default();
        config.preferred.key = algorithms.clone().into();
        let config = Arc::new(config);
        let fault = match dial(link, properties).and_then(|tcp| link.wait(client::connect_stream(config, tcp, check))) {
            Ok(ssh) => return Ok(ssh),
            Err(fault) => fault,
        };
        let Some(key) = refused.get() else {
            return Err(first_refusal.unwrap_or_else(|| link.error("connect to", fault)));
        };
        let refusal = first_refusal.unwrap_or_else(|| trust.refusal(key, properties));

        // A server shows one key for each connection, and the fingerprint may be that of another.
        let untried = algorithms.len();
        algorithms.retain(|algorithm| !same_key_type(algorithm, &key.algorithm()));
        if !trust.has_bare_fingerprint() || algorithms.is_empty() || algorithms.len() == untried {
            return Err(refusal);
        }
        first_refusal = Some(refusal);
    }
}

/// Each address has its own time limit, so that a dead IPv6 route does not hide a live IPv4 one.
fn dial(link: &Link, properties: &Properties) -> Result<TcpStream, Fault> {
    let mut fault = Fault::Other("the name has no address".into());
    for address in link.wait(lookup_host((properties.host.as_str(), properties.port)))? {
        match link.wait(TcpStream::connect(address)) {
            Ok(tcp) => return Ok(tcp.set_nodelay(true).map(|()| tcp)?),
            Err(failed) => fault = failed,
        }
    }
    Err(fault)
}
