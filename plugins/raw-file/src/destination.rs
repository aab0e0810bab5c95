//! `raw-file-destination`.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use arrow_schema::Schema;
use penstock_sdk::columns::arrow_60::{column_to_arrow, field_to_arrow};
use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, OutputFile};

use crate::columns::{listed, natural_fields, written};
use crate::format::{Format, Selection, changed};
use crate::ipc::{Reader, VERSION, VERSION_KEY};

#[properties]
pub struct Properties {
    /// The file to write.
    path: FilePath,
    /// The columns to write: a list, or a map from a new name to the column. All of them by default.
    columns: Option<ColumnList>,
    /// What to do when the file exists. `append` needs it to have the same columns.
    #[serde(default)]
    if_exists: IfExists,
    /// Compresses each column of each record batch.
    #[serde(default)]
    compression: Compression,
    /// Keeps the rows written so far if the flow fails.
    #[serde(default)]
    keep_on_failure: bool,
}

#[properties]
#[derive(Clone, Copy, Default, PartialEq)]
enum Compression {
    #[default]
    None,
    Lz4,
    Zstd,
}

pub struct RawFileDestination {
    properties: Properties,
    fields: Vec<Field>,
    columns: Vec<InputColumn>,
    max_rows: usize,
    max_bytes: usize,
    /// When appending, the size of the old file if there was one.
    old_size: Option<u64>,
    writing: Option<Writing>,
}

struct Writing {
    encoder: FileWriter<Vec<u8>>,
    file: OutputFile,
}

impl Destination for RawFileDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("raw-file-destination", "Writes an Arrow IPC file")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let invalid = |property: &str, message: &str| Error::new("property.invalid", message).property([property]);
        if cfg!(target_family = "wasm") && properties.compression == Compression::Zstd {
            plan.report(invalid("compression", "the WebAssembly build does not write zstd").help("use lz4"));
        }
        if &*properties.path == "-" && properties.if_exists == IfExists::Append {
            plan.report(invalid("if_exists", "standard output cannot be appended to"));
        }
        let (fields, columns) = written(properties.columns.as_ref(), plan);
        let (max_rows, max_bytes) = (plan.max_rows(), plan.max_bytes());
        Ok(Self { properties, fields, columns, max_rows, max_bytes, old_size: None, writing: None })
    }

    /// Bytes added after a footer would be lost on readers that start at the front, so an append writes
    /// the old rows and then the new ones to a file that replaces the old.
    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let Properties { path, if_exists, keep_on_failure, .. } = &self.properties;
        let mut old = self.open_old(host).map_err(|error| error.file(path.to_string()))?;
        self.old_size = self.current_size(host)?;
        if let (Some(old), true) = (&mut old, keep_on_failure) {
            // The new file would be kept after a failure, so damage must be found before it exists.
            self.each_old_buffer(old, |_| Ok(()))?;
        }
        let if_exists = if *if_exists == IfExists::Append { IfExists::Replace } else { *if_exists };
        let mut writing = Writing {
            encoder: self.encoder()?,
            file: host.create_file(path, if_exists, penstock_sdk::Publish::keeping(*keep_on_failure))?,
        };
        if let Some(old) = &mut old {
            self.each_old_buffer(old, |columns| writing.write(columns.iter()))?;
        }
        self.writing = Some(writing);
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let writing = self.writing.as_mut().expect("pre_execute has run");
        writing.write(self.columns.iter().map(|column| rows.column(*column)))
    }

    fn prepare(&mut self, host: &Host) -> Result<()> {
        self.writing.take().map_or(Ok(()), Writing::finish)?;
        if self.current_size(host)? != self.old_size {
            return Err(changed().file(&*self.properties.path));
        }
        Ok(())
    }

    fn abort(&mut self, _: &Host) -> Result<()> {
        self.writing.take().filter(|_| self.properties.keep_on_failure).map_or(Ok(()), Writing::finish)
    }
}

impl RawFileDestination {
    fn encoder(&self) -> Result<FileWriter<Vec<u8>>> {
        let fields: Vec<_> = self.fields.iter().map(field_to_arrow).collect();
        let schema = Schema::new_with_metadata(fields, [(VERSION_KEY, VERSION.to_string())]);
        let options = IpcWriteOptions::default().try_with_compression(match self.properties.compression {
            Compression::None => None,
            Compression::Lz4 => Some(CompressionType::LZ4_FRAME),
            Compression::Zstd => Some(CompressionType::ZSTD),
        })?;
        Ok(FileWriter::try_new_with_options(Vec::new(), &schema, options)?)
    }

    /// The size of the file to append to, if there is one.
    fn current_size(&self, host: &Host) -> Result<Option<u64>> {
        if self.properties.if_exists != IfExists::Append {
            return Ok(None);
        }
        match host.open_file(&self.properties.path) {
            Err(error) if error.code() == "file.not_found" => Ok(None),
            opened => Ok(opened?.size()),
        }
    }

    fn open_old(&self, host: &Host) -> Result<Option<Reader>> {
        if self.current_size(host)?.is_none_or(|size| size == 0) {
            return Ok(None);
        }
        let reader = Reader::open(host.open_file(&self.properties.path)?)?;
        let refuse = |message: String| Error::new("raw.columns", message).property(["if_exists"]);
        let found = natural_fields(reader.schema()).map_err(|error| error.help("write to another file"))?;
        if found != self.fields {
            let message =
                format!("cannot append rows of {{{}}} to a file of {{{}}}", listed(&self.fields), listed(&found));
            return Err(
                refuse(message).help("give the rows the file's names, types and order, or write to another file")
            );
        }
        let mut types = reader.schema().fields().iter().zip(self.fields.iter().map(field_to_arrow));
        if let Some((theirs, ours)) = types.find(|(theirs, ours)| theirs.data_type() != ours.data_type()) {
            let message = format!(
                "appending would change `{}` from Arrow's {} to {}",
                ours.name(),
                theirs.data_type(),
                ours.data_type()
            );
            return Err(refuse(message).help("write to another file, and read both with a pattern"));
        }
        Ok(Some(reader))
    }

    fn each_old_buffer(&self, old: &mut Reader, mut visit: impl FnMut(&[Column]) -> Result<()>) -> Result<()> {
        let selections: Vec<_> = (0..)
            .zip(&self.fields)
            .map(|(position, field)| Selection { position, data_type: field.data_type })
            .collect();
        let batches = old.batch_count();
        let mut copy = |batch: usize| {
            let (rows, step) =
                (old.rows_in(batch)?, old.piece_rows(batch, &selections, self.max_rows, self.max_bytes)?);
            (0..rows).step_by(step as usize).try_for_each(|start| {
                let column = |selection: &Selection| {
                    let (column, mut bad) = old.read(batch, start..rows.min(start + step), *selection)?;
                    let name = &self.fields[selection.position].name;
                    bad.pop().map_or(Ok(column), |bad| Err(Error::from(bad.misfit).column(name).value(bad.text)))
                };
                visit(&selections.iter().map(column).collect::<Result<Vec<_>>>()?)
            })
        };
        (0..batches).try_for_each(|batch| copy(batch).map_err(|error: Error| error.file(&*self.properties.path)))
    }
}

impl Writing {
    fn write<'a>(&mut self, columns: impl Iterator<Item = &'a Column>) -> Result<()> {
        let batch = RecordBatch::try_new(Arc::clone(self.encoder.schema()), columns.map(column_to_arrow).collect())?;
        self.encoder.write(&batch)?;
        self.file.write_bytes(std::mem::take(self.encoder.get_mut()).into())
    }

    fn finish(mut self) -> Result<()> {
        self.file.write_bytes(self.encoder.into_inner()?.into())
    }
}
