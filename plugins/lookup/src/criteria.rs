//! What makes a reference row the match of an input row.
//!
//! A *probe* is a buffer of input rows: their key columns, then the range's value, then what `infer` copies.

use std::cell::{Cell, RefCell};

use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;

use crate::keys::Keys;
use crate::origin::Origin;
use crate::properties::{Properties, Range};
use crate::ranges::RangeRule;
use crate::rule::{Folding, Rule};
use crate::table::OnDuplicate;

pub struct Criteria {
    /// The reference columns that are read. Every position of a reference column is among these.
    pub fields: Vec<Field>,
    /// The probe's columns, each named as the input spells it, since its own `on_error` goes by that name.
    pub probed: Vec<(String, InputColumn)>,
    pub keys: Vec<Key>,
    pub range: Option<RangeRule>,
    pub added: Vec<(usize, NewColumn)>,
    pub order: Vec<SortKey>,
    pub folding: Folding,
    pub match_nulls: bool,
    pub on_duplicate: Option<OnDuplicate>,
    /// The reference is a database's, which may be seen in parts and whose rows come in no order.
    pub is_unordered: bool,
    has_warned: Cell<bool>,
    pub host: Host,
}

pub struct Key {
    pub reference: usize,
    ours: Rule,
    theirs: Rule,
}

impl Criteria {
    /// Problems are reported to the plan.
    pub fn plan(properties: &Properties, origin: &Origin, plan: &mut Plan) -> Self {
        let mut criteria = Self {
            fields: Vec::new(),
            probed: Vec::new(),
            keys: Vec::new(),
            range: None,
            added: Vec::new(),
            order: Vec::new(),
            folding: Folding { ignore_case: properties.ignore_case, trim: properties.trim },
            match_nulls: properties.match_nulls,
            on_duplicate: properties.on_duplicate,
            is_unordered: matches!(origin, Origin::Database(_)),
            has_warned: Cell::new(false),
            host: plan.host().clone(),
        };
        if properties.keys.is_empty() && properties.range.is_none() {
            plan.report(
                Error::invalid("keys", "`keys` names no columns")
                    .help("write `keys: {input_column: reference_column}`"),
            );
        }
        for (input, reference) in &properties.keys {
            let planned = criteria.plan_key(plan, origin, input, reference);
            plan.check(planned.map_err(|error| error.property(["keys", input])));
        }
        if let Some(range) = &properties.range {
            let planned = criteria.plan_range(plan, origin, range);
            criteria.range = plan.check(planned);
        }
        for (name, existing) in properties.add.iter() {
            let planned = criteria.plan_addition(plan, origin, name, existing);
            plan.check(planned.map_err(|error| error.property(["add", name])));
        }
        for (index, item) in properties.order_by.iter().map(String::as_str).chain(origin.primary_key()).enumerate() {
            let key = criteria.plan_order(plan, origin, item);
            criteria.order.extend(plan.check(key.map_err(|error| error.property(["order_by", &index.to_string()]))));
        }
        if criteria.is_unordered {
            // Rows that are still tied give the same answer, whichever of them wins.
            criteria.order.extend(criteria.added.iter().map(|(column, _)| SortKey::new(*column)));
        }
        criteria
    }

    fn read(&mut self, plan: &Plan, origin: &Origin, name: &str) -> Result<usize> {
        let field = origin.field(plan, name)?;
        Ok(self.fields.iter().position(|known| *known == field).unwrap_or_else(|| {
            self.fields.push(field);
            self.fields.len() - 1
        }))
    }

    fn plan_order(&mut self, plan: &Plan, origin: &Origin, item: &str) -> Result<SortKey> {
        let criteria = RefCell::new(&mut *self);
        let key = SortKey::parse(item, |name| criteria.borrow_mut().read(plan, origin, name))?;
        Ok(key.for_type(self.fields[key.column].data_type))
    }

    /// Adds a column to the probe, and gives its type.
    pub fn probe(&mut self, plan: &mut Plan, name: &str) -> Result<DataType> {
        let column: InputColumn = plan.reads(name)?;
        self.probed.push((plan.fields()[plan.inputs()[0].position(name)?].name.clone(), column));
        Ok(column.data_type())
    }

    fn plan_key(&mut self, plan: &mut Plan, origin: &Origin, input: &str, name: &str) -> Result<()> {
        let ours = self.probe(plan, input)?;
        let reference = self.read(plan, origin, name)?;
        let field = &self.fields[reference];
        let rules = Rule::pair(ours, field.data_type, self.folding);
        let (ours, theirs) = rules.ok_or_else(|| incomparable(input, ours, field))?;
        self.keys.push(Key { reference, ours, theirs });
        Ok(())
    }

    fn plan_range(&mut self, plan: &mut Plan, origin: &Origin, range: &Range) -> Result<RangeRule> {
        let ours = self.probe(plan, &range.column).map_err(|error| error.property(["range", "column"]))?;
        let mut bound = |key: &str, name: &Option<String>| {
            let planned = name.as_ref().map(|name| {
                let column = self.read(plan, origin, name)?;
                let field = &self.fields[column];
                let rules = Rule::pair(ours, field.data_type, self.folding);
                rules.map(|_| (column, field.data_type)).ok_or_else(|| incomparable(&range.column, ours, field))
            });
            planned.transpose().map_err(|error: Error| error.property(["range", key]))
        };
        let bounds = [bound("from", &range.from)?, bound("to", &range.to)?];
        RangeRule::new(ours, bounds, range.includes, self.folding).map_err(|reason| Error::invalid("range", reason))
    }

    fn plan_addition(&mut self, plan: &mut Plan, origin: &Origin, name: &str, existing: &str) -> Result<()> {
        let column = self.read(plan, origin, existing)?;
        let rename = |clash: Error| clash.help(format!("give it another name, as in `add: {{new_name: {existing}}}`"));
        self.added.push((column, plan.adds(name, self.fields[column].data_type).map_err(rename)?));
        Ok(())
    }

    /// Panics if there are no keys.
    pub fn input_keys<'a>(&self, probe: &'a Buffer) -> Result<Keys<'a>> {
        let ruled: Vec<_> = probe.columns().iter().zip(&self.keys).map(|(column, key)| (column, key.ours)).collect();
        Keys::new(&ruled, self.match_nulls)
    }

    /// Panics if there are no keys.
    pub fn reference_keys<'a>(&self, rows: &'a Buffer) -> Result<Keys<'a>> {
        let ruled: Vec<_> = self.keys.iter().map(|key| (&rows.columns()[key.reference], key.theirs)).collect();
        Keys::new(&ruled, self.match_nulls)
    }

    pub fn has_null_key(&self, probe: &Buffer, row: usize) -> bool {
        probe.columns()[..self.keys.len()].iter().any(|column| column.is_null(row))
    }

    /// What an input row asks for: its key, and the range's value.
    pub fn describe_input(&self, probe: &Buffer, row: usize) -> String {
        self.describe_probed(probe, row, self.keys.len() + usize::from(self.range.is_some()))
    }

    pub fn describe_key(&self, probe: &Buffer, row: usize) -> String {
        self.describe_probed(probe, row, self.keys.len())
    }

    fn describe_probed(&self, probe: &Buffer, row: usize, columns: usize) -> String {
        describe(self.probed.iter().map(|(name, _)| name.as_str()).zip(probe.columns()).take(columns), row)
    }

    pub fn describe_reference(&self, rows: &Buffer, row: usize) -> String {
        describe(self.keys.iter().map(|key| (&*self.fields[key.reference].name, &rows.columns()[key.reference])), row)
    }

    pub fn warn_no_more(&self) {
        self.has_warned.set(true);
    }

    pub fn warn_once(&self, message: impl FnOnce() -> String) {
        if !self.has_warned.replace(true) {
            self.host.warn(message());
        }
    }
}

fn incomparable(input: &str, ours: DataType, Field { name, data_type, .. }: &Field) -> Error {
    let message =
        format!("`{input}` is {ours} and the reference's `{name}` is {data_type}, which cannot be compared exactly");
    Error::new("column.type", message)
        .column(input)
        .help("convert one of them to the other's type first, or declare both with the same type")
}

/// A row's key, as in `country = "NO", year = 2024`. Quotes show the spaces that so often cause a miss.
fn describe<'a>(columns: impl Iterator<Item = (&'a str, &'a Column)>, row: usize) -> String {
    const LONGEST_SHOWN: usize = 100;
    let part = |(name, column): (&str, &Column)| {
        let mut text = column.value(row).to_string();
        if text.len() > LONGEST_SHOWN {
            text.replace_range(text.floor_char_boundary(LONGEST_SHOWN).., "…");
        }
        match column.value(row) {
            Value::Null => format!("{name} = NULL"),
            Value::Text(_) => format!("{name} = {text:?}"),
            _ => format!("{name} = {text}"),
        }
    };
    columns.map(part).collect::<Vec<_>>().join(", ")
}
