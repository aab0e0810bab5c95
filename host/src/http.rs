//! The host's own HTTP client.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{Certificate, TlsConfig};

const TO_CONNECT: Duration = Duration::from_secs(30);
const IN_ALL: Duration = Duration::from_secs(600);

/// It trusts the system's authorities, follows no redirect, and takes any status for an answer.
pub(crate) static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which is accepted for its light build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let roots = rustls_native_certs::load_native_certs().certs;
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into());
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("penstock/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(TO_CONNECT))
        .timeout_global(Some(IN_ALL));
    config.build().into()
});
