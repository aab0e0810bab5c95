//! A task's use of databases: which session each request goes to, and what it may wait for.

mod cursor;
mod line;
mod transaction;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use penstock_columns::Buffer;
use penstock_contract::{Effect, Error, Services, SqlReply, SqlRequest};

use self::cursor::Cursor;
use self::line::{Answered, Line, Patience, Wire, brief};
pub(crate) use self::transaction::{IN_DOUBT, Transaction};
use super::link::Link;
use super::{Checked, World, stopped};

/// The key that `recall` finds in a flow that has resumed after a commit.
const RESUMED: &str = "penstock:resumed";
const MOST_CURSORS: usize = 256;
/// A request that has waited this long may be waiting for the task itself.
const SUSPICION: Duration = Duration::from_secs(1);

thread_local! {
    static IS_REPLANNING: Cell<bool> = const { Cell::new(false) };
}

/// Validates a worker's copy of a node, which must be told what the first instance was.
pub(crate) fn replanning<T>(validate: impl FnOnce() -> T) -> T {
    IS_REPLANNING.set(true);
    let result = validate();
    IS_REPLANNING.set(false);
    result
}

#[derive(Default)]
pub(crate) struct Databases {
    pub transaction: Arc<Transaction>,
    pub is_resumed: AtomicBool,
    /// The sessions of statements that commit themselves.
    pinned: Mutex<Vec<Arc<Line>>>,
    cursors: Mutex<HashMap<u32, Arc<Cursor>>>,
    next_cursor: AtomicU32,
    /// The answers that validation got.
    descriptions: Mutex<HashMap<String, SqlReply>>,
}

impl Databases {
    pub fn new(transaction: Arc<Transaction>) -> Self {
        Self { transaction, ..Self::default() }
    }

    fn close_cursors(&self) -> Checked<()> {
        let cursors = std::mem::take(&mut *self.cursors.lock());
        cursors.values().map(|cursor| cursor.close()).fold(Ok(()), Result::and)
    }

    /// After a failure, it has been rolled back.
    pub fn commit(&self) -> Checked<()> {
        // A result that cannot be closed costs its session, which matters only if the commit needs that.
        self.close_cursors().ok();
        self.transaction.commit()?;
        self.pinned.lock().drain(..).for_each(|line| line.set_reusable(true));
        Ok(())
    }

    pub fn roll_back(&self) {
        self.close_cursors().ok();
        self.transaction.roll_back();
        self.pinned.lock().clear();
    }

    fn pinned_to(&self, link: &Link) -> Option<Arc<Line>> {
        self.pinned.lock().iter().find(|line| line.link.is_same_database(link)).cloned()
    }

    fn cursors(&self) -> Vec<Arc<Cursor>> {
        self.cursors.lock().values().cloned().collect()
    }
}

impl Link {
    /// Removes a stored value, outside any task.
    pub fn forget(self: &Arc<Self>, key: String) -> Checked<()> {
        let line = Line::open(self)?;
        // Its package may have ended.
        line.set_reusable(!self.plugged.services.world.frame.package.is_child());
        line.tell(SqlRequest::Remember((key, None)), &brief).map(drop)
    }

    fn has_snapshots(&self) -> bool {
        self.offer.database.as_ref().is_some_and(|database| database.snapshots)
    }
}

impl World {
    fn go_on(&self) -> Checked<()> {
        if self.stop.is_asked() { Err(stopped()) } else { Ok(()) }
    }

    /// For a task that is going to write. Were it to wait later, it might hold what the one before it needs.
    pub fn await_turn(&self) -> Checked<()> {
        self.databases.transaction.take_turn(&|_, _| self.go_on())
    }

    pub fn recall(&self, link: &Arc<Link>, key: &str) -> Checked<Option<String>> {
        let (reply, _) = self.sql(link, SqlRequest::Recall(key.into()), Buffer::default())?;
        Ok(if let SqlReply::Text(value) = reply { value } else { None })
    }

    pub fn remember(&self, link: &Arc<Link>, key: &str, value: Option<String>) -> Checked<()> {
        self.sql(link, SqlRequest::Remember((key.into(), value)), Buffer::default()).map(drop)
    }

    pub(super) fn sql(&self, link: &Arc<Link>, request: SqlRequest, rows: Buffer) -> Answered {
        let (databases, bare) = (&self.databases, |reply| (reply, Buffer::default()));
        match request {
            SqlRequest::Close(id) => {
                let cursor = databases.cursors.lock().remove(&id);
                cursor.map_or(Ok(()), |cursor| cursor.close()).map(|()| bare(SqlReply::Done))
            }
            SqlRequest::Fetch(id) => self.fetch(link, id),
            SqlRequest::Recall(key) if key == RESUMED => {
                Ok(bare(SqlReply::Text(databases.is_resumed.load(Relaxed).then(String::new))))
            }
            request if !self.is_running() || IS_REPLANNING.get() => {
                let key = serde_json::json!([link.name, request, format!("{rows:?}")]).to_string();
                if let Some(reply) = databases.descriptions.lock().get(&key) {
                    return Ok(bare(reply.clone()));
                }
                let (reply, _) = self.send(link, request, rows)?;
                Ok(bare(databases.descriptions.lock().entry(key).or_insert(reply).clone()))
            }
            request => self.send(link, request, rows),
        }
    }

    fn fetch(&self, link: &Arc<Link>, id: u32) -> Answered {
        self.go_on()?;
        let cursor =
            self.databases.cursors.lock().get(&id).filter(|cursor| cursor.line.link.is_same_database(link)).cloned();
        let cursor = cursor.ok_or_else(|| Error::contract("the plugin used a cursor that is not open"))?;
        let answer = cursor.fetch_spooled().unwrap_or_else(|| {
            let patience = self.patience(link, Effect::Reads);
            self.on_wire(link, &cursor.line, &patience, |wire| match cursor.is_on(wire) {
                true => wire.fetch(&patience),
                false => cursor.fetch_spooled().unwrap_or_else(|| Err(stopped())),
            })
        });
        if !matches!(answer, Ok((SqlReply::Rows(_), _))) {
            self.databases.cursors.lock().remove(&id);
            cursor.close().ok();
        }
        answer
    }

    fn send(&self, link: &Arc<Link>, request: SqlRequest, rows: Buffer) -> Answered {
        self.go_on()?;
        let databases = &self.databases;
        let effect = match &request {
            SqlRequest::Query(_) if databases.cursors.lock().len() >= MOST_CURSORS => {
                return Err(Error::new("sql.limit", format!("a task may have {MOST_CURSORS} results open")));
            }
            SqlRequest::Query(query) => query.statement.effect,
            SqlRequest::Execute(statement) => statement.effect,
            SqlRequest::ExecuteAll(_) | SqlRequest::Load(_) | SqlRequest::Remember(_) => Effect::Writes,
            _ => Effect::Reads,
        };
        // A `recall` may have to make its table.
        let is_recall = matches!(request, SqlRequest::Recall(_));
        let patience = self.patience(link, if is_recall { Effect::Writes } else { effect });
        if effect != Effect::Reads && !link.has_snapshots() {
            for cursor in databases.cursors().iter().filter(|cursor| cursor.line.link.is_same_database(link)) {
                cursor.line.lock(&patience)?.spool(&patience)?;
            }
        }
        let line = self.line_for(link, effect, &patience)?;
        self.on_wire(link, &line, &patience, |wire| match wire.ask(request, rows, &patience)? {
            (SqlReply::Opened((_, columns)), rows) => {
                let id = databases.next_cursor.fetch_add(1, Relaxed);
                databases.cursors.lock().insert(id, Cursor::new(&line, wire).into());
                Ok((SqlReply::Opened((id, columns)), rows))
            }
            answer => Ok(answer),
        })
    }

    /// Passes on the database's messages once the session is free, since their handlers may need it.
    fn on_wire(
        &self,
        link: &Link,
        line: &Line,
        patience: Patience<'_>,
        work: impl FnOnce(&mut Wire) -> Answered,
    ) -> Answered {
        let mut wire = line.lock(patience)?;
        let answer = work(&mut wire);
        let messages = std::mem::take(&mut wire.messages);
        drop(wire);
        messages.into_iter().for_each(|message| drop(link.plugged.services.call(message)));
        answer
    }

    fn line_for(&self, link: &Arc<Link>, effect: Effect, patience: Patience<'_>) -> Checked<Arc<Line>> {
        let (databases, transaction) = (&self.databases, &self.databases.transaction);
        let open = || databases.pinned_to(link).map_or_else(|| Line::open(link), Ok);
        match (effect, transaction.session_with(link)) {
            (Effect::Reads, joined) => joined.map_or_else(open, Ok),
            (Effect::Writes, _) => {
                // A child package's sessions are closed with it, which its parent's transaction may outlive.
                let outlives = transaction.is_inner() && self.frame.package.is_child();
                let open = || open().inspect(|line| line.set_reusable(!outlives));
                transaction.enlist(link, &open, patience)
            }
            (Effect::CommitsItself, _) if self.is_rehearsal => {
                let message = "this statement commits itself, and a preview or a profile must keep nothing";
                Err(Error::new("transaction.statement", message).help("run the package, with `--tap` to see its rows"))
            }
            (Effect::CommitsItself, None) if !transaction.is_inner() => databases.pinned_to(link).map_or_else(
                || {
                    let line = Line::open(link)?;
                    // Unless the task succeeds, it may have left a transaction of its own open.
                    line.set_reusable(false);
                    databases.pinned.lock().push(line.clone());
                    Ok(line)
                },
                Ok,
            ),
            (Effect::CommitsItself, _) => {
                let message =
                    "this statement starts or ends a transaction, or cannot run in one, and the task is in one";
                Err(Error::new("transaction.statement", message)
                    .help("remove it, or put it in a task of its own with `transaction: not_supported`"))
            }
        }
    }

    /// Ends a wait when the task must stop, and sees to it that the task does not wait for itself.
    fn patience<'a>(&'a self, link: &'a Link, effect: Effect) -> impl Fn(Duration, Option<&str>) -> Checked<()> {
        let looked_at = Cell::new(Duration::ZERO);
        move |waited, session| {
            self.go_on()?;
            if waited < SUSPICION || waited.abs_diff(looked_at.get()) < SUSPICION {
                return Ok(());
            }
            looked_at.set(waited);
            for cursor in self.databases.cursors() {
                // Without snapshots, any wait may be for a writer that in turn waits for this reader.
                let reads = &cursor.line.link;
                let may_block = !reads.has_snapshots() || (effect != Effect::Reads && reads.is_same_database(link));
                if may_block && let Some(mut wire) = cursor.line.lock_soon() {
                    wire.spool(&|_, _| self.go_on())?;
                }
            }
            session.map_or(Ok(()), |session| self.check_own_locks(link, session))
        }
    }

    /// Fails if `session` waits for a transaction that cannot end before it does.
    fn check_own_locks(&self, link: &Link, session: &str) -> Checked<()> {
        let own = (self.frame.label().to_owned(), self.databases.transaction.clone());
        for (owner, transaction) in self.frame.waiting_transactions().chain([own]) {
            for line in transaction.sessions().iter().filter(|line| line.link.is_same_kind(link)) {
                let Some(mut wire) = line.lock_soon() else { continue };
                let blocks = wire.ask(SqlRequest::Blocks(session.into()), Buffer::default(), &|_, _| self.go_on());
                if let Ok((SqlReply::Truth(true), _)) = blocks {
                    let message = format!(
                        "connection `{}` would wait for ever: it needs a lock that the transaction of `{owner}` holds \
                         on connection `{}`, and that transaction cannot end first",
                        link.name, line.link.name
                    );
                    return Err(Error::new("transaction.self_blocked", message).help(
                        "do this work in that transaction and through the same connection, or before or after it",
                    ));
                }
            }
        }
        Ok(())
    }
}
