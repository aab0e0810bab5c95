use penstock_sdk::columns::text::{TextFormat, format_column, parse_column};
use penstock_sdk::columns::{Misfit, MisfitKind};
use penstock_sdk::expr::{Compiler, Program, Scope};
use penstock_sdk::prelude::*;
use penstock_sdk::{ShortForm, Shortened};

#[properties]
pub struct Properties {
    /// Each column's name and new type. With `from`, the result is a new column.
    columns: Map<Shortened<Target>>,
    /// The decimal mark of numbers in text. By default a point.
    decimal_mark: Option<char>,
    /// The thousands mark of numbers in text. By default there is none.
    thousands_mark: Option<char>,
    /// Reads dates such as `01/02/2024` too: with the day first if true, and the month if false.
    day_first: Option<bool>,
    /// Empty text is an error in types other than string. Otherwise it is NULL.
    #[serde(default)]
    refuse_empty: bool,
}

#[properties]
struct Target {
    /// The type to convert to.
    r#type: TypeName,
    /// The column to convert. By default the one of this name, which is replaced.
    from: Option<String>,
    /// How a date, time or bool is spelled as text, such as `%d/%m/%Y` or `Y/N`.
    format: Option<String>,
}

impl ShortForm for Target {
    type Text = TypeName;

    fn from_text(r#type: TypeName) -> Self {
        Self { r#type, from: None, format: None }
    }
}

pub struct DataConversion {
    conversions: Vec<Conversion>,
}

struct Conversion {
    name: String,
    from: InputColumn,
    to: NewColumn,
    data_type: DataType,
    method: Method,
}

enum Method {
    /// Prints the values, unless they are text, and reads the result as the new type.
    ByText { print: TextFormat, read: Box<TextFormat> },
    /// The expression language's exact conversions, which work on whole columns.
    ByValue(Program),
}

impl Transform for DataConversion {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("data-conversion", "Converts columns to other types, exactly or not at all")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.stateless();
        let marks = TextFormat::default().with_marks(properties.decimal_mark, properties.thousands_mark);
        let marks = marks.map_err(|reason| Error::new("property.invalid", reason).property(["decimal_mark"]))?;
        let marks = marks.with_day_first(properties.day_first);
        let marks = if properties.refuse_empty { marks } else { marks.with_blank_as_null() };
        let conversion = |(name, Shortened(target)): (String, Shortened<Target>)| {
            let conversion = Conversion::new(name, &target, &marks, plan);
            plan.check(conversion)
        };
        Ok(Self { conversions: properties.columns.into_iter().filter_map(conversion).collect() })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        for conversion in &self.conversions {
            let values = rows.column(conversion.from).clone();
            let (converted, misfits) = conversion.apply(&values)?;
            for (row, misfit) in misfits {
                let row = row as usize;
                rows.reject(row, Error::from(misfit).column(&conversion.name).value(values.value(row)));
            }
            rows.set_column(conversion.to, converted);
        }
        Ok(())
    }
}

impl Conversion {
    fn new(name: String, target: &Target, marks: &TextFormat, plan: &mut Plan) -> Result<Self> {
        let from: InputColumn = plan.reads(target.from.as_ref().unwrap_or(&name))?;
        let (old, new) = (from.data_type(), target.r#type.0);
        let invalid = |reason: String| Error::new("property.invalid", reason).property(["columns", &name]);
        let method = Method::between(old, new, target.format.as_deref(), marks).map_err(invalid)?;
        let replaces = target.from.as_ref().is_none_or(|from| *from == name);
        let to = if replaces { plan.replaces(&name, new) } else { plan.adds(&name, new) }?;
        Ok(Self { name, from, to, data_type: new, method })
    }

    fn apply(&self, values: &Column) -> Result<(Column, Vec<(u32, Misfit)>)> {
        match &self.method {
            Method::ByText { read, .. } if values.data_type().is_string() => {
                Ok(parse_column(values, self.data_type, read))
            }
            Method::ByText { print, read } => {
                let (mut column, mut misfits) = parse_column(&format_column(values, print), self.data_type, read);
                if self.data_type.is_string() && !misfits.is_empty() {
                    // The start of a number or date is another value, so it cannot be cut as text can.
                    let mut valid = penstock_sdk::columns::Bitmap::from_fn(column.len(), |row| !column.is_null(row));
                    for (row, misfit) in &mut misfits {
                        valid.set(*row as usize, false);
                        *misfit = Misfit::new(MisfitKind::Overflow, misfit.reason().to_owned());
                    }
                    column = column.with_validity(Some(valid));
                }
                Ok((column, misfits))
            }
            Method::ByValue(program) => {
                let results = program.evaluate(values.len(), &[values])?.remove(0);
                let marked = [(results.errors, false), (results.truncations, true)];
                let rows = marked
                    .iter()
                    .flat_map(|(rows, cut)| rows.iter().flat_map(|rows| rows.ones()).map(|row| (row, *cut)));
                let misfit =
                    |cut| if cut { Misfit::truncation(self.data_type) } else { Misfit::overflow(self.data_type) };
                Ok((results.column, rows.map(|(row, cut)| (row, misfit(cut))).collect()))
            }
        }
    }
}

impl Method {
    fn between(old: DataType, new: DataType, format: Option<&str>, marks: &TextFormat) -> Result<Self, String> {
        let spelled =
            |data_type| format.map_or(Ok(marks.clone()), |format| marks.clone().with_format(data_type, format));
        let plain = TextFormat::default();
        let is_moment = |data_type| {
            matches!(data_type, DataType::Date | DataType::Time | DataType::Timestamp | DataType::Timestamp7)
        };
        // Dates kept as numbers, such as 20240229, and flags kept as 0 and 1, are spellings too.
        if old.is_string() || (old.is_integer() && (new == DataType::Bool || is_moment(new))) {
            let read = spelled(new)?;
            read.check_reads(new)?;
            return Ok(Self::ByText { print: plain, read: read.into() });
        }
        if new.is_string() || (is_moment(old) && new.is_integer() && format.is_some()) {
            return Ok(Self::ByText { print: spelled(old)?, read: plain.into() });
        }
        if format.is_some() {
            return Err(format!("`format` spells text, and neither {old} nor {new} is text"));
        }
        let scope = OneColumn([Field::new("value", old)]);
        let mut compiler = Compiler::new(&scope);
        let expression = if old == DataType::Bool && new != old { "value ? 1 : 0" } else { "value" };
        compiler
            .add(expression, Some(new))
            .map_err(|_| format!("{old} does not convert to {new}; a derived column can compute it"))?;
        Ok(Self::ByValue(compiler.finish()))
    }
}

struct OneColumn([Field; 1]);

impl Scope for OneColumn {
    fn columns(&self) -> &[Field] {
        &self.0
    }

    fn variable(&self, name: &str) -> Result<Column, String> {
        Err(format!("a conversion has no variable `{name}`"))
    }

    fn now(&self) -> (Timestamp, i32) {
        (Timestamp::MIN, 0)
    }
}
