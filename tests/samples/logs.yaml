penstock: 1
connections:
  db: {use: sqlite, with: {path: test.db}}
  collector: {use: http, with: {url: 'http://127.0.0.1:OTLP_PORT'}}
logs:
  - {use: text-log, with: {path: run.csv}}
  - {use: json-log, with: {path: run.jsonl}}
  - {use: xml-log, with: {path: run.xml}}
  - {use: trace-log, with: {path: run.trace.json}}
  - {use: sql-log, with: {connection: db}}
  - {use: otlp-log, with: {connection: collector}}
tasks:
  warn: {use: raise-event, with: {event: OnWarning, message: 'a "quoted" <word>'}}
