use unicode_normalization::UnicodeNormalization;

use crate::{Column, TextBuilder};

impl Column {
    /// A string column's values without their differences of case, of accents or both, in any script and no locale.
    /// They are for comparing, and not for showing. Panics for another type.
    pub fn folded(&self, ignore_case: bool, ignore_accents: bool) -> Self {
        if !ignore_case && !ignore_accents {
            return self.clone();
        }
        let texts = self.texts();
        let mut folded = TextBuilder::with_capacity(self.len(), texts.text.len());
        let (mut plain, mut upper) = (String::new(), String::new());
        for mut text in texts.iter() {
            if ignore_accents && !text.is_ascii() {
                plain.clear();
                plain.extend(text.nfd().filter_map(without_accent));
                text = &plain;
            }
            if ignore_case {
                upper.clear();
                if text.is_ascii() {
                    upper.push_str(text);
                    upper.make_ascii_uppercase();
                } else {
                    // Through both cases, because some letters have two forms in one: σ and ς, ẞ and SS.
                    upper.extend(text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase));
                }
                text = &upper;
            }
            folded.push(text);
        }
        folded.finish().with_nulls_of(self)
    }
}

/// Only the general diacritics go, since other scripts' combining marks are their vowels. Unicode does not take a
/// stroke apart from its letter.
fn without_accent(decomposed: char) -> Option<char> {
    Some(match decomposed {
        '\u{300}'..='\u{36f}' => return None,
        'ø' => 'o',
        'Ø' => 'O',
        'ł' => 'l',
        'Ł' => 'L',
        'đ' => 'd',
        'Đ' => 'D',
        'ħ' => 'h',
        'Ħ' => 'H',
        other => other,
    })
}
