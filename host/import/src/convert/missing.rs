//! The database connections that a package refers to, and that neither it nor its project has.

use std::collections::BTreeMap;

use crate::xml::Element;

/// The attribute that tells such a connection.
pub const MARK: &str = "IsMissing";

/// A connection manager for each. A flat file's cannot be made up, as only that has its layout.
pub fn connections(root: &Element, project: Option<&Element>) -> Vec<Element> {
    let known: Vec<&Element> =
        project.into_iter().chain([root]).flat_map(|owner| owner.all("ConnectionManager")).collect();
    let mut missing = BTreeMap::<&str, &str>::new();
    for element in root.descendants() {
        let reference = match &*element.tag {
            "SqlTaskData" => element.str("Connection"),
            "LogProvider" if element.str("CreationName").contains("SQLServer") => element.str("ConfigString"),
            "connection" if ["OleDbConnection", "IDbConnection"].contains(&element.name()) => {
                element.str("connectionManagerID")
            }
            _ => continue,
        };
        let id = reference.trim_end_matches(":external").trim_end_matches(":invalid");
        let name =
            element.str("connectionManagerRefId").split_once('[').map_or("", |(_, name)| name.trim_end_matches(']'));
        let is_it = |own: &&Element| own.str("DTSID").eq_ignore_ascii_case(id) || own.name() == name;
        if id.starts_with('{') && !known.iter().any(is_it) {
            let own = missing.entry(id).or_default();
            *own = (*own).max(name);
        }
    }
    let manager = |(id, name): (&str, &str)| {
        let unnamed = format!("connection {}", id.trim_matches(['{', '}']).split('-').next().unwrap_or(""));
        let attributes = [
            ("DTSID", id),
            ("ObjectName", if name.is_empty() { &unnamed } else { name }),
            ("CreationName", "OLEDB"),
            (MARK, "1"),
        ];
        Element::new("ConnectionManager", &attributes)
    };
    missing.into_iter().map(manager).collect()
}
