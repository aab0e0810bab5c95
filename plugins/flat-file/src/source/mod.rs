//! `flat-file-source`. The first instance cuts each input into ranges, and workers read them.

mod cut;
mod fields;
mod in_order;
mod inputs;
mod properties;
mod range;
mod replay;
mod rows;
mod screen;
mod shape;
mod share;
#[cfg(test)]
mod tests;
mod trial;
mod zero;

use std::collections::VecDeque;

use penstock_sdk::prelude::*;
use penstock_sdk::{Extent, Guess, InputFile, Range};

use self::cut::Cutter;
pub use self::in_order::InOrder;
use self::inputs::STANDARD_INPUT;
pub use self::properties::{ColumnDetails, Properties, Settings};
use self::replay::Replay;
pub use self::rows::Parsed;
use self::rows::{RowReader, Scratch};
use self::shape::Shape;
pub use self::trial::Trial;
use crate::read::archive::Input;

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
    replay: Option<Replay>,
    /// A worker's last file.
    file: Option<(String, InputFile)>,
    scratch: Scratch,
}

impl Source for FlatFileSource {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("flat-file-source", "Reads delimited, fixed-width and ragged-right text files").guesses()
    }

    fn guess(path: &str, given: &Map<String>, host: &Host) -> Result<Option<Guess>> {
        crate::guess::guess(path, given, host)
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        let settings = properties.with_connection(plan)?.check().map_err(|mut problems| {
            let last = problems.swap_remove(problems.len() - 1);
            problems.into_iter().for_each(|problem| plan.report(problem));
            last
        })?;
        plan.splittable();
        if settings.path != STANDARD_INPUT {
            plan.resumable();
        }
        let fields: Vec<_> = settings.columns.iter().map(|(field, _)| field.clone()).collect();
        let source = Self {
            settings,
            host: plan.host().clone(),
            output: plan.produces("output", &fields),
            buffer_size: (plan.max_rows(), plan.max_bytes()),
            paths: VecDeque::new(),
            inputs: VecDeque::new(),
            cutter: None,
            replay: None,
            file: None,
            scratch: Scratch::default(),
        };
        if !plan.is_offline() {
            plan.check(source.check_first_header());
        }
        Ok(source)
    }

    fn pre_execute(&mut self, _: &Host) -> Result<()> {
        self.paths = self.settings.find_paths(&self.host)?.into();
        if let Some(path) = &self.settings.replay {
            let replay = Replay::open(path, &self.host, self.buffer_size);
            self.replay = Some(replay.map_err(|error| error.file(path).property(["replay"]))?);
        }
        Ok(())
    }

    fn fingerprint(&mut self) -> Result<Bytes> {
        self.host.fingerprint_files(self.paths.iter().chain(&self.settings.replay))
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        if let Some(replay) = &mut self.replay {
            let Some(range) = replay.next_range(&self.settings, &self.host)? else { return Ok(Progress::Done) };
            output.send_range(range);
        } else if let Some(cutter) = &mut self.cutter {
            let range = cutter.next_range(&self.settings).map_err(|error| error.file(&cutter.shape.file))?;
            cutter.warnings.drain(..).for_each(|warning| self.host.warn(warning));
            match range {
                Some(range) => output.send_range(range),
                None => self.cutter = None,
            }
        } else if let Some(input) = self.inputs.pop_front() {
            self.cutter = self.open(&input)?;
        } else if let Some(path) = self.paths.pop_front() {
            self.inputs = self.settings.inputs_in(&path, &self.host)?.into();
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
    fn open(&self, input: &Input) -> Result<Option<Cutter>> {
        let (reader, size) = input.open(&self.host)?;
        let size = size.filter(|_| input.name != STANDARD_INPUT);
        let file = size.map(|_| self.host.open_file(&input.name)).transpose()?;
        let file = file.as_ref().map(|file| file as &dyn ReadAt).zip(size);
        Cutter::open(&input.name, reader, file, &self.settings, self.buffer_size)
            .map_err(|error| error.file(&input.name))
    }

    fn check_first_header(&self) -> Result<()> {
        self.settings.first_input(&self.host)?.map_or(Ok(()), |input| self.open(&input).map(drop))
    }
}
