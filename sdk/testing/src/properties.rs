//! The one thing that the host rewrites in a component's properties: lengths of time become milliseconds.

use penstock_sdk::serde_json::Value as Json;

pub fn read_times(value: &mut Json, schema: &Json) -> Result<(), String> {
    let mut choices = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    if let Some(time) = choices.clone().find(|choice| choice["format"] == "penstock-duration") {
        return read_times(value, time);
    }
    choices.try_for_each(|choice| read_times(value, choice))?;
    match value {
        Json::Array(items) => items.iter_mut().try_for_each(|item| read_times(item, &schema["items"])),
        Json::Object(entries) => entries.iter_mut().try_for_each(|(key, value)| {
            read_times(value, schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]))
        }),
        Json::String(_) | Json::Number(_) if schema["format"] == "penstock-duration" => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
            let time = humantime::parse_duration(&format!("{text}{unit}"));
            *value =
                (time.map_err(|error| format!("`{text}` is no length of time: {error}"))?.as_millis() as u64).into();
            Ok(())
        }
        _ => Ok(()),
    }
}
