//! What a package's author wrote about it.

use std::collections::HashMap;

use crate::secrets::masked;
use crate::xml::{self, Element};

/// The designer's own descriptions of components start so, or go on to an example.
const STOCK_STARTS: [&str; 17] = [
    "Extracts data from",
    "Loads data into",
    "Writes data to",
    "Writes log entries",
    "Writes raw data",
    "Reads raw data",
    "Creates and populates",
    "Creates a sample",
    "Combines rows from",
    "Counts the rows",
    "Looks up values in a reference",
    "Combine two sorted data flows",
    "Updates column values using",
    "Azure Blob Download Task",
    "Azure Blob Upload Task",
    "Adds audit information",
    "Updates a slowly changing",
];

/// Its description, unless that says no more than what it is.
pub fn description(element: &Element, title: &str) -> Option<String> {
    let text = element.str("Description").trim();
    let gist = |text: &str| {
        let words = text.split_whitespace().map(str::to_lowercase);
        words.filter(|word| !["task", "container", "transformation"].contains(&&**word)).collect::<String>()
    };
    let contact = element.get("contactInfo").unwrap_or(element.str("TaskContact")).split(';').next().unwrap_or("");
    let is_stock = STOCK_STARTS.iter().any(|start| text.starts_with(start))
        || element.tag == "component" && text.contains(" For example, ");
    (!is_stock && !["", title, element.name(), contact].iter().any(|other| gist(other) == gist(text)))
        .then(|| masked(text))
}

/// The texts on the design surface, by the id of their container in lower case.
pub fn annotations(root: &Element) -> HashMap<String, Vec<String>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    let mut add = |owner: &str, text: &str| found.entry(owner.to_lowercase()).or_default().push(masked(text));
    let layout = root.str("DesignTimeProperties");
    if let Some(layout) = layout.contains("<AnnotationLayout").then(|| xml::parse(layout).ok()).flatten() {
        let notes = layout.descendants().filter(|note| note.tag == "AnnotationLayout");
        notes.for_each(|note| add(note.str("ParentId"), note.str("Text")));
    }
    // Before 2012 each diagram is a document within a document within a variable.
    for variable in
        root.all("PackageVariable").filter(|variable| variable.str("PackageVariableValue").contains("MSDDS.Text"))
    {
        let diagram = xml::parse(variable.str("PackageVariableValue")).unwrap_or_default();
        for layout in
            diagram.descendants().filter(|own| own.tag == "Layout").filter_map(|own| xml::parse(&own.text).ok())
        {
            for control in layout.descendants().filter(|own| own.str("controlprogid").starts_with("MSDDS.Text")) {
                let texts = control.descendants().filter(|own| own.tag == "property" && own.name() == "Text");
                texts.for_each(|text| add(variable.name(), text.str("value")));
            }
        }
    }
    found
}
