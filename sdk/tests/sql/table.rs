use penstock_sdk::columns::DataType;
use penstock_sdk::sql::{NOT_FOUND, SqlColumn, Table, TableName};
use proptest::prelude::*;

#[test]
fn names_are_read_with_any_quotes() {
    for (text, parts) in [
        ("sales", &["sales"][..]),
        (" dbo . Order Details ", &["dbo", "Order Details"]),
        ("[a.b]]].\"c\"\"\".`d`", &["a.b]", "c\"", "d"]),
    ] {
        assert_eq!(TableName::try_from(text.to_owned()).unwrap().parts(), parts);
    }
    for text in ["", "a.", "a..b", "[a", "\"a\"b", "\"\"", "a\0"] {
        assert!(TableName::try_from(text.to_owned()).unwrap_err().contains("is no table name"), "{text}");
    }
}

#[test]
fn a_column_is_found_exactly_or_as_the_only_one_in_another_case() {
    let columns = ["id", "ID", "Größe"].map(|name| SqlColumn::new(name, DataType::Int64, "int"));
    let table = Table::new(TableName::from_parts(["t"]), false, columns.into());
    assert_eq!(table.column("ID").unwrap().name, "ID");
    assert_eq!(table.column("GRÖßE").unwrap().name, "Größe");
    assert_eq!(table.column("Id").unwrap_err().code(), NOT_FOUND);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_name_reads_back_as_it_is_shown(parts in prop::collection::vec(r#"([.\[\]"` \n]|\PC){1,6}"#, 1..4)) {
        let name = TableName::from_parts(parts);
        prop_assert_eq!(TableName::try_from(name.to_string()), Ok(name));
    }

    #[test]
    fn any_text_is_a_name_or_an_error(text in r#"[.\[\]"` aé]{0,10}"#) {
        if let Ok(name) = TableName::try_from(text) {
            prop_assert!(name.parts().iter().all(|part| !part.is_empty()));
        }
    }
}
