//! The components of `plugins/sql`, where databases differ. `tests/cases/sql` has the rest.

use super::servers::Db;
use crate::folder::{Folder, Ran};

/// Runs a package of one task, whose connections are `db` and `other`.
fn run_between(folder: &Folder, (db, other): (&Db, &Db), variables: &str, task: &str) -> Ran {
    let connections = format!("connections: {{db: {}, other: {}}}", db.connection(), other.connection());
    folder.write("p.yaml", format!("penstock: 1\n{connections}\nvariables: {{{variables}}}\ntasks: {{it: {task}}}\n"));
    folder.penstock(&["run", "p.yaml", "--report", "report.json"])
}

fn run(folder: &Folder, db: &Db, variables: &str, task: &str) -> Ran {
    run_between(folder, (db, db), variables, task)
}

fn execute(properties: &str) -> String {
    format!("{{use: execute-sql, with: {{connection: db, {properties}}}}}")
}

fn transfer(from: &Db, to: &Db, properties: &str) -> Ran {
    let task = format!("{{use: transfer-tables, with: {{from: db, to: other, {properties}}}}}");
    run_between(&Folder::new(), (from, to), "", &task)
}

fn variable(folder: &Folder, name: &str) -> String {
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    report["variables"][name].as_str().unwrap_or("NULL").into()
}

/// What a source reads, as a delimited file.
fn read(db: &Db, properties: &str) -> String {
    let folder = Folder::new();
    let source = format!("{{use: sql-source, with: {{connection: db, {properties}}}}}");
    let save = "{use: flat-file-destination, from: read, with: {path: out.csv, header: false}}";
    run(&folder, db, "", &format!("{{flow: {{read: {source}, save: {save}}}}}")).expect(0, &[]);
    folder.read("out.csv")
}

/// The types of 38 digits and of microseconds.
fn exact_types(db: &Db) -> (&'static str, &'static str) {
    match db.dialect() {
        "sqlite" => ("decimal_text(38,10)", "timestamp"),
        "sqlserver" => ("decimal(38,10)", "datetime2(6)"),
        _ => ("decimal(38,10)", "timestamp"),
    }
}

const DIGITS: &str = "1234567890123456789012345678.0123456789";

#[test]
fn parameters_and_results_are_exact() {
    Db::each(|db| {
        let (folder, (decimal, timestamp)) = (Folder::new(), exact_types(db));
        db.run(&format!("create table t (id int, d {decimal}, at {timestamp}, s varchar(20))"));
        let variables = format!(
            r#"d: {{type: "decimal(38,10)", value: {DIGITS}}}, at: {{type: timestamp, value: "9999-12-31 23:59:59.999999"}},
            id: {{type: int32, value: 7}}, s: {{type: string}}, n: {{type: int64}}"#
        );
        let insert = r#"sql: "insert into t values (?, ?, ?, '?')", parameters: [id, d, at], changed_rows: n"#;
        run(&folder, db, &variables, &execute(insert)).expect(0, &[]);
        assert_eq!(variable(&folder, "n"), "1");
        assert_eq!(db.rows("select d, s from t"), [format!("{DIGITS}|?")]);

        let select = r#"sql: "select d, at from t where id = :id and id >= @id", parameters: {id: id}, into: [s, t]"#;
        run(&folder, db, &(variables + ", t: {type: string}"), &execute(select)).expect(0, &[]);
        assert_eq!([variable(&folder, "s"), variable(&folder, "t")], [DIGITS, "9999-12-31 23:59:59.999999"]);
    });
}

#[test]
fn a_script_is_all_or_nothing() {
    Db::each(|db| {
        let folder = Folder::new();
        db.run("create table t (id int primary key)");
        folder.write("s.sql", "insert into t values (1)\nGO\ninsert into t values (2)\nGO\ninsert into t values (1)\n");
        run(&folder, db, "", &execute("file: s.sql")).expect(1, &["s.sql, line 5"]);
        assert_eq!(db.rows("select count(*) from t"), ["0"]);
    });
}

fn with_procedure(db: &Db) -> &'static str {
    if db.dialect() == "sqlserver" {
        db.run("create procedure twice @a int, @b int output, @c int output as select @b = @b + @a, @c = 2 * @a");
        return "exec twice ?, ? output, ? output";
    }
    db.run("create procedure twice(a int, inout b int, out c int) language sql as 'select b + a, 2 * a'");
    "call twice(?, ?, ?)"
}

#[test]
fn output_parameters_reach_variables_and_columns() {
    Db::each(|db| {
        if db.dialect() == "sqlite" {
            return;
        }
        let (folder, call) = (Folder::new(), with_procedure(db));
        let variables = "a: {type: int32, value: 4}, b: {type: int32, value: 1}, c: {type: int32}";
        let parameters = "[a, {variable: b, direction: input_output}, {variable: c, direction: output}]";
        run(&folder, db, variables, &execute(&format!("sql: '{call}', parameters: {parameters}"))).expect(0, &[]);
        assert_eq!([variable(&folder, "b"), variable(&folder, "c")], ["5", "8"]);

        folder.write("in.csv", "a,b\n1,10\n2,\n");
        let parameters = "[a, {column: b, direction: input_output}, {column: c, type: int32, direction: output}]";
        let flow = format!(
            "{{flow: {{read: {{use: flat-file-source, with: {{path: in.csv, columns: {{a: int32, b: int32}}}}}},
            call: {{use: sql-command, from: read, with: {{connection: db, sql: '{call}', parameters: {parameters}}}}},
            save: {{use: flat-file-destination, from: call, with: {{path: out.csv}}}}}}}}"
        );
        run(&folder, db, "", &flow).expect(0, &[]);
        assert_eq!(folder.read("out.csv"), "a,b,c\n1,11,2\n2,,4\n");
    });
}

#[test]
fn a_command_rejects_only_the_guilty_rows() {
    Db::each(|db| {
        let folder = Folder::new();
        db.run("create table t (id int primary key check (id % 700 <> 0))");
        folder.write("in.csv", (1..=2000).chain([5]).fold("id\n".to_owned(), |all, id| format!("{all}{id}\n")));
        let flow = "{flow: {read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}},
            put: {use: sql-command, from: read, on_error: redirect,
                  with: {connection: db, sql: 'insert into t values (?)', parameters: [id]}},
            bad: {use: flat-file-destination, from: put.error, with: {path: bad.csv, columns: [id]}}}}";
        run(&folder, db, "", flow).expect(0, &[]);
        assert_eq!(folder.read("bad.csv"), "id\n700\n1400\n5\n");
        assert_eq!(db.rows("select count(*) from t"), ["1998"]);
    });
}

#[test]
fn a_watermark_keeps_every_digit() {
    Db::each(|db| {
        db.run(&format!("create table t (id int, at {})", exact_types(db).1));
        let source = "table: t, order_by: [id], watermark: {column: at, store: db, name: t}";
        assert_eq!(read(db, source), "");
        db.run("insert into t values (1, '2024-01-01 10:00:00.000001'), (2, '2023-01-01 00:00:00')");
        assert_eq!(read(db, source), "1,2024-01-01 10:00:00.000001\n2,2023-01-01 00:00:00\n");
        assert_eq!(read(db, source), "");
        db.run("insert into t values (3, '2024-01-01 10:00:00.000002')");
        assert_eq!(read(db, source), "3,2024-01-01 10:00:00.000002\n");
    });
}

#[test]
fn a_watermark_is_committed_with_the_rows() {
    let source = Db::sqlite();
    source.run("create table t (id int); insert into t values (1), (2), (3)");
    Db::each(|db| {
        db.run("create table t (id int primary key); insert into t values (3)");
        let flow = "{flow: {
            read: {use: sql-source, with: {connection: other, table: t, watermark: {column: id, store: db, name: t}}},
            put: {use: sql-command, from: read,
                  with: {connection: db, sql: 'insert into t values (?)', parameters: [id]}}}}";
        let load = || run_between(&Folder::new(), (db, &source), "", flow);
        load().expect(1, &["sql.refused"]);
        db.run("delete from t");
        load().expect(0, &[]);
        load().expect(0, &[]);
        assert_eq!(db.rows("select id from t order by id"), ["1", "2", "3"]);
    });
}

#[test]
fn tables_go_there_and_back_unchanged() {
    let first = Db::sqlite();
    first.run(&format!(
        "create table \"Odd [name]\" (id int primary key, \"a b\" varchar(9) not null, d decimal_text(38,10), day date,
            at timestamp, f double, yes boolean, bytes blob, guid uuid);
        insert into \"Odd [name]\" values (2, '', null, null, null, null, null, x'', null), (1, 'é😀''', '{DIGITS}',
            '0001-01-01', '9999-12-31 23:59:59.999999', 0.1 + 0.2, 1, x'00ff', '694215b7-08f7-4c0d-acb1-d734ba44c0c8')"
    ));
    let source = r#"table: '"Odd [name]"', order_by: [id]"#;
    let expected = format!(
        "1,é😀',{DIGITS},0001-01-01,9999-12-31 23:59:59.999999,0.30000000000000004,true,00ff,\
        694215b7-08f7-4c0d-acb1-d734ba44c0c8\n2,\"\",,,,,,\"\",\n"
    );
    Db::each(|db| {
        let last = Db::sqlite();
        transfer(&first, db, "").expect(0, &["copied 2 rows"]);
        transfer(db, &last, "").expect(0, &[]);
        assert_eq!(read(&last, source), expected);
        let flags = "select name, pk from pragma_table_info('Odd [name]') where \"notnull\"";
        assert_eq!(last.rows(flags), ["id|1", "a b|0"]);
    });
}

#[test]
fn children_may_come_before_their_parents() {
    let source = Db::sqlite();
    // The first reference comes after some buffers have been written.
    source.run(
        "create table a (id int, b int); create table b (id int, c int); create table c (id int);
        insert into a select value, iif(value > 20000, 1, null) from generate_series(1, 20010);
        insert into b values (1, 1); insert into c values (1)",
    );
    Db::each(|db| {
        db.run(
            "create table c (id int primary key check (id < 9));
            create table b (id int primary key, c int references c (id));
            create table a (id int primary key, b int references b (id))",
        );
        transfer(&source, db, "copy: data").expect(0, &[]);
        transfer(&source, db, "tables: [c, b, a], if_exists: truncate").expect(0, &[]);
        assert_eq!(db.rows("select count(*), count(b) from a"), ["20010|10"]);

        source.run("insert into c values (9)");
        transfer(&source, db, "if_exists: truncate").expect(1, &["table `c`, row 2"]);
        assert_eq!(db.rows("select count(*) from a"), ["20010"]);
        transfer(&source, db, "tables: [c, b, a], if_exists: replace").expect(0, &[]);
        assert_eq!(db.rows("select count(*) from c"), ["2"]);
        source.run("delete from c where id = 9");
    });
}

#[test]
fn postgres_keeps_its_own_types_and_schemas() {
    let (from, to) = (Db::postgres(), Db::postgres());
    let long = "1.00000000000000000000000000000000000000000001";
    from.run(&format!(
        "create schema sales; create table sales.t (n numeric, j jsonb, list int[], span interval);
        insert into sales.t values ({long}, '{{\"a\": 1}}', '{{1,2}}', '1 day'); create table t (id int)"
    ));
    to.run("create schema sales; create schema copies");
    transfer(&from, &to, "").expect(0, &[]);
    assert_eq!(to.rows("select n, j -> 'a', list[2], span * 2 from sales.t"), [format!("{long}|1|2|2 days")]);
    transfer(&from, &to, "tables: [sales.*], schema: copies").expect(0, &[]);
    assert_eq!(to.rows("select count(*) from copies.t"), ["1"]);

    let sqlite = Db::sqlite();
    transfer(&from, &sqlite, "").expect(1, &["would both become `t`"]);
    transfer(&from, &sqlite, "tables: [sales.t]").expect(1, &["table `sales.t`, row 1", long]);
}
