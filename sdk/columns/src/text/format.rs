use super::DatePattern;
use crate::DataType;

/// How a column's values are spelled. The default writes canonical text.
#[derive(Clone, Debug)]
pub struct TextFormat {
    pub(super) decimal_mark: char,
    pub(super) thousands_mark: Option<char>,
    /// The component has properties for the marks.
    pub(super) offers_marks: bool,
    /// The user could have named the marks and did not, so `1.000` may be a thousand.
    pub(super) marks_unstated: bool,
    pub(super) pattern: Option<DatePattern>,
    /// The words for true and false.
    pub(super) words: Option<[String; 2]>,
    pub(super) blank_is_null: bool,
    /// Whether `01/02/2024` is in February, if the user has said.
    pub(super) day_first: Option<bool>,
}

impl Default for TextFormat {
    fn default() -> Self {
        Self {
            decimal_mark: '.',
            thousands_mark: None,
            offers_marks: false,
            marks_unstated: false,
            pattern: None,
            words: None,
            blank_is_null: false,
            day_first: None,
        }
    }
}

impl TextFormat {
    /// Applies a component's `decimal_mark` and `thousands_mark`. The decimal mark defaults to a
    /// point, or to a comma when the point marks thousands.
    pub fn with_marks(mut self, decimal_mark: Option<char>, thousands_mark: Option<char>) -> Result<Self, String> {
        if let Some(mark) = decimal_mark.into_iter().chain(thousands_mark).find(|mark| !can_mark(*mark)) {
            return Err(format!("{mark:?} cannot be a decimal or thousands mark"));
        }
        self.decimal_mark = decimal_mark.unwrap_or(if thousands_mark == Some('.') { ',' } else { '.' });
        self.thousands_mark = thousands_mark;
        self.offers_marks = true;
        self.marks_unstated = decimal_mark.is_none() && thousands_mark.is_none();
        if thousands_mark == Some(self.decimal_mark) {
            return Err("`decimal_mark` and `thousands_mark` must differ".into());
        }
        Ok(self)
    }

    /// Applies a column's `format`: a [`DatePattern`] for dates and times, `Y/N` or the like for `bool`.
    pub fn with_format(mut self, data_type: DataType, format: &str) -> Result<Self, String> {
        match data_type {
            DataType::Bool => match format.split('/').map(str::trim).collect::<Vec<_>>()[..] {
                [yes, no] if !yes.is_empty() && !no.is_empty() && yes.to_lowercase() != no.to_lowercase() => {
                    self.words = Some([yes.into(), no.into()]);
                }
                _ => return Err("a bool's format is the word for true, a slash and the word for false: \"Y/N\"".into()),
            },
            DataType::Date | DataType::Time | DataType::Timestamp | DataType::Timestamp7 | DataType::TimestampTz => {
                let pattern = DatePattern::new(format)?;
                pattern.check_writes(data_type)?;
                self.pattern = Some(pattern);
            }
            _ => {
                return Err(format!(
                    "{data_type} takes no `format`; dates, times and bool do, and numbers follow `decimal_mark` and \
                     `thousands_mark`"
                ));
            }
        }
        Ok(self)
    }

    /// Reads empty text, or nothing but spaces, as NULL in types other than string. Otherwise it is a misfit.
    #[must_use]
    pub fn with_blank_as_null(mut self) -> Self {
        self.blank_is_null = true;
        self
    }

    /// Also reads dates that end in their year, such as `01/02/2024` and `1.2.24`, with the day or the month first.
    /// A year of two digits is from 1930 to 2029. A column's `format` overrides this.
    #[must_use]
    pub fn with_day_first(self, day_first: Option<bool>) -> Self {
        Self { day_first, ..self }
    }

    /// Refuses a pattern that can write `data_type` but says too little to read it, such as `%d/%m`.
    pub fn check_reads(&self, data_type: DataType) -> Result<(), String> {
        self.pattern.as_ref().map_or(Ok(()), |pattern| pattern.check_reads(data_type))
    }
}

fn can_mark(mark: char) -> bool {
    !mark.is_alphanumeric() && !mark.is_control() && !"+-()".contains(mark)
}
