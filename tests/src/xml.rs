//! The `xml` task against `xsltproc` and `xmllint`, and at its limits.

use std::process::{Command, Output};

use crate::folder::{Folder, Ran, package, repository, tool};

/// A folder with the plugin's sample documents, stylesheets and schemas, and the stylesheets' names.
fn samples() -> (Folder, Vec<String>) {
    let folder = Folder::new();
    for part in ["", "stylesheets", "schemas"] {
        for entry in repository().join("plugins/xml/samples").join(part).read_dir().unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                std::fs::copy(entry.path(), folder.path(entry.file_name().to_str().unwrap())).unwrap();
            }
        }
    }
    let stylesheets = folder.names().into_iter().filter(|name| name.ends_with(".xsl")).collect();
    (folder, stylesheets)
}

fn reference(program: &str, folder: &Folder, arguments: &[&str]) -> Output {
    Command::new(program).arg("--nonet").args(arguments).current_dir(folder.path("")).output().unwrap()
}

/// Runs one `xml` task for each of these sets of properties.
fn run_all(folder: &Folder, all: impl Iterator<Item = String>) -> Ran {
    let tasks: String = all.enumerate().map(|(n, with)| format!("  t{n}: {{use: xml, with: {{{with}}}}}\n")).collect();
    folder.write("package.yaml", format!("penstock: 1\ntasks:\n{tasks}")).penstock(&["run", "package.yaml"])
}

fn run(folder: &Folder, with: &str) -> Ran {
    folder.write("package.yaml", package(&format!("use: xml\nwith: {{{with}}}"))).penstock(&["run", "package.yaml"])
}

/// Sorts the attributes of each tag, whose order is a processor's own choice.
fn in_attribute_order(markup: &[u8]) -> Vec<Vec<&[u8]>> {
    fn sorted(piece: &[u8]) -> Vec<&[u8]> {
        let is_tag = piece.ends_with(b"\">") || piece.ends_with(b"\"/>");
        let mut words: Vec<_> = piece.split(|byte| is_tag && b" />".contains(byte)).collect();
        words.sort();
        words
    }
    markup.split_inclusive(|byte| b"<>".contains(byte)).map(sorted).collect()
}

#[test]
fn stylesheets_give_what_xsltproc_gives() {
    let ((folder, stylesheets), xsltproc) = (samples(), tool("xsltproc"));
    assert!(stylesheets.len() >= 18);
    let with = |name| {
        format!(
            "operation: xslt, document: orders.xml, stylesheet: {name}, to: {name}.out, references: [regions.xml, csv.xsl]"
        )
    };
    run_all(&folder, stylesheets.iter().map(with)).expect(0, &[]);
    let mut wrong = String::new();
    for name in &stylesheets {
        let expected = reference(&xsltproc, &folder, &[name, "orders.xml"]);
        assert!(expected.status.success() && !expected.stdout.is_empty(), "{name}: {expected:?}");
        let found = std::fs::read(folder.path(&format!("{name}.out"))).unwrap();
        if in_attribute_order(&found) != in_attribute_order(&expected.stdout) {
            let [found, expected] = [&found, &expected.stdout].map(|bytes| String::from_utf8_lossy(bytes));
            wrong += &format!("== {name} gives\n{found}\n-- and not\n{expected}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn xpaths_give_what_xmllint_gives() {
    let ((folder, _), xmllint) = (samples(), tool("xmllint"));
    let xpaths = folder.read("xpaths.txt");
    let with = |(n, xpath)| format!("operation: xpath, document: orders.xml, xpath: \"{xpath}\", to: {n}.out");
    run_all(&folder, xpaths.lines().enumerate().map(with)).expect(0, &[]);
    let mut wrong = Vec::new();
    for (n, xpath) in xpaths.lines().enumerate() {
        let arguments =
            ["--noent", "--nocdata", "--dtdattr", "--xpath", &format!("concat('[', {xpath}, ']')"), "orders.xml"];
        let expected = Ran::from(reference(&xmllint, &folder, &arguments)).expect(0, &[]).stdout;
        let found = format!("[{}]", folder.read(&format!("{n}.out")));
        if found != expected.trim_end() {
            wrong.push(format!("{xpath} gives {found}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Validates `valid`, and `valid` with each replacement, and compares the verdicts with xmllint's.
fn verdicts_agree(property: &str, option: &str, rules: &str, valid: &str, changes: &[(&str, &str)]) {
    let ((folder, _), xmllint) = (samples(), tool("xmllint"));
    let changes: Vec<_> = [("", "")].iter().chain(changes).collect();
    for (n, (old, new)) in changes.iter().enumerate() {
        assert!(valid.contains(old), "{old}");
        folder.write(&format!("{n}.xml"), valid.replacen(old, new, 1));
    }
    let with = |n| {
        format!(
            "operation: validate, document: {n}.xml, {property}: {rules}, references: [types.xsd, party.xsd], to: {n}.out, fail_on_invalid: false"
        )
    };
    run_all(&folder, (0..changes.len()).map(with)).expect(0, &[]);
    assert_eq!(folder.read("0.out"), "");
    let mut wrong = Vec::new();
    for (n, change) in changes.iter().enumerate() {
        let expected = Ran::from(reference(&xmllint, &folder, &["--noout", option, rules, &format!("{n}.xml")]));
        let found = folder.read(&format!("{n}.out"));
        if found.is_empty() != (expected.exit == Some(0)) || !found.lines().all(|line| line.starts_with("line ")) {
            wrong.push(format!("{change:?} gives {found:?}, but xmllint says {:?}", expected.stderr));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn schemas_give_the_verdicts_of_xmllint() {
    let valid = r#"<batch xmlns="urn:example:batch" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<order id="1" state="open" version="2"><day>2024-02-29</day><total>10.50</total><card>AB12</card></order>
<order id="2"><day>2024-03-01</day><total xsi:nil="true"/><order id="3"><day>2024-03-02</day><total>0</total></order></order>
</batch>"#;
    let extra = |id| format!("<order id=\"{id}\"><day>2024-01-01</day><total>1</total></order>");
    let (one_more, two_more) = (extra(7) + "</batch>", extra(7) + &extra(8) + "</batch>");
    let changes = [
        ("2024-02-29", "2023-02-29"),
        ("10.50", "10.505"),
        ("10.50", "-1"),
        ("10.50", " 10.5 "),
        ("AB12", "AB123"),
        ("<card>AB12</card>", "<cash>true</cash>"),
        ("<card>AB12</card>", "<cash>yes</cash>"),
        ("<card>AB12</card>", "<card>AB12</card><cash>1</cash>"),
        ("<card>AB12</card>", ""),
        ("<total>10.50</total>", ""),
        ("<day>2024-02-29</day>", ""),
        ("<day>2024-02-29</day>", "<day>2024-02-29</day>text"),
        ("<day>2024-02-29</day>", "<day xsi:nil=\"true\"/>"),
        ("<day>2024-02-29</day>", "<day unit=\"x\">2024-02-29</day>"),
        ("<total>0</total>", "<total>none</total>"),
        ("id=\"2\"", "id=\"1\""),
        ("id=\"2\"", "id=\"0\""),
        ("id=\"2\"", ""),
        ("id=\"2\"", "id=\"2\" other=\"x\""),
        ("open", "lost"),
        ("version=\"2\"", "version=\"3\""),
        ("urn:example:batch", "urn:example:other"),
        ("</batch>", &one_more),
        ("</batch>", &two_more),
        ("</batch>", ""),
    ];
    verdicts_agree("schema", "--schema", "batch.xsd", valid, &changes);
}

#[test]
fn imported_and_derived_types_give_the_verdicts_of_xmllint() {
    let valid = r#"<book xmlns:p="urn:example:party" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<p:firm no="1" code="a"><p:name>A</p:name><p:size>large</p:size></p:firm>
<p:party no="2" code="b" xsi:type="p:Firm"><p:name>B</p:name><p:size>12</p:size></p:party>
<deal by="01" seen="a b"><days>2024-01-01 2024-01-02</days><price unit="EUR">5</price><v/></deal>
<x:more xmlns:x="urn:x"><any/></x:more></book>"#;
    let changes = [
        ("large", "huge"),
        (">12<", ">-12<"),
        (" xsi:type=\"p:Firm\"", ""),
        ("p:Firm", "p:Size"),
        ("<p:name>A</p:name>", "<name>A</name>"),
        ("no=\"2\"", "no=\"+1\""),
        ("no=\"2\"", ""),
        ("by=\"01\"", "by=\"3\""),
        ("code=\"b\"", "code=\"a\""),
        ("2024-01-02", "2024-01-32"),
        ("2024-01-02", "2024-01-02 2024-01-03"),
        ("<v/>", "<v>1.0</v>"),
        ("<v/>", "<v>2</v>"),
        ("<v/>", "<v/><v/>"),
        ("<v/>", ""),
        (">5<", ">500<"),
        (" unit=\"EUR\"", ""),
        ("<price unit=\"EUR\">5</price>", ""),
        ("<x:more xmlns:x=\"urn:x\"><any/></x:more>", "<more/>"),
        ("<any/>", "<p:party/>"),
    ];
    verdicts_agree("schema", "--schema", "book.xsd", valid, &changes);
}

/// A random content model as XML Schema, with a list of children that is likely to fit it.
fn content_model(random: &mut impl FnMut(usize) -> usize, depth: usize, name: String) -> (String, Vec<String>) {
    let (least, most) = [(1, "1"), (1, "1"), (0, "1"), (0, "unbounded"), (1, "unbounded"), (2, "3")][random(6)];
    let (occurs, times) = (format!("minOccurs='{least}' maxOccurs='{most}'"), least + random(3) / 2);
    if depth == 0 || (depth < 3 && random(2) == 0) {
        return (format!("<element name='{name}' {occurs}/>"), vec![format!("<{name}/>"); times]);
    }
    let (kind, count) = (["sequence", "choice"][random(2)], 1 + random(3));
    let (parts, mut lists): (String, Vec<_>) =
        (0..count).map(|n| content_model(random, depth - 1, format!("{name}{n}"))).unzip();
    if kind == "choice" {
        lists = vec![lists.swap_remove(random(count))];
    }
    (format!("<{kind} {occurs}>{parts}</{kind}>"), vec![lists.concat(); times].concat())
}

#[test]
fn random_content_models_give_the_verdicts_of_xmllint() {
    let (folder, xmllint, mut seed) = (Folder::new(), tool("xmllint"), 1_u64);
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % below
    };
    for n in 0..100 {
        let (model, children) = content_model(&mut random, 3, "n".into());
        let schema = format!("<element name='r'><complexType>{model}</complexType></element>");
        folder
            .write(&format!("{n}.xsd"), format!("<schema xmlns='http://www.w3.org/2001/XMLSchema'>{schema}</schema>"));
        folder.write(&format!("{n}.xml"), format!("<r>{}</r>", children.concat()));
    }
    let with =
        |n| format!("operation: validate, document: {n}.xml, schema: {n}.xsd, to: {n}.out, fail_on_invalid: false");
    run_all(&folder, (0..100).map(with)).expect(0, &[]);
    let mut verdicts = [0, 0];
    for n in 0..100 {
        let [xsd, xml] = ["xsd", "xml"].map(|kind| format!("{n}.{kind}"));
        // Any other code means that xmllint refuses the schema as ambiguous.
        if let Some(code @ (0 | 3)) = reference(&xmllint, &folder, &["--noout", "--schema", &xsd, &xml]).status.code() {
            assert_eq!(
                folder.read(&format!("{n}.out")).is_empty(),
                code == 0,
                "{}\n{}",
                folder.read(&xsd),
                folder.read(&xml)
            );
            verdicts[usize::from(code == 0)] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count >= 10), "{verdicts:?}");
}

#[test]
fn dtds_give_the_verdicts_of_xmllint() {
    let valid = "<batch><head/>\n<order id='a' state='paid' version='2'>x<b>y</b></order>\n\
                 <refund><head/><order id='b' follows='a'/></refund></batch>";
    let changes = [
        ("<head/>", ""),
        ("<head/>", "<head/><head/>"),
        ("<head/>", "<head> </head>"),
        ("<head/>", "text"),
        ("<refund><head/>", "<refund>"),
        ("<refund><head/>", "<refund><b/><head/>"),
        ("<b>y</b>", "<head/>"),
        ("<b>y</b>", "<i/>"),
        ("id='b'", "id='a'"),
        ("id='b'", "id='2b'"),
        ("id='b'", ""),
        ("follows='a'", "follows='c'"),
        ("paid", "lost"),
        ("version='2'", "version='3'"),
        ("version='2'", "other='2'"),
    ];
    verdicts_agree("dtd", "--dtdvalid", "batch.dtd", valid, &changes);
}

#[test]
fn the_deepest_document_is_handled_and_a_deeper_one_refused() {
    let (folder, _) = samples();
    let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
    folder.write("deep.xml", nested(128)).write("deeper.xml", nested(100_000)).write(
        "deep.xsd",
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:a='urn:a' targetNamespace='urn:a'><element name='a'>
         <complexType><sequence><choice><element ref='a:a' minOccurs='0'/></choice></sequence></complexType></element></schema>",
    );
    folder.write("named.xml", nested(128).replacen("<a>", "<a xmlns='urn:a'>", 1));
    let all = [
        "operation: validate, document: named.xml, schema: deep.xsd",
        "operation: xslt, document: deep.xml, stylesheet: identity.xsl, to: copy.xml",
        "operation: diff, document: deep.xml, other: deep.xml, fail_on_difference: true",
        "operation: merge, document: deep.xml, other: deep.xml, xpath: '//a[not(a)]', to: merged.xml",
    ];
    run_all(&folder, all.into_iter().map(String::from)).expect(0, &[]);
    assert_eq!(folder.read("merged.xml").matches("<a").count(), 256);
    run(&folder, "operation: validate, document: deeper.xml").expect(1, &["xml.limit", "128"]);
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.xml")).unwrap().set_len(1 << 32).unwrap();
    run(&folder, "operation: validate, document: huge.xml").expect(1, &["xml.limit", "larger than 256 MiB"]);
}

#[test]
fn xpaths_are_handled_up_to_their_limits() {
    let folder = Folder::new();
    folder.write("a.xml", "<a/>");
    let with = |xpath: String| format!("operation: xpath, document: a.xml, xpath: '{xpath}', to: out.txt");
    run(&folder, &with(["1"; 50_000].join("+"))).expect(0, &[]);
    assert_eq!(folder.read("out.txt"), "50000");
    run(&folder, &with("/a[".repeat(24) + "1" + &"]".repeat(24))).expect(0, &[]);
    for xpath in ["(".repeat(5000) + "1" + &")".repeat(5000), "a[".repeat(25) + "1" + &"]".repeat(25)] {
        run(&folder, &with(xpath)).expect(5, &["xml.limit"]);
    }
}

#[test]
fn long_chains_of_declarations_are_refused() {
    let folder = Folder::new();
    let variables: String = (0..2000).map(|n| format!("<variable name='v{n}' select='$v{}'/>", n + 1)).collect();
    let stylesheet = "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform'><variable name='v2000'/>";
    folder.write("a.xml", "<a/>").write("chain.xsl", format!("{stylesheet}{variables}</stylesheet>"));
    run(&folder, "operation: xslt, document: a.xml, stylesheet: chain.xsl, to: out").expect(1, &["nested too deeply"]);
    let entities: String = (0..20_000).map(|n| format!("<!ENTITY e{n} '&e{};'>", n + 1)).collect();
    folder.write("chain.xml", format!("<!DOCTYPE a [{entities}<!ENTITY e20000 'x'>]><a>&e0;</a>"));
    run(&folder, "operation: validate, document: chain.xml").expect(1, &["xml.limit"]);
}

#[test]
fn many_rows_are_grouped_and_numbered() {
    let (folder, _) = samples();
    let order = |n| format!("<order id='o{n}' region='r{}'><line sku='s{}' qty='1' price='2'/></order>", n % 2, n % 5);
    folder.write("many.xml", format!("<orders>{}</orders>", (0..5000).map(order).collect::<String>()));
    let with = |name| format!("operation: xslt, document: many.xml, stylesheet: {name}.xsl, to: {name}.out");
    run_all(&folder, ["muenchian-grouping", "numbering", "identity-with-changes"].into_iter().map(with)).expect(0, &[]);
    assert_eq!(folder.read("muenchian-grouping.out").matches("lines=\"1000\" price=\"2000\"").count(), 5);
    assert!(folder.read("numbering.out").lines().last().unwrap().starts_with("1 5000 (MMMMM.a)"));
    assert_eq!(folder.read("identity-with-changes.out").matches("cents=\"200\"").count(), 5000);
}
