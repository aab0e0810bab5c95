//! The `xmla` task and destination against a mock that checks the shape of each request.

use crate::folder::{Folder, Ran};
use crate::server::Server;

struct Cube {
    folder: Folder,
    server: Server,
}

impl Cube {
    fn start() -> Self {
        let folder = Folder::new();
        folder.write("server.log", "");
        Self { server: Server::python("xmla_server.py", &[folder.path("server.log").to_str().unwrap()]), folder }
    }

    /// Runs a package whose text goes on from `tasks:`.
    fn run_at(&self, path: &str, password: &str, tasks: &str) -> Ran {
        let package = format!(
            "penstock: 1
variables: {{rows: {{type: rowset}}, name: {{type: string}}, day: {{type: timestamp}}, amount: {{type: 'decimal(9,2)'}}, seen: {{type: string}}}}
connections:
  olap: {{use: http, with: {{url: 'http://127.0.0.1:{}{path}', user: etl, password: {password}}}}}
tasks:
{tasks}",
            self.server.port
        );
        self.folder.write("server.log", "").write("package.yaml", package);
        self.folder.penstock(&["run", "package.yaml", "--report", "report.json"])
    }

    fn run(&self, tasks: &str) -> Ran {
        self.run_at("/olap/msmdpump.dll", "secret", tasks)
    }

    fn task(&self, with: &str) -> Ran {
        self.run(&task(with))
    }

    /// Pushes the rows of a CSV file. `more` goes after the destination's properties.
    fn push(&self, columns: &str, csv: &str, with: &str, more: &str) -> Ran {
        self.folder.write("in.csv", csv);
        self.run(&format!(
            "  load:
    flow:
      read: {{use: flat-file-source, with: {{path: in.csv, columns: {{{columns}}}}}}}
      push:
        use: xmla-destination
        from: read
        with: {{connection: olap, database: DW, {with}}}
{more}"
        ))
    }

    fn log(&self) -> Vec<String> {
        self.folder.read("server.log").lines().map(Into::into).collect()
    }

    fn variable(&self, name: &str) -> String {
        let report: serde_json::Value = serde_json::from_str(&self.folder.read("report.json")).unwrap();
        report["variables"][name].as_str().unwrap().into()
    }
}

fn task(with: &str) -> String {
    format!("  ask: {{use: xmla, with: {{connection: olap, {with}}}}}\n")
}

#[test]
fn commands_run_from_text_and_files() {
    let cube = Cube::start();
    cube.task(r#"operation: execute, command: '{"refresh": {"objects": [{"database": "A & <B>"}]}}'"#).expect(0, &[]);
    assert_eq!(cube.log(), [r#"Statement {"refresh": {"objects": [{"database": "A & <B>"}]}}"#]);

    let command = "\u{feff}<?xml version='1.0' encoding='utf-16'?>\r\n<!-- saved by a Windows tool -->\r\n\
        <Delete xmlns='http://schemas.microsoft.com/analysisservices/2003/engine'><Object><DatabaseID>Öl</DatabaseID></Object></Delete>";
    cube.folder.write("drop.xmla", command.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    cube.task("operation: execute, file: drop.xmla").expect(0, &[]);
    assert_eq!(cube.log(), ["Delete Öl"]);

    cube.task("operation: execute, command: '<Delete/></Command><Command><Delete/>'")
        .expect(1, &["not one XML element"]);
    cube.task("operation: execute, command: '<Execute/>'").expect(1, &["wrapped in <Execute>"]);
    assert!(cube.log().is_empty());
}

#[test]
fn objects_are_processed_in_one_batch() {
    let cube = Cube::start();
    cube.task(
        "operation: process, database: 'R&D', type: full, max_parallel: 4, affected_objects: true,
          key_errors: {limit: -1, action: discard_record, not_found: ignore_error},
          objects: [{dimension: '<Customer>', type: update}, {cube: Sales}, {cube: Sales, measure_group: Orders, type: data},
            {cube: Sales, measure_group: Orders, partition: 2024, type: clear_indexes},
            {database: Lab, mining_structure: Churn}, {mining_structure: Churn, mining_model: Tree}]",
    )
    .expect(0, &[]);
    let expected = [
        "Batch Transaction=true ProcessAffectedObjects=true",
        "KeyErrorLimit=-1 KeyErrorAction=DiscardRecord KeyNotFound=IgnoreError",
        "Parallel 4",
        "ProcessUpdate R&D/<Customer>",
        "ProcessFull R&D/Sales",
        "ProcessData R&D/Sales/Orders",
        "ProcessClearIndexes R&D/Sales/Orders/2024",
        "ProcessFull Lab/Churn",
        "ProcessFull R&D/Churn/Tree",
    ];
    assert_eq!(cube.log(), expected);
    cube.task("operation: process, database: DW, transaction: false").expect(0, &[]);
    assert_eq!(cube.log(), ["Batch Transaction=false ProcessAffectedObjects=false", "ProcessDefault DW"]);
}

#[test]
fn every_form_of_error_fails_the_task_with_the_message() {
    let cube = Cube::start();
    cube.task("operation: process, database: missing")
        .expect(1, &["xmla.server", "'missing' does not exist", "3238002695"]);
    cube.task("operation: execute, command: mock fault").expect(1, &["`olap` reports", "The syntax for 'fault'"]);
    cube.task("operation: execute, command: mock cut").expect(1, &["not whole XML"]);
    cube.task("operation: execute, command: mock warning").expect(0, &["warn", "completed with 2 problems"]);
    for (query, message) in
        [("late error", "Out of memory."), ("cell error", "Type mismatch."), ("nested", "FLATTENED")]
    {
        cube.task(&format!("operation: query, command: select {query}, variable: rows")).expect(1, &[message]);
    }
    let any = task("operation: process, database: DW");
    cube.run_at("/olap/msmdpump.dll", "wrong", &any).expect(1, &["HTTP 401", "login"]);
    cube.run_at("/", "secret", &any).expect(1, &["not an XMLA response", "msmdpump.dll"]);
}

#[test]
fn a_partition_is_cloned() {
    let cube = Cube::start();
    let clone = |from: &str, copy: &str| {
        let object = format!("{{cube: Sales, measure_group: Orders, partition: {from}}}");
        cube.task(&format!("operation: clone_partition, database: DW, object: {object}, copy: {{{copy}}}"))
    };
    let copy = "name: Sales 2024, id: 2024, query: 'select * from sales where y > 2023 & 1 < 2', slice: '[Date].[Year].&[2024]'";
    clone("2023", copy).expect(0, &[]);
    let created = "Create in DW/Sales/Orders: ID=2024 Name=Sales 2024 StorageMode=Molap AggregationDesignID=A & B \
                   Slice=[Date].[Year].&[2024] DataSourceID=DW QueryDefinition=select * from sales where y > 2023 & 1 < 2";
    assert_eq!(cube.log(), [created]);
    clone("2023", copy).expect(1, &["already exists"]);
    clone("2023", &format!("{copy}, if_exists: keep")).expect(0, &[]);
    assert!(cube.log().is_empty());
    clone("2023", &format!("{copy}, if_exists: replace")).expect(0, &[]);
    assert_eq!(cube.log(), [created]);

    clone("2023", "name: Late, query: select 1, data_source: Other, if_exists: keep").expect(0, &[]);
    let unsliced =
        "ID=Late Name=Late StorageMode=Molap AggregationDesignID=A & B DataSourceID=Other QueryDefinition=select 1";
    assert_eq!(cube.log(), [format!("Create in DW/Sales/Orders: {unsliced}")]);
    clone("1999", copy).expect(1, &["no partition DW/Sales/Orders/1999"]);
    clone("2023", "name: 2023, if_exists: replace").expect(1, &["the ID of the original"]);
}

#[test]
fn a_query_fills_variables() {
    let cube = Cube::start();
    let ask = task(
        "operation: query, database: Lab, command: select where a < @who, variable: rows,
          parameters: {who: \"O'Neil</Value>\", '@since': {value: 2024-02-29, type: date}},
          first_row: {name: '[Name]', day: day, amount: Amount}",
    );
    let each = "  each:
    after: [ask]
    variables: {error: {type: float64}, sum: {type: 'decimal(9,1)'}}
    foreach: {use: rowset, with: {variable: rows}, into: {error: Error, sum: Amount}}
    tasks:
      note: {use: expression, with: {set: '@seen = @seen + (@error < 0 ? \"low \" : \"high \") + (DT_WSTR, 9)@sum + \";\"'}}";
    cube.run(&(ask + each)).expect(0, &[]);
    let sent = "Statement select where a < @who Catalog=Lab Format=Tabular Content=SchemaData \
                who:xsd:string=\"O'Neil</Value>\" since:xsd:dateTime='2024-02-29T00:00:00'";
    assert_eq!(cube.log(), [sent]);
    let values = ["name", "day", "amount", "seen"].map(|name| cube.variable(name));
    assert_eq!(values, ["Ann & Bo", "2024-02-29 13:05:00", "7.00", "high 7.0;low 2.5;"]);
    cube.task("operation: query, command: select nothing, variable: rows").expect(0, &[]);
    cube.task("operation: query, command: select nothing, first_row: {name: Day}").expect(1, &["no rows"]);
    cube.task("operation: query, command: select, first_row: {name: Nom}")
        .expect(1, &["no column `Nom`", "[Name], Error"]);
}

#[test]
fn rows_are_pushed_typed_and_escaped() {
    let cube = Cube::start();
    cube.push(
        "Order Day: date, at: timestamptz, who: string, total: 'decimal(9,2)', rate: float64, open: bool, raw: binary, unused: int32",
        "Order Day,at,who,total,rate,open,raw,unused\n2024-02-29,2024-02-29 13:05:00.5+01:00,\"<a> & \r\nb\",1.5,-inf,true,00ff,1\n,,\"\",,,,,2\n",
        "object: {cube: Sales, measure_group: Orders, partition: 2024}, measures: {Total: total, Rate: rate},
          dimensions: {Date: {Day: Order Day}, 'R&D': {Key: {keys: [who, at, open, raw]}}}",
        "",
    )
    .expect(0, &[]);
    let expected = [
        "BeginSession",
        "BeginTransaction",
        "packet last=true",
        "ProcessAdd DW/Sales/Orders/2024",
        "bind MeasureID=Total Source=total",
        "bind MeasureID=Rate Source=rate",
        "bind CubeDimensionID=Date AttributeID=Day KeyColumns=_3",
        "bind CubeDimensionID=R&D AttributeID=Key KeyColumns=who,at,open,raw",
        "columns total:decimal rate:double _3:dateTime who:string at:dateTime open:boolean raw:base64Binary",
        r#"{"total": "1.50", "rate": "-INF", "_3": "2024-02-29T00:00:00", "who": "<a> & \r\nb", "at": "2024-02-29T12:05:00.5", "open": "true", "raw": "AP8="}"#,
        r#"{"who": ""}"#,
        "CommitTransaction",
        "EndSession",
    ];
    assert_eq!(cube.log(), expected);

    cube.push(
        "id: int32",
        "id\n",
        "object: {mining_structure: Churn, mining_model: Tree}, mining_columns: {Case: id}",
        "",
    )
    .expect(0, &[]);
    assert_eq!(cube.log()[3..6], ["ProcessFull DW/Churn/Tree", "bind ColumnID=Case KeyColumns=id", "columns id:int"]);
}

const CUSTOMERS: &str = "object: {dimension: Customer}, type: update, attributes: {Customer: {keys: [id], name: name}}";

#[test]
fn many_rows_go_in_packets_and_a_failure_rolls_them_back() {
    let (cube, columns) = (Cube::start(), "id: int64, name: string");
    let csv = (0..12_000).fold("id,name\n".to_owned(), |csv, id| csv + &format!("{id},{}\n", "n".repeat(200)));
    cube.push(columns, &csv, CUSTOMERS, "").expect(0, &[]);
    let log = cube.log();
    assert_eq!(log[2..5], ["packet last=false", "packet last=false", "packet last=true"]);
    assert_eq!(log[6], "bind AttributeID=Customer KeyColumns=id NameColumn=name");
    let rows: Vec<_> = log.iter().filter(|line| line.starts_with('{')).collect();
    assert!(
        rows.len() == 12_000 && rows.iter().zip(0..).all(|(row, id)| row.starts_with(&format!("{{\"id\": \"{id}\"")))
    );

    for (last_row, message) in [("1,unknown key\n", "key cannot be found"), ("x,y\n", "convert.invalid")] {
        cube.push(columns, &(csv.clone() + last_row), CUSTOMERS, "").expect(1, &[message]);
        let log: Vec<_> = cube.log().into_iter().filter(|line| line != "packet last=false").collect();
        assert_eq!(log, ["BeginSession", "BeginTransaction", "RollbackTransaction", "EndSession"]);
    }
}

#[test]
fn a_character_that_xml_cannot_hold_is_an_error_of_its_row() {
    let (cube, columns, csv) = (Cube::start(), "id: int64, name: string", "id,name\n1,a\u{1}b\n2,c\n");
    let rows = || cube.log().into_iter().filter(|line| line.starts_with('{')).collect::<Vec<_>>();
    cube.push(columns, csv, CUSTOMERS, "").expect(1, &["U+0001", "name"]);
    assert!(rows().is_empty());
    cube.push(columns, csv, CUSTOMERS, "        on_error: ignore").expect(0, &[]);
    assert_eq!(rows(), [r#"{"id": "1"}"#, r#"{"id": "2", "name": "c"}"#]);
    let redirect = "        on_error: redirect
      bad: {use: flat-file-destination, from: push.error, with: {path: bad.csv}}";
    cube.push(columns, csv, CUSTOMERS, redirect).expect(0, &[]);
    assert_eq!(rows(), [r#"{"id": "2", "name": "c"}"#]);
    assert!(cube.folder.read("bad.csv").contains("xmla.character"));
}
