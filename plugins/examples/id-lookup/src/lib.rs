//! Finds each row's ID in a master table, or else in a history database: a transform with several outputs, which
//! reaches its databases through the package's connections and never sees their passwords.

mod index;
mod table;
#[cfg(test)]
mod tests;

use penstock_sdk::ConnectionName;
use penstock_sdk::columns::NO_ROW;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{TableName, convert};

use crate::index::{Index, Keys, Match};
use crate::table::IdTable;

#[properties]
struct Properties {
    /// The database that has the master table.
    connection: ConnectionName,
    /// The master table or view. All of its keys and IDs are held in memory.
    table: TableName,
    /// The columns that must be equal: a list, or a map from the input's column to the table's. The history
    /// is searched by the first, so put the one with the most different values there.
    keys: ColumnList,
    /// The table's column that has the ID.
    id: String,
    /// The name of the new column for the ID. By default, that of `id`.
    id_column: Option<String>,
    /// The name of the new column that says how the row was matched.
    #[serde(default = "matched_by")]
    match_column: String,
    /// Looks in the history for the keys that the master lacks.
    #[serde(default)]
    allow_history: bool,
    /// The database that has the history.
    history_connection: Option<ConnectionName>,
    /// Its table or view, with the master's names for the keys and the ID. By default, named as `table` is.
    history_table: Option<TableName>,
}

fn matched_by() -> String {
    "matched_by".into()
}

#[derive(Clone, Copy)]
enum Matched {
    Master,
    History,
    MasterDuplicate,
    HistoryDuplicate,
    NullKey,
    None,
}

/// In the order of [`Matched`].
const MATCHED: [&str; 6] = ["master", "history", "master_duplicate", "history_duplicate", "null_key", "none"];

struct IdLookup {
    keys: Vec<(String, InputColumn)>,
    master: IdTable,
    history: Option<IdTable>,
    /// The master's rows, from `pre_execute` on.
    loaded: Option<(Index, Column)>,
    id: NewColumn,
    matched_by: NewColumn,
    found: OutputId,
    duplicate: OutputId,
    no_match: OutputId,
    add_to_master: OutputId,
}

impl Transform for IdLookup {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/id-lookup", "Finds each row's ID in a master table, or else in a history database")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        // It is not declared stateless, because each worker's copy would then load a master of its own.
        plan.resumable();
        let reads = |(name, _): (&str, _)| Ok((name.to_owned(), plan.reads(name)?));
        let keys: Result<_> = properties.keys.iter().map(reads).collect();
        let keys = keys.map_err(|error| error.property(["keys"]))?;
        let master = IdTable::master(&properties, plan.host())?;
        let id_column = properties.id_column.as_ref().unwrap_or(&properties.id);
        Ok(Self {
            keys,
            history: properties.allow_history.then(|| master.history(&properties, plan.host())).transpose()?,
            loaded: None,
            id: plan.adds(id_column, master.id.data_type).map_err(|error| error.property(["id_column"]))?,
            matched_by: plan.adds(&properties.match_column, DataType::STRING)?,
            found: plan.output("found"),
            duplicate: plan.output("duplicate"),
            no_match: plan.output("no_match"),
            add_to_master: plan.output("add_to_master"),
            master,
        })
    }

    fn pre_execute(&mut self, _: &Host) -> Result<()> {
        self.loaded = Some(self.master.read_all()?);
        Ok(())
    }

    fn process_input(&mut self, rows: &mut Rows) -> Result<()> {
        let (master, master_ids) = self.loaded.as_ref().expect("pre_execute has run");
        let (key_columns, unfit) = self.read_keys(rows);
        let keys = Keys::new(&key_columns);

        let (mut matched, mut id_rows) = (vec![Matched::None; rows.count()], vec![NO_ROW; rows.count()]);
        let mut misses = Vec::new();
        for (row, found) in master.find(&keys).into_iter().enumerate() {
            match found {
                Match::One(at) => (matched[row], id_rows[row]) = (Matched::Master, at),
                Match::Several => matched[row] = Matched::MasterDuplicate,
                Match::None if keys.has_null(row) => matched[row] = Matched::NullKey,
                Match::None => misses.push(row as u32),
            }
        }
        unfit.into_iter().for_each(|row| matched[row] = Matched::None);
        let mut ids = master_ids.take_or_null(&id_rows);

        if let Some(history) = self.history.as_ref().filter(|_| !misses.is_empty()) {
            let missed = key_columns.take(&misses);
            let (history, history_ids) = history.read_some(&missed)?;
            // The history's IDs go after the rows' own, and each row picks one.
            let mut picks: Vec<u32> = (0..rows.count() as u32).collect();
            for (row, found) in misses.iter().map(|row| *row as usize).zip(history.find(&Keys::new(&missed))) {
                match found {
                    Match::One(at) => (matched[row], picks[row]) = (Matched::History, ids.len() as u32 + at),
                    Match::Several => matched[row] = Matched::HistoryDuplicate,
                    Match::None => {}
                }
            }
            ids = Column::concat(&[ids, history_ids]).take(&picks);
        }

        self.route(rows, &matched, &ids)?;
        let labels: Vec<u32> = matched.iter().map(|how| *how as u32).collect();
        rows.set_column(self.matched_by, Column::from_values(DataType::STRING, MATCHED)?.take(&labels));
        rows.set_column(self.id, ids);
        Ok(())
    }
}

impl IdLookup {
    /// The keys in the master's types, and the rows that were rejected for having none there. Theirs are NULL.
    fn read_keys(&self, rows: &mut Rows) -> (Buffer, Vec<usize>) {
        let (mut columns, mut unfit) = (Vec::new(), Vec::new());
        for ((name, input), field) in self.keys.iter().zip(&self.master.keys) {
            let given = rows.column(*input).clone();
            let (mut column, misfits) = convert(&given, field.data_type);
            if !misfits.is_empty() {
                // A value that was cut to fit would match another key's row.
                let mut kept: Vec<u32> = (0..given.len() as u32).collect();
                misfits.iter().for_each(|(row, _)| kept[*row as usize] = NO_ROW);
                column = column.take_or_null(&kept);
            }
            for (row, misfit) in misfits {
                let message = format!("the key does not fit the master's `{}`: {}", field.name, misfit.reason());
                rows.reject(row as usize, Error::new("id.bad_key", message).column(name).value(given.value(row as _)));
                unfit.push(row as usize);
            }
            columns.push(column);
        }
        (Buffer::new(rows.count(), columns), unfit)
    }

    fn route(&self, rows: &mut Rows, matched: &[Matched], ids: &Column) -> Result<()> {
        rows.for_each(|row| {
            let how = matched[row.index()];
            match how {
                Matched::Master | Matched::History => row.send(self.found),
                Matched::MasterDuplicate | Matched::HistoryDuplicate => row.send(self.duplicate),
                Matched::NullKey | Matched::None => row.send(self.no_match),
            }
            match how {
                Matched::Master | Matched::History if ids.is_null(row.index()) => {
                    let (name, key) = &self.keys[0];
                    let message = format!("the {}'s row for this key has no ID", MATCHED[how as usize]);
                    return Err(Error::new("id.null", message)
                        .column(name)
                        .value(row.get(*key).unwrap_or(Value::Null)));
                }
                Matched::History => row.send(self.add_to_master),
                _ => {}
            }
            Ok(())
        })
    }
}

export_plugin!(IdLookup);
