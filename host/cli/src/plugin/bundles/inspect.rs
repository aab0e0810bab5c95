//! `penstock plugin inspect`, `verify` and `list --bundles`. They run no code of a bundle.

use std::path::Path;

use penstock_host::bundle::{Bundle, EXTENSION, Lock, Locked, Origin, Trust};
use serde_json::json;

use super::{Problem, Scope, problem, settle, show};
use crate::exit::{Exit, Refusal};
use crate::print;

/// A bundle that has been checked in full, and its entry if it is installed.
fn find(text: &str, scope: &Scope) -> Result<(Bundle, Option<Locked>), Problem> {
    let path = Path::new(text);
    if path.is_file() || text.contains('/') || path.extension().is_some_and(|extension| extension == EXTENSION) {
        return Ok((Origin::new(text, Path::new(""))?.fetch(None)?, None));
    }
    let lock = scope.lock_with(text)?;
    Ok((installed(&lock, text)?, Some(lock.get(text)?.clone())))
}

fn installed(lock: &Lock, name: &str) -> Result<Bundle, Problem> {
    lock.open(name).and_then(|bundle| bundle.verify().map(|()| bundle))
}

pub fn inspect(text: &str, as_json: bool, scope: &Scope) -> Result<Exit, Refusal> {
    let ((bundle, locked), trust) = (find(text, scope)?, Trust::read()?);
    if as_json {
        let mut object = json!(bundle.manifest);
        object["sha256"] = json!(bundle.digest());
        object["signer"] = json!(bundle.signer);
        object["trusted"] = json!(trust.name_of(bundle.signer).is_some());
        object["grants"] = json!(locked.map(|locked| locked.grants));
        return Ok(show::print_json(&object));
    }
    let installed =
        locked.map(|locked| show::grants("granted:", &locked.grants) + &show::field("source:", [locked.source]));
    Ok(print(show::summary(&bundle, &trust) + &installed.unwrap_or_default()))
}

pub fn verify(text: Option<&str>, must_be_trusted: bool, scope: &Scope) -> Result<Exit, Refusal> {
    let (trust, mut problems) = (Trust::read()?, Vec::new());
    let mut judge = |found: Result<Bundle, Problem>| match found {
        Ok(Bundle { manifest, signer, .. }) => {
            let (title, signed) = (format!("{} {}", manifest.name, manifest.version), show::signer(signer, &trust));
            if must_be_trusted && trust.name_of(signer).is_none() {
                let help = "trust a signer with `penstock plugin key trust KEY --name NAME`";
                problems.push(problem("bundle.untrusted", format!("{title} is {signed}"), help));
            } else {
                print(format!("{title} is intact, and {signed}\n"));
            }
        }
        Err(problem) => problems.push(problem),
    };
    match text {
        Some(text) => judge(find(text, scope).map(|(bundle, _)| bundle)),
        None => {
            scope.locks()?.iter().for_each(|lock| lock.bundles.keys().for_each(|name| judge(installed(lock, name))))
        }
    }
    settle(problems)
}

pub fn list_installed(as_json: bool) -> Result<Exit, Refusal> {
    let (locks, trust) = (Scope::default().locks()?, Trust::read()?);
    let all = locks.iter().flat_map(|lock| {
        let scope = if lock.is_the_users() { "user" } else { "project" };
        lock.bundles.iter().map(move |(name, locked)| (scope, name, locked))
    });
    if as_json {
        let object = |(scope, name, locked): (&str, &String, &Locked)| {
            let mut object = json!(locked);
            (object["name"], object["scope"]) = (json!(name), json!(scope));
            object
        };
        return Ok(show::print_json(&all.map(object).collect()));
    }
    let width = all.clone().map(|(_, name, _)| name.len()).max().unwrap_or(0);
    let line = |(scope, name, locked): (&str, &String, &Locked)| {
        let signer =
            trust.name_of(locked.signer).unwrap_or(if locked.signer.is_some() { "untrusted" } else { "unsigned" });
        let grants: Vec<String> = locked.grants.iter().map(ToString::to_string).collect();
        let line = format!("{name:width$}  {:8}  {scope:7}  {signer:9}  {}", locked.version, grants.join(" "));
        show::printable(line.trim_end()) + "\n"
    };
    Ok(print(all.map(line).collect::<String>()))
}
