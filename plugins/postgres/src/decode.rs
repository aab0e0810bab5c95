//! Gathers binary values into a column.

use penstock_sdk::columns::text::{TextFormat, format_column};
use penstock_sdk::columns::{Bitmap, Parts, TextBuilder};
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{FAILED, convert};

use crate::numeric::Numeric;
use crate::types::{Described, EPOCH_DAYS, EPOCH_MICROS, Form, MICROS_PER_DAY};

pub struct Decoder {
    /// `None` for a column that is not wanted.
    form: Option<Form>,
    data_type: DataType,
    wanted: DataType,
    width: Option<usize>,
    values: Vec<u8>,
    offsets: Vec<u8>,
    nulls: Vec<usize>,
    /// The rows whose values `data_type` cannot hold, such as `infinity`, with their text.
    strays: Vec<(usize, String)>,
    scratch: String,
}

impl Decoder {
    pub fn new(Described { column, form, .. }: &Described, wanted: Option<DataType>) -> Self {
        let data_type = match wanted {
            Some(decimal @ DataType::Decimal { .. }) if column.loose => decimal,
            Some(wanted) if column.loose && wanted.is_integer() => DataType::decimal(DataType::MAX_PRECISION, 0),
            _ if column.loose => DataType::STRING,
            _ => column.data_type,
        };
        Self {
            form: wanted.map(|_| *form),
            data_type,
            wanted: wanted.unwrap_or(data_type),
            width: if data_type == DataType::Bool { Some(1) } else { data_type.width() },
            values: Vec::new(),
            offsets: vec![0; 4],
            nulls: Vec::new(),
            strays: Vec::new(),
            scratch: String::new(),
        }
    }

    /// `None` if the bytes are not of the column's type.
    #[inline]
    pub fn push(&mut self, row: usize, value: Option<&[u8]>) -> Option<()> {
        let Some(form) = self.form else { return Some(()) };
        let Some(bytes) = value else {
            self.nulls.push(row);
            return self.push_blank();
        };
        match form {
            Form::Bool => self.push_fixed::<1>(bytes.try_into().ok()?),
            Form::Two => self.push_fixed(u16::from_be_bytes(bytes.try_into().ok()?).to_ne_bytes()),
            Form::Four => self.push_fixed(u32::from_be_bytes(bytes.try_into().ok()?).to_ne_bytes()),
            Form::Eight => self.push_fixed(u64::from_be_bytes(bytes.try_into().ok()?).to_ne_bytes()),
            Form::Uuid => self.push_fixed::<16>(bytes.try_into().ok()?),
            Form::Bytes | Form::Foreign => self.push_bytes(bytes),
            Form::Jsonb => self.push_bytes(bytes.strip_prefix(&[1])?),
            Form::Numeric => self.push_numeric(row, &Numeric::read(bytes)?),
            Form::Date => {
                let days = i32::from_be_bytes(bytes.try_into().ok()?);
                match days.saturating_add(EPOCH_DAYS) {
                    days if (Date::MIN.days..=Date::MAX.days).contains(&days) => self.push_fixed(days.to_ne_bytes()),
                    _ => self.push_stray(row, far_date(days)),
                }
            }
            Form::Time => match i64::from_be_bytes(bytes.try_into().ok()?) {
                micros @ 0..MICROS_PER_DAY => self.push_fixed((micros * 1000).to_ne_bytes()),
                _ => self.push_stray(row, "24:00:00".into()),
            },
            Form::Timestamp => {
                let micros = i64::from_be_bytes(bytes.try_into().ok()?);
                match micros.saturating_add(EPOCH_MICROS) {
                    at if (Timestamp::MIN.micros()..=Timestamp::MAX.micros()).contains(&at) => {
                        self.push_fixed(at.to_ne_bytes())
                    }
                    _ => self.push_stray(row, far_timestamp(micros, self.data_type == DataType::TimestampTz)),
                }
            }
        }
    }

    #[inline]
    fn push_fixed<const WIDTH: usize>(&mut self, bytes: [u8; WIDTH]) -> Option<()> {
        self.values.extend_from_slice(&bytes);
        Some(())
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) -> Option<()> {
        self.values.extend_from_slice(bytes);
        self.offsets.extend_from_slice(&i32::try_from(self.values.len()).ok()?.to_ne_bytes());
        Some(())
    }

    fn push_blank(&mut self) -> Option<()> {
        let Some(width) = self.width else { return self.push_bytes(&[]) };
        self.values.resize(self.values.len() + width, 0);
        Some(())
    }

    #[inline]
    fn push_numeric(&mut self, row: usize, numeric: &Numeric) -> Option<()> {
        if let DataType::Decimal { precision, scale } = self.data_type
            && let Some(units) = numeric.units(scale).filter(|units| units.abs() < Decimal::power_of_ten(precision))
        {
            return match precision <= DataType::MAX_PRECISION_64 {
                true => self.push_fixed((units as i64).to_ne_bytes()),
                false => self.push_fixed(units.to_ne_bytes()),
            };
        }
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        numeric.print(&mut text);
        if self.width.is_some() {
            return self.push_stray(row, text);
        }
        self.push_bytes(text.as_bytes())?;
        self.scratch = text;
        Some(())
    }

    #[cold]
    fn push_stray(&mut self, row: usize, text: String) -> Option<()> {
        self.strays.push((row, text));
        self.push_blank()
    }

    /// The rows so far, as text if any is a stray. It then starts again, with room for as many.
    pub fn finish(&mut self, rows: usize) -> Result<Column> {
        if self.form.is_none() {
            return Ok(Column::pruned(self.data_type, rows));
        }
        let slack = if self.width.is_some() { 0 } else { self.values.len() / 16 };
        let room = Vec::with_capacity(self.values.len() + slack);
        let values = std::mem::replace(&mut self.values, room);
        let column = if self.data_type == DataType::Bool {
            Column::from_bits(Bitmap::from_fn(rows, |row| values[row] != 0))
        } else {
            let offsets = if self.width.is_some() { Bytes::new() } else { Bytes::copy_from_slice(&self.offsets) };
            self.offsets.truncate(4);
            let parts = Parts { validity: Bytes::new(), offsets, values: values.into() };
            Column::from_parts(self.data_type, rows, parts).map_err(|why| Error::new(FAILED, why))?
        };
        let mut validity = Bitmap::filled(rows, true);
        self.nulls.drain(..).for_each(|row| validity.set(row, false));
        let column = column.with_validity(Some(validity));
        Ok(if self.strays.is_empty() { column } else { self.with_strays(column) })
    }

    fn with_strays(&mut self, column: Column) -> Column {
        // The other rows' text must read as the wanted type, which a timestamp's does not as a date.
        let (converted, misfits) = convert(&column, self.wanted);
        let others = format_column(if misfits.is_empty() { &converted } else { &column }, &TextFormat::default());
        let mut texts = TextBuilder::with_capacity(others.len(), others.size());
        let mut strays = self.strays.drain(..).peekable();
        for (row, other) in others.texts().iter().enumerate() {
            match strays.next_if(|(stray, _)| *stray == row) {
                Some((_, text)) => texts.push(&text),
                None => texts.push(other),
            }
        }
        texts.finish().with_nulls_of(&column)
    }
}

fn far_date(days: i32) -> String {
    match days {
        i32::MAX => "infinity".into(),
        i32::MIN => "-infinity".into(),
        days => far_moment(days.into(), ""),
    }
}

fn far_timestamp(micros: i64, is_zoned: bool) -> String {
    let time = Value::Time(Time { nanos: micros.rem_euclid(MICROS_PER_DAY) * 1000 });
    match micros {
        i64::MAX => "infinity".into(),
        i64::MIN => "-infinity".into(),
        _ => far_moment(micros.div_euclid(MICROS_PER_DAY), &format!(" {time}{}", if is_zoned { "+00" } else { "" })),
    }
}

/// A day outside the years 1 to 9999, as the server prints it. The calendar repeats every 400 years.
fn far_moment(days: i64, time: &str) -> String {
    const CYCLE: i64 = 146_097;
    let (year, month, day) = Date { days: days.rem_euclid(CYCLE) as i32 + EPOCH_DAYS }.ymd();
    match i64::from(year) + 400 * days.div_euclid(CYCLE) {
        year @ 1.. => format!("{year:04}-{month:02}-{day:02}{time}"),
        year => format!("{:04}-{month:02}-{day:02}{time} BC", 1 - year),
    }
}
