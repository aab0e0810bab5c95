//! `penstock plugin show`.

use penstock_host::Component;
use penstock_host::columns::nearest;

use crate::exit::{Exit, Refusal};
use crate::loading::{PluginOptions, load_plugins};
use crate::print;

const INTRODUCTION: &str = "\
# Component reference

Made by `penstock plugin show` from what the components declare. Any value may be `{expr: …}` unless it says otherwise.

";

pub fn show(name: Option<&str>, options: &PluginOptions) -> Result<Exit, Refusal> {
    let plugins = load_plugins(options)?;
    let Some(name) = name.and_then(|name| name.split('@').next()) else {
        let manuals: Vec<String> = plugins.components().map(Component::manual).collect();
        return Ok(print(format!("{INTRODUCTION}{}", manuals.join("\n"))));
    };
    let found = plugins.components().find(|component| component.name() == name).ok_or_else(|| {
        let near = nearest(name, plugins.components().map(Component::name));
        let help = near
            .map_or("`penstock plugin list` shows those there are".into(), |near| format!("did you mean `{near}`?"));
        Refusal::new(Exit::NotFound, "component.unknown", format!("there is no component `{name}`"), Some(&help))
    })?;
    Ok(print(found.manual()))
}
