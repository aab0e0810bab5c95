//! `penstock plugin grant` and `revoke`.

use penstock_host::bundle::{Lock, Locked, NATIVE, Trust};

use super::consent::{add, is_covered, no_build_here};
use super::{Change, Problem, problem, show};
use crate::exit::{Exit, Refusal};
use crate::say;

pub fn grant(change: &Change) -> Result<Exit, Refusal> {
    let lock = change.scope.lock_with(&change.name)?;
    if change.grants.contains(&NATIVE) {
        let bundle = lock.open(&change.name)?;
        bundle.manifest.native_entry().ok_or_else(|| no_build_here(&bundle.manifest))?;
        Trust::update(|trust| Ok(trust.native.insert(bundle.digest())))?;
    }
    apply(&lock, &change.name, |locked| {
        change.grants.iter().for_each(|grant| add(&mut locked.grants, grant));
        Ok(())
    })
}

pub fn revoke(change: &Change) -> Result<Exit, Refusal> {
    apply(&change.scope.lock_with(&change.name)?, &change.name, |locked| {
        let had = locked.grants.clone();
        locked.grants.retain(|held| !is_covered(held, &change.grants));
        let help = format!("it has [{}]", had.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
        for grant in &change.grants {
            let message = match locked.grants.iter().find(|held| held.covers(grant)) {
                Some(wider) => format!("{grant} is part of {wider}, which can only be revoked whole"),
                None if had.iter().any(|held| grant.covers(held)) => continue,
                None => format!("`{}` does not have {grant}", change.name),
            };
            return Err(problem("grant.unknown", message, help));
        }
        if change.grants.contains(&NATIVE) {
            Trust::update(|trust| Ok(trust.native.remove(&locked.sha256)))?;
        }
        Ok(())
    })
}

fn apply(lock: &Lock, name: &str, change: impl FnOnce(&mut Locked) -> Result<(), Problem>) -> Result<Exit, Refusal> {
    let locked = Lock::update(&lock.folder, |lock| {
        let mut locked = lock.get(name)?.clone();
        change(&mut locked)?;
        lock.bundles.insert(name.into(), locked.clone());
        Ok(locked)
    })?;
    say(format_args!("{name} {}\n{}", locked.version, show::grants("granted:", &locked.grants).trim_end()));
    Ok(Exit::Success)
}
