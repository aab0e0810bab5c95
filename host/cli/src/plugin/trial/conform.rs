//! `penstock plugin conform`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use penstock_host::{Component, Conformance, Grant, Plugins, Verdict};

use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, load_plugins, stock_plugins};
use crate::print;

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).multiple(true)))]
pub struct Options {
    /// Packages that use the components, and succeed. Each runs many times, in a copy of its folder
    #[arg(required = true, value_name = "PACKAGE")]
    packages: Vec<PathBuf>,
    /// The plugin's WebAssembly build
    #[arg(long, value_name = "FILE", group = "subject")]
    wasm: Option<PathBuf>,
    /// The plugin's native library
    #[arg(long, value_name = "FILE", group = "subject")]
    native: Option<PathBuf>,
    /// Check this component alone, which may be a linked or installed one; may be repeated
    #[arg(long = "component", value_name = "NAME", group = "subject")]
    components: Vec<String>,
    #[command(flatten)]
    others: PluginOptions,
}

impl Options {
    pub fn run(self) -> Result<Exit, Refusal> {
        let files = [self.wasm.as_deref(), self.native.as_deref()];
        check(&self.packages, load_plugins(&self.others)?, files, &self.components, self.others.plugin_timeout)
    }
}

/// Checks every component of a plugin's builds.
pub fn conform(
    packages: &[PathBuf],
    wasm: Option<&Path>,
    native: Option<&Path>,
    grants: &[Grant],
) -> Result<Exit, Refusal> {
    let mut others = stock_plugins()?;
    grants.iter().for_each(|grant| others.grant(grant.clone()));
    check(packages, others, [wasm, native], &[], None)
}

/// With no component `named`, it checks all those in the files.
fn check(
    packages: &[PathBuf],
    others: Plugins,
    files: [Option<&Path>; 2],
    named: &[String],
    patience: Option<Duration>,
) -> Result<Exit, Refusal> {
    let mut builds = Vec::new();
    for file in files.into_iter().flatten() {
        let mut build = others.clone();
        build.load(file)?;
        builds.push(build);
    }
    let is_loaded = |component: &&Component| !others.components().any(|other| std::ptr::eq(other, *component));
    let names: BTreeSet<String> = match named {
        [] => builds.iter().flat_map(Plugins::components).filter(is_loaded).map(|own| own.name().into()).collect(),
        named => named.iter().cloned().collect(),
    };
    if names.is_empty() {
        return Err(Refusal::new(Exit::Invalid, "plugin.empty", "the plugin has no component to check", None));
    }
    // A guest is then compared with the linked component of its name, if there is one.
    builds.extend(files[1].is_none().then_some(others));

    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let (width, mut passed, mut failed) = (names.iter().map(|name| name.len()).max().unwrap_or(0), 0, 0);
    let suite = patience.into_iter().fold(Conformance::new(builds), Conformance::patience);
    suite.check(&names, packages, |finding| {
        passed += usize::from(finding.verdict == Verdict::Passed);
        failed += usize::from(finding.verdict == Verdict::Failed);
        print(format!("{:width$}  {:13}  {finding}\n", finding.subject, finding.check));
    })?;
    let printed = print(format!("conformance: {passed} passed, {failed} failed\n"));
    Ok(if failed > 0 { Exit::Failure } else { printed })
}
