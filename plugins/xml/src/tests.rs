use std::cell::Cell;

use penstock_sdk::{Error, Map, Result};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::diff::{Ignored, differences};
use crate::document::Text;
use crate::tree::{self, Format, Node};
use crate::validate::{Rules, problems};
use crate::xpath::{Context, Meter, Queries};
use crate::xslt::{self, Surroundings};

const ORDERS: &str = include_str!("../samples/orders.xml");
const STYLESHEETS: [&str; 4] = [
    include_str!("../samples/stylesheets/muenchian-grouping.xsl"),
    include_str!("../samples/stylesheets/numbering.xsl"),
    include_str!("../samples/stylesheets/format-number.xsl"),
    include_str!("../samples/stylesheets/add-namespaces.xsl"),
];

fn text(text: &str) -> Text {
    Text { text: text.into(), origin: "test".into() }
}

fn follow_nothing(reference: &str, _: &str) -> Result<Text> {
    Err(Error::not_found(reference))
}

fn transform(stylesheet: &str, document: &str, go_on: &dyn Fn() -> Result<()>) -> Result<String> {
    let surroundings = Surroundings { follow: &follow_nothing, inform: &|_| (), meter: Meter::new(go_on) };
    xslt::transform(&text(stylesheet), &text(document), &Map::new(), surroundings).map(|result| result.0)
}

fn stylesheet(templates: &str) -> String {
    format!(
        "<stylesheet version='1.0' xmlns='{}'><output method='text'/>{templates}</stylesheet>",
        xslt::XSLT_NAMESPACE
    )
}

fn select(root: &Node, xpath: &str) -> Result<crate::xpath::Value> {
    let queries = Queries { namespaces: &Map::new(), parameters: &Map::new(), meter: Meter::new(&|| Ok(())) };
    queries.evaluate(&queries.compile(xpath, &[])?, Context::of(root))
}

/// Documents whose prefixes and default namespace are bound again and again.
fn document() -> impl Strategy<Value = String> {
    let leaf = "(x|é| |\n|&#13;|&lt;|&amp;|]]&gt;|<!--c-->|<\\?p d\\?>|<!\\[CDATA\\[<\\]\\]>){0,3}";
    let content = leaf.prop_recursive(4, 30, 4, |inner| {
        let attributes = "( xmlns='(|u|v)')?( xmlns:p='[uv]')?( k='(&#9;|&#10;|\"|y){0,2}')?( p:k='1')?";
        ("a|b|p:a", attributes, prop::collection::vec(inner, 0..4))
            .prop_map(|(name, attributes, children)| format!("<{name}{attributes}>{}</{name}>", children.concat()))
    });
    content.prop_map(|content| format!("<top xmlns:p='u'>{content}</top>"))
}

/// Replaces a few characters of a text.
fn damaged(original: &str, at: prop::sample::Index, length: usize, new: &str) -> String {
    let start = original.floor_char_boundary(at.index(original.len()));
    [&original[..start], new, &original[original.floor_char_boundary(start + length)..]].concat()
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_document_that_is_written_reads_back_the_same(xml in document()) {
        let root = text(&xml).parse().unwrap();
        let written = tree::write(&root, &Format::default()).unwrap();
        prop_assert_eq!(differences(&root, &text(&written).parse().unwrap(), &[]), Vec::<String>::new());
    }

    #[test]
    fn diff_finds_nothing_only_when_the_canonical_forms_agree(first in document(), at: prop::sample::Index, new in "[xab ]?") {
        let second = damaged(&first, at, 1, &new);
        let (Ok(first), Ok(second)) = (text(&first).parse(), text(&second).parse()) else { return Ok(()) };
        let outline = |root: &Node| -> Vec<_> {
            let all = root.descendants().flat_map(|node| node.attributes().chain([node.clone()]).collect::<Vec<_>>());
            all.map(|it| (it.kind(), it.written_name().to_string(), it.uri().to_owned(), it.value().to_string())).collect()
        };
        let is_same = outline(&first) == outline(&second);
        prop_assert_eq!(differences(&first, &second, &[]).is_empty(), is_same);
        prop_assert!(!is_same || differences(&second, &first, &[Ignored::ChildOrder]).is_empty());
    }

    #[test]
    fn five_axes_divide_the_document(xml in document(), place in 1..10_usize) {
        let root = text(&xml).parse().unwrap();
        let count = |xpath: &str| select(&root, &format!("count({xpath})")).unwrap().number();
        let node = format!("(//node())[{place}]");
        let axes = ["ancestor", "descendant", "following", "preceding", "self"].map(|axis| format!("{node}/{axis}::node()"));
        let all = count(&node) * (count("//node()") + 1.0);
        prop_assert_eq!((axes.iter().map(|axis| count(axis)).sum::<f64>(), count(&axes.join("|"))), (all, all));
        let siblings = count(&format!("{node}/preceding-sibling::node() | {node}/following-sibling::node() | {node}"));
        prop_assert_eq!(siblings, count(&format!("{node}/../node()")));
    }

    #[test]
    fn any_xpath_gives_a_value_or_its_own_error(xpath in "(/|//|\\*|@|\\.|\\(|\\)|\\[|\\]|\\||-|1|'é'|é|\\$|:|::|,| or |line|namespace::|last\\(\\)|name\\(|substring\\(){1,8}") {
        if let Err(error) = select(&text(ORDERS).parse().unwrap(), &xpath) {
            prop_assert!(["xml.xpath", "xml.limit"].contains(&error.code()));
        }
    }

    #[test]
    fn a_damaged_document_gets_a_verdict_or_its_own_error(at: prop::sample::Index, length in 0..4_usize, new in "[<>&\"\\[\\]é%:]{0,2}") {
        let rules = Rules { schema: None, dtd: None, doctype: true, follow: &follow_nothing, go_on: &|| Ok(()) };
        match problems(&text(&damaged(ORDERS, at, length, &new)), &rules) {
            Ok(found) => prop_assert!(!found.is_empty(), "its DTD declares no element"),
            Err(error) => prop_assert!(error.code().starts_with("xml.")),
        }
    }

    #[test]
    fn a_damaged_stylesheet_gives_a_result_or_its_own_error(which in 0..4_usize, at: prop::sample::Index, length in 0..4_usize, new in "[{}0#,.;é$:]{0,2}") {
        if let Err(error) = transform(&damaged(STYLESHEETS[which], at, length, &new), ORDERS, &|| Ok(())) {
            prop_assert!(error.code().starts_with("xml."));
        }
    }

    #[test]
    fn format_number_rounds_as_integers_do(thousandths in 0..10_000_000_000_u64) {
        let select = format!("format-number({}.{:03}, '0.00')", thousandths / 1000, thousandths % 1000);
        let templates = format!("<template match='/'><value-of select=\"{select}\"/></template>");
        let cents = (thousandths + 5) / 10;
        prop_assert_eq!(transform(&stylesheet(&templates), "<a/>", &|| Ok(())).unwrap(), format!("{}.{:02}", cents / 100, cents % 100));
    }
}

#[test]
fn work_that_never_ends_can_be_cancelled() {
    let twice = "<template match='*'><apply-templates select='*'/><apply-templates select='*'/></template>";
    let looks = Cell::new(0);
    let go_on = || if looks.replace(looks.get() + 1) < 2 { Ok(()) } else { Err(Error::new("cancelled", "")) };
    let stopped = transform(&stylesheet(twice), &("<a>".repeat(100) + &"</a>".repeat(100)), &go_on);
    assert_eq!(stopped.unwrap_err().code(), "cancelled");
}
