//! Makes rows of the records, with an output for each section of an .ini file.

use penstock_sdk::columns::text::TextFormat;
use penstock_sdk::prelude::*;

use crate::section::{Records, Section};
use crate::{layout, record_type};

#[properties]
pub struct Properties {
    /// The store's number, for `%store`.
    pub store: i32,
    /// The .ini file, with a section for each output.
    ini: FilePath,
    /// How a header spells its date and time, for `%datetime`.
    #[serde(default = "to_the_minute")]
    datetime_format: String,
    /// The name for one more column: the row's fields, joined by its section's `DelimiterCharacter`.
    pub text_column: Option<String>,
}

fn to_the_minute() -> String {
    "%y%m%d%H%M".into()
}

pub struct PosSplit {
    kind: InputColumn<str>,
    transaction: InputColumn,
    sections: Vec<Section>,
    /// By record type.
    has_section: [bool; 256],
    default: OutputId,
    whole_record: Vec<InputColumn>,
}

impl AsyncTransform for PosSplit {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/pos-split", "Gives point-of-sale records an output for each section of an .ini")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let (kind, transaction) = (plan.reads("type")?, reads_int64(plan, "transaction")?);
        let line = reads_int64(plan, "line")?;
        let format = TextFormat::default()
            .with_format(DataType::Timestamp, &properties.datetime_format)
            .and_then(|format| format.check_reads(DataType::Timestamp).map(|()| format))
            .map_err(|reason| Error::new("property.invalid", reason).property(["datetime_format"]))?;

        let in_ini = |error: Error| error.file(&*properties.ini).property(["ini"]);
        let (mut sections, mut has_section) = (Vec::new(), [false; 256]);
        for layout in layout::read(plan.host(), &properties.ini).map_err(in_ini)? {
            has_section[usize::from(layout.kind)] = true;
            sections.push(Section::plan(layout, &properties, line, &format, plan).map_err(in_ini)?);
        }

        let fields = plan.fields().to_vec();
        let default = plan.produces("default", &fields);
        // Unlike `reads`, this costs nothing unless a node downstream reads the copy.
        let whole_record = (0..fields.len()).map(|at| plan.copies(0, at, default, at)).collect();
        Ok(Self { kind, transaction, sections, has_section, default, whole_record })
    }

    fn process_input(&mut self, rows: &mut Rows, output: &mut Output) -> Result<()> {
        let mut records =
            Records { of_type: vec![Vec::new(); 256], transactions: rows.column(self.transaction).clone() };
        let (kinds, mut others) = (rows.column(self.kind), Vec::new());
        for (row, kind) in (0..).zip(kinds.texts().iter()) {
            let kind = record_type(kind).filter(|_| !kinds.is_null(row as usize)).map(usize::from);
            if let Some(kind) = kind {
                records.of_type[kind].push(row);
            }
            if !kind.is_some_and(|kind| self.has_section[kind]) {
                others.push(row);
            }
        }
        for section in &mut self.sections {
            section.send(&records, rows, output);
        }
        let whole = |(at, column): (usize, &InputColumn)| match output.wants(self.default, at) {
            true => rows.column(*column).take(&others),
            false => Column::pruned(column.data_type(), others.len()),
        };
        let others = Buffer::new(others.len(), self.whole_record.iter().enumerate().map(whole).collect());
        output.send(self.default, others);
        Ok(())
    }
}

fn reads_int64(plan: &mut Plan, name: &str) -> Result<InputColumn> {
    let column = plan.reads(name)?;
    match column.data_type() {
        DataType::Int64 => Ok(column),
        other => Err(Error::new("column.type", format!("`{name}` is {other}, not int64")).column(name)),
    }
}
