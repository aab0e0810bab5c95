use penstock_testing::{FakeDatabase, Harness, harness};

use super::*;

fn lookup(allow_history: bool) -> Harness {
    let master = "id: int64 | code \n 1 | one \n 2 | twice \n 3 | twice \n NULL | nameless \n 4 | NULL";
    let history = "id: int64 | code \n 91 | old \n 92 | older \n 93 | older";
    harness!(IdLookup, {
        "connection": "crm", "table": "customers", "keys": ["code"], "id": "id",
        "allow_history": allow_history, "history_connection": "archive",
    })
    .database("crm", FakeDatabase::new().table("customers", master))
    .database("archive", FakeDatabase::new().table("customers", history).query("where code in", history))
}

#[test]
fn matches_decide_the_output() {
    lookup(true)
        .input("code \n one \n twice \n old \n older \n new \n NULL \n nameless")
        .run()
        .assert_output(
            "found",
            "code | id | matched_by
             one  | 1  | master
             old  | 91 | history",
        )
        .assert_output("add_to_master", "code | id \n old | 91")
        .assert_output(
            "duplicate",
            "code  | id   | matched_by
             twice | NULL | master_duplicate
             older | NULL | history_duplicate",
        )
        .assert_output(
            "no_match",
            "code | id   | matched_by
             new  | NULL | none
             NULL | NULL | null_key",
        )
        .assert_output("error", "code | error_code \n nameless | id.null");
}

#[test]
fn the_history_is_asked_once_for_a_buffer_and_never_for_null() {
    let asked = |lookup: Harness, input| {
        let ran = lookup.buffer_rows(100).input(input).run();
        ran.statements.iter().filter(|sql| sql.contains("WHERE")).cloned().collect::<Vec<_>>()
    };
    let queries = asked(lookup(true), "code \n old \n new \n old \n one \n NULL");
    assert_eq!(queries.len(), 1);
    assert_eq!(["old", "new", "one", "NULL"].map(|key| queries[0].matches(key).count()), [1, 1, 0, 0]);
    assert!(asked(lookup(true), "code \n one \n NULL").is_empty());
    assert!(asked(lookup(false), "code \n old").is_empty());
}

#[test]
fn history_needs_a_connection() {
    harness!(IdLookup, {"connection": "crm", "table": "t", "keys": ["code"], "id": "id", "allow_history": true})
        .database("crm", FakeDatabase::new().table("t", "id | code"))
        .input("code")
        .fails_with("needs a `history_connection`");
}
