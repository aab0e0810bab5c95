//! What reads files. A package is only ever validated, offline.

use std::io::{Cursor, Write};
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use penstock_host::bundle::Bundle;
use penstock_host::deploy::Deployment;
use penstock_host::{Diagnostic, Package, Plugins, Run, Status};
use penstock_import::{Direct, Mapping};
use zip::write::SimpleFileOptions;

static PLUGINS: LazyLock<Plugins> = LazyLock::new(|| {
    let mut plugins = Plugins::new();
    let linked = [&penstock_control::PLUGIN, &penstock_expressions::PLUGIN, &penstock_flat_file::PLUGIN];
    linked.into_iter().for_each(|plugin| plugins.link(plugin).unwrap());
    plugins
});

/// The host turns a panic into an error, which here must count as one.
fn assert_no_fault<'a>(problems: impl IntoIterator<Item = &'a Diagnostic>) {
    for problem in problems {
        let shown = problem.to_string();
        assert!(
            !["internal", "plugin.panic", "plugin.contract", "flow.rows_lost"].contains(&&*problem.code),
            "{shown}"
        );
    }
}

fn validate(package: &Package) {
    let run = Run::new(package, &PLUGINS).listener(|_| ());
    run.validate(true).err().iter().for_each(|problems| assert_no_fault(problems.iter()));
}

pub fn package(data: &[u8]) {
    match Package::parse("package.yaml".as_ref(), data) {
        Ok(package) => validate(&package),
        Err(problems) => assert_no_fault(problems.iter()),
    }
}

pub fn dtsx(data: &[u8]) {
    std::fs::write("package.dtsx", data).unwrap();
    let direct = Direct { file: "package.dtsx".into(), package: None, settings: Vec::new(), loggers: Vec::new() };
    if let Ok((package, _)) = direct.load(Mapping::new(None, &PLUGINS).unwrap()) {
        validate(&package);
    }
}

/// What is no archive is put in one as its manifest, since few changes to an archive get past its checksums.
pub fn bundle(data: &[u8]) {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let name = if data.windows(10).any(|word| word == b"\"packages\"") { "deployment.json" } else { "manifest.json" };
    archive.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
    archive.write_all(data).unwrap();
    let wrapped = archive.finish().unwrap().into_inner();
    std::fs::write("archive", if data.starts_with(b"PK") { data } else { &wrapped }).unwrap();
    assert_no_fault(Bundle::open("archive".as_ref()).and_then(|bundle| bundle.verify()).err().as_deref());
    assert_no_fault(Deployment::open("archive".as_ref()).err().as_deref());
}

const LAYOUTS: [&str; 8] = [
    "header: true",
    "header: false",
    "header: false, delimiter: ',', allow_short_rows: true, keep_blank_rows: true",
    "header: false, delimiter: '||', quote: none, null_values: [x]",
    "header: false, delimiter: ';', decimal_mark: ',', thousands_mark: '.', day_first: true, trailer_rows: 1",
    "header: false, delimiter: ',', join_extra_fields: b, encoding: windows-1252",
    "header: false, delimiter: ',', allow_trailing_delimiter: true, encoding: shift_jis",
    "header: false, delimiter: ',', encoding: utf-16le",
];

/// The rows and the rejects are the same wherever the file is cut into ranges.
pub fn delimited(data: &[u8]) {
    let [layout, range_bytes, text @ ..] = data else { return };
    std::fs::write("in.csv", text).unwrap();
    // A guess takes several times as long as a read.
    if range_bytes % 8 == 0 {
        penstock_host::guess(&PLUGINS, "in.csv", &[])
            .err()
            .iter()
            .for_each(|problems| assert_no_fault(problems.iter()));
    }
    let read = |max_bytes: usize| {
        let columns = "{a: int32, b: string(9), c: 'decimal(9,2)', d: timestamp}";
        let source = format!("path: in.csv, columns: {columns}, {}", LAYOUTS[usize::from(*layout) % LAYOUTS.len()]);
        let package = format!(
            "penstock: 1
tasks:
  load:
    max_bytes: {max_bytes}
    flow:
      read: {{use: flat-file-source, on_error: redirect, on_truncation: redirect, line_column: line, with: {{{source}}}}}
      good: {{use: flat-file-destination, from: read, with: {{path: good.csv}}}}
      bad: {{use: flat-file-destination, from: read.error, with: {{path: bad.csv}}}}"
        );
        let files = ["good.csv", "bad.csv"];
        files.iter().for_each(|file| drop(std::fs::remove_file(file)));
        let package = Package::parse("package.yaml".as_ref(), package.as_bytes()).unwrap();
        let report = Run::new(&package, &PLUGINS).threads(NonZeroUsize::MIN).execute().unwrap();
        assert_no_fault(&report.errors);
        (report.status == Status::Success).then(|| files.map(|file| std::fs::read_to_string(file).unwrap()))
    };
    assert_eq!(read(1 << 20), read(8 + usize::from(*range_bytes)));
}
