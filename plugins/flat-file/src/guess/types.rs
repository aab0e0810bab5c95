//! Each column's type, and the properties that hold for all columns at once.

use penstock_sdk::prelude::*;

use super::dates::{self, Dates, Order};
use super::notes::{Notes, quoted};
use super::numbers::{self, Convention, Numbers};
use super::{Properties, cell};
use crate::read::markers;

#[derive(Clone)]
pub struct Typed {
    pub data_type: DataType,
    pub format: Option<String>,
}

impl Typed {
    pub fn plain(data_type: DataType) -> Self {
        Self { data_type, format: None }
    }
}

/// What a column's own values allow.
enum Reading {
    Empty,
    Fixed(Typed),
    /// Under each of [`Convention::BOTH`].
    Numbers([Option<Numbers>; 2]),
    Dates(Dates),
}

struct Profile<'a> {
    name: &'a str,
    reading: Reading,
    /// What to tell the user, unless there is something more pressing.
    remark: Option<String>,
    /// The null markers in it, each with whether it also passes for a value.
    markers: Vec<(&'a str, bool)>,
}

/// `buffers` hold the columns as strings. `semicolons` part the fields, as where decimals have a comma.
pub fn choose(
    names: &[String],
    buffers: &[Buffer],
    semicolons: bool,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Vec<Typed> {
    let profiles: Vec<_> = names.iter().enumerate().map(|(index, name)| Profile::new(name, buffers, index)).collect();
    let evidence = Evidence::gather(&profiles, semicolons);
    let (mut typed, mut remarks): (Vec<_>, Vec<_>) = profiles.iter().map(|profile| evidence.settle(profile)).unzip();
    let null_values = null_values(&profiles, &mut typed, &mut remarks);

    let convention = evidence.convention.unwrap_or(Convention::Point);
    let numbers = profiles.iter().zip(&typed).filter(|(_, typed)| !typed.data_type.is_string());
    let numbers: Vec<_> = numbers.filter_map(|(profile, _)| profile.numbers(convention)).collect();
    let (decimal_mark, thousands_mark) = convention.marks();
    if convention == Convention::Comma && numbers.iter().any(|numbers| numbers.marked.is_some()) {
        properties.insert("decimal_mark".into(), decimal_mark.to_string().into());
    }
    if numbers.iter().any(|numbers| numbers.has_thousands_mark) {
        properties.insert("thousands_mark".into(), thousands_mark.to_string().into());
    }
    if !null_values.is_empty() {
        properties.insert("null_values".into(), null_values.clone().into());
    }
    for ((profile, typed), remark) in profiles.iter().zip(&typed).zip(remarks) {
        remark.into_iter().for_each(|remark| notes.about(profile.name, remark));
        for (marker, _) in
            profile.markers.iter().filter(|(marker, _)| typed.data_type.is_string() && null_values.contains(marker))
        {
            notes.about(
                profile.name,
                format!("{} is read as NULL in this text too, unless it is in quotes.", quoted(marker)),
            );
        }
    }
    typed
}

/// The markers to declare. `null_values` holds for all columns, so a marker that is a value in one
/// is left out, and the columns that need it become strings.
fn null_values<'a>(profiles: &[Profile<'a>], typed: &mut [Typed], remarks: &mut [Option<String>]) -> Vec<&'a str> {
    let texts = profiles.iter().zip(&*typed).filter(|(_, typed)| typed.data_type.is_string());
    let codes = texts.flat_map(|(profile, _)| {
        profile.markers.iter().filter(|(_, code)| *code).map(|(marker, _)| (*marker, profile.name))
    });
    let codes: Vec<_> = codes.collect();
    let mut declared = Vec::new();
    for ((profile, typed), remark) in profiles.iter().zip(typed).zip(remarks) {
        let clash = codes.iter().find(|(code, _)| profile.markers.iter().any(|(marker, _)| marker == code));
        if let Some((marker, column)) = clash.filter(|_| !typed.data_type.is_string()) {
            *remark = Some(format!(
                "left as string, since {} seems to be NULL here and a value in {}. If it is NULL in both, add it to \
                 `null_values` and use {}.",
                quoted(marker),
                quoted(column),
                typed.data_type
            ));
            *typed = Typed::plain(DataType::STRING);
        }
        for (marker, _) in &profile.markers {
            if (!typed.data_type.is_string() || markers::is_certain(marker)) && !declared.contains(marker) {
                declared.push(*marker);
            }
        }
    }
    declared
}

impl<'a> Profile<'a> {
    fn new(name: &'a str, buffers: &'a [Buffer], index: usize) -> Self {
        let (mut values, mut found) = (Vec::new(), Vec::new());
        for column in buffers.iter().map(|buffer| &buffer.columns()[index]) {
            for row in 0..column.len() {
                let Value::Text(value) = column.value(row) else { continue };
                // The source trims only ASCII spaces from a marker.
                match value.trim_ascii() {
                    marker if markers::is_marker(marker) => found.extend((!found.contains(&marker)).then_some(marker)),
                    value => values.extend(Some(value.trim()).filter(|value| !value.is_empty())),
                }
            }
        }
        let markers = found.into_iter().map(|marker| (marker, passes_for_code(marker, &values))).collect();
        let (reading, remark) = read(name, &values);
        Self { name, reading, remark, markers }
    }

    fn numbers(&self, convention: Convention) -> Option<&Numbers> {
        let Reading::Numbers(numbers) = &self.reading else { return None };
        numbers[convention as usize].as_ref()
    }
}

/// Whether a marker passes for one of a text column's values, as NA for Namibia does among country codes.
fn passes_for_code(marker: &str, values: &[&str]) -> bool {
    !markers::is_certain(marker) && marker.len() <= 2 && values.iter().any(|value| value.len() == marker.len())
}

fn read(name: &str, values: &[&str]) -> (Reading, Option<String>) {
    let fixed = |data_type| Reading::Fixed(Typed::plain(data_type));
    if values.is_empty() {
        return (Reading::Empty, None);
    }
    let point = Numbers::read(values, Convention::Point);
    let unmarked = point.clone().filter(|numbers| numbers.marked.is_none());
    let numbers = [point, unmarked.or_else(|| Numbers::read(values, Convention::Comma))];
    if let Some(typed) = numbers[0].as_ref().and_then(|_| dates::compact(values)) {
        return (
            Reading::Fixed(typed),
            Some("every value is a date like 20240229; if they are numbers, use int64.".into()),
        );
    }
    if numbers.iter().any(Option::is_some) {
        let remark = "these may be a spreadsheet's day numbers; if so, format the cells as dates and save it again.";
        return (Reading::Numbers(numbers), dates::are_day_numbers(name, values).then(|| remark.into()));
    }
    if values.iter().all(|value| cell::is_flag(value)) {
        return (fixed(DataType::Bool), None);
    }
    if values.iter().all(|value| cell::is_uuid(value)) {
        return (fixed(DataType::Uuid), None);
    }
    let Some(dates) = Dates::read(values) else { return (fixed(DataType::STRING), numbers::near_miss(values)) };
    let caveat = match &dates {
        Dates::Settled(typed, _) | Dates::Ambiguous { day_first: typed, .. } => dates::caveat(typed, values),
        Dates::Spoiled(_) => None,
    };
    (Reading::Dates(dates), caveat.map(Into::into))
}

/// What the columns that can be read in only one way say of the rest.
struct Evidence {
    /// The one that most of them follow.
    convention: Option<Convention>,
    unanimous: bool,
    order: Option<Order>,
    semicolons: bool,
}

impl Evidence {
    fn gather(profiles: &[Profile], semicolons: bool) -> Self {
        let (mut points, mut commas, mut orders) = (0, 0, Vec::new());
        for profile in profiles {
            match &profile.reading {
                Reading::Numbers([Some(numbers), None]) => points += usize::from(numbers.data_type.is_ok()),
                Reading::Numbers([None, Some(numbers)]) => commas += usize::from(numbers.data_type.is_ok()),
                Reading::Numbers([Some(point), Some(comma)]) => {
                    points += usize::from(point.suggests_thousands);
                    commas += usize::from(comma.suggests_thousands);
                }
                Reading::Dates(Dates::Settled(_, order)) => orders.extend(*order),
                _ => {}
            }
        }
        let comma_wins = commas > points || commas == points && semicolons;
        Self {
            convention: (points + commas > 0).then_some(if comma_wins { Convention::Comma } else { Convention::Point }),
            unanimous: (points == 0) != (commas == 0),
            order: orders.first().copied().filter(|first| orders.iter().all(|order| order == first)),
            semicolons,
        }
    }

    fn settle(&self, profile: &Profile) -> (Typed, Option<String>) {
        let text = |remark: String| (Typed::plain(DataType::STRING), Some(remark));
        let with_caveat = |remark: &str| {
            Some(profile.remark.iter().fold(remark.to_owned(), |remark, caveat| remark + " Also, " + caveat))
        };
        match &profile.reading {
            Reading::Empty => text("left as string, for lack of values.".into()),
            Reading::Fixed(typed) | Reading::Dates(Dates::Settled(typed, _)) => (typed.clone(), profile.remark.clone()),
            Reading::Dates(Dates::Spoiled(remark)) => text(remark.clone()),
            Reading::Dates(Dates::Ambiguous { day_first, month_first }) => match self.order {
                Some(order) => (
                    if order == Order::DayFirst { day_first } else { month_first }.clone(),
                    with_caveat("day or month may come first; the order is taken from the file's other dates."),
                ),
                None => {
                    let written = |typed: &Typed| {
                        format!(
                            "{{type: {}, format: {:?}}}",
                            typed.data_type,
                            typed.format.as_deref().unwrap_or_default()
                        )
                    };
                    text(format!(
                        "left as string, since day or month may come first. Use {} or {}.",
                        written(day_first),
                        written(month_first)
                    ))
                }
            },
            Reading::Numbers(_) => {
                let (data_type, remark) = self.settle_numbers(profile);
                (Typed::plain(data_type), remark.or_else(|| profile.remark.clone()))
            }
        }
    }

    fn settle_numbers(&self, profile: &Profile) -> (DataType, Option<String>) {
        let convention = self.convention.unwrap_or(Convention::Point);
        let Some(numbers) = profile.numbers(convention) else {
            let other = Convention::BOTH.iter().find_map(|convention| profile.numbers(*convention));
            let remark = other.and_then(|numbers| match &numbers.data_type {
                Ok(_) => Some("left as string, since its decimal mark is not that of the other columns.".into()),
                Err(remark) => remark.clone(),
            });
            return (DataType::STRING, remark);
        };
        let both = Convention::BOTH.iter().all(|convention| profile.numbers(*convention).is_some());
        match (numbers.data_type.clone(), numbers.marked.as_ref().filter(|_| both)) {
            (Err(remark), _) => (DataType::STRING, remark),
            (Ok(data_type), None) => (data_type, None),
            (Ok(data_type), Some(value)) if self.unanimous => {
                let role = if numbers.has_thousands_mark { "thousands" } else { "decimals" };
                let value = quoted(value);
                (
                    data_type,
                    Some(format!(
                        "the mark in {value} is read as one of {role}, as the other numbers suggest; check that."
                    )),
                )
            }
            // Read as a decimal point, the digits and the mark at least stay as they are.
            (Ok(data_type), Some(value))
                if self.convention.is_none() && !self.semicolons && !numbers.has_thousands_mark =>
            {
                (
                    data_type,
                    Some(format!(
                        "the point in {} is read as a decimal mark. If it marks thousands, set `thousands_mark: \".\"`.",
                        quoted(value)
                    )),
                )
            }
            (_, Some(value)) => (
                DataType::STRING,
                Some(format!(
                    "left as string, since the mark in {} may stand for decimals or thousands. Set `decimal_mark` or \
                     `thousands_mark`, and a number type.",
                    quoted(value)
                )),
            ),
        }
    }
}
