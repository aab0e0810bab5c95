use std::fmt::Write;

use super::{Dice, Example, both_ways};
use crate::folder::repository;

const HEADER: &str = "order,region,email,customer_id,matched_by\n";

#[test]
fn each_row_goes_where_its_matches_send_it() {
    for example in both_ways("id-lookup") {
        example.run("customers.yaml", &[]).expect(0, &[]);
        let rows = |name| example.folder.read(name).strip_prefix(HEADER).unwrap().replace("@example.com", "");
        assert_eq!(rows("found.csv"), "1,10,ann,1,master\n2,20,ann,2,master\n4,10,cy,91,history\n9,10,cy,91,history\n");
        assert_eq!(rows("duplicate.csv"), "3,10,bo,,master_duplicate\n5,20,di,,history_duplicate\n");
        assert_eq!(rows("no-match.csv"), "6,20,ed,,none\n7,10,,,null_key\n");
        assert!(example.folder.read("rejects.csv").contains("\n8,north,ann@example.com,id.bad_key,region,"));
        assert_eq!(example.sqlite("crm.db", "select * from customers where customer_id > 4"), "91|10|cy@example.com\n");
    }
}

#[test]
fn without_history_a_miss_has_no_match() {
    for example in both_ways("id-lookup") {
        example.run("customers.yaml", &["--set=tasks.identify.flow.lookup.with.allow_history=false"]).expect(0, &[]);
        let missed = example.folder.read("no-match.csv");
        assert_eq!(missed.lines().skip(1).map(|line| &line[..1]).collect::<String>(), "45679");
        assert_eq!(example.sqlite("crm.db", "select count(*) from customers"), "4\n");
    }
}

#[test]
fn wrong_properties_are_named() {
    for example in both_ways("id-lookup") {
        for (setting, said) in [
            ("table=customer", "did you mean `customers`?"),
            ("history_table=clients", "in the history: connection `archive` has no table `clients`"),
            ("id=customerid", "did you mean `customer_id`?"),
            ("id_column=email", "there is a column `email` already"),
            ("keys=[emial]", "did you mean `email`?"),
            ("keys=[order]", "has no column `order`"),
            ("keys=[]", "`keys` names no column"),
        ] {
            let ran = example.run("customers.yaml", &[&format!("--set=tasks.identify.flow.lookup.with.{setting}")]);
            assert!(ran.exit != Some(0) && ran.stderr.contains(said), "{setting}: {}", ran.stderr);
        }
    }
}

/// Enough keys that a buffer's misses take several queries, and few enough that many come twice.
fn generate(example: &Example, seed: u64) {
    let mut dice = Dice(seed);
    let mut key = |null: &str| {
        let (name, number, region) =
            (dice.pick(&["a", "A", "é", "o'b", "a longer name "]), dice.roll(300), dice.roll(3));
        let email = format!("{name}{number}");
        let email = if null.is_empty() { email } else { format!("'{}'", email.replace('\'', "''")) };
        [email, region.to_string()].map(|part| if dice.roll(30) == 0 { null.into() } else { part }).join(",")
    };
    for (database, first) in [("master.db", 0), ("history.db", 10_000)] {
        let rows: Vec<_> = (first..first + 2500).map(|id| format!("({id},{})", key("null"))).collect();
        let table = "create table customers (id int, email text, region int);";
        example.sqlite(database, &format!("{table} insert into customers values {};", rows.join(",")));
    }
    let mut orders = String::from("order,email,region\n");
    (0..6000).for_each(|order| writeln!(orders, "{order},{}", key("")).unwrap());
    example.folder.write("orders.csv", orders);
}

fn run_bench_package(example: &Example, name: &str, flags: &[&str]) -> [Vec<String>; 4] {
    example.folder.write(name, std::fs::read(repository().join("tests/bench").join(name)).unwrap());
    example.run(name, &[&["--param=data=.", "--param=out=out"], flags].concat()).expect(0, &[]);
    ["found", "duplicate", "no_match", "add_to_master"].map(|output| {
        let mut lines: Vec<_> = example.folder.read(&format!("out.{output}")).lines().map(str::to_owned).collect();
        lines.sort();
        lines
    })
}

#[test]
fn it_agrees_with_the_same_logic_in_stock_components() {
    for example in both_ways("id-lookup") {
        generate(&example, 5);
        let stock = run_bench_package(&example, "id-lookup-stock.yaml", &[]);
        assert!(stock.iter().all(|lines| lines.len() > 300), "{:?}", stock.each_ref().map(Vec::len));
        assert!(run_bench_package(&example, "id-lookup.yaml", &[]) == stock);
        assert!(run_bench_package(&example, "id-lookup.yaml", &["--set=tasks.identify.max_rows=97"]) == stock);

        // A database that finds more than was asked for changes nothing.
        let blind = "create table blind (id int, email text collate nocase, region int);
            insert into blind select * from customers; drop table customers; alter table blind rename to customers;";
        example.sqlite("history.db", blind);
        assert!(run_bench_package(&example, "id-lookup.yaml", &[]) == stock);
    }
}

#[test]
fn keys_of_other_types_match_by_value_and_bad_rows_are_set_aside() {
    let package = "
penstock: 1
connections: {db: {use: sqlite, with: {path: typed.db}}}
tasks:
  load:
    flow:
      read:
        use: flat-file-source
        with: {path: in.csv, header: false, columns: {n: int32, a: 'decimal(9,2)', b: date, c: bool, d: string}}
      lookup:
        use: example/id-lookup
        from: read
        with: {connection: db, table: t, keys: {a: small, b: day, c: flag, d: code}, id: id}
        on_error: redirect
      found: {use: flat-file-destination, from: lookup.found, with: {path: found, header: false, columns: [n, id]}}
      missed: {use: flat-file-destination, from: lookup.no_match, with: {path: missed, header: false, columns: [n]}}
      bad:
        use: flat-file-destination
        from: lookup.error
        with: {path: bad, header: false, columns: [n, error_code, error_column]}";
    for example in both_ways("id-lookup") {
        example.sqlite(
            "typed.db",
            "create table t (id text, small smallint, day date, flag boolean, code varchar(2));
            insert into t values ('x', 1, '2024-02-29', 1, 'ab'), (null, 2, '2024-02-29', 1, 'ab');",
        );
        let rows = ["1.00,2024-02-29,true,ab", "1.50,2024-02-29,true,ab", "1,2024-02-29,true,abc"];
        let more = ["1,2024-02-29,false,ab", "2,2024-02-29,true,ab", "70000,2024-02-29,true,ab"];
        let lines: String = (1..).zip(rows.iter().chain(&more)).map(|(n, row)| format!("{n},{row}\n")).collect();
        example.folder.write("in.csv", lines).write("typed.yaml", package);
        example.run("typed.yaml", &[]).expect(0, &[]);
        let results = ["found", "missed", "bad"].map(|name| example.folder.read(name));
        assert_eq!(results, ["1,x\n", "3\n4\n", "2,id.bad_key,a\n5,id.null,a\n6,id.bad_key,a\n"]);
    }
}
