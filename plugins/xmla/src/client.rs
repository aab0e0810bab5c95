//! SOAP calls, sessions, and the errors that an answer may hold.

use penstock_sdk::{ConnectionName, Error, Host, Message, Plan, Result, Session};

use crate::markup::{ENGINE, Element, ROWSET, XMLA, XSD, XSI, escaped};

const SOAP: &str = "http://schemas.xmlsoap.org/soap/envelope/";
const EXCEPTION: &str = "urn:schemas-microsoft-com:xml-analysis:exception";

pub struct Client {
    connection: Session,
    name: String,
    host: Host,
    /// Escaped.
    session_id: Option<String>,
}

/// An answer without errors, and the text that it was read from.
pub struct Reply<'a> {
    pub envelope: &'a Element<'a>,
    pub text: &'a str,
}

/// The parts of an Execute call, as XML.
#[derive(Default)]
pub struct Execute<'a> {
    pub command: &'a str,
    pub properties: &'a str,
    pub parameters: &'a str,
}

pub fn unexpected(what: impl Into<String>) -> Error {
    Error::new("xmla.answer", what)
}

impl Client {
    pub fn new(name: &ConnectionName, plan: &Plan) -> Result<Self> {
        let connection = plan.host().connection(name, "http").map_err(|error| error.property(["connection"]))?;
        Ok(Self { connection, name: name.to_string(), host: plan.host().clone(), session_id: None })
    }

    pub fn execute(&self, call: Execute) -> Result<()> {
        self.query(call, |_| Ok(()))
    }

    pub fn query<T>(&self, call: Execute, read: impl FnOnce(Reply) -> Result<T>) -> Result<T> {
        self.execute_with(&self.header("Session"), call, read)
    }

    /// Runs a command that has no content, such as `CommitTransaction`.
    pub fn command(&self, name: &str) -> Result<()> {
        self.execute(Execute { command: &format!("<{name} xmlns=\"{ENGINE}\"/>"), ..Execute::default() })
    }

    pub fn discover<T>(&self, request: &str, restrictions: &str, read: impl FnOnce(Reply) -> Result<T>) -> Result<T> {
        let content = format!(
            "<RequestType>{request}</RequestType><Restrictions><RestrictionList>{restrictions}</RestrictionList>\
             </Restrictions><Properties><PropertyList/></Properties>"
        );
        self.call("Discover", &self.header("Session"), &content, read)
    }

    pub fn has_session(&self) -> bool {
        self.session_id.is_some()
    }

    pub fn begin_session(&mut self) -> Result<()> {
        let header = format!("<BeginSession xmlns=\"{XMLA}\" soap:mustUnderstand=\"1\"/>");
        let id = self.execute_with(&header, Execute { command: "<Statement/>", ..Execute::default() }, |reply| {
            let id = reply.envelope.child("Header").and_then(|header| header.child("Session")?.attribute("SessionId"));
            escaped(id.ok_or_else(|| unexpected("the server did not start a session"))?)
        })?;
        self.session_id = Some(id);
        Ok(())
    }

    /// The server rolls back what the session has not committed.
    pub fn end_session(&mut self) -> Result<()> {
        let header = self.header("EndSession");
        self.session_id = None;
        self.execute_with(&header, Execute { command: "<Statement/>", ..Execute::default() }, |_| Ok(()))
    }

    fn header(&self, name: &str) -> String {
        let header = |id| format!("<{name} xmlns=\"{XMLA}\" soap:mustUnderstand=\"1\" SessionId=\"{id}\"/>");
        self.session_id.as_ref().map(header).unwrap_or_default()
    }

    fn execute_with<T>(&self, header: &str, call: Execute, read: impl FnOnce(Reply) -> Result<T>) -> Result<T> {
        let Execute { command, properties, parameters } = call;
        let mut content =
            format!("<Command>{command}</Command><Properties><PropertyList>{properties}</PropertyList></Properties>");
        if !parameters.is_empty() {
            content.extend(["<Parameters>", parameters, "</Parameters>"]);
        }
        self.call("Execute", header, &content, read)
    }

    fn call<T>(&self, method: &str, header: &str, content: &str, read: impl FnOnce(Reply) -> Result<T>) -> Result<T> {
        let body = format!(
            "<?xml version=\"1.0\" encoding=\"utf-8\"?>\
             <soap:Envelope xmlns:soap=\"{SOAP}\" xmlns:xsd=\"{XSD}\" xmlns:xsi=\"{XSI}\">\
             <soap:Header>{header}</soap:Header>\
             <soap:Body><{method} xmlns=\"{XMLA}\">{content}</{method}></soap:Body></soap:Envelope>"
        );
        let headers =
            [("Content-Type", "text/xml; charset=utf-8".into()), ("SOAPAction", format!("\"{XMLA}:{method}\""))];
        let headers = headers.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let answer = self.connection.exchange(Message::new("POST", "", headers, body))?;
        let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&answer.body);
        let envelope = Element::parse(&text);
        let mut errors = Vec::new();
        if let Ok(envelope) = &envelope {
            self.gather(envelope, "", &mut errors);
        }
        if !errors.is_empty() {
            return Err(Error::new("xmla.server", format!("`{}` reports: {}", self.name, summary(&errors))));
        }
        let is_response = |envelope: &Element| {
            envelope.child("Body").is_some_and(|body| body.child(&format!("{method}Response")).is_some())
        };
        let (fault, help) = match (answer.status, &envelope) {
            (200, Ok(envelope)) if is_response(envelope) && !is_garbled => {
                return read(Reply { envelope, text: &text });
            }
            (401 | 403, _) => {
                (format!("HTTP {}", answer.status), "check the connection's login; Windows logins are not supported")
            }
            (200, Err(error)) => (format!("what is not whole XML ({error})"), CHECK_URL),
            (200, _) => ("what is not an XMLA response in UTF-8".into(), CHECK_URL),
            (status, _) => (format!("HTTP {status}"), CHECK_URL),
        };
        Err(unexpected(format!("`{}` answered with {fault}", self.name)).value(text.trim()).help(help))
    }

    /// Raises an answer's warnings and collects its errors, which a server also sends with status 200.
    fn gather(&self, element: &Element, parent: &str, errors: &mut Vec<String>) {
        let is_message = element.namespace == EXCEPTION || matches!(parent, "Messages" | "detail");
        let before = errors.len();
        match &*element.name {
            // A column may have any name, so in a row only the inside of a cell can be an error.
            "row" if element.namespace == ROWSET => {
                errors.extend(element.children.iter().filter_map(|cell| cell.child("Error")).map(describe));
            }
            "Error" if is_message => errors.push(describe(element)),
            "Warning" if is_message => self.host.warn(format!("`{}` warns: {}", self.name, describe(element))),
            name => element.children.iter().for_each(|child| self.gather(child, name, errors)),
        }
        if errors.len() > before {
            return;
        }
        if element.name == "Fault" && element.namespace == SOAP {
            errors.push(element.child_text("faultstring").unwrap_or("a fault without a message").trim().into());
        } else if element.child("Exception").is_some_and(|exception| exception.namespace == EXCEPTION) {
            errors.push("an exception without a message".into());
        }
    }
}

const CHECK_URL: &str = "check that the connection's `url` is that of msmdpump.dll";

fn describe(message: &Element) -> String {
    let part = |name| message.attribute(name).or_else(|| message.child_text(name));
    let text = part("Description").unwrap_or("no description").trim();
    part("ErrorCode").or(part("WarningCode")).map_or(text.into(), |code| format!("{text} (code {code})"))
}

fn summary(errors: &[String]) -> String {
    const MOST_SHOWN: usize = 20;
    let shown = errors[..errors.len().min(MOST_SHOWN)].join("; ");
    if errors.len() > MOST_SHOWN { format!("{shown}; and {} more", errors.len() - MOST_SHOWN) } else { shown }
}
