//! Takes the secrets out of a package's values before the page gets them.

use penstock_host::Plugins;
use penstock_host::outline::Outline;
use serde_json::Value as Json;

const MASK: &str = "***";
/// For a property that no schema describes.
const TELLTALES: [&str; 6] = ["pass", "pwd", "secret", "token", "key", "connection_string"];

/// Those that the host has come across, wherever they stand, and any value in a secret's place.
pub fn redact(value: &mut Json, outline: &Outline, plugins: &Plugins) {
    by_value(value, outline);
    by_place(value, plugins);
}

fn by_value(value: &mut Json, outline: &Outline) {
    match value {
        Json::String(text) => *text = outline.mask(text).into(),
        Json::Array(items) => items.iter_mut().for_each(|item| by_value(item, outline)),
        // The page needs `use` to find a form, and it is only a name.
        Json::Object(map) => {
            map.iter_mut().filter(|(key, _)| *key != "use").for_each(|(_, own)| by_value(own, outline))
        }
        _ => {}
    }
}

fn by_place(value: &mut Json, plugins: &Plugins) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| by_place(item, plugins)),
        Json::Object(map) => {
            let name = map.get("use").and_then(Json::as_str).and_then(|name| name.split('@').next());
            let schema =
                plugins.components().find(|own| Some(own.name()) == name).map_or(&Json::Null, |own| own.schema());
            // A merge key may bring in `sensitive` or `use`.
            let is_merged = map.contains_key("<<");
            let is_sensitive = is_merged || map.get("sensitive").is_some_and(|flag| flag != "false");
            for (key, inner) in map {
                match (&**key, &mut *inner) {
                    ("default" | "value", _) if is_sensitive => hide(inner),
                    ("with", Json::Object(properties)) => {
                        for (name, own) in properties {
                            let is_secret = match schema["properties"].get(name) {
                                Some(property) => holds_a_secret(property, schema, 0),
                                None => {
                                    TELLTALES.iter().any(|part| name.to_lowercase().contains(part)) || name == "url"
                                }
                            };
                            if is_secret {
                                hide(own);
                            }
                        }
                    }
                    _ => by_place(inner, plugins),
                }
            }
        }
        _ => {}
    }
}

fn holds_a_secret(schema: &Json, root: &Json, depth: usize) -> bool {
    let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)).filter(|_| depth < 4);
    let mut parts =
        schema.as_object().into_iter().flat_map(|map| map.values()).chain(schema.as_array().into_iter().flatten());
    schema["format"] == "penstock-secret"
        || target.is_some_and(|target| holds_a_secret(target, root, depth + 1))
        || parts.any(|part| holds_a_secret(part, root, depth))
}

/// What only says where a secret is stays.
fn hide(value: &mut Json) {
    match value {
        Json::String(text) => *text = MASK.into(),
        Json::Array(items) => items.iter_mut().for_each(hide),
        Json::Object(map) => {
            let is_alone = map.len() == 1;
            let is_pointer = |key: &str, own: &Json| match key {
                "expr" => own.as_str().is_some_and(|text| !text.contains('"')),
                _ => ["env", "file"].contains(&key),
            };
            map.iter_mut().filter(|(key, own)| !(is_alone && is_pointer(key, own))).for_each(|(_, own)| hide(own));
        }
        _ => {}
    }
}
