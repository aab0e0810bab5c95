//! Simple types.

use std::rc::Rc;

use penstock_sdk::Result;
use uppsala::{XS_NAMESPACE, XsdValidator};

use super::invalid;
use crate::tree::{past_limit, words};

pub const NUMBERS: &str = "decimal integer long int short byte nonNegativeInteger positiveInteger nonPositiveInteger \
    negativeInteger unsignedLong unsignedInt unsignedShort unsignedByte";
pub const OTHERS: &str = "anySimpleType string normalizedString token language Name NCName NMTOKEN NMTOKENS ID IDREF \
    IDREFS ENTITY ENTITIES QName NOTATION anyURI boolean float double duration dateTime date time gYearMonth gYear \
    gMonthDay gDay gMonth hexBinary base64Binary";

#[derive(Clone)]
enum Variety {
    Atomic(&'static str),
    List(Rc<Simple>),
    Union(Vec<Rc<Simple>>),
}

#[derive(Clone)]
pub struct Simple {
    variety: Variety,
    /// For each restriction on the way from the built-in type, a schema of one element `v` with its facets.
    steps: Vec<Rc<XsdValidator>>,
    /// The `whiteSpace` facet, which later restrictions inherit.
    white_space: Option<String>,
    /// How many types a value may be tried against.
    breadth: usize,
}

fn escaped(text: &str) -> String {
    let references = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\r', "&#13;"),
        ('\n', "&#10;"),
        ('\t', "&#9;"),
    ];
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match references.iter().find(|(special, _)| *special == character) {
            Some((_, reference)) => out.push_str(reference),
            None => out.push(character),
        }
    }
    out
}

impl Simple {
    fn new(variety: Variety, breadth: usize) -> Result<Self> {
        const MAX_BREADTH: usize = 200;
        if breadth > MAX_BREADTH {
            return Err(past_limit(format!("a union or list may be made of {MAX_BREADTH} types")));
        }
        Ok(Self { variety, steps: Vec::new(), white_space: None, breadth })
    }

    pub fn built_in(name: &'static str) -> Result<Self> {
        match name {
            "NMTOKENS" => {
                Self::list(Self::built_in("NMTOKEN")?.into())?.restricted(&[("minLength".into(), "1".into())])
            }
            "IDREFS" => Self::list(Self::built_in("IDREF")?.into())?.restricted(&[("minLength".into(), "1".into())]),
            "ENTITIES" => Self::list(Self::built_in("ENTITY")?.into()),
            "string" | "anySimpleType" => Self::new(Variety::Atomic("string"), 1),
            // A value is checked apart from its document, where no prefix or entity is declared.
            "QName" | "NOTATION" => Self::built_in("Name"),
            "ENTITY" => Self::built_in("NCName"),
            _ => Self::new(Variety::Atomic(name), 1)?.restricted(&[]),
        }
    }

    pub fn list(item: Rc<Self>) -> Result<Self> {
        let breadth = item.breadth + 1;
        Self::new(Variety::List(item), breadth)
    }

    pub fn union(members: Vec<Rc<Self>>) -> Result<Self> {
        let breadth = members.iter().map(|member| member.breadth).sum::<usize>() + 1;
        Self::new(Variety::Union(members), breadth)
    }

    /// Each facet is its name and its value.
    pub fn restricted(&self, facets: &[(String, String)]) -> Result<Self> {
        let mut new = self.clone();
        let mut written = String::new();
        for (name, value) in facets {
            match name.as_str() {
                "whiteSpace" => new.white_space = Some(value.clone()),
                _ => written += &format!("<{name} value=\"{}\"/>", escaped(value)),
            }
        }
        written.extend(new.white_space.iter().map(|value| format!("<whiteSpace value=\"{}\"/>", escaped(value))));
        let base = match self.variety {
            Variety::Atomic(name) => format!(" base='{name}'>"),
            Variety::List(_) => "><simpleType><list itemType='string'/></simpleType>".into(),
            Variety::Union(_) => " base='token'>".into(),
        };
        let text = format!(
            "<schema xmlns='{XS_NAMESPACE}'><element name='v'><simpleType><restriction{base}{written}</restriction>\
             </simpleType></element></schema>"
        );
        let step = uppsala::parse(&text).and_then(|schema| XsdValidator::from_schema(&schema));
        new.steps.push(step.map_err(|error| invalid(format!("the restriction cannot be used: {error}")))?.into());
        Ok(new)
    }

    pub fn fixed(&self, value: String) -> Result<Self> {
        self.restricted(&[("enumeration".into(), value)])
    }

    /// The built-in type of the value, or of each of its items.
    pub fn built_in_name(&self) -> &str {
        match &self.variety {
            Variety::Atomic(name) => name,
            Variety::List(item) => item.built_in_name(),
            Variety::Union(_) => "",
        }
    }

    /// Why a value is not of this type.
    pub fn fault(&self, value: &str) -> Option<String> {
        let own = match &self.variety {
            Variety::Atomic(_) => None,
            Variety::List(item) => words(value).find_map(|word| item.fault(word)),
            Variety::Union(members) => members
                .iter()
                .all(|member| member.fault(value).is_some())
                .then(|| format!("'{value}' is of none of the union's types")),
        };
        if own.is_some() || self.steps.is_empty() {
            return own;
        }
        match uppsala::parse(&format!("<v>{}</v>", escaped(value))) {
            Ok(document) => {
                self.steps.iter().find_map(|step| step.validate(&document).into_iter().next()).map(|it| it.message)
            }
            Err(error) => Some(error.to_string()),
        }
    }
}
