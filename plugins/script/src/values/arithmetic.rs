//! The methods of `Decimal`, for the values that money has. `js/decimal.js` does whatever these decline.

use std::cmp::Ordering;

use penstock_sdk::prelude::*;

#[derive(Clone, Copy)]
pub enum Argument {
    Absent,
    Number(Decimal),
    Rounding(Rounding),
    Other,
}

pub enum Outcome {
    Decimal(Decimal),
    Number(f64),
    Truth(bool),
}

#[derive(Clone, Copy)]
pub enum Rounding {
    HalfUp,
    HalfEven,
    Down,
    Up,
    Floor,
    Ceiling,
}

/// Takes the object itself, and then its arguments.
type Method = fn([Argument; 4]) -> Option<Outcome>;

pub const METHODS: [(&str, Method); 14] = [
    ("plus", |given| aligned(given).map(|(a, b, scale)| Outcome::Decimal(Decimal { units: a + b, scale }))),
    ("minus", |given| aligned(given).map(|(a, b, scale)| Outcome::Decimal(Decimal { units: a - b, scale }))),
    ("times", |[a, b, ..]| {
        let (a, b) = (a.number()?, b.number()?);
        Some(Outcome::Decimal(Decimal { units: a.units * b.units, scale: a.scale + b.scale }))
    }),
    ("dividedBy", |[a, b, places, mode]| divide(a.number()?, b.number()?, places.places()?, mode)),
    ("round", |[a, places, mode, _]| {
        let places = if let Argument::Absent = places { 0 } else { places.places()? };
        divide(a.number()?, Decimal { units: 1, scale: 0 }, places, mode)
    }),
    ("compare", |given| order(given).map(|order| Outcome::Number((order as i8).into()))),
    ("eq", |given| order(given).map(|order| Outcome::Truth(order.is_eq()))),
    ("lt", |given| order(given).map(|order| Outcome::Truth(order.is_lt()))),
    ("lte", |given| order(given).map(|order| Outcome::Truth(order.is_le()))),
    ("gt", |given| order(given).map(|order| Outcome::Truth(order.is_gt()))),
    ("gte", |given| order(given).map(|order| Outcome::Truth(order.is_ge()))),
    ("units", |[a, ..]| Some(Outcome::Number(a.number()?.units as f64))),
    ("scale", |[a, ..]| Some(Outcome::Number(a.number()?.scale.into()))),
    ("make", |[_, units, scale, _]| {
        let units = units.number().filter(|whole| whole.scale == 0)?.units;
        Some(Outcome::Decimal(Decimal { units, scale: scale.places()? }))
    }),
];

/// With units below 2^53, nothing here overflows 128 bits at this scale.
pub const MAX_SCALE: u8 = 18;

impl Argument {
    /// A number as it is written, if that takes at most 15 digits: no two such are the same float.
    pub fn of_float(number: f64) -> Self {
        let at_scale = |scale| {
            let power = Decimal::power_of_ten(scale) as i64 as f64;
            let units = (number * power + 0.5f64.copysign(number)) as i64;
            let is_exact = units.unsigned_abs() < 10u64.pow(15) && units as f64 / power == number;
            is_exact.then_some(Decimal { units: units.into(), scale })
        };
        let whole = super::cell::safe_integer(number).map(|units| Decimal { units: units.into(), scale: 0 });
        whole.or_else(|| (1..=8).find_map(at_scale)).map_or(Self::Other, Self::Number)
    }

    pub fn of_text(text: &[u8]) -> Self {
        Self::Rounding(match text {
            b"half-up" => Rounding::HalfUp,
            b"half-even" => Rounding::HalfEven,
            b"down" => Rounding::Down,
            b"up" => Rounding::Up,
            b"floor" => Rounding::Floor,
            b"ceiling" => Rounding::Ceiling,
            _ => return Self::Other,
        })
    }

    fn number(self) -> Option<Decimal> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    fn places(self) -> Option<u8> {
        let whole = self.number().filter(|whole| whole.scale == 0)?;
        u8::try_from(whole.units).ok().filter(|places| *places <= MAX_SCALE)
    }
}

/// The units of two numbers at one scale.
fn aligned([a, b, ..]: [Argument; 4]) -> Option<(i128, i128, u8)> {
    let (a, b) = (a.number()?, b.number()?);
    let scale = a.scale.max(b.scale);
    let at_scale = |number: Decimal| number.units * Decimal::power_of_ten(scale - number.scale);
    Some((at_scale(a), at_scale(b), scale))
}

fn order(given: [Argument; 4]) -> Option<Ordering> {
    aligned(given).map(|(a, b, _)| a.cmp(&b))
}

fn divide(a: Decimal, b: Decimal, places: u8, mode: Argument) -> Option<Outcome> {
    let dividend = a.units.checked_mul(Decimal::power_of_ten((b.scale + places).saturating_sub(a.scale)))?;
    let divisor = b.units * Decimal::power_of_ten(a.scale.saturating_sub(b.scale + places));
    let quotient = dividend.checked_div(divisor)?;
    let (rest, is_negative) = ((dividend - quotient * divisor).abs(), (dividend < 0) != (divisor < 0));
    let half = (rest * 2).cmp(&divisor.abs());
    let steps_away = match mode {
        Argument::Absent | Argument::Rounding(Rounding::HalfUp) => half.is_ge(),
        Argument::Rounding(Rounding::HalfEven) => half.is_gt() || (half.is_eq() && quotient % 2 != 0),
        Argument::Rounding(Rounding::Down) => false,
        Argument::Rounding(Rounding::Up) => true,
        Argument::Rounding(Rounding::Floor) => is_negative,
        Argument::Rounding(Rounding::Ceiling) => !is_negative,
        Argument::Number(_) | Argument::Other => return None,
    };
    let step = i128::from(rest != 0 && steps_away) * if is_negative { -1 } else { 1 };
    Some(Outcome::Decimal(Decimal { units: quotient + step, scale: places }))
}
