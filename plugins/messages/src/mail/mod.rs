//! `send-mail`.

mod letter;
mod mailbox;

use std::collections::HashSet;

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, Message, Session, serde_json, split_path};

use self::letter::{Letter, Priority};
use self::mailbox::Mailbox;
use crate::content::read_within;
use crate::property::{OneOrList, check_one_body, invalid};

/// For the body and the attachments together, before they are encoded.
const LARGEST_MAIL_MIB: usize = 25;

#[properties]
pub struct Properties {
    /// An `smtp` connection.
    connection: ConnectionName,
    /// The sender. The default is the connection's.
    from: Option<String>,
    /// A list of addresses, or text with `;` or `,` between them. Each may be `Name <address>`.
    to: Option<OneOrList<String>>,
    /// Who gets a copy, written as `to` is.
    cc: Option<OneOrList<String>>,
    /// Who gets a copy without being named in the message.
    bcc: Option<OneOrList<String>>,
    /// Where replies go.
    reply_to: Option<OneOrList<String>>,
    /// A line end in it becomes a space.
    subject: Option<String>,
    /// The message's text.
    body: Option<String>,
    /// A file with the text, in UTF-8 or with a byte order mark.
    body_file: Option<FilePath>,
    /// The text is HTML.
    #[serde(default)]
    html: bool,
    /// `high`, `normal` (the default) or `low`.
    #[serde(default)]
    priority: Priority,
    /// A file or a pattern, or a list of them. Each must match a file.
    attachments: Option<OneOrList<FilePath>>,
}

pub struct SendMail {
    properties: Properties,
    session: Session,
    letter: Letter,
    recipients: Vec<String>,
}

impl Task for SendMail {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("send-mail", "Sends a mail, with any attachments")
    }

    fn validate(mut properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.check(check_one_body(&properties.body, &properties.body_file));
        let lists = [("to", &properties.to), ("cc", &properties.cc), ("bcc", &properties.bcc)];
        let read = lists.map(|(key, written)| plan.check(mailboxes(key, written)));
        if read.iter().all(|list| list.as_ref().is_some_and(Vec::is_empty)) {
            let given = lists.iter().find(|(_, written)| written.is_some()).map_or("to", |(key, _)| key);
            plan.report(invalid("the mail has no recipient").property([given]).help("give `to`, `cc` or `bcc`"));
        }
        let [to, cc, bcc] = read.map(Option::unwrap_or_default);
        let mut recipients: Vec<_> = to.iter().chain(&cc).chain(&bcc).map(|one| one.address.clone()).collect();
        let mut seen = HashSet::new();
        recipients.retain(|address| seen.insert(address.clone()));

        let session = plan.host().connection(&properties.connection, "smtp");
        let session = session.map_err(|error| error.property(["connection"]))?;
        let letter = Letter {
            to,
            cc,
            reply_to: plan.check(mailboxes("reply_to", &properties.reply_to)).unwrap_or_default(),
            from: sender(&properties, &session)?,
            subject: properties.subject.take().unwrap_or_default(),
            priority: properties.priority,
            is_html: properties.html,
            body: properties.body.take().unwrap_or_default(),
            attachments: Vec::new(),
        };
        Ok(Self { properties, session, letter, recipients })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        if let Some(path) = &self.properties.body_file {
            self.letter.body = read_body(host, path).map_err(|error| error.property(["body_file"]))?;
        }
        let room = (LARGEST_MAIL_MIB << 20).checked_sub(self.letter.body.len()).ok_or_else(|| too_large("the body"))?;
        let patterns = self.properties.attachments.as_ref().map_or(&[][..], OneOrList::as_slice);
        self.letter.attachments =
            read_attachments(host, patterns, room).map_err(|error| error.property(["attachments"]))?;

        let run = host.variable("System::ExecutionInstanceGUID")?.value(0).to_string();
        let message = self.letter.write(host.now()?, &run);
        let recipients = self.recipients.iter().map(|address| ("to".into(), address.clone())).collect();
        host.progress(&self.properties.connection, 0, Some(1));
        self.session.exchange(Message::new("send", &self.letter.from.address, recipients, message)).map(drop)
    }
}

fn mailboxes(key: &str, written: &Option<OneOrList<String>>) -> Result<Vec<Mailbox>> {
    written.as_ref().map_or(Ok(Vec::new()), mailbox::parse_all).map_err(|error| error.property([key]))
}

fn sender(Properties { from, connection, .. }: &Properties, session: &Session) -> Result<Mailbox> {
    let settings: serde_json::Value = session.settings()?;
    match (from, settings["from"].as_str()) {
        (Some(from), _) => mailbox::parse(from).map_err(|error| error.property(["from"])),
        (None, Some(from)) => mailbox::parse(from).map_err(|error| error.property(["connection"])),
        (None, None) => Err(invalid("the mail has no sender")
            .property(["connection"])
            .help(format!("give `from` here, or in the connection `{connection}`"))),
    }
}

fn read_body(host: &Host, path: &str) -> Result<String> {
    let bytes = read_within(host, path, LARGEST_MAIL_MIB << 20)?.ok_or_else(|| too_large(path))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, used, true) => {
            Err(Error::new("file.encoding", format!("{path} is not valid {}", used.name())).help("save it as UTF-8"))
        }
    }
}

fn read_attachments(host: &Host, patterns: &[FilePath], mut room: usize) -> Result<Vec<(String, Bytes)>> {
    let (mut paths, mut seen) = (Vec::new(), HashSet::new());
    for pattern in patterns {
        if pattern.is_empty() {
            return Err(invalid("an attachment's path is empty").help("for no attachments, give NULL"));
        }
        let found = host.find_files(pattern)?;
        if found.is_empty() {
            return Err(Error::new("mail.no_attachment", format!("no file to attach matches {pattern}")));
        }
        paths.extend(found.into_iter().filter(|path| seen.insert(path.clone())));
    }
    let mut attachments = Vec::new();
    for (done, path) in paths.iter().enumerate() {
        host.go_on()?;
        host.progress(path, done as u64, Some(paths.len() as u64));
        let bytes = read_within(host, path, room)?.ok_or_else(|| too_large(path))?;
        room -= bytes.len();
        attachments.push((split_path(path).1.to_owned(), bytes));
    }
    Ok(attachments)
}

fn too_large(part: &str) -> Error {
    Error::new("mail.too_large", format!("{part} takes the mail past its limit of {LARGEST_MAIL_MIB} MiB"))
        .help("compress it, or copy it somewhere and send its path")
}
