//! `penstock plugin install` and `remove`.

use std::path::Path;

use clap::Args;
use penstock_host::bundle::{Digest, Lock, Locked, Manifest, NATIVE, Origin, Trust};

use super::consent::Consent;
use super::{Problem, Scope, problem, settle, show};
use crate::exit::{Exit, Refusal};
use crate::loading::linked_plugins;
use crate::say;

#[derive(Args)]
#[group(id = "install")]
pub struct Options {
    /// The bundle's file or URL
    source: Option<String>,
    /// Refuse it unless it has this hash
    #[arg(long, value_name = "HASH", requires = "source")]
    sha256: Option<Digest>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    scope: Scope,
}

pub fn install(options: &Options) -> Result<Exit, Refusal> {
    let (lock, trust) = (options.scope.lock()?, Trust::read()?);
    let Some(source) = &options.source else { return restore(&lock, &trust) };
    let origin = Origin::new(source, Path::new(""))?;
    let bundle = origin.fetch(options.sha256)?;
    let (manifest, name) = (&bundle.manifest, &bundle.manifest.name);
    let earlier = lock.bundles.get(name);
    let replaced = show::field("replaces:", earlier.map(|old| old.version.to_string()));
    say((show::summary(&bundle, &trust) + &replaced).trim_end());

    let linked = linked_plugins()?;
    if let Some(stock) =
        linked.components().find(|stock| manifest.components.iter().any(|own| own.name == stock.name()))
    {
        let message = format!("`{name}` has the component `{}`, and so has Penstock itself", stock.name());
        return Err(problem("plugin.duplicate", message, "to use it for one run, name its file with --plugins").into());
    }
    let beside = Lock::read(&if lock.is_the_users() { Lock::folder_here() } else { Lock::user_folder()? })?;
    [&lock, &beside].into_iter().try_for_each(|lock| check_names(manifest, lock))?;

    let locked =
        Locked::new(&bundle, origin.seen_from(&lock.folder), options.consent.settle(&bundle, earlier, &trust)?);
    // Others have not been kept waiting while the user made up their mind, so the lock may have changed.
    Lock::update(&lock.folder, |lock| {
        check_names(manifest, lock)?;
        let found = lock.bundles.insert(name.clone(), locked.clone());
        if found.as_ref() != earlier && found.as_ref() != Some(&locked) {
            return Err(problem("lock.changed", format!("another command has just changed `{name}`"), "try again"));
        }
        lock.keep(&bundle)
    })?;
    if options.consent.allows_native() {
        Trust::update(|trust| Ok(trust.native.insert(locked.sha256)))?;
    }
    tell("installed", &lock, name, &locked, &Trust::read()?);
    if manifest.permissions.contains(&NATIVE) && !locked.grants.contains(&NATIVE) {
        say(format_args!("it stays in the sandbox until `{} {name} native`", lock.command("grant")));
    }
    if source.contains('?') && matches!(origin, Origin::Web(_)) {
        say("the lock file has the URL without its query, which may be a secret");
    }
    Ok(Exit::Success)
}

fn check_names(manifest: &Manifest, lock: &Lock) -> Result<(), Problem> {
    for (other, locked) in lock.bundles.iter().filter(|(other, _)| **other != manifest.name) {
        if let Some(shared) = manifest.components.iter().find(|own| locked.components.contains(&own.name)) {
            let message =
                format!("both `{}` and the installed `{other}` have the component `{}`", manifest.name, shared.name);
            return Err(problem(
                "plugin.duplicate",
                message,
                format!("first run `{} {other}`", lock.command("remove")),
            ));
        }
    }
    Ok(())
}

fn tell(done: &str, lock: &Lock, name: &str, locked: &Locked, trust: &Trust) {
    let place = if lock.is_the_users() { "for this user".into() } else { format!("in {}", lock.folder.display()) };
    say(format_args!(
        "{done} {name} {} {place}\n{}",
        locked.version,
        show::grants("granted:", &locked.grants).trim_end()
    ));
    if locked.grants.contains(&NATIVE) && !trust.native.contains(&locked.sha256) {
        say(format_args!(
            "its native code will not run until you agree with `{} {name} native`",
            lock.command("grant")
        ));
    }
}

/// Gets the bundles that are missing or damaged. It changes no pin and no grant.
fn restore(lock: &Lock, trust: &Trust) -> Result<Exit, Refusal> {
    if !lock.folder.join(Lock::FILE).is_file() {
        let message = format!("there is no {} to restore from in {}", Lock::FILE, lock.folder.display());
        return Err(problem("file.not_found", message, "name a bundle's file or URL to install it").into());
    }
    let restore = |(name, locked): (&String, &Locked)| {
        if lock.open(name).is_ok() {
            say(format_args!("{name} {} is there already", locked.version));
            return Ok(());
        }
        let bundle = Origin::new(&locked.source, &lock.folder).and_then(|origin| origin.fetch(Some(locked.sha256)));
        let bundle = bundle.map_err(|mut problem| {
            problem.help =
                Some(format!("get {name} {} elsewhere, and run `{} FILE`", locked.version, lock.command("install")));
            problem
        })?;
        lock.check(name, &bundle)?;
        lock.keep(&bundle).map(|()| tell("restored", lock, name, locked, trust))
    };
    settle(lock.bundles.iter().map(restore).filter_map(Result::err).collect())
}

pub fn remove(name: &str, scope: &Scope) -> Result<Exit, Refusal> {
    let lock = scope.lock_with(name)?;
    Lock::update(&lock.folder, |lock| Ok(lock.bundles.remove(name)))?;
    say(format_args!("removed {name} from {}", lock.folder.join(Lock::FILE).display()));
    Ok(Exit::Success)
}
