//! Pivots, and columns to and from files.

use super::errors::Rule;
use super::step::Step;
use super::stream::{Column, Stream, lineage};
use crate::convert::{Outcome, stop};
use crate::doc::{Doc, Map, map, when};
use crate::expression;
use crate::types::Type;
use crate::xml::Element;

impl Step<'_, '_> {
    pub(super) fn pivot(&mut self) -> Outcome<()> {
        let ((input, stream), output) = (self.input()?, self.output()?);
        let used_as = |usages: &[i64]| -> Outcome<Vec<String>> {
            let columns =
                input.all("inputColumn").filter(|column| usages.contains(&column.number("PivotUsage").unwrap_or(0)));
            columns.map(|column| Ok(stream.of(column)?.name.clone())).collect()
        };
        let (groups, names, values) = (used_as(&[0, 1])?, used_as(&[2])?, used_as(&[3])?);
        let [names_from] = &names[..] else { return stop("it needs exactly one pivot key") };
        if !used_as(&[0])?.is_empty() {
            self.converter.look(
                "pivot",
                "the columns that pass through are part of `group_by`, so they must not vary within a group",
            );
        }
        let mut pivoted =
            Stream { columns: groups.iter().map(|name| Column::hidden(name)).collect(), ..Stream::default() };
        // Each value of the pivot key, with the name of its column.
        let (mut labels, mut picks) = (indexmap::IndexMap::<&str, String>::new(), Vec::new());
        for column in output.all("outputColumn") {
            let source = stream.find(column.str("SourceColumn"))?.name.clone();
            if !values.contains(&source) {
                picks.push((column, source));
                continue;
            }
            let label = labels.entry(column.str("PivotKeyValue")).or_insert_with(|| pivoted.add_hidden(column.name()));
            picks.push((column, if values.len() == 1 { label.clone() } else { format!("{label}_{source}") }));
        }
        pivoted.link = if labels.is_empty() {
            self.node("", "aggregate", &stream.link, map! {"group_by" => groups})
        } else {
            let columns =
                Doc::columns(labels.iter().map(|(value, name)| (name.clone(), (*value).to_owned())).collect());
            let node = self.node(
                "",
                "pivot",
                &stream.link,
                map! {"group_by" => groups, "names_from" => names_from, "values_from" => values, "columns" => columns},
            );
            let rule = Rule::of("", output);
            self.rule(
                &node,
                &[Rule {
                    on_error: if self.component.flag("PassThroughUnmatchedPivotKeys") {
                        "ignore"
                    } else {
                        rule.on_error
                    },
                    ..rule
                }],
            );
            node
        };
        let renamed = self.project("renamed", &pivoted, &picks, false);
        self.give(output, renamed);
        Ok(())
    }

    pub(super) fn unpivot(&mut self) -> Outcome<()> {
        let ((input, stream), output) = (self.input()?, self.output()?);
        let sources = |target: &Element| -> Vec<&Element> {
            input
                .all("inputColumn")
                .filter(|own| lineage(own.str("DestinationColumn")) == target.str("lineageId"))
                .collect()
        };
        let (mut long, mut picks, mut values_to, mut label) = (stream.clone(), Vec::new(), Vec::new(), None);
        let mut rows = indexmap::IndexMap::<&str, Vec<String>>::new();
        for column in output.all("outputColumn") {
            let name = match sources(column)[..] {
                _ if column.flag("PivotKey") => {
                    label.insert((long.add_hidden(column.name()), Type::of(column))).0.clone()
                }
                [source] if source.str("PivotKeyValue").is_empty() => stream.of(source)?.name.clone(),
                ref sources => {
                    for source in sources {
                        rows.entry(source.str("PivotKeyValue")).or_default().push(stream.of(source)?.name.clone());
                    }
                    values_to.push(long.add_hidden(column.name()));
                    values_to[values_to.len() - 1].clone()
                }
            };
            picks.push((column, name));
        }
        let Some((names_to, kind)) =
            label.filter(|_| !rows.is_empty() && rows.values().all(|row| row.len() == values_to.len()))
        else {
            return stop(
                "it needs a pivot key, and for each of that key's values a column for every destination column",
            );
        };
        long.columns.retain(|column| !rows.values().flatten().any(|gone| *gone == column.name));
        let layout = match rows.iter().all(|(label, row)| row == &[*label]) {
            true => map! {"columns" => rows.keys().copied().collect::<Vec<_>>()},
            false => map! {"rows" => rows.into_iter().collect::<Map>()},
        };
        long.link = self.node(
            "",
            "unpivot",
            &stream.link,
            map! {"names_to" => &names_to, "values_to" => values_to}.and(layout),
        );
        if !kind.is_text() {
            long.link =
                self.node("key", "data-conversion", &long.link, map! {"columns" => map! {&names_to => kind.written()}});
        }
        let renamed = self.project("renamed", &Stream { order: Vec::new(), ..long }, &picks, false);
        self.give(output, renamed);
        Ok(())
    }

    /// Adds a column with each row's path from the root, and gives its name.
    fn paths_from_root(&mut self, stream: &mut Stream, column: &Element) -> Outcome<String> {
        let source = stream.of(column)?.name.clone();
        let (name, path) = (
            stream.add_hidden(&format!("{source} here")),
            self.converter.mapping.paths.at_run_time(&expression::column(&source)),
        );
        stream.link = self.node(
            "paths",
            "derived-column",
            &stream.link,
            map! {"columns" => map! {&name => format!(r#"REGEXREPLACE({path}, "^/", "")"#)}},
        );
        self.converter
            .look("paths in rows", "a row can name any file; narrow `folder`, and have the paths start there");
        Ok(name)
    }

    pub(super) fn import_column(&mut self) -> Outcome<()> {
        let ((input, mut stream), output) = (self.input()?, self.output()?);
        let mut role = "";
        for column in output.all("outputColumn") {
            let Some(path) =
                input.all("inputColumn").find(|own| lineage(own.str("FileDataColumnID")) == column.str("lineageId"))
            else {
                return stop(format!("no column has the paths for `{}`; choose one", column.name()));
            };
            let paths_from = self.paths_from_root(&mut stream, path)?;
            let with = map! {"folder" => "/", "paths_from" => paths_from, "column" => stream.add(column), "encoding" => encoding(Type::of(column), column)};
            stream.link = self.node(std::mem::replace(&mut role, "more"), "import-column", &stream.link, with);
            self.rule(&stream.link, &[Rule::of("", path)]);
        }
        self.finish_files(role, stream)
    }

    pub(super) fn export_column(&mut self) -> Outcome<()> {
        let (input, mut stream) = self.input()?;
        let mut role = "";
        for path in input.all("inputColumn") {
            let id = lineage(path.str("FileDataColumnID"));
            let Some(content) = input.all("inputColumn").find(|own| own.id() == id || own.str("lineageId") == id)
            else {
                continue;
            };
            let (paths_from, own) = (self.paths_from_root(&mut stream, path)?, stream.of(content)?.clone());
            let if_exists =
                [("AllowAppend", "append"), ("ForceTruncate", "replace")].into_iter().find(|(flag, _)| path.flag(flag));
            let with = map! {
                "folder" => "/",
                "paths_from" => paths_from,
                "column" => &own.name,
                "if_exists" => if_exists.map(|(_, choice)| choice),
                "encoding" => encoding(own.kind, content),
                "bom" => when(path.flag("WriteBOM") && own.kind.name == "nText"),
            };
            stream.link = self.node(std::mem::replace(&mut role, "more"), "export-column", &stream.link, with);
            self.rule(&stream.link, &[Rule::of("", path)]);
        }
        self.finish_files(role, stream)
    }

    fn finish_files(&mut self, next_role: &str, stream: Stream) -> Outcome<()> {
        if next_role.is_empty() {
            return stop("it has no column for files; choose one, or remove it");
        }
        self.give(self.output()?, stream);
        Ok(())
    }
}

fn encoding(kind: Type, column: &Element) -> Option<String> {
    match kind.name {
        "nText" => Some("utf-16le".into()),
        "text" => Some(crate::types::code_page(column.get("codePage").or(column.get("cachedCodepage")).unwrap_or(""))),
        _ => None,
    }
}
