//! The source's properties, and the checked columns made from them.

use penstock_sdk::columns::text::TextFormat;
use penstock_sdk::prelude::*;
use penstock_sdk::{ShortForm, Shortened};

use crate::invalid;

#[properties]
pub struct Properties {
    /// The xlsx, xlsm or xls workbook. A pattern such as `in/*.xlsx` reads every match in name order.
    pub path: FilePath,
    /// The sheet's name, in any letter case. The first visible sheet by default.
    pub sheet: Option<String>,
    /// The cells to read, header included: `B3:F20`, `B3:F` for all rows from the third, `B:F`, or the name of a
    /// range or a table. The whole sheet by default.
    pub range: Option<String>,
    /// Each column's name and type, or `{type, format}`. With a header they are found by name, in any order and
    /// letter case, and the sheet's other columns are skipped. Without one they go by position.
    columns: Map<Shortened<ColumnDetails>>,
    /// Whether a row of column names comes before the rows. True by default.
    pub header: Option<bool>,
    /// Rows to skip at the top of the sheet or range. If unset, those above the header are skipped.
    pub skip_rows: Option<u32>,
    /// Rows to skip at the end, not counting blank ones. If unset, a last row that looks like totals is read
    /// with a warning.
    pub trailer_rows: Option<u32>,
    /// The character before the fraction of a number that was typed as text. A point by default.
    decimal_mark: Option<String>,
    /// The character between groups of three digits in a number that was typed as text.
    thousands_mark: Option<String>,
    /// Texts, and error values such as `#N/A`, that stand for NULL.
    #[serde(default)]
    pub null_values: Vec<String>,
}

#[properties]
struct ColumnDetails {
    /// The column's type.
    #[serde(rename = "type")]
    data_type: TypeName,
    /// For cells of text: a pattern such as `%d/%m/%Y` for dates and times, or the two words for `bool`, as in `Y/N`.
    format: Option<String>,
}

impl ShortForm for ColumnDetails {
    type Text = TypeName;

    fn from_text(data_type: TypeName) -> Self {
        Self { data_type, format: None }
    }
}

pub struct Declared {
    pub field: Field,
    /// How its cells of text are spelled.
    pub format: TextFormat,
    pub has_pattern: bool,
}

impl Properties {
    /// Mistakes are reported to the plan.
    pub fn declared(&self, plan: &mut Plan) -> Vec<Declared> {
        if self.columns.is_empty() {
            plan.report(invalid(["columns"], "`columns` needs at least one column; `penstock guess FILE` lists them"));
        }
        let marks = plan.check(self.marks()).unwrap_or_default().with_blank_as_null();
        let declared = |(name, Shortened(column)): (&String, &Shortened<ColumnDetails>)| {
            let TypeName(data_type) = column.data_type;
            let format = (column.format.as_ref())
                .map_or_else(|| Ok(marks.clone()), |format| marks.clone().with_format(data_type, format))
                .and_then(|format| format.check_reads(data_type).map(|()| format))
                .map_err(|reason| invalid(["columns", name, "format"], reason));
            let format = plan.check(format).unwrap_or_default();
            Declared { field: Field::new(name, data_type), format, has_pattern: column.format.is_some() }
        };
        self.columns.iter().map(declared).collect()
    }

    fn marks(&self) -> Result<TextFormat> {
        let mark = |name: &str, written: &Option<String>| {
            let mark = written.as_deref().map(str::parse::<char>).transpose();
            mark.map_err(|_| invalid([name], format!("`{name}` is one character")))
        };
        let blamed = if self.thousands_mark.is_some() { "thousands_mark" } else { "decimal_mark" };
        TextFormat::default()
            .with_marks(mark("decimal_mark", &self.decimal_mark)?, mark("thousands_mark", &self.thousands_mark)?)
            .map_err(|reason| invalid([blamed], reason))
    }
}
