//! A message in RFC 5322's form. It does not know the blind copies, so it cannot show them.

use std::hash::{DefaultHasher, Hash, Hasher};

use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address;
use mail_builder::headers::content_type::ContentType;
use mail_builder::headers::date::Date;
use mail_builder::headers::raw::Raw;
use mail_builder::mime::MimePart;
use penstock_sdk::prelude::{Bytes, Timestamp, properties};

use super::mailbox::Mailbox;
use crate::content::media_type;

#[properties]
#[derive(Clone, Copy, Default, Hash)]
pub enum Priority {
    High,
    #[default]
    Normal,
    Low,
}

#[derive(Hash)]
pub struct Letter {
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
    pub cc: Vec<Mailbox>,
    pub reply_to: Vec<Mailbox>,
    pub subject: String,
    pub priority: Priority,
    pub is_html: bool,
    pub body: String,
    /// Each file's name and content.
    pub attachments: Vec<(String, Bytes)>,
}

impl Letter {
    /// `run` is the run's GUID. The builder is given a date, an ID and a boundary because it would ask the
    /// system's clock for them, which a sandbox lacks.
    pub fn write(&self, now: Timestamp, run: &str) -> Vec<u8> {
        let mut hasher = DefaultHasher::new();
        (self, now.ticks).hash(&mut hasher);
        let unique = format!("{:016x}.{}", hasher.finish(), run.replace('-', ""));
        let domain = self.from.address.rsplit('@').next().unwrap_or_default();
        let mut message = MessageBuilder::new()
            .date(Date::new(now.micros() / 1_000_000))
            .message_id(format!("{unique}@{domain}"))
            .from(address(&self.from));
        for (header, mailboxes) in [("To", &self.to), ("Cc", &self.cc), ("Reply-To", &self.reply_to)] {
            if !mailboxes.is_empty() {
                message = message.header(header, Address::new_list(mailboxes.iter().map(address).collect()));
            }
        }
        if !self.subject.is_empty() {
            message = message.subject(kept_literal(on_one_line(&self.subject)));
        }
        let ranks = match self.priority {
            Priority::High => Some(("1", "high")),
            Priority::Normal => None,
            Priority::Low => Some(("5", "low")),
        };
        if let Some((number, word)) = ranks {
            message = message.header("X-Priority", Raw::new(number)).header("Importance", Raw::new(word));
        }
        let mut bytes = Vec::new();
        // RFC 3834: holiday replies are not sent to a program.
        message.header("Auto-Submitted", Raw::new("auto-generated")).body(self.content(&unique)).serialize(&mut bytes);
        bytes
    }

    /// No text can hold the boundary, which is made from a hash of that text.
    fn content(&self, unique: &str) -> MimePart<'_> {
        // SMTP carries neither a NUL nor a line end other than CRLF.
        let body = self.body.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n").replace('\0', "\u{fffd}");
        let text = MimePart::new(if self.is_html { "text/html" } else { "text/plain" }, body);
        if self.attachments.is_empty() {
            return text;
        }
        // With a raw type the builder uses Base64 for text files too, which keeps their bytes.
        let files = self.attachments.iter().map(|(name, bytes)| {
            let typed = MimePart::raw(&bytes[..]).header("Content-Type", Raw::new(media_type(name)));
            typed.attachment(on_one_line(name).replace("=?", "=_"))
        });
        let mixed = ContentType::new("multipart/mixed").attribute("boundary", format!("=_{unique}"));
        MimePart::new(mixed, [text].into_iter().chain(files).collect::<Vec<_>>())
    }
}

fn address(mailbox: &Mailbox) -> Address<'_> {
    Address::new_address(mailbox.name.clone().map(kept_literal), &mailbox.address)
}

fn on_one_line(text: &str) -> String {
    let is_break = |character: char| character.is_control() || matches!(character, '\u{2028}' | '\u{2029}');
    text.replace("\r\n", " ").replace(is_break, " ").trim().into()
}

/// A reader would decode text that looks like an encoded word, even into a line end. The builder encodes
/// text that ends in a space, and then it is read as it was written.
fn kept_literal(text: String) -> String {
    if text.contains("=?") { text + " " } else { text }
}
