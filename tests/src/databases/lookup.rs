//! Lookups in each database give what a simple model does, whatever their cache.

mod inferred;

use super::servers::Db;
use crate::folder::{Folder, Ran};

const CACHES: [&str; 3] = ["full", "partial", "none"];
/// Texts that databases and their collations disagree about.
const NAMES: [&str; 20] = [
    "wa", "WA", "Wa ", " wa", "wa\t", "straße", "STRASSE", "é", "É", "e", "\u{212a}", "k", "", " ", "7", "007", "o'k%",
    "οδός", "ΟΔΌΣ", "\u{a0}e",
];

/// Runs flows, each given as its nodes, one after another.
fn run(db: &Db, folder: &Folder, max_rows: usize, flows: &[String]) -> Ran {
    let mut package = format!("penstock: 1\nconnections:\n  db: {}\ntasks:\n", db.connection());
    for (index, nodes) in flows.iter().enumerate() {
        let after = index.checked_sub(1).map_or(String::new(), |before| format!("flow{before}"));
        package += &format!("  flow{index}:\n    after: [{after}]\n    max_rows: {max_rows}\n    flow:\n");
        package.extend(nodes.lines().map(|node| format!("      {}\n", node.trim())));
    }
    folder.write("package.yaml", package).penstock(&["run", "package.yaml", "--threads", "4"])
}

fn text_type(db: &Db, length: usize) -> String {
    format!("{}varchar({length})", if db.dialect() == "sqlserver" { "n" } else { "" })
}

struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % sides
    }

    fn roll_or_null(&mut self, sides: usize) -> Option<usize> {
        (self.roll(8) > 0).then(|| self.roll(sides))
    }
}

/// An input row's day is `from`.
struct Row {
    name: Option<&'static str>,
    number: Option<usize>,
    from: Option<usize>,
    to: Option<usize>,
}

impl Row {
    fn random(dice: &mut Dice, numbers: usize) -> Self {
        let name = dice.roll_or_null(NAMES.len()).map(|name| NAMES[name]);
        Self { name, number: dice.roll_or_null(numbers), from: dice.roll_or_null(9), to: dice.roll_or_null(9) }
    }

    fn written(&self, null: &str, text: impl Fn(&str) -> String) -> String {
        let day = |day: Option<usize>| day.map(|day| text(&format!("2024-01-1{day}")));
        let cells = [self.name.map(&text), self.number.map(|number| number.to_string()), day(self.from), day(self.to)];
        cells.map(|cell| cell.unwrap_or(null.into())).join(",")
    }
}

fn csv(rows: &[Row]) -> String {
    let line = |(id, row): (usize, &Row)| format!("{id},{}\n", row.written("", |text| format!("\"{text}\"")));
    "id,name,n,lo,hi\n".to_owned() + &rows.iter().enumerate().map(line).collect::<String>()
}

struct Settings {
    by_name: bool,
    by_number: bool,
    ignore_case: bool,
    trim: bool,
    match_nulls: bool,
    last: bool,
    includes: Option<&'static str>,
}

impl Settings {
    fn random(dice: &mut Dice) -> Self {
        let (keys, includes) = (dice.roll(5), ["from", "to", "both", "neither"].get(dice.roll(8)).copied());
        let [ignore_case, trim, match_nulls, last] = [(); 4].map(|()| dice.roll(2) == 0);
        Self { by_name: keys > 0, by_number: keys < 3, ignore_case, trim, match_nulls, last, includes }
    }

    fn properties(&self) -> String {
        let Self { ignore_case, trim, match_nulls, .. } = self;
        let keys = [self.by_name.then_some("name: name"), self.by_number.then_some("n: n")];
        let keys = keys.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let range = self.includes.map(|ends| format!(", range: {{column: lo, from: lo, to: hi, includes: {ends}}}"));
        format!(
            "keys: {{{keys}}}, ignore_case: {ignore_case}, trim: {trim}, match_nulls: {match_nulls}, \
             on_no_match: keep, on_duplicate: {}{}",
            if self.last { "last" } else { "first" },
            range.unwrap_or_default()
        )
    }

    fn find(&self, reference: &[Row], input: &Row) -> Option<usize> {
        let fold = |name: &str| {
            let name = if self.trim { name.trim() } else { name };
            if self.ignore_case { name.to_lowercase().to_uppercase() } else { name.into() }
        };
        let matches = |id: &usize| {
            let row = &reference[*id];
            let name = input.name.map(fold) == row.name.map(fold) && (self.match_nulls || row.name.is_some());
            let number = input.number == row.number && (self.match_nulls || row.number.is_some());
            let holds = |ends: &str, day: usize| {
                row.from.is_none_or(|from| from < day || (from == day && ["from", "both"].contains(&ends)))
                    && row.to.is_none_or(|to| day < to || (to == day && ["to", "both"].contains(&ends)))
            };
            let in_range = self.includes.is_none_or(|ends| input.from.is_some_and(|day| holds(ends, day)));
            (name || !self.by_name) && (number || !self.by_number) && in_range
        };
        let mut found = (0..reference.len()).filter(matches);
        if self.last { found.next_back() } else { found.next() }
    }
}

#[test]
fn every_kind_of_reference_agrees_with_a_model() {
    let mut dice = Dice(4);
    Db::each(|db| {
        let reference: Vec<Row> = (0..60).map(|_| Row::random(&mut dice, 4)).collect();
        let input: Vec<Row> = (0..200).map(|_| Row::random(&mut dice, 5)).collect();
        let (collation, prefix) = match db.dialect() {
            "sqlite" => (" collate nocase", ""),
            "sqlserver" => ("", "N"),
            _ => ("", ""),
        };
        let name = text_type(db, 8) + collation;
        db.run(&format!("create table r (id int not null primary key, name {name}, n smallint, lo date, hi date)"));
        let literal = |text: &str| format!("{prefix}'{}'", text.replace('\'', "''"));
        // Backwards, so that the order in which they are stored is of no help.
        let rows =
            reference.iter().enumerate().rev().map(|(id, row)| format!("({id},{})", row.written("null", literal)));
        db.run(&format!("insert into r values {}; create index named on r (name)", rows.collect::<Vec<_>>().join(",")));

        let source = |path: &str| {
            let columns = "{id: int32, name: string, n: int64, lo: date, hi: date}";
            format!("{{use: flat-file-source, with: {{path: {path}, columns: {columns}}}}}")
        };
        let mut origins = CACHES.map(|cache| format!("connection: db, table: r, cache: {cache}, ")).to_vec();
        origins.push("connection: db, sql: 'select * from r where id >= ?', cache: none, parameters: [{value: 0, type: int32}], ".into());
        origins.extend(["cache_file: r.cache, ".into(), String::new()]);
        let settings: Vec<Settings> = (0..24).map(|_| Settings::random(&mut dice)).collect();
        let flow = |(index, settings): (usize, &Settings)| {
            let mut nodes = format!("n0: {}\nr: {}\n", source("in.csv"), source("r.csv"));
            for (at, origin) in origins.iter().enumerate() {
                let from = if origin.is_empty() { format!("{{input: n{at}, reference: r}}") } else { format!("n{at}") };
                let with = format!("{origin}{}, add: {{id{at}: id}}", settings.properties());
                nodes += &format!("n{}: {{use: lookup, from: {from}, with: {{{with}}}}}\n", at + 1);
            }
            nodes + &format!("save: {{use: flat-file-destination, from: n6, with: {{path: {index}.csv}}}}")
        };
        let save = format!("r: {}\nsave: {{use: lookup-cache, from: r, with: {{path: r.cache}}}}", source("r.csv"));
        let flows: Vec<String> = [save].into_iter().chain(settings.iter().enumerate().map(flow)).collect();
        let folder = Folder::new();
        run(db, folder.write("r.csv", csv(&reference)).write("in.csv", csv(&input)), 23, &flows).expect(0, &[]);

        for (index, settings) in settings.iter().enumerate() {
            let output = folder.read(&format!("{index}.csv"));
            assert_eq!(output.lines().count(), input.len() + 1);
            for (line, row) in output.lines().skip(1).zip(&input) {
                let expected = settings.find(&reference, row).map_or(String::new(), |id| id.to_string());
                assert!(line.ends_with(&format!(",{expected}").repeat(6)), "{line} by {}", settings.properties());
            }
        }
    });
}

/// Looks the column `k` of in.csv up in each cache mode, and gives what each added.
fn look_up(db: &Db, input: &str, key_type: &str, with: &str) -> [String; 3] {
    let flows = CACHES.map(|cache| {
        let size = if cache == "partial" { ", cache_mb: 1" } else { "" };
        format!(
            "read: {{use: flat-file-source, with: {{path: in.csv, columns: {{k: '{key_type}'}}}}}}
             find: {{use: lookup, from: read, with: {{connection: db, cache: {cache}{size}, on_no_match: keep, {with}}}}}
             save: {{use: flat-file-destination, from: find, with: {{path: {cache}.csv}}}}"
        )
    });
    let folder = Folder::new();
    run(db, folder.write("in.csv", format!("k\n{input}\n")), 12_000, &flows).expect(0, &[]);
    CACHES.map(|cache| {
        let output = folder.read(&format!("{cache}.csv"));
        output.lines().skip(1).map(|line| line.rsplit(',').next().unwrap()).collect::<Vec<_>>().join(",")
    })
}

#[test]
fn keys_of_other_types_match_by_value() {
    Db::each(|db| {
        let [moment, uuid] = match db.dialect() {
            "sqlserver" => ["datetime2", "uniqueidentifier"],
            _ => ["timestamp", "uuid"],
        };
        let some_uuid = "0a000000-0000-0000-0000-0000000000ff";
        db.run(&format!(
            "create table r (id int, small smallint, price decimal(9,2), day date, at {moment}, u {uuid}, f float);
             insert into r values (1, 7, 1.5, '2024-02-29', '2024-02-29 00:00:00', '{some_uuid}', 0.1),
                                  (2, -1, 2, '2024-03-01', '2024-02-29 10:00:00.25', null, 2)"
        ));
        for (column, key_type, input, expected) in [
            ("small", "decimal(20,1)", "7.0\n7.5\n-1\n65543", "1,,2,"),
            ("small", "float64", "7\n7.5", "1,"),
            ("price", "decimal(12,3)", "1.500\n1.501\n2", "1,,2"),
            ("price", "int64", "2\n1\n9000000000000", "2,,"),
            ("day", "timestamp", "2024-02-29 00:00:00\n2024-03-01 00:00:01", "1,"),
            ("at", "date", "2024-02-29\n2024-03-01", "1,"),
            ("at", "timestamp(7)", "2024-02-29 10:00:00.25\n2024-02-29 10:00:00.2500001", "2,"),
            ("u", "uuid", &format!("{some_uuid}\n{}", some_uuid.replace('a', "b")), "1,"),
            ("f", "float64", "0.1\n2\n3", "1,2,"),
        ] {
            let found = look_up(db, input, key_type, &format!("table: r, keys: {{k: {column}}}, add: [id]"));
            assert_eq!(found, [expected; 3], "{key_type} in {column}");
        }
    });
}

#[test]
fn the_padding_of_a_char_column_counts_unless_it_is_trimmed() {
    let db = Db::postgres();
    db.run("create table r (id int, code char(4)); insert into r values (1, 'wa')");
    for db in [&db, &db.by_odbc()] {
        for (folding, expected) in [("trim: false", ",1,,"), ("trim: true", "1,1,,"), ("ignore_case: true", ",1,1,")] {
            let with = format!("table: r, keys: {{k: code}}, add: [id], {folding}");
            assert_eq!(look_up(db, "wa\nwa  \nWA  \nw\0", "string", &with), [expected; 3], "{folding}");
        }
    }
}

#[test]
fn values_that_sqlite_stores_in_another_form_are_found() {
    let db = Db::sqlite();
    db.run(
        "create table r (id int, n, t, at timestamp, u uuid);
         insert into r values (1, '007', 12, '2024-02-29T10:00:00', '0A000000-0000-0000-0000-0000000000FF'),
                              (2, 8.0, x'6869', '2024-03-01', x'0b0000000000000000000000000000ff'),
                              (3, 9, 'a' || char(0) || 'é', '2024-03-02 00:00:00.000', null)",
    );
    for (key_type, input, with, expected) in [
        ("int32", "7\n8\n9\n10", "keys: {k: n}, columns: {n: int64}", "1,2,3,"),
        ("string", "12\nhi\nHI", "keys: {k: t}", "1,2,"),
        ("string", "12\nHI\nA\0É", "keys: {k: t}, ignore_case: true", "1,2,3"),
        ("timestamp", "2024-02-29 10:00:00\n2024-03-01 00:00:00\n2024-03-02 00:00:00", "keys: {k: at}", "1,2,3"),
        ("uuid", "0a000000-0000-0000-0000-0000000000ff\n0b000000-0000-0000-0000-0000000000ff", "keys: {k: u}", "1,2"),
    ] {
        assert_eq!(look_up(&db, input, key_type, &format!("table: r, add: [id], {with}")), [expected; 3], "{with}");
    }
}

#[test]
fn more_keys_than_a_query_or_the_cache_holds() {
    Db::each(|db| {
        let digits = (0..10).map(|digit| format!("({digit})")).collect::<Vec<_>>().join(",");
        db.run(&format!(
            "create table d (n int); insert into d values {digits}; create table r (id int not null primary key, twice int);
             insert into r select 3 * n, 6 * n
             from (select a.n * 1000 + b.n * 100 + c.n * 10 + d.n as n from d a, d b, d c, d) numbers"
        ));
        let keys = || (0..72_000u64).map(|row| row * 7919 % 60_000);
        let input = keys().map(|key| key.to_string()).collect::<Vec<_>>().join("\n");
        let twice =
            |key: u64| if key.is_multiple_of(3) && key < 30_000 { (2 * key).to_string() } else { String::new() };
        let expected = keys().map(twice).collect::<Vec<_>>().join(",");
        let found = look_up(db, &input, "int64", "table: r, keys: {k: id}, add: [twice]");
        assert_eq!(found.map(|found| found == expected), [true; 3]);
    });
}
