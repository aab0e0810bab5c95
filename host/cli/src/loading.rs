//! The plugins that a command has.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use penstock_host::{Diagnostics, Grant, Package, Plugins};

#[derive(Args, Default)]
pub struct PluginOptions {
    /// Load a bundle, a .wasm file, a native library, or all of those in a folder; may be repeated
    #[arg(long, value_name = "PATH")]
    pub plugins: Vec<PathBuf>,
    /// Let the guests in --plugins use more than their properties name, such as read:/data or http:HOST; may be repeated
    #[arg(long = "grant", value_name = "GRANT")]
    pub grants: Vec<Grant>,
    /// The most memory for each instance of a sandboxed component [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    pub plugin_memory: Option<ByteSize>,
    /// The longest that a sandboxed component may compute in one call [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub plugin_timeout: Option<Duration>,
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.filter(|time| !time.is_zero()).ok_or("write a time above 0, as in 30s or 5m, or a number of seconds")
}

/// A bare build has only those that are installed.
pub fn stock_plugins() -> Result<Plugins, Diagnostics> {
    let mut plugins = linked_plugins()?;
    if cfg!(not(feature = "stock")) {
        plugins.load_installed(None)?;
    }
    Ok(plugins)
}

pub fn linked_plugins() -> Result<Plugins, Diagnostics> {
    with_stock(Plugins::new())
}

#[cfg(not(feature = "stock"))]
fn with_stock(plugins: Plugins) -> Result<Plugins, Diagnostics> {
    Ok(plugins)
}

#[cfg(feature = "stock")]
fn with_stock(mut plugins: Plugins) -> Result<Plugins, Diagnostics> {
    let stock = [
        &penstock_control::PLUGIN,
        &penstock_documents::PLUGIN,
        &penstock_excel::PLUGIN,
        &penstock_expressions::PLUGIN,
        &penstock_files::PLUGIN,
        &penstock_flat_file::PLUGIN,
        &penstock_fuzzy::PLUGIN,
        &penstock_logs::PLUGIN,
        &penstock_lookup::PLUGIN,
        &penstock_messages::PLUGIN,
        &penstock_network::PLUGIN,
        &penstock_odbc::PLUGIN,
        &penstock_pgp::PLUGIN,
        &penstock_postgres::PLUGIN,
        &penstock_process::PLUGIN,
        &penstock_profile::PLUGIN,
        &penstock_raw_file::PLUGIN,
        &penstock_relational::PLUGIN,
        &penstock_reshape::PLUGIN,
        &penstock_script::PLUGIN,
        &penstock_sftp::PLUGIN,
        &penstock_sql::PLUGIN,
        &penstock_sql_load::PLUGIN,
        &penstock_sqlite::PLUGIN,
        &penstock_transforms::PLUGIN,
        &penstock_xml::PLUGIN,
        &penstock_xmla::PLUGIN,
    ];
    stock.into_iter().try_for_each(|plugin| plugins.link(plugin))?;
    Ok(plugins)
}

/// With the bundles of the user and of the current folder's project.
pub fn load_plugins(options: &PluginOptions) -> Result<Plugins, Diagnostics> {
    options.load_with(|plugins| plugins.load_installed(None))
}

impl PluginOptions {
    /// With the bundles of the user and of the package's project.
    pub fn load_for(&self, package: &Package) -> Result<Plugins, Diagnostics> {
        self.load_with(|plugins| plugins.load_installed(Some(package)))
    }

    /// The stock plugins, those that `installed` adds, and then those that the options name.
    pub fn load_with(
        &self,
        installed: impl FnOnce(&mut Plugins) -> Result<(), Diagnostics>,
    ) -> Result<Plugins, Diagnostics> {
        let mut plugins = Plugins::new();
        if let Some(size) = self.plugin_memory {
            plugins.limit_guest_memory(size.0);
        }
        if let Some(time) = self.plugin_timeout {
            plugins.limit_guest_time(time);
        }
        let mut plugins = with_stock(plugins)?;
        installed(&mut plugins)?;
        self.grants.iter().for_each(|grant| plugins.grant(grant.clone()));
        self.plugins.iter().try_for_each(|path| plugins.load(path))?;
        Ok(plugins)
    }
}
