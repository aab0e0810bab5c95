//! Takes back the versions that only repeat the end of a member's history.
//!
//! When rows A and B of one member are loaded again, A looks like a change back, and only B shows that it was not.
//! B may be any number of buffers later, and may be refused. So each row is applied as it comes, and at the end, in the
//! same transaction, the versions added are compared with those just before them.

use penstock_sdk::prelude::*;

use super::properties::{CHANGED_AT, TYPE1, TYPE2};
use super::statements::Statements;
use crate::staging::{ROW, STEP, Session, Temporary};

pub struct Replay {
    /// The surrogate key in quotes, which gives the order of a member's versions.
    id: String,
    /// The SQL for its highest value before the load.
    last_id: String,
}

impl Replay {
    /// `None` if there is no history to repeat, or no order in it.
    pub fn start(session: &mut Session, sql: &Statements) -> Result<Option<Self>> {
        let Some(surrogate) = sql.layout.surrogate.as_ref().filter(|_| sql.layout.role(TYPE2).next().is_some()) else {
            return Ok(None);
        };
        let id = session.dialect.quote(&surrogate.name);
        let highest = session.numbers(&format!("SELECT MAX({id}) AS highest FROM {}", sql.target.name))?;
        let constant = |[last]: &[i64; 1]| session.constant(Column::from_vec(DataType::Int64, vec![*last]));
        Ok(highest.first().map(constant).map(|last_id| Self { id, last_id }))
    }

    /// Gives the number of versions that it removed.
    pub fn take_back(&self, session: &Session, sql: &Statements, changes: &mut Temporary) -> Result<u64> {
        let (Self { id, last_id }, target) = (self, &sql.target);
        changes.clear_for(0)?;
        if session.run(&self.find(sql, changes.name()))? == 0 {
            return Ok(0);
        }
        let members = format!("{} s", changes.name());
        let removed = session.run(&target.delete(&members, Some(&format!("t.{id} > {last_id}"))))?;
        let mut set = target.copy(sql.layout.columns(TYPE1));
        set.extend(sql.opened());
        session.run(&target.update(&members, &set, Some(&format!("t.{id} = s.{ROW}"))))?;
        Ok(removed)
    }

    /// For each such member, stages its newest version with the key of the one that was current before.
    fn find(&self, sql: &Statements, changes: &str) -> String {
        let (Self { id, last_id }, target) = (self, &sql.target);
        let (table, keys) = (&target.name, target.keys.join(", "));
        let keys_of = |row: &str| target.keys.iter().map(|key| format!("{row}.{key}")).collect::<Vec<_>>().join(", ");
        let versions = format!(
            "(SELECT t.*, g.penstock_added, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY t.{id} DESC) AS penstock_age \
             FROM (SELECT {keys}, COUNT(*) AS penstock_added FROM {table} WHERE {id} > {last_id} \
             GROUP BY {keys} HAVING COUNT(*) > 1) g JOIN {table} t ON {})",
            keys_of("t"),
            target.same_key("t", "g"),
        );
        let repeats = format!(
            "(SELECT MAX(a.{id}) AS newest, MAX(b.{id}) AS former FROM {versions} a JOIN {versions} b \
             ON {} AND b.penstock_age = a.penstock_age + a.penstock_added \
             WHERE a.penstock_age <= a.penstock_added AND NOT {} GROUP BY {} HAVING COUNT(*) = MAX(a.penstock_added))",
            target.same_key("b", "a"),
            sql.differ(TYPE2, "a", "b"),
            keys_of("a"),
        );
        let mut conditions = String::new();
        // Changes at a later time are news, and so is the return of a member whose history had ended.
        if let Some(from) = &sql.valid_from {
            conditions.extend(sql.layout.role(CHANGED_AT).map(|_| format!(" AND f.{from} = n.{from}")));
            conditions.extend(sql.valid_to.iter().map(|to| format!(" AND f.{to} = n.{from}")));
        }
        let (columns, values) = sql.staged_columns("n");
        format!(
            "INSERT INTO {changes} ({columns}, {ROW}, {STEP}) SELECT {values}, f.{id}, 0 FROM {repeats} r \
             JOIN {table} n ON n.{id} = r.newest JOIN {table} f ON f.{id} = r.former{conditions}"
        )
    }
}
