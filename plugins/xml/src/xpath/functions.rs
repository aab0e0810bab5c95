//! The function library.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use penstock_sdk::Result;

use super::value::read_number;
use super::{Context, Evaluator, Expr, Value, round};
use crate::tree::{Builder, Node, XML_NAMESPACE, words};
use crate::xslt::{INSTRUCTIONS, XSLT_NAMESPACE};

#[derive(Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub enum Function {
    Last, Position, Count, Id, LocalName, NamespaceUri, Name,
    String, Concat, StartsWith, Contains, SubstringBefore, SubstringAfter, Substring, StringLength, NormalizeSpace, Translate,
    Boolean, Not, True, False, Lang,
    Number, Sum, Floor, Ceiling, Round,
    Current, Key, Document, FormatNumber, GenerateId, SystemProperty, ElementAvailable, IsAvailable, NodeSet,
}

impl Function {
    /// The function of an expanded name, and how many arguments it takes.
    pub fn named(name: &str, in_stylesheet: bool) -> Option<(Self, RangeInclusive<usize>)> {
        Some(match name {
            "last" => (Self::Last, 0..=0),
            "position" => (Self::Position, 0..=0),
            "count" => (Self::Count, 1..=1),
            "id" => (Self::Id, 1..=1),
            "local-name" => (Self::LocalName, 0..=1),
            "namespace-uri" => (Self::NamespaceUri, 0..=1),
            "name" => (Self::Name, 0..=1),
            "string" => (Self::String, 0..=1),
            "concat" => (Self::Concat, 2..=usize::MAX),
            "starts-with" => (Self::StartsWith, 2..=2),
            "contains" => (Self::Contains, 2..=2),
            "substring-before" => (Self::SubstringBefore, 2..=2),
            "substring-after" => (Self::SubstringAfter, 2..=2),
            "substring" => (Self::Substring, 2..=3),
            "string-length" => (Self::StringLength, 0..=1),
            "normalize-space" => (Self::NormalizeSpace, 0..=1),
            "translate" => (Self::Translate, 3..=3),
            "boolean" => (Self::Boolean, 1..=1),
            "not" => (Self::Not, 1..=1),
            "true" => (Self::True, 0..=0),
            "false" => (Self::False, 0..=0),
            "lang" => (Self::Lang, 1..=1),
            "number" => (Self::Number, 0..=1),
            "sum" => (Self::Sum, 1..=1),
            "floor" => (Self::Floor, 1..=1),
            "ceiling" => (Self::Ceiling, 1..=1),
            "round" => (Self::Round, 1..=1),
            _ if !in_stylesheet => return None,
            "current" => (Self::Current, 0..=0),
            "key" => (Self::Key, 2..=2),
            "document" => (Self::Document, 1..=2),
            "format-number" => (Self::FormatNumber, 2..=3),
            "generate-id" => (Self::GenerateId, 0..=1),
            "system-property" => (Self::SystemProperty, 1..=1),
            "element-available" => (Self::ElementAvailable, 1..=1),
            "function-available" => (Self::IsAvailable, 1..=1),
            "{http://exslt.org/common}node-set" | "{urn:schemas-microsoft-com:xslt}node-set" => (Self::NodeSet, 1..=1),
            _ => return None,
        })
    }

    pub fn may_give_number(self) -> bool {
        use Function::{Ceiling, Count, Floor, Last, Number, Position, Round, StringLength, Sum, SystemProperty};
        matches!(self, Last | Position | Count | StringLength | Number | Sum | Floor | Ceiling | Round | SystemProperty)
    }

    /// The argument that is a name, which may have a prefix.
    pub fn name_argument(self) -> Option<usize> {
        match self {
            Self::Key | Self::SystemProperty | Self::ElementAvailable | Self::IsAvailable => Some(0),
            Self::FormatNumber => Some(2),
            _ => None,
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn call(&self, function: Function, arguments: &[Expr], context: Context) -> Result<Value> {
        if function == Function::Concat {
            return self.join(arguments, context).map(Value::from);
        }
        let mut values = Vec::with_capacity(arguments.len().max(1));
        for argument in arguments {
            values.push(self.evaluate(argument, context)?);
        }
        if values.is_empty() {
            values.push(context.node.clone().into());
        }
        match function {
            Function::Key => self.environment.key(&values[0].text(), &values[1], &context.node.root()),
            _ => self.apply(function, &values, context),
        }
    }

    fn apply(&self, function: Function, values: &[Value], context: Context) -> Result<Value> {
        let (text, number) = (|place: usize| values[place].text(), |place: usize| values[place].number());
        let nodes = || values[0].clone().nodes();
        let of_first = |read: fn(&Node) -> Value| Ok(nodes()?.first().map_or("".into(), read));
        let count = |count: usize| Value::Number(count as f64);
        Ok(match function {
            Function::Last => count(context.size),
            Function::Position => count(context.position),
            Function::Count => count(nodes()?.len()),
            Function::Id => with_ids(&values[0], &context.node.root()),
            Function::LocalName => return of_first(|node| node.local().into()),
            Function::NamespaceUri => return of_first(|node| node.uri().into()),
            Function::Name => return of_first(|node| (*node.written_name()).into()),
            Function::String => (*text(0)).into(),
            Function::StartsWith => Value::Bool(text(0).starts_with(&*text(1))),
            Function::Contains => Value::Bool(text(0).contains(&*text(1))),
            Function::SubstringBefore => text(0).split_once(&*text(1)).map_or("", |parts| parts.0).into(),
            Function::SubstringAfter => text(0).split_once(&*text(1)).map_or("", |parts| parts.1).into(),
            Function::Substring => {
                let start = round(number(1));
                let end = values.get(2).map_or(f64::INFINITY, |length| start + round(length.number()));
                let (skipped, length) = ((start - 1.0) as usize, (end - start.max(1.0)) as usize);
                text(0).chars().skip(skipped).take(if start.is_nan() { 0 } else { length }).collect::<String>().into()
            }
            Function::StringLength => count(text(0).chars().count()),
            Function::NormalizeSpace => words(&text(0)).collect::<Vec<_>>().join(" ").into(),
            Function::Translate => {
                let (from, to) = (text(1), text(2));
                let change = |old| from.chars().position(|it| it == old).map_or(Some(old), |at| to.chars().nth(at));
                text(0).chars().filter_map(change).collect::<String>().into()
            }
            Function::Boolean => Value::Bool(values[0].truth()),
            Function::Not => Value::Bool(!values[0].truth()),
            Function::True => Value::Bool(true),
            Function::False => Value::Bool(false),
            Function::Lang => {
                let language =
                    context.node.ancestors_and_self().find_map(|node| node.attribute_in(XML_NAMESPACE, "lang"));
                let with_dash = |code: &str| code.to_lowercase() + "-";
                Value::Bool(language.is_some_and(|language| with_dash(&language).starts_with(&with_dash(&text(0)))))
            }
            Function::Number => Value::Number(number(0)),
            Function::Sum => Value::Number(nodes()?.iter().fold(0.0, |sum, node| sum + read_number(&node.value()))),
            Function::Floor => Value::Number(number(0).floor()),
            Function::Ceiling => Value::Number(number(0).ceil()),
            Function::Round => Value::Number(round(number(0))),
            Function::Current => self.current.clone().into(),
            Function::Key | Function::Concat => unreachable!("`call` keeps this large frame out of their recursion"),
            Function::Document => self.documents(&values[0], &values[1])?,
            Function::FormatNumber => {
                let symbols = values.get(2).map(Value::text).unwrap_or_default();
                self.environment.format_number(number(0), &text(1), &symbols)?.into()
            }
            Function::GenerateId => match nodes()?.first() {
                Some(node) => self.environment.generate_id(node)?.into(),
                None => "".into(),
            },
            Function::SystemProperty => match in_xslt(&text(0)) {
                Some("version") => Value::Number(1.0),
                Some("vendor") => "Penstock".into(),
                _ => "".into(),
            },
            Function::ElementAvailable => {
                Value::Bool(in_xslt(&text(0)).is_some_and(|name| INSTRUCTIONS.contains(&name)))
            }
            Function::IsAvailable => Value::Bool(Function::named(&text(0), true).is_some()),
            Function::NodeSet if matches!(values[0], Value::Nodes(_)) => values[0].clone(),
            Function::NodeSet => {
                let mut builder = Builder::new("");
                builder.text(&text(0), false)?;
                Value::Nodes(builder.finish().children().collect::<Vec<_>>().into())
            }
        })
    }

    /// `base` is the second argument, or else the stylesheet's path, which a node's own overrides.
    fn documents(&self, references: &Value, base: &Value) -> Result<Value> {
        let read = |reference: &str, holder: Option<&Node>| {
            let holder = if let Value::Nodes(nodes) = base { nodes.first() } else { holder };
            let origin = holder.map(|node| node.tree.origin.as_str()).filter(|origin| !origin.is_empty());
            self.environment.document(reference, origin.unwrap_or(&base.text()))
        };
        match references {
            Value::Nodes(nodes) => nodes
                .iter()
                .map(|node| read(&node.value(), Some(node)))
                .collect::<Result<_>>()
                .map(Value::from_unordered),
            other => read(&other.text(), None).map(Value::from),
        }
    }
}

fn in_xslt(expanded: &str) -> Option<&str> {
    expanded.strip_prefix('{')?.strip_prefix(XSLT_NAMESPACE)?.strip_prefix('}')
}

fn with_ids(ids: &Value, root: &Node) -> Value {
    let texts: Vec<_> = ids.texts().collect();
    let wanted: HashSet<_> = texts.iter().flat_map(|text| words(text)).collect();
    let has_one = |element: &Node| element.attributes().any(|it| it.is_special() && wanted.contains(&*it.value()));
    Value::Nodes(root.descendants().filter(has_one).collect::<Vec<_>>().into())
}
