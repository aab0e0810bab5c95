//! The `zip` task.

use std::io::{self, BufWriter, Write};

use flate2::write::GzEncoder;
use penstock_sdk::prelude::*;
use penstock_sdk::{OutputFile, join_path, split_path};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::names::strip_extension;
use crate::count::Count;
use crate::place::{Place, require_path};
use crate::selection::{Picked, Search, Selection};
use crate::stream::{PIECE_BYTES, each_piece, open};
use crate::target::IfExists;

/// Short of 4 GiB, because data that does not compress grows a little.
const ZIP64_FROM_BYTES: u64 = 3 << 30;

#[properties]
pub struct Zip {
    /// A file, a folder, or a wildcard such as `out/*.csv`.
    from: FilePath,
    /// The archive. A name that ends in `.gz` makes a gzip file, which holds one file.
    to: FilePath,
    /// A wildcard also matches in the folders below.
    #[serde(default)]
    recursive: bool,
    /// What to do when the archive exists. By default, fail.
    if_exists: Option<IfExists>,
    /// Whether finding no file is a failure, as it is by default. If not, no archive is made.
    fail_if_none: Option<bool>,
    /// A variable for the number of files packed.
    #[serde(default)]
    count: Count,
}

impl Task for Zip {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("zip", "Packs files into a zip or gzip file")
    }

    fn validate(task: Self, plan: &mut Plan) -> Result<Self> {
        task.count.check(plan);
        Ok(task)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        self.count.set(host, self.pack(host)?)
    }
}

impl Zip {
    fn pack(&self, host: &Host) -> Result<usize> {
        let (from, to) = (require_path(&self.from, "from")?, require_path(&self.to, "to")?);
        let search = Search { from, recursive: self.recursive, except: Some(to) };
        let Some(selection) = search.expect(host, self.fail_if_none.or(Some(true)))? else { return Ok(0) };
        let is_gzip = strip_extension(to, "gz").is_some();
        let (files, folders) =
            if is_gzip { (selection.files(host)?, Vec::new()) } else { self.entries(host, selection)? };
        if is_gzip && files.len() > 1 {
            let message = format!("a gzip file holds one file, and {} match {from}", files.len());
            return Err(Error::new("archive.format", message).help("write a .zip, or pack each file in a loop"));
        }
        let Some(output) = self.if_exists.unwrap_or_default().create(host, to)? else { return Ok(0) };
        let mut sink = Sink { output: BufWriter::with_capacity(PIECE_BYTES, output), failure: None };
        match files.as_slice() {
            [file] if is_gzip => write_gzip(host, file, &mut sink)?,
            _ => write_zip(host, &files, &folders, &mut sink)?,
        }
        sink.finish().map(|()| files.len())
    }

    /// A folder goes in under its own name, as `zip -r` has it, and without an earlier archive that lies in it.
    fn entries(&self, host: &Host, selection: Selection) -> Result<(Vec<Picked>, Vec<String>)> {
        let Selection::Folder { path, .. } = &selection else { return selection.contents(host) };
        let top = Some(split_path(path).1).filter(|name| !matches!(*name, "." | "..")).unwrap_or_default().to_owned();
        let own = Place::of(host, path).way_to(&Place::of(host, &self.to));
        let (mut files, inner) = selection.contents(host)?;
        files.retain(|file| Some(&file.relative) != own.as_ref());
        for file in &mut files {
            file.relative = join_path(&top, &file.relative);
        }
        let folders = [top.clone()].into_iter().chain(inner.iter().map(|folder| join_path(&top, folder)));
        Ok((files, folders.filter(|folder| !folder.is_empty()).collect()))
    }
}

fn write_gzip(host: &Host, file: &Picked, sink: &mut Sink) -> Result<()> {
    host.progress(&file.path, 0, Some(1));
    let mut encoder = GzEncoder::new(sink, flate2::Compression::default());
    each_piece(&mut open(host, &file.path)?, |piece| {
        encoder.write_all(piece)?;
        host.go_on()
    })?;
    Ok(encoder.try_finish()?)
}

fn write_zip(host: &Host, files: &[Picked], folders: &[String], sink: &mut Sink) -> Result<()> {
    let mut archive = ZipWriter::new_stream(sink);
    let now = host.now()?;
    let deflated = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    let options = |time| deflated.last_modified_time(dos_time(time).unwrap_or_default());
    for folder in folders {
        // In a stream, `add_directory` announces a data descriptor and writes none, which `unzip` refuses.
        archive.start_file(format!("{folder}/"), options(now).unix_permissions(0o755))?;
    }
    for (done, file) in files.iter().enumerate() {
        host.progress(&file.path, done as u64, Some(files.len() as u64));
        host.go_on()?;
        let mut input = open(host, &file.path)?;
        let is_large = input.get_ref().size().is_none_or(|size| size >= ZIP64_FROM_BYTES);
        let options = options(file.info.modified.unwrap_or(now));
        archive.start_file(&file.relative, options.large_file(is_large))?;
        each_piece(&mut input, |piece| {
            archive.write_all(piece)?;
            host.go_on()
        })?;
    }
    archive.finish()?;
    Ok(())
}

/// `None` outside the years 1980 to 2107.
fn dos_time(time: Timestamp) -> Option<DateTime> {
    let ((year, month, day), (hour, minute, second, _)) = (time.date().ymd(), time.time().hms());
    DateTime::from_date_and_time(year.try_into().ok()?, month as u8, day as u8, hour as u8, minute as u8, second as u8)
        .ok()
}

/// Keeps a failed write to itself until the end: the zip writer would print it on standard error when dropped.
struct Sink {
    output: BufWriter<OutputFile>,
    failure: Option<io::Error>,
}

impl Sink {
    fn finish(mut self) -> Result<()> {
        Ok(self.failure.map_or_else(|| self.output.flush(), Err)?)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.output.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
