about: Keys are found in any order and case, nested ones by path, and numbers keep every digit.
files:
  in.json: |
    [{"id": 1, "Total": 12345678901234567890.12, "who": {"name": "Ad\u00e9 \"A\""}, "tags": ["x", "y"]},
     {"who": null, "ID": "2", "total": null, "tags": [], "other": {"id": 9}}]
flow:
  read:
    use: json-source
    with:
      path: in.json
      columns: {id: int32, total: "decimal(38,2)", name: {type: string, path: who/name}, first: {type: string, path: tags/0}, tags: string}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id,total,name,first,tags
      1,12345678901234567890.12,"Adé ""A""",x,"[""x"", ""y""]"
      2,,,,[]
---
about: A broken line is an error of its row alone, and blank lines are skipped.
files: {in.jsonl: "{\"id\": 1}\r\n\r\n{\"id\": \r\n{\"id\": \"x\"}\r\n{\"id\": 4, \"id\": 5}\r\n7\r\n{\"id\": 6}"}
flow:
  read: {use: json-source, with: {path: in.jsonl, columns: {id: int32}}, on_error: redirect, line_column: line}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_line, error_code]}}
expect:
  files:
    out.csv: "id,line\n1,1\n6,7\n"
    bad.csv: "error_line,error_code\n3,json.syntax\n4,convert.invalid\n5,json.duplicate\n6,json.shape\n"
---
about: Records are found under their keys, in each of several documents.
files: {in.json: '{"n": [1, "]"], "data": {"items": [{"id": 1}, {"id": 2}], "more": true}} {"data": {"items": [{"id": 3}]}}'}
flow:
  read: {use: json-source, with: {path: in.json, records: data/items, columns: {id: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "id\n1\n2\n3\n"}}
---
about: A wrapped array is not read as one row of NULLs.
files: {in.json: '{"data": [{"id": 1}]}'}
flow:
  read: {use: json-source, with: {path: in.json, columns: {id: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [none of the columns, "`data`", "`records`"], files: {out.csv: null}}
---
about: A misspelt column gives a warning.
files: {in.json: '[{"id": 1, "name": "a"}]'}
flow:
  read: {use: json-source, with: {path: in.json, columns: {id: int32, nmae: string}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {stderr: ["`nmae` is in none"], files: {out.csv: "id,nmae\n1,\n"}}
---
about: An array that was cut short fails the flow.
files: {in.json: "[{\"id\": 1},\n{\"id\": 2}\n"}
flow:
  read: {use: json-source, with: {path: in.json, columns: {id: int32}}, on_error: ignore}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [cut short, in.json], files: {out.csv: null}}
---
about: UTF-16 with its mark reads as UTF-8 does.
files: {in.json: {hex: "fffe7b002200610022003a002200e90022007d00"}}
flow:
  read: {use: json-source, with: {path: in.json, columns: {a: string}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "a\né\n"}}
---
about: Guess finds the records, flattens objects and keeps codes as text.
files: {in.json: '{"count": 2, "items": [{"id": 1, "zip": "01", "at": "2024-02-29T13:05:00Z", "who": {"age": 4.5}}, {"id": 2, "who": null}]}'}
args: [guess, in.json]
expect:
  stdout: |
    # `records` names the largest array of objects. The rest of the document is not read.
    use: json-source
    with:
      path: in.json
      records: items
      columns:
        id: int64
        zip: string
        at: timestamptz
        who_age: {type: "decimal(18,1)", path: who/age}
---
about: Arrays and lines are written with JSON's own types, and lines can be appended.
files:
  in.csv: "n,x,at,note\n1.50,NaN,2024-02-29 13:05,\"a\"\"\tb\"\n,2.5,,\n"
  out.jsonl: '{"n":0}'
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: "decimal(5,2)", x: float64, at: timestamp, note: string}}}
  array: {use: json-destination, from: read, with: {path: out.json}}
  lines: {use: json-destination, from: read, with: {path: out.jsonl, columns: [n], if_exists: append}}
expect:
  files:
    out.json: |
      [
      {"n":1.50,"x":"NaN","at":"2024-02-29T13:05:00","note":"a\"\tb"},
      {"n":null,"x":2.5,"at":null,"note":null}
      ]
    out.jsonl: "{\"n\":0}\n{\"n\":1.50}\n{\"n\":null}\n"
---
about: A document that was cut short is not copied as lines of text.
files: {in.json: '{"id": 1, "name": '}
args: [copy, in.json, out.csv]
expect: {exit: 1, stderr: [json.syntax], files: {out.csv: null}}
