//! Results that are being read. A session has one at a time, so one that is in the way goes to a file.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_columns::Buffer;
use penstock_contract::{Error, RowError, SqlReply, SqlRequest};

use super::line::{Answered, Line, Patience, Wire, brief};
use crate::services::{Checked, file_error};
use crate::spool;

pub(super) struct Cursor {
    pub line: Arc<Line>,
    spooled: Arc<Mutex<Option<Spooled>>>,
}

/// The rest of a result.
pub(super) struct Spooled {
    rows: Option<BufReader<File>>,
    /// What follows the rows.
    end: Answered,
}

fn unwritable(error: io::Error) -> Box<Error> {
    file_error("keep a query's rows in", &std::env::temp_dir().to_string_lossy(), &error)
}

impl Cursor {
    /// For the result that `wire` has just opened.
    pub fn new(line: &Arc<Line>, wire: &mut Wire) -> Self {
        Self { line: line.clone(), spooled: wire.open.insert(Arc::default()).clone() }
    }

    pub fn is_on(&self, wire: &Wire) -> bool {
        wire.open.as_ref().is_some_and(|open| Arc::ptr_eq(open, &self.spooled))
    }

    /// `None` while the rows still come from the session.
    pub fn fetch_spooled(&self) -> Option<Answered> {
        let mut spooled = self.spooled.lock();
        let Spooled { rows, end } = spooled.as_mut()?;
        Some(match rows.as_mut().map_or(Ok(None), spool::read::<(usize, Vec<RowError>)>) {
            Ok(Some(((rows, errors), columns))) => Ok((SqlReply::Rows(errors), Buffer::new(rows, columns))),
            Ok(None) => end.clone(),
            Err(error) => Err(unwritable(error)),
        })
    }

    pub fn close(&self) -> Checked<()> {
        if self.spooled.lock().is_some() {
            return Ok(());
        }
        let mut wire = self.line.lock(&brief)?;
        if !self.is_on(&wire) {
            return Ok(());
        }
        wire.open = None;
        let closed = wire.send(SqlRequest::Close(0), Buffer::default(), &brief);
        closed.map(drop).inspect_err(|error| wire.lose(error))
    }
}

impl Wire {
    pub fn fetch(&mut self, patience: Patience<'_>) -> Answered {
        let answer = self.send(SqlRequest::Fetch(0), Buffer::default(), patience);
        if !matches!(answer, Ok((SqlReply::Rows(_), _))) {
            self.open = None;
        }
        answer
    }

    /// Reads the open result, if there is one, to its end.
    pub fn spool(&mut self, patience: Patience<'_>) -> Checked<()> {
        let Some(place) = self.open.clone() else { return Ok(()) };
        let spooled = self.read_rest(patience).unwrap_or_else(|error| {
            if self.open.take().is_some() {
                self.send(SqlRequest::Close(0), Buffer::default(), &brief).map_err(|error| self.lose(&error)).ok();
            }
            Spooled { rows: None, end: Err(error) }
        });
        *place.lock() = Some(spooled);
        patience(std::time::Duration::ZERO, None)
    }

    fn read_rest(&mut self, patience: Patience<'_>) -> Checked<Spooled> {
        let mut file = BufWriter::new(tempfile::tempfile().map_err(unwritable)?);
        let end = loop {
            patience(std::time::Duration::ZERO, None)?;
            match self.fetch(patience) {
                Ok((SqlReply::Rows(errors), rows)) => {
                    spool::write(&mut file, &(rows.rows(), errors), rows.columns()).map_err(unwritable)?;
                }
                end => break end,
            }
        };
        let mut file = file.into_inner().map_err(|error| unwritable(error.into_error()))?;
        file.rewind().map_err(unwritable)?;
        Ok(Spooled { rows: Some(BufReader::new(file)), end })
    }
}
