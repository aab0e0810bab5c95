//! A file reads back as it was written, or not at all.

use penstock_sdk::prelude::*;

use super::format::{self, Reader};

fn sample() -> (Vec<Field>, Buffer, Vec<u8>) {
    let wide = DataType::decimal(38, 2);
    let columns = vec![
        Column::from_values(DataType::STRING, [Some("é"), None, Some("")]).unwrap(),
        Column::from_values(DataType::Bool, [true, false, true]).unwrap(),
        Column::from_values(wide, [None, Some(i64::MAX), Some(-1)]).unwrap(),
    ];
    let fields = vec![Field::new("a \"b\"", DataType::STRING), Field::new("c", DataType::Bool), Field::new("d", wide)];
    let rows = Buffer::new(3, columns);
    let chunks = [0..1, 1..3].map(|run| format::chunk(&rows.slice(run))).concat();
    let file = [format::start(&fields), chunks, format::end(3)].concat();
    (fields, rows, file)
}

fn cells(buffer: &Buffer) -> Vec<String> {
    buffer.columns().iter().map(|column| format!("{:?}", column.iter().collect::<Vec<_>>())).collect()
}

fn read(file: &[u8], wanted: &[Field]) -> Result<Vec<String>> {
    let (bytes, mut chunks) = (Bytes::copy_from_slice(file), Vec::new());
    let read_at =
        move |offset: u64, length: usize| Ok(bytes.slice(offset as usize..bytes.len().min(offset as usize + length)));
    Reader::new("f", file.len() as u64, Box::new(read_at))?.read(wanted, |chunk| {
        chunks.push(chunk);
        Ok(())
    })?;
    Ok(cells(&Buffer::concat(&chunks)))
}

#[test]
fn the_wanted_columns_read_back() {
    let (fields, rows, file) = sample();
    let all = cells(&rows);
    assert_eq!(read(&file, &fields).unwrap(), all);
    assert_eq!(read(&file, &[fields[2].clone(), fields[0].clone()]).unwrap(), [all[2].clone(), all[0].clone()]);
}

#[test]
fn any_cut_any_flipped_bit_and_any_tail_is_noticed() {
    let (fields, _, file) = sample();
    let cut = (0..file.len()).map(|length| file[..length].to_vec());
    let flipped = (0..file.len() * 8).map(|bit| {
        let mut file = file.clone();
        file[bit / 8] ^= 1 << (bit % 8);
        file
    });
    for broken in cut.chain(flipped).chain([[&file[..], &[0]].concat()]) {
        assert_eq!(read(&broken, &fields).unwrap_err().code(), "lookup.cache_file");
    }
}
