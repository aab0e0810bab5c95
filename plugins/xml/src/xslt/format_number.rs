//! `format-number` and `xsl:decimal-format`.

use penstock_sdk::Result;

use super::{invalid, unsupported};
use crate::tree::Node;

pub struct Symbols {
    point: char,
    group: char,
    minus: char,
    percent: char,
    per_mille: char,
    zero: char,
    digit: char,
    separator: char,
    infinity: String,
    not_a_number: String,
}

impl Default for Symbols {
    fn default() -> Self {
        Self {
            point: '.',
            group: ',',
            minus: '-',
            percent: '%',
            per_mille: '‰',
            zero: '0',
            digit: '#',
            separator: ';',
            infinity: "Infinity".into(),
            not_a_number: "NaN".into(),
        }
    }
}

impl Symbols {
    pub fn read(element: &Node) -> Result<Self> {
        let mut symbols = Self::default();
        for (name, symbol) in [
            ("decimal-separator", &mut symbols.point),
            ("grouping-separator", &mut symbols.group),
            ("minus-sign", &mut symbols.minus),
            ("percent", &mut symbols.percent),
            ("per-mille", &mut symbols.per_mille),
            ("zero-digit", &mut symbols.zero),
            ("digit", &mut symbols.digit),
            ("pattern-separator", &mut symbols.separator),
        ] {
            if let Some(text) = element.attribute(name) {
                *symbol = text.parse().map_err(|_| invalid(format!("`{name}` must be one character")))?;
            }
        }
        let infinity = element.attribute("infinity").unwrap_or(symbols.infinity);
        Ok(Self { infinity, not_a_number: element.attribute("NaN").unwrap_or(symbols.not_a_number), ..symbols })
    }

    /// A pattern's prefix, digits and suffix.
    fn split<'a>(&self, pattern: &'a str) -> Option<[&'a str; 3]> {
        let marks = [self.zero, self.digit, self.point, self.group];
        let (prefix, rest) = pattern.split_at(pattern.find(marks)?);
        let (digits, suffix) = rest.split_at(rest.find(|it| !marks.contains(&it)).unwrap_or(rest.len()));
        (!suffix.contains([self.zero, self.digit]) && digits.matches(self.point).count() < 2)
            .then_some([prefix, digits, suffix])
    }

    pub fn format(&self, number: f64, pattern: &str) -> Result<String> {
        if [pattern.contains('\'') && self.group != '\'', pattern.contains('¤')].contains(&true) {
            return Err(unsupported("a quote or ¤ in a pattern of format-number").value(pattern));
        }
        let split =
            |part| self.split(part).ok_or_else(|| invalid("this is not a pattern for format-number").value(pattern));
        let (positive, negative) = pattern.split_once(self.separator).map_or((pattern, None), |(a, b)| (a, Some(b)));
        let [mut prefix, digits, mut suffix] = split(positive)?;
        if number.is_nan() {
            return Ok(self.not_a_number.clone());
        }
        let mut text = String::new();
        match negative {
            Some(negative) if number < 0.0 && negative != positive => [prefix, _, suffix] = split(negative)?,
            _ if number < 0.0 => text.push(self.minus),
            _ => {}
        }
        text += prefix;
        if number.is_infinite() {
            return Ok(text + &self.infinity + suffix);
        }
        let has = |mark| prefix.contains(mark) || suffix.contains(mark);
        let shift = if has(self.percent) { 2 } else { 3 * usize::from(has(self.per_mille)) };
        let (whole_part, fraction_part) = digits.split_once(self.point).unwrap_or((digits, ""));
        let zeros = |part: &str| part.matches(self.zero).count();
        let places = fraction_part.matches([self.zero, self.digit]).count();
        let rounded = scaled(number.abs(), shift + places);
        let (whole, fraction) = rounded.split_at(rounded.len() - places);
        let fraction = &fraction[..fraction.trim_end_matches('0').len().max(zeros(fraction_part))];
        let width = zeros(whole_part).max(usize::from(fraction.is_empty()));
        let group_size = whole_part.rsplit_once(self.group).map_or(0, |(_, last)| last.chars().count());
        let mut plain = grouped(&format!("{:0>width$}", whole.trim_start_matches('0')), ",", group_size);
        if !fraction.is_empty() || digits.ends_with(self.point) {
            plain = plain + "." + fraction;
        }
        text.extend(plain.chars().map(|character| match character {
            ',' => self.group,
            '.' => self.point,
            digit => char::from_u32(u32::from(self.zero) + u32::from(digit) - u32::from('0')).unwrap_or(digit),
        }));
        Ok(text + suffix)
    }
}

/// The digits of `number` × 10^`places`, at least `places` of them. It rounds the number as it is written,
/// with halves going up, so 2.675 gives 268 although the nearest float is a little less.
fn scaled(number: f64, places: usize) -> String {
    let written = number.to_string();
    let (whole, fraction) = written.split_once('.').unwrap_or((&written, ""));
    let mut digits: Vec<u8> = "0".bytes().chain(whole.bytes()).chain(fraction.bytes()).collect();
    digits.resize(1 + whole.len() + places, b'0');
    if fraction.as_bytes().get(places).is_some_and(|next| *next >= b'5') {
        let raised = digits.iter().rposition(|digit| *digit != b'9').expect("the first digit is 0");
        digits[raised] += 1;
        digits[raised + 1..].fill(b'0');
    }
    digits.into_iter().map(char::from).collect()
}

/// A size of 0 makes no groups.
pub fn grouped(digits: &str, separator: &str, size: usize) -> String {
    let mut text = String::new();
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).checked_rem(size) == Some(0) {
            text += separator;
        }
        text.push(digit);
    }
    text
}
