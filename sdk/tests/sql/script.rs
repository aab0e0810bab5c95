use penstock_sdk::sql::Dialect::{self, *};
use penstock_sdk::sql::{Effect, Parameters, Parsed, Script};
use proptest::prelude::*;

const DIALECTS: [Dialect; 7] = [Sqlite, Postgres, SqlServer, MySql, Oracle, Db2, Standard];

/// With `<n>` where the given parameter `n` goes.
fn shown(parsed: &Parsed) -> String {
    parsed.statement.render(|place| format!("<{}>", parsed.parameters[place]))
}

fn parse(sql: &str, dialect: Dialect, given: Parameters<'_>) -> Vec<String> {
    Script::parse(sql, dialect, given).unwrap().statements.iter().map(shown).collect()
}

fn refusal(sql: &str, dialect: Dialect, given: Parameters<'_>) -> String {
    Script::parse(sql, dialect, given).unwrap_err().to_string()
}

fn single(sql: &str, dialect: Dialect) -> Parsed {
    Script::parse(sql, dialect, Parameters::None).unwrap().into_single().unwrap()
}

#[test]
fn semicolons_within_a_statement_do_not_end_it() {
    for (dialect, statement) in [
        (Sqlite, "select 'a;''b', \"c;\", `d;`, [e;] /* ; */ -- ;\n from t"),
        (
            Sqlite,
            "create trigger g after insert on t begin update u set a = case when new.end then 1 end; select 2; end",
        ),
        (Sqlite, "create trigger g after insert on t begin insert into u (begin, end) values (1, 2); select 2; end"),
        (Sqlite, "select a,\ngo\nfrom t"),
        (Postgres, r"select E'\';', $$;$$, $é$ $$; $é$, a$b /* /* ; */ ; */ from t"),
        (Postgres, "create function f() returns int language sql begin atomic select 1; select 2; end"),
        (Postgres, "create rule r as on insert to t do (select 1; select 2)"),
        (
            MySql,
            "create procedure p() begin if a then select '\\';'; end if; case a when 1 then select 1; end case; end",
        ),
        (MySql, "/*!40101 set names utf8 */"),
        (MySql, "select 1--1"),
        (Oracle, "select q'[it's;]' from dual"),
    ] {
        let script = format!("\u{feff}-- first\n{statement};;\nselect 2 -- last");
        assert_eq!(parse(&script, dialect, Parameters::None), [statement, "select 2"]);
    }
}

#[test]
fn lines_of_go_end_batches() {
    let script = "select 1; select 'a\ngo\n'\r\n  Go -- next\r\nprint 2\ngo 2\ngoto x\nGO";
    assert_eq!(
        parse(script, SqlServer, Parameters::None),
        ["select 1; select 'a\ngo\n'", "print 2", "print 2", "goto x"]
    );
    assert_eq!(parse("select 1\ngo\nselect 2\ngo", Postgres, Parameters::None), ["select 1", "select 2"]);
    let block = "declare a int; begin a := 4\n/ 2; end;";
    assert_eq!(parse(&format!("{block}\n/\nselect 1"), Oracle, Parameters::None), [block, "select 1"]);
}

#[test]
fn repeats_are_limited() {
    let long = format!("print '{}'\ngo 1000", "a".repeat(100_000));
    for script in ["print 1\ngo 0", "print 1\ngo 100001", "print 1\ngo 99999999999999999999999", &long] {
        assert!(refusal(script, SqlServer, Parameters::None).contains("from 1 to 100000 times"));
    }
}

#[test]
fn question_marks_are_counted_across_statements() {
    let script = "select ?, '?', a ?? 'k' /* ? */; select ?";
    assert_eq!(parse(script, Postgres, Parameters::Positional(2)), ["select <0>, '?', a ? 'k'", "select <1>"]);
    assert_eq!(parse("select a ? 'k'", Postgres, Parameters::None), ["select a ? 'k'"]);
    assert!(refusal(script, Postgres, Parameters::Positional(3)).contains("2 `?` for 3 parameters"));
}

#[test]
fn only_the_given_names_are_parameters() {
    let given = Parameters::Named(&["id", "@Größe"]);
    assert_eq!(
        parse("select :ID, @id, @größe, a::id, @@id, ':id', @ids, :other", Postgres, given),
        ["select <0>, <0>, <1>, a::id, @@id, ':id', @ids, :other"]
    );
    assert_eq!(
        parse("exec @größe = [p] @id = @id while @id = 1 break", SqlServer, given),
        ["exec <1> = [p] @id = <0> while <0> = 1 break"]
    );
    assert!(refusal("select :id", Sqlite, given).contains("does not use the parameter `@Größe`"));
}

#[test]
fn what_is_never_closed_is_refused() {
    for sql in ["select 'a", "select \"a", "select /* a /* b */", "select $a$ b $$", "select E'a\\'"] {
        assert!(refusal(sql, Postgres, Parameters::None).contains("never closed"), "{sql}");
    }
}

#[test]
fn statements_that_commit_themselves_are_known() {
    for (dialect, sql, commits) in [
        (Sqlite, "PRAGMA main.journal_mode = wal", true),
        (Sqlite, "pragma user_version = 2", false),
        (Sqlite, "rollback transaction to savepoint a", false),
        (Postgres, "create unique index concurrently i on t (a)", true),
        (Postgres, "refresh materialized view concurrently v", false),
        (Postgres, "select concurrently from t", false),
        (Postgres, "start transaction", true),
        (SqlServer, "if db_id('d') is null create database d", true),
        (SqlServer, "begin tran; delete t; commit", false),
    ] {
        assert_eq!(single(sql, dialect).statement.effect() == Effect::CommitsItself, commits, "{sql}");
    }
    let is_open = |sql| Script::parse(sql, Sqlite, Parameters::None).unwrap().leaves_transaction_open;
    assert!(is_open("begin; commit; begin; delete from t") && !is_open("begin; delete from t; end"));
}

#[test]
fn a_query_changes_no_table() {
    assert!(single("(select 'insert') union select 2", Postgres).is_query);
    assert!(single(";with a as (select 1 b) select * from a", SqlServer).is_query);
    assert!(!single("with a as (delete from t returning *) select * from a", Postgres).is_query);
    assert!(!single("select * into u from t", SqlServer).is_query);
}

/// At these sizes, work that grew with the square of the input would not end.
#[test]
fn long_scripts_and_many_names_are_parsed() {
    let names: Vec<String> = (0..50_000).map(|index| format!("p{index}")).collect();
    let script: String = names.iter().map(|name| format!("values (:{name});\n")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    assert_eq!(parse(&script, Sqlite, Parameters::Named(&names))[49_999], "values (<49999>)");
    for piece in ["go ", "\ngo x", "/**/\n", "$a ", "("] {
        let script = format!("create function f {}", piece.repeat(50_000));
        assert_eq!(parse(&script, Postgres, Parameters::None).len(), 1);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_is_refused_or_cut_into_its_own_pieces(
        sql in r#"([;'"`\[\]()$?:@\\#é \n]|/\*|\*/|--|go|\ngo 2\n|q'|E'|end|begin|create trigger ){0,30}"#,
        dialect in prop::sample::select(&DIALECTS[..]),
    ) {
        for parsed in Script::parse(&sql, dialect, Parameters::None).map_or(Vec::new(), |script| script.statements) {
            prop_assert!(!shown(&parsed).is_empty() && sql[parsed.offset..].starts_with(&shown(&parsed)));
        }
    }

    #[test]
    fn nothing_in_a_string_is_taken_for_sql(texts in prop::collection::vec(r#"([;'"?$(]|:a|/\*|--|\ngo\n|\PC){0,9}"#, 1..5)) {
        for dialect in [Sqlite, Postgres, Db2] {
            let quoted = texts.iter().map(|text| format!("select '{}', ", text.replace('\'', "''")));
            let script: String = quoted.clone().map(|start| start + ":a;").collect();
            let expected: Vec<_> = quoted.map(|start| start + "<0>").collect();
            prop_assert_eq!(parse(&script, dialect, Parameters::Named(&["a"])), expected);
        }
    }
}
