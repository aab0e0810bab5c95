//! Values on their way in and out.

use super::{assert_rejects, extract, flow, folder_with, load, run};
use crate::databases::servers::Db;

const NATIVE: &str = r#"
    create type mood as enum ('sad', 'ok');
    create domain short as varchar(3);
    create domain shorter as short check (value <> 'no');
    create table source (
        a bool, b int2, c int4, d int8, e float4, f float8, g numeric(38,3), h numeric(9,9), i numeric, j date, k time,
        l timestamp, m timestamptz, n uuid, o bytea, p text, q char(3), r shorter, s mood, u json, v jsonb, w oid
    );
    insert into source values
        (true, -32768, -2147483648, -9223372036854775808, '-inf', 'NaN', -99999999999999999999999999999999999.999,
         -0.000000001, 1e27, '0001-01-01', '00:00', '0001-01-01', '1999-12-31 23:59:59.999999+05',
         '00112233-4455-6677-8899-aabbccddeeff', '\x005c0aff', e'tab\t\\N\r\n\\. é😀', 'a', 'é😀x', 'ok', '{"a": 1 }', '[1]', 4294967295),
        (false, 32767, 2147483647, 9223372036854775807, 0.1, 5e-324, 10000, 0, -0.0000000001, '9999-12-31',
         '23:59:59.999999', '9999-12-31 23:59:59.999999', '2000-01-01Z', null, '', '', null, '', 'sad', '""', 'null', 0);
    insert into source default values;"#;

const FOREIGN: &str = r#"
    alter table source add x int[] default '{1,NULL}', add y interval default '1 mon -3 days 0.000001 s',
        add z inet default '192.0.2.1', add tags text[] default '{"a\\b",""}', add span tstzrange default '[2020-01-01Z,)';"#;

#[test]
fn every_type_survives_each_way_in_and_out() {
    for (more, target, filter) in [
        ("", "copy", ""),
        (FOREIGN, "copy", ""),
        (FOREIGN, "copy_view", " where ? is null"),
        ("", "copy_view", " where ? is null"),
    ] {
        let db = Db::postgres();
        db.run(&format!("{NATIVE}{more} create table copy (like source); create view copy_view as table copy"));
        let parameters = if filter.is_empty() { "" } else { ", parameters: [{type: string}]" };
        let read = format!(
            "read: {{use: sql-source, with: {{connection: db, sql: 'select * from source{filter}'{parameters}}}}}"
        );
        let save = format!("save: {{use: sql-destination, from: read, with: {{connection: db, table: {target}}}}}");
        let connection = db.connection().replace("\"}}", "?options=-ctimezone%3DAsia/Kathmandu\"}}");
        run(&folder_with(&connection, &flow(&[&read, &save]))).expect(0, &[]);
        let rows = |table| db.rows(&format!("update {table} set i = trim_scale(i); select * from {table} order by a"));
        assert_eq!(rows("copy"), rows("source"), "into {target}");
    }
}

#[test]
fn a_value_that_no_type_holds_is_an_error_of_its_row() {
    let db = Db::postgres();
    db.run(
        "create table t (id int, n numeric, d date, at timestamptz, t time);
         insert into t values (1, 1.5, '2024-02-29', '2024-02-29 01:00Z', '01:00'), (2, null, null, null, null);
         insert into t (id, n) values (3, 'NaN'), (4, 1e30), (5, 1e-11);
         insert into t (id, d) values (6, 'infinity'), (7, '10000-01-01'), (8, '0044-03-15 BC');
         insert into t (id, at) values (9, '-infinity'), (10, '294276-12-31 23:59:59Z');
         insert into t (id, t) values (11, '24:00')",
    );
    let read = "read: {use: sql-source, with: {connection: db, table: t}, on_error: redirect, on_truncation: redirect}";
    let save = "save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}";
    let rejects = "rejects: {use: flat-file-destination, from: read.error, with: {path: rejects.csv, header: false}}";
    let folder = folder_with(&db.connection(), &flow(&[read, save, rejects]));
    run(&folder).expect(0, &[]);
    assert!(folder.read("out.csv").starts_with("1,1.5000000000,2024-02-29,2024-02-29 01:00:00"));
    assert_eq!((folder.read("out.csv").lines().count(), folder.read("rejects.csv").lines().count()), (2, 9));

    let as_text = extract(
        &db,
        "sql: 'select n, d, at, t from t where id > 2', columns: {n: string, d: string, at: string, t: string}",
    );
    let by_psql = db.rows("select n, d, at, t from t where id > 2").join("\n").replace("NULL", "").replace('|', ",");
    assert_eq!(as_text.trim_end(), by_psql);
}

#[test]
fn the_server_gets_no_value_that_it_would_round_or_cut() {
    let db = Db::postgres();
    db.run(
        "create domain code as varchar(2);
         create table t (id int, n numeric(5,2), wide numeric(50,1), s code, at timestamp(0), t time, free numeric)",
    );
    let rows = "1,1.23,1e45,ab,2024-01-01 00:00:01,00:00:00.000001,1e-50\n2,1.234,,,,,\n3,,0.25,,,,\n4,,,\"ab \",,,\n\
                5,,,,2024-01-01 00:00:00.5,,\n6,,,,,00:00:00.0000001,\n7,,,\0,,,\n8,,,,,,one\n";
    let columns = "id: int32, n: 'decimal(9,3)', wide: string, s: string, at: timestamp, t: time, free: string";
    let rejects = load(&db.connection(), columns, rows);
    let expected = [
        ("2,", ",n,"),
        ("3,", ",wide,"),
        ("4,", ",s,"),
        ("5,", ",at,"),
        ("6,", ",t,"),
        ("7,", "0x00"),
        ("8,", ",free,"),
    ];
    assert_rejects(&rejects, &expected);
    assert_eq!(db.rows("select id, wide = 1e45, t, free = 1e-50 from t"), ["1|t|00:00:00.000001|t"]);
}

#[test]
fn each_kind_of_refusal_blames_its_row() {
    let rows = "1,1,a,{}\n1,1,a,{}\n2,9,a,{}\n3,1,,{}\n-4,1,a,{}\n5,1,veto,{}\n6,1,a,{\n7,1,a,{}\n";
    let expected = [
        ("1,", "already exists"),
        ("2,", "not present"),
        ("3,", ",name,"),
        ("-4,", "check constraint"),
        ("5,", "vetoed"),
        ("6,", "22P02"),
    ];
    // By binary COPY, by text COPY and by INSERT.
    for (extra, kind) in [("jsonb", "table"), ("int[]", "table"), ("jsonb", "view")] {
        let db = Db::postgres();
        db.run(&format!(
            "create table parent (id int primary key); insert into parent values (1);
             create table t (id int primary key check (id > 0), parent int references parent, name text not null, extra {extra});
             create function veto() returns trigger language plpgsql as $$ begin raise 'vetoed'; end $$;
             create trigger veto before insert on t for each row when (new.name = 'veto') execute function veto()"
        ));
        if kind == "view" {
            db.run("alter table t rename to base; create view t as table base");
        }
        assert_rejects(
            &load(&db.connection(), "id: int32, parent: int32, name: string, extra: string", rows),
            &expected,
        );
        assert_eq!(db.rows("select id from t order by 1"), ["1", "7"]);
    }
}

#[test]
fn row_level_security_and_partitions_refuse_rows() {
    let db = Db::postgres();
    db.run(
        "create table t (id int) partition by range (id); create table low partition of t for values from (0) to (10);
         create role tenant login; grant insert on t to tenant;
         alter table t enable row level security; create policy odd on t with check (id % 2 = 1)",
    );
    assert_rejects(&load(&db.connection(), "id: int32", "2\n11\n"), &[("11,", "no partition")]);
    let tenant = db.connection().replace("penstock@", "tenant@");
    assert_rejects(&load(&tenant, "id: int32", "3\n4\n5\n"), &[("4,", "row-level security")]);
    assert_eq!(db.rows("select id from t order by 1"), ["2", "3", "5"]);
}

#[test]
fn parameters_go_where_literals_could() {
    let db = Db::postgres();
    for (sql, parameter, expected) in [
        ("date '2024-03-01' - ?::date", "value: 2024-02-01", "29"),
        ("'{1,2}'::int[] @> ?", "value: '{2}'", "true"),
        ("concat('<', ?, '>')", "value: \"it's\"", "<it's>"),
        ("left('abc', ?)", "value: 2, type: int64", "ab"),
        ("? * 2000000000", "value: 2, type: int64", "4000000000"),
        ("round(?, 1)::text", "value: 1.25, type: float64", "1.3"),
        ("coalesce(?, date '2024-01-01')", "type: int32", "2024-01-01"),
        ("length(?)", "value: 00ff, type: binary", "2"),
    ] {
        assert_eq!(
            extract(&db, &format!("sql: \"select {sql} as v\", parameters: [{{{parameter}}}]")).trim_end(),
            expected
        );
    }
    let task = "use: execute-sql\nwith: {connection: db, sql: 'select ?', \
                parameters: [{value: '2024-01-01 00:00:00.0000001', type: 'timestamp(7)'}]}";
    run(&folder_with(&db.connection(), task)).expect(1, &["would round"]);
}

#[test]
fn a_procedure_gives_output_parameters() {
    let db = Db::postgres();
    db.run(
        "create table t (n int, word text);
         create procedure twice(inout n int, out word text) language plpgsql as $$ begin n := n * 2; word := 'done'; end $$",
    );
    let call = "use: execute-sql\nwith: {connection: db, sql: 'call twice(?, ?)', \
                parameters: [{variable: n, direction: input_output}, {variable: word, direction: output}]}";
    let folder = folder_with(&db.connection(), call);
    folder.write(
        "package.yaml",
        folder.read("package.yaml") + "variables: {n: {type: int64, value: 21}, word: {type: string}}",
    );
    folder.penstock(&["run", "package.yaml", "--report", "report.json"]).expect(0, &[]);
    let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(report["variables"], serde_json::json!({"n": "42", "word": "done"}));
}

#[test]
fn names_are_found_by_case_and_schema() {
    let db = Db::postgres();
    db.run(
        r#"create schema "My.Schema"; create table "My.Schema"."a""B" as select 1 n;
           create table "Twin" as select 2 n; create table twin as select 3 n"#,
    );
    for (table, expected) in [("'[my.schema].[A\"b]'", "1\n"), ("Twin", "2\n"), ("public.twin", "3\n")] {
        assert_eq!(extract(&db, &format!("table: {table}")), expected);
    }
}
