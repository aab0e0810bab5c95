//! Gathers the declarations of a stylesheet and of those that it includes and imports.

use std::collections::HashMap;
use std::ops::Range;

use penstock_sdk::{Map, Result};

use super::format_number::Symbols;
use super::instruction::{Compiler, Routine};
use super::output::Output;
use super::syntax::{Site, check, content, xslt_name};
use super::{XSLT_NAMESPACE, invalid, unsupported};
use crate::document::{Follow, Text};
use crate::tree::{Kind, Name, Node, past_limit, words};
use crate::xpath::{Expr, Pattern, Test};

pub struct Rule {
    pub pattern: Pattern,
    pub mode: String,
    pub routine: usize,
    /// The precedences of what its stylesheet imports. Its own is the end.
    pub imported: Range<usize>,
    priority: f64,
}

pub struct Global {
    pub name: String,
    pub is_parameter: bool,
    pub routine: Routine,
}

#[derive(Default)]
pub struct Stylesheet {
    pub routines: Vec<Routine>,
    /// For each mode, the best rule first.
    pub rules: HashMap<String, Vec<Rule>>,
    pub named: HashMap<String, usize>,
    pub attribute_sets: HashMap<String, Vec<usize>>,
    pub globals: Vec<Global>,
    pub keys: Map<Vec<(Vec<Pattern>, Expr)>>,
    pub symbols: HashMap<String, Symbols>,
    pub output: Output,
    /// Its own files, for `document('')`.
    pub modules: Vec<Node>,
    /// Tests with their precedence, and whether the elements that pass lose their blank text.
    spaces: Vec<(usize, Test, bool)>,
}

/// Top-level elements, from the lowest precedence to the highest, each with [`Rule::imported`].
struct Gathered<'a> {
    follow: Follow<'a>,
    declarations: Vec<(Node, Range<usize>)>,
    modules: Vec<Node>,
    precedence: usize,
}

impl Gathered<'_> {
    fn import(&mut self, text: &Text) -> Result<()> {
        let (first, mut own) = (self.precedence, Vec::new());
        self.include(text, &mut own)?;
        self.declarations.extend(own.into_iter().map(|element| (element, first..self.precedence)));
        self.precedence += 1;
        Ok(())
    }

    fn include(&mut self, text: &Text, own: &mut Vec<Node>) -> Result<()> {
        const MAX_MODULES: usize = 64;
        if self.modules.len() == MAX_MODULES {
            let message = format!("there are more than {MAX_MODULES} includes and imports, or they form a circle");
            return Err(past_limit(message).file(&text.origin));
        }
        let root = text.parse()?;
        let top = root.elements().next().expect("a parsed document has an element");
        self.modules.push(root);
        let is_whole = matches!(xslt_name(&top), Some("stylesheet" | "transform"));
        match top.attribute_in(if is_whole { "" } else { XSLT_NAMESPACE }, "version") {
            None => {
                return Err(
                    top.locate(invalid(format!("this is not a stylesheet of {XSLT_NAMESPACE} with a `version`")))
                );
            }
            Some(version) if version.trim().parse() != Ok(1.0) => {
                let help = "if the stylesheet uses only XSLT 1.0, say version=\"1.0\"";
                return Err(top.locate(unsupported(&format!("XSLT {version}")).help(help)));
            }
            Some(_) if !is_whole => {
                own.push(top);
                return Ok(());
            }
            Some(_) => check(&top).map_err(|error| top.locate(error))?,
        }
        for child in content(&top) {
            let locate = |error| child.locate(error);
            match xslt_name(&child) {
                Some(name @ ("import" | "include")) => {
                    let reference = Site::without_variables(&child).required("href").map_err(locate)?;
                    let other = (self.follow)(&reference, &text.origin).map_err(locate)?;
                    if name == "import" { self.import(&other) } else { self.include(&other, own) }?;
                }
                Some(_) => {
                    check(&child).map_err(locate)?;
                    own.push(child);
                }
                None if child.uri().is_empty() => return Err(locate(invalid("this belongs in a template"))),
                None => {}
            }
        }
        Ok(())
    }
}

impl Stylesheet {
    pub fn compile(text: &Text, follow: Follow) -> Result<Self> {
        let mut gathered = Gathered { follow, declarations: Vec::new(), modules: Vec::new(), precedence: 0 };
        gathered.import(text)?;
        let Gathered { declarations, modules, .. } = gathered;
        let mut sheet = Self { modules, ..Self::default() };

        let variables = winners(&declarations, &["variable", "param"])?;
        let names: Vec<_> = variables.iter().map(|(name, _)| name.clone()).collect();
        for (name, element) in variables {
            let routine = Compiler::routine(&element, &names)?;
            sheet.globals.push(Global { name, is_parameter: element.local() == "param", routine });
        }
        winners(&declarations, &["template"])?;
        for (element, imported) in &declarations {
            if matches!(xslt_name(element), None | Some("template" | "attribute-set")) {
                sheet.routines.push(Compiler::routine(element, &names)?);
            }
            let site = Site { element, globals: &names, locals: &[] };
            sheet.declare(site, imported).map_err(|error| element.locate(error))?;
        }
        for rules in sheet.rules.values_mut() {
            rules.sort_by(|a, b| a.imported.end.cmp(&b.imported.end).then(a.priority.total_cmp(&b.priority)));
            rules.reverse();
        }
        sheet.spaces.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.priority().total_cmp(&b.1.priority())));
        Ok(sheet)
    }

    /// Notes a declaration, whose routine, if it has one, is the last.
    fn declare(&mut self, site: Site, imported: &Range<usize>) -> Result<()> {
        let (element, routine) = (site.element, self.routines.len().saturating_sub(1));
        match xslt_name(element) {
            None => self.add_rules(Pattern::compile("/", &site)?, "", None, imported),
            Some("template") => {
                let priority = element.attribute("priority").map(|text| text.trim().parse()).transpose();
                let priority = priority.map_err(|_| invalid("`priority` must be a number"))?;
                let patterns = site.patterns("match")?;
                if patterns.is_none() || element.attribute("name").is_some() {
                    self.named.insert(site.name()?, routine);
                }
                self.add_rules(patterns.unwrap_or_default(), &site.optional_name("mode")?, priority, imported);
            }
            Some("attribute-set") => self.attribute_sets.entry(site.name()?).or_default().push(routine),
            Some("key") => {
                let definition = (Pattern::compile(&site.required("match")?, &site)?, site.expr("use")?);
                self.keys.entry(site.name()?).or_default().push(definition);
            }
            Some("decimal-format") => drop(self.symbols.insert(site.optional_name("name")?, Symbols::read(element)?)),
            Some("output") => self.output.add(site)?,
            Some(name @ ("strip-space" | "preserve-space")) => {
                for test in words(&site.required("elements")?) {
                    self.spaces.push((imported.end, Test::named(Kind::Element, test, &site)?, name == "strip-space"));
                }
            }
            Some("variable" | "param") => {}
            Some(name) => return Err(invalid(format!("xsl:{name} belongs in a template"))),
        }
        Ok(())
    }

    fn add_rules(&mut self, patterns: Vec<Pattern>, mode: &str, priority: Option<f64>, imported: &Range<usize>) {
        for pattern in patterns {
            let (priority, routine) = (priority.unwrap_or(pattern.priority()), self.routines.len() - 1);
            let rule = Rule { pattern, mode: mode.into(), routine, imported: imported.clone(), priority };
            self.rules.entry(mode.into()).or_default().push(rule);
        }
    }

    pub fn strips(&self, name: &Name) -> bool {
        let allows = |wanted: &Option<String>, found: &str| wanted.as_ref().is_none_or(|wanted| wanted == found);
        let best =
            self.spaces.iter().rfind(|(_, test, _)| allows(&test.local, &name.local) && allows(&test.uri, &name.uri));
        best.is_some_and(|(_, _, strips)| *strips)
    }
}

/// For each name that elements of these kinds have, the one of the highest precedence.
fn winners(declarations: &[(Node, Range<usize>)], kinds: &[&str]) -> Result<Vec<(String, Node)>> {
    let mut found = Map::new();
    for (element, imported) in declarations {
        if xslt_name(element).is_some_and(|kind| kinds.contains(&kind)) && element.attribute("match").is_none() {
            let name = Site::without_variables(element).name().map_err(|error| element.locate(error))?;
            if found.insert(name.clone(), (element.clone(), imported.end)).is_some_and(|old| old.1 == imported.end) {
                return Err(element.locate(invalid(format!("`{name}` is declared twice"))));
            }
        }
    }
    Ok(found.into_iter().map(|(name, (element, _))| (name, element)).collect())
}
