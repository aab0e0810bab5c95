//! Samples. A row's fate depends on the seed and its place in the input, and never on buffers or threads.

use penstock_sdk::Sorter;
use penstock_sdk::columns::{Bitmap, SortKey};
use penstock_sdk::prelude::*;

use crate::produces_copies;

const UNSELECTED: &str = "unselected";

/// SplitMix64, written out because a seed must give the same sample in every release.
struct Dice {
    seed: Option<u64>,
    state: u64,
}

impl Dice {
    fn new(seed: Option<u64>) -> Self {
        Self { seed, state: 0 }
    }

    fn start(&mut self, host: &Host) -> Result<()> {
        self.state = self.seed.map_or_else(|| host.now().map(|now| now.ticks as u64), Ok)?;
        if self.seed.is_none() {
            host.inform(format!("`seed: {}` repeats this sample", self.state));
        }
        Ok(())
    }

    /// From 0 up to 1.
    fn roll(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1_u64 << 53) as f64
    }
}

#[properties]
pub struct Percentage {
    /// Each row's chance of being selected, from 0 to 100.
    percent: f64,
    /// The same seed selects the same rows of the same input. By default it is from the clock, and is logged.
    seed: Option<u64>,
}

pub struct PercentageSampling {
    outputs: [OutputId; 2],
    chance: f64,
    dice: Dice,
}

impl Transform for PercentageSampling {
    type Properties = Percentage;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("percentage-sampling", "Selects about a share of the rows, at random").imports(
            r#"{
                "classes": ["Microsoft.PctSampling"],
                "with": {"percent": {"ssis": "SamplingValue"}, "seed": {"ssis": "SamplingSeed", "values": {"0": null}}},
                "outputs": ["output", "unselected"]
            }"#,
        )
    }

    fn validate(Percentage { percent, seed }: Percentage, plan: &mut Plan) -> Result<Self> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(Error::invalid("percent", "`percent` is from 0 to 100"));
        }
        Ok(Self {
            outputs: ["output", UNSELECTED].map(|name| plan.output(name)),
            chance: percent / 100.0,
            dice: Dice::new(seed),
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.dice.start(host)
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let selected: Bitmap = (0..rows.count()).map(|_| self.dice.roll() < self.chance).collect();
        rows.send(self.outputs[0], selected.ones());
        rows.send(self.outputs[1], selected.inverted().ones());
        Ok(())
    }
}

#[properties]
pub struct Count {
    /// How many rows to select. With fewer, all are.
    rows: u64,
    /// The same seed selects the same rows of the same input. By default it is from the clock, and is logged.
    seed: Option<u64>,
}

pub struct RowSampling {
    outputs: [OutputId; 2],
    wanted: u64,
    dice: Dice,
    /// Holds the rows, each with its number, until it is known how many there are.
    held: Sorter,
    left: u64,
    has_ended: bool,
}

impl AsyncTransform for RowSampling {
    type Properties = Count;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("row-sampling", "Selects an exact number of rows, at random").imports(
            r#"{
                "classes": ["Microsoft.RowSampling"],
                "with": {"rows": {"ssis": "SamplingValue"}, "seed": {"ssis": "SamplingSeed", "values": {"0": null}}},
                "outputs": ["output", "unselected"]
            }"#,
        )
    }

    fn validate(Count { rows, seed }: Count, plan: &mut Plan) -> Result<Self> {
        let (all, order): (Vec<_>, _) = ((0..plan.fields().len()).collect(), plan.inputs()[0].order().to_vec());
        let outputs = [produces_copies(plan, "output", &all, &[])?.0, produces_copies(plan, UNSELECTED, &all, &[])?.0];
        outputs.iter().for_each(|output| plan.sorted(*output, &order));
        plan.blocking();
        Ok(Self {
            outputs,
            wanted: rows,
            dice: Dice::new(seed),
            held: Sorter::new(plan, &[SortKey::new(all.len())]),
            left: 0,
            has_ended: false,
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.dice.start(host)
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        let numbers = Column::from_vec(DataType::UInt64, (self.left..).take(rows.count()).collect());
        self.left += rows.count() as u64;
        self.held.push(rows.buffer().clone().with_columns([numbers]), rows.sequence())
    }

    fn end_of_input(&mut self, _: usize, _: &mut Output) -> Result<()> {
        self.has_ended = true;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let Some(rows) = self.has_ended.then(|| self.held.next_buffer()).transpose()?.flatten() else {
            return Ok(Next::AnyInput);
        };
        let [own @ .., _] = rows.columns() else { return Ok(Next::More) };
        let select = |_| {
            let is_selected = self.dice.roll() < self.wanted as f64 / self.left as f64;
            (self.wanted, self.left) = (self.wanted - u64::from(is_selected), self.left - 1);
            is_selected
        };
        let (selected, rows): (Bitmap, _) =
            ((0..rows.rows()).map(select).collect(), Buffer::new(rows.rows(), own.to_vec()));
        for (to, picked) in self.outputs.into_iter().zip([selected.ones(), selected.inverted().ones()]) {
            if !picked.is_empty() {
                output.send(to, rows.take(&picked));
            }
        }
        Ok(Next::More)
    }
}
