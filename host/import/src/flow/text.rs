//! Fuzzy matching and terms.

use super::lookup::Reference;
use super::step::Step;
use super::stream::{Column, Stream};
use crate::convert::{Outcome, Value, stop};
use crate::doc::{Doc, Map, map, when};
use crate::types::Type;
use crate::xml::{Element, unmasked};

const SCORES: &str = "similarities are not those of SSIS, and a column has the row's; check the thresholds";
const TERMS: &str = "terms are found without the dictionary of SSIS, so they differ from its own";

impl<'a> Step<'_, 'a> {
    fn reference_table(&mut self, property: &str) -> Outcome<Map> {
        let table = match self.value(property) {
            Value::Fixed(name) => Value::Fixed(unmasked(&name)),
            computed => computed,
        };
        if table.is_empty() {
            return stop("it names no reference table; give it one");
        }
        Ok(map! {"connection" => self.database()?.name, "table" => self.converter.table(&table)})
    }

    pub(super) fn fuzzy_lookup(&mut self) -> Outcome<()> {
        let ((input, mut stream), output, component) = (self.input()?, self.output()?, self.component);
        if component.number("MaxOutputMatchesPerInput") > Some(1) {
            return stop("`fuzzy-lookup` gives each row its one best match, and this asks for several");
        }
        let (mut reference, mut keys, mut exact) = (Reference::of(component), Map::default(), Map::default());
        for column in input.all("inputColumn").filter(|column| !column.str("JoinToReferenceColumn").is_empty()) {
            let (own, theirs) = (stream.of(column)?, unmasked(column.str("JoinToReferenceColumn")));
            if column.number("JoinType") == Some(1) { &mut exact } else { &mut keys }
                .set(&own.name, reference.uses(&theirs, own.kind));
        }
        let before = stream.clone();
        let [similarity, confidence] = ["_Similarity", "_Confidence"].map(|name| stream.add_hidden(name));
        let (mut added, mut picks) = (Vec::new(), Vec::new());
        for column in output.all("outputColumn") {
            let source = match (
                unmasked(column.str("CopyFromReferenceColumn")),
                before.find(column.str("SourceInputColumnLineageID")),
            ) {
                (theirs, _) if !theirs.is_empty() => {
                    added
                        .push((stream.add_hidden(column.name()), reference.uses(&theirs, Type::of(column)).to_owned()));
                    added[added.len() - 1].0.clone()
                }
                _ if column.number("ColumnType") == Some(2) || column.name() == "_Confidence" => confidence.clone(),
                (_, Ok(own)) if column.number("ColumnType").unwrap_or(0) == 0 => own.name.clone(),
                _ => similarity.clone(),
            };
            picks.push((column, source));
        }
        let table = self.reference_table("ReferenceTableName")?;
        let from = self.with_reference(&before, table, reference.columns);
        let with = map! {
            "keys" => keys,
            "exact" => exact.unless_empty(),
            "add" => Doc::columns(added),
            "min_similarity" => component.get("MinSimilarity").filter(|least| *least != "0"),
            "exhaustive" => when(component.flag("Exhaustive")),
            "similarity_column" => similarity,
            "confidence_column" => confidence,
        };
        stream.link = self.node("", "fuzzy-lookup", from, with);
        self.converter.look("fuzzy matching", SCORES);
        self.finish_text(output, &stream, &picks)
    }

    pub(super) fn fuzzy_grouping(&mut self) -> Outcome<()> {
        let ((input, before), output) = (self.input()?, self.output()?);
        let (mut stream, mut by, mut exact) = (before.clone(), Vec::new(), Vec::new());
        for column in input.all("inputColumn").filter(|column| column.flag("ToBeCleaned")) {
            if column.number("ExactFuzzy") == Some(1) { &mut exact } else { &mut by }
                .push(before.of(column)?.name.clone());
        }
        let clean = by.iter().map(|name| format!("{name}_clean"));
        stream.columns.extend(
            ["key_in", "key_out", "score"].map(String::from).into_iter().chain(clean).map(|name| Column::hidden(&name)),
        );
        let mut picks = Vec::new();
        for column in output.all("outputColumn") {
            let source = before.find(column.str("InputID")).ok().map(|own| own.name.clone());
            let source = match (column.number("ColumnType"), column.name(), source) {
                (Some(1), ..) | (_, "_key_in", _) => "key_in".into(),
                (Some(2), ..) | (_, "_key_out", _) => "key_out".into(),
                (Some(3 | 4), ..) | (.., None) => "score".into(),
                (Some(6), _, Some(name)) if by.contains(&name) => format!("{name}_clean"),
                (.., Some(name)) => name,
            };
            picks.push((column, source));
        }
        let with = map! {
            "by" => by,
            "exact" => (!exact.is_empty()).then_some(exact),
            "min_similarity" => self.component.get("MinSimilarity").filter(|least| *least != "0.8"),
            "exhaustive" => when(self.component.flag("Exhaustive")),
        };
        stream.link = self.node("", "fuzzy-grouping", &before.link, with);
        self.converter.look("fuzzy matching", SCORES);
        self.finish_text(output, &stream, &picks)
    }

    pub(super) fn term_extraction(&mut self) -> Outcome<()> {
        let ((input, before), output, component) = (self.input()?, self.output()?, self.component);
        let Some(text) = input.all("inputColumn").next() else { return stop("it has no column of text; choose one") };
        if component.flag("NeedReferenceData") {
            return stop(
                "its terms to leave out are in a table; list them under `exclude` of a `term-extraction` node",
            );
        }
        let with = map! {
            "column" => &before.of(text)?.name,
            "terms" => component.number("WordOrPhrase").and_then(|choice| [(1, "phrases"), (2, "both")].into_iter().find(|own| own.0 == choice)).map(|own| own.1),
            "score" => (component.number("ScoreType") == Some(1)).then_some("tfidf"),
            "min_frequency" => component.number("FrequencyThreshold").filter(|count| *count != 2),
            "max_words" => component.number("MaxLengthOfTerm").filter(|count| *count != 12),
            "match_case" => when(component.flag("IsCaseSensitive")),
        };
        let link = self.node("", "term-extraction", &before.link, with);
        let picks: Vec<_> = output.all("outputColumn").zip(["term", "score"].map(String::from)).collect();
        self.converter.look("terms", TERMS);
        self.finish_text(output, &Stream { link, ..Stream::default() }, &picks)
    }

    pub(super) fn term_lookup(&mut self) -> Outcome<()> {
        let ((input, before), output, component) = (self.input()?, self.output()?, self.component);
        let Some(text) = input.all("inputColumn").find(|column| column.number("InputColumnType") >= Some(1)) else {
            return stop("it has no column of text; choose one");
        };
        let (mut own, mut picks) = (["term", "frequency"].into_iter(), Vec::new());
        for column in output.all("outputColumn") {
            let passed = before.find(column.str("CustomLineageID")).ok().map(|source| &*source.name);
            let Some(source) = passed.or_else(|| own.next()) else {
                return stop(format!("`{}` comes from no column", column.name()));
            };
            picks.push((column, source.to_owned()));
        }
        let (table, terms) = (self.reference_table("RefTermTable")?, component.str("RefTermColumn"));
        let from = self.with_reference(&before, table, map! {terms => "string"});
        let with = map! {"column" => &before.of(text)?.name, "terms_from" => terms, "match_case" => when(component.flag("IsCaseSensitive"))};
        let link = self.node("", "term-lookup", from, with);
        self.converter.look("terms", TERMS);
        self.finish_text(output, &before.at(&link), &picks)
    }

    /// Gives the output the columns that SSIS names. An old Fuzzy Lookup also passes on all that it gets.
    fn finish_text(&mut self, output: &'a Element, stream: &Stream, picks: &[(&Element, String)]) -> Outcome<()> {
        let stream = Stream { order: Vec::new(), ..stream.clone() };
        let projected = if self.inputs.iter().any(|(input, _)| input.id() == output.str("synchronousInputId")) {
            let mut all = stream;
            all.columns.extend(picks.iter().map(|(column, name)| Column::of(column, name)));
            all
        } else {
            self.project("renamed", &stream, picks, true)
        };
        self.give(output, projected);
        Ok(())
    }
}
