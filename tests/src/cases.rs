//! Runs the cases in `tests/cases`. `tests/README.md` has their format.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::folder::{Folder, feed, package, repository};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    #[serde(default)]
    files: BTreeMap<String, Content>,
    package: Option<String>,
    flow: Option<IgnoredAny>,
    variables: Option<IgnoredAny>,
    args: Option<Vec<String>>,
    stdin: Option<Content>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    expect: Expected,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes { hex: String },
}

impl Content {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into(),
            Self::Bytes { hex } => {
                let digits: Vec<u8> =
                    hex.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(16).unwrap() as u8).collect();
                digits.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect()
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expected {
    exit: i32,
    files: BTreeMap<String, Option<Content>>,
    stdout: Option<String>,
    stderr: Vec<String>,
    nowhere: Vec<String>,
    variables: BTreeMap<String, Option<String>>,
}

/// A top-level key of a case with all that is under it, as typed.
fn section(case: &str, key: &str) -> String {
    let mut lines = case.lines().skip_while(|line| !line.starts_with(&format!("{key}:")));
    let first = lines.next();
    first
        .into_iter()
        .chain(lines.take_while(|line| !line.starts_with(char::is_alphabetic)))
        .map(|line| format!("{line}\n"))
        .collect()
}

/// What is wrong with the case's result.
fn judge(text: &str, case: &Case, options: &[&str]) -> Vec<String> {
    let folder = Folder::new();
    for (name, content) in &case.files {
        folder.write(name, content.bytes());
    }
    if let Some(package) = &case.package {
        folder.write("package.yaml", package);
    } else if case.flow.is_some() {
        let variables = case.variables.map(|_| section(text, "variables")).unwrap_or_default();
        folder.write("package.yaml", package(&section(text, "flow")) + &variables);
    }
    let mut arguments =
        case.args.as_ref().map_or(vec!["run", "package.yaml"], |args| args.iter().map(String::as_str).collect());
    if !case.expect.variables.is_empty() {
        arguments.extend(["--report", "report.json"]);
    }
    if arguments[0] != "eval" {
        arguments.extend(options);
    }
    let mut command = folder.command(&arguments);
    #[cfg(not(feature = "stock"))]
    command.envs(crate::user_with_stock_bundles());
    let ran = feed(command.envs(&case.env), case.stdin.as_ref().map(Content::bytes).unwrap_or_default());

    let (expected, mut faults) = (&case.expect, Vec::new());
    if ran.exit != Some(expected.exit) {
        faults.push(format!("exit {:?}, not {}", ran.exit, expected.exit));
    }
    // `explain` marks the components that are not linked, which in a bare command is all of them.
    let printed = if cfg!(feature = "stock") { ran.stdout.clone() } else { ran.stdout.replace(", native)", ")") };
    if expected.stdout.as_ref().is_some_and(|stdout| *stdout != printed) {
        faults.push(format!("standard output is:\n{}", ran.stdout));
    }
    faults.extend(
        expected
            .stderr
            .iter()
            .filter(|part| !ran.stderr.contains(*part))
            .map(|part| format!("standard error lacks {part:?}")),
    );
    for (name, content) in &expected.files {
        let (found, wanted) = (std::fs::read(folder.path(name)).ok(), content.as_ref().map(Content::bytes));
        if found != wanted {
            let show =
                |bytes: Option<Vec<u8>>| bytes.map_or("absent".into(), |bytes| format!("\"{}\"", bytes.escape_ascii()));
            faults.push(format!("{name} is {}, not {}", show(found), show(wanted)));
        }
    }
    for (name, value) in &expected.variables {
        let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap_or_default();
        if report["variables"].get(name) != Some(&serde_json::json!(value)) {
            faults.push(format!("the variable {name} is {}, not {value:?}", report["variables"][name]));
        }
    }
    if !expected.nowhere.is_empty() {
        let written =
            folder.names().into_iter().filter(|name| name != "package.yaml" && !case.files.contains_key(name));
        let outputs = [("standard output".into(), ran.stdout.clone()), ("standard error".into(), ran.stderr.clone())];
        for (name, text) in written.map(|name| (name.clone(), folder.read(&name))).chain(outputs) {
            faults.extend(
                expected.nowhere.iter().filter(|part| text.contains(*part)).map(|part| format!("{name} has {part:?}")),
            );
        }
    }
    if !faults.is_empty() {
        faults.push(format!("standard error:\n{}", ran.stderr));
    }
    faults
}

/// `options` are added to each command, to load a plugin in the place of the linked one.
pub fn run_group(group: &str, options: &[&str]) {
    let only = std::env::var("CASE").unwrap_or_default();
    let mut files: Vec<_> =
        repository().join("tests/cases").join(group).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty(), "{group} has no cases");
    let mut failures = Vec::new();
    for file in files {
        let name = file.file_name().unwrap().to_string_lossy();
        for text in std::fs::read_to_string(&file)
            .unwrap()
            .split_inclusive('\n')
            .collect::<Vec<_>>()
            .split(|line| *line == "---\n")
        {
            let text = text.concat();
            let case: Case = serde_saphyr::from_str(&text).unwrap_or_else(|error| panic!("{group}/{name}: {error}"));
            if name.contains(&only) || case.about.contains(&only) {
                let faults = judge(&text, &case, options);
                failures.extend(
                    (!faults.is_empty()).then(|| format!("{group}/{name}: {}\n  {}", case.about, faults.join("\n  "))),
                );
            }
        }
    }
    assert!(failures.is_empty(), "{} cases failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

macro_rules! groups {
    ($($group:ident),*) => {
        $(#[test]
        fn $group() {
            run_group(&stringify!($group).replace('_', "-"), &[]);
        })*

        #[test]
        fn every_folder_of_cases_is_run() {
            for folder in repository().join("tests/cases").read_dir().unwrap() {
                let name = folder.unwrap().file_name().into_string().unwrap().replace('-', "_");
                assert!([$(stringify!($group)),*].contains(&name.as_str()), "{name} is in no test");
            }
        }
    };
}

groups!(
    bulk_insert,
    configuration,
    copy,
    documents,
    excel,
    fuzzy,
    profile,
    reshape,
    sql,
    sql_load,
    sqlite,
    control,
    control_flow,
    engine,
    expressions,
    files,
    logs,
    messages,
    network,
    parquet,
    pgp,
    process,
    script,
    sftp,
    xml,
    xmla,
    flat_file_destination,
    flat_file_source,
    guess,
    lookup,
    packages,
    raw_file,
    relational,
    transforms
);
