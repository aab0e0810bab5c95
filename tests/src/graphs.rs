//! Random flows give the same rows with tiny buffers and little memory, at any thread count.

use std::fmt::Write;

use penstock_host::Report;

use crate::folder::{Folder, dice, package};

/// Every path has the columns `k`, `n` and `s`. `{A}` and `{B}` are earlier paths, and `{N}` is the step's own name. Each
/// gives the same rows in whatever order its own come.
const STEPS: [(&str, &[&str]); 10] = [
    ("{N}: {use: derived-column, from: {A}, with: {columns: {n: '(n * 7 + k) % 1000'}}}", &["{N}"]),
    (
        "{N}: {use: derived-column, from: {A}, on_error: redirect, with: {columns: {n: 'n / (k % 5)'}}}
{N}x: {use: select, from: {N}.error, with: {columns: [k, n, s]}}",
        &["{N}", "{N}x"],
    ),
    ("{N}: {use: conditional-split, from: {A}, with: {cases: {some: 'n % 3 == 0'}}}", &["{N}.some", "{N}.default"]),
    ("{N}: {use: union-all, from: [{A}, {B}]}", &["{N}"]),
    ("{N}: {use: sort, from: {A}, with: {by: [s desc, n]}}", &["{N}"]),
    ("{N}: {use: distinct, from: {A}}", &["{N}"]),
    ("{N}: {use: aggregate, from: {A}, with: {group_by: [k], columns: {n: {count: '*'}, s: {max: s}}}}", &["{N}"]),
    (
        "{N}r: {use: aggregate, from: {B}, with: {group_by: [k], columns: {m: {max: n}}}}
{N}l: {use: lookup, from: {input: {A}, reference: {N}r}, with: {keys: {k: k}, add: [m]}}
{N}: {use: select, from: {N}l, with: {columns: {k: k, n: m, s: s}}}
{N}x: {use: select, from: {N}l.no_match, with: {columns: [k, n, s]}}",
        &["{N}", "{N}x"],
    ),
    (
        "{N}r: {use: aggregate, from: {B}, with: {group_by: [k], columns: {m: {min: n}}}}
{N}a: {use: sort, from: {A}, with: {by: [k]}}
{N}j: {use: merge-join, from: {left: {N}a, right: {N}r}, with: {kind: inner, keys: {k: k}}}
{N}: {use: select, from: {N}j, with: {columns: {k: k, n: m, s: s}}}",
        &["{N}"],
    ),
    (
        "{N}a: {use: sort, from: {A}, with: {by: [n]}}
{N}b: {use: sort, from: {B}, with: {by: [n]}}
{N}: {use: merge, from: {left: {N}a, right: {N}b}}",
        &["{N}"],
    ),
];

/// A flow whose every path is written to a file, and the number of those.
fn random_flow(roll: &mut impl FnMut(usize) -> usize) -> (String, usize) {
    let source = |name| {
        format!(
            "{name}: {{use: flat-file-source, with: {{path: {name}.csv, columns: {{k: int64, n: int64, s: string}}}}}}\n"
        )
    };
    let (mut nodes, mut paths) = (source("a") + &source("b"), vec!["a".to_owned(), "b".to_owned()]);
    for step in 0..3 + roll(6) {
        let (text, outputs) = STEPS[roll(STEPS.len())];
        let a = roll(paths.len());
        let (name, b) = (format!("n{step}"), (a + 1 + roll(paths.len() - 1)) % paths.len());
        writeln!(nodes, "{}", text.replace("{A}", &paths[a]).replace("{B}", &paths[b]).replace("{N}", &name)).unwrap();
        paths.extend(outputs.iter().map(|output| output.replace("{N}", &name)));
    }
    for (number, path) in paths.iter().enumerate() {
        writeln!(nodes, "save{number}: {{use: flat-file-destination, from: {path}, with: {{path: {number}.out}}}}")
            .unwrap();
    }
    (nodes.lines().fold("flow:\n".into(), |flow, line| format!("{flow}  {line}\n")), paths.len())
}

#[test]
fn threads_buffers_and_memory_change_no_row() {
    let mut spilled = 0;
    for seed in 0..12 * std::env::var("PENSTOCK_TEST_SEEDS").map_or(1, |count| count.parse().unwrap()) {
        let (folder, mut roll) = (Folder::new(), dice(seed));
        for name in ["a.csv", "b.csv"] {
            let rows =
                (0..roll(4) * 150).map(|_| format!("{},{},{}\n", roll(90), roll(1000), "x".repeat(1 + roll(60))));
            folder.write(name, format!("k,n,s\n{}", rows.collect::<String>()));
        }
        let (flow, files) = random_flow(&mut roll);
        let mut rows = |sizes: &str, threads: usize, memory: u64| {
            let task = package(&format!("{sizes}\n{flow}"));
            let limits = [format!("--threads={threads}"), format!("--memory-limit={memory}")];
            let run = ["run", "package.yaml", "--report=report.json", &limits[0], &limits[1]];
            let ran = folder.write("package.yaml", &task).penstock(&run);
            assert_eq!(ran.exit, Some(0), "seed {seed}: {}\n{task}", ran.stderr);
            let report: Report = serde_json::from_str(&folder.read("report.json")).unwrap();
            spilled += report.tasks["load"].nodes.iter().map(|node| node.spilled_bytes).sum::<u64>();
            let sorted = |number| {
                let mut lines: Vec<String> = folder.read(&format!("{number}.out")).lines().map(Into::into).collect();
                lines.sort();
                lines
            };
            (0..files).map(sorted).collect::<Vec<_>>()
        };
        let expected = rows("", 1, 1 << 30);
        for threads in [1, 2, 3 + roll(6)] {
            let sizes = [format!("max_bytes: {}", 100 + roll(2000)), format!("max_rows: {}", 1 + roll(40))];
            let (sizes, memory) = (&sizes[roll(2)], [1, 1 << 30, 1][roll(3)]);
            assert!(rows(sizes, threads, memory) == expected, "seed {seed}, {sizes}, {threads} threads\n{flow}");
        }
    }
    assert!(spilled > 0);
}
