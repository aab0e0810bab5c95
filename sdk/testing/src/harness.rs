use std::sync::Arc;

use penstock_contract::{self as contract, Component, ComponentInfo, Kind, Request};
use penstock_sdk::columns::{SortKey, text};
use penstock_sdk::prelude::{Column, DataType, Map, Value};
use penstock_sdk::serde_json::{self, Value as Json};
use penstock_sdk::{Answer, Message, Result, Rowset};

use crate::drive::{self, plain_request};
use crate::ran::describe;
use crate::world::{Link, World};
use crate::{FakeDatabase, Opened, Ran, properties, table};

/// A component with its properties, and the world that it is to run in. Make one with [`harness!`](crate::harness).
///
/// It is called as the host would call it, in buffers of two rows. One that declares an ability is held to it: buffers
/// go to a second instance in turn, and partial results are merged. The run fails if a row is neither sent, rejected
/// nor discarded, or a column is not as planned. There is no sandbox, so nothing is denied.
///
/// ```
/// # use penstock_sdk::{FilePath, prelude::*};
/// # #[properties]
/// # struct CountFiles { folder: FilePath, variable: String }
/// # impl Task for CountFiles {
/// #     type Properties = Self;
/// #     fn provide_component_properties() -> ComponentInfo { ComponentInfo::new("acme/count-files", "") }
/// #     fn validate(properties: Self, _: &mut Plan) -> Result<Self> { Ok(properties) }
/// #     fn execute(&mut self, host: &Host) -> Result<()> {
/// #         host.inform("counting");
/// #         host.set_variable_text(&self.variable, &host.list_folder(&self.folder)?.len().to_string())
/// #     }
/// # }
/// penstock_testing::harness!(CountFiles, {"folder": "in", "variable": "n"})
///     .file("in/a.csv", "id\n1\n")
///     .file("in/b.csv", "id\n2\n")
///     .variable("n: int32", "0")
///     .run()
///     .assert_variable("n", "2")
///     .assert_events("event         | message
///                     OnInformation | counting");
/// ```
#[must_use = "nothing happens until `run`, `fails_with` or `open`"]
pub struct Harness {
    pub(crate) component: Component,
    pub(crate) info: ComponentInfo,
    pub(crate) request: Request,
    pub(crate) inputs: Vec<(String, Rowset)>,
    pub(crate) world: Arc<World>,
    properties: Json,
    orders: Map<Vec<contract::SortKey>>,
}

/// The component and its rows.
impl Harness {
    #[doc(hidden)]
    pub fn new(component: Component, properties: Json) -> Self {
        let info = (component.describe)();
        let request = Request { version: info.version, ..plain_request() };
        Self { component, info, request, inputs: Vec::new(), world: Arc::default(), properties, orders: Map::new() }
    }

    /// The properties are those of this [older version](penstock_sdk::OlderVersion).
    pub fn version(mut self, version: u32) -> Self {
        self.request.version = version;
        self
    }

    /// Gives the next input its rows, as a [table](crate#tables).
    ///
    /// A log provider's rows are its entries. Their columns are named as the fields of
    /// [`LogEntry`](penstock_sdk::LogEntry), and any others are its `data`.
    #[track_caller]
    pub fn input(self, table: &str) -> Self {
        let is_free = |name: &&String| self.inputs.iter().all(|(given, _)| given != *name);
        let name = self.info.inputs.iter().flatten().find(is_free).cloned();
        let name = name.unwrap_or_else(|| format!("input{}", self.inputs.len() + 1));
        self.named_input(&name, table)
    }

    /// Gives the input of this name its rows.
    #[track_caller]
    pub fn named_input(mut self, name: &str, table: &str) -> Self {
        self.inputs.push((name.into(), table::read(table)));
        self
    }

    /// The last input is known to be sorted by these keys, such as `amount desc`. Panics if it is not.
    #[track_caller]
    pub fn sorted_by(mut self, keys: &[&str]) -> Self {
        let (name, rows) = self.inputs.last().expect("`sorted_by` comes after an input");
        let find = |name: &str| rows.fields.iter().position(|field| field.name == name).ok_or(name.to_owned());
        let keys: Vec<_> =
            keys.iter().map(|key| SortKey::parse(key, find).expect("the input has no such column")).collect();
        assert!(rows.buffer.keys(&keys).binaries().iter().is_sorted(), "`{name}` is not in that order");
        let wire = |key: &SortKey| (&key.for_type(rows.fields[key.column].data_type)).into();
        self.orders.insert(name.clone(), keys.iter().map(wire).collect());
        self
    }

    /// No [reservation](penstock_sdk::Reservation) may grow past this many bytes, so that the component has to spill.
    pub fn memory_limit(self, bytes: u64) -> Self {
        self.world.state().memory_limit = Some(bytes);
        self
    }

    /// The outputs that something reads, for [`Plan::is_attached`](penstock_sdk::Plan::is_attached). By default they
    /// are `output` and `error`. The rows of all outputs are recorded either way.
    pub fn attached(mut self, outputs: &[&str]) -> Self {
        self.request.attached_outputs = outputs.iter().map(|name| (*name).into()).collect();
        self
    }

    /// The most rows in a buffer, in place of two.
    pub fn buffer_rows(mut self, rows: u32) -> Self {
        self.request.max_rows = rows.max(1);
        self
    }

    /// As `on_error: ignore` and `on_truncation: ignore`. By default a rejected row goes to the output `error`.
    pub fn ignoring_errors(mut self) -> Self {
        self.request.ignored = vec![contract::Ignored { column: None, errors: true, truncations: true }];
        self
    }

    /// The task is cancelled: [`Host::stopping`](penstock_sdk::Host::stopping) is true, and after the component's first
    /// buffer, or its `execute`, the run fails with the code `stopped`.
    pub fn cancelled(self) -> Self {
        self.world.state().is_cancelled = true;
        self
    }
}

/// Its world.
impl Harness {
    /// Declares a variable or parameter as a column is, such as `total: int64`, with its value as text or `NULL`.
    #[track_caller]
    pub fn variable(self, name_and_type: &str, value: &str) -> Self {
        let declared = table::heading(name_and_type).and_then(|(name, data_type)| {
            let data_type = data_type.unwrap_or(DataType::STRING);
            let value = if value == "NULL" { Ok(Column::nulls(data_type, 1)) } else { text::parse(data_type, value) };
            Ok((name, value.map_err(|misfit| misfit.to_string())?))
        });
        match declared {
            Ok((name, value)) => self.world.state().variables.declare(&name, value),
            Err(reason) => panic!("the variable `{name_and_type}` cannot be `{value}`: {reason}"),
        }
        self
    }

    /// Declares a rowset variable. With the empty text for a table, it has not been set.
    #[track_caller]
    pub fn rowset(self, name: &str, table: &str) -> Self {
        let rows = if table.is_empty() { Rowset::default() } else { table::read(table) };
        self.world.state().variables.declare_rowset(name, rows);
        self
    }

    /// Makes a file, and the folders above it. For one in a connection, write `NAME://path`; `-` is standard input.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.world.state().files.put(path, content.as_ref().to_vec());
        self
    }

    /// Makes a folder, and those above it.
    pub fn folder(self, path: &str) -> Self {
        self.world.state().files.make_folder(path);
        self
    }

    /// Sets the clock, which is at 2024-02-29 12:00:00 UTC by default. Only sleeping moves it, and takes no time.
    #[track_caller]
    pub fn now(mut self, timestamp: &str) -> Self {
        match text::parse(DataType::Timestamp7, timestamp).as_ref().map(|column| column.value(0)) {
            Ok(Value::Timestamp(now)) => (self.request.now, self.world.state().now) = (now.ticks, now.ticks),
            _ => panic!("`{timestamp}` is no timestamp; write it as in 2024-02-29 13:05:00"),
        }
        self
    }

    /// Answers the component's [HTTP requests](penstock_sdk::Host::http).
    pub fn http(self, answer: impl FnMut(&Message) -> Result<Answer> + Send + 'static) -> Self {
        *crate::lock(&self.world.http) = Some(Box::new(answer));
        self
    }

    /// Adds a [connection](penstock_sdk::Host::connection) that speaks a protocol, has these settings and answers so.
    ///
    /// ```
    /// # use penstock_sdk::{Answer, Message, prelude::*, serde_json::json};
    /// # struct Ping;
    /// # impl Task for Ping {
    /// #     type Properties = NoProperties;
    /// #     fn provide_component_properties() -> ComponentInfo { ComponentInfo::new("acme/ping", "") }
    /// #     fn validate(_: NoProperties, _: &mut Plan) -> Result<Self> { Ok(Self) }
    /// #     fn execute(&mut self, host: &Host) -> Result<()> {
    /// #         let answer = host.connection("api", "http")?.exchange(Message::new("GET", "health", Vec::new(), ""))?;
    /// #         if answer.status == 200 { Ok(()) } else { Err(Error::new("ping.down", "it is down")) }
    /// #     }
    /// # }
    /// let ran = penstock_testing::harness!(Ping)
    ///     .connection("api", "http", json!({}), |_| Ok(Answer::new(503, Vec::new(), "busy")))
    ///     .fails_with("ping.down");
    /// assert_eq!(ran.messages[0].target, "health");
    /// ```
    pub fn connection(
        self,
        name: &str,
        protocol: &str,
        settings: Json,
        answer: impl FnMut(&Message) -> Result<Answer> + Send + 'static,
    ) -> Self {
        self.world.link(name, Link::answering(protocol, &settings, Box::new(answer)));
        self
    }

    /// Adds a connection to a database.
    pub fn database(self, name: &str, database: FakeDatabase) -> Self {
        database.connect(name, &self.world);
        self
    }
}

/// Running it.
impl Harness {
    /// Runs the component, and panics if it fails.
    #[track_caller]
    pub fn run(self) -> Ran {
        let ran = drive::run(self.settled());
        assert!(ran.failures.is_empty(), "the component failed:\n\n{}", describe(&ran.failures));
        ran
    }

    /// Runs the component, and panics unless it fails with an error that has this code, or this text anywhere in it.
    /// What is returned shows what the failure left behind.
    #[track_caller]
    pub fn fails_with(self, code_or_text: &str) -> Ran {
        let ran = drive::run(self.settled());
        assert!(!ran.failures.is_empty(), "the component was to fail with `{code_or_text}`, and did not\n\n{ran:?}");
        let told = describe(&ran.failures);
        assert!(told.contains(code_or_text), "the component was to fail with `{code_or_text}`, and not so:\n\n{told}");
        ran
    }

    /// Opens a session of a connection, and panics if that fails.
    #[track_caller]
    pub fn open(self) -> Opened {
        assert!(self.info.kind == Kind::Connection, "`{}` is no connection; call `run`", self.info.name);
        match Opened::new(&self.settled()) {
            Ok(opened) => opened,
            Err(errors) => panic!("the connection did not open:\n\n{}", describe(&errors)),
        }
    }

    /// Completes the request, and panics if the test does not suit the component.
    #[track_caller]
    fn settled(mut self) -> Self {
        let ComponentInfo { name, kind, inputs, optional_inputs, .. } = &self.info;
        if let Some(names) = inputs.as_ref().filter(|_| *kind != Kind::LogProvider) {
            self.inputs.sort_by_key(|(given, _)| names.iter().position(|name| name == given));
            let given: Vec<_> = self.inputs.iter().map(|(name, _)| name.clone()).collect();
            let suits = names.starts_with(&given) && given.len() + *optional_inputs as usize >= names.len();
            assert!(suits, "`{name}` has the inputs {names:?}, and the test gives {given:?}");
        }
        let input = |(name, rows): &(String, Rowset)| contract::Input {
            name: name.clone(),
            fields: rows.fields.iter().map(Into::into).collect(),
            order: self.orders.get(name).cloned().unwrap_or_default(),
        };
        self.request.inputs = self.inputs.iter().filter(|_| *kind != Kind::LogProvider).map(input).collect();
        let older = self.info.older_schemas.iter().find(|(version, _)| *version == self.request.version);
        let schema = older.map_or(&self.info.properties_schema, |(_, schema)| schema);
        if let Err(reason) =
            properties::read_times(&mut self.properties, &serde_json::from_str(schema).unwrap_or_default())
        {
            panic!("{reason}");
        }
        self.request.properties = self.properties.to_string();
        self
    }
}
