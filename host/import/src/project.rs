//! Finding packages, and the projects that they belong to.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use crate::Failure;
use crate::paths::file_name;
use crate::xml::{self, Element};

/// What a project's parameters and connections become.
pub const FILE: &str = "project.yaml";
const FORMATS: [&str; 4] = ["2", "3", "6", "8"];
/// Where the designer leaves copies of a project's packages.
const BUILD_FOLDERS: [&str; 2] = ["bin", "obj"];
/// .NET's number for each type of a project's parameters, and a variable's for the same.
const TYPE_CODES: [(&str, &str); 13] = [
    ("3", "11"),
    ("5", "16"),
    ("6", "17"),
    ("7", "2"),
    ("8", "18"),
    ("9", "3"),
    ("10", "19"),
    ("11", "20"),
    ("12", "21"),
    ("13", "4"),
    ("14", "5"),
    ("15", "14"),
    ("16", "7"),
];

/// By name. An archive's are in memory.
type Files = BTreeMap<String, Option<Vec<u8>>>;

/// A folder, or an `.ispac` file: the packages in it share its parameters and connections.
pub struct Project {
    pub path: PathBuf,
    files: Files,
}

pub fn has_extension(path: impl AsRef<Path>, extension: &str) -> bool {
    path.as_ref().extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

impl Project {
    pub fn open(path: &Path) -> Result<Self, String> {
        if has_extension(path, "ispac") && !path.is_dir() {
            return Ok(Self { path: path.into(), files: unpack(path)? });
        }
        let folder = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let entries = folder.read_dir().map_err(|error| format!("it cannot be read: {error}"))?.flatten();
        let names =
            entries.filter(|entry| !entry.path().is_dir()).filter_map(|entry| entry.file_name().into_string().ok());
        Ok(Self { path: path.into(), files: names.map(|name| (name, None)).collect() })
    }

    pub fn is_archive(&self) -> bool {
        self.files.values().any(Option::is_some)
    }

    /// Where a file that a package names without a folder is.
    pub fn folder(&self) -> &Path {
        if self.is_archive() { self.path.parent().unwrap_or(&self.path) } else { &self.path }
    }

    pub fn named<'a>(&'a self, extension: &'a str) -> impl Iterator<Item = &'a str> {
        self.files.keys().map(String::as_str).filter(move |name| has_extension(name, extension))
    }

    /// The package of this stem, in any letter case.
    pub fn find(&self, wanted: &str) -> Option<&str> {
        let mut names = self.files.keys().map(String::as_str).filter(|name| has_extension(name, "dtsx"));
        names
            .clone()
            .find(|name| stem(name) == wanted)
            .or_else(|| names.find(|name| stem(name).eq_ignore_ascii_case(wanted)))
    }

    fn read(&self, name: &str) -> Result<Element, String> {
        let root = match self.files.get(name) {
            Some(Some(bytes)) => Element::decode(bytes),
            _ => Element::open(&self.path.join(name)),
        }?;
        if root.tag == "EncryptedData" {
            return Err("it is wholly encrypted; save it in SSIS with a protection level that encrypts only what is sensitive, or less".into());
        }
        Ok(root)
    }

    pub fn package(&self, name: &str, shared: Option<&Element>) -> Result<Element, String> {
        let mut root = self.read(name)?;
        match root.get("PackageFormatVersion").map(str::trim) {
            _ if root.tag != "Executable" => Err(format!("it is no SSIS package: its root is `{}`", root.tag)),
            Some(format) if FORMATS.contains(&format) => {
                root.children.extend(crate::convert::missing_connections(&root, shared));
                Ok(root)
            }
            Some(format) => {
                Err(format!("it has the format version {format}, and versions {} are known", FORMATS.join(", ")))
            }
            None => Err("it has no PackageFormatVersion".into()),
        }
    }

    /// The packages that a `.dtproj` file lists.
    pub fn listed_by(&self, name: &str) -> Result<Vec<String>, String> {
        let root = self.read(name)?;
        let listed = root
            .descendants()
            .filter(|own| ["Package", "DtsPackage"].contains(&&*own.tag))
            .map(|own| file_name(own.str("Name")));
        Ok(listed.filter(|name| !name.is_empty()).map(|name| self.find(stem(name)).unwrap_or(name).into()).collect())
    }

    /// Its parameters and connections, laid out as a package has them, and why any file of them cannot be read.
    pub fn shared(&self) -> (Option<Element>, Vec<(String, String)>) {
        let (mut children, mut flaws) = (Vec::new(), Vec::new());
        for name in self.named("params").chain(self.named("conmgr")) {
            match self.read(name) {
                Ok(root) if root.tag == "ConnectionManager" => children.push(root),
                Ok(root) => children.extend(root.all("Parameter").map(parameter)),
                Err(reason) => flaws.push((name.to_owned(), reason)),
            }
        }
        ((!children.is_empty()).then(|| Element { tag: "Project".into(), children, ..Element::default() }), flaws)
    }
}

fn parameter(written: &Element) -> Element {
    let properties = written.child("Properties").unwrap_or(written);
    let kind =
        TYPE_CODES.iter().find(|(code, _)| *code == properties.str("DataType").trim()).map_or("8", |(_, kind)| kind);
    let attributes = [
        ("ObjectName", written.str("Name")),
        ("Namespace", "$Project"),
        ("DataType", kind),
        ("DTSID", properties.str("ID").trim()),
        ("Description", properties.str("Description")),
        ("Sensitive", properties.str("Sensitive")),
    ];
    let mut value = properties.holder("Value").cloned().unwrap_or_default();
    // In a project, a value that is marked as sensitive is encrypted.
    if value.flag("Sensitive") && !value.text.trim().is_empty() {
        value.attributes.push(("Encrypted".into(), "1".into()));
    }
    value.tag = "ParameterValue".into();
    Element { children: vec![value], ..Element::new("PackageParameter", &attributes) }
}

fn unpack(path: &Path) -> Result<Files, String> {
    let file = std::fs::File::open(path).map_err(|error| format!("it cannot be read: {error}"))?;
    let damaged =
        |error: zip::result::ZipError| format!("it is not a sound ZIP archive, as an .ispac file is: {error}");
    let mut archive = zip::ZipArchive::new(Cursor::new(xml::read_limited(file)?)).map_err(damaged)?;
    let (mut files, mut total) = (BTreeMap::new(), 0);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let name = file_name(&percent_decode_str(entry.name()).decode_utf8_lossy()).to_owned();
        if ["dtsx", "conmgr", "params"].iter().any(|extension| has_extension(&name, extension)) {
            let bytes = xml::read_limited(entry).map_err(|reason| format!("of its entry {name}, {reason}"))?;
            total += bytes.len() as u64;
            if total > 4 * xml::MAX_BYTES {
                return Err(format!("it unpacks to over the limit of {} MiB", (4 * xml::MAX_BYTES) >> 20));
            }
            files.insert(name, Some(bytes));
        }
    }
    if files.is_empty() { Err("it holds no package".into()) } else { Ok(files) }
}

/// What to import from one project, and where to.
pub struct Wanted {
    pub project: PathBuf,
    /// From the import's folder.
    pub out: PathBuf,
    /// A package or a `.dtproj` file; `None` for all the packages.
    pub file: Option<String>,
}

/// The projects that a file or a folder stands for.
pub fn discover(input: &Path) -> Result<Vec<Wanted>, Failure> {
    let metadata = input.metadata().map_err(|error| Failure::of_file(input, &error))?;
    if has_extension(input, "ispac") && !metadata.is_dir() {
        return Ok(vec![Wanted { project: input.into(), out: PathBuf::new(), file: None }]);
    }
    if !metadata.is_dir() {
        let file = input.file_name().map(|name| name.to_string_lossy().into());
        return Ok(vec![Wanted { project: input.parent().unwrap_or(input).into(), out: PathBuf::new(), file }]);
    }
    let is_build = |entry: &walkdir::DirEntry| {
        let has_project = || {
            Project::open(entry.path().parent().unwrap_or(input))
                .is_ok_and(|parent| parent.named("dtproj").next().is_some())
        };
        entry.depth() > 0
            && BUILD_FOLDERS.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name))
            && has_project()
    };
    let mut found = BTreeMap::new();
    for entry in WalkDir::new(input).into_iter().filter_entry(|entry| !is_build(entry)) {
        let project = match &entry {
            Err(error) => error.path().unwrap_or(input),
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) if has_extension(entry.path(), "ispac") => entry.path(),
            Ok(entry) if has_extension(entry.path(), "dtsx") => entry.path().parent().unwrap_or(input),
            Ok(_) => continue,
        };
        found.insert(project.to_owned(), project.strip_prefix(input).unwrap_or(Path::new("")).to_owned());
    }
    if found.is_empty() {
        return Err(Failure {
            message: format!("there is no .dtsx or .ispac file in {}", input.display()),
            is_not_found: true,
        });
    }
    Ok(found.into_iter().map(|(project, out)| Wanted { project, out, file: None }).collect())
}
