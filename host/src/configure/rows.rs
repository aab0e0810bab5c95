//! A configuration whose paths and values are an enumerator's items, such as the rows of a table.

use std::sync::Arc;

use penstock_contract::{Error, Kind};

use super::patch::New;
use super::{Configurer, as_yaml};
use crate::diagnostic::{Location, Problem, Source, problem};
use crate::execute::{Frame, PackageRun, enumerate};
use crate::package::{Keys, PackageSpec, Problems, Usage, fixed, flag};
use crate::plugged::{Refusal, Solo};
use crate::secrets::{MASK, UNAVAILABLE};
use crate::services::World;
use crate::variables::{Spelled, text_of};
use crate::yaml::Yaml;

/// The code of a configuration that was not read. Validation warns of it, and a run refuses to start.
pub(crate) const UNREAD: &str = "config.unread";
const MAX_ROWS: usize = 10_000;
const LABEL: &str = "configuration";

/// A path and a value, each of which may be NULL.
type Row = [Option<String>; 2];

impl Configurer<'_> {
    /// The entry at this position of `configurations`.
    pub(super) fn rows(&mut self, position: usize, written: &Yaml) -> Result<(), Problem> {
        let root = self.preview();
        let entry = root.get("configurations").and_then(|list| list.items().get(position)).unwrap_or(written).clone();
        let keys = Keys::read(&entry, &["use", "with", "optional", "shared", "paths"], &mut self.problems);
        let optional = keys.get("optional").map_or(Ok(false), |optional| fixed(optional, flag))?;
        let usage = Usage::read(&keys, &written.at, &mut self.problems);
        let spec = PackageSpec::read(&root, &self.package.path, &self.shared.secrets);
        let package = PackageRun::new(self.shared, spec, self.caller);
        let rows = read(&package.frame(), &usage, self.offline);
        package.sessions.close();

        let has_code = |all: &[Problem], codes: &[&str]| all.iter().any(|one| codes.contains(&one.code.as_str()));
        let reason = match rows {
            Ok(rows) => return self.apply(&rows, &usage, keys.get("paths")),
            Err(Refusal::Later(reason)) => reason,
            Err(Refusal::Invalid(all)) if has_code(&all, &[UNAVAILABLE]) => all[0].message.clone(),
            Err(Refusal::Invalid(all)) if optional && has_code(&all, &[Error::NOT_FOUND, Error::SQL_NOT_FOUND]) => {
                return Ok(());
            }
            Err(Refusal::Invalid(all)) => {
                self.problems.0.extend(all.into_iter().map(|one| one.or_at(&usage.at).or_within(LABEL)));
                return Ok(());
            }
        };
        self.unread.push(problem(UNREAD, format!("this configuration is not read: {reason}")).at(&usage.at));
        Ok(())
    }

    /// The package as it would be without the configurations from here on. Its mistakes are reported later.
    fn preview(&self) -> Yaml {
        let (root, origins, problems) = (self.root.clone(), self.origins.clone(), Problems::default());
        let mut preview = Configurer { root, origins, problems, unread: Vec::new(), is_shared: false, ..*self };
        preview.command_line();
        preview.root
    }

    fn apply(&mut self, rows: &[Row], usage: &Usage, paths: Option<&Yaml>) -> Result<(), Problem> {
        let (component, written) = (usage.component.as_deref().unwrap_or(""), &usage.at.source);
        for (number, [path, value]) in (1..).zip(rows) {
            let origin = format!("row {number} of {component} ({}:{})", written.name, usage.at.line);
            let Some(path) = path.as_deref().map(str::trim).filter(|path| !path.is_empty()) else {
                self.problems.0.push(problem("config.path", format!("{origin} has no path")).at(&usage.at));
                continue;
            };
            let path = match paths.map(|paths| paths.get(path)) {
                Some(Some(own)) => own.text()?,
                Some(None) => {
                    let skipped =
                        problem("config.path", format!("{origin} is skipped: `paths` does not have `{path}`"));
                    let skipped = self.shared.secrets.mask_problem(skipped.at(&usage.at).warning());
                    (self.shared.listener)(crate::Event::Diagnostic(&skipped));
                    continue;
                }
                None => path,
            };
            // What is found wrong with the value later points here. It may be a secret, so only its path shows.
            let source = Source { folder: written.folder.clone(), ..Source::new(&origin, path.into()) };
            let at = Location { source: source.into(), line: 1, column: 1 };
            match value {
                Some(text) => self.set(path, &New::TextAt(text, &at), origin, Some(&usage.at)),
                None => self.set(path, &New::Node(&as_yaml(&Spelled::Scalar(None), &at)?), origin, Some(&usage.at)),
            }
        }
        Ok(())
    }
}

fn read(frame: &Arc<Frame>, usage: &Usage, offline: bool) -> Result<Vec<Row>, Refusal> {
    if offline {
        let world = Arc::new(World::new(frame, frame.stop()).checking(true, false));
        return match Solo::new(Kind::Enumerator, usage, &world, LABEL) {
            Err(Refusal::Invalid(problems)) => Err(Refusal::Invalid(problems)),
            _ => Err(Refusal::Later("validation is offline, so it goes by the package's own values".into())),
        };
    }
    let solo = Solo::new(Kind::Enumerator, usage, &World::at_start(frame), LABEL)?;
    let (fields, services) = (fields(&solo)?, solo.plugged.services.clone());
    let too_many = Error::new("config.limit", format!("a configuration may have {MAX_ROWS} rows"));
    let buffers = enumerate(solo, frame, (MAX_ROWS, too_many)).map_err(|mut problem| {
        // Nothing tells yet whether it is meant for a password.
        problem.value = problem.value.take().map(|_| MASK.into());
        problem
    })?;
    let rows = buffers.iter().flat_map(|buffer| (0..buffer.rows()).map(move |row| (buffer.columns(), row)));
    let rows: Vec<Row> = rows.map(|(columns, row)| fields.map(|field| text_of(columns[field].value(row)))).collect();
    if services.has_read_a_secret() {
        rows.iter().flat_map(|[_, value]| value).for_each(|value| frame.package.shared.secrets.add_derived(value));
    }
    Ok(rows)
}

/// The positions of the path and the value.
fn fields(solo: &Solo) -> Result<[usize; 2], Problem> {
    let [output] = solo.plan.outputs.as_slice() else {
        return Err(solo.plugged.problem(*Error::contract("an enumerator has one output")));
    };
    let names: Vec<&str> = output.columns.iter().map(|column| column.field.name.as_str()).collect();
    match ["path", "value"].map(|wanted| names.iter().position(|name| name.eq_ignore_ascii_case(wanted))) {
        [Some(path), Some(value)] => Ok([path, value]),
        _ if names.len() == 2 => Ok([0, 1]),
        _ => {
            Err(problem("config.fields", format!("a row must give a path and a value, and has: {}", names.join(", ")))
                .help("give two fields in that order, or name them `path` and `value`"))
        }
    }
}
