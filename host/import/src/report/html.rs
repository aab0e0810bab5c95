//! The report as one page, which loads nothing and runs nothing.

use quick_xml::escape::escape;

use super::{Entry, Group, Note, Report};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Migration report</title>
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100%; margin: .5rem 0 1rem }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem; border-bottom: 1px solid #8884; overflow-wrap: anywhere }
summary { cursor: pointer; padding: .2rem 0 }
details details { margin-left: 1rem }
b { font-size: .85em; padding: .05rem .45rem; border-radius: .6rem; color: #fff; background: #1b7a3d }
b.n { background: #8a6100 }
b.b, b.u { background: #b3261e }
</style>
<h1>Migration report</h1>
"#;

fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| format!("<tr>{}\n", cells.map(|cell| format!("<td>{}", escape(cell))).concat());
    let rows: String = rows.map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("<table>\n<tr>{}\n{rows}</table>\n", heads.map(|head| format!("<th>{head}")).concat())
    }
}

fn section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("<h2>{title}</h2>\n{body}") }
}

fn package(entry: &Entry) -> String {
    let notes = |head, notes: &[Note]| {
        table(
            [head, "Kind", "What to do"],
            notes.iter().map(|note| [&note.path, &note.kind, &note.reason].map(Clone::clone)),
        )
    };
    let converted = table(
        ["Converted", "Was", "Is"],
        entry.converted.iter().map(|item| [&item.path, &item.kind, &item.into].map(Clone::clone)),
    );
    let (state, output) =
        (entry.state(), entry.output.iter().fold(String::new(), |_, output| format!(" → {}", escape(output))));
    format!(
        "<details{}><summary><b class={}>{state}</b> {}{output}</summary>\n{}{}{converted}</details>\n",
        if entry.complete { "" } else { " open" },
        &state[..1],
        escape(&entry.source),
        notes("Blocks", &entry.unsupported),
        notes("Needs a look", &entry.review),
    )
}

impl Report {
    pub fn html(&self) -> String {
        let counts = |group: &Group<'_>| [group.title(), group.packages.len().to_string(), group.count.to_string()];
        let blockers = self.blockers();
        let blockers = blockers.iter().map(|group| {
            let [title, packages, count] = counts(group);
            [title, packages, count, group.only_blocker_of.to_string()]
        });
        [
            format!("{HEAD}<p>{}</p>\n", self.summary()),
            section(
                "Blockers",
                &table(["Blocker", "Packages", "Times", "Packages that nothing else blocks"], blockers),
            ),
            section(
                "To look at",
                &table(["Kind", "Packages", "Times"], self.ranked(|entry| &entry.review).iter().map(counts)),
            ),
            section("Packages", &self.entries.iter().map(package).collect::<String>()),
        ]
        .concat()
    }
}
