use penstock_sdk::columns::{Bitmap, NO_ROW};
use penstock_sdk::prelude::*;

use crate::keys::Keys;
use crate::properties::{OnNoMatch, Properties};
use crate::rule::{Folding, Rule};
use crate::table::{Duplicate, MAX_ROWS, OnDuplicate, Table};
use crate::{MAX_COLUMN_BYTES, too_large};

const INPUT: usize = 0;
const REFERENCE: usize = 1;

pub struct Lookup {
    input_keys: Vec<KeyColumn>,
    reference_keys: Vec<KeyColumn>,
    added: Vec<NewColumn>,
    /// The reference's key columns, and then those to add.
    collected: Vec<Collected>,
    reference_rows: usize,
    /// The table, and the values of the columns to add.
    sealed: Option<(Table, Vec<Column>)>,
    output: OutputId,
    /// `None` when nothing reads it.
    no_match: Option<OutputId>,
    on_no_match: OnNoMatch,
    on_duplicate: Option<OnDuplicate>,
    host: Host,
    match_nulls: bool,
}

struct KeyColumn {
    name: String,
    column: InputColumn,
    rule: Rule,
}

/// A reference column so far.
struct Collected {
    name: String,
    column: InputColumn,
    pieces: Vec<Column>,
    text_bytes: usize,
}

impl Transform for Lookup {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("lookup", "Adds columns from the reference row that has the same key")
            .inputs(&["input", "reference"])
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        plan.input(REFERENCE).side();
        if properties.keys.is_empty() {
            let empty = Error::new("property.invalid", "`keys` names no columns").property(["keys"]);
            plan.report(empty.help("write `keys: {input_column: reference_column}`"));
        }
        let folding = Folding { ignore_case: properties.ignore_case, trim: properties.trim };
        let (mut input_keys, mut reference_keys, mut collected) = (Vec::new(), Vec::new(), Vec::new());
        for (input, reference) in &properties.keys {
            let pair = plan_key(plan, input, reference, folding).map_err(|error| error.property(["keys", input]));
            if let Some((input, reference)) = plan.check(pair) {
                collected.push(Collected::new(&reference.name, reference.column));
                input_keys.push(input);
                reference_keys.push(reference);
            }
        }
        let mut added = Vec::new();
        for (name, existing) in properties.add.iter() {
            let pair = plan_addition(plan, name, existing).map_err(|error| error.property(["add", name]));
            if let Some((column, new)) = plan.check(pair) {
                collected.push(Collected::new(existing, column));
                added.push(new);
            }
        }

        let is_attached = plan.is_attached("no_match");
        if is_attached && properties.on_no_match == Some(OnNoMatch::Fail) {
            let message = "`on_no_match` is `fail`, so no row would reach the node that reads `no_match`";
            let help = "remove `on_no_match` to send the rows there";
            plan.report(Error::new("property.invalid", message).property(["on_no_match"]).help(help));
        }
        let output = plan.output("output");
        let fields = plan.fields().to_vec();
        let no_match = plan.output_of("no_match", fields.iter().map(|field| (&*field.name, &*field.name)))?;
        Ok(Self {
            input_keys,
            reference_keys,
            added,
            collected,
            reference_rows: 0,
            sealed: None,
            output,
            no_match: is_attached.then_some(no_match),
            on_no_match: properties.on_no_match.unwrap_or(if is_attached { OnNoMatch::Drop } else { OnNoMatch::Fail }),
            on_duplicate: properties.on_duplicate,
            host: plan.host().clone(),
            match_nulls: properties.match_nulls,
        })
    }

    fn build(&mut self, rows: &mut Rows) -> Result<()> {
        self.reference_rows += rows.count();
        if self.reference_rows > MAX_ROWS {
            return Err(too_large(&format!("it has more than {MAX_ROWS} rows")));
        }
        self.collected.iter_mut().try_for_each(|collected| collected.push(rows.column(collected.column)))
    }

    fn seal(&mut self) -> Result<Vec<Column>> {
        let mut columns: Vec<Column> = self.collected.iter_mut().map(Collected::finish).collect();
        let mut state = columns.split_off(self.reference_keys.len());
        let ruled: Vec<_> = columns.iter().zip(&self.reference_keys).map(|(column, key)| (column, key.rule)).collect();
        let keys = Keys::new(&ruled, self.match_nulls)?;
        let repeated = |Duplicate(first, second)| {
            let key = describe(&self.reference_keys, &columns, second);
            format!("the reference has {key} more than once, in its rows {} and {}", first + 1, second + 1)
        };
        let table = match Table::build(&keys, self.on_duplicate.unwrap_or(OnDuplicate::Fail)) {
            Err(duplicate) if self.on_duplicate.is_none() => {
                self.host.warn(format!(
                    "{}; each key's first row is used, unless `on_duplicate` says otherwise",
                    repeated(duplicate)
                ));
                Table::build(&keys, OnDuplicate::First)
            }
            built => built,
        };
        let table = table.map_err(|duplicate| {
            Error::new("lookup.duplicate", repeated(duplicate))
                .help("make the reference's keys unique, or set `on_duplicate` to `first` or `last`")
        })?;
        state.extend(table.into_columns());
        Ok(state)
    }

    fn use_sealed(&mut self, mut state: Vec<Column>) -> Result<()> {
        let table = Table::from_columns(&state.split_off(self.added.len()));
        self.sealed = Some((table, state));
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (table, reference) = self.sealed.as_ref().expect("the host seals the reference first");
        let ruled: Vec<_> = self.input_keys.iter().map(|key| (rows.column(key.column), key.rule)).collect();
        let found = table.find(&Keys::new(&ruled, self.match_nulls)?);
        for (new, values) in self.added.iter().zip(reference) {
            rows.set_column(*new, values.take_or_null(&found));
        }
        if found.contains(&NO_ROW) {
            self.route(rows, &Bitmap::from_fn(found.len(), |row| found[row] != NO_ROW));
        } else {
            rows.send_all(self.output);
        }
        Ok(())
    }
}

impl Lookup {
    fn route(&self, rows: &mut Rows, matched: &Bitmap) {
        match self.on_no_match {
            OnNoMatch::Keep => rows.send_all(self.output),
            OnNoMatch::Fail | OnNoMatch::Drop => rows.send(self.output, matched.ones()),
        }
        let missed = matched.inverted().ones();
        match (self.no_match, self.on_no_match) {
            (Some(no_match), _) => rows.send(no_match, missed),
            (None, OnNoMatch::Keep) => {}
            (None, OnNoMatch::Drop) => rows.discard(&missed),
            (None, OnNoMatch::Fail) => {
                let columns: Vec<_> = self.input_keys.iter().map(|key| rows.column(key.column).clone()).collect();
                missed.into_iter().for_each(|row| rows.reject(row as usize, self.miss(&columns, row as usize)));
            }
        }
    }

    fn miss(&self, columns: &[Column], row: usize) -> Error {
        let help = if !self.match_nulls && columns.iter().any(|column| column.is_null(row)) {
            "a NULL key matches nothing unless `match_nulls` is true; or set `on_no_match` to `keep` or `drop`"
        } else {
            "set `on_no_match` to `keep` or `drop`, or attach a node to the `no_match` output"
        };
        let message = format!("no reference row matches {}", describe(&self.input_keys, columns, row));
        Error::new("lookup.no_match", message).column(&self.input_keys[0].name).help(help)
    }
}

impl Collected {
    fn new(name: &str, column: InputColumn) -> Self {
        Self { name: name.into(), column, pieces: Vec::new(), text_bytes: 0 }
    }

    fn push(&mut self, piece: &Column) -> Result<()> {
        if piece.data_type().is_string() || piece.data_type() == DataType::Binary {
            self.text_bytes = self.text_bytes.saturating_add(piece.binaries().bytes.len());
        }
        if self.text_bytes > MAX_COLUMN_BYTES {
            return Err(too_large(&format!("`{}` takes more than 2 GiB", self.name)).column(&self.name));
        }
        self.pieces.push(piece.clone());
        Ok(())
    }

    fn finish(&mut self) -> Column {
        match std::mem::take(&mut self.pieces) {
            none if none.is_empty() => Column::nulls(self.column.data_type(), 0),
            pieces => Column::concat(&pieces),
        }
    }
}

fn plan_key(plan: &mut Plan, input: &str, reference: &str, folding: Folding) -> Result<(KeyColumn, KeyColumn)> {
    let ours: InputColumn = plan.reads(input)?;
    let theirs: InputColumn = plan.input(REFERENCE).reads(reference)?;
    let Some((our_rule, their_rule)) = Rule::pair(ours.data_type(), theirs.data_type(), folding) else {
        let (ours, theirs) = (ours.data_type(), theirs.data_type());
        let message = format!(
            "`{input}` is {ours} and the reference's `{reference}` is {theirs}, which cannot be compared exactly"
        );
        return Err(Error::new("column.type", message)
            .column(input)
            .help("convert one of them to the other's type first, or declare both with the same type"));
    };
    // As the input spells it, since that is the name a column's own `on_error` goes by.
    let name = plan.fields()[plan.inputs()[INPUT].position(input)?].name.clone();
    Ok((
        KeyColumn { name, column: ours, rule: our_rule },
        KeyColumn { name: reference.into(), column: theirs, rule: their_rule },
    ))
}

fn plan_addition(plan: &mut Plan, name: &str, existing: &str) -> Result<(InputColumn, NewColumn)> {
    let column: InputColumn = plan.input(REFERENCE).reads(existing)?;
    let rename = |clash: Error| clash.help(format!("give it another name, as in `add: {{new_name: {existing}}}`"));
    Ok((column, plan.adds(name, column.data_type()).map_err(rename)?))
}

/// A row's key, as in `country = "NO", year = 2024`. Quotes show the spaces that so often cause a miss.
fn describe(keys: &[KeyColumn], columns: &[Column], row: usize) -> String {
    const LONGEST_SHOWN: usize = 100;
    let part = |(key, column): (&KeyColumn, &Column)| {
        let mut text = column.value(row).to_string();
        if text.len() > LONGEST_SHOWN {
            text.replace_range(text.floor_char_boundary(LONGEST_SHOWN).., "…");
        }
        match column.value(row) {
            Value::Null => format!("{} = NULL", key.name),
            Value::Text(_) => format!("{} = {text:?}", key.name),
            _ => format!("{} = {text}", key.name),
        }
    };
    keys.iter().zip(columns).map(part).collect::<Vec<_>>().join(", ")
}
