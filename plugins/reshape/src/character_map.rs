use std::collections::HashMap;
use std::sync::LazyLock;

use penstock_sdk::columns::ColumnBuilder;
use penstock_sdk::prelude::*;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, decompose_canonical};

#[properties]
pub struct Properties {
    /// The columns to change in place: a list; or a map from a new column's name to the one that it is made from.
    columns: ColumnList,
    /// The changes, in order.
    map: Vec<Mapping>,
}

#[properties]
#[derive(Clone, Copy)]
enum Mapping {
    Lower,
    Upper,
    /// As in Turkish and Azeri, where `I` is the capital of `ı`, and `İ` of `i`.
    TurkicLower,
    TurkicUpper,
    FullWidth,
    HalfWidth,
    Hiragana,
    Katakana,
    /// Swaps the two bytes of each UTF-16 unit.
    ByteReversal,
}

/// From ASCII to its full-width forms, and from hiragana to katakana.
const WIDE_OFFSET: i32 = 0xFEE0;
const KANA_OFFSET: i32 = 0x60;

/// Each half-width kana or mark, by its usual form.
static HALF_WIDTH: LazyLock<HashMap<char, char>> =
    LazyLock::new(|| ('\u{ff61}'..='\u{ff9f}').filter_map(|half| Some((half.nfkc().next()?, half))).collect());

pub struct CharacterMap {
    columns: Vec<(String, InputColumn<str>, NewColumn)>,
    map: Vec<Mapping>,
}

impl Transform for CharacterMap {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("character-map", "Changes the case, width or kana of text")
    }

    fn validate(Properties { columns, map }: Properties, plan: &mut Plan) -> Result<Self> {
        if map.is_empty() {
            return Err(Error::invalid("map", "`map` names no change"));
        }
        plan.stateless();
        let mut mapped = |name: &str, existing: &str| {
            let column = plan.reads::<str>(existing)?;
            let new = if name == existing {
                plan.replaces(name, column.data_type())
            } else {
                plan.adds(name, column.data_type())
            };
            Ok::<_, Error>((name.to_owned(), column, new?))
        };
        let columns =
            columns.iter().map(|(name, existing)| mapped(name, existing).map_err(|error| error.property(["columns"])));
        Ok(Self { columns: columns.collect::<Result<_>>()?, map })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (mut text, mut next) = (String::new(), String::new());
        for (name, column, new) in &self.columns {
            let (values, mut builder) =
                (rows.column(*column).clone(), ColumnBuilder::new(column.data_type(), rows.count()));
            for (row, value) in values.texts().iter().enumerate() {
                value.clone_into(&mut text);
                let is_text = self.map.iter().all(|mapping| {
                    next.clear();
                    let is_text = mapping.apply(&text, &mut next);
                    std::mem::swap(&mut text, &mut next);
                    is_text
                });
                let pushed =
                    builder.push(if is_text && !values.is_null(row) { Value::Text(&text) } else { Value::Null });
                let error = (!is_text).then(|| Error::new("convert.invalid", "with its bytes swapped, it is not text"));
                if let Some(error) = error.or(pushed.err().map(Error::from)) {
                    rows.reject(row, error.column(name).value(value));
                }
            }
            rows.set_column(*new, builder.finish());
        }
        Ok(())
    }
}

impl Mapping {
    /// False if the result is not text.
    fn apply(self, text: &str, out: &mut String) -> bool {
        let moved =
            |letter: char, offset: i32| char::from_u32((letter as u32).saturating_add_signed(offset)).unwrap_or(letter);
        let letters = text.chars();
        match self {
            // Only this letter's small form depends on its neighbours.
            Self::Lower if text.contains('Σ') => out.push_str(&text.to_lowercase()),
            Self::Lower => out.extend(letters.flat_map(char::to_lowercase)),
            Self::Upper => out.extend(letters.flat_map(char::to_uppercase)),
            Self::TurkicLower => {
                out.extend(letters.map(|letter| swapped(letter, [('I', 'ı'), ('İ', 'i')])).flat_map(char::to_lowercase))
            }
            Self::TurkicUpper => {
                out.extend(letters.map(|letter| swapped(letter, [('i', 'İ')])).flat_map(char::to_uppercase))
            }
            Self::Hiragana => {
                out.extend(letters.map(|kana| {
                    if matches!(kana, 'ァ'..='ヶ' | 'ヽ' | 'ヾ') { moved(kana, -KANA_OFFSET) } else { kana }
                }))
            }
            Self::Katakana => {
                out.extend(letters.map(|kana| {
                    if matches!(kana, 'ぁ'..='ゖ' | 'ゝ' | 'ゞ') { moved(kana, KANA_OFFSET) } else { kana }
                }))
            }
            Self::FullWidth => letters.for_each(|letter| match letter {
                ' ' => out.push('\u{3000}'),
                '!'..='~' => out.push(moved(letter, WIDE_OFFSET)),
                '\u{ff61}'..='\u{ff9f}' => letter.nfkc().for_each(|wide| push_kana(wide, out)),
                _ => out.push(letter),
            }),
            Self::HalfWidth => letters.for_each(|letter| match letter {
                '\u{3000}' => out.push(' '),
                '！'..='～' => out.push(moved(letter, -WIDE_OFFSET)),
                'ァ'..='ヺ' => decompose_canonical(letter, |part| out.push(*HALF_WIDTH.get(&part).unwrap_or(&part))),
                _ => out.push(
                    *HALF_WIDTH.get(&swapped(letter, [('゛', '\u{3099}'), ('゜', '\u{309a}')])).unwrap_or(&letter),
                ),
            }),
            Self::ByteReversal => {
                return char::decode_utf16(text.encode_utf16().map(u16::swap_bytes))
                    .all(|letter| letter.map(|letter| out.push(letter)).is_ok());
            }
        }
        true
    }
}

fn swapped<const N: usize>(letter: char, pairs: [(char, char); N]) -> char {
    pairs.into_iter().find(|(from, _)| *from == letter).map_or(letter, |(_, to)| to)
}

/// A voicing mark joins the kana before it.
fn push_kana(kana: char, out: &mut String) {
    let joined = out.chars().next_back().and_then(|before| compose(before, kana));
    if joined.is_some() {
        out.pop();
    }
    out.push(joined.unwrap_or_else(|| swapped(kana, [('\u{3099}', '゛'), ('\u{309a}', '゜')])));
}
