use penstock_sdk::Reservation;
use penstock_sdk::columns::{Bitmap, NO_ROW, SortKey};
use penstock_sdk::prelude::*;

use crate::index::{Index, whole};
use crate::search::Search;
use crate::text::{normalised, rounded};
use crate::{REFERENCE, checked_similarity};

#[properties]
pub struct Properties {
    /// Each string column of the input, and the reference's column that it should be like.
    keys: Map<String>,
    /// Each column of the input, and the reference's column that it must equal.
    #[serde(default)]
    exact: Map<String>,
    /// The reference's columns to add: a list, or a map from a new name to the column.
    add: ColumnList,
    /// A row that is less alike than this, from 0 to 1, is no match.
    #[serde(default)]
    min_similarity: f64,
    /// The new column for how alike the match is. `similarity` by default.
    similarity_column: Option<String>,
    /// The new column for how far it is ahead of the next best. `confidence` by default.
    confidence_column: Option<String>,
    /// Compares each row with the whole reference, in place of using the index.
    #[serde(default)]
    exhaustive: bool,
}

/// The columns that one input is matched by.
#[derive(Default)]
struct Side {
    texts: Vec<InputColumn<str>>,
    exact: Vec<(InputColumn, DataType)>,
}

pub struct FuzzyLookup {
    host: Host,
    sides: [Side; 2],
    wanted: Vec<InputColumn>,
    added: Vec<NewColumn>,
    scores: [NewColumn; 2],
    output: OutputId,
    no_match: Option<OutputId>,
    min_similarity: f64,
    /// The reference so far: its texts, its keys and the columns to add.
    pieces: Vec<Buffer>,
    memory: Reservation,
    sealed: Option<(Index, Vec<Column>)>,
    search: Search,
}

impl Transform for FuzzyLookup {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("fuzzy-lookup", "Adds columns from the reference row whose text is most alike")
            .inputs(&["input", "reference"])
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        if properties.keys.is_empty() {
            return Err(Error::invalid("keys", "`keys` names no column"));
        }
        plan.input(REFERENCE).side();
        plan.stateless();
        let mut sides = [Side::default(), Side::default()];
        for (own, theirs) in &properties.keys {
            for (input, name) in [own, theirs].into_iter().enumerate() {
                sides[input].texts.push(plan.input(input).reads(name).map_err(|error| error.property(["keys", own]))?);
            }
        }
        for (own, theirs) in &properties.exact {
            let mut reads =
                |input, name| plan.input(input).reads::<Any>(name).map_err(|error| error.property(["exact", own]));
            let columns = [reads(0, own)?, reads(REFERENCE, theirs)?];
            let [a, b] = columns.map(InputColumn::data_type);
            let common =
                a.common(b).ok_or_else(|| Error::invalid("exact", format!("`{own}` is {a}, and `{theirs}` is {b}")))?;
            sides.iter_mut().zip(columns).for_each(|(side, column)| side.exact.push((column, common)));
        }
        let (mut wanted, mut added) = (Vec::new(), Vec::new());
        for (name, existing) in properties.add.iter() {
            let column: InputColumn = plan.input(REFERENCE).reads(existing).map_err(|error| error.property(["add"]))?;
            added.push(plan.adds(name, column.data_type()).map_err(|error| error.property(["add"]))?);
            wanted.push(column);
        }
        let mut score = |name: &Option<String>, usual: &str| {
            plan.adds(name.as_deref().unwrap_or(usual), DataType::Float64)
                .map_err(|error| error.property([format!("{usual}_column")]))
        };
        let scores =
            [score(&properties.similarity_column, "similarity")?, score(&properties.confidence_column, "confidence")?];
        let (output, no_match) = (plan.output("output"), plan.output("no_match"));
        let empty = |data_type| Column::nulls(data_type, 0);
        let types =
            [DataType::STRING, DataType::Binary].into_iter().chain(wanted.iter().map(|column| column.data_type()));
        Ok(Self {
            host: plan.host().clone(),
            pieces: vec![Buffer::new(0, types.map(empty).collect())],
            sides,
            wanted,
            added,
            scores,
            output,
            no_match: plan.is_attached("no_match").then_some(no_match),
            min_similarity: checked_similarity(properties.min_similarity)?,
            memory: plan.host().reservation(),
            sealed: None,
            search: Search::new(properties.exhaustive),
        })
    }

    fn build(&mut self, rows: &mut Rows) -> Result<()> {
        let columns = self.sides[REFERENCE].prepare(rows)?.into_iter().chain(rows.gather(&self.wanted).into_columns());
        self.pieces.push(Buffer::new(rows.count(), columns.collect()));
        Ok(())
    }

    fn seal(&mut self) -> Result<Vec<Column>> {
        let mut columns = whole(&std::mem::take(&mut self.pieces))?.into_columns();
        let wanted = columns.split_off(2);
        let state = [Index::new(columns[0].clone(), columns[1].clone(), &self.host)?.to_columns(), wanted].concat();
        self.memory.resize(state.iter().map(Column::size).sum());
        Ok(state)
    }

    fn use_sealed(&mut self, state: Vec<Column>) -> Result<()> {
        self.sealed = Some((Index::from_columns(&state), state[Index::COLUMNS..].to_vec()));
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (index, wanted) = self.sealed.as_ref().expect("the host seals the reference first");
        let [texts, keys] = self.sides[0].prepare(rows)?;
        let (mut matches, mut scores) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (text, key) in texts.texts().iter().zip(keys.binaries().iter()) {
            self.host.go_on()?;
            let (mut found, mut best, mut second) = (NO_ROW, 0.0, 0.0_f64);
            self.search.run(index, text, key, |row, similarity| {
                second = second.max(similarity.min(best));
                if similarity > best || similarity == best && row < found {
                    (found, best) = (row, similarity);
                }
            });
            let is_match = best > 0.0 && best >= self.min_similarity;
            let lead = if second < 1.0 { (best - second) / (1.0 - second) } else { 0.0 };
            matches.push(if is_match { found } else { NO_ROW });
            scores
                .iter_mut()
                .zip([best, (1.0 + lead) / 2.0])
                .for_each(|(scores, score)| scores.push(if is_match { rounded(score) } else { 0.0 }));
        }
        self.added.iter().zip(wanted).for_each(|(new, column)| rows.set_column(*new, column.take_or_null(&matches)));
        self.scores
            .iter()
            .zip(scores)
            .for_each(|(new, scores)| rows.set_column(*new, Column::from_vec(DataType::Float64, scores)));
        let Some(no_match) = self.no_match else {
            rows.send_all(self.output);
            return Ok(());
        };
        let is_missed: Bitmap = matches.iter().map(|row| *row == NO_ROW).collect();
        rows.send(self.output, is_missed.inverted().ones());
        rows.send(no_match, is_missed.ones());
        Ok(())
    }
}

impl Side {
    fn prepare(&self, rows: &Rows) -> Result<[Column; 2]> {
        let exact = self.exact.iter().map(|(column, common)| rows.column(*column).widened(*common));
        let keys: Vec<_> = (0..self.exact.len()).map(SortKey::new).collect();
        Ok([
            normalised(&rows.gather(&self.texts)),
            Buffer::new(rows.count(), exact.collect::<Result<_, _>>()?).keys(&keys),
        ])
    }
}
