//! Inferred members.

use super::{CACHES, Db, Folder, run, text_type};

fn create_dimension(db: &Db) {
    let key = match db.dialect() {
        "sqlite" => "integer primary key",
        "postgres" => "int generated always as identity primary key",
        _ => "int identity primary key",
    };
    let text = text_type(db, 6);
    db.run(&format!(
        "drop table if exists dim;
         create table dim (sk {key}, code {text} check (code <> 'bad'), name {text}, inferred smallint, lo date, hi date);
         create index coded on dim (code);
         insert into dim (code, name, inferred, lo, hi) values ('or', 'old', 0, '2020-01-01', '2024-01-01');
         insert into dim (code, name, inferred, lo, hi) values ('or', 'new', 0, '2024-01-01', null)"
    ));
}

fn flow(cache: &str, with: &str) -> String {
    format!(
        "read: {{use: flat-file-source, with: {{path: in.csv, columns: {{state: string, label: string, day: date}}}}}}
         find: {{use: lookup, from: read, on_error: redirect, on_truncation: redirect, with: {{connection: db, table: dim, \
            cache: {cache}, keys: {{state: code}}, range: {{column: day, from: lo, to: hi}}, on_no_match: keep, {with}}}}}
         save: {{use: flat-file-destination, from: find, with: {{path: out.csv}}}}
         reject: {{use: flat-file-destination, from: find.error, with: {{path: bad.csv}}}}"
    )
}

#[test]
fn a_missing_key_is_inserted_once_in_input_order() {
    let input = "state,label,day\n wa,first,2024-05-01\nOR,,2023-05-01\nWA,second,2024-05-01\n,none,2024-05-01\n\
                 é,third,2024-05-01\nor,,2019-01-01\nÉ,,2024-05-01\nca,,2024-05-01\nWa ,,1999-01-01\nor,,2024-01-01\n";
    let with = "add: [sk, name], ignore_case: true, trim: true, \
                infer: {values: {inferred: 1, lo: 1900-01-01, hi: 9999-12-31}, columns: {name: label}}";
    Db::each(|db| {
        for (cache, max_rows) in CACHES.into_iter().flat_map(|cache| [(cache, 1), (cache, 100)]) {
            create_dimension(db);
            let folder = Folder::new();
            // The second flow finds every key, and inserts nothing.
            for _ in 0..2 {
                run(db, folder.write("in.csv", input), max_rows, &[flow(cache, with)]).expect(0, &[]);
                let output = folder.read("out.csv");
                let added: Vec<_> = output.lines().skip(1).map(|line| line.splitn(4, ',').last().unwrap()).collect();
                assert_eq!(added.join(" "), "3,first 1,old 3,first , 4,third , 4,third 5, 3,first 2,new", "{cache}");
                assert_eq!(
                    db.rows("select sk, code, name, lo, hi from dim where inferred = 1 order by sk"),
                    ["3|wa|first", "4|é|third", "5|ca|NULL"].map(|row| format!("{row}|1900-01-01|9999-12-31"))
                );
            }
        }
    });
}

#[test]
fn a_refused_key_is_an_error_of_its_rows_alone() {
    let states = ["a", "bad", "b", "far too long", "bad", "c", "a"];
    let input = "state,label,day\n".to_owned() + &states.map(|state| format!("{state},x,2024-05-01\n")).concat();
    Db::each(|db| {
        for (cache, max_rows) in CACHES.into_iter().flat_map(|cache| [(cache, 2), (cache, 100)]) {
            create_dimension(db);
            let folder = Folder::new();
            run(db, folder.write("in.csv", &input), max_rows, &[flow(cache, "add: [code], infer: {}")]).expect(0, &[]);
            let cells = |file: &str, at: usize| {
                folder
                    .read(file)
                    .lines()
                    .skip(1)
                    .map(|line| line.split(',').nth(at).unwrap().to_owned())
                    .collect::<Vec<_>>()
            };
            assert_eq!(cells("out.csv", 3), ["a", "b", "c", "a"]);
            assert_eq!(cells("bad.csv", 0), ["bad", "far too long", "bad"]);
            assert_eq!(cells("bad.csv", 3), ["sql.refused", "convert.truncation", "sql.refused"]);
            assert_eq!(db.rows("select code from dim where sk > 2 order by sk"), ["a", "b", "c"]);
        }
    });
}

#[test]
fn two_lookups_of_one_flow_insert_a_key_once() {
    let input = "a,b\n".to_owned() + &(0..600).map(|row| format!("k{row},k{}\n", row + 10)).collect::<String>();
    let lookup = |from: &str, key: &str| {
        let with =
            format!("connection: db, table: dim, keys: {{{key}: code}}, add: {{{key}_sk: sk}}, on_duplicate: fail");
        format!("find_{key}: {{use: lookup, from: {from}, with: {{{with}, infer: {{}}}}}}\n")
    };
    let read = "read: {use: flat-file-source, with: {path: in.csv, columns: {a: string, b: string}}}\n";
    let flows = [[read, &lookup("read", "a"), &lookup("find_a", "b")].concat()];
    Db::each(|db| {
        create_dimension(db);
        run(db, Folder::new().write("in.csv", &input), 10, &flows).expect(0, &[]);
        assert_eq!(db.rows("select count(*), count(distinct code) from dim where sk > 2"), ["610|610"]);
    });
}

#[test]
fn a_flow_that_fails_leaves_no_member() {
    Db::each(|db| {
        create_dimension(db);
        let input = "state,label,day\nwa,x,2024-05-01\nca,x,2024-05-01\n,x,2024-05-01\n";
        let failing = flow("partial", "infer: {}").replace("keep", "fail").replace("on_error: redirect, ", "");
        run(db, Folder::new().write("in.csv", input), 1, &[failing]).expect(1, &["lookup.no_match"]);
        assert_eq!(db.rows("select count(*) from dim"), ["2"]);
    });
}
