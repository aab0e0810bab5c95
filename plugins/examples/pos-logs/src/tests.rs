use penstock_testing::{Harness, harness};

use crate::source::PosLogSource;
use crate::split::PosSplit;

const INI: &str = "[01]\nFilename=Item\nDelimiterCharacter=;\nOutputFields=%store,%line,%tran,%datetime,1-1,2-1";
const RECORDS: &str = "
    type | line: int64 | transaction: int64 | field_1 | field_2 | field_3
    00   | 1           | 1                  | 0003    | 0117    | 2402260915
    02   | 1           | 1                  | offer   | NULL    | NULL
    01   | 1           | 1                  | a;b     | NULL    | NULL
    00   | 2           | 2                  | 0003    | 0118    | 2402260916
    01   | 2           | 2                  | c       | NULL    | NULL
    01   | 3           | 3                  | d       | NULL    | NULL";

fn split(ini: impl AsRef<[u8]>) -> Harness {
    harness!(PosSplit, {"store": 42, "ini": "a.ini", "text_column": "text"}).file("a.ini", ini).input(RECORDS)
}

#[test]
fn records_are_unpacked_by_their_templates() {
    harness!(PosLogSource, {"path": "a.tlog", "templates": {"02": ["H2", "H3", "H*"], "99-Data": ["H2", "A4"]}})
        .file("a.tlog", b"\x02\x12\x34\x5f,\x99a \0 \r\n\x77\x01\n\x02")
        .run()
        .assert_rows(
            "type | line | field_0 | field_1 | field_2
             02   | 1    | 02      | 123     | 5f
             99   | 1    | 99      | a       | NULL
             02   | 3    | 02      | ''      | ''",
        )
        .assert_output("error", "error_line | error_raw | error_code \n 2 | 7701 | pos.unknown_type");
}

#[test]
fn a_type_has_one_template() {
    harness!(PosLogSource, {"path": "a", "templates": {"99-Data": ["H2"], "99-Note": ["H2"]}})
        .fails_with("type 99 has a template already");
}

#[test]
fn a_row_takes_fields_from_its_own_transaction_alone() {
    split(INI)
        .run()
        .assert_output(
            "Item",
            r#"store | tran | datetime            | 1-1 | 2-1   | text
               42    | 0117 | 2024-02-26 09:15:00 | a;b | offer | 42;1;0117;2024-02-26 09:15:00;"a;b";offer
               42    | 0118 | 2024-02-26 09:16:00 | c   | NULL  | 42;2;0118;2024-02-26 09:16:00;c;"#,
        )
        .assert_output("default", "type \n 00 \n 02 \n 00")
        .assert_output("error", "field_1 | error_code \n d | pos.no_header");
}

#[test]
fn ignoring_a_missing_header_gives_null() {
    split(INI).ignoring_errors().run().assert_output("Item", "1-1 | tran \n a;b | 0117 \n c | 0118 \n d | NULL");
}

#[test]
fn no_damage_to_an_ini_file_causes_a_panic() {
    for at in 0..INI.len() {
        for damage in ["", "\"", "'", "[", "]", "=", " ;", "-", "\n", "é"] {
            let damaged = format!("{}{damage}{}", &INI[..at], &INI[at + 1..]);
            let layouts = crate::layout::parse(damaged.as_bytes());
            assert!(layouts.map_or_else(|error| error.code() == "pos.ini", |layouts| layouts.len() == 1), "{damaged}");
        }
    }
}
