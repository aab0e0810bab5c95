//! Puts values and bounds of any ordered type on one line of integers.
//!
//! The line counts the values that the input can hold, so every range becomes a first position and an end that is
//! left out, whichever ends it includes and however fine its bounds are.

use penstock_sdk::prelude::*;

use crate::properties::Includes;
use crate::rule::{Folding, Rule, float_word, folded, integers};

/// The position of NaN, and of a start that nothing reaches. No range holds it, since none ends later.
const NOWHERE: i128 = i128::MAX;

pub struct RangeRule {
    line: Line,
    /// The reference columns `from` and `to`.
    bounds: [Option<usize>; 2],
    includes: Includes,
}

enum Line {
    /// The stored values of this type.
    Units(DataType),
    Floats,
    /// The nth bound in order is at 2n + 1, and the texts between two bounds share the position between theirs.
    Texts(Folding),
}

impl RangeRule {
    /// Each bound must be comparable with the input.
    pub fn new(
        input: DataType,
        bounds: [Option<(usize, DataType)>; 2],
        includes: Includes,
        folding: Folding,
    ) -> Result<Self, String> {
        let types = || bounds.iter().flatten().map(|(_, data_type)| *data_type).chain([input]);
        let line = if bounds == [None, None] {
            return Err("a range needs `from`, `to` or both".into());
        } else if input.is_string() {
            Line::Texts(folding)
        } else if types().any(|data_type| matches!(data_type, DataType::Float32 | DataType::Float64)) {
            if let Some(inexact) = types().find(|other| Rule::pair(DataType::Float64, *other, folding).is_none()) {
                return Err(format!("one bound is a float and the other is {inexact}; give them one type"));
            }
            Line::Floats
        } else if input.stored_range().is_some() {
            Line::Units(input)
        } else {
            return Err(format!("{input} has no ranges: the value must be a number, a date, a time or text"));
        };
        Ok(Self { line, bounds: bounds.map(|bound| bound.map(|(column, _)| column)), includes })
    }

    /// The distinct bounds in order, if they are text.
    pub fn texts(&self, rows: &Buffer) -> Column {
        let Line::Texts(folding) = self.line else { return Column::nulls(DataType::STRING, 0) };
        let bounds: Vec<_> =
            self.bounds.iter().flatten().map(|bound| folded(&rows.columns()[*bound], folding)).collect();
        let mut texts: Vec<&str> = bounds.iter().flat_map(|bound| bound.texts().iter()).collect();
        texts.sort_unstable();
        texts.dedup();
        Column::from_values(DataType::STRING, texts).expect("any text is a string")
    }

    /// Those of NULL rows are arbitrary.
    pub fn positions(&self, values: &Column, texts: &Column) -> Vec<i128> {
        match self.line {
            Line::Units(_) => integers(values),
            Line::Floats => values.iter().map(float_position).collect(),
            Line::Texts(folding) => {
                folded(values, folding).texts().iter().map(|text| text_position(text, texts)).collect()
            }
        }
    }

    /// For each row the first position in its range, and the first one past it.
    pub fn spans(&self, rows: &Buffer, texts: &Column) -> [Vec<i128>; 2] {
        let is_past = [
            matches!(self.includes, Includes::To | Includes::Neither),
            matches!(self.includes, Includes::To | Includes::Both),
        ];
        let (unbounded, empty) = ([i128::MIN, NOWHERE], [NOWHERE, i128::MIN]);
        std::array::from_fn(|side| {
            let Some(bound) = self.bounds[side].map(|bound| &rows.columns()[bound]) else {
                return vec![unbounded[side]; rows.rows()];
            };
            let (multiply, divide) = self.ratio(bound.data_type());
            let edge = |(row, position): (usize, i128)| match position {
                _ if bound.is_null(row) => unbounded[side],
                NOWHERE => empty[side],
                _ => {
                    let at_or_below = position.saturating_mul(multiply).div_euclid(divide);
                    at_or_below.saturating_add((is_past[side] || position % divide != 0).into())
                }
            };
            self.positions(bound, texts).into_iter().enumerate().map(edge).collect()
        })
    }

    /// What turns a bound's stored value into the input's units.
    fn ratio(&self, bound: DataType) -> (i128, i128) {
        let Line::Units(input) = self.line else { return (1, 1) };
        match Rule::pair(bound, input, Folding::default()) {
            Some((Rule::Rescaled { multiply, divide, .. }, _)) => (multiply, divide),
            _ => (1, 1),
        }
    }
}

fn float_position(value: Value<'_>) -> i128 {
    let word = float_word(value);
    let size = i128::from(word & (u64::MAX >> 1));
    match f64::from_bits(word) {
        float if float.is_nan() => NOWHERE,
        float if float < 0.0 => -size,
        _ => size,
    }
}

fn text_position(text: &str, bounds: &Column) -> i128 {
    let (texts, mut low, mut high) = (bounds.texts(), 0, bounds.len());
    while low < high {
        let middle = low.midpoint(high);
        if texts.get(middle) < text { low = middle + 1 } else { high = middle }
    }
    2 * low as i128 + i128::from(low < bounds.len() && texts.get(low) == text)
}
