//! Parquet and Excel against other programs' libraries, and every format against damage.

use std::process::Command;

use crate::folder::{Folder, Ran, dice, package, repository, tool};

/// Each one's extension, its components' name, and what else its source needs.
const FORMATS: [(&str, &str, &str); 4] =
    [("parquet", "parquet", ""), ("xlsx", "excel", ""), ("json", "json", ""), ("xml", "xml", "records: rows/row,")];

fn peer(folder: &Folder, arguments: &[&str]) -> String {
    let mut command = Command::new(tool("python"));
    command.arg(repository().join("tests/formats/peer.py")).args(arguments).current_dir(folder.path(""));
    Ran::from(command.output().unwrap()).expect(0, &[]).stdout
}

fn read(folder: &Folder, source: &str, path: &str, properties: &str) -> Ran {
    let read = format!("read: {{use: {source}, with: {{path: {path}, {properties}}}}}");
    folder.write(
        "package.yaml",
        package(&format!("flow:\n  {read}\n  save: {{use: flat-file-destination, from: read, with: {{path: '-'}}}}")),
    );
    folder.penstock(&["run", "package.yaml"])
}

#[test]
fn pyarrows_files_are_read_in_parts_and_their_checksums_count() {
    let folder = Folder::new();
    peer(&folder, &["parquet"]);
    let expected: String = (0..300_000).map(|n| format!("{},{n}\n", ["York", "", "Hull"][n % 3])).collect();
    let columns = "columns: {city: string, id: int32}";
    for codec in ["snappy", "zstd", "brotli", "gzip", "lz4"] {
        let rows = read(&folder, "parquet-source", &format!("{codec}.parquet"), columns).expect(0, &[]).stdout;
        assert!(rows == format!("city,id\n{expected}"), "{codec}");
    }
    assert_eq!(read(&folder, "parquet-source", "spark.parquet", "").stdout, "at,price\n9999-12-31 00:00:00,-1.50\n");
    assert!(folder.penstock(&["guess", "lz4.parquet"]).stdout.contains("`nested` is left out"));
    let mut bytes = std::fs::read(folder.path("snappy.parquet")).unwrap();
    bytes[1000] ^= 1;
    folder.write("flipped.parquet", bytes);
    read(&folder, "parquet-source", "flipped.parquet", columns).expect(1, &["parquet.damaged"]);
}

#[test]
fn workbooks_of_each_kind_give_the_same_rows_whatever_their_first_cells_hold() {
    let folder = Folder::new();
    peer(&folder, &["excel"]);
    let expected: String = (1..10).map(|n| format!("{n},{n},2024-02-0{n}\n")).collect();
    let columns = "columns: {left: int32, code: string, day: date}";
    for path in ["new.xlsx", "mac.xlsx", "old.xls"] {
        let rows = read(&folder, "excel-source", path, columns).expect(0, &[]).stdout;
        assert_eq!(rows, format!("left,code,day\n{expected}4,X7,2024-03-01\n"), "{path}");
        let guessed = folder.penstock(&["guess", path]).expect(0, &[]).stdout;
        assert!(guessed.contains("Code: string\n    Day: date\n    Left: int64"), "{guessed}");
    }
    read(&folder, "excel-source", "bomb.xlsx", columns).expect(1, &["excel.too_large"]);
}

#[test]
fn other_libraries_read_what_is_written() {
    let folder = Folder::new();
    folder.write("in.csv", "id,price,day,note\n7,4.50,2024-02-29,=1+1\n");
    let shown = ["out.parquet", "out.xlsx"].map(|path| {
        folder.penstock(&["copy", "in.csv", path]).expect(0, &[]);
        peer(&folder, &["show", path])
    });
    assert_eq!(
        shown[0],
        "[('int64', '7'), ('decimal128(18, 2)', '4.50'), ('date32[day]', '2024-02-29'), ('string', '=1+1')]\n"
    );
    assert_eq!(shown[1], "[('n', '7'), ('n', '4.5'), ('d', '2024-02-29 00:00:00'), ('s', '=1+1')]\n");
}

#[test]
fn pyarrow_finds_the_same_values_and_statistics_in_a_copy() {
    let folder = Folder::new();
    peer(&folder, &["varied"]);
    folder.penstock(&["copy", "varied.parquet", "copy.parquet"]).expect(0, &[]);
    assert_eq!(peer(&folder, &["differences", "copy.parquet"]), "[]\n");
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    let (folder, mut random) = (Folder::new(), dice(1));
    folder.write("in.csv", (0..40).fold("id,note\n".to_owned(), |text, n| text + &format!("{n},é{}\n", n % 3)));
    for (extension, format, more) in FORMATS {
        let (path, source) = (format!("t.{extension}"), format!("{format}-source"));
        folder.penstock(&["copy", "in.csv", &path]).expect(0, &[]);
        let whole = std::fs::read(folder.path(&path)).unwrap();
        for round in 0..40 {
            let (mut bytes, at) = (whole.clone(), random(whole.len() - 2));
            if round % 4 == 0 {
                bytes.truncate(at)
            } else {
                bytes[at] = random(256) as u8
            }
            folder.write(&path, bytes);
            let ran = read(&folder, &source, &path, &format!("{more} columns: {{id: int64, note: string}}"));
            let is_sound = ran.exit == Some(0) && round % 4 > 0 && ran.stdout.lines().count() > 38;
            assert!(
                (is_sound || matches!(ran.exit, Some(1 | 5))) && !ran.stderr.contains("panic"),
                "{path} at {at}: {}",
                ran.stderr
            );
        }
    }
}

#[test]
fn any_text_comes_back_from_every_format() {
    let (folder, mut random) = (Folder::new(), dice(2));
    let pieces =
        ["a", " ", "\t", "\r", "\n", "\"\"", "\\", "]]>", "<", "&amp;", "{", "[", ",", "é", "😀", "_x0041_", "'", "="];
    let mut text = || (0..random(8)).map(|_| pieces[random(pieces.len())]).collect::<String>();
    folder.write(
        "in.csv",
        (0..2000).fold("id,note\n".to_owned(), |rows, n| rows + &format!("{n},\"{}x{}\"\n", text(), text())),
    );
    let columns = "columns: {id: int64, note: string}";
    let expected = read(&folder, "flat-file-source", "in.csv", columns).expect(0, &[]).stdout;
    for (extension, format, more) in FORMATS {
        let path = format!("t.{extension}");
        folder.penstock(&["copy", "in.csv", &path]).expect(0, &[]);
        let rows =
            read(&folder, &format!("{format}-source"), &path, &format!("{more} {columns}")).expect(0, &[]).stdout;
        assert!(rows == expected, "{path}");
    }
}

#[test]
fn a_guess_suits_the_given_sheet_range_and_header() {
    let folder = Folder::new();
    peer(&folder, &["sheets"]);
    let copy = |given: &[&str]| folder.penstock(&[&["copy", "sheets.xlsx", "-"], given].concat());
    let copied = |given: &[&str]| copy(given).expect(0, &[]).stdout;
    assert_eq!(copied(&[]), "name,qty\na,1\nb,2\n");
    assert_eq!(copied(&["--read=sheet=feb"]), "name,qty,price\nc,3,30\nd,4,40\ne,5,50\n");
    assert_eq!(copied(&["--read=sheet=Feb", "--read=range=B1:C3"]), "qty,price\n3,30\n4,40\n");
    assert_eq!(copied(&["--read=sheet=Feb", "--read=range=A3:B"]), "column_1,column_2\nd,4\ne,5\n");
    assert!(copied(&["--read=sheet=Stray"]).starts_with("name,city,column_3\nAnn,Rome,call back\nBob,Oslo,\n"));
    assert!(copied(&["--read=sheet=Titled"]).starts_with("name,qty,note\na,1,\n"));
    copy(&["--read=sheet=March"]).expect(1, &["March", "Feb"]);
}
