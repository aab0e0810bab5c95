//! The file components on what a package case cannot set up: links, times, many files and other programs' archives.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::folder::{Folder, Ran, package, tool};

fn run(folder: &Folder, component: &str, with: &str) -> Ran {
    folder.write("package.yaml", package(&format!("use: {component}\nwith: {{{with}}}")));
    folder.penstock(&["run", "package.yaml"])
}

fn reported(folder: &Folder, variable: &str) -> String {
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    report["variables"][variable].as_str().unwrap().into()
}

/// The paths that the `files` enumerator yields, each with a semicolon after it.
fn over_files(folder: &Folder, with: &str) -> String {
    let note = r#"{use: expression, with: {set: '@seen = @seen + @file + ";"'}}"#;
    let task = format!("foreach: {{use: files, with: {{{with}}}, into: [file]}}\ntasks: {{note: {note}}}");
    folder.write("package.yaml", package(&task) + "variables: {file: {type: string}, seen: {type: string}}");
    folder.penstock(&["run", "package.yaml", "--report", "report.json"]).expect(0, &[]);
    reported(folder, "seen")
}

fn program(folder: &Folder, name: &str, arguments: &[&str]) -> String {
    let output = Command::new(tool(name)).args(arguments).current_dir(folder.path("")).output().unwrap();
    Ran::from(output).expect(0, &[]).stdout
}

/// Larger than the pieces that files are read in.
fn table() -> String {
    (0..60_000_u64).map(|row| format!("{row},{}\n", row * row % 9973)).collect()
}

/// `in` has a link back to itself, one to a folder outside it and one to a file there.
fn linked() -> Folder {
    let folder = Folder::new();
    folder.write("in/sub/a.csv", "a").write("kept/b.csv", "b");
    for (link, target) in [("in/sub/loop", ".."), ("in/away", "../kept"), ("in/b.csv", "../kept/b.csv")] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder
}

#[test]
fn a_search_takes_linked_files_and_enters_no_linked_folder() {
    assert_eq!(over_files(&linked(), "folder: in, recursive: true"), "in/b.csv;in/sub/a.csv;");
}

#[test]
fn a_copy_says_which_linked_folders_it_leaves_out() {
    let folder = linked();
    run(&folder, "file-system", "operation: copy, from: in, to: out").expect(0, &["in/away is a link", "in/sub/loop"]);
    assert_eq!([folder.read("out/b.csv"), folder.read("out/sub/a.csv")], ["b", "a"]);
    assert!(!folder.path("out/away").exists());
}

#[test]
fn deleting_removes_links_and_not_what_they_lead_to() {
    for (with, gone, left) in [
        ("operation: delete, path: in, recursive: true", "in", "kept"),
        ("operation: delete, path: in/away/, recursive: true", "in/away", "in/sub/a.csv"),
        ("operation: delete, path: in/*, recursive: true", "in/b.csv", "in/away"),
        ("operation: delete, path: in/broken", "in/broken", "in/away"),
        ("operation: empty_folder, path: in", "in/sub", "in"),
    ] {
        let folder = linked();
        symlink("nowhere", folder.path("in/broken")).unwrap();
        run(&folder, "file-system", with).expect(0, &[]);
        assert!(!folder.path(gone).is_symlink() && !folder.path(gone).exists() && folder.path(left).exists(), "{with}");
        assert_eq!(folder.read("kept/b.csv"), "b");
    }
}

#[test]
fn a_file_that_is_moved_onto_itself_through_a_link_survives() {
    for conversion in ["", ", line_ends: crlf"] {
        let folder = linked();
        let with = format!("from: kept/b.csv, to: in/away/, remove_source: true, if_exists: replace{conversion}");
        folder.write("kept/b.csv", "b\n");
        run(&folder, "file-transfer", &with);
        assert_eq!(folder.read("kept/b.csv").trim_end(), "b");
    }
}

#[test]
fn a_moved_folder_takes_its_empty_folders_along() {
    let folder = Folder::new();
    folder.write("in/a", "a");
    run(&folder, "file-system", "operation: make_folder, path: in/x/y").expect(0, &[]);
    run(&folder, "file-system", "operation: move, from: in/, to: out").expect(0, &[]);
    assert_eq!(folder.names(), ["out", "package.yaml"]);
    assert!(folder.path("out/x/y").is_dir() && folder.read("out/a") == "a");
}

#[test]
fn only_files_of_the_minimum_age_are_taken() {
    let folder = Folder::new();
    for (name, minutes) in [("in/old", 11), ("in/young", 5)] {
        let file = File::options().write(true).open(folder.write(name, "").path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_mins(minutes)).unwrap();
    }
    assert_eq!(over_files(&folder, "folder: in, min_age: 10m"), "in/old;");
}

#[test]
fn more_files_than_fill_a_buffer_all_become_items() {
    let folder = Folder::new();
    folder.write("in/0", "");
    for number in 1..12_000 {
        std::fs::hard_link(folder.path("in/0"), folder.path(&format!("in/{number:05}"))).unwrap();
    }
    // The first item fails, by when the loop has said how many there are.
    let task = r#"
foreach: {use: files, with: {folder: in}}
handlers:
  OnProgress: {use: expression, with: {set: '@total = @[Event::total]'}}
tasks:
  stop: {use: file-system, with: {operation: copy, from: nothing, to: out}}"#;
    folder.write("package.yaml", package(task) + "variables: {total: {type: string}}");
    folder.penstock(&["run", "package.yaml", "--report", "report.json"]).expect(1, &["in/0"]);
    assert_eq!(reported(&folder, "total"), "12000");
}

#[test]
fn unzip_and_gzip_read_what_the_zip_task_writes() {
    let folder = Folder::new();
    folder.write("in/table.csv", table()).write("in/sub/.empty", "").write("in/all.zip", "the last run's");
    std::fs::create_dir(folder.path("in/bare")).unwrap();
    run(&folder, "zip", "from: in, to: in/all.zip, if_exists: replace").expect(0, &[]);
    let names = program(&folder, "unzip", &["-Z1", "in/all.zip"]);
    assert_eq!(names, "in/\nin/bare/\nin/sub/\nin/sub/.empty\nin/table.csv\n");
    program(&folder, "unzip", &["in/all.zip", "-d", "out"]);
    assert!(folder.read("out/in/table.csv") == table() && folder.path("out/in/bare").is_dir());

    run(folder.write("small/a", ""), "zip", "from: small, to: small.zip").expect(0, &[]);
    program(&folder, "unzip", &["-t", "small.zip"]);

    run(&folder, "zip", "from: in/table.csv, to: table.gz").expect(0, &[]);
    assert!(program(&folder, "gzip", &["-dc", "table.gz"]) == table());
}

#[test]
fn the_unzip_task_reads_what_zip_and_gzip_write() {
    let folder = Folder::new();
    folder.write("in/table.csv", table()).write("in/été/empty", "");
    // Deflate, stored, Zip64, data descriptors, encrypted.
    for option in ["-9", "-0", "-fz", "-fd", "-Popen-sesame"] {
        program(&folder, "zip", &["-r", option, &format!("a{option}.zip"), "in"]);
        run(&folder, "unzip", &format!("from: a{option}.zip, to: out{option}, password: open-sesame")).expect(0, &[]);
        assert!(folder.read(&format!("out{option}/in/table.csv")) == table(), "{option}");
        assert_eq!(folder.read(&format!("out{option}/in/été/empty")), "");
    }
    run(&folder, "unzip", "from: a-P*, to: out").expect(1, &["is encrypted", "`password`"]);
    run(&folder, "unzip", "from: a-P*, to: out, password: mistaken").expect(1, &["password"]);
    // Some of so many pass the format's check of a password, which is one byte.
    let guesses = "penstock: 1
variables: {n: {type: int64}}
tasks:
  each:
    max_errors: 0
    foreach: {use: range, with: {to: 600}, into: [n]}
    tasks: {open: {use: unzip, with: {from: a-P*, to: out, password: {expr: '\"guess-\" + (DT_WSTR, 9)@n'}}}}";
    let guessed = folder.write("guesses.yaml", guesses).penstock(&["run", "guesses.yaml"]).expect(1, &[]).stderr;
    assert!(guessed.contains("error[archive.password]") && !guessed.contains("error[archive.damaged]"));
    assert!(!folder.path("out").exists());

    program(&folder, "gzip", &["in/table.csv"]);
    run(&folder, "unzip", "from: in/table.csv.gz, to: .").expect(0, &[]);
    assert!(folder.read("table.csv") == table());
}

#[test]
fn links_in_an_archive_or_its_target_are_refused() {
    let folder = linked();
    program(&folder, "zip", &["-ry", "links.zip", "in"]);
    run(&folder, "unzip", "from: links.zip, to: out").expect(1, &["an entry is a link"]);
    assert!(!folder.path("out").exists());

    program(folder.write("away/new.csv", ""), "zip", &["plain.zip", "away/new.csv"]);
    run(&folder, "unzip", "from: plain.zip, to: in").expect(1, &["through the link in/away"]);
    assert!(!folder.path("kept/new.csv").exists());
}

#[test]
fn a_damaged_or_oversized_archive_leaves_nothing() {
    let folder = Folder::new();
    program(folder.write("a", "a").write("b", table()), "zip", &["good.zip", "a", "b"]);
    let good = std::fs::read(folder.path("good.zip")).unwrap();
    let changed = |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    let size_of_b = good.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    for (bytes, message) in [
        (good[..good.len() / 2].to_vec(), "damaged or incomplete"),
        (changed(good.len() / 2, b"noise"), "b in bad.zip is damaged"),
        (changed(size_of_b, &10_u32.to_le_bytes()), "b in bad.zip is damaged"),
        (changed(size_of_b, &(3_u32 << 30).to_le_bytes()), "would expand to more than 1073741824 bytes"),
        (Vec::new(), "bad.zip is empty"),
    ] {
        run(folder.write("bad.zip", bytes), "unzip", "from: bad.zip, to: out").expect(1, &[message]);
        assert!(!folder.path("out").exists(), "{message}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_not_passed_over_in_silence() {
    let folder = Folder::new();
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xE9.csv");
    std::fs::write(folder.write("in/a.tmp", "").path("in").join(name), "").unwrap();
    run(&folder, "file-system", "operation: delete, path: in/*.tmp").expect(0, &[]);
    run(&folder, "file-system", "operation: delete, path: in/*.csv").expect(1, &["is not UTF-8"]);
}
