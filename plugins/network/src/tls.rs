//! Whom to trust, and what to say when TLS fails.

use std::io::Read;
use std::sync::{Arc, LazyLock};

use penstock_sdk::{Error, FilePath, Host, Result};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{CertificateError, ClientConfig, RootCertStore};

use crate::server::Server;

pub type Certificates = Vec<CertificateDer<'static>>;

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which is accepted for its light build")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The certificates in the PEM file that `property` names.
pub fn read_certificates(host: &Host, property: &str, path: &str) -> Result<Certificates> {
    const LARGEST_FILE: u64 = 16 << 20;
    let mut pem = Vec::new();
    // A missing certificate must not pass for a missing file on the server.
    let file =
        host.open_file(path).map_err(|cause| Error::invalid(property, format!("cannot read `{property}`: {cause}")))?;
    file.take(LARGEST_FILE).read_to_end(&mut pem)?;
    match CertificateDer::pem_slice_iter(&pem).collect::<Result<Certificates, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::invalid(property, format!("`{property}` {path} holds no readable certificate"))
            .help("it must be PEM text; convert a binary one with `openssl x509 -inform der -in FILE`")),
    }
}

/// The system's authorities, and those in `ca_file`.
pub fn roots(host: &Host, ca_file: Option<&FilePath>) -> Result<Certificates> {
    static SYSTEM: LazyLock<Certificates> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    let usable = |root: &CertificateDer| RootCertStore::empty().add(root.clone()).is_ok();
    let mut roots = ca_file.map_or(Ok(Vec::new()), |path| read_certificates(host, "ca_file", path))?;
    if !roots.iter().all(usable) {
        return Err(Error::invalid("ca_file", "a certificate in `ca_file` is damaged"));
    }
    roots.extend(SYSTEM.iter().filter(|root| usable(root)).cloned());
    Ok(roots)
}

pub fn client_config(roots: Certificates) -> Result<Arc<ClientConfig>> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots);
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_root_certificates(store).with_no_client_auth()))
}

pub fn fault(server: &Server, cause: &rustls::Error) -> Error {
    use CertificateError::*;
    let failed = |help| Error::new("network.tls", format!("TLS with {server} failed: {cause}")).help(help);
    let untrusted = |why: &str, help| {
        Error::new("network.certificate", format!("the certificate of {server} is not trusted: {why}")).help(help)
    };
    match cause {
        rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature) => untrusted(
            "no known authority has signed it",
            "if the server has its own authority, name that authority's certificate in `ca_file`",
        ),
        rustls::Error::InvalidCertificate(why @ (NotValidForName | NotValidForNameContext { .. })) => {
            untrusted(&why.to_string(), "connect by one of the certificate's subject alternative names")
        }
        rustls::Error::InvalidCertificate(why @ Other(_)) if why.to_string().contains("CaUsedAsEndEntity") => {
            untrusted(
                "it is an authority's certificate, and not a server's",
                "have it made again with basicConstraints=CA:FALSE; if it is self-signed, name it in `ca_file`",
            )
        }
        rustls::Error::InvalidCertificate(why) => {
            untrusted(&why.to_string(), "check this machine's clock, or ask the server's owner for a new certificate")
        }
        rustls::Error::InvalidMessage(_) => failed(
            "check whether this port speaks TLS from the first byte; if that is as set, look in the server's log",
        ),
        _ => failed("the server must offer TLS 1.2 or 1.3; check too whether it wants a client certificate"),
    }
}
