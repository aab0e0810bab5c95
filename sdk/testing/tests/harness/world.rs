//! The host's services.

use std::cell::Cell;
use std::io::{Read, Write};

use penstock_sdk::prelude::*;
use penstock_sdk::sql::{self, Effect, Query, Statement, TableName};
use penstock_sdk::{Answer, IfExists, InputFile, Message, OutputFile, TimeSpan};
use penstock_testing::{FakeDatabase, Harness, harness};

thread_local! {
    static WORK: Cell<fn(&Host) -> Result<()>> = const { Cell::new(|_| Ok(())) };
}

struct Errand;

impl Task for Errand {
    named!("test/errand");

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        assert_eq!(plan.host().make_folder("early").unwrap_err().code(), "plugin.contract");
        Ok(Self)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        WORK.get()(host)
    }
}

fn errand(work: fn(&Host) -> Result<()>) -> Harness {
    WORK.set(work);
    harness!(Errand)
}

#[test]
fn variables_keep_their_types() {
    let copy = errand(|host| {
        host.set_variable("User::n", host.variable("limit")?)?;
        host.set_rowset_variable("copy", host.rowset_variable("rows")?)?;
        assert_eq!(host.set_variable_text("limit", "1").unwrap_err().code(), "variable.value");
        assert_eq!(host.variable("missing").unwrap_err().code(), "variable.unknown");
        host.set_variable_text("n", "many")
    });
    (copy.variable("$Package::limit: int8", "7").variable("n: decimal(3,1)", "NULL"))
        .rowset("rows", "a: date \n 2024-02-29")
        .rowset("copy", "")
        .fails_with("`n` cannot be many")
        .assert_variable("n", "7.0")
        .assert_rowset("copy", "a: date \n 2024-02-29");
}

#[test]
fn files_are_found_moved_and_removed() {
    let tidy = errand(|host| {
        assert_eq!(host.find_files("in/*.csv")?, ["in/a.csv", "in/b.csv"]);
        assert_eq!(Vec::from_iter(host.list_folder("in/")?.iter().map(|it| it.is_folder)), [false, false, true]);
        assert!(host.remove_file("in/old").is_err() && host.open_file("in/c.csv").is_err_and(|it| it.is_not_found()));
        assert_eq!(host.copy_file("in/a.csv", "in/b.csv", IfExists::Fail).unwrap_err().code(), "file.exists");
        host.move_file("./in/a.csv", "lake://a.csv", IfExists::Fail)?;
        host.remove_file("in/old/c.csv").and_then(|()| host.remove_file("in/old"))?;
        assert_eq!(host.inspect_file("in/old")?, None);
        Ok(())
    });
    let ran = tidy.file("in/b.csv", "b").file("in/a.csv", "a").file("in/old/c.csv", "c").run();
    assert_eq!(Vec::from_iter(ran.assert_file("lake://a.csv", "a").files.keys()), ["in/b.csv", "lake://a.csv"]);
}

#[test]
fn requests_and_events_are_recorded() {
    let fetch = |host: &Host| {
        let answer = host.http(Message::new("GET", "https://example.com/rate", Vec::new(), ""))?;
        host.progress("rates", 1, None);
        host.raise("test/Fetched", "done", vec![("rate".into(), String::from_utf8(answer.body.into())?)])
    };
    let ran = errand(fetch).http(|_| Ok(Answer::new(200, Vec::new(), "1.08"))).run();
    ran.assert_events("event | done | rate \n OnProgress | 1 | NULL \n test/Fetched | NULL | 1.08");
    assert_eq!(ran.messages[0].target, "https://example.com/rate");
    errand(fetch).fails_with("nothing answers GET https://example.com/rate");
    let ran = errand(fetch).http(|_| Err(Error::new("http.timeout", "too slow"))).fails_with("too slow");
    assert_eq!(ran.errors()[0].code(), "http.timeout");
}

fn shop() -> FakeDatabase {
    FakeDatabase::new().table("items", "id: int32 | name \n 1 | tea \n 2 | NULL").answer(
        "where id",
        |given| match given {
            [Value::Int(1)] => Ok("name \n tea".into()),
            _ => Err(Error::new(sql::REFUSED, "not that one")),
        },
    )
}

fn load_item(host: &Host) -> Result<()> {
    let shop = host.database("shop")?;
    let table = shop.table(&TableName::from_parts(["Items"]))?;
    shop.load(&table.name, &["id".into()], &Buffer::new(1, vec![Column::from_values(DataType::Int64, [3])?]))
}

#[test]
fn a_database_answers_and_takes_loads() {
    let work = errand(|host| {
        let shop = host.database("shop")?;
        let all = Query::new(Statement::new(Effect::Reads, "SELECT \"name\", id\n FROM \"items\"")).buffers(1, 100);
        let mut all = shop.query(&all.columns(&[Field::new("id", DataType::STRING)]))?;
        let one = Query::new(Statement::new(Effect::Reads, "SELECT name FROM items WHERE id = ").parameter());
        let with = |id: i32| one.clone().parameters(vec![Column::from_vec(DataType::Int32, vec![id])]);
        assert_eq!(shop.query(&with(1))?.fetch_all()?.columns()[0].value(0), "tea".into());
        assert!(shop.query(&with(2)).is_err_and(|error| error.code() == sql::REFUSED));
        assert_eq!(Vec::from_iter(all.fetch_all()?.columns()[0].texts().iter()), ["1", "2"]);
        load_item(host)
    });
    let ran = work.database("shop", shop()).run();
    ran.assert_table("shop", "items", "id | name \n 1 | tea \n 2 | NULL \n 3 | NULL");
    assert_eq!(ran.statements[2], "SELECT name FROM items WHERE id = 2");
}

#[test]
fn a_failure_leaves_a_database_as_it_was() {
    let work = errand(|host| {
        load_item(host)?;
        host.database("shop")?.query(&Query::new(Statement::new(Effect::Reads, "SELECT 1"))).map(drop)
    });
    work.database("shop", shop()).fails_with("no answer to: SELECT 1").assert_table("shop", "items", "id \n 1 \n 2");
    errand(load_item).fails_with("connection.unknown");
}

#[properties]
struct Naps {
    naps: Vec<Option<TimeSpan>>,
}

#[properties]
struct Nap {
    nap: TimeSpan,
}

impl Task for Naps {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("test/naps", "").version(2)
    }

    fn older_versions() -> Vec<OlderVersion<Self>> {
        vec![OlderVersion::new(1, |Nap { nap }| Ok(Self { naps: vec![Some(nap)] }))]
    }

    fn validate(properties: Self, _: &mut Plan) -> Result<Self> {
        Ok(properties)
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        self.naps.iter().flatten().try_for_each(|nap| host.sleep(nap.0))?;
        host.inform(Value::from(host.now()?).to_string());
        Ok(())
    }
}

#[test]
fn times_are_read_as_in_a_package_and_sleeping_moves_the_clock() {
    harness!(Naps, {"naps": ["1h 30m", null, 1.5]}).run().assert_events("message \n 2024-02-29 13:30:01.5");
    harness!(Naps, {"nap": 5})
        .version(1)
        .now("2020-01-01 00:00:00")
        .run()
        .assert_events("message \n 2020-01-01 00:00:05");
    harness!(Naps, {"nap": 5}).fails_with("unknown field `nap`");
}

struct Shelf(Map<Vec<u8>>);

impl Connection for Shelf {
    named!("test/shelf");

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        plan.offers_files(false);
        Ok(Self(Map::new()))
    }

    fn download(&mut self, path: &str, target: &mut OutputFile) -> Result<()> {
        Ok(target.write_all(self.0.get(path).ok_or_else(|| Error::not_found(path))?)?)
    }

    fn upload(&mut self, source: &mut InputFile, path: &str) -> Result<()> {
        Ok(source.read_to_end(self.0.entry(path.into()).or_default()).map(drop)?)
    }
}

#[test]
fn a_connection_transfers_files() {
    let shelf = harness!(Shelf).open();
    shelf.upload("a.txt", "text").unwrap();
    assert!(shelf.download("b.txt").unwrap_err().is_not_found());
    assert_eq!(shelf.download("a.txt").unwrap(), b"text");
    assert!(shelf.database().is_err_and(|error| error.code() == "connection.kind"));
}
