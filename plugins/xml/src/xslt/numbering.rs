//! `xsl:number`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::iter::{once, successors};

use penstock_sdk::Result;

use super::format_number::grouped;
use super::syntax::{Pieces, Site};
use super::{invalid, unsupported};
use crate::tree::Node;
use crate::xpath::{Context, Evaluator, Expr, Pattern, PatternCache, number_text, round};

pub struct Numbering {
    level: String,
    count: Option<Vec<Pattern>>,
    from: Vec<Pattern>,
    value: Option<Expr>,
    format: Pieces,
    grouping_separator: Pieces,
    grouping_size: Pieces,
    /// The numbers found so far, from which the next is a short walk. `None` if variables could change
    /// what counts.
    known: Option<RefCell<BTreeMap<Node, u64>>>,
}

impl Numbering {
    pub fn compile(site: Site) -> Result<Self> {
        let level = site.element.attribute("level").unwrap_or("single".into());
        if !["single", "multiple", "any"].contains(&level.as_str()) {
            return Err(invalid("`level` must be single, multiple or any").value(level));
        }
        let varies =
            ["count", "from"].iter().any(|name| site.element.attribute(name).is_some_and(|it| it.contains('$')));
        Ok(Self {
            level,
            count: site.patterns("count")?,
            from: site.patterns("from")?.unwrap_or_default(),
            value: site.optional_expr("value")?,
            format: site.pieces_or("format", "1")?,
            grouping_separator: site.pieces_or("grouping-separator", "")?,
            grouping_size: site.pieces_or("grouping-size", "0")?,
            known: (!varies).then(RefCell::default),
        })
    }

    pub fn text(&self, evaluator: Evaluator, context: Context) -> Result<String> {
        let numbers = match &self.value {
            None => self.places(context.node, evaluator)?,
            Some(value) => match round(evaluator.evaluate(value, context)?.number()) {
                number if (0.0..1e18).contains(&number) => vec![number as u64],
                number => return Ok(number_text(number)),
            },
        };
        let join = |pieces| evaluator.join(pieces, context);
        let (format, separator) = (join(&self.format)?, join(&self.grouping_separator)?);
        let size = join(&self.grouping_size)?.parse().map_err(|_| invalid("`grouping-size` must be a whole number"))?;

        // Each token, with the punctuation before it.
        let (mut tokens, mut rest) = (Vec::new(), format.as_str());
        while let Some(start) = rest.find(char::is_alphanumeric) {
            let end = rest[start..].find(|it: char| !it.is_alphanumeric()).map_or(rest.len(), |length| start + length);
            tokens.push((&rest[..start], &rest[start..end]));
            rest = &rest[end..];
        }
        if tokens.is_empty() {
            tokens.push((rest, "1"));
        }
        let mut text = tokens[0].0.to_owned();
        for (index, number) in numbers.into_iter().enumerate() {
            let (before, token) = tokens[index.min(tokens.len() - 1)];
            if index > 0 {
                text += if tokens.len() == 1 { "." } else { before };
            }
            text += &match token {
                "a" | "A" | "i" | "I" if number == 0 => "0".into(),
                "a" => letters(number),
                "A" => letters(number).to_uppercase(),
                "i" => roman(number),
                "I" => roman(number).to_uppercase(),
                _ if token.trim_start_matches('0') == "1" => {
                    grouped(&format!("{number:00$}", token.len().min(100)), &separator, size)
                }
                _ => return Err(unsupported(&format!("numbering in the form `{token}`"))),
            };
        }
        Ok(text + rest)
    }

    fn places(&self, node: &Node, evaluator: Evaluator) -> Result<Vec<u64>> {
        let cache = PatternCache::default();
        let counts = |other: &Node| match &self.count {
            Some(patterns) => Pattern::any_matches(patterns, other, evaluator, &cache),
            None => Ok(other.kind() == node.kind() && other.local() == node.local() && other.uri() == node.uri()),
        };
        let is_start = |other: &Node| Pattern::any_matches(&self.from, other, evaluator, &cache);
        let tally = |first: &Node, earlier: &mut dyn Iterator<Item = Node>, stops_at_start: bool| -> Result<u64> {
            let mut total = 0;
            for other in once(first.clone()).chain(earlier) {
                evaluator.environment.meter().tick(1)?;
                let is_counted = counts(&other)?;
                if let Some(number) =
                    self.known.as_ref().filter(|_| is_counted).and_then(|it| it.borrow().get(&other).copied())
                {
                    total += number;
                    break;
                }
                total += u64::from(is_counted);
                if stops_at_start && is_start(&other)? {
                    break;
                }
            }
            if let Some(known) = &self.known {
                known.borrow_mut().insert(first.clone(), total);
            }
            Ok(total)
        };
        if self.level == "any" {
            return Ok(vec![tally(node, &mut node.earlier(), true)?]);
        }
        let mut numbers = Vec::new();
        for above in node.ancestors_and_self() {
            if counts(&above)? {
                numbers.insert(
                    0,
                    tally(&above, &mut successors(above.previous_sibling(), Node::previous_sibling), false)?,
                );
            }
            if is_start(&above)? || (self.level == "single" && !numbers.is_empty()) {
                break;
            }
        }
        Ok(numbers)
    }
}

fn letters(number: u64) -> String {
    let last = char::from(b'a' + ((number - 1) % 26) as u8);
    if number > 26 { format!("{}{last}", letters((number - 1) / 26)) } else { last.into() }
}

fn roman(mut number: u64) -> String {
    if number > 5000 {
        return number.to_string();
    }
    let mut text = String::new();
    let worths = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    for (letters, worth) in "m cm d cd c xc l xl x ix v iv i".split(' ').zip(worths) {
        text += &letters.repeat((number / worth) as usize);
        number %= worth;
    }
    text
}
