//! The code for the processor at hand agrees with the portable code.

use std::fmt::Write;

use crate::folder::{Folder, dice, feed, package};

const FLOW: &str = "
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, columns: {n: int32, big: int64, price: 'decimal(12,2)', real: float64, day: date, note: string}}
    on_error: redirect
    on_truncation: redirect
  parts: {use: derived-column, from: read, with: {columns: {y: 'YEAR(day)', m: 'MONTH(day)', d: 'DAY(day)'}}}
  split: {use: conditional-split, from: parts, with: {null_is_false: true, cases: {rare: 'm == 2', some: 'big > 0', few: 'n <= 5'}}}
  rare: {use: flat-file-destination, from: split.rare, with: {path: rare.out}}
  some: {use: flat-file-destination, from: split.some, with: {path: some.out}}
  few: {use: flat-file-destination, from: split.few, with: {path: few.out}}
  rest: {use: flat-file-destination, from: split.default, with: {path: rest.out}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.out}}";

#[test]
fn splitting_parsing_comparing_and_formatting_give_the_same_bytes() {
    let (mut roll, mut text) = (dice(9), "n,big,price,real,day,note\n".to_owned());
    for _ in 0..20_000 {
        let mut number = |digits: usize| {
            let digits: String = (0..=roll(digits)).map(|_| char::from(b'0' + roll(10) as u8)).collect();
            format!("{}{digits}", ["", "-"][roll(2)])
        };
        let (n, big, price, real) = (number(10), number(19), number(11), number(17));
        let day = format!("{:04}-{:02}-{:02}", 1 + roll(9999), 1 + roll(12), 1 + roll(31));
        let note = ["", "plain", "\"a,\"\"b\"\"\"", "\"two\r\nlines\"", "6\" é", "\"x\"y", "a,b"][roll(7)];
        let end = ["\n", "\r\n", "\n\n"][roll(3)];
        write!(text, "{n},{big},{price}.{},{real}.{},{day},{note}{end}", roll(120), roll(1000)).unwrap();
    }
    let outputs = |environment: &[(&str, &str)]| {
        let folder = Folder::new();
        let mut run =
            folder.write("in.csv", &text).write("package.yaml", package(FLOW)).command(&["run", "package.yaml"]);
        feed(run.env_remove("PENSTOCK_PORTABLE").envs(environment.iter().copied()), Vec::new()).expect(0, &[]);
        ["rare", "some", "few", "rest", "bad"].map(|name| folder.read(&format!("{name}.out")))
    };
    let tuned = outputs(&[]);
    assert!(tuned.iter().all(|file| file.lines().count() > 200));
    assert!(tuned == outputs(&[("PENSTOCK_PORTABLE", "1")]));
}
