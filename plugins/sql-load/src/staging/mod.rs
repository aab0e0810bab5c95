//! Set-based changes: rows go to a temporary table, and statements join that to the target.
//!
//! Rows that repeat a key cannot be applied together, so a run of rows is applied in rounds: first each key's first
//! row, then each key's second. The database numbers them, since only it knows which keys are equal.

mod joins;
mod session;
mod temporary;

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Dialect};

pub use self::joins::{Assignment, Target};
pub use self::session::Session;
pub use self::temporary::{ROW, STEP, Temporary};

/// Each round reads the whole stage, so a run that needs more is split.
const MAX_ROUNDS: i64 = 32;

/// Replaces the stage's rows, with each one's round as its step, and gives those rounds.
pub fn stage_in_rounds(stage: &mut Temporary, target: &Target, rows: &Buffer) -> Result<Vec<i32>> {
    let mut rounds = vec![0; rows.rows()];
    stage.replace(rows, &rounds)?;
    if rows.rows() == 1 || are_surely_distinct(&rows.columns()[..target.keys.len()]) {
        return Ok(rounds);
    }
    let (keys, name) = (target.keys.join(", "), stage.name());
    let source = match target.dialect {
        // Its collations cannot be copied, but a union takes those of its first part.
        Dialect::Sqlite => format!(
            "(SELECT 0 AS {ROW}, {keys} FROM {} WHERE 0 UNION ALL SELECT {ROW}, {keys} FROM {name} LIMIT -1 OFFSET 0)",
            target.name
        ),
        _ => name.into(),
    };
    let repeats = stage.session().numbers::<2>(&format!(
        "SELECT {ROW}, place FROM (SELECT {ROW}, ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {ROW}) AS place \
         FROM {source} s) numbered WHERE place > 1"
    ))?;
    if repeats.iter().any(|[_, place]| *place > MAX_ROUNDS) {
        // The sieve answers with shorter runs. No row is blamed, since one alone never gets here.
        return Err(Error::new(sql::REFUSED, "a key repeats too often for one run"));
    }
    if !repeats.is_empty() {
        repeats.iter().for_each(|[row, place]| rounds[*row as usize] = *place as i32 - 1);
        stage.replace(rows, &rounds)?;
    }
    Ok(rounds)
}

/// Whole numbers are equal to a database only if they are the same, so one such key that never repeats settles it.
fn are_surely_distinct(keys: &[Column]) -> bool {
    keys.iter().filter(|key| key.data_type().is_integer()).any(|key| {
        let mut numbers: Vec<_> =
            key.iter().map(|value| if let Value::Int(number) = value { number } else { 0 }).collect();
        numbers.sort_unstable();
        numbers.windows(2).all(|pair| pair[0] != pair[1])
    })
}

/// The rounds that [`stage_in_rounds`] used, in order.
pub fn each_round(rounds: &[i32]) -> impl Iterator<Item = i32> + use<> {
    0..=rounds.iter().copied().max().unwrap_or(0)
}
