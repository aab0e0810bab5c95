use penstock_sdk::prelude::*;
use penstock_sdk::{Range, Sorter};

use crate::keys::{self, Changes, Folding};

#[properties]
pub struct Properties {
    /// The columns, each perhaps followed by `desc`, `nulls first`, `nulls last`, `ignore case` or `ignore accents`.
    by: Vec<String>,
    /// Keeps the first row of each key, and sends the others to `duplicates`.
    #[serde(default)]
    unique: bool,
    /// Compares all text without regard to case.
    #[serde(default)]
    ignore_case: bool,
    /// Compares all text without regard to accents.
    #[serde(default)]
    ignore_accents: bool,
}

pub struct Sort {
    output: OutputId,
    duplicates: Option<(OutputId, Changes)>,
    /// `None` if the rows come in order.
    sorter: Option<Sorter>,
    has_ended: bool,
}

impl AsyncTransform for Sort {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("sort", "Puts rows in the order of their keys; those with equal keys keep theirs")
    }

    fn validate(Properties { by, unique, ignore_case, ignore_accents }: Properties, plan: &mut Plan) -> Result<Self> {
        if by.is_empty() {
            return Err(Error::invalid("by", "`by` names no column"));
        }
        let keys = Folding { ignore_case, ignore_accents }.keys(plan, &["by"], &by);
        let output = keys::copy_all(plan, "output", &[]);
        let duplicates = unique.then(|| (keys::copy_all(plan, "duplicates", &[]), Changes::new(&keys)));
        keys.iter().try_for_each(|key| keys::read(plan, 0, key.column).map(drop))?;
        let known = plan.inputs()[0].order().to_vec();
        let is_needless = known.starts_with(&keys);
        if !is_needless {
            plan.blocking();
            plan.mergeable();
        } else if !unique {
            let needless =
                Error::new("sort.needless", "the rows are in this order already, so they pass straight through");
            plan.warn(needless.property(["by"]).help("remove the sort"));
        }
        if !is_needless && !unique {
            plan.splittable();
        }
        plan.sorted(output, if is_needless { &known } else { &keys });
        Ok(Self { output, duplicates, sorter: (!is_needless).then(|| Sorter::new(plan, &keys)), has_ended: false })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        match &mut self.sorter {
            Some(sorter) => sorter.push(rows.buffer().clone(), rows.sequence())?,
            None => self.send(rows.buffer().clone(), output),
        }
        Ok(())
    }

    fn partial(&mut self) -> Result<Vec<Column>> {
        self.sorter.as_mut().map_or(Ok(Vec::new()), Sorter::partial)
    }

    fn merge(&mut self, state: Vec<Column>) -> Result<()> {
        self.sorter.iter_mut().for_each(|sorter| sorter.merge(&state));
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(sorter) = self.sorter.as_mut().filter(|_| self.has_ended) else { return Ok(Next::AnyInput) };
        let Some(range) = sorter.next_range()? else { return Ok(Next::AnyInput) };
        match self.duplicates {
            Some(_) => self.read_range(&range, output)?,
            None => output.send_range(range),
        }
        Ok(Next::More)
    }

    fn read_range(&mut self, range: &Range, output: &mut Output) -> Result<()> {
        if let Some(rows) = self.sorter.as_ref().map(|sorter| sorter.read_range(range)).filter(|rows| rows.rows() > 0) {
            self.send(rows, output);
        }
        Ok(())
    }
}

impl Sort {
    fn send(&mut self, rows: Buffer, output: &mut Output) {
        let Some((duplicates, changes)) = &mut self.duplicates else { return output.send(self.output, rows) };
        let firsts = changes.firsts(&rows);
        keys::send_some(output, self.output, &rows, &firsts.ones());
        keys::send_some(output, *duplicates, &rows, &firsts.inverted().ones());
    }
}
