about: The declared names settle the delimiter and the header's line.
files:
  in.csv: "Stock, week 12\n\nitem;id\nbolt;1\nnut;2\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  stderr: ["`skip_rows: 2`"]
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: Excel's sep= line names the delimiter and counts as a line.
files:
  in.csv: "sep=#\nid#item\n1#bolt\nx#pin\n2#nut\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "4,convert.invalid\n"
---
about: A space after every delimiter belongs to it, also before a quote.
files:
  in.csv: "id, item\n1, \"bolt, hex\"\n2, nut\n3,\"pin\"\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,\"bolt, hex\"\n2,nut\n3,pin\n"
---
about: Under a header of one name, lines are whole values.
files:
  in.csv: "Name\nAbbas, Syed\n\"Lee, Ann\"\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"name": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "name\n\"Abbas, Syed\"\n\"Lee, Ann\"\n"
---
about: With a delimiter given, a one-column file is split all the same.
files:
  in.csv: "name\nAbbas, Syed\nLee\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      delimiter: ","
      columns: {"name": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "name\nLee\n"
    bad.out: "2,file.field_count\n"
---
about: A missing column is refused with the nearest name in the header.
files:
  in.csv: "id,itme\n1,bolt\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["no column `item`", "did you mean `itme`"]
  files:
    good.out: null
---
about: A declared name that the header has twice is refused.
files:
  in.csv: "id,item,ID\n1,bolt,2\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["`id` more than once", "1 and 3"]
  files:
    good.out: null
---
about: Names that differ only in case are told apart when both are declared.
files:
  in.csv: "A,a\n1,2\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"a": "int8", "A": "int8"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "a,A\n2,1\n"
---
about: The header of an appended file is an error, even among strings.
files:
  in.csv: "id,item\n1,bolt\n\ufeff\"id\",item\n2,nut\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "string", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "3,file.repeated_header\n"
---
about: Repeated headers can be skipped.
files:
  in.csv: "id,item\n1,bolt\nid,item\n2,nut\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      repeated_header: "skip"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: A delimiter at the end of every line is an unnamed column.
files:
  in.csv: "id,item,\n1,bolt,\n2,nut,\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: A delimiter at the end of the rows alone names the option that allows it.
files:
  in.csv: "id,item\n1,bolt,\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["3 fields", "allow_trailing_delimiter"]
  files:
    good.out: null
---
about: An allowed trailing delimiter may not have a value after it.
files:
  in.csv: "id,item\n1,bolt,\n2,nut\n3,pin,x\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      allow_trailing_delimiter: true
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "4,file.field_count\n"
---
about: Without a header the column count settles the delimiter, trailing or not.
files:
  in.csv: "1|bolt|\n2|nut|\n3|pin\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      header: false
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "3,file.field_count\n"
---
about: Without a header, two delimiters that fit equally are refused.
files:
  in.csv: "1,5;2\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      header: false
      columns: {"a": "string", "b": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["set `delimiter`"]
  files:
    good.out: null
---
about: An empty file is refused.
files:
  in.csv: ""
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["empty", "allow_empty_files"]
  files:
    good.out: null
---
about: An empty file can be allowed.
files:
  in.csv: ""
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      allow_empty_files: true
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n"
---
about: A header alone gives no rows.
files:
  in.csv: "id,item"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n"
