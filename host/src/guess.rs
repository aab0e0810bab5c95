//! Asking the sources how they would read a file.

use penstock_contract::{Call, Guessed, Reply, expect_reply};
use serde_json::{Map, Value as Json, json};

use crate::diagnostic::{Diagnostic, Diagnostics, Printable, problem};
use crate::execute::PackageRun;
use crate::services::{NodeServices, Reach, World};
use crate::{Component, Plugins, yaml};

/// A guess that is less confident gives way to another source's error.
const SURE: u8 = 90;

/// A source node that reads the file at `path`, as YAML to paste under a node's name. It suits the `given` properties,
/// which the caller then adds.
pub fn guess(plugins: &Plugins, path: &str, given: &[(String, String)]) -> Result<String, Diagnostics> {
    let world = World::at_start(&PackageRun::empty(plugins));
    let mut best: Option<(&Component, Guessed)> = None;
    let mut failure = None;
    for component in plugins.components().filter(|component| component.info.guesses) {
        let services = NodeServices::new(
            &world,
            component.name(),
            Reach::new(component, &world.folder, None, &[path.into()], Vec::new()),
            false,
        );
        let reply =
            component.create(services).and_then(|mut instance| instance.call(Call::Guess(path.into(), given.into())));
        match expect_reply!(reply, Reply::Guessed(guessed) => guessed) {
            Ok(Some(guessed)) if best.as_ref().is_none_or(|(_, best)| guessed.confidence > best.confidence) => {
                best = Some((component, guessed))
            }
            Ok(_) => {}
            Err(error) => failure = failure.or(Some(Diagnostic::from_plugin(*error))),
        }
    }
    let unknown = || {
        problem("guess.unknown", format!("no source recognises the format of {path}")).help(
        "unpack it first, unless it is text in a `.gz` file or delimited text in a `.zip`; for another format, add its plugin",
    )
    };
    // A JSON file that is cut short must not pass for lines of text.
    let best = best.filter(|(_, guessed)| failure.is_none() || guessed.confidence >= SURE);
    let (component, guessed) = best.ok_or_else(|| failure.unwrap_or_else(unknown))?;
    let properties: Json = serde_json::from_str(&guessed.properties).map_err(|error| {
        problem("plugin.contract", format!("`{}` guessed something other than JSON: {error}", component.name()))
    })?;
    let mut node: String = guessed.notes.iter().map(|note| format!("# {}\n", Printable(note))).collect();
    yaml::write_map(
        &mut node,
        &Map::from_iter([("use".into(), json!(component.name())), ("with".into(), properties)]),
        0,
        2,
    );
    Ok(node)
}
