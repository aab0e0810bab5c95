//! `raw-file-source` and `parquet-source`. The first instance cuts batches into ranges of rows, and workers read them.

use std::collections::VecDeque;

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::{Map as JsonMap, json};
use penstock_sdk::{Extent, Guess, Partition, Range};

use crate::columns::{listed, natural_field, natural_fields, select};
use crate::format::{Format, Part, Selection, changed};

#[properties]
pub struct Properties {
    /// The file, or a pattern such as `stage/*` for several, which are read in name order.
    path: FilePath,
    /// The columns to read and their types. Without it they are all of the file's, so the nodes that
    /// follow are checked only once the file exists.
    columns: Option<Map<TypeName>>,
    /// Reads only this part of each file's rows, as in `{number: 2, of: 8}`.
    partition: Option<Partition>,
}

pub struct FileSource<F> {
    pattern: String,
    fields: Vec<Field>,
    is_declared: bool,
    partition: Option<Partition>,
    /// The rows to read of the file being cut.
    share: std::ops::Range<u64>,
    host: Host,
    output: OutputId,
    max_rows: usize,
    max_bytes: usize,
    paths: VecDeque<String>,
    /// The file being cut, or a worker's last.
    file: Option<OpenFile<F>>,
    /// The next batch to cut, the next row in it, and the file's rows before it.
    cursor: (usize, u64, u64),
}

struct OpenFile<F> {
    path: String,
    size: u64,
    reader: F,
    /// For each field, where it is and whether it is declared with another type than the file's.
    columns: Vec<(Selection, bool)>,
}

impl<F: Format> Source for FileSource<F> {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        F::source().guesses()
    }

    fn validate(Properties { path, columns, partition }: Properties, plan: &mut Plan) -> Result<Self> {
        plan.splittable();
        plan.resumable();
        let host = plan.host().clone();
        let first_file = || {
            let path = find_paths(&host, &path)?.swap_remove(0);
            let reader =
                host.open_file(&path).and_then(F::from_file).map_err(|error| error.file(&path).property(["path"]))?;
            Ok::<_, Error>((path, reader))
        };
        let fields: Vec<Field> = match &columns {
            None => first_file()
                .and_then(|(path, reader)| natural_fields(reader.schema()).map_err(|error| error.file(path)))?,
            Some(columns) if columns.is_empty() => {
                let empty = Error::new("property.invalid", "`columns` names no columns").property(["columns"]);
                return Err(empty.help("leave it out to read all of the file's"));
            }
            Some(columns) => columns.iter().map(|(name, TypeName(data_type))| Field::new(name, *data_type)).collect(),
        };
        if columns.is_some()
            && !plan.is_offline()
            && let Some((path, reader)) = plan.check(first_file())
        {
            for field in &fields {
                plan.check(
                    select(reader.schema(), field)
                        .map_err(|error| error.file(&path).property(["columns", &field.name])),
                );
            }
        }
        Ok(Self {
            pattern: path.to_string(),
            output: plan.produces("output", &fields),
            fields,
            is_declared: columns.is_some(),
            partition,
            share: 0..u64::MAX,
            host,
            max_rows: plan.max_rows(),
            max_bytes: plan.max_bytes(),
            paths: VecDeque::new(),
            file: None,
            cursor: (0, 0, 0),
        })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.paths = find_paths(host, &self.pattern)?.into();
        Ok(())
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        self.host.fingerprint_files(&self.paths)
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        match self.file.take() {
            Some(mut file) if self.cursor.0 < file.reader.batch_count() => {
                self.cut(&mut file, output).map_err(|error| error.file(&file.path))?;
                self.file = Some(file);
            }
            _ => {
                let Some(path) = self.paths.pop_front() else { return Ok(Progress::Done) };
                let mut file = self.open(&path).map_err(|error| error.file(&path))?;
                if let Some(partition) = self.partition {
                    self.share = partition.share_of(file.reader.rows().map_err(|error| error.file(&path))?);
                }
                (self.file, self.cursor) = (Some(file), (0, 0, 0));
            }
        }
        Ok(Progress::More)
    }

    fn read_range(&mut self, range: &Range, output: &mut Output) -> Result<Extent> {
        let (batch, size, path): (usize, u64, String) = penstock_sdk::serde_json::from_slice(&range.context)?;
        let mut file = match self.file.take() {
            Some(file) if file.path == path => file,
            _ => self.open(&path).map_err(|error| error.file(&path))?,
        };
        let read = if file.size == size { self.read(&mut file, batch, range, output) } else { Err(changed()) };
        self.file = Some(file);
        read.map_err(|error| error.file(&path))?;
        Ok(Extent::new(range.start, range.end, range.end - range.start))
    }

    fn guess(path: &str, _: &Map<String>, host: &Host) -> Result<Option<Guess>> {
        let input = host.open_file(path)?;
        if input.size().is_none() || !F::recognises(&input)? {
            return Ok(None);
        }
        let reader = F::from_file(input).map_err(|error| error.file(path))?;
        let (mut columns, mut notes) = (JsonMap::new(), Vec::new());
        for field in reader.schema().fields() {
            match natural_field(field) {
                Ok(field) => drop(columns.insert(field.name, field.data_type.to_string().into())),
                Err(_) => notes.push(format!("`{}` is left out: it is Arrow's {}", field.name(), field.data_type())),
            }
        }
        Ok(Some(notes.into_iter().fold(Guess::new(&json!({"path": path, "columns": columns}), 100), Guess::note)))
    }
}

impl<F: Format> FileSource<F> {
    fn open(&self, path: &str) -> Result<OpenFile<F>> {
        let input = self.host.open_file(path)?;
        let (size, reader) = (input.size().unwrap_or(0), F::from_file(input)?);
        let schema = reader.schema();
        let columns = if self.is_declared {
            let column = |field: &Field| {
                let selection = select(schema, field)?;
                Ok((selection, natural_field(schema.field(selection.position))?.data_type != field.data_type))
            };
            self.fields.iter().map(column).collect::<Result<_>>()?
        } else {
            let found = natural_fields(schema)?;
            if found != self.fields {
                let message = format!(
                    "the file has the columns {{{}}}, and the first had {{{}}}",
                    listed(&found),
                    listed(&self.fields)
                );
                return Err(Error::new("raw.columns", message).help("declare the `columns` that the files share"));
            }
            (0..)
                .zip(found)
                .map(|(position, field)| (Selection { position, data_type: field.data_type }, false))
                .collect()
        };
        Ok(OpenFile { path: path.into(), size, reader, columns })
    }

    /// A column that nothing reads is still checked if the package converts it, as that can reject rows.
    fn needs(&self, file: &OpenFile<F>, column: usize, output: &Output) -> bool {
        output.wants(self.output, column) || file.columns[column].1
    }

    fn needed(&self, file: &OpenFile<F>, output: &Output) -> Vec<Selection> {
        let needed = (0..self.fields.len()).filter(|column| self.needs(file, *column, output));
        needed.map(|column| file.columns[column].0).collect()
    }

    fn cut(&mut self, file: &mut OpenFile<F>, output: &mut Output) -> Result<()> {
        let (batch, start, before) = self.cursor;
        let (rows, needed) = (file.reader.rows_in(batch)?, self.needed(file, output));
        let (start, last) =
            (start.max(self.share.start.saturating_sub(before)), rows.min(self.share.end.saturating_sub(before)));
        let piece_rows = file.reader.piece_rows(batch, &needed, self.max_rows, self.max_bytes)?;
        let end = last.min(start.saturating_add(piece_rows.saturating_mul(file.reader.pieces_together(batch)?)));
        if start < end {
            let mut range = Range::new(start, end, json!([batch, file.size, file.path]).to_string());
            range.first_line = Some(before + start + 1);
            output.send_range(range);
        }
        self.cursor = if end < last { (batch, end, before) } else { (batch + 1, 0, before + rows) };
        Ok(())
    }

    fn read(&self, file: &mut OpenFile<F>, batch: usize, range: &Range, output: &mut Output) -> Result<()> {
        let needed = self.needed(file, output);
        let is_needed: Vec<_> = (0..self.fields.len()).map(|column| self.needs(file, column, output)).collect();
        let piece_rows = file.reader.piece_rows(batch, &needed, self.max_rows, self.max_bytes)?;
        let part = Part { batch, rows: range.start..range.end, columns: &needed, piece_rows };
        file.reader.read_part(&part, |piece, read| {
            let (len, mut read) = ((piece.end - piece.start) as usize, read.into_iter());
            let (mut columns, mut errors) = (Vec::new(), Vec::new());
            for (field, is_needed) in self.fields.iter().zip(&is_needed) {
                let converted = is_needed.then(|| read.next()).flatten();
                let (column, bad) = converted.unwrap_or_else(|| (Column::pruned(field.data_type, len), Vec::new()));
                columns.push(column);
                errors.extend(bad.into_iter().map(|bad| (field, bad)));
            }
            let lines = (piece.start - range.start..piece.end - range.start).collect();
            let mut rows = Batch::from(Buffer::new(len, columns)).file(&file.path).lines(lines);
            for (field, bad) in errors {
                let error = Error::from(bad.misfit).column(&field.name).value(&bad.text);
                rows.reject(bad.row as usize, error, Some(bad.text));
            }
            output.send(self.output, rows);
        })
    }
}

/// At least one.
fn find_paths(host: &Host, pattern: &str) -> Result<Vec<String>> {
    host.require_files(pattern).map_err(|error| error.property(["path"]))
}
