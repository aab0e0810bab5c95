//! `penstock import`: converting packages, writing them and checking what was written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use penstock_host::{Package, Plugins, Run};
use rayon::prelude::*;

use crate::configurations::{Source, file_for};
use crate::convert::{Setup, convert};
use crate::doc::Map;
use crate::output::{Output, safe_name, stamped};
use crate::project::{self, Project, Wanted, discover, has_extension, stem};
use crate::report::{Entry, Note, Report};
use crate::{Failure, Mapping, Setting, yaml};

/// An import into one folder.
pub struct Import<'a> {
    pub mapping: &'a Mapping,
    pub plugins: &'a Plugins,
    pub out: PathBuf,
    /// More `.dtsConfig` files to convert for the packages.
    pub configurations: Vec<PathBuf>,
    /// Replaces files that have been edited since they were imported.
    pub force: bool,
}

/// What one package or project gives, by paths from its own folder.
#[derive(Default)]
struct Made {
    entries: Vec<Entry>,
    files: BTreeMap<String, String>,
    configurations: Vec<(String, Map)>,
    children: Vec<String>,
}

/// The stem of what a package's file becomes.
pub fn output_stem(name: &str) -> String {
    let stem = safe_name(stem(name));
    if format!("{stem}.yaml") == project::FILE { format!("{stem}_") } else { stem }
}

impl Import<'_> {
    /// Imports packages, projects and folders of them, and writes the report beside the result.
    pub fn run(&self, inputs: &[PathBuf]) -> Result<Report, Failure> {
        let mut wanted = Vec::new();
        for input in inputs {
            let own_folder = if inputs.len() > 1 && input.is_dir() { input.file_name() } else { None };
            wanted.extend(
                discover(input)?
                    .into_iter()
                    .map(|own| Wanted { out: Path::new(own_folder.unwrap_or_default()).join(own.out), ..own }),
            );
        }
        let read =
            |file: &PathBuf| Ok((file_for(&file.to_string_lossy()), Setting::read(file).map_err(Failure::invalid)?));
        let given = self.configurations.iter().map(read).collect::<Result<Vec<_>, Failure>>()?;
        let made: Vec<Made> = wanted.par_iter().map(|wanted| self.project(wanted, &given)).collect();

        let (mut entries, mut files, mut makers) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (wanted, made) in wanted.iter().zip(made) {
            for mut entry in made.entries {
                entry.output = entry.output.map(|name| wanted.out.join(name).to_string_lossy().into());
                match entry.output.clone().and_then(|output| makers.insert(output, entry.source.clone())) {
                    Some(other) if other == entry.source => {}
                    Some(other) => {
                        return Err(Failure::invalid(format!(
                            "{other} and {} would become one file; import them apart",
                            entry.source
                        )));
                    }
                    None => entries.push(entry),
                }
            }
            files.extend(made.files.into_iter().map(|(name, text)| (wanted.out.join(name), text)));
        }
        let output = Output { folder: self.out.clone(), is_forced: self.force };
        let write = |name: &Path, text: &str| {
            output
                .write(name, text)
                .map_err(|error| Failure::invalid(format!("cannot write {}: {error}", self.out.join(name).display())))
        };
        let kept = files
            .par_iter()
            .map(|(name, text)| Ok((!write(name, text)?).then_some(name)))
            .collect::<Result<BTreeSet<_>, Failure>>()?;
        entries.par_iter_mut().for_each(|entry| self.check(entry, |name| kept.contains(&Some(&name.into()))));
        let report = Report { entries };
        if !files.is_empty() {
            write("migration-report.json".as_ref(), &report.json())?;
            write("migration-report.html".as_ref(), &report.html())?;
        }
        Ok(report)
    }

    fn project(&self, wanted: &Wanted, given: &[(String, Vec<Setting>)]) -> Made {
        let unreadable = |path: &Path, reason| Made {
            entries: vec![Entry::unreadable(path.display().to_string(), reason)],
            ..Made::default()
        };
        let project = match Project::open(&wanted.project) {
            Ok(project) => project,
            Err(reason) => return unreadable(&wanted.project, reason),
        };
        let mut waiting: BTreeSet<String> = match &wanted.file {
            Some(file) if has_extension(file, "dtproj") => match project.listed_by(file) {
                Ok(names) if !names.is_empty() => names.into_iter().collect(),
                listed => {
                    return unreadable(
                        &project.path.join(file),
                        listed.err().unwrap_or_else(|| "it lists no package".into()),
                    );
                }
            },
            Some(file) => [file.clone()].into(),
            None => project.named("dtsx").map(Into::into).collect(),
        };
        let (setup, (shared, flaws)) =
            (Setup { mapping: self.mapping, home: &project, keeps_secrets: false }, project.shared());
        let (mut all, mut done) = (Made::default(), BTreeSet::new());
        // A package's children come with it.
        while !waiting.is_empty() {
            let package = |name: &String| match project.package(name, shared.as_ref()) {
                Ok(root) => {
                    let source = Source {
                        setup,
                        root: &root,
                        project: shared.as_ref(),
                        stem: &output_stem(name),
                        folder: project.folder(),
                    };
                    package(&project, name, source, given)
                }
                Err(reason) => unreadable(&project.path.join(name), reason),
            };
            let made: Vec<Made> = waiting.par_iter().map(package).collect();
            done.append(&mut waiting);
            for made in made {
                waiting.extend(
                    made.children
                        .iter()
                        .filter_map(|child| project.find(child))
                        .filter(|name| !done.contains(*name))
                        .map(Into::into),
                );
                all.entries.extend(made.entries);
                all.files.extend(made.files);
                all.configurations.extend(made.configurations);
            }
        }
        if let Some(shared) = shared.as_ref().filter(|_| !all.files.is_empty()) {
            let mut converted = convert(setup, shared, None, None);
            // Each package that uses such a connection is blocked in its turn.
            converted.notes.iter_mut().for_each(|note| note.blocks = false);
            all.files.insert(project::FILE.into(), stamped(&yaml::write(&converted.doc)));
            all.files.extend(converted.originals);
            let mut entry = Entry::new(
                project.path.join("Project.params").display().to_string(),
                Some(project::FILE.into()),
                converted.notes,
                converted.items,
            );
            entry.is_project = true;
            all.entries.push(entry);
        }
        for (name, reason) in flaws {
            all.entries.extend(unreadable(&project.path.join(name), reason).entries.into_iter().map(|mut entry| {
                entry.is_project = true;
                entry
            }));
        }
        let mut configurations = BTreeMap::<String, Map>::new();
        for (name, changes) in std::mem::take(&mut all.configurations) {
            let merged = configurations.entry(name).or_default();
            *merged = std::mem::take(merged).and(changes);
        }
        let text = |changes: &Map| if changes.is_empty() { "{}\n".into() } else { yaml::write(changes) };
        all.files.extend(configurations.into_iter().map(|(name, changes)| (name, stamped(&text(&changes)))));
        all
    }

    /// Validates what was written. Its placeholders, and what is wrong in its children, are in the report already.
    fn check(&self, entry: &mut Entry, is_kept: impl Fn(&str) -> bool) {
        let Some(name) = entry.output.clone() else { return };
        if is_kept(&name) {
            let reason = format!("{name} has been edited, and is kept as it is; --force replaces it");
            entry.add(Note { blocks: false, ..Note::blocking("", "edited file", reason) });
        }
        if entry.is_project {
            return;
        }
        let path = self.out.join(&name);
        let checked = Package::load(&path).and_then(|package| Run::new(&package, self.plugins).validate(true));
        for problem in checked.as_ref().err().into_iter().flat_map(|problems| problems.iter()) {
            let at = problem.location.as_ref().map(ToString::to_string).unwrap_or_default();
            let is_in =
                |path: &Path| at.strip_prefix(&*path.to_string_lossy()).is_some_and(|rest| rest.starts_with(':'));
            let (is_own, is_shared) = (at.is_empty() || is_in(&path), is_in(&path.with_file_name(project::FILE)));
            let place = problem.component.as_deref().unwrap_or("").replace(" / ", "/");
            let kind = match &*problem.code {
                "package.todo" if is_shared => "project's placeholder",
                "package.todo" => continue,
                _ if is_own || is_shared => "invalid here",
                _ => continue,
            };
            let line = problem.location.as_ref().filter(|_| is_own).map(|at| format!(" (line {})", at.line()));
            let help = problem.help.as_ref().map(|help| format!("; {help}"));
            entry.add(Note::blocking(
                &place,
                kind,
                format!("{}{}{}", problem.message, line.unwrap_or_default(), help.unwrap_or_default()),
            ));
        }
    }
}

fn package(project: &Project, name: &str, source: Source<'_>, given: &[(String, Vec<Setting>)]) -> Made {
    let (mut converted, _) = source.convert(&[]);
    let mut configurations = source.configure(&mut converted);
    configurations
        .extend(given.iter().map(|(name, settings)| (name.clone(), source.changes(settings, &mut converted))));
    let (output, mut files) = (format!("{}.yaml", source.stem), converted.originals);
    files.insert(output.clone(), stamped(&yaml::write(&converted.doc)));
    let entry =
        Entry::new(project.path.join(name).display().to_string(), Some(output), converted.notes, converted.items);
    Made { entries: vec![entry], files, configurations, children: converted.children }
}
