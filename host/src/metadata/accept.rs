//! Writing the snapshots that a validation has heard, and saying what changed.

use std::path::Path;

use super::snapshot::{Shape, Snapshot, Subject};
use super::{Record, diff, file, read};
use crate::Plugins;
use crate::configure::Given;
use crate::diagnostic::{Diagnostic, Printable, Problem};
use crate::execute::PackageRun;
use crate::services::file_error;

/// The command line that accepts what a package sees with these settings.
pub(crate) fn command(package: &Path, given: &Given, plugins: &Plugins) -> String {
    let shown = |path: &Path| path.display().to_string();
    let mut files: Vec<String> = plugins.files().map(shown).collect();
    files.sort();
    files.dedup();
    let pairs = |pairs: &[(String, String)]| pairs.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let options: [(&str, Vec<String>); 5] = [
        ("environment", given.environment.iter().cloned().collect()),
        ("config", given.files.iter().map(|file| shown(file)).collect()),
        ("set", pairs(&given.values)),
        ("param", pairs(&given.parameters)),
        ("plugins", files),
    ];
    let mut command = format!("penstock metadata accept {}", for_shell(&shown(package)));
    for (option, values) in options {
        values.iter().for_each(|value| command += &format!(" --{option} {}", for_shell(value)));
    }
    command
}

fn for_shell(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./=:,@%+".contains(c));
    // With a quote in it, a secret would be spelled in a way that is not masked.
    match word.split_once('=').filter(|(_, value)| value.contains('\'')) {
        Some((name, _)) => format!("{}=…", for_shell(name)),
        None if is_plain => word.into(),
        None => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Call it after `package` has been validated for [`Purpose::Accept`](super::Purpose::Accept).
pub(crate) fn accept(package: &PackageRun) -> Result<String, Problem> {
    let own = Record::of(package).path;
    let mut heard = std::mem::take(&mut *package.shared.metadata.heard.lock());
    heard.entry(own.clone()).or_default();
    // All are read first, so that none is written if one is refused.
    let olds = heard.keys().map(|path| match read(path, None) {
        Err(problem) if problem.code == file::LATER_FORMAT => Err(problem),
        old => Ok(old),
    });
    let olds = olds.collect::<Result<Vec<_>, _>>()?;
    let mut lines = Vec::new();
    for ((path, mut new), old) in heard.into_iter().zip(olds) {
        let name = path.display();
        match &old {
            // A parent sees less of its child than the child does: not what depends on its parameters.
            Ok(Some(old)) if path != own => new.keep_from(old),
            Err(damage) => lines.push(format!("{name} is replaced, as it could not be read: {}", damage.message)),
            _ => {}
        }
        match old {
            Ok(None) if new.0.is_empty() => lines.push(format!("{name} is not needed: no database is asked anything")),
            Ok(Some(old)) if old == new => lines.push(format!("{name} is up to date")),
            old => {
                write(&path, &file::write(&new))?;
                lines.push(format!("wrote {name}"));
                lines.extend(differences(&old.ok().flatten().unwrap_or_default(), &new));
            }
        }
    }
    Ok(lines.iter().map(|line| format!("{}\n", Printable(line))).collect())
}

fn write(path: &Path, text: &str) -> Result<(), Problem> {
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, path)).map_err(|error| {
        std::fs::remove_file(&draft).ok();
        Diagnostic::from_plugin(*file_error("write", &path.display().to_string(), &error))
    })
}

fn differences(old: &Snapshot, new: &Snapshot) -> Vec<String> {
    let mut lines = Vec::new();
    for (connection, described) in &new.0 {
        if let Some(before) = old.0.get(connection).filter(|before| before.dialect != described.dialect) {
            lines.push(format!("  ~ `{connection}`: {} -> {}", before.dialect, described.dialect));
        }
        for (subject, shape) in &described.shapes {
            let title = format!("{subject} in `{connection}`");
            match old.shape(connection, subject) {
                None => lines.push(format!("  + {title}: {}", size(shape.as_ref()))),
                Some(before) if before == shape => {}
                Some(before) => {
                    lines.push(format!("  ~ {title}"));
                    let changes = of_shape(subject, before.as_ref(), shape.as_ref());
                    lines.extend(changes.iter().map(|change| format!("      {change}")));
                }
            }
        }
    }
    for (connection, described) in &old.0 {
        let gone = described.shapes.keys().filter(|subject| new.shape(connection, subject).is_none());
        lines.extend(gone.map(|subject| format!("  - {subject} in `{connection}`")));
    }
    lines
}

fn of_shape(subject: &Subject, old: Option<&Shape>, new: Option<&Shape>) -> Vec<String> {
    let (Some(old), Some(new)) = (old, new) else { return vec![format!("{} -> {}", size(old), size(new))] };
    let what = |shape: &Shape| format!("the {} {}", if shape.is_view { "view" } else { "table" }, shape.name.join("."));
    let moved = (what(old) != what(new)).then(|| format!("{} -> {}", what(old), what(new)));
    moved
        .into_iter()
        .chain(diff::changes(subject, &old.columns, &new.columns).into_iter().map(|change| change.line))
        .collect()
}

fn size(shape: Option<&Shape>) -> String {
    match shape.map(|shape| shape.columns.len()) {
        None => "missing".into(),
        Some(1) => "1 column".into(),
        Some(count) => format!("{count} columns"),
    }
}
