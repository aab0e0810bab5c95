about: A bad value fails the flow with its file, line, column and text.
files:
  in.csv: "id,item\n1,bolt\n4x,nut\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["in.csv", "3", "id", "4x", "not a number"]
  files:
    good.out: null
---
about: Text after a closing quote is an error of that row, also in a skipped column.
files:
  in.csv: "id,item,note\n1,bolt,\n7,pin,\"a\"b\n2,\"nut\" ,\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code, error_raw]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "3,file.quote,\"7,pin,\"\"a\"\"b\"\n"
---
about: A quote that never closes fails the flow.
files:
  in.csv: "id,item\n1,bolt\n2,\"nut\n3,pin\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["never closes"]
  files:
    good.out: null
---
about: Without a quote character, quotes are text.
files:
  in.csv: "id,item\n1,\"bolt\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      quote: "none"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,\"\"\"bolt\"\n"
---
about: Another character can be the quote.
files:
  in.csv: "id,item\n1,'it''s, ok'\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      quote: "'"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,\"it's, ok\"\n"
---
about: A record past the limit is refused.
files:
  in.csv: "id,item\n1,bolt\n2,nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      max_record_bytes: 32
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["longer than 32 bytes", "max_record_bytes"]
  files:
    good.out: null
---
about: Trailer rows are counted from the last line that is not blank.
files:
  in.csv: "id,item\n1,bolt\n2,nut\nTotal,\"2\n\nEnd of report\n,\n\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      trailer_rows: 2
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: A last row that looks like totals earns a warning.
files:
  in.csv: "item,id\nbolt,1\nTotal,1\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  stderr: ["looks like totals", "trailer_rows"]
  files:
    good.out: "id,item\n1,bolt\n1,Total\n"
---
about: Blank rows can be kept, as rows of NULL.
files:
  in.csv: "id,item\n\n1,bolt\n,\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      keep_blank_rows: true
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n,\n1,bolt\n,\n"
---
about: A NULL marker in quotes is text in a string column and NULL in others.
files:
  in.csv: "id,item\n\"NA\",\"NA\"\n1,NA\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      null_values: ["NA"]
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n,NA\n1,\n"
---
about: Ignored errors leave NULL, and ignored truncations the cut value.
files:
  in.csv: "id,item\nx,bolt\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string(2)"}
    on_error: ignore
    on_truncation: ignore
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n,bo\n"
---
about: Mistakes in the properties are all reported.
files:
  in.csv: "id,item\n1,bolt\n2,nut\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      encoding: "klingon"
      columns: {"id": {"type": "int32", "width": 3}, "day": {"type": "date", "format": "dd/MM/yyyy"}}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 5
  stderr: ["`width` needs", "no % directive", "no encoding `klingon`"]
  files:
    good.out: null
---
about: Extra fields are joined to the column named for them, unless one is in quotes.
files:
  in.csv: "id,name,qty\n1,Frame, 48,5\n2,Bell,6\n3,\"Pump\",big,7\n4,a,,b,8\n5,short\n"
flow:
  read:
    use: flat-file-source
    with:
      path: in.csv
      join_extra_fields: name
      columns: {qty: int32, name: string}
    on_error: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "qty,name\n5,\"Frame, 48\"\n6,Bell\n8,\"a,,b\"\n"
    bad.out: "4,file.field_count\n6,file.field_count\n"
---
about: Extra fields can be joined only to a declared column.
files:
  in.csv: "id,name\n1,Bell\n"
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, join_extra_fields: nome, columns: {id: int32, name: string}}
expect:
  exit: 5
  stderr: ["`join_extra_fields` names `nome`, which is not in `columns`"]
---
about: A common NULL marker that does not fit its column points to null_values.
files:
  in.csv: "id,qty\n1,n/a\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32}}}
expect:
  exit: 1
  stderr: ["if it stands for NULL, add it to `null_values`"]
---
about: With a format, a date alone is a midnight, but half a time is rejected.
files:
  in.csv: "at\n13/02/2024 10:30\n14/02/2024\n15/02/2024 10:\n15/02\n"
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, columns: {at: {type: timestamp, format: "%d/%m/%Y %H:%M"}}}
    on_error: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "at\n2024-02-13 10:30:00\n2024-02-14 00:00:00\n"
    bad.out: "4\n5\n"
---
about: null_as_zero gives each type its zero, and allow_short_rows reads missing fields as empty.
files: {in.csv: "n,on,day,sum,text\n,,,,\n7\n"}
flow:
  read:
    use: flat-file-source
    with:
      path: in.csv
      columns: {n: int32, on: bool, day: date, sum: "decimal(5,2)", text: string}
      null_as_zero: true
      allow_short_rows: true
      keep_blank_rows: true
      trailer_rows: 0
  save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files: {out.csv: "0,false,1753-01-01,0.00,\"\"\n7,false,1753-01-01,0.00,\"\"\n"}
---
about: day_first says which way round a date is, and ISO dates are still read.
files: {in.csv: "at\n01/02/2024\n3.4.2024 1:05 PM\n2024-05-06\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, delimiter: ",", columns: {at: timestamp}, day_first: true}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files: {out.csv: "2024-02-01 00:00:00\n2024-04-03 13:05:00\n2024-05-06 00:00:00\n"}
---
about: A date that only fits the other way round is an error.
files: {in.csv: "day\n31/01/2024\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {day: date}, day_first: false}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect: {exit: 1, stderr: [31/01/2024, line 2]}
