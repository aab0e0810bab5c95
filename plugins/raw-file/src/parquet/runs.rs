//! Parquet's encoding of small numbers: runs of one value, and runs that are packed bit by bit.

/// The most values in a packed run whose header is one byte.
const RUN: usize = 63 * 8;

fn write_header(mut header: usize, out: &mut Vec<u8>) {
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    out.push(header as u8);
}

/// Which of a page's rows have a value, of which there are `present`. A validity's bytes are packed already.
pub fn write_levels(validity: &[u8], rows: usize, present: usize, out: &mut Vec<u8>) {
    let mut runs = Vec::new();
    if present == rows || present == 0 {
        write_header(rows << 1, &mut runs);
        runs.push(u8::from(present > 0));
    } else {
        for groups in validity[..rows.div_ceil(8)].chunks(RUN / 8) {
            write_header(groups.len() << 1 | 1, &mut runs);
            runs.extend_from_slice(groups);
        }
    }
    out.extend((runs.len() as u32).to_le_bytes().into_iter().chain(runs));
}

/// Places in a dictionary of so many `entries`.
pub fn write_indices(indices: &[u16], entries: usize, out: &mut Vec<u8>) {
    let width = (entries - 1).max(1).ilog2() as usize + 1;
    out.push(width as u8);
    for run in indices.chunks(RUN) {
        if run.iter().all(|index| *index == run[0]) {
            write_header(run.len() << 1, out);
            out.extend_from_slice(&run[0].to_le_bytes()[..width.div_ceil(8)]);
            continue;
        }
        write_header(run.len().div_ceil(8) << 1 | 1, out);
        let (groups, rest) = run.as_chunks::<8>();
        let last = (!rest.is_empty()).then(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
        for group in groups.iter().chain(&last) {
            let half = |indices: &[u16]| indices.iter().rev().fold(0, |bits, index| bits << width | u64::from(*index));
            let (bits, end) =
                (u128::from(half(&group[..4])) | u128::from(half(&group[4..])) << (4 * width), out.len() + width);
            out.extend_from_slice(&bits.to_le_bytes());
            out.truncate(end);
        }
    }
}
