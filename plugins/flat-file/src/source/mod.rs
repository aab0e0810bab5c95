//! `flat-file-source`. The first instance cuts each input into ranges, and workers read them.

mod cut;
mod fields;
mod properties;
mod range;
mod rows;
mod screen;
mod shape;
#[cfg(test)]
mod tests;
mod trial;

use std::collections::VecDeque;

use penstock_sdk::prelude::*;
use penstock_sdk::{Extent, Guess, InputFile, Range};

use self::cut::Cutter;
pub use self::properties::ColumnDetails;
use self::properties::{Properties, Settings};
use self::rows::{RowReader, Scratch};
use self::shape::Shape;
pub use self::trial::Trial;
use crate::read::archive::Input;

const STANDARD_INPUT: &str = "-";

/// Bytes that can be read in any order.
trait ReadAt {
    /// Fewer bytes than asked for means the end.
    fn read_at(&self, offset: u64, length: usize) -> Result<Bytes>;
}

impl ReadAt for InputFile {
    fn read_at(&self, offset: u64, length: usize) -> Result<Bytes> {
        InputFile::read_at(self, offset, length)
    }
}

pub struct FlatFileSource {
    settings: Settings,
    host: Host,
    output: OutputId,
    /// The most rows and bytes that a buffer should have.
    buffer_size: (usize, usize),
    paths: VecDeque<String>,
    /// What is left of the path being read.
    inputs: VecDeque<Input>,
    cutter: Option<Cutter>,
    /// A worker's last file.
    file: Option<(String, InputFile)>,
    scratch: Scratch,
}

impl Source for FlatFileSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("flat-file-source", "Reads delimited, fixed-width and ragged-right text files").guesses()
    }

    fn guess(path: &str, host: &Host) -> Result<Option<Guess>> {
        crate::guess::guess(path, host)
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let settings = properties.with_connection(plan)?.check().map_err(|mut problems| {
            let last = problems.swap_remove(problems.len() - 1);
            problems.into_iter().for_each(|problem| plan.report(problem));
            last
        })?;
        plan.splittable();
        let fields: Vec<_> = settings.columns.iter().map(|(field, _)| field.clone()).collect();
        let source = Self {
            settings,
            host: plan.host().clone(),
            output: plan.produces("output", &fields),
            buffer_size: (plan.max_rows(), plan.max_bytes()),
            paths: VecDeque::new(),
            inputs: VecDeque::new(),
            cutter: None,
            file: None,
            scratch: Scratch::default(),
        };
        if !plan.is_offline() {
            plan.check(source.check_first_header());
        }
        Ok(source)
    }

    fn pre_execute(&mut self, _: &Host) -> Result<()> {
        self.paths = self.find_paths()?.into();
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        if let Some(cutter) = &mut self.cutter {
            let range = cutter.next_range(&self.settings).map_err(|error| error.file(&cutter.shape.file))?;
            cutter.warnings.drain(..).for_each(|warning| self.host.warn(warning));
            match range {
                Some(range) => output.send_range(range),
                None => self.cutter = None,
            }
        } else if let Some(input) = self.inputs.pop_front() {
            self.cutter = self.open(&input)?;
        } else if let Some(path) = self.paths.pop_front() {
            self.inputs = self.list(&path)?.into();
        } else {
            return Ok(Progress::Done);
        }
        Ok(Progress::More)
    }

    fn read_range(&mut self, range: &Range, output: &mut Output) -> Result<Extent> {
        let (shape, text) = Shape::from_context(&range.context)?;
        let wanted: Vec<_> = (0..self.settings.columns.len()).map(|column| output.wants(self.output, column)).collect();
        let mut rows = RowReader::new(&self.settings, &shape, &wanted, &mut self.scratch);
        let extent = match shape.data_end {
            None => range::read_carried(text, range, &mut rows).map(Some),
            Some(data_end) => {
                let file = match self.file.take() {
                    Some(open) if open.0 == shape.file => open,
                    _ => (shape.file.clone(), self.host.open_file(&shape.file)?),
                };
                range::read_file(&self.file.insert(file).1, data_end, range, &shape, &mut rows)
            }
        };
        let Some(extent) = extent.map_err(|error| error.file(&shape.file))? else {
            // No range ends here, so the host asks again from the true start.
            return Ok(Extent::new(u64::MAX, u64::MAX, 0));
        };
        let parsed = rows.finish();
        if parsed.buffer.rows() + parsed.skipped > 0 {
            let mut batch = Batch::from(parsed.buffer).file(&shape.file).lines(parsed.lines).skipped(parsed.skipped);
            parsed.errors.into_iter().for_each(|(row, error, raw)| batch.reject(row, error, raw));
            output.send(self.output, batch);
        }
        Ok(extent)
    }
}

impl FlatFileSource {
    fn find_paths(&self) -> Result<Vec<String>> {
        let Settings { path, allow_no_files, .. } = &self.settings;
        if path == STANDARD_INPUT {
            return Ok(vec![path.clone()]);
        }
        match self.host.find_files(path) {
            Err(error) if *allow_no_files && error.code() == "file.not_found" => Ok(Vec::new()),
            Ok(paths) if paths.is_empty() && !allow_no_files => {
                Err(no_match(format!("no file matches `{path}`"), "path"))
            }
            found => found.map_err(|error| error.property(["path"])),
        }
    }

    fn list(&self, path: &str) -> Result<Vec<Input>> {
        let Settings { compression, entries, allow_no_files, .. } = &self.settings;
        let inputs = Input::list(&self.host, path, *compression, entries.as_deref())?;
        match entries {
            _ if !inputs.is_empty() || *allow_no_files => Ok(inputs),
            Some(pattern) => {
                Err(no_match(format!("no entry of the archive matches `{pattern}`"), "entries").file(path))
            }
            None => Err(no_match("the archive holds no file".into(), "path").file(path)),
        }
    }

    fn open(&self, input: &Input) -> Result<Option<Cutter>> {
        let (reader, size) = input.open(&self.host)?;
        let size = size.filter(|_| input.name != STANDARD_INPUT);
        let file = size.map(|_| self.host.open_file(&input.name)).transpose()?;
        let file = file.as_ref().map(|file| file as &dyn ReadAt).zip(size);
        Cutter::open(&input.name, reader, file, &self.settings, self.buffer_size)
            .map_err(|error| error.file(&input.name))
    }

    /// Leaves streams alone, since they can be read only once.
    fn check_first_header(&self) -> Result<()> {
        let paths = self.find_paths()?;
        let Some(path) = paths.first().filter(|path| *path != STANDARD_INPUT) else { return Ok(()) };
        if self.host.open_file(path)?.size().is_some()
            && let Some(input) = self.list(path)?.first()
        {
            self.open(input)?;
        }
        Ok(())
    }
}

fn no_match(message: String, property: &str) -> Error {
    Error::new("file.not_found", message).property([property]).help("if that may happen, set `allow_no_files: true`")
}
