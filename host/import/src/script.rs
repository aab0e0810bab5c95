//! The source of a C#, Visual Basic or ActiveX script.

use std::sync::LazyLock;

use regex::Regex;

use crate::paths::file_name;
use crate::xml::Element;

pub struct Script {
    /// The same for each copy of the script.
    pub id: String,
    pub language: &'static str,
    /// What its author wrote: each file's name and text.
    pub files: Vec<(String, String)>,
    pub variables: Vec<String>,
}

/// The designer writes these.
const GENERATED: [&str; 5] =
    ["assemblyinfo", ".designer.", "bufferwrapper", "componentwrapper", "scriptcomponentwrapper"];
const CODE: [&str; 3] = [".cs", ".vb", ".vsaitem"];

/// Each copy gets a project name of its own, which stands in its code.
static PROJECT_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(ST|SC|ScriptTask|ScriptComponent)_[0-9a-f]{32}").expect("it is a pattern"));

impl Script {
    /// That of a task or a component.
    pub fn of(owner: &Element) -> Self {
        let holder = if owner.tag == "component" { owner } else { owner.data() };
        let mut files: Vec<(String, String)> = match holder.get("ScriptText") {
            Some(text) if holder.str("Language").contains("JScript") => vec![("script.js".into(), text.into())],
            Some(text) => vec![("script.vbs".into(), text.into())],
            None => items(holder)
                .into_iter()
                .filter(|(name, _)| is_authored(name))
                .map(|(name, text)| (safe(name), text.into()))
                .collect(),
        };
        files.sort();
        let is_code = |line: &&str| {
            !["//", "'", "/*", "*", "#region", "#endregion", "#Region", "#End Region"]
                .iter()
                .any(|start| line.trim().starts_with(start))
        };
        let code: Vec<&str> = files.iter().flat_map(|(_, text)| text.lines()).filter(is_code).collect();
        // One that is saved only in compiled form has nothing to be compared by.
        let code = if code.is_empty() { format!("{}{}", owner.str("DTSID"), owner.id()) } else { code.join("\n") };
        let language = match files.first().and_then(|(name, _)| name.rsplit('.').next()) {
            Some("cs") => "C#",
            Some("vbs" | "js") => "ActiveX",
            Some(_) => "Visual Basic",
            None => "compiled or empty",
        };
        let listed =
            ["ReadOnlyVariables", "ReadWriteVariables"].into_iter().flat_map(|name| holder.str(name).split(','));
        let variables = listed.map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
        Self { id: crate::sql::id(&PROJECT_NAME.replace_all(&code, "")), language, files, variables }
    }
}

/// A component lists each file's name, since 2012 its encoding, and then its text.
fn items(holder: &Element) -> Vec<(&str, &str)> {
    let Some(array) = holder.holder("SourceCode") else {
        return holder.all("ProjectItem").map(|item| (item.str("Name"), item.text.as_str())).collect();
    };
    let is_encoding = |text: &&str| ["UTF8", "UTF16LE", "UTF16BE", "Unicode", "ASCII"].contains(text);
    let texts: Vec<&str> =
        array.all("arrayElement").map(|item| item.text.as_str()).filter(|text| !is_encoding(text)).collect();
    texts.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
}

fn is_authored(name: &str) -> bool {
    let name = name.to_lowercase();
    CODE.iter().any(|end| name.ends_with(end)) && !GENERATED.iter().any(|part| name.contains(part))
}

fn safe(name: &str) -> String {
    crate::output::safe_name(&file_name(name).replace(".vsaitem", ".vb"))
}
