use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;

use crate::matching::{Matching, MissingColumns};

#[properties]
pub struct Properties {
    /// The order that every input is in, as in a sort's `by`. By default, as much as they are known to share.
    #[serde(default)]
    by: Vec<String>,
    /// What to do about a column that some input lacks.
    #[serde(default)]
    missing_columns: MissingColumns,
}

/// The rows of an input that are yet to be sent.
struct Waiting {
    rows: Buffer,
    keys: Column,
    start: usize,
}

pub struct Merge {
    matching: Matching,
    keys: Vec<SortKey>,
    waiting: Vec<Option<Waiting>>,
    has_ended: Vec<bool>,
}

impl AsyncTransform for Merge {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("merge", "Interleaves sorted inputs into one that is sorted").any_inputs()
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let matching = Matching::plan(properties.missing_columns, plan);
        let keys = shared_order(&properties.by, &matching, plan)?;
        for (input, positions) in matching.positions.iter().enumerate() {
            for position in keys.iter().filter_map(|key| positions[key.column]) {
                let name = plan.inputs()[input].fields()[position].name.clone();
                plan.input(input).reads::<Any>(&name)?;
            }
        }
        plan.sorted(matching.output, &keys);
        let inputs = plan.inputs().len();
        Ok(Self { matching, keys, waiting: (0..inputs).map(|_| None).collect(), has_ended: vec![false; inputs] })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let is_wanted =
            |column| output.wants(self.matching.output, column) || self.keys.iter().any(|key| key.column == column);
        let converted = self.matching.convert(rows, is_wanted)?;
        self.waiting[rows.input()] =
            (rows.count() > 0).then(|| Waiting { keys: converted.keys(&self.keys), rows: converted, start: 0 });
        Ok(())
    }

    fn end_of_input(&mut self, input: usize, _: &mut Output) -> Result<()> {
        self.has_ended[input] = true;
        Ok(())
    }

    /// Sends all that is not after the least of the inputs' last rows, since nothing can come before that any more.
    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        if let Some(input) =
            (0..self.waiting.len()).find(|input| self.waiting[*input].is_none() && !self.has_ended[*input])
        {
            return Ok(Next::Input(input));
        }
        let lasts = self.waiting.iter().enumerate().filter_map(|(input, waiting)| {
            waiting.as_ref().map(|waiting| (waiting.keys.binaries().get(waiting.rows.rows() - 1), input))
        });
        let Some((key, first)) = lasts.min().map(|(key, input)| (key.to_vec(), input)) else {
            return Ok(Next::AnyInput);
        };
        let mut pieces = Vec::new();
        for (input, place) in self.waiting.iter_mut().enumerate() {
            let Some(Waiting { rows, keys, start }) = place else { continue };
            let end = (*start..rows.rows()).find(|row| (keys.binaries().get(*row), input) > (key.as_slice(), first));
            pieces.push(rows.slice(*start..end.unwrap_or(rows.rows())));
            match end {
                Some(end) => *start = end,
                None => *place = None,
            }
        }
        let rows = Buffer::concat(&pieces);
        output.send(self.matching.output, rows.take(&rows.order(&self.keys)));
        Ok(Next::More)
    }
}

/// As positions in the output. The first input's are the same there.
fn shared_order(by: &[String], matching: &Matching, plan: &Plan) -> Result<Vec<SortKey>> {
    let first = &plan.inputs()[0];
    let stated = by.iter().map(|text| first.sort_key(text).map_err(|error| error.property(["by"])));
    let mut keys = if by.is_empty() { first.order().to_vec() } else { stated.collect::<Result<_>>()? };
    for (input, positions) in plan.inputs().iter().zip(&matching.positions) {
        let is_same = |(key, own): &(&SortKey, &SortKey)| positions[key.column].is_some_and(|at| key.at(at) == **own);
        let shared = keys.iter().zip(input.order()).take_while(is_same).count();
        if shared == 0 || (shared < keys.len() && !by.is_empty()) {
            let needed: Vec<String> = keys.iter().map(|key| key.describe(&matching.fields[key.column].name)).collect();
            let needed = if needed.is_empty() { String::new() } else { format!(" by {}", needed.join(", ")) };
            return Err(Error::new("merge.unsorted", format!("`{}` is not known to be sorted{needed}", input.name()))
                .help("put a `sort` before it; or, if it is in that order, give its source `sorted_by`; or use `union-all`"));
        }
        keys.truncate(shared);
    }
    Ok(keys)
}
