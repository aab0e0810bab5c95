//! A result that is being read.

use std::pin::Pin;

use futures_util::TryStreamExt;
use penstock_sdk::prelude::*;
use penstock_sdk::sql::{CONNECTION, Effect, FAILED, SqlColumn, Wish};
use tokio_postgres::types::{FromSql, Type};
use tokio_postgres::{CopyOutStream, Row, RowStream};

use crate::decode::Decoder;
use crate::encode::{BINARY_HEADER, BINARY_TRAILER};
use crate::fault::Fault;
use crate::link::{Answer, Cancel, Link};
use crate::parameters::Parameters;
use crate::types::{Described, Form, of_result};
use crate::words::{first_word, is_query};

enum Stream {
    /// Each message is one row.
    Copy(Pin<Box<CopyOutStream>>),
    Rows(Pin<Box<RowStream>>),
}

pub struct Reading {
    /// `None` once it has ended or failed.
    stream: Option<Stream>,
    columns: Vec<Described>,
    decoders: Vec<Decoder>,
    only_reads: bool,
}

/// The rows of one step so far.
#[derive(Default)]
struct Tally {
    rows: usize,
    bytes: usize,
    is_garbled: bool,
}

impl Reading {
    pub fn start(link: &Link, sql: &str, effect: Effect, values: &Buffer, in_transaction: bool) -> Result<Self> {
        let parameters = Parameters::new(values)?;
        let (mut prepared, types) = parameters.prepare(link, sql, in_transaction)?;
        let columns: Vec<_> = prepared.columns().iter().map(of_result).collect();
        let (word, only_reads) = (first_word(sql), effect == Effect::Reads);
        let mut sql = sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).to_owned();
        if let Some(Described { column, .. }) = columns.iter().find(|column| column.form == Form::Foreign) {
            sql = with_foreign_types_as_text(&sql, &columns);
            prepared = link.run(link.client.prepare_typed(&sql, &types)).map_err(|fault| match fault {
                Fault::Server(_) => Error::new(FAILED, format!("this statement cannot give a `{}`", column.declared))
                    .column(&column.name)
                    .help("cast the column to text in the statement"),
                Fault::Other(error) => error,
            })?;
        }
        let is_plain = types.is_empty() && !columns.is_empty() && (is_query(&word) || (word == "with" && only_reads));
        let stream = if is_plain {
            let copy = format!("COPY ({sql}\n) TO STDOUT (FORMAT binary)");
            Stream::Copy(Box::pin(link.run(link.client.copy_out(&copy))?))
        } else {
            Stream::Rows(Box::pin(link.run(link.client.query_raw(&prepared, parameters.row(0)))?))
        };
        Ok(Self { stream: Some(stream), columns, decoders: Vec::new(), only_reads })
    }

    pub fn columns(&self) -> Vec<SqlColumn> {
        self.columns.iter().map(|described| described.column.clone()).collect()
    }

    /// The next rows, or `None` at the end.
    pub fn fetch(&mut self, link: &Link, wanted: &[Option<DataType>], wish: &Wish) -> Result<Option<Buffer>> {
        let Some(mut stream) = self.stream.take() else { return Ok(None) };
        if self.decoders.is_empty() {
            self.decoders = self.columns.iter().zip(wanted).map(|(column, to)| Decoder::new(column, *to)).collect();
        }
        // A column's offsets have 31 bits, and one value can take 30.
        let (mut tally, max_bytes) = (Tally::default(), wish.max_bytes.min(1 << 29));
        let has_more = link.run(async {
            while tally.rows < wish.max_rows && tally.bytes < max_bytes && !tally.is_garbled {
                if !stream.next_into(&mut self.decoders, &mut tally).await? {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        if tally.is_garbled {
            return Err(link.abandon("a row is not of the types that the server announced"));
        }
        self.stream = has_more.then_some(stream);
        let columns = self.decoders.iter_mut().map(|decoder| decoder.finish(tally.rows));
        (tally.rows > 0).then(|| Ok(Buffer::new(tally.rows, columns.collect::<Result<_>>()?))).transpose()
    }

    /// Cancels a query that only reads. Any other statement must run to its end.
    pub fn close(self, link: &Link) -> Result<()> {
        let Some(mut stream) = self.stream else { return Ok(()) };
        let cancel = if self.only_reads { Cancel::Always } else { Cancel::WhenStopping };
        let drained = link.run_until(cancel, async {
            while stream.next_into(&mut [], &mut Tally::default()).await? {}
            Ok(())
        });
        match drained.map_err(Fault::into_error) {
            Err(error) if self.only_reads && error.code() != CONNECTION => Ok(()),
            drained => drained,
        }
    }
}

impl Stream {
    /// `false` at the end.
    #[inline]
    async fn next_into(&mut self, decoders: &mut [Decoder], tally: &mut Tally) -> Answer<bool> {
        let (decoded, size) = match self {
            Self::Copy(messages) => {
                let Some(message) = messages.try_next().await? else { return Ok(false) };
                // No row starts as the header does: that would be 20,551 columns.
                let row = message.strip_prefix(BINARY_HEADER).unwrap_or(&message);
                if row.is_empty() || row == BINARY_TRAILER {
                    return Ok(true);
                }
                (decode_copied(row, tally.rows, decoders), row.len())
            }
            Self::Rows(rows) => {
                let Some(row) = rows.try_next().await? else { return Ok(false) };
                (decode_row(&row, tally.rows, decoders), row.raw_size_bytes())
            }
        };
        *tally = Tally { rows: tally.rows + 1, bytes: tally.bytes + size, is_garbled: decoded.is_none() };
        Ok(true)
    }
}

fn decode_copied(bytes: &[u8], row: usize, decoders: &mut [Decoder]) -> Option<()> {
    let mut rest = bytes.get(2..)?;
    for decoder in decoders {
        let (length, after) = rest.split_first_chunk()?;
        let length = usize::try_from(i32::from_be_bytes(*length)).ok();
        let value;
        (value, rest) = after.split_at_checked(length.unwrap_or(0))?;
        decoder.push(row, length.map(|_| value))?;
    }
    rest.is_empty().then_some(())
}

fn decode_row(values: &Row, row: usize, decoders: &mut [Decoder]) -> Option<()> {
    decoders.iter_mut().enumerate().try_for_each(|(column, decoder)| {
        decoder.push(row, values.try_get::<_, Option<Raw>>(column).ok()?.map(|raw| raw.0))
    })
}

struct Raw<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(bytes))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Results come in binary alone, so the server must spell them. Columns go by number, since names may repeat.
fn with_foreign_types_as_text(sql: &str, columns: &[Described]) -> String {
    let list = |as_text: bool| {
        let item = |(number, column): (usize, &Described)| match as_text && column.form == Form::Foreign {
            // A cast may spell it otherwise than the type itself does, as for `inet`.
            true => format!("CASE WHEN num_nulls(c{number}) = 0 THEN concat(c{number}) END"),
            false => format!("c{number}"),
        };
        columns.iter().enumerate().map(item).collect::<Vec<_>>().join(", ")
    };
    format!("WITH penstock_result ({}) AS ({sql}\n) SELECT {} FROM penstock_result", list(false), list(true))
}
