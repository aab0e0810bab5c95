//! Cuts logs into records, and unpacks each by the template of its type.

use std::collections::VecDeque;
use std::ops::Range;

use penstock_sdk::InputFile;
use penstock_sdk::columns::Bitmap;
use penstock_sdk::columns::text::Span;
use penstock_sdk::prelude::*;

use crate::template::{Code, Unpacker};
use crate::{HEADER, field_name, record_type};

const MAX_FIELDS: usize = 256;
const MAX_RECORD_BYTES: usize = 64 << 10;
/// Digits and their offsets take about this many times the room of the packed bytes.
const GROWTH: usize = 8;

#[properties]
pub struct Properties {
    /// A log, or a pattern for several.
    path: FilePath,
    /// Each record type's fields, as in `"02": [H2, H10, H6, H2]`. A label may follow the type: `99-Data`.
    templates: Map<Vec<String>>,
}

pub struct PosLogSource {
    host: Host,
    pattern: FilePath,
    /// By record type; empty for a type that has none.
    templates: Vec<Vec<Code>>,
    widest: usize,
    output: OutputId,
    bytes_per_read: usize,
    paths: VecDeque<String>,
    log: Option<Log>,
    /// Counts headers, bad ones too, and files, so that no record is taken for part of the transaction before.
    transaction: i64,
}

/// The file being read.
struct Log {
    path: String,
    file: InputFile,
    offset: u64,
    line: u64,
    /// The start of a record whose end has not been read yet.
    unended: Vec<u8>,
}

impl Source for PosLogSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/pos-log-source", "Unpacks the packed-decimal records of point-of-sale logs")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let mut templates = vec![Vec::new(); 256];
        for (name, codes) in &properties.templates {
            plan.check(add_template(&mut templates, name, codes).map_err(|error| error.under(name).under("templates")));
        }
        let widest = templates.iter().map(Vec::len).max().unwrap_or(0);
        let own = [("type", DataType::STRING), ("line", DataType::Int64), ("transaction", DataType::Int64)];
        let mut fields: Vec<_> = own.into_iter().map(|(name, data_type)| Field::new(name, data_type)).collect();
        fields.extend((0..widest).map(|position| Field::new(field_name(position), DataType::STRING)));
        plan.resumable();
        Ok(Self {
            host: plan.host().clone(),
            pattern: properties.path,
            templates,
            widest,
            output: plan.produces("output", &fields),
            bytes_per_read: (plan.max_bytes() / GROWTH).max(4096),
            paths: VecDeque::new(),
            log: None,
            transaction: 0,
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.paths = host.find_files(&self.pattern).map_err(|error| error.property(["path"]))?.into();
        if self.paths.is_empty() {
            host.warn(format!("no file matches {}", self.pattern));
        }
        Ok(())
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        self.host.fingerprint_files(&self.paths)
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let Some(mut log) = self.next_log()? else { return Ok(Progress::Done) };
        let read = log.file.read_at(log.offset, self.bytes_per_read)?;
        log.offset += read.len() as u64;
        let is_last = read.len() < self.bytes_per_read;
        let mut bytes = std::mem::take(&mut log.unended);
        bytes.extend_from_slice(&read);
        if !is_last {
            log.unended = bytes.split_off(bytes.iter().rposition(ends_record).map_or(0, |end| end + 1));
        }
        output.send(self.output, self.unpack(&bytes, &mut log)?);
        check_size(log.unended.len(), &log)?;
        self.log = (!is_last).then_some(log);
        Ok(Progress::More)
    }
}

impl PosLogSource {
    fn next_log(&mut self) -> Result<Option<Log>> {
        if self.log.is_some() {
            return Ok(self.log.take());
        }
        let Some(path) = self.paths.pop_front() else { return Ok(None) };
        // The first file's records before any header are transaction 0.
        self.transaction += i64::from(self.transaction > 0);
        Ok(Some(Log { file: self.host.open_file(&path)?, path, offset: 0, line: 1, unended: Vec::new() }))
    }

    fn unpack(&mut self, bytes: &[u8], log: &mut Log) -> Result<Batch> {
        let ends = record_ends(bytes);
        let (mut unpacker, mut errors, mut start) = (Unpacker::new(bytes), Vec::new(), 0);
        let mut types = Vec::with_capacity(ends.len());
        let (mut lines, mut transactions) = (Vec::with_capacity(ends.len()), Vec::with_capacity(ends.len()));
        let mut fields = vec![vec![Span::NULL; ends.len()]; self.widest];
        for end in ends.iter().map(|end| *end as usize) {
            let (record, row) = (&bytes[start..end], lines.len());
            check_size(record.len(), log)?;
            if !matches!(record, [] | [b'\r' | 0x1a]) {
                let template = &self.templates[usize::from(record[0])];
                let (mut rest, mut cut) = (start..end, None);
                for (position, (code, column)) in template.iter().zip(&mut fields).enumerate() {
                    let is_cut;
                    (column[row], is_cut) = unpacker.take(*code, &mut rest);
                    cut = cut.or(is_cut.then_some(position));
                }
                if cut.is_some() || template.is_empty() || !matches!(bytes[rest.clone()], [] | [b'\r']) {
                    errors.push((row, bad_record(record, template, cut, rest), record));
                }
                self.transaction += i64::from(record[0] == HEADER);
                types.push(unpacker.take(Code::Hex(Some(2)), &mut (start..end)).0);
                lines.push(log.line);
                transactions.push(self.transaction);
            }
            log.line += u64::from(bytes.get(end) == Some(&b'\n'));
            start = end + 1;
        }

        let rows = lines.len();
        let mut columns = vec![
            unpacker.column(&types),
            Column::from_vec(DataType::Int64, lines.clone()),
            Column::from_vec(DataType::Int64, transactions),
        ];
        columns.extend(fields.iter().map(|spans| unpacker.column(&spans[..rows])));
        let mut batch = Batch::from(Buffer::new(rows, columns)).file(&log.path).lines(lines).skipped(ends.len() - rows);
        for (row, error, record) in errors {
            // The row stays, so a package that ignores the error gets what Perl would give.
            let raw = Value::Binary(record).to_string();
            batch.reject(row, error.value(&raw), Some(raw));
        }
        Ok(batch)
    }
}

fn ends_record(byte: &u8) -> bool {
    (*byte == b'\n') | (*byte == b',')
}

fn record_ends(bytes: &[u8]) -> Vec<u32> {
    // A search for each end would mispredict a branch in every record. So each byte gets a flag, which vectorises, and
    // a multiplication packs eight flags into eight bits.
    let mut flags: Vec<u8> = bytes.iter().map(|byte| u8::from(ends_record(byte))).collect();
    flags.resize(bytes.len().next_multiple_of(8), 0);
    let pack = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let bits: Vec<u8> = flags.as_chunks().0.iter().map(pack).collect();
    let mut ends = Bitmap::from_bytes(&bits, bytes.len()).expect("there is a bit for each byte").ones();
    // A file's last record needs no end.
    ends.extend(bytes.last().is_some_and(|last| !ends_record(last)).then_some(bytes.len() as u32));
    ends
}

#[inline]
fn check_size(record_bytes: usize, log: &Log) -> Result<()> {
    if record_bytes <= MAX_RECORD_BYTES {
        return Ok(());
    }
    let error = Error::new("pos.not_a_log", "no newline or comma ends this record within 64 KiB");
    Err(error.file(&log.path).line(log.line).help("check that the file is a transaction log"))
}

#[cold]
fn bad_record(record: &[u8], template: &[Code], cut: Option<usize>, unread: Range<usize>) -> Error {
    let (kind, size, used) = (record[0], record.len(), record.len() - unread.len());
    if template.is_empty() {
        let message = format!("no template is for records of type {kind:02x}");
        Error::new("pos.unknown_type", message).help("add one to `templates`")
    } else if let Some(position) = cut {
        let message = format!("this record of type {kind:02x} ends in the middle of a number");
        Error::new("pos.short_record", message).column(field_name(position)).truncation()
    } else {
        let message = format!("this record of type {kind:02x} has {size} bytes, and its template reads {used}");
        Error::new("pos.long_record", message).truncation()
    }
}

fn add_template(templates: &mut [Vec<Code>], name: &str, codes: &[String]) -> Result<()> {
    let invalid = |message: String| Error::new("pos.template", message);
    let kind = record_type(name.split_once('-').map_or(name, |(kind, _)| kind)).ok_or_else(|| {
        invalid(format!("`{name}` is not a record type")).help("write its first byte in hexadecimal: `02` or `99-Data`")
    })?;
    let template = &mut templates[usize::from(kind)];
    if !template.is_empty() {
        return Err(invalid(format!("type {kind:02x} has a template already")));
    }
    if !(1..=MAX_FIELDS).contains(&codes.len()) {
        return Err(invalid(format!("a template has 1 to {MAX_FIELDS} fields, and this one has {}", codes.len())));
    }
    let parse = |(position, code): (usize, &String)| Code::parse(code).map_err(|error| error.property([position]));
    *template = codes.iter().enumerate().map(parse).collect::<Result<_>>()?;
    Ok(())
}
