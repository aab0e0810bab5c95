use penstock_expr::{assign, evaluate};

use crate::{World, column};

fn same_value(got: &str, want: &str, type_name: &str) -> bool {
    let trimmed = |number: &str| match number.contains('.') {
        true => number.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => number.to_owned(),
    };
    match type_name {
        "DT_NUMERIC" | "DT_DECIMAL" | "DT_CY" => trimmed(got) == trimmed(want),
        "DT_GUID" => got == want.trim_matches(['{', '}']).to_lowercase(),
        _ => got == want,
    }
}

/// The cases are model-labelled from Microsoft's documentation, not recorded from SSIS.
#[test]
fn documented_cases_give_their_results() {
    let differs = |line: &&str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let Ok(got) = evaluate(case["expr"].as_str().unwrap(), &World::default()) else { return case["error"] != true };
        let same = match (got.text(), case["value"].as_str()) {
            (Some(text), Some(want)) => same_value(&text, want, got.type_name()),
            (text, want) => text.as_deref() == want,
        };
        case["error"] == true || !same || case["type"].as_str().is_some_and(|name| name != got.type_name())
    };
    assert_eq!(include_str!("cases.jsonl").lines().filter(differs).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn rules_give_their_results() {
    let wrong = |line: &str| {
        let (text, want) = line.rsplit_once(" => ").unwrap();
        let got = match evaluate(text, &World::default()) {
            Ok(value) => format!("{} {}", value.type_name(), value.text().as_deref().unwrap_or("NULL")),
            Err(error) if want.strip_prefix("! ").is_some_and(|part| error.to_string().contains(part)) => want.into(),
            Err(error) => format!("! {error}"),
        };
        (got != want).then(|| format!("{line}, but got {got}"))
    };
    let rules = include_str!("rules.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    let wrong: Vec<_> = rules.filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn errors_point_at_their_place() {
    let world = World::default().column("qty", "int32", "1");
    for (text, offset) in
        [("\"é\" + qyt", 7), ("1 + \"a\"", 2), ("LEFT(\"a\", \"b\")", 10), ("\"a\\q\"", 2), ("qty / 0", 4)]
    {
        assert_eq!(world.refusal(text).offset, Some(offset), "{text}");
    }
    assert_eq!(world.refusal("qyt").help.as_deref(), Some("did you mean `qty`?"));
}

#[test]
fn only_errors_from_a_variables_value_depend_on_variables() {
    let world = World::default().var("n", "int32", "0").var("User::text", "string", "");
    let depends = |text| evaluate(text, &world).unwrap_err().depends_on_variables;
    for text in ["1 / @n", "(DT_I4)@[User::text]", "@n == 0 ? 1 / 0 : 1", "DATEPART(@[User::text], GETDATE())"] {
        assert!(depends(text), "{text}");
    }
    for text in ["@n / 0", "@n + 1 / 0", "@n + \"a\"", "@missing"] {
        assert!(!depends(text), "{text}");
    }
}

#[test]
fn assignment_casts_to_the_variables_type() {
    let world = World::default().var("i", "int64", "4").var("User::code", "string(3)", "");
    assert_eq!(assign("@i = @i + 1", &world), Ok(("i".into(), column("int64", "5"))));
    assert_eq!(assign("@i := \"7\"", &world), Ok(("i".into(), column("int64", "7"))));
    assert_eq!(assign("@[User::code] = 12", &world), Ok(("User::code".into(), column("string(3)", "12"))));
    for (text, part) in [
        ("@[User::code] = \"long\"", "at most 3 characters"),
        ("@i == 1", "an assignment is expected"),
        ("@i = @i = 1", "write =="),
        ("@j = 1", "no variable `j`"),
    ] {
        assert!(assign(text, &world).unwrap_err().to_string().contains(part), "{text}");
    }
}

#[test]
fn results_have_the_column_type_of_their_ssis_type() {
    for (text, data_type) in [
        ("(DT_CY)1", "decimal(19,4)"),
        ("(DT_DECIMAL,2)1", "decimal(29,2)"),
        ("(DT_STR,5,1252)1", "string(5)"),
        ("(DT_WSTR,5)1 + \"\"", "string"),
        ("(DT_DATE)1", "timestamp"),
        ("(DT_DBTIME2,3)1", "time"),
        ("(DT_DBTIMESTAMP2,6)1", "timestamp"),
        ("(DT_DBTIMESTAMP2,7)1", "timestamp(7)"),
        ("(DT_FILETIME)1", "timestamp(7)"),
        ("(DT_DBTIMESTAMPOFFSET,7)1", "timestamptz"),
        ("NULL(DT_DBTIMESTAMPOFFSET,7)", "timestamptz"),
    ] {
        assert_eq!(evaluate(text, &World::default()).unwrap().column().data_type().to_string(), data_type, "{text}");
    }
}
