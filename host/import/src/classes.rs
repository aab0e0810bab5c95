//! What a task, component or enumerator is, whichever version of SSIS named it.

use crate::xml::Element;

/// Each line has a class's name since 2014, its name in the toolbox, and its earlier ids.
const KNOWN: &str = include_str!("classes.tsv");
const MICROSOFT: [&str; 6] = ["Microsoft.", "DTS.", "SSIS.", "DTSAdapter.", "DTSTransform.", "STOCK:"];

pub struct Class {
    /// As the package has it, without an assembly's version and key.
    pub written: String,
    /// For one of Microsoft's, its name since 2014 without the `Microsoft.`, in lower case. Otherwise empty.
    pub stock: String,
}

fn known() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    KNOWN.lines().filter_map(|line| {
        let (name, rest) = line.split_once('\t')?;
        rest.split_once('\t').map(|(title, ids)| (name, title, ids))
    })
}

impl Class {
    pub fn of(element: &Element) -> Self {
        let ids = ["UserComponentTypeName", "componentClassID", "ExecutableType", "CreationName"];
        let mut class = Self::named(ids.iter().map(|name| element.str(name)).find(|id| !id.is_empty()).unwrap_or(""));
        if class.stock.is_empty() && class.written.starts_with('{') {
            class.stock = by_its_parts(element);
        }
        class
    }

    pub fn named(id: &str) -> Self {
        let written = id.split(',').next().unwrap_or(id).trim();
        let bare = written.trim_matches(['{', '}']);
        let listed = known().find(|(_, _, ids)| ids.split(' ').any(|own| own.eq_ignore_ascii_case(bare)));
        let stock = match listed {
            Some((name, ..)) => name,
            None if MICROSOFT.iter().any(|prefix| written.starts_with(prefix)) && !written.contains(".Samples.") => {
                written.rsplit(['.', ':']).find(|part| part.parse::<u32>().is_err()).unwrap_or("")
            }
            None => "",
        };
        Self { written: written.into(), stock: stock.to_lowercase() }
    }

    /// Whether a plugin or a mapping file means this class.
    pub fn is(&self, claimed: &str) -> bool {
        let claimed = Self::named(claimed);
        claimed.written.eq_ignore_ascii_case(&self.written) || !self.stock.is_empty() && claimed.stock == self.stock
    }

    /// For reports: the same in every version.
    pub fn title(&self) -> String {
        if let Some((_, title, _)) = known().find(|(name, ..)| name.eq_ignore_ascii_case(&self.stock)) {
            return title.into();
        }
        let name = self.written.rsplit(['.', ':']).find(|part| part.eq_ignore_ascii_case(&self.stock));
        match (&*self.stock, name) {
            ("scriptcomponenthost", _) => "Script Component".into(),
            ("exec80packagetask", _) => "DTS 2000 Package Task".into(),
            ("foreachloop", _) => "Foreach Loop".into(),
            ("forloop", _) => "For Loop".into(),
            ("sequence", _) => "Sequence".into(),
            (_, Some(name)) => spaced(name),
            _ => self.written.clone(),
        }
    }
}

/// Each version has GUIDs of its own, and no list of them is complete. Microsoft's components also name themselves.
fn by_its_parts(element: &Element) -> String {
    if element.data().tag == "pipeline" {
        return "pipeline".into();
    }
    let mut contact = element.str("contactInfo").split(';');
    let own = contact.next().unwrap_or("").trim_end_matches(" Transformation");
    let is_microsoft = contact.any(|part| part.trim() == "Microsoft Corporation");
    let listed = known().find(|(_, title, _)| is_microsoft && title.eq_ignore_ascii_case(own));
    listed.map_or_else(String::new, |(name, ..)| name.to_lowercase())
}

/// `ExecuteSQLTask` as `Execute SQL Task`.
fn spaced(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let starts_word = |at: usize| {
        let is_before_small = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        at > 0 && letters[at].is_uppercase() && (letters[at - 1].is_lowercase() || is_before_small)
    };
    (0..letters.len()).flat_map(|at| starts_word(at).then_some(' ').into_iter().chain([letters[at]])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_has_the_same_class() {
        for id in ["{D23FD76B-F51D-420F-BBCB-19CBF6AC1AB4}", "DTSAdapter.FlatFileSource.3", "Microsoft.FlatFileSource"]
        {
            assert_eq!(Class::named(id).title(), "Flat File Source");
        }
        let task = Class::named("Microsoft.SqlServer.Dts.Tasks.ExecuteSQLTask.ExecuteSQLTask, SQLTask, Version=9.0");
        assert!(task.is("Microsoft.ExecuteSQLTask") && !task.is("Acme.ExecuteSQLTask"));
        assert_eq!(task.title(), "Execute SQL Task");
    }
}
