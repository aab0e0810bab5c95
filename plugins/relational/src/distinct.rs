use penstock_sdk::columns::{Bitmap, NO_ROW, SortKey};
use penstock_sdk::prelude::*;
use penstock_sdk::{Reservation, Sorter};

use crate::groups::Groups;
use crate::keys::{self, Changes, Folding};

/// Groups are numbered in 32 bits.
const MOST_KEYS: usize = 1 << 30;

#[properties]
pub struct Properties {
    /// The columns that make a row a duplicate. By default all of them.
    #[serde(default)]
    by: Vec<String>,
    /// Compares text without regard to case.
    #[serde(default)]
    ignore_case: bool,
    /// Compares text without regard to accents.
    #[serde(default)]
    ignore_accents: bool,
}

pub struct Distinct {
    output: OutputId,
    duplicates: OutputId,
    keys: Vec<SortKey>,
    seen: Groups,
    memory: Reservation,
    /// No more keys fit in `seen`, so the rest of the rows are sorted by key, and then back again. They have two more
    /// columns meanwhile: their number, and whether they may be a first.
    is_full: bool,
    by_key: Sorter,
    by_number: Sorter,
    changes: Changes,
    next_number: u64,
    has_ended: bool,
}

impl AsyncTransform for Distinct {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("distinct", "Keeps the first row of each key, in the order that they came")
    }

    fn validate(Properties { mut by, ignore_case, ignore_accents }: Properties, plan: &mut Plan) -> Result<Self> {
        if by.is_empty() {
            by = plan.fields().iter().map(|field| field.name.clone()).collect();
        }
        let keys = Folding { ignore_case, ignore_accents }.keys(plan, &["by"], &by);
        let [output, duplicates] = ["output", "duplicates"].map(|name| keys::copy_all(plan, name, &[]));
        keys.iter().try_for_each(|key| keys::read(plan, 0, key.column).map(drop))?;
        let known = plan.inputs()[0].order().to_vec();
        plan.sorted(output, &known);
        Ok(Self {
            output,
            duplicates,
            seen: Groups::default(),
            memory: plan.host().reservation(),
            is_full: false,
            by_key: Sorter::new(plan, &keys),
            by_number: Sorter::new(plan, &[SortKey::new(plan.fields().len())]),
            changes: Changes::new(&keys),
            keys,
            next_number: 0,
            has_ended: false,
        })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let (rows, keys) = (rows.buffer(), rows.buffer().keys(&self.keys));
        // A table that grows has its old slots beside twice as many new ones.
        self.is_full = self.is_full || self.seen.len() > MOST_KEYS || !self.memory.try_resize(3 * self.seen.size());
        if self.is_full {
            self.memory.resize(self.seen.size());
            let is_new = Column::from_bits(self.seen.find(&keys).iter().map(|group| *group == NO_ROW).collect());
            let rows = keys::numbered(rows.clone(), &mut self.next_number).with_columns([is_new]);
            return self.by_key.push(rows, self.next_number);
        }
        let mut firsts = Bitmap::filled(rows.rows(), false);
        self.seen.insert(&keys).1.into_iter().for_each(|row| firsts.set(row as usize, true));
        self.send(rows, &firsts, output);
        Ok(())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        (self.has_ended, self.seen) = (true, Groups::default());
        self.memory.resize(0);
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        if !self.has_ended {
            return Ok(Next::AnyInput);
        }
        if let Some(rows) = self.by_key.next_buffer()? {
            if let [.., is_new] = rows.columns() {
                let firsts = Column::from_bits(self.changes.firsts(&rows).and(is_new.bits()));
                let rest = keys::columns_of(&rows, 0..rows.columns().len() - 1);
                self.by_number.push(rest.with_columns([firsts]), 0)?;
            }
            return Ok(Next::More);
        }
        let Some(rows) = self.by_number.next_buffer()? else { return Ok(Next::AnyInput) };
        if let [own @ .., _, firsts] = rows.columns() {
            self.send(&Buffer::new(rows.rows(), own.to_vec()), firsts.bits(), output);
        }
        Ok(Next::More)
    }
}

impl Distinct {
    fn send(&self, rows: &Buffer, firsts: &Bitmap, output: &mut Output) {
        keys::send_some(output, self.output, rows, &firsts.ones());
        keys::send_some(output, self.duplicates, rows, &firsts.inverted().ones());
    }
}
