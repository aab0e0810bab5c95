use crate::{Date, Time, Timestamp};

/// An exact number: `units` times `10^-scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    pub units: i128,
    pub scale: u8,
}

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

impl Decimal {
    /// `10^exponent`, for an exponent up to 38.
    #[inline]
    pub fn power_of_ten(exponent: u8) -> i128 {
        POWERS_OF_TEN[usize::from(exponent)]
    }

    /// The units at another scale, and whether digits other than zero were dropped. `None` on overflow.
    #[inline]
    pub fn rescale(self, scale: u8) -> Option<(i128, bool)> {
        if scale == self.scale {
            return Some((self.units, false));
        }
        let factor = *POWERS_OF_TEN.get(usize::from(scale.abs_diff(self.scale)))?;
        if scale > self.scale {
            Some((self.units.checked_mul(factor)?, false))
        } else {
            Some((self.units / factor, self.units % factor != 0))
        }
    }
}

/// A UUID's bytes, in the order they are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(pub [u8; 16]);

/// One cell, borrowed from its column. It displays as its canonical text, and NULL as nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// Any integer type.
    Int(i128),
    Float32(f32),
    Float64(f64),
    Decimal(Decimal),
    Text(&'a str),
    Binary(&'a [u8]),
    Date(Date),
    Time(Time),
    /// `timestamp` or `timestamp(7)`.
    Timestamp(Timestamp),
    /// An instant, in UTC.
    TimestampTz(Timestamp),
    Uuid(Uuid),
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl<'a> From<$source> for Value<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i8 => Int, i16 => Int, i32 => Int, i64 => Int, u8 => Int, u16 => Int, u32 => Int, u64 => Int,
    f32 => Float32, f64 => Float64, Decimal => Decimal, &'a str => Text, &'a [u8] => Binary,
    Date => Date, Time => Time, Timestamp => Timestamp, Uuid => Uuid,
}

impl<'a> From<&'a String> for Value<'a> {
    #[inline]
    fn from(value: &'a String) -> Self {
        Self::Text(value)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
