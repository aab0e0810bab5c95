//! Sorts, aggregates, unions and joins.

use super::step::Step;
use super::stream::{Column, Stream, lineage};
use crate::convert::{Outcome, stop};
use crate::doc::{Doc, Map, map, when};
use crate::expression;
use crate::types::Type;
use crate::xml::Element;

/// By `AggregationType`, from 1.
const AGGREGATES: [&str; 7] = ["count", "count", "count_distinct", "sum", "average", "min", "max"];

const CASE_AND_ACCENTS: i64 = 3;

impl<'a> Step<'_, 'a> {
    pub(super) fn sort(&mut self) -> Outcome<()> {
        let ((input, stream), output) = (self.input()?, self.output()?);
        let mut keys = Vec::new();
        for element in input.all("inputColumn") {
            let (sort_position, comparison) =
                (element.number("NewSortKeyPosition").unwrap_or(0), element.number("NewComparisonFlags").unwrap_or(0));
            keys.push(Column { sort_position, comparison, ..stream.of(element)?.clone() });
        }
        let keys = Stream { columns: keys, ..Stream::default() }.claimed_keys();
        if keys.is_empty() {
            return stop("it sorts by no column; choose some, or remove it");
        }
        if keys.iter().any(|key| key.kind.is_text()) {
            self.converter.look("text order", "text is sorted by code point here, and by its locale in SSIS");
        }
        keys.iter().for_each(|key| self.note_lost_comparison(key, CASE_AND_ACCENTS));
        let order: Vec<String> = keys.iter().map(Column::key).collect();
        let link = self.node(
            "",
            "sort",
            &stream.link,
            map! {"by" => order.clone(), "unique" => when(self.component.flag("EliminateDuplicates"))},
        );
        let picks = output
            .all("outputColumn")
            .map(|column| Ok((column, stream.find(column.str("SortColumnId"))?.name.clone())))
            .collect::<Outcome<Vec<_>>>()?;
        let sorted = self.project("renamed", &Stream { link, order, ..stream }, &picks, false);
        self.give(output, sorted);
        Ok(())
    }

    /// `kept` are the comparison flags that carry over.
    fn note_lost_comparison(&mut self, column: &Column, kept: i64) {
        if column.ignores(!kept) {
            let reason = format!("SSIS takes some different texts of `{}` for equal that stay apart here", column.name);
            self.converter.look("comparison flags", reason + "; make them equal in a derived column");
        }
    }

    pub(super) fn aggregate(&mut self) -> Outcome<()> {
        let (_, stream) = self.input()?;
        let outputs = self.outputs();
        let attached =
            outputs.iter().enumerate().filter(|(position, output)| *position == 0 || self.is_attached(output));
        for (position, output) in attached.map(|(position, output)| (position, *output)).collect::<Vec<_>>() {
            let (mut grouped, mut groups, mut columns, mut picks) =
                (Stream::default(), Vec::new(), Map::default(), Vec::new());
            let (keys, totals): (Vec<&Element>, Vec<_>) =
                output.all("outputColumn").partition(|column| column.number("AggregationType") == Some(0));
            for column in keys {
                let source = stream.find(column.str("AggregationColumnId"))?;
                let comparison = column.number("AggregationComparisonFlags").unwrap_or(0);
                let key = Column { comparison, sort_position: 0, ..source.clone() };
                self.note_lost_comparison(&key, CASE_AND_ACCENTS);
                groups.push(key.key());
                picks.push((column, grouped.add_hidden(&source.name)));
            }
            // An average has the type that SSIS gives it: a float is made before, and a decimal's places after.
            let (mut fed, mut floats, mut rounded) = (stream.clone(), Map::default(), Map::default());
            for column in totals {
                let kind = column.number("AggregationType").unwrap_or(0);
                let Some(function) = usize::try_from(kind - 1).ok().and_then(|kind| AGGREGATES.get(kind)) else {
                    return stop(format!("`{}` has an operation that is not known here", column.name()));
                };
                let source = if kind == 2 { None } else { Some(stream.find(column.str("AggregationColumnId"))?) };
                if let Some(source) = source.filter(|_| *function == "count_distinct") {
                    let comparison = column.number("AggregationComparisonFlags").unwrap_or(0);
                    self.note_lost_comparison(&Column { comparison, ..source.clone() }, 0);
                }
                let (name, result) = (grouped.add_hidden(column.name()), Type::of(column));
                let mut of = source.map_or("*", |source| &source.name).to_owned();
                if *function == "average" && source.is_some_and(|source| !source.kind.is_float()) {
                    if result.is_float() {
                        let cast = format!("(DT_R8){}", expression::column(&of));
                        of = fed.add_hidden(&format!("{of} as float"));
                        floats.set(&of, cast);
                    } else {
                        rounded.set(&name, format!("({}){}", result.cast(), expression::column(&name)));
                    }
                }
                columns.set(&name, map! {function => of});
                picks.push((column, name));
            }
            let with = map! {"group_by" => (!groups.is_empty()).then_some(groups), "columns" => columns.unless_empty()};
            if !floats.is_empty() {
                fed.link = self.node("floats", "derived-column", &fed.link, map! {"columns" => floats});
            }
            grouped.link = self.node(if position == 0 { "" } else { output.name() }, "aggregate", &fed.link, with);
            if !rounded.is_empty() {
                grouped.link = self.node("rounded", "derived-column", &grouped.link, map! {"columns" => rounded});
            }
            let renamed = self.project("renamed", &grouped, &picks, false);
            self.give(output, renamed);
        }
        Ok(())
    }

    /// Sorts a stream unless it is known here to be sorted. SSIS takes a source's word, and a database sorts text its own way.
    fn sorted(&mut self, stream: &Stream, keys: &[Column], role: &str) -> Stream {
        let order: Vec<String> = keys.iter().map(Column::key).collect();
        if stream.order.starts_with(&order) {
            return stream.clone();
        }
        Stream {
            link: self.node(&format!("{role} sorted"), "sort", &stream.link, map! {"by" => order.clone()}),
            order,
            ..stream.clone()
        }
    }

    /// A Union All, or a Merge if `is_sorted`.
    pub(super) fn union(&mut self, is_sorted: bool) -> Outcome<()> {
        self.input()?;
        let output = self.output()?;
        let mut united = self.plain_stream(output, self.name);
        let (keys, mut links, mut counts) = (united.claimed_keys(), Vec::new(), vec![0; united.columns.len()]);
        for (number, (input, stream)) in (1..).zip(self.inputs.clone()) {
            let mut picks = Vec::new();
            for (position, column) in output.all("outputColumn").enumerate() {
                let feeds = |own: &&Element| lineage(own.str("OutputColumnLineageID")) == united.columns[position].id;
                if let Some(source) = input.all("inputColumn").find(feeds) {
                    picks.push((column, stream.of(source)?.name.clone()));
                    counts[position] += 1;
                }
            }
            if picks.is_empty() {
                return stop(format!("its input {number} has no column mapped; map some, or remove its path"));
            }
            let mapped = self.project(&format!("input {number}"), &stream, &picks, true);
            links.push(if is_sorted { self.sorted(&mapped, &keys, &format!("input {number}")) } else { mapped }.link);
        }
        let is_ragged = counts.iter().any(|count| (1..links.len()).contains(count));
        united.order = if is_sorted { keys.iter().map(Column::key).collect() } else { Vec::new() };
        let with =
            map! {"by" => is_sorted.then(|| united.order.clone()), "missing_columns" => is_ragged.then_some("fill")};
        self.node("", if is_sorted { "merge" } else { "union-all" }, links, with);
        let unfed = united.columns.iter().zip(counts).filter(|(_, count)| *count == 0);
        let unfed: Map = unfed.map(|(column, _)| (&column.name, format!("NULL({})", column.kind.cast()))).collect();
        if !unfed.is_empty() {
            united.link = self.node("unmapped", "derived-column", self.name, map! {"columns" => unfed});
        }
        self.give(output, united);
        Ok(())
    }

    pub(super) fn merge_join(&mut self) -> Outcome<()> {
        let (output, component) = (self.output()?, self.component);
        let [left, right] = &self.inputs.clone()[..] else { return stop("it needs a path to each of its two inputs") };
        let count = usize::try_from(component.number("NumKeyColumns").unwrap_or(1)).unwrap_or(0);
        let [left_keys, right_keys] =
            [left, right].map(|(_, stream)| stream.claimed_keys().into_iter().take(count).collect::<Vec<_>>());
        if count == 0 || left_keys.len() < count || right_keys.len() < count {
            return stop("its inputs are not marked as sorted by its keys; use a `hash-join`");
        }
        let (mut joined, mut kept) = (Stream::default(), [Vec::new(), Vec::new()]);
        for column in output.all("outputColumn") {
            let in_side = |(side, (input, stream)): (usize, &&(&'a Element, Stream))| {
                Some((
                    side,
                    stream
                        .of(input.all("inputColumn").find(|own| own.id() == lineage(column.str("InputColumnID")))?)
                        .ok()?
                        .name
                        .clone(),
                ))
            };
            let Some((side, source)) = [left, right].iter().enumerate().find_map(in_side) else {
                return stop(format!(
                    "`{}` comes from a column that does not reach it; mend that in SSIS",
                    column.name()
                ));
            };
            kept[side].push((joined.add(column), source));
        }
        let kind = match component.number("JoinType") {
            Some(0) => Some("full"),
            Some(1) => Some("left"),
            _ => None,
        };
        let renamed = |key: &Column| {
            Some(Column { name: kept[0].iter().find(|(_, old)| *old == key.name)?.0.clone(), ..key.clone() }.key())
        };
        joined.order = left_keys.iter().map_while(renamed).filter(|_| kind != Some("full")).collect();
        let from = map! {"left" => self.sorted(&left.1, &left_keys, "left").link, "right" => self.sorted(&right.1, &right_keys, "right").link};
        let [left_columns, right_columns] = kept.map(Doc::columns);
        let with = map! {
            "kind" => kind,
            "keys" => left_keys.iter().zip(&right_keys).map(|(left, right)| (&left.name, &right.name)).collect::<Map>(),
            "merge_keys" => false,
            "match_nulls" => when(component.get("TreatNullsAsEqual").is_none_or(crate::xml::is_true)),
            "ignore_case" => when(left_keys.iter().any(|key| key.ignores(1))),
            "ignore_accents" => when(left_keys.iter().any(|key| key.ignores(2))),
            "left" => left_columns,
            "right" => right_columns,
        };
        joined.link = self.node("", "merge-join", from, with);
        self.give(output, joined);
        Ok(())
    }
}
