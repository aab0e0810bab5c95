//! XPaths that a package writes, with its prefixes and parameters.

use penstock_sdk::{Error, Host, Map, Result};

use super::{Context, Environment, Evaluator, Expr, Meter, Names, Value, Variable, compile};
use crate::tree::{Node, XML_NAMESPACE};

pub struct Queries<'a> {
    pub namespaces: &'a Map<String>,
    pub parameters: &'a Map<String>,
    pub meter: Meter<'a>,
}

impl Queries<'_> {
    pub fn compile(&self, text: &str, property: &[&str]) -> Result<Expr> {
        compile(text, self).map_err(|error| error.property(property))
    }

    pub fn evaluate(&self, expr: &Expr, context: Context) -> Result<Value> {
        Evaluator { environment: self, locals: &[], current: context.node }.evaluate(expr, context)
    }

    /// Before the run, an XPath that an expression makes may still be empty.
    pub fn check(&self, text: &str, property: &[&str]) -> Result<()> {
        if text.is_empty() { Ok(()) } else { self.compile(text, property).map(drop) }
    }

    /// Evaluates the property `xpath`. Finding nothing because of a namespace is common, and is pointed out.
    pub fn search(&self, text: &str, root: &Node, fail_if_none: bool, host: &Host) -> Result<Value> {
        let value = self.evaluate(&self.compile(text, &["xpath"])?, Context::of(root));
        let value = value.map_err(|error| error.property(["xpath"]))?;
        if !matches!(&value, Value::Nodes(nodes) if nodes.is_empty()) {
            return Ok(value);
        }
        let message = format!("the XPath selects nothing in {}", root.tree.origin);
        let is_unnamed = |top: &Node| !top.uri().is_empty() && !self.namespaces.values().any(|uri| uri == top.uri());
        let hint = root.elements().find(is_unnamed).map(|top| {
            format!("its elements are in `{}`: give that a prefix in `namespaces`, and use it in the XPath", top.uri())
        });
        if fail_if_none {
            let error = Error::new("xml.no_match", message).value(text).property(["xpath"]);
            return Err(hint.into_iter().fold(error, Error::help));
        }
        hint.into_iter().for_each(|hint| host.warn(format!("{message}; {hint}")));
        Ok(value)
    }
}

impl Names for Queries<'_> {
    fn namespace(&self, prefix: &str) -> Option<&str> {
        if prefix == "xml" { Some(XML_NAMESPACE) } else { self.namespaces.get(prefix).map(String::as_str) }
    }

    fn variable(&self, name: &str) -> Option<Variable> {
        self.parameters.get_index_of(name).map(Variable::Global)
    }
}

impl Environment for Queries<'_> {
    fn meter(&self) -> &Meter<'_> {
        &self.meter
    }

    fn global(&self, index: usize) -> Result<Value> {
        Ok(self.parameters[index].as_str().into())
    }
}
