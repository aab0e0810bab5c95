//! A database session that is held for a while, and shared by all who hold it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SendError, Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use penstock_columns::Buffer;
use penstock_contract::{Call, Effect, Error, HostCall, Reply, SqlReply, SqlRequest, expect_reply};

use super::cursor::Spooled;
use crate::services::link::{Link, refused};
use crate::services::session::Session;
use crate::services::{Checked, STOPPED, stopped};

const TICK: Duration = Duration::from_millis(20);
/// How long a statement has to end once it is interrupted. After that its session is given up.
const GRACE: Duration = Duration::from_secs(2);

pub(super) type Answered = Checked<(SqlReply, Buffer)>;

/// Is told now and then how long a call has waited, and for which session. An error interrupts the call.
pub(super) type Patience<'a> = &'a dyn Fn(Duration, Option<&str>) -> Checked<()>;

pub(super) fn unending(_: Duration, _: Option<&str>) -> Checked<()> {
    Ok(())
}

/// For tidying up, which closing the session does as well.
pub(super) fn brief(waited: Duration, _: Option<&str>) -> Checked<()> {
    if waited < GRACE { Ok(()) } else { Err(stopped()) }
}

pub(super) struct Line {
    pub link: Arc<Link>,
    wire: Mutex<Wire>,
    /// Another task may have the session afterwards.
    is_reusable: AtomicBool,
}

pub(super) struct Wire {
    link: Arc<Link>,
    /// Or why it is lost.
    session: Checked<Session>,
    /// It has been resting and has not answered since, so the server may have dropped it.
    is_unproven: bool,
    /// Calls run on a thread of the line's own, so that a task that must stop need not wait for a server.
    calls: Sender<(Session, Call)>,
    replies: Receiver<(Session, Checked<Reply>)>,
    /// Where the open result goes if the session is needed before it has been read.
    pub open: Option<Arc<Mutex<Option<Spooled>>>>,
    pub messages: Vec<HostCall>,
}

impl Line {
    pub fn open(link: &Arc<Link>) -> Checked<Arc<Self>> {
        let session = Session::of(&link.name, &link.plugged).map_err(refused)?;
        let ((calls, called), (reply, replies)) = (channel::<(Session, Call)>(), channel());
        let serve = move || {
            for (mut session, call) in called {
                let answer = session.call(call);
                if let Err(SendError((session, _))) = reply.send((session, answer)) {
                    session.retire(());
                }
            }
        };
        let thread = std::thread::Builder::new().name("database".into()).stack_size(crate::execute::STACK_BYTES);
        thread.spawn(serve).map_err(|error| link.lost(&format!("cannot start a thread: {error}")))?;
        let (is_unproven, messages) = (session.is_open, Vec::new());
        let wire = Wire { link: link.clone(), session: Ok(session), is_unproven, calls, replies, open: None, messages };
        Ok(Arc::new(Self { link: link.clone(), wire: wire.into(), is_reusable: true.into() }))
    }

    pub fn set_reusable(&self, is_reusable: bool) {
        self.is_reusable.store(is_reusable, Relaxed);
    }

    /// Waits for those who are using it.
    pub fn lock(&self, patience: Patience<'_>) -> Checked<MutexGuard<'_, Wire>> {
        let started = Instant::now();
        loop {
            match self.wire.try_lock_for(TICK) {
                Some(wire) => return Ok(wire),
                None => patience(started.elapsed(), None)?,
            }
        }
    }

    /// `None` if it stays in use.
    pub fn lock_soon(&self) -> Option<MutexGuard<'_, Wire>> {
        self.wire.try_lock_for(TICK * 5)
    }

    pub fn tell(&self, request: SqlRequest, patience: Patience<'_>) -> Checked<SqlReply> {
        self.lock(patience)?.ask(request, Buffer::default(), patience).map(|(reply, _)| reply)
    }

    /// Closes the session, which undoes its transaction.
    pub fn give_up(&self, reason: &Error) {
        self.wire.lock().lose(reason);
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let wire = self.wire.get_mut();
        match std::mem::replace(&mut wire.session, Err(stopped())) {
            Ok(session) if *self.is_reusable.get_mut() && wire.open.is_none() => {
                self.link.plugged.services.world.frame.package.sessions.put(session);
            }
            Ok(session) => session.retire(()),
            Err(_) => {}
        }
    }
}

impl Wire {
    pub fn is_lost(&self) -> bool {
        self.session.is_err()
    }

    pub fn lose(&mut self, reason: &Error) {
        let lost = self.link.lost(&format!("the session was lost earlier: {}", self.link.unblamed(&reason.message)));
        if !self.is_lost()
            && let Ok(session) = std::mem::replace(&mut self.session, Err(lost))
        {
            session.retire(());
        }
    }

    /// Any request but those about the open result, which is first put aside.
    pub fn ask(&mut self, request: SqlRequest, rows: Buffer, patience: Patience<'_>) -> Answered {
        self.spool(patience)?;
        let is_harmless = match &request {
            SqlRequest::Query(query) => query.statement.effect == Effect::Reads,
            SqlRequest::Execute(_) => false,
            _ => true,
        };
        let may_be_stale = std::mem::take(&mut self.is_unproven);
        if may_be_stale && !is_harmless {
            self.is_unproven = true;
            self.ask(SqlRequest::Check, Buffer::default(), patience).ok();
        }
        let again = (may_be_stale && is_harmless).then(|| (request.clone(), rows.clone()));
        match (self.introduce(patience).and_then(|()| self.send(request, rows, patience)), again) {
            (Err(error), Some((request, rows))) if error.code == Error::SQL_CONNECTION => {
                self.session = Session::new(&self.link.name, &self.link.plugged).map_err(refused);
                self.ask(request, rows, patience)
            }
            (answer, _) => answer,
        }
    }

    /// Opens the session and learns its id, which cannot be asked for once it is blocked.
    fn introduce(&mut self, patience: Patience<'_>) -> Checked<()> {
        if self.session.as_ref().is_ok_and(|session| session.id.is_none()) {
            let (reply, _) =
                self.send(SqlRequest::SessionId, Buffer::default(), patience).inspect_err(|error| self.lose(error))?;
            if let (Ok(session), SqlReply::Text(id)) = (&mut self.session, reply) {
                session.id = Some(id);
            }
        }
        Ok(())
    }

    pub fn send(&mut self, request: SqlRequest, rows: Buffer, patience: Patience<'_>) -> Answered {
        self.session.as_ref().map_err(Clone::clone)?;
        let abandoned = self.link.lost("the session was given up: a statement would not stop");
        let session = std::mem::replace(&mut self.session, Err(abandoned))?;
        let (relay, id, started) = (session.relay.clone(), session.id.clone().flatten(), Instant::now());
        relay.hold();
        self.calls.send((session, Call::Sql(request, rows))).ok();
        let mut interruption: Option<(Box<Error>, Instant)> = None;
        let reply = loop {
            match (self.replies.recv_timeout(TICK), &interruption) {
                (Ok((session, reply)), _) => {
                    self.session = Ok(session);
                    break reply;
                }
                (Err(RecvTimeoutError::Timeout), None) => {
                    interruption = patience(started.elapsed(), id.as_deref()).err().map(|why| (why, Instant::now()));
                    interruption.iter().for_each(|_| relay.interrupt());
                }
                (Err(RecvTimeoutError::Timeout), Some((_, since))) if since.elapsed() < GRACE => {}
                (Err(RecvTimeoutError::Timeout), _) => break Err(stopped()),
                (Err(RecvTimeoutError::Disconnected), _) => {
                    break Err(Error::new(Error::SQL_CONNECTION, "the session's thread has ended"));
                }
            }
        };
        self.messages.extend(relay.take_messages());
        expect_reply!(reply, Reply::Sql(reply, rows) => (reply, rows)).map_err(|error| {
            if error.code == Error::SQL_CONNECTION || error.code.starts_with("plugin.") {
                self.lose(&error);
            }
            match interruption {
                Some((why, _)) => why,
                // It becomes a row's error, in which the database's own words are enough.
                None if [Error::SQL_REFUSED, STOPPED].contains(&error.code.as_str()) => error,
                None => self.link.blame(*error),
            }
        })
    }
}
