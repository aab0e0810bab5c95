use crate::Error;

impl Error {
    /// The code of an attempt to reach the world during offline validation.
    pub const OFFLINE: &str = "offline";
    /// The code of a native message that only a later release knows.
    pub const UNSUPPORTED: &str = "plugin.unsupported";
    /// The code of a file that does not exist.
    pub const NOT_FOUND: &str = "file.not_found";
    /// The code of a table or column that does not exist.
    pub const SQL_NOT_FOUND: &str = "sql.not_found";
    /// The code of a database's objection to the values of a row.
    pub const SQL_REFUSED: &str = "sql.refused";
    /// The code of a database session that is lost.
    pub const SQL_CONNECTION: &str = "sql.connection";

    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            code: code.into(),
            message: message.into(),
            help: None,
            property: Vec::new(),
            offset: None,
            column: None,
            value: None,
            file: None,
            line: None,
            truncation: false,
        })
    }

    #[must_use]
    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    /// A plugin broke the rules in `wit/`.
    pub fn contract(message: impl Into<String>) -> Box<Self> {
        Self::new("plugin.contract", message).help(PLUGIN_FAULT)
    }

    pub(crate) fn describe_panic(panic: &std::panic::PanicHookInfo<'_>) -> String {
        let message = panic.payload_as_str().unwrap_or("no message");
        panic.location().map_or_else(|| message.into(), |place| format!("{message} (at {place})"))
    }

    pub fn panic(message: &str) -> Box<Self> {
        Self::new("plugin.panic", format!("the plugin panicked: {message}")).help(PLUGIN_FAULT)
    }
}

const PLUGIN_FAULT: &str = "this is a fault in the plugin; report it to its author";
