//! Values given to a package from outside, by the property paths of SSIS.

use std::path::Path;

use crate::expression::bare;
use crate::xml::Element;

/// The tag under which a value from outside joins the element that it is for, beside its property expressions.
pub const GIVEN: &str = "GivenValue";

/// A value for a property, such as `\Package\Load.Variables[User::batch].Value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    path: String,
    pub(crate) value: String,
    /// The names below the package.
    containers: Vec<String>,
    /// Each collection on the way, with the name of its member.
    members: Vec<(String, String)>,
    property: String,
    /// It is from a file that serves other packages too.
    pub(crate) is_optional: bool,
}

impl Setting {
    pub fn new(path: &str, value: &str) -> Result<Self, String> {
        let flawed = || format!(r"`{path}` is not a property path such as \Package.Variables[User::x].Value");
        let mut steps = steps(path.trim()).into_iter();
        if !steps.next().is_some_and(|(_, first)| first.eq_ignore_ascii_case("package")) {
            return Err(flawed());
        }
        let (mut containers, mut members, mut property) = (Vec::new(), Vec::new(), None);
        for (mark, step) in steps {
            match (mark, step.strip_suffix(']').and_then(|step| step.split_once('['))) {
                ('\\', _) => containers.push(step.to_owned()),
                (_, Some((collection, name))) if collection.eq_ignore_ascii_case("properties") => {
                    property = Some(name.into())
                }
                (_, Some((collection, name))) => members.push((collection.to_lowercase(), name.into())),
                _ if step.eq_ignore_ascii_case("ForEachEnumerator") => {
                    members.push((step.to_lowercase(), String::new()))
                }
                _ => property = Some(step.to_owned()),
            }
        }
        let is_variable =
            members.last().is_some_and(|(collection, _)| ["variables", "parameters"].contains(&&**collection));
        let property = property.or(is_variable.then(|| "Value".into())).ok_or_else(flawed)?;
        Ok(Self { path: path.into(), value: value.into(), containers, members, property, is_optional: false })
    }

    /// Those of a `.dtsConfig` file.
    pub fn read(file: &Path) -> Result<Vec<Self>, String> {
        let flawed = |why: String| format!("the configuration {}: {why}", file.display());
        let root = Element::open(file).map_err(flawed)?;
        if root.tag != "DTSConfiguration" {
            return Err(flawed(format!("its root is `{}`, and not `DTSConfiguration`", root.tag)));
        }
        root.all("Configuration")
            .map(|entry| Self::new(entry.str("Path"), entry.str("ConfiguredValue")).map_err(flawed))
            .collect()
    }

    /// A package that has no place for it then only warns.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Gives the value to what it names in a package or a project. False if that has no such thing.
    pub(crate) fn apply(&self, root: &mut Element) -> bool {
        let in_container =
            |owner, name: &String| member(owner, &["Executable"], &|task| task.name().eq_ignore_ascii_case(name));
        let in_collection = |owner, (collection, name): &(String, String)| {
            let is_named = |element: &Element| {
                let is_id =
                    element.str("DTSID").trim_matches(['{', '}']).eq_ignore_ascii_case(name.trim_matches(['{', '}']));
                is_id || element.name().eq_ignore_ascii_case(name) || element.str("EventName") == name
            };
            let is_variable = |variable: &Element| {
                let namespace = variable.get("Namespace").unwrap_or("$Package");
                variable.name() == bare(name) && name.split_once("::").is_none_or(|(own, _)| own == namespace)
            };
            match &**collection {
                "variables" | "parameters" => member(owner, &["Variable", "PackageParameter"], &is_variable),
                "connections" => member(owner, &["ConnectionManager"], &is_named),
                "eventhandlers" => member(owner, &["EventHandler"], &is_named),
                "logproviders" => member(owner, &["LogProvider"], &is_named),
                "foreachenumerator" => member(owner, &["ForEachEnumerator"], &|_| true),
                _ => None,
            }
        };
        let owner = self.containers.iter().try_fold(root, in_container);
        let Some(owner) = owner.and_then(|owner| self.members.iter().try_fold(owner, in_collection)) else {
            return false;
        };
        owner.children.retain(|child| child.tag != GIVEN || !child.str("Name").eq_ignore_ascii_case(&self.property));
        owner.children.push(Element { text: self.value.clone(), ..Element::new(GIVEN, &[("Name", &self.property)]) });
        true
    }
}

/// The parts of a path, each with the `\` or `.` before it. Within brackets these are part of a name.
fn steps(path: &str) -> Vec<(char, &str)> {
    let mut depth = 0;
    let is_mark = |character: char| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0 && matches!(character, '\\' | '.')
    };
    let marks: Vec<usize> = path.match_indices(is_mark).map(|(at, _)| at).chain([path.len()]).collect();
    let first = (marks[0] > 0).then(|| ('\\', &path[..marks[0]]));
    first
        .into_iter()
        .chain(marks.windows(2).map(|pair| (path.as_bytes()[pair[0]].into(), &path[pair[0] + 1..pair[1]])))
        .collect()
}

fn member<'a>(owner: &'a mut Element, tags: &[&str], is_it: &dyn Fn(&Element) -> bool) -> Option<&'a mut Element> {
    let members = |child: &'a mut Element| match tags.iter().any(|tag| child.tag.strip_suffix('s') == Some(tag)) {
        true => &mut child.children[..],
        false => std::slice::from_mut(child),
    };
    owner.children.iter_mut().flat_map(members).find(|member| tags.contains(&&*member.tag) && is_it(member))
}
