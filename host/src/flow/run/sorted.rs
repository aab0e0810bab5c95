//! Checking that rows come in the order that was claimed for them.

use penstock_columns::Buffer;
use penstock_contract::Error;

use super::chunk::Chunk;
use crate::flow::graph::Output;

/// Of one output.
#[derive(Default)]
pub(super) struct OrderCheck {
    /// The last row so far, with its key.
    last: Option<(Vec<u8>, Chunk)>,
    rows: u64,
}

impl OrderCheck {
    pub fn pass(&mut self, output: &Output, chunk: &Chunk) -> Result<(), Box<Error>> {
        let Some(last_row) = chunk.rows().checked_sub(1) else { return Ok(()) };
        let keys = chunk.buffer.keys(&output.order.keys);
        let keys = keys.binaries();
        if let Some((_, last)) = self.last.as_ref().filter(|(key, _)| key.as_slice() > keys.get(0)) {
            return Err(self.failure(output, last, chunk, 0));
        }
        if let Some(row) = keys.iter().zip(keys.iter().skip(1)).position(|(before, after)| before > after) {
            return Err(self.failure(output, &chunk.slice(row..row + 1), chunk, row + 1));
        }
        self.last = Some((keys.get(last_row).to_vec(), chunk.slice(last_row..last_row + 1)));
        self.rows += chunk.rows() as u64;
        Ok(())
    }

    fn failure(&self, output: &Output, before: &Chunk, chunk: &Chunk, row: usize) -> Box<Error> {
        let ((file, line), (earlier_file, earlier_line)) =
            (chunk.origin.file_and_line(row), before.origin.file_and_line(0));
        let number = self.rows + row as u64;
        let (earlier, later) = match (earlier_line, line, earlier_file.filter(|earlier| Some(*earlier) != file)) {
            (Some(earlier), Some(line), Some(other)) => (format!("line {earlier} of {other}"), format!("line {line}")),
            (Some(earlier), Some(line), None) => (format!("line {earlier}"), format!("line {line}")),
            _ => (format!("row {number}"), format!("row {}", number + 1)),
        };
        let (first, second) = (shown(output, &before.buffer, 0), shown(output, &chunk.buffer, row));
        let message = format!(
            "the rows are not sorted by {}: {earlier} has {first}, and then {later} has {second}",
            output.sorted_by()
        );
        let mut error = Error::new("flow.unsorted", message)
            .help("put a `sort` after it, or correct `sorted_by`; text goes by code point, and NULL comes first");
        (error.file, error.line) = (file.map(str::to_owned), line);
        error
    }
}

fn shown(output: &Output, buffer: &Buffer, row: usize) -> String {
    let values = output.order.keys.iter().map(|key| {
        let (name, column) = (&output.fields[key.column].name, &buffer.columns()[key.column]);
        match column.is_null(row) {
            true => format!("{name} NULL"),
            false => format!("{name} `{:.100}`", column.value(row).to_string()),
        }
    });
    values.collect::<Vec<_>>().join(", ")
}
