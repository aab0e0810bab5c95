//! Reads the attributes of a stylesheet's elements.

use penstock_sdk::Result;

use super::{XSLT_NAMESPACE, invalid, unsupported};
use crate::tree::{Kind, Node, XML_NAMESPACE, resolve};
use crate::xpath::{self, Expr, Names, Pattern, Variable};

/// The name of an XSLT element.
pub fn xslt_name(node: &Node) -> Option<&str> {
    (node.is_element() && node.uri() == XSLT_NAMESPACE).then(|| node.local())
}

/// The children that mean something.
pub fn content(element: &Node) -> Vec<Node> {
    let space = element.ancestors_and_self().find_map(|above| above.attribute_in(XML_NAMESPACE, "space"));
    let keeps_blanks = space.is_some_and(|space| space == "preserve");
    let holds_only_elements =
        |name| ["stylesheet", "transform", "choose", "apply-templates", "call-template"].contains(&name);
    let keeps_blanks = keeps_blanks && !xslt_name(element).is_some_and(holds_only_elements);
    let matters =
        |child: &Node| child.is_element() || (child.kind() == Kind::Text && (keeps_blanks || !child.is_blank()));
    element.children().filter(matters).collect()
}

/// Refuses an XSLT element, or an attribute of one, that is not implemented.
pub fn check(element: &Node) -> Result<()> {
    let name = element.local();
    let known = match name {
        "stylesheet" | "transform" => "id version exclude-result-prefixes extension-element-prefixes",
        "import" | "include" => "href",
        "strip-space" | "preserve-space" => "elements",
        "output" => {
            "method version encoding omit-xml-declaration standalone doctype-public doctype-system \
             cdata-section-elements indent media-type"
        }
        "key" => "name match use",
        "decimal-format" => {
            "name decimal-separator grouping-separator infinity minus-sign NaN percent per-mille zero-digit digit \
             pattern-separator"
        }
        "attribute-set" => "name use-attribute-sets",
        "variable" | "param" | "with-param" => "name select",
        "template" => "match name priority mode",
        "apply-templates" => "select mode",
        "call-template" | "processing-instruction" => "name",
        "for-each" | "copy-of" => "select",
        "sort" => "select data-type order",
        "if" | "when" => "test",
        "value-of" => "select disable-output-escaping",
        "text" => "disable-output-escaping",
        "element" => "name namespace use-attribute-sets",
        "attribute" => "name namespace",
        "copy" => "use-attribute-sets",
        "number" => "level count from value format grouping-separator grouping-size",
        "message" => "terminate",
        "apply-imports" | "choose" | "otherwise" | "comment" | "fallback" => "",
        _ => return Err(unsupported(&format!("xsl:{name}"))),
    };
    match element.attributes().find(|it| it.uri().is_empty() && !known.split(' ').any(|known| known == it.local())) {
        Some(other) => Err(unsupported(&format!("`{}` on xsl:{name}", other.local()))),
        None => Ok(()),
    }
}

/// An attribute value template: the pieces to join.
pub type Pieces = Vec<Expr>;

/// An element, with the variables that its expressions can see.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub element: &'a Node,
    pub globals: &'a [String],
    pub locals: &'a [(String, usize)],
}

impl Names for Site<'_> {
    fn namespace(&self, prefix: &str) -> Option<&str> {
        resolve(self.element.scope(), prefix)
    }

    fn variable(&self, name: &str) -> Option<Variable> {
        let local = self.locals.iter().rfind(|(known, _)| known == name).map(|(_, slot)| Variable::Local(*slot));
        local.or_else(|| self.globals.iter().position(|known| known == name).map(Variable::Global))
    }

    fn stylesheet(&self) -> Option<&str> {
        Some(&self.element.tree.origin)
    }
}

impl<'a> Site<'a> {
    pub fn without_variables(element: &'a Node) -> Self {
        Self { element, globals: &[], locals: &[] }
    }

    pub fn required(&self, attribute: &str) -> Result<String> {
        let missing = || invalid(format!("xsl:{} needs `{attribute}`", self.element.local()));
        self.element.attribute(attribute).ok_or_else(missing)
    }

    fn optional<T>(&self, attribute: &str, read: impl FnOnce(&str, &dyn Names) -> Result<T>) -> Result<Option<T>> {
        self.element.attribute(attribute).map(|text| read(&text, self)).transpose()
    }

    pub fn expr(&self, attribute: &str) -> Result<Expr> {
        xpath::compile(&self.required(attribute)?, self)
    }

    pub fn optional_expr(&self, attribute: &str) -> Result<Option<Expr>> {
        self.optional(attribute, xpath::compile)
    }

    pub fn patterns(&self, attribute: &str) -> Result<Option<Vec<Pattern>>> {
        self.optional(attribute, Pattern::compile)
    }

    pub fn name(&self) -> Result<String> {
        xpath::expand(self.required("name")?.trim(), self)
    }

    /// The expanded name in an attribute, or empty text.
    pub fn optional_name(&self, attribute: &str) -> Result<String> {
        Ok(self.optional(attribute, |name, names| xpath::expand(name.trim(), names))?.unwrap_or_default())
    }

    pub fn flag(&self, attribute: &str) -> Result<bool> {
        match self.element.attribute(attribute).as_deref() {
            None | Some("no") => Ok(false),
            Some("yes") => Ok(true),
            Some(other) => Err(invalid(format!("`{attribute}` must be yes or no")).value(other)),
        }
    }

    pub fn pieces_or(&self, attribute: &str, default: &str) -> Result<Pieces> {
        self.pieces(self.element.attribute(attribute).as_deref().unwrap_or(default))
    }

    pub fn pieces(&self, text: &str) -> Result<Pieces> {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = rest[at..].split_at(1);
            if after.starts_with(brace) {
                pieces.push(Expr::Constant(rest[..=at].into()));
                rest = &after[1..];
                continue;
            }
            let mut quote = None;
            let end = after.find(|character| {
                match quote {
                    Some(open) if open == character => quote = None,
                    None if matches!(character, '"' | '\'') => quote = Some(character),
                    _ => {}
                }
                quote.is_none() && character == '}'
            });
            let unmatched = || invalid("a brace has no partner").value(text).help("double it to write it out");
            let end = end.filter(|_| brace == "{").ok_or_else(unmatched)?;
            pieces.extend([Expr::Constant(rest[..at].into()), xpath::compile(&after[..end], self)?]);
            rest = &after[end + 1..];
        }
        pieces.push(Expr::Constant(rest.into()));
        Ok(pieces)
    }
}
