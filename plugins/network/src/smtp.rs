//! The `smtp` connection.

use std::error::Error as _;

use lettre::Address;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{Certificate, CertificateStore, SmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, Extension, MailBodyParameter, MailParameter};
use lettre::transport::smtp::{self, response::Response};
use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;
use penstock_sdk::{Answer, Message, Secret, TimeSpan};

use crate::server::{Server, one_line, quoted};
use crate::tls;
use crate::transfer::PIECE;

#[properties]
pub struct Properties {
    /// The mail server's name or address.
    host: String,
    /// 587, or 465 with implicit TLS, or 25 with none.
    port: Option<u16>,
    #[serde(default)]
    tls: Tls,
    /// Who logs in. Without one, there is no login.
    user: Option<String>,
    /// The user's password.
    password: Option<Secret>,
    /// An OAuth2 access token, in place of the password.
    token: Option<Secret>,
    /// The sender of mail that names none.
    from: Option<String>,
    /// A PEM file of authorities to trust beside the system's.
    ca_file: Option<FilePath>,
    /// The limit for each network step: 30s unless given.
    timeout: Option<TimeSpan>,
}

/// When encryption starts.
#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Tls {
    /// After the greeting. A server that does not offer it is refused.
    #[default]
    Starttls,
    /// With the first byte.
    Implicit,
    /// Never: the mail and any password can be read on the way.
    None,
}

struct Login {
    user: String,
    credentials: Credentials,
    mechanisms: &'static [Mechanism],
    /// The property that holds the secret.
    property: &'static str,
}

impl Properties {
    fn login(&self) -> Result<Option<Login>> {
        let (property, secret, mechanisms): (_, _, &[_]) = match (&self.password, &self.token) {
            (Some(_), Some(_)) => return Err(Error::invalid("token", "give either `password` or `token`")),
            (Some(password), None) => ("password", password, &[Mechanism::Plain, Mechanism::Login]),
            (None, Some(token)) => ("token", token, &[Mechanism::Xoauth2]),
            (None, None) if self.user.is_some() => {
                return Err(Error::invalid("user", "`user` needs a `password` or a `token`"));
            }
            (None, None) => return Ok(None),
        };
        let user = self.user.clone().ok_or_else(|| Error::invalid(property, format!("`{property}` needs a `user`")))?;
        one_line("user", &user)?;
        one_line(property, secret.reveal())?;
        Ok(Some(Login {
            credentials: Credentials::new(user.clone(), secret.reveal().into()),
            user,
            mechanisms,
            property,
        }))
    }
}

pub struct Smtp {
    host: Host,
    server: Server,
    tls: Tls,
    ca_file: Option<FilePath>,
    login: Option<Login>,
    open: Option<SmtpConnection>,
}

impl Smtp {
    fn tls_parameters(&self) -> Result<TlsParameters> {
        let mut builder = TlsParameters::builder(self.server.host.clone()).certificate_store(CertificateStore::None);
        for root in tls::roots(&self.host, self.ca_file.as_ref())? {
            builder = builder.add_root_certificate(Certificate::from_der(root.to_vec())?);
        }
        Ok(builder.build_rustls()?)
    }

    fn connect(&self) -> Result<SmtpConnection> {
        let (server, name) = (&self.server, ClientId::default());
        let implicit = (self.tls == Tls::Implicit).then(|| self.tls_parameters()).transpose()?;
        let mut session =
            SmtpConnection::connect(&server.addresses()?[..], Some(server.timeout), &name, implicit.as_ref(), None)
                .map_err(|cause| self.fault("the session", &cause))?;
        if self.tls == Tls::Starttls {
            if !session.can_starttls() {
                return Err(Error::new("network.tls", format!("{server} does not offer STARTTLS"))
                    .help("use a port that does, or `tls: none` if the mail and any password may be read on the way"));
            }
            session.starttls(&self.tls_parameters()?, &name).map_err(|cause| self.fault("STARTTLS", &cause))?;
        }
        if let Some(login) = &self.login {
            self.log_in(&mut session, login)?;
        }
        Ok(session)
    }

    fn log_in(&self, session: &mut SmtpConnection, login: &Login) -> Result<()> {
        let (server, Login { user, property, .. }) = (&self.server, login);
        if session.server_info().get_auth_mechanism(login.mechanisms).is_none() {
            return Err(Error::new("network.login", format!("{server} offers no login by {property}"))
                .help("most servers offer one only with TLS; leave out `user` if this one needs none"));
        }
        let reply = match session.auth(login.mechanisms, &login.credentials) {
            Ok(_) => return Ok(()),
            // XOAUTH2 refuses with a challenge, which the library takes for its own mistake.
            Err(cause) if cause.is_client() => String::new(),
            Err(cause) if cause.is_permanent() => format!(": {}", reply(&cause)),
            Err(cause) => return Err(self.fault("the login", &cause)),
        };
        Err(Error::new("network.login", format!("{server} refused the login of {user}{reply}"))
            .help(format!("check `user` and `{property}`, and that the {property} has not expired")))
    }

    /// Nothing is sent unless every recipient is accepted.
    fn send(&self, session: &mut SmtpConnection, from: Address, to: Vec<Address>, mail: &[u8]) -> Result<Response> {
        let mut parameters = Vec::new();
        let plain_addresses = to.iter().chain([&from]).all(|address| AsRef::<str>::as_ref(address).is_ascii());
        for (plain, what, extension, parameter) in [
            (plain_addresses, "addresses", Extension::SmtpUtfEight, MailParameter::SmtpUtfEight),
            (mail.is_ascii(), "mail", Extension::EightBitMime, MailParameter::Body(MailBodyParameter::EightBitMime)),
        ] {
            if !plain && !session.server_info().supports_feature(extension) {
                let message = format!("{} lacks {extension}, so it takes only ASCII {what}", self.server);
                return Err(Error::new("smtp.refused", message));
            }
            parameters.extend((!plain).then_some(parameter));
        }
        let sender = format!("the sender {from}");
        session.command(Mail::new(Some(from), parameters)).map_err(|cause| self.fault(&sender, &cause))?;
        for address in to {
            self.host.go_on()?;
            let recipient = format!("the recipient {address}");
            session.command(Rcpt::new(address, Vec::new())).map_err(|cause| self.fault(&recipient, &cause))?;
        }
        let ready = session.command(Data).map_err(|cause| self.fault("the mail", &cause))?;
        if !ready.has_code(354) {
            return Err(self.server.garbled(&format_args!("it answered {} to DATA", ready.code())));
        }
        self.host.go_on()?;
        session.message_iter(mail.chunks(PIECE)).map_err(|cause| match self.fault("the mail", &cause) {
            refusal if cause.status().is_some() => refusal,
            fault => fault.help("the mail may have been delivered all the same, so a retry may send it twice"),
        })
    }

    /// `what` is the thing that the server was asked to accept.
    fn fault(&self, what: &str, cause: &smtp::Error) -> Error {
        let Some(code) = cause.status() else {
            let ended = cause.source().is_some_and(|why| why.to_string() == "incomplete response");
            return if ended { self.server.hung_up() } else { self.server.fault(cause) };
        };
        let help = match u16::from(code) {
            530 => "the server wants TLS or a login first: check `tls` and `user`",
            400..=499 => "the server calls this temporary, so the task's `retry` may get past it",
            _ => "nothing was sent to anyone; check the addresses, the size, and that this user may send such mail",
        };
        Error::new("smtp.refused", format!("{} refused {what}: {}", self.server, reply(cause))).help(help)
    }
}

/// The code and text of a server's refusal.
fn reply(cause: &smtp::Error) -> String {
    let code = cause.status().map(|code| code.to_string()).unwrap_or_default();
    quoted(&format!("{code} {}", cause.source().map(ToString::to_string).unwrap_or_default()))
}

fn address(text: &str) -> Result<Address> {
    text.parse().map_err(|_| {
        Error::new("smtp.address", format!("{text:?} is not a mail address")).help("write it as name@example.com")
    })
}

impl Connection for Smtp {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("smtp", "A mail server")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        one_line("from", properties.from.as_deref().unwrap_or_default())?;
        plan.offers_protocol("smtp", &json!({"from": properties.from}));
        let port = properties.port.unwrap_or(match properties.tls {
            Tls::Starttls => 587,
            Tls::Implicit => 465,
            Tls::None => 25,
        });
        Ok(Self {
            host: plan.host().clone(),
            server: Server::new(&properties.host, port, properties.timeout)?,
            login: properties.login()?,
            tls: properties.tls,
            ca_file: properties.ca_file,
            open: None,
        })
    }

    fn exchange(&mut self, message: Message) -> Result<Answer> {
        if message.verb != "send" {
            return Err(Error::new("connection.unsupported", format!("it can only `send`, not {:?}", message.verb)));
        }
        let from = address(&message.target)?;
        let to = message.headers.iter().filter(|(name, _)| name == "to").map(|(_, to)| address(to));
        let to = to.collect::<Result<Vec<_>>>()?;
        if to.is_empty() {
            return Err(Error::new("smtp.address", "the mail has no recipient"));
        }
        // Servers close a session that has rested, or has carried their limit of mails.
        let kept = self.open.take().and_then(|mut session| session.test_connected().then_some(session));
        let mut session = kept.map_or_else(|| self.connect(), Ok)?;
        let accepted = self.send(&mut session, from, to, &message.body)?;
        self.open = Some(session);
        Ok(Answer::new(
            u16::from(accepted.code()).into(),
            Vec::new(),
            accepted.message().collect::<Vec<_>>().join("\n"),
        ))
    }

    fn release_connections(&mut self, _: &Host) -> Result<()> {
        if let Some(mut session) = self.open.take() {
            session.set_timeout(Some(self.server.farewell())).ok();
            session.abort();
        }
        Ok(())
    }
}
