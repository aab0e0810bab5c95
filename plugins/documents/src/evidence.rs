//! Choosing the type that all of a column's texts fit without loss.

use penstock_sdk::columns::text::parse;
use penstock_sdk::prelude::*;

/// Numbers with more places are the results of division, or measurements.
const MOST_PLACES: usize = 6;
/// Narrowest first.
const SPELLED: [DataType; 6] =
    [DataType::Date, DataType::Time, DataType::Timestamp, DataType::Timestamp7, DataType::TimestampTz, DataType::Uuid];

#[derive(Default)]
pub struct Evidence {
    has_bools: bool,
    has_numbers: bool,
    has_exponents: bool,
    whole_digits: usize,
    places: usize,
    /// Some value is no float's text.
    exceeds_floats: bool,
    /// Once there is text, the types that all of it fits.
    text_types: Option<Vec<DataType>>,
}

impl Evidence {
    /// A value that may be a number or a truth. With a leading zero or plus it is a code, and stays text.
    pub fn add(&mut self, value: &str) {
        let unsigned = value.strip_prefix('-').unwrap_or(value);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).map_or((unsigned, None), |(a, b)| (a, Some(b)));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let is_digits = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_digit());
        let is_plain =
            !whole.is_empty() && is_digits(whole) && is_digits(fraction) && (whole == "0" || !whole.starts_with('0'));
        if value == "true" || value == "false" {
            self.has_bools = true;
        } else if is_plain && value.parse::<f64>().is_ok_and(f64::is_finite) {
            (self.has_numbers, self.has_exponents) = (true, self.has_exponents || exponent.is_some());
            (self.whole_digits, self.places) = (self.whole_digits.max(whole.len()), self.places.max(fraction.len()));
            let significant = |mantissa: &str| mantissa.replace('.', "").trim_matches('0').to_owned();
            let (digits, float) = (significant(mantissa), unsigned.parse::<f64>().unwrap_or_default());
            // Programs print a float with its shortest digits, or with up to 17.
            let prints = |printed: String| significant(printed.split('e').next().unwrap_or("")) == digits;
            let is_long_form = || (1..=17).contains(&digits.len()) && prints(format!("{float:.*e}", digits.len() - 1));
            self.exceeds_floats |= !prints(format!("{float:e}")) && !is_long_form();
        } else {
            self.add_text(value);
        }
    }

    pub fn add_text(&mut self, text: &str) {
        if !text.trim().is_empty() {
            let types = self.text_types.get_or_insert_with(|| SPELLED.to_vec());
            types.retain(|data_type| text.contains(['-', ':']) && parse(*data_type, text).is_ok());
        }
    }

    pub fn choose(&self) -> DataType {
        let digits = self.whole_digits + self.places;
        match (self.has_bools, self.has_numbers, &self.text_types) {
            (true, false, None) => DataType::Bool,
            (false, false, Some(types)) => types.first().copied().unwrap_or(DataType::STRING),
            (false, true, None) if !self.exceeds_floats && (self.has_exponents || self.places > MOST_PLACES) => {
                DataType::Float64
            }
            (false, true, None) if self.has_exponents => DataType::STRING,
            (false, true, None) if self.places == 0 && digits <= 18 => DataType::Int64,
            (false, true, None) if digits <= 38 => {
                DataType::decimal(if digits <= 16 { 18 } else { 38 }, self.places as u8)
            }
            _ => DataType::STRING,
        }
    }
}

/// A name that no other has, in any letter case.
pub fn unique(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).expect("the numbers do not end")
}
