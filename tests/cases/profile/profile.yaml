about: A table's values are counted exactly, also when they spill.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: test.db}}
  tasks:
    create:
      use: execute-sql
      with: {connection: db, sql: "create table t (code text); insert into t values ('Ab-12'), (null), ('Ab-12')"}
    look: {after: [create], use: data-profiling, with: {connection: db, table: t, json: out.json, html: out.html}}
args: [run, package.yaml, --memory-limit, "1"]
expect:
  files:
    out.json: |
      {
        "version": 1,
        "rows": 3,
        "columns": [
          {
            "name": "code",
            "type": "string",
            "nulls": 1,
            "distinct": 1,
            "is_key": false,
            "min": "Ab-12",
            "max": "Ab-12",
            "min_length": 5,
            "max_length": 5,
            "values": [
              {
                "value": "Ab-12",
                "rows": 2
              }
            ],
            "lengths": [
              {
                "value": "5",
                "rows": 2
              }
            ],
            "patterns": [
              {
                "value": "Aa-99",
                "rows": 2
              }
            ]
          }
        ],
        "keys": []
      }
---
about: A value is never markup in the page.
files: {in.csv: "note\n<script>alert(1)</script>\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {note: string}}}
  look: {use: profile-destination, from: read, with: {html: out.html}}
expect: {nowhere: ["<script>"]}
---
about: A key's columns must exist.
files: {in.csv: "note\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {note: string}}}
  look: {use: profile-destination, from: read, with: {html: out.html, keys: [[notes]]}}
expect: {exit: 5, stderr: ["did you mean `note`"]}
