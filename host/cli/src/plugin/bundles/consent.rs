//! What the user must agree to before a bundle is installed.

use std::io::{IsTerminal, Write};

use clap::Args;
use penstock_host::Grant;
use penstock_host::bundle::{Bundle, Locked, Manifest, NATIVE, Trust, this_platform};

use super::{Problem, problem, show};
use crate::say;

#[derive(Args)]
pub struct Consent {
    /// Grant all that it wants, except `native`
    #[arg(long, short, requires = "source")]
    yes: bool,
    /// Grant this, whether it is wanted or not; may be repeated
    #[arg(long = "grant", value_name = "GRANT", requires = "source")]
    grants: Vec<Grant>,
    /// Install it without the rest of what it wants
    #[arg(long, conflicts_with = "yes", requires = "source")]
    deny_rest: bool,
    /// Install it although no trusted key signed it, or another key than the installed version's
    #[arg(long, requires = "source")]
    accept_signer: bool,
}

fn withheld(message: String, help: &str) -> Problem {
    problem("bundle.consent", format!("nothing is installed: {}", show::printable(&message)), help)
}

/// No, unless someone at a terminal says yes.
fn ask(question: &str) -> bool {
    let (mut answer, mut prompt) = (String::new(), std::io::stderr());
    std::io::stdin().is_terminal()
        && prompt.is_terminal()
        && write!(prompt, "{question} [y/N] ").is_ok()
        && std::io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

pub fn is_covered(wanted: &Grant, by: &[Grant]) -> bool {
    by.iter().any(|held| held.covers(wanted))
}

/// Adds what is not there yet, in the place of what it covers.
pub fn add(grants: &mut Vec<Grant>, more: &Grant) {
    if !is_covered(more, grants) {
        grants.retain(|held| !more.covers(held));
        grants.push(more.clone());
    }
}

pub fn no_build_here(manifest: &Manifest) -> Problem {
    let message = format!("{} {} has no native build for {}", manifest.name, manifest.version, this_platform());
    problem("bundle.platform", message, "its author can add one with `penstock plugin pack --native FILE`")
}

impl Consent {
    pub fn allows_native(&self) -> bool {
        self.grants.contains(&NATIVE)
    }

    /// The grants to install it with. `earlier` is the version that it would replace.
    pub fn settle(&self, bundle: &Bundle, earlier: Option<&Locked>, trust: &Trust) -> Result<Vec<Grant>, Problem> {
        self.check_native(bundle, earlier)?;
        self.check_signer(bundle, earlier, trust)?;
        let wanted = &bundle.manifest.permissions;
        let (mut grants, asked) = earlier.map(|old| (old.grants.clone(), &old.wants[..])).unwrap_or_default();
        // What only the earlier version wanted goes with it.
        grants.retain(|held| !asked.contains(held) || wanted.iter().any(|want| want.covers(held)));
        let kept = |want: &&Grant| **want != NATIVE && earlier.is_some_and(|old| is_covered(want, &old.grants));
        wanted.iter().filter(kept).chain(&self.grants).for_each(|grant| add(&mut grants, grant));

        let is_lacking = |want: &&Grant| **want != NATIVE && !is_covered(want, &grants);
        let is_new = |want: &&Grant| self.yes || !is_covered(want, asked);
        let lacking: Vec<&Grant> = wanted.iter().filter(is_lacking).filter(is_new).collect();
        if lacking.is_empty() || self.deny_rest || (self.allows_native() && !self.yes) {
            return Ok(grants);
        }
        if earlier.is_some() {
            say(show::grants("and newly:", lacking.iter().copied()).trim_end());
        }
        let names = lacking.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        if !self.yes && !ask(&format!("Grant {}?", show::printable(&names))) {
            let help = "give --yes to grant that, or choose with --grant GRANT and --deny-rest";
            return Err(withheld(format!("`{}` wants {names}", bundle.manifest.name), help));
        }
        lacking.into_iter().for_each(|want| add(&mut grants, want));
        Ok(grants)
    }

    /// Trust in native code is trust in those very bytes, so no upgrade inherits it.
    fn check_native(&self, bundle: &Bundle, earlier: Option<&Locked>) -> Result<(), Problem> {
        let (manifest, name) = (&bundle.manifest, &bundle.manifest.name);
        if manifest.native_entry().is_none() && (self.allows_native() || !manifest.has_wasm()) {
            return Err(no_build_here(manifest));
        }
        match earlier.filter(|old| old.grants.contains(&NATIVE)) {
            _ if self.allows_native() => Ok(()),
            Some(old) if old.sha256 == bundle.digest() => Ok(()),
            _ if !manifest.has_wasm() => Err(withheld(
                format!("`{name}` has only native code, which would {}", NATIVE.meaning()),
                "if you trust it, give --grant native",
            )),
            Some(_) => Err(withheld(
                format!("the installed `{name}` runs outside the sandbox, and this is other code"),
                "give --grant native if you trust it too, or first take that away with `penstock plugin revoke`",
            )),
            None => Ok(()),
        }
    }

    /// The sandbox is what protects a user who trusts no key. One who does is asked about all other signers.
    fn check_signer(&self, bundle: &Bundle, earlier: Option<&Locked>, trust: &Trust) -> Result<(), Problem> {
        let (name, signed) = (&bundle.manifest.name, show::signer(bundle.signer, trust));
        let doubt = match earlier {
            Some(old) if old.signer.is_some() && old.signer != bundle.signer => {
                format!("the installed `{name}` is {}, and this one is {signed}", show::signer(old.signer, trust))
            }
            Some(old) if old.sha256 == bundle.digest() => return Ok(()),
            _ if !trust.keys.is_empty() && trust.name_of(bundle.signer).is_none() => format!("`{name}` is {signed}"),
            _ => return Ok(()),
        };
        if self.accept_signer {
            say(format_args!("accepted: {doubt}"));
        } else if !ask(&format!("Note that {doubt}.\nInstall it all the same?")) {
            return Err(withheld(doubt, "if that is as it should be, give --accept-signer"));
        }
        Ok(())
    }
}
