//! Lookups and their caches.

use penstock_columns::DataType;

use super::errors::Rule;
use super::step::Step;
use super::stream::Stream;
use crate::convert::{Connection, Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::sql;
use crate::types::Type;
use crate::xml::{self, Element, unmasked};

/// What a lookup of any kind takes from its reference.
pub struct Reference {
    metadata: Element,
    /// The columns that are used, with their types.
    pub columns: Map,
}

impl Reference {
    pub fn of(component: &Element) -> Self {
        let written = component.str("ReferenceMetadataXml");
        let metadata = xml::parse(written).or_else(|_| xml::parse(&unmasked(written))).unwrap_or_default();
        Self { metadata, columns: Map::default() }
    }

    /// Notes that a column is used. `otherwise` is its type if the package does not say.
    pub fn uses<'n>(&mut self, name: &'n str, otherwise: Type) -> &'n str {
        self.columns.set(name, self.described(name).unwrap_or(otherwise).written());
        name
    }

    fn described(&self, name: &str) -> Option<Type> {
        self.metadata.descendants().find(|own| own.tag == "referenceColumn" && own.name() == name).map(Type::of)
    }
}

/// Whether the query for one row does no more than compare its keys, as the one that the designer writes.
fn compares_keys_alone(query: &str, keys: usize) -> bool {
    let query = query.to_lowercase();
    let Some((_, conditions)) = query.rsplit_once("where ") else { return true };
    query.matches('?').count() == keys
        && conditions.split(" and ").all(|own| own.trim().ends_with("= ?") && !own.contains(['<', '>', '!']))
}

impl Step<'_, '_> {
    /// `table` or `sql`.
    pub(super) fn query(&mut self, connection: &Connection<'_>, sql: &Value) -> Map {
        let with = map! {"connection" => &connection.name};
        match if let Value::Fixed(sql) = sql { sql::whole_table(sql) } else { None } {
            Some(table) => with.with("table", self.converter.table(&Value::Fixed(table.into()))),
            None => with.with("sql", self.converter.sql(sql, connection)),
        }
    }

    /// Adds the source of a reference, and gives the `from` of the node that looks in it.
    pub(super) fn with_reference(&mut self, input: &Stream, query: Map, columns: Map) -> Map {
        let drops_digits = |entry: &&crate::doc::Entry| {
            entry.value.text().is_some_and(|kind| kind.starts_with("decimal") || kind.starts_with("time"))
        };
        let cut: Map = columns.0.iter().filter(drops_digits).map(|entry| (&entry.key, "ignore")).collect();
        let node = self.node("reference", "sql-source", Doc::Null, query.with("columns", columns));
        self.nodes.inner(&node).set("on_truncation", (!cut.is_empty()).then(|| map! {"columns" => cut}));
        map! {"input" => &input.link, "reference" => node}
    }

    pub(super) fn lookup(&mut self) -> Outcome<()> {
        let ((input, before), component, matches) = (self.input()?, self.component, self.output()?);
        let (mut reference, mut after, mut keys, mut added) =
            (Reference::of(component), before.clone(), Map::default(), Vec::new());
        for column in input.all("inputColumn") {
            let own = before.of(column)?;
            if !column.str("JoinToReferenceColumn").is_empty() {
                keys.set(&own.name, reference.uses(column.str("JoinToReferenceColumn"), own.kind));
            }
            if !column.str("CopyFromReferenceColumn").is_empty() {
                added.push((
                    after.supersede(&own.id)?,
                    reference.uses(column.str("CopyFromReferenceColumn"), own.kind).into(),
                ));
            }
        }
        for column in matches.all("outputColumn") {
            let longest = |kind: Type| if let DataType::String { max_chars } = kind.ours() { max_chars } else { None };
            let lengths = [Some(Type::of(column)), reference.described(column.str("CopyFromReferenceColumn"))];
            if matches!(lengths.map(|kind| longest(kind?)), [Some(own), Some(theirs)] if own < theirs) {
                let reason =
                    format!("`{}` gets the reference's whole text, although it is declared shorter", column.name());
                self.converter.look("truncation", reason);
            }
            added.push((
                after.add(column),
                reference.uses(column.str("CopyFromReferenceColumn"), Type::of(column)).into(),
            ));
        }
        if keys.is_empty() {
            return stop("it joins on no column; choose its keys");
        }
        let (sql, for_one_row) = (self.value("SqlCommand"), self.value("SqlCommandParam"));
        let (mut from, mut source) = (Doc::from(&before.link), map! {"match_nulls" => true});
        match (component.number("ConnectionType"), component.number("CacheType")) {
            (Some(1), _) => source.set("cache_file", self.converter.file(self.reference("Cache"))?),
            (_, Some(kind @ (1 | 2))) => {
                if !matches!(&for_one_row, Value::Fixed(query) if compares_keys_alone(query, keys.0.len())) {
                    return stop(
                        "its query for each row is its own; say the same with `keys` and `range`, or use `sql-command`",
                    );
                }
                let connection = self.database()?;
                source = self
                    .query(&connection, &sql)
                    .with("cache", if kind == 1 { "partial" } else { "none" })
                    .with("columns", reference.columns);
            }
            // As a second input, its rows stay in the order in which SSIS takes the first.
            _ => {
                let connection = self.database()?;
                let query = self.query(&connection, &sql);
                from = self.with_reference(&before, query, reference.columns).into();
            }
        }
        let (misses, rule) = (self.outputs().get(1).copied(), Rule::of("", matches));
        let is_diverted = component.number("NoMatchBehavior") == Some(1);
        let on_no_match = match misses.is_some_and(|misses| self.is_attached(misses)) {
            true if is_diverted => None,
            false if is_diverted => Some("drop"),
            false => (rule.on_error == "ignore").then_some("keep"),
            true => {
                return stop("its no-match output has a path, and rows are not sent there; choose one or the other");
            }
        };
        let with = map! {
            "keys" => keys,
            "add" => (!added.is_empty()).then(|| Doc::columns(added)),
            "on_no_match" => on_no_match,
            "on_duplicate" => component.flag("TreatDuplicateKeysAsError").then_some("fail"),
        };
        let node = self.node("", "lookup", from, with.and(source));
        if rule.on_error == "redirect" && !is_diverted {
            self.rule(&node, &[Rule { on_truncation: "fail", ..rule }]);
        }
        self.give(matches, after.at(&node));
        misses.into_iter().for_each(|misses| self.give(misses, before.at(&format!("{node}.no_match"))));
        Ok(())
    }

    pub(super) fn cache(&mut self) -> Outcome<()> {
        let (input, stream) = self.input()?;
        let named = input.all("inputColumn").filter(|column| !column.str("CacheColumnName").is_empty());
        let pairs = named
            .map(|column| Ok((column.str("CacheColumnName").to_owned(), stream.of(column)?.name.clone())))
            .collect::<Outcome<_>>()?;
        let with = map! {"path" => self.converter.file(self.reference("Cache"))?, "columns" => Doc::columns(pairs)};
        self.node("", "lookup-cache", &stream.link, with);
        self.give(self.output()?, stream);
        Ok(())
    }
}
