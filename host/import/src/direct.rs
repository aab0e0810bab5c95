//! Running an SSIS package as it is: it is converted in memory, with its project and each child that it comes to.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_host::Package;

use crate::configurations::Source;
use crate::convert::{Converted, Setup, convert};
use crate::import::output_stem;
use crate::project::{self, Project, has_extension, stem};
use crate::xml::Element;
use crate::{Failure, Mapping, Setting, yaml};

/// A package to run, with what dtexec can change in it.
pub struct Direct {
    /// A `.dtsx` or an `.ispac` file.
    pub file: PathBuf,
    /// In an `.ispac` file: which package, unless there is only one.
    pub package: Option<String>,
    /// Over those of its configurations.
    pub settings: Vec<Setting>,
    /// Log providers to add: each one's class, and its connection.
    pub loggers: Vec<(String, String)>,
}

/// Whether a file is one of SSIS that can be run.
pub fn is_ssis(path: &Path) -> bool {
    has_extension(path, "dtsx") || has_extension(path, "ispac")
}

struct Maker {
    mapping: Arc<Mapping>,
    home: Project,
    /// The home project's, with the values that are given for it.
    shared: Option<Element>,
}

impl Direct {
    /// The package, and a warning for each value that is given in vain.
    pub fn load(self, mapping: Mapping) -> Result<(Package, Vec<String>), Failure> {
        self.file.metadata().map_err(|error| Failure::of_file(&self.file, &error))?;
        let flawed = |reason: String| Failure::invalid(format!("{} cannot be loaded: {reason}", self.file.display()));
        let is_archive = has_extension(&self.file, "ispac");
        let home = Project::open(if is_archive { &self.file } else { self.file.parent().unwrap_or(&self.file) })
            .map_err(flawed)?;
        let name = if is_archive {
            self.chosen(&home)?
        } else {
            self.file.file_name().unwrap_or_default().to_string_lossy().into()
        };
        let (mut shared, flaws) = home.shared();
        let mut root = home.package(&name, shared.as_ref()).map_err(flawed)?;
        self.loggers.iter().for_each(|(class, connection)| add_logger(&mut root, class, connection));
        let mut warnings: Vec<String> =
            flaws.into_iter().map(|(name, reason)| format!("{name} is left out: {reason}")).collect();
        let mut trial = root.clone();
        let is_shared = |setting: &&Setting| {
            !setting.apply(&mut trial) && shared.as_mut().is_some_and(|shared| setting.apply(shared))
        };
        let (_, mut own): (Vec<&Setting>, Vec<_>) = self.settings.iter().partition(is_shared);
        let strays = own.extract_if(.., |setting| setting.is_optional && !setting.apply(&mut trial));
        warnings.extend(strays.map(|setting| format!("the package has nothing at {}", setting.path())));
        let maker = Maker { mapping: mapping.into(), home, shared };
        let converted = maker
            .convert(&maker.home, maker.shared.as_ref(), &name, &root, own.into_iter().cloned())
            .map_err(flawed)?;
        let in_vain =
            converted.notes.iter().filter(|note| note.kind == "configuration" && note.reason.ends_with("no effect"));
        warnings.extend(in_vain.map(|note| note.reason.clone()));
        let path = maker.home.folder().join(format!("{}.yaml", output_stem(&name)));
        let package = Package::parse(&path, yaml::write(&converted.doc).as_bytes())
            .map_err(|problems| flawed(problems.to_string()))?;
        Ok((package.made_by(move |path| maker.make(path).map_err(io::Error::other)), warnings))
    }

    fn chosen(&self, archive: &Project) -> Result<String, Failure> {
        let names: Vec<&str> = archive.named("dtsx").collect();
        match (&self.package, &names[..]) {
            (Some(wanted), _) => archive.find(wanted).or_else(|| archive.find(stem(wanted))),
            (None, [only]) => Some(*only),
            (None, _) => None,
        }
        .map(Into::into)
        .ok_or_else(|| Failure {
            message: format!("choose one of the packages in {}: {}", self.file.display(), names.join(", ")),
            is_not_found: true,
        })
    }
}

impl Maker {
    fn setup<'a>(&'a self, home: &'a Project) -> Setup<'a> {
        Setup { mapping: &self.mapping, home, keeps_secrets: true }
    }

    fn convert(
        &self,
        project: &Project,
        shared: Option<&Element>,
        name: &str,
        root: &Element,
        given: impl Iterator<Item = Setting>,
    ) -> Result<Converted, String> {
        let source = Source {
            setup: self.setup(project),
            root,
            project: shared,
            stem: &output_stem(name),
            folder: project.folder(),
        };
        let settings: Vec<Setting> = source.settings()?.into_iter().chain(given).collect();
        let (mut converted, unknown) = source.convert(&settings);
        if let Some(setting) = unknown.first() {
            return Err(format!("it has nothing at {}", setting.path()));
        }
        source.configure(&mut converted);
        Ok(converted)
    }

    /// What an import would have written at `path`, if there is something to make that from.
    fn make(&self, path: &Path) -> Result<Option<Vec<u8>>, String> {
        let (folder, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default().to_string_lossy());
        let is_home =
            std::path::absolute(folder.join(".")).ok() == std::path::absolute(self.home.folder().join(".")).ok();
        let Ok(other) = (!is_home).then(|| Project::open(folder)).transpose() else { return Ok(None) };
        let shared = other.as_ref().map_or_else(|| self.shared.clone(), |other| other.shared().0);
        let project = other.as_ref().unwrap_or(&self.home);
        let doc = match (project.find(stem(&name)), &shared) {
            (_, Some(shared)) if name == project::FILE => convert(self.setup(project), shared, None, None).doc,
            (Some(found), _) => {
                self.convert(
                    project,
                    shared.as_ref(),
                    found,
                    &project.package(found, shared.as_ref())?,
                    std::iter::empty(),
                )?
                .doc
            }
            _ => return Ok(None),
        };
        Ok(Some(yaml::write(&doc).into()))
    }
}

/// Adds a provider, and has the package log to it.
fn add_logger(root: &mut Element, class: &str, connection: &str) {
    let element = Element::new;
    let id = format!("{class};{connection}");
    if !connection.is_empty()
        && !root.all("ConnectionManager").any(|own| own.name() == connection)
        && connection.contains(['/', '\\', '.'])
    {
        let mut data = element("ObjectData", &[]);
        data.children.push(element("ConnectionManager", &[("ConnectionString", connection)]));
        root.children.push(Element {
            children: vec![data],
            ..element("ConnectionManager", &[("ObjectName", connection), ("CreationName", "FILE")])
        });
    }
    root.children.push(element(
        "LogProvider",
        &[("ObjectName", &id), ("DTSID", &id), ("CreationName", class), ("ConfigString", connection)],
    ));
    let position = root.children.iter().position(|child| child.tag == "LoggingOptions");
    let old = position
        .map(|position| root.children.remove(position))
        .filter(|options| options.number("LoggingMode") == Some(1));
    root.children.push(old.unwrap_or_else(|| element("LoggingOptions", &[("LoggingMode", "1")])));
    root.children
        .last_mut()
        .into_iter()
        .for_each(|options| options.children.push(element("SelectedLogProvider", &[("InstanceID", &id)])));
}
