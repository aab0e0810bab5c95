//! What the page is told of a package and of the components that it can use.

use penstock_host::{Diagnostic, Package, Plugins};
use serde_json::{Value as Json, json};

use crate::document::{Document, redact};
use crate::live::problem_json;
use crate::picture::Figure;
use crate::project::{File, version};
use crate::{Answer, Settings};

/// A file that is not YAML has only its problems, and so has one that is `on_trial`.
pub fn package(file: &File, plugins: &Plugins, settings: &dyn Settings, is_online: bool, on_trial: bool) -> Json {
    let outline = Package::parse(&file.path, file.text.as_bytes())
        .and_then(|own| settings.bind(&own, plugins).outline(!is_online));
    let document = Document::parse(&file.text).ok();
    let located = |problem: &Diagnostic| {
        let own =
            problem.location.as_ref().filter(|at| at.to_string().starts_with(&format!("{}:", file.path.display())));
        let mut json = problem_json(problem);
        json["keys"] = json!(own.zip(document.as_ref()).map(|(at, document)| document.keys_at(at.line(), at.column())));
        json
    };
    let problems: Vec<Json> = match &outline {
        Ok(outline) => outline.problems.iter().map(located).collect(),
        Err(problems) => problems.iter().map(located).collect(),
    };
    let mut view = json!({"version": version(&file.text), "problems": problems});
    if let (Ok(outline), Some(document), false) = (outline, &document, on_trial) {
        view["picture"] = json!(Figure::of(&outline.root, plugins));
        view["parameters"] = json!(outline.parameters);
        view["document"] = document.json();
        redact(&mut view["document"], &outline, plugins);
    }
    view
}

/// With the schema of the host's own keys.
pub fn components(plugins: &Plugins) -> Answer {
    let component = |own: &penstock_host::Component| {
        let (name, kind, description) = (own.name(), own.kind(), own.description());
        json!({"name": name, "kind": kind, "description": description, "inputs": own.inputs(), "schema": own.schema()})
    };
    let structure: Json = serde_json::from_str(&Plugins::new().package_schema()).map_err(|error| error.to_string())?;
    Ok(json!({"components": plugins.components().map(component).collect::<Json>(), "structure": structure}))
}
