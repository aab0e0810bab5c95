//! One component's conversion: what it reads, and the nodes and paths that it makes.

use super::Flow;
use super::stream::{Column, Stream};
use crate::convert::flat_file::column_name;
use crate::convert::{Connection, Converter, Kind, Outcome, Stop, Value, plain_name, stop, unique};
use crate::doc::{Doc, Entry, Map, map};
use crate::expression::{self, Token};
use crate::types::Locale;
use crate::xml::Element;

pub struct Step<'s, 'a> {
    pub converter: &'s mut Converter<'a>,
    pub(super) flow: &'s mut Flow<'a>,
    pub component: &'a Element,
    /// That of its main node.
    pub name: &'s str,
    /// Those that have a path.
    pub inputs: Vec<(&'a Element, Stream)>,
    pub locale: Locale,
    pub nodes: Map,
    /// The error outputs of its nodes that redirect.
    pub redirected: Vec<String>,
}

pub fn component_of(node: &Entry) -> Option<&str> {
    if let Doc::Map(node) = &node.value { node.get("use")?.text() } else { None }
}

impl<'s, 'a> Step<'s, 'a> {
    pub(super) fn new(
        converter: &'s mut Converter<'a>,
        flow: &'s mut Flow<'a>,
        component: &'a Element,
        name: &'s str,
        inputs: Vec<(&'a Element, Stream)>,
        locale: Locale,
    ) -> Self {
        Self { converter, flow, component, name, inputs, locale, nodes: Map::default(), redirected: Vec::new() }
    }

    /// How the names of its property expressions start.
    pub fn prefix(&self) -> String {
        format!("[{}].", self.component.name())
    }

    pub fn value(&mut self, property: &str) -> Value {
        self.converter.value(self.flow.task, &format!("{}[{property}]", self.prefix()), self.component.str(property))
    }

    /// The path in the variable that one property names, or else in the other property.
    pub fn path(&mut self, is_in_variable: bool, [direct, variable]: [&str; 2]) -> Doc {
        let direct = self.value(direct);
        self.converter.path(&if is_in_variable { Value::of_variable(self.component.str(variable)) } else { direct })
    }

    /// What it names its connection by. `part` is in the name of the wanted one, where it may have several.
    pub fn reference(&self, part: &str) -> &'a str {
        let set = || self.component.all("connection").filter(|own| !own.str("connectionManagerID").is_empty());
        let Some(link) = set().find(|own| own.name().contains(part)).or(set().next()) else { return "" };
        let keys = ["connectionManagerID", "connectionManagerRefId"].map(|key| link.str(key));
        keys.into_iter().find(|key| self.converter.find_connection(key).is_ok()).unwrap_or(if keys[1].is_empty() {
            keys[0]
        } else {
            keys[1]
        })
    }

    pub fn database(&mut self) -> Outcome<Connection<'a>> {
        self.converter.database(self.reference("OleDb"))
    }

    pub fn is_on_workbook(&self) -> bool {
        self.converter.find_connection(self.reference("")).is_ok_and(|connection| connection.kind == Kind::Excel)
    }

    /// Its first input, and what reaches that.
    pub fn input(&mut self) -> Outcome<(&'a Element, Stream)> {
        if self.inputs.is_empty() {
            return Err(Stop {
                kind: "unfinished in SSIS".into(),
                reason: "no path leads to it; connect it, or remove it".into(),
            });
        }
        self.clear_error_columns();
        Ok(self.inputs[0].clone())
    }

    /// All but its error output.
    pub fn outputs(&self) -> Vec<&'a Element> {
        self.component.all("output").filter(|output| !output.flag("isErrorOut")).collect()
    }

    pub fn output(&self) -> Outcome<&'a Element> {
        self.outputs().first().copied().ok_or_else(|| Stop::new("it has no output; build it anew"))
    }

    pub fn is_attached(&self, output: &Element) -> bool {
        self.flow.attached.contains(output.id())
    }

    pub fn is_read(&self, column: &Element) -> bool {
        self.flow.read.contains(column.attribute("lineageId").unwrap_or(column.id()))
    }

    pub fn give(&mut self, output: &'a Element, stream: Stream) {
        self.flow.streams.insert(output.id(), stream);
    }

    /// Adds a node, and gives its name: the component's own if `role` is empty.
    pub fn node(&mut self, role: &str, component: &str, from: impl Into<Doc>, with: Map) -> String {
        let name = if role.is_empty() { self.name.into() } else { self.flow.name(&format!("{} ({role})", self.name)) };
        self.nodes.push(&name, map! {"use" => component, "from" => from, "with" => with.unless_empty()}, Vec::new());
        name
    }

    /// The main node of a transform with one input, which gives `stream` on its first output.
    pub fn transform(&mut self, component: &str, stream: &Stream, with: Map) -> Outcome<String> {
        let node = self.node("", component, &stream.link, with);
        self.give(self.output()?, stream.at(&node));
        Ok(node)
    }

    /// An expression over the columns of `stream`.
    pub fn expression(&mut self, owner: &Element, stream: &Stream) -> Outcome<String> {
        let text = Some(owner.str("Expression"))
            .filter(|text| !text.trim().is_empty())
            .unwrap_or(owner.str("FriendlyExpression"));
        if text.trim().is_empty() {
            return stop(format!("`{}` has no expression; give it one", owner.name()));
        }
        let by_name = |token| match token {
            Token::Lineage(id) => Ok(Token::Other(expression::column(&stream.find(&id)?.name))),
            other => Ok(other),
        };
        let tokens = self.converter.rewritten(text, false).into_iter().map(by_name).collect::<Outcome<Vec<_>>>();
        let named = |stop: Stop| match owner.str("FriendlyExpression") {
            "" => stop,
            friendly => Stop { reason: format!("in `{}`, {}", crate::secrets::masked(friendly), stop.reason), ..stop },
        };
        Ok(expression::join(&crate::paths::either_slash(tokens.map_err(named)?)))
    }

    /// The columns of an output that starts afresh, each from the column of this name in `stream`. A `select` node is
    /// added only if one of them is renamed, or if `is_exact` and `stream` has others.
    pub fn project(&mut self, role: &str, stream: &Stream, picks: &[(&Element, String)], is_exact: bool) -> Stream {
        let mut projected = Stream::default();
        let pairs: Vec<(String, String)> =
            picks.iter().map(|(element, source)| (projected.add(element), source.clone())).collect();
        let renamed = |key: &String| {
            let is_of = |old: &str| {
                key.strip_prefix(old)
                    .filter(|rest| rest.is_empty() || rest.starts_with(" desc") || rest.starts_with(" ignore "))
            };
            pairs.iter().find_map(|(new, old)| Some(format!("{new}{}", is_of(old)?)))
        };
        projected.order = stream.order.iter().map_while(renamed).collect();
        let others: Vec<_> = stream
            .columns
            .iter()
            .filter(|column| !projected.has(&column.name))
            .map(|column| Column::hidden(&column.name))
            .collect();
        if pairs.iter().all(|(new, old)| new == old) && (others.is_empty() || !is_exact) {
            projected.columns.extend(others);
            return projected.at(&stream.link);
        }
        projected.at(&self.node(role, "select", &stream.link, map! {"columns" => Doc::columns(pairs)}))
    }

    /// Names for its outputs that a node can have, other than those that are `reserved`.
    pub fn output_names(&self, outputs: &[&Element], reserved: &[&str]) -> Vec<String> {
        outputs.iter().fold(Vec::new(), |mut names: Vec<String>, output| {
            let is_taken =
                |name: &str| name == "error" || reserved.contains(&name) || names.iter().any(|other| other == name);
            names.push(unique(&plain_name(output.name(), &[]), is_taken));
            names
        })
    }

    /// What an output carries if nothing is known of the component: any columns that pass through, and its own.
    pub fn plain_stream(&self, output: &Element, link: &str) -> Stream {
        let source = self.inputs.iter().find(|(input, _)| input.id() == output.str("synchronousInputId"));
        let mut stream = source.map_or_else(Stream::default, |(_, stream)| stream.clone());
        output.all("outputColumn").for_each(|column| drop(stream.add(column)));
        Stream { link: link.into(), order: Vec::new(), ..stream }
    }

    /// A node without a component, which keeps the paths in and out.
    pub fn placeholder(&mut self) {
        let links: Vec<&String> = self.inputs.iter().map(|(_, stream)| &stream.link).collect();
        let from = if let [only] = links[..] { Doc::from(only) } else { (!links.is_empty()).then_some(links).into() };
        self.nodes.push(self.name, map! {"from" => from}, Vec::new());
        let outputs = self.outputs();
        for (output, name) in outputs.iter().zip(self.output_names(&outputs, &[])) {
            let link = if outputs.len() == 1 { self.name.into() } else { format!("{}.{name}", self.name) };
            self.give(output, self.plain_stream(output, &link));
        }
        for output in self.component.all("output").filter(|output| output.flag("isErrorOut")) {
            self.give(output, self.plain_stream(output, &format!("{}.error", self.name)));
        }
    }
}

/// The table's or file's column that a column is bound to.
pub fn external<'a>(port: &'a Element, column: &Element) -> Option<&'a Element> {
    port.all("externalMetadataColumn").find(|own| own.id() == column.str("externalMetadataColumnId"))
}

/// Its name there, or else its own.
pub fn external_name<'a>(port: &'a Element, column: &'a Element) -> &'a str {
    external(port, column).unwrap_or(column).name()
}

/// Whether a name can be used as it is.
pub fn is_plain(name: &str) -> bool {
    column_name(name) == name
}
