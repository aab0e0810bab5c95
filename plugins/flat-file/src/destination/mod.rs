//! `flat-file-destination`. Workers turn buffers into bytes, and the first instance writes them in order.

mod append;
mod charset;
mod encoder;
mod fields;
mod gzip;
mod lines;
mod piece;
mod properties;
mod scan;
mod sink;
#[cfg(test)]
mod tests;

use penstock_sdk::prelude::*;

use self::append::Lacks;
use self::lines::LineWriter;
use self::piece::Piece;
use self::properties::{Properties, Settings};
use self::sink::Sink;
use crate::read::counted;

pub struct FlatFileDestination {
    settings: Settings,
    /// As UTF-8, if one is wanted.
    header: Option<Vec<u8>>,
    writer: LineWriter,
    /// The first instance's, until the file is complete.
    sink: Option<Sink>,
    blank_rows: u64,
    blending_column: Option<usize>,
}

impl Destination for FlatFileDestination {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("flat-file-destination", "Writes a delimited, fixed-width or ragged-right text file")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.encodes();
        let settings = properties.check(plan)?;
        let header = settings.header.then(|| encoder::header_line(&settings)).transpose().unwrap_or_else(|problems| {
            problems.into_iter().for_each(|problem| plan.report(problem));
            None
        });
        Ok(Self { settings, header, writer: LineWriter::default(), sink: None, blank_rows: 0, blending_column: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        let (settings, header) = (&self.settings, self.header.as_deref());
        let file = host
            .create_file(&settings.path, settings.if_exists, penstock_sdk::Publish::keeping(settings.keep_on_failure))
            .map_err(|error| error.property(["path"]))?;
        let lacks = match file.existing_size() {
            0 => Lacks::NEW_FILE,
            _ => append::inspect(host, settings, header).map_err(|error| error.file(&settings.path))?,
        };
        let mut opening = Vec::new();
        for (wanted, text) in [
            (lacks.bom && settings.bom, "\u{feff}".as_bytes()),
            (lacks.line_end, settings.line_ending.as_bytes()),
            (lacks.header, settings.preamble.as_bytes()),
            (lacks.header, header.unwrap_or_default()),
        ] {
            opening.extend(if wanted { text } else { b"" });
        }
        let Piece { bytes, checksum, .. } = Piece::new(settings, opening)?;
        self.sink.insert(Sink::new(file, settings)?).write(bytes.into(), checksum)
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        Ok(encoder::encode_rows(&self.settings, rows, &mut self.writer)?.into_message())
    }

    fn write_encoded(&mut self, message: Bytes) -> Result<()> {
        let piece = Piece::from_message(message);
        self.blank_rows += piece.blank_rows;
        self.blending_column = self.blending_column.into_iter().chain(piece.blending_column).min();
        self.sink.as_mut().expect("pre_execute has run").write(piece.bytes, piece.checksum)
    }

    fn prepare(&mut self, host: &Host) -> Result<()> {
        self.finish(host)
    }

    fn abort(&mut self, host: &Host) -> Result<()> {
        if self.settings.keep_on_failure { self.finish(host) } else { Ok(()) }
    }
}

impl FlatFileDestination {
    /// Completes the file, and tells of what would not read back as it was.
    fn finish(&mut self, host: &Host) -> Result<()> {
        let Some(sink) = self.sink.take() else { return Ok(()) };
        let file = if self.settings.path == "-" { "standard output" } else { &self.settings.path };
        if self.blank_rows > 0 && !self.settings.verbatim {
            let rows = counted(self.blank_rows as usize, "blank row");
            host.warn(format!(
                "{file} has {rows}, which a reader skips; set `null_values` here, or `keep_blank_rows: true` there"
            ));
        }
        if let Some(index) = self.blending_column.filter(|_| !self.settings.verbatim) {
            let name = &self.settings.columns[index].name;
            host.warn(format!(
                "in {file}, `{name}` has text that is empty or ends in spaces; a reader takes those for padding"
            ));
        }
        sink.finish()
    }
}
