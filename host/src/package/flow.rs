//! A data flow as the package describes it.

use std::sync::Arc;

use super::Usage;
use super::keys::{Keys, Problems};
use super::order::Names;
use crate::diagnostic::{Location, Problem, problem};
use crate::yaml::{Entry, Value, Yaml};

/// Planning is recursive in the length of a chain, and quadratic in places.
const MAX_NODES: usize = 5_000;
const MAX_BUFFER_ROWS: u64 = 16 << 20;
const MAX_BUFFER_BYTES: u64 = 256 << 20;

pub(crate) struct FlowSpec {
    /// Each comes after those it reads from.
    pub nodes: Vec<Arc<NodeSpec>>,
    pub max_rows: Option<usize>,
    pub max_bytes: Option<usize>,
}

pub(crate) struct NodeSpec {
    pub name: String,
    pub usage: Usage,
    pub from: Vec<Link>,
    pub on_error: Dispositions,
    pub on_truncation: Dispositions,
    pub max_rejects: Option<MaxRejects>,
    pub file_column: Option<String>,
    pub line_column: Option<String>,
    pub sorted_by: Vec<(String, Location)>,
}

/// One entry of `from`.
pub(crate) struct Link {
    /// The input's name, where `from` is a map.
    pub input: Option<Entry>,
    /// As written: `node` or `node.output`.
    pub text: String,
    /// A position in `FlowSpec::nodes`.
    pub node: usize,
    pub output: String,
    pub at: Location,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Disposition {
    #[default]
    Fail,
    Redirect,
    Ignore,
}

#[derive(Default)]
pub(crate) struct Dispositions {
    pub default: Disposition,
    pub columns: Vec<(Entry, Disposition)>,
}

impl Dispositions {
    pub fn of(&self, column: Option<&str>) -> Disposition {
        self.columns
            .iter()
            .find(|(entry, _)| Some(entry.key.as_str()) == column)
            .map_or(self.default, |(_, choice)| *choice)
    }

    pub fn redirects(&self) -> bool {
        self.default == Disposition::Redirect || self.columns.iter().any(|(_, choice)| *choice == Disposition::Redirect)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum MaxRejects {
    Rows(u64),
    Percent(f64),
}

impl FlowSpec {
    pub(super) fn read(task: &Keys<'_>, problems: &mut Problems) -> Self {
        let mut entries = {
            let flow = task.require("flow", problems);
            problems.entries(flow)
        };
        if let Some(extra) = entries.get(MAX_NODES) {
            problems.0.push(problem("package.limit", format!("a flow may have {MAX_NODES} nodes")).at(&extra.at));
            entries = &[];
        }
        let names = Names::new(entries, "node");
        let mut nodes: Vec<Option<NodeSpec>> =
            entries.iter().map(|entry| Some(node(entry, &names, problems))).collect();
        let needs: Vec<Vec<usize>> =
            nodes.iter().flatten().map(|node| node.from.iter().map(|link| link.node).collect()).collect();
        let sorted = names.sort(&needs, problems);
        let placed = |index: &usize| {
            let mut node = nodes[*index].take()?;
            for link in &mut node.from {
                link.node = sorted.place(link.node)?;
            }
            Some(Arc::new(node))
        };
        Self {
            nodes: sorted.order.iter().filter_map(placed).collect(),
            max_rows: task.get("max_rows").and_then(|rows| problems.check(max_rows(rows))),
            max_bytes: task.get("max_bytes").and_then(|bytes| problems.check(max_bytes(bytes))),
        }
    }
}

fn max_rows(value: &Yaml) -> Result<usize, Problem> {
    let rows = value.text()?.parse().ok().filter(|rows| (1..=MAX_BUFFER_ROWS).contains(rows));
    rows.map(|rows| rows as usize).ok_or_else(|| {
        problem("package.value", format!("`max_rows` is a number from 1 to {MAX_BUFFER_ROWS}")).at(&value.at)
    })
}

fn max_bytes(value: &Yaml) -> Result<usize, Problem> {
    let bytes = value
        .text()?
        .parse::<bytesize::ByteSize>()
        .ok()
        .map(|size| size.0)
        .filter(|bytes| (1..=MAX_BUFFER_BYTES).contains(bytes));
    let message = format!("`max_bytes` is a size such as 4MB, of at most {} MiB", MAX_BUFFER_BYTES >> 20);
    bytes.map(|bytes| bytes as usize).ok_or_else(|| problem("package.value", message).at(&value.at))
}

fn node(entry: &Entry, names: &Names<'_>, problems: &mut Problems) -> NodeSpec {
    let known = [
        "use",
        "with",
        "from",
        "on_error",
        "on_truncation",
        "max_rejects",
        "file_column",
        "line_column",
        "sorted_by",
        "description",
        "todo",
    ];
    let before = problems.0.len();
    if entry.key.contains('.') {
        let message = format!("the node name `{}` holds a dot", entry.key);
        problems.0.push(
            problem("package.name", message)
                .at(&entry.at)
                .help("rename it; in `from`, a dot comes before an output's name"),
        );
    }
    let keys = Keys::read(&entry.value, &known, problems);
    let usage = Usage::read(&keys, &entry.at, problems);
    let from = keys.get("from").map(|from| links(from, names, problems)).unwrap_or_default();
    let (on_error, on_truncation) =
        (dispositions(keys.get("on_error"), problems), dispositions(keys.get("on_truncation"), problems));
    let key = |key: &Yaml| problems.check(key.text()).map(|text| (text.to_owned(), key.at.clone()));
    let sorted_by = keys.get("sorted_by").into_iter().flat_map(|keys| keys.items()).filter_map(key).collect();
    let sound = problems.0.len() == before;
    let mut column = |key| keys.get(key).and_then(|name| problems.check(name.text())).map(str::to_owned);
    NodeSpec {
        name: entry.key.clone(),
        usage: Usage { component: usage.component.filter(|_| sound), ..usage },
        from,
        on_error,
        on_truncation,
        file_column: column("file_column"),
        line_column: column("line_column"),
        sorted_by,
        max_rejects: keys.get("max_rejects").and_then(|limit| problems.check(max_rejects(limit))),
    }
}

fn links(from: &Yaml, names: &Names<'_>, problems: &mut Problems) -> Vec<Link> {
    let link = |input: Option<&Entry>, value: &Yaml| {
        let text = value.text()?;
        let (node, output) = text.split_once('.').unwrap_or((text, "output"));
        Ok(Link {
            input: input.cloned(),
            text: text.into(),
            node: names.find(node, &value.at)?,
            output: output.into(),
            at: value.at.clone(),
        })
    };
    match &from.value {
        Value::Map(inputs) => {
            inputs.iter().filter_map(|input| problems.check(link(Some(input), &input.value))).collect()
        }
        _ => from.items().iter().filter_map(|item| problems.check(link(None, item))).collect(),
    }
}

/// `redirect`, or `{default: redirect, columns: {qty: ignore}}`.
fn dispositions(value: Option<&Yaml>, problems: &mut Problems) -> Dispositions {
    let Some(value) = value else { return Dispositions::default() };
    if value.scalar().is_some() {
        return Dispositions { default: problems.check(disposition(value)).unwrap_or_default(), columns: Vec::new() };
    }
    let keys = Keys::read(value, &["default", "columns"], problems);
    let columns = problems.entries(keys.get("columns"));
    Dispositions {
        default: keys.get("default").and_then(|choice| problems.check(disposition(choice))).unwrap_or_default(),
        columns: columns
            .iter()
            .filter_map(|entry| Some((entry.clone(), problems.check(disposition(&entry.value))?)))
            .collect(),
    }
}

fn disposition(value: &Yaml) -> Result<Disposition, Problem> {
    match value.text()? {
        "fail" => Ok(Disposition::Fail),
        "redirect" => Ok(Disposition::Redirect),
        "ignore" => Ok(Disposition::Ignore),
        other => {
            let unknown = problem("package.value", format!("`{other}` is not something to do with a bad row"));
            Err(unknown.at(&value.at).suggest(other, ["fail", "redirect", "ignore"]))
        }
    }
}

fn max_rejects(value: &Yaml) -> Result<MaxRejects, Problem> {
    let text = value.text()?;
    let limit = match text.strip_suffix('%') {
        Some(percent) => {
            percent.trim().parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(MaxRejects::Percent)
        }
        None => text.parse().ok().map(MaxRejects::Rows),
    };
    limit.ok_or_else(|| {
        problem("package.value", "`max_rejects` is a count such as 100, or a share such as 1%").at(&value.at)
    })
}
