//! Columns whose values are whole files.

use std::collections::VecDeque;
use std::io::Write;

use encoding_rs::Encoding;
use penstock_sdk::columns::ColumnBuilder;
use penstock_sdk::prelude::*;
use penstock_sdk::{IfExists, Publish, join_path, split_path};

use crate::produces_copies;

const MOST_FILE_BYTES: u64 = 512 << 20;

/// Where the rows' files are. Paths are data, so none may lead out of the folder.
struct Files {
    host: Host,
    folder: String,
    paths: InputColumn<str>,
    column: String,
}

impl Files {
    fn plan(folder: &str, paths_from: String, plan: &mut Plan) -> Result<Self> {
        let paths = plan.reads(&paths_from).map_err(|error| error.property(["paths_from"]))?;
        Ok(Self { host: plan.host().clone(), folder: folder.into(), paths, column: paths_from })
    }

    fn path(&self, written: &str) -> Result<String> {
        let inside =
            written.strip_prefix(&join_path(&self.folder, "")).filter(|_| written.starts_with('/')).unwrap_or(written);
        if inside.is_empty()
            || inside.starts_with('/')
            || inside.contains("://")
            || inside.split('/').any(|step| step == "..")
        {
            let error = Error::new("file.path", format!("the path is not that of a file inside {}", self.folder));
            return Err(error.help("paths start at `folder`, and have no `..`"));
        }
        Ok(join_path(&self.folder, inside))
    }

    /// The row's error, and not one of the file that it names.
    fn blame(&self, error: &Error, written: Value<'_>) -> Error {
        Error::new(error.code(), error.to_string()).column(&self.column).value(written)
    }
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    let unknown = || {
        Error::invalid("encoding", format!("`{label}` is not an encoding"))
            .help("use a name such as utf-8, utf-16le or windows-1252")
    };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
}

#[properties]
pub struct Import {
    /// The folder that the files are in, or beneath.
    folder: FilePath,
    /// The column that has each row's path, from the folder. NULL gives NULL.
    paths_from: String,
    /// The new column.
    column: String,
    /// Reads the files as text in this encoding, unless they start with a byte order mark. Otherwise they are binary.
    encoding: Option<String>,
}

pub struct ImportColumn {
    files: Files,
    encoding: Option<&'static Encoding>,
    output: OutputId,
    passed: Vec<InputColumn>,
    max_bytes: usize,
    /// A buffer's files may not fit in memory together, so its rows wait here, each with its path.
    rows: Buffer,
    waiting: VecDeque<(u32, Option<String>)>,
}

impl AsyncTransform for ImportColumn {
    type Properties = Import;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("import-column", "Adds a column with the content of the file that each row names")
    }

    fn validate(properties: Import, plan: &mut Plan) -> Result<Self> {
        let encoding = properties.encoding.as_deref().map(encoding).transpose()?;
        let field = Field::new(properties.column, if encoding.is_some() { DataType::STRING } else { DataType::Binary });
        let (output, passed) =
            produces_copies(plan, "output", &(0..plan.fields().len()).collect::<Vec<_>>(), &[field])?;
        let order = plan.inputs()[0].order().to_vec();
        plan.sorted(output, &order);
        let files = Files::plan(&properties.folder, properties.paths_from, plan)?;
        Ok(Self {
            files,
            encoding,
            output,
            passed,
            max_bytes: plan.max_bytes().min(MOST_FILE_BYTES as usize),
            rows: Buffer::new(0, Vec::new()),
            waiting: VecDeque::new(),
        })
    }

    fn process_input(&mut self, rows: &mut Rows, _: &mut Output) -> Result<()> {
        self.rows = rows.gather(&self.passed);
        let paths = rows.column(self.files.paths).clone();
        for (row, written) in paths.texts().iter().enumerate() {
            self.files.host.go_on()?;
            // Text is read twice, since only here can a row still be rejected.
            let check = |path: String| self.read(&path, self.encoding.is_some()).map(|_| path);
            match (!paths.is_null(row)).then(|| self.files.path(written).and_then(check)).transpose() {
                Ok(path) => self.waiting.push_back((row as u32, path)),
                Err(error) => {
                    let error = self.files.blame(&error, written.into());
                    self.waiting.extend(rows.ignores(&error).then_some((row as u32, None)));
                    rows.reject(row, error);
                }
            }
        }
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Next> {
        let data_type = if self.encoding.is_some() { DataType::STRING } else { DataType::Binary };
        let (mut contents, mut picked, mut size) = (ColumnBuilder::new(data_type, 0), Vec::new(), 0);
        while size <= self.max_bytes
            && let Some((row, path)) = self.waiting.pop_front()
        {
            let content = path.map(|path| self.read(&path, true)).transpose()?;
            contents.push(match (&content, self.encoding) {
                (None, _) => Value::Null,
                (Some(text), Some(_)) => Value::Text(str::from_utf8(text)?),
                (Some(bytes), None) => Value::Binary(bytes),
            })?;
            size += content.map_or(0, |content| content.len());
            picked.push(row);
        }
        if picked.is_empty() {
            return Ok(Next::AnyInput);
        }
        output.send(self.output, self.rows.take(&picked).with_columns([contents.finish()]));
        Ok(Next::More)
    }
}

impl ImportColumn {
    /// Text comes as UTF-8. Without `whole`, this only checks that the file can be read.
    fn read(&self, path: &str, whole: bool) -> Result<Bytes> {
        let file = self.files.host.open_file(path)?;
        let too_large = || {
            Error::new("file.too_large", format!("a value is a plain file of at most {} MiB", MOST_FILE_BYTES >> 20))
        };
        let size = file.size().filter(|size| *size <= MOST_FILE_BYTES).ok_or_else(too_large)?;
        let bytes = file.read_at(0, if whole { size as usize } else { 1 })?;
        match self.encoding.map(|encoding| encoding.decode(&bytes)) {
            Some((_, used, true)) => Err(Error::new("file.encoding", format!("the file is not {}", used.name()))),
            Some((text, ..)) => Ok(text.into_owned().into()),
            None => Ok(bytes),
        }
    }
}

#[properties]
pub struct Export {
    /// The folder that the files go in, or beneath. Folders are made as they are needed.
    folder: FilePath,
    /// The column that has each row's path, from the folder.
    paths_from: String,
    /// The binary or string column to write. NULL makes no file.
    column: String,
    /// What to do when a file exists. By default that is an error of the row.
    if_exists: Option<IfExists>,
    /// For a string column. UTF-8 by default.
    encoding: Option<String>,
    /// Starts each new file of Unicode text with a byte order mark.
    #[serde(default)]
    bom: bool,
}

pub struct ExportColumn {
    files: Files,
    contents: InputColumn,
    if_exists: IfExists,
    encoding: &'static Encoding,
    bom: bool,
}

impl Transform for ExportColumn {
    type Properties = Export;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("export-column", "Writes a column's values to the files that the rows name")
    }

    fn validate(properties: Export, plan: &mut Plan) -> Result<Self> {
        let contents: InputColumn = plan.reads(&properties.column).map_err(|error| error.property(["column"]))?;
        if !contents.data_type().is_string() && contents.data_type() != DataType::Binary {
            return Err(Error::invalid(
                "column",
                format!("`{}` is {}, and a file holds binary or a string", properties.column, contents.data_type()),
            ));
        }
        let encoding = encoding(properties.encoding.as_deref().unwrap_or("utf-8"))?;
        if properties.bom && (encoding.output_encoding() != encoding_rs::UTF_8 || !contents.data_type().is_string()) {
            return Err(Error::invalid("bom", "only Unicode text has a byte order mark"));
        }
        let files = Files::plan(&properties.folder, properties.paths_from, plan)?;
        Ok(Self {
            files,
            contents,
            if_exists: properties.if_exists.unwrap_or(IfExists::Fail),
            encoding,
            bom: properties.bom,
        })
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (paths, contents) = (rows.column(self.files.paths).clone(), rows.column(self.contents).clone());
        for row in (0..rows.count()).filter(|row| !contents.is_null(*row)) {
            self.files.host.go_on()?;
            let written = if paths.is_null(row) { "" } else { paths.texts().get(row) };
            if let Err(error) = self.files.path(written).and_then(|path| self.write(&path, &contents, row)) {
                rows.reject(row, self.files.blame(&error, paths.value(row)));
            }
        }
        Ok(())
    }
}

impl ExportColumn {
    fn write(&self, path: &str, contents: &Column, row: usize) -> Result<()> {
        let encoded = contents.data_type().is_string().then(|| self.encode(contents.texts().get(row))).transpose()?;
        self.files.host.make_folder(split_path(path).0)?;
        let mut file = self.files.host.create_file(path, self.if_exists, Publish::OnSuccess)?;
        if self.bom && file.existing_size() == 0 {
            file.write_all(&self.encode("\u{feff}")?)?;
        }
        file.write_all(encoded.as_deref().unwrap_or(contents.binaries().get(row)))?;
        file.finish()
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>> {
        match (self.encoding.name(), self.encoding.encode(text)) {
            ("UTF-16LE", _) => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("UTF-16BE", _) => Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            (name, (.., true)) => Err(Error::new("file.encoding", format!("{name} lacks a character of the text"))),
            (_, (bytes, ..)) => Ok(bytes.into_owned()),
        }
    }
}
