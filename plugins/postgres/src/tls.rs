//! How much of a server's certificate is checked, and against whom.

use std::io::Read;
use std::sync::{Arc, LazyLock};

use penstock_sdk::Secret;
use penstock_sdk::prelude::*;
use penstock_sdk::schemars::{self, JsonSchema};
use penstock_sdk::serde::Deserialize;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, penstock_sdk::serde::Serialize, JsonSchema)]
#[serde(crate = "penstock_sdk::serde", rename_all = "kebab-case")]
#[schemars(crate = "schemars")]
pub enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl SslMode {
    pub fn negotiation(self) -> config::SslMode {
        match self {
            Self::Disable => config::SslMode::Disable,
            Self::Allow | Self::Prefer => config::SslMode::Prefer,
            Self::Require | Self::VerifyCa | Self::VerifyFull => config::SslMode::Require,
        }
    }
}

pub struct Tls {
    pub mode: SslMode,
    pub ca_file: Option<String>,
    /// The path of a certificate, and its key.
    pub client: Option<(String, Secret)>,
}

impl Tls {
    pub fn config(&self, host: &Host) -> Result<ClientConfig> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which is accepted for its light build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = Verifier {
            roots: self.roots(host)?,
            checks_name: self.mode == SslMode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let Some((certificate, key)) = &self.client else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(key.reveal().as_bytes()).map_err(|_| {
            Error::invalid("client_key", "`client_key` is not the PEM text of an unencrypted key")
                .help("for a key file, write `client_key: {file: PATH}`")
        })?;
        builder.with_client_auth_cert(read_certificates(host, "client_certificate", certificate)?, key).map_err(
            |cause| Error::invalid("client_key", format!("`client_key` does not suit its certificate: {cause}")),
        )
    }

    /// As in libpq, a `ca_file` has the chain checked in every mode.
    fn roots(&self, host: &Host) -> Result<Option<RootCertStore>> {
        static SYSTEM: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
        let mut roots = RootCertStore::empty();
        match (&self.ca_file, self.mode) {
            (Some(path), mode) if mode != SslMode::Disable => read_certificates(host, "ca_file", path)?
                .into_iter()
                .try_for_each(|root| roots.add(root))
                .map_err(|_| Error::invalid("ca_file", "a certificate in `ca_file` is damaged"))?,
            (_, SslMode::VerifyCa | SslMode::VerifyFull) => _ = roots.add_parsable_certificates(SYSTEM.iter().cloned()),
            _ => return Ok(None),
        }
        Ok(Some(roots))
    }
}

fn read_certificates(host: &Host, property: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    const LARGEST_FILE: u64 = 16 << 20;
    let mut pem = Vec::new();
    let file =
        host.open_file(path).map_err(|cause| Error::invalid(property, format!("cannot read `{property}`: {cause}")))?;
    file.take(LARGEST_FILE).read_to_end(&mut pem)?;
    match CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::invalid(property, format!("`{property}` {path} holds no readable certificate"))
            .help("it must be PEM text; convert a binary one with `openssl x509 -inform der -in FILE`")),
    }
}

/// Why a handshake failed, and what to do.
pub fn explain(cause: &rustls::Error) -> (String, &'static str) {
    use CertificateError::*;
    let rustls::Error::InvalidCertificate(why) = cause else {
        return (format!("TLS failed: {cause}"), "look in the server's log; it may want another client certificate");
    };
    let (why, help) = match why {
        UnknownIssuer | BadSignature => (
            "no known authority has signed it".into(),
            "if the server has its own authority, name that authority's certificate in `ca_file`",
        ),
        NotValidForName | NotValidForNameContext { .. } => {
            (why.to_string(), "connect by one of its subject alternative names, or set `sslmode: verify-ca`")
        }
        Other(_) => (why.to_string(), "it must be of X.509 version 3, and not an authority's own (CA:FALSE)"),
        _ => (why.to_string(), "check this machine's clock, or ask the server's owner for a new certificate"),
    };
    (format!("its certificate is not trusted: {why}"), help)
}

#[derive(Debug)]
struct Verifier {
    /// `None` takes any certificate.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
