use penstock_sdk::columns::SortKey;
use penstock_sdk::prelude::*;

use super::shape::{Key, Shape, plan_keys};
use super::zipper::{Step, Zipper};
use super::{Kind, LEFT, Properties, RIGHT, SIDES};

pub struct MergeJoin {
    shape: Shape,
    zipper: Zipper,
}

impl MergeJoin {
    fn new(shape: Shape, keys: &[Key], match_nulls: bool, plan: &Plan) -> Self {
        let keys = keys.iter().map(|key| key.order).collect();
        Self { zipper: Zipper::new(plan, keys, match_nulls, [LEFT, RIGHT].map(|side| shape.empty(side))), shape }
    }
}

impl AsyncTransform for MergeJoin {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("merge-join", "Joins two inputs that are sorted by their keys").inputs(&SIDES)
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let keys = in_known_order(plan_keys(&properties, plan)?, plan)?;
        let shape = Shape::plan(properties.kind, &keys, [&properties.left, &properties.right], plan)?;
        let known = plan.inputs()[LEFT].order().to_vec();
        shape.claim(&known[..if properties.kind == Kind::Full { keys.len() } else { known.len() }], plan);
        Ok(Self::new(shape, &keys, properties.match_nulls, plan))
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        self.zipper.push(rows.input(), self.shape.receive(rows)?)
    }

    fn end_of_input(&mut self, input: usize, _: &mut Output) -> Result<()> {
        self.zipper.end(input);
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        Ok(match self.zipper.step()? {
            Step::Needs(side) => Next::Input(side),
            Step::Done => Next::AnyInput,
            Step::Pairs(pairs) => {
                self.shape.send(pairs, output);
                Next::More
            }
        })
    }
}

/// The keys as both inputs are sorted by them, in whatever order they are written.
fn in_known_order(mut keys: Vec<Key>, plan: &Plan) -> Result<Vec<Key>> {
    for at in 0..keys.len() {
        let known = |side: usize| plan.inputs()[side].order().get(at).copied();
        let serves = |side: usize, key: &Key| {
            known(side).is_some_and(|known| {
                let folding = |key: SortKey| (key.ignore_case, key.ignore_accents);
                known.column == key.positions[side] && folding(known) == folding(key.order)
            })
        };
        let of_left = (at..keys.len()).filter(|next| serves(LEFT, &keys[*next]));
        let next = of_left.min_by_key(|next| !serves(RIGHT, &keys[*next])).zip(known(LEFT));
        let (next, order) = next.ok_or_else(|| unsorted(LEFT, &keys, plan))?;
        keys.swap(at, next);
        keys[at].order = order.at(at);
        if known(RIGHT) != Some(order.at(keys[at].positions[RIGHT])) {
            return Err(unsorted(RIGHT, &keys, plan));
        }
    }
    Ok(keys)
}

fn unsorted(side: usize, keys: &[Key], plan: &Plan) -> Error {
    let input = &plan.inputs()[side];
    let spelt = |keys: &[SortKey]| {
        keys.iter().map(|key| key.describe(&input.fields()[key.column].name)).collect::<Vec<_>>().join(", ")
    };
    let needed = spelt(&keys.iter().map(|key| key.order.at(key.positions[side])).collect::<Vec<_>>());
    let message = match input.order() {
        [] => format!("the {} input is not known to be sorted by {needed}", SIDES[side]),
        known => format!("the {} input is sorted by {}, and the join needs {needed}", SIDES[side], spelt(known)),
    };
    Error::new("join.unsorted", message).property(["keys"]).help(format!(
        "put a `sort` before it; or, if it is in that order, give its source `sorted_by: [{needed}]`; or use `hash-join`"
    ))
}

#[properties]
pub struct CrossProperties {
    /// The left columns to keep: a list, or a map from a new name to the column. By default all.
    left: Option<ColumnList>,
    /// The same for the right.
    right: Option<ColumnList>,
}

/// With no keys, all the rows are in one group.
pub struct CrossJoin(MergeJoin);

impl AsyncTransform for CrossJoin {
    type Properties = CrossProperties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("cross-join", "Pairs each left row with every right row").inputs(&SIDES)
    }

    fn validate(properties: CrossProperties, plan: &mut Plan) -> Result<Self> {
        let shape = Shape::plan(Kind::Inner, &[], [&properties.left, &properties.right], plan)?;
        let known = plan.inputs()[LEFT].order().to_vec();
        shape.claim(&known, plan);
        Ok(Self(MergeJoin::new(shape, &[], false, plan)))
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        self.0.process_input(rows, output)
    }

    fn end_of_input(&mut self, input: usize, output: &mut Output) -> Result<()> {
        self.0.end_of_input(input, output)
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        self.0.prime_output(output)
    }
}
