//! A source's partitions together have each row once, with its line.

use std::fmt::Write;
use std::process::Command;

use crate::databases::servers::Db;
use crate::folder::{Folder, dice, feed};

const EACH: &str = "
penstock: 1
parameters: {of: {type: int64}}
variables: {n: {type: int64}}
tasks:
  each:
    foreach: {use: range, with: {to: {expr: '@of'}}, into: [n]}
    tasks:
      load:
        max_bytes: 30000
        flow:
          read:
            use: SOURCE
            with: {path: PATH, columns: {id: int32, note: string}, partition: {number: {expr: '@n'}, of: {expr: '@of'}}}
            line_column: line
          tag: {use: derived-column, from: read, with: {columns: {part: '@n'}}}
          save: {use: flat-file-destination, from: tag, with: {path: out.csv, header: false, if_exists: append, columns: [id, line, part]}}
";

/// Notes that look like the ends of records.
const NOTES: [&str; 4] = ["plain", "\"two\nlines\"", "\"\n1,x\n2,\"\"é\"\"\n\"", "6\" pipe"];

/// The file, and each row's id and line.
fn text(rows: usize) -> (String, Vec<(usize, usize)>) {
    let (mut roll, mut text, mut line, mut places) = (dice(5), "id,note\n".to_owned(), 2, Vec::new());
    for id in 0..rows {
        let note = NOTES[roll(NOTES.len())];
        writeln!(text, "{id},{note}").unwrap();
        places.push((id, line));
        line += 1 + note.matches('\n').count();
    }
    (text, places)
}

/// Each row's id and line in order, and how many rows each partition had.
fn read(folder: &Folder, source: &str, path: &str, of: usize) -> (Vec<(usize, usize)>, Vec<usize>) {
    folder.write("each.yaml", EACH.replace("SOURCE", source).replace("PATH", path)).write("out.csv", "");
    folder.penstock(&["run", "each.yaml", &format!("--param=of={of}")]).expect(0, &[]);
    let (mut places, mut counts) = (Vec::new(), vec![0; of]);
    for line in folder.read("out.csv").lines() {
        let fields: Vec<usize> = line.split(',').map(|field| field.parse().unwrap()).collect();
        places.push((fields[0], fields[1]));
        counts[fields[2] - 1] += 1;
    }
    places.sort();
    (places, counts)
}

#[test]
fn delimited_text_is_cut_between_records_however_it_is_stored() {
    let (folder, (text, places)) = (Folder::new(), text(50_000));
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    folder.write("in.csv", &text).write("wide.csv", utf16);
    assert!(Command::new("gzip").arg("-k").arg(folder.path("in.csv")).status().unwrap().success());
    for (path, of) in [("in.csv", 7), ("in.csv.gz", 3), ("wide.csv", 2)] {
        let (found, counts) = read(&folder, "flat-file-source", path, of);
        assert!(found == places, "{path}");
        assert!(counts.iter().all(|count| *count > places.len() / of / 2), "{path}: {counts:?}");
    }
}

#[test]
fn there_may_be_more_partitions_than_rows() {
    let (folder, (text, places)) = (Folder::new(), text(3));
    assert_eq!(read(folder.write("in.csv", text), "flat-file-source", "in.csv", 9).0, places);
}

#[test]
fn parquet_and_raw_files_are_cut_into_even_parts() {
    let folder = Folder::new();
    let convert = "penstock: 1
tasks:
  convert:
    max_rows: 300
    flow:
      read: {use: flat-file-source, with: {path: '-', columns: {id: int32, note: string}}}
      a: {use: parquet-destination, from: read, with: {path: in.parquet, row_group_rows: 300}}
      b: {use: raw-file-destination, from: read, with: {path: in.arrow}}";
    feed(&mut folder.write("convert.yaml", convert).command(&["run", "convert.yaml"]), text(1000).0.into())
        .expect(0, &[]);
    for (source, path) in [("parquet-source", "in.parquet"), ("raw-file-source", "in.arrow")] {
        let expected = ((0..1000).map(|id| (id, id + 1)).collect(), vec![333, 333, 334]);
        assert_eq!(read(&folder, source, path, 3), expected, "{source}");
    }
}

#[test]
fn a_partition_that_does_not_exist_is_refused() {
    let package = EACH.replace("SOURCE", "flat-file-source").replace("{expr: '@n'}, of: {expr: '@of'}", "4, of: 3");
    Folder::new().write("each.yaml", package).penstock(&["validate", "each.yaml"]).expect(5, &["no partition 4 of 3"]);
}

#[test]
fn partitions_that_load_side_by_side_may_each_create_the_table() {
    for db in [Db::sqlite(), Db::postgres()] {
        let package = format!(
            "penstock: 1
variables: {{n: {{type: int64}}}}
connections: {{db: {}}}
tasks:
  each:
    foreach: {{use: range, with: {{to: 4}}, into: [n], parallel: 4}}
    tasks:
      load:
        flow:
          read: {{use: flat-file-source, with: {{path: in.csv, columns: {{id: int32}}, partition: {{number: {{expr: '@n'}}, of: 4}}}}}}
          save: {{use: sql-destination, from: read, with: {{connection: db, table: t, create: true}}}}",
            db.connection()
        );
        let folder = Folder::new();
        folder.write("package.yaml", package).write("in.csv", text(50).0);
        for _ in 0..3 {
            folder.penstock(&["run", "package.yaml"]).expect(0, &[]);
            assert_eq!(db.rows("select count(*), count(distinct id) from t"), ["50|50"]);
            db.run("drop table t");
        }
    }
}
