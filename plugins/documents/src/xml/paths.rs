//! The paths of the records and the columns, as one tree that the document is walked against.

use penstock_sdk::prelude::*;

use super::events::Name;
use crate::columns::Declared;

/// An output, and a column of it.
pub type Cell = (usize, usize);

#[derive(Clone, PartialEq)]
pub struct Step {
    /// `None` matches any.
    namespace: Option<String>,
    pub local: String,
}

#[derive(Default)]
pub struct Place {
    parent: usize,
    pub children: Vec<(Step, usize)>,
    pub attributes: Vec<(Step, Cell)>,
    pub texts: Vec<Cell>,
    pub numbers: Vec<Cell>,
    /// The cells whose values last as long as an element here does.
    pub scopes: Vec<Cell>,
    /// The outputs that have a row for each element here.
    pub records: Vec<usize>,
    /// Some output's records are further in.
    pub leads_to_records: bool,
}

/// The first place is the document, outside its root.
pub struct Places(pub Vec<Place>);

impl Step {
    fn parse(text: &str, namespaces: &Map<String>) -> Result<Self, String> {
        let (prefix, local) = text.split_once(':').map_or((None, text), |(prefix, local)| (Some(prefix), local));
        if local.is_empty() || local.contains(['[', '(', '@', '#', ':']) || local.starts_with('.') {
            return Err(format!(
                "`{text}` is not a name; a path has names, `*` and `..`, and may end in `@name` or `#`"
            ));
        }
        let namespace =
            |prefix: &str| namespaces.get(prefix).cloned().ok_or_else(|| format!("`namespaces` lacks `{prefix}`"));
        Ok(Self { namespace: prefix.map(namespace).transpose()?, local: local.into() })
    }

    fn has_namespace(&self, name: Name<'_>) -> bool {
        self.namespace.as_ref().is_none_or(|namespace| namespace == name.namespace)
    }
}

/// Those that have the name, or else those that have it in another letter case.
pub fn matching<'a, T: Copy>(steps: &'a [(Step, T)], name: Name<'a>) -> impl Iterator<Item = T> {
    let has_exact = steps.iter().any(|(step, _)| step.local == name.local && step.has_namespace(name));
    let has_name = move |local: &str| {
        local == "*" || if has_exact { local == name.local } else { local.eq_ignore_ascii_case(name.local) }
    };
    steps.iter().filter(move |(step, _)| has_name(&step.local) && step.has_namespace(name)).map(|(_, found)| *found)
}

impl Places {
    pub fn new() -> Self {
        Self(vec![Place::default()])
    }

    pub fn add(&mut self, output: usize, records: &str, declared: &[Declared], namespaces: &Map<String>) -> Result<()> {
        let mut record = 0;
        for step in records.strip_prefix('/').unwrap_or(records).split('/') {
            self.0[record].leads_to_records = true;
            let step = Step::parse(step, namespaces)
                .map_err(|reason| Error::invalid("records", reason).help("start at the root: `orders/order`"))?;
            record = self.child(record, step);
        }
        self.0[record].records.push(output);
        for (column, Declared { field, path, .. }) in declared.iter().enumerate() {
            match path {
                Some(path) => self
                    .add_path(record, path, (output, column), namespaces)
                    .map_err(|reason| Error::invalid("columns", reason).property(["columns", &field.name, "path"]))?,
                None => {
                    let step = Step { namespace: None, local: field.name.clone() };
                    let element = self.child(record, step.clone());
                    self.0[element].texts.push((output, column));
                    self.0[record].attributes.push((step, (output, column)));
                    self.0[record].scopes.push((output, column));
                }
            }
        }
        Ok(())
    }

    fn add_path(&mut self, mut at: usize, path: &str, cell: Cell, namespaces: &Map<String>) -> Result<(), String> {
        let mut steps = path.split('/').filter(|step| *step != ".").peekable();
        while steps.next_if_eq(&"..").is_some() {
            at = Some(self.0[at].parent).filter(|parent| *parent > 0).ok_or("the path goes above the root")?;
        }
        self.0[at].scopes.push(cell);
        while let Some(step) = steps.next() {
            match (step.strip_prefix('@'), steps.peek()) {
                (Some(name), None) => self.0[at].attributes.push((Step::parse(name, namespaces)?, cell)),
                (_, None) if step == "#" => self.0[at].numbers.push(cell),
                _ => {
                    at = self.child(at, Step::parse(step, namespaces)?);
                    continue;
                }
            }
            return Ok(());
        }
        self.0[at].texts.push(cell);
        Ok(())
    }

    fn child(&mut self, parent: usize, step: Step) -> usize {
        if let Some((_, child)) = self.0[parent].children.iter().find(|(other, _)| *other == step) {
            return *child;
        }
        let child = self.0.len();
        self.0[parent].children.push((step, child));
        self.0.push(Place { parent, ..Place::default() });
        child
    }
}
