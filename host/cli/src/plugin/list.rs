//! `penstock plugin list`.

use penstock_host::Component;
use serde_json::json;

use super::bundles::{list_installed, print_json, printable};
use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, load_plugins};
use crate::{print, say};

pub fn list(options: &PluginOptions, bundles: bool, json: bool) -> Result<Exit, Refusal> {
    if bundles {
        return list_installed(json);
    }
    let plugins = load_plugins(options)?;
    for mut problem in plugins.unusable().cloned() {
        problem.is_warning = true;
        say(format_args!("{problem}\n"));
    }
    if json {
        let object = |c: &Component| {
            json!({
                "name": c.name(),
                "kind": c.kind(),
                "runtime": c.runtime().to_string(),
                "version": c.version(),
                "description": c.description(),
                "bundle": c.bundle().map(|(name, version)| json!({"name": name, "version": version})),
            })
        };
        return Ok(print_json(&plugins.components().map(object).collect()));
    }
    let width = plugins.components().map(|component| component.name().len()).max().unwrap_or(0);
    let line = |c: &Component| {
        let bundle = c.bundle().map(|(name, version)| format!(" ({name} {version})")).unwrap_or_default();
        format!("{:width$}  {:12}  {:6}  {}{bundle}\n", c.name(), c.kind(), c.runtime(), printable(c.description()))
    };
    Ok(print(plugins.components().map(line).collect::<String>()))
}
