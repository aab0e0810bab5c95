about: Widths count characters, and a line of another length is an error.
files:
  in.csv: "id item qt\n  1crème 5\n  2nut\n  3pin   7x\n004      8\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      layout: "fixed_width"
      columns: {"id": {"type": "int32", "width": 3}, "item": {"type": "string", "width": 5}, "qty": {"type": "int32", "width": 2}}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item,qty\n1,crème,5\n4,,8\n"
    bad.out: "3,file.row_length\n4,file.row_length\n"
---
about: A short ragged-right line borrows nothing from the next.
files:
  in.csv: "  1bolt 1250\r\n  2nut\r\n  3\r\n  4\"pin 7\r\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      layout: "ragged_right"
      header: false
      columns: {"id": {"type": "int32", "width": 3}, "item": {"type": "string", "width": 5}, "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item,qty\n1,bolt,1250\n2,nut,\n3,,\n4,\"\"\"pin\",7\n"
---
about: Records can follow each other without line ends.
files:
  in.csv: "  1bolt  5  2nut   6\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      layout: "fixed_width"
      header: false
      line_ends: false
      columns: {"id": {"type": "int32", "width": 3}, "item": {"type": "string", "width": 5}, "qty": {"type": "int32", "width": 2}}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item,qty\n1,bolt,5\n2,nut,6\n"
---
about: A first row is not taken for a header.
files:
  in.csv: "  1bolt  5\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      layout: "fixed_width"
      columns: {"id": {"type": "int32", "width": 3}, "item": {"type": "string", "width": 5}, "qty": {"type": "int32", "width": 2}}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["header: false"]
  files:
    good.out: null
---
about: keep_padding keeps the spaces at the end of a string.
files: {in.txt: "ab  7 \n"}
flow:
  read:
    use: flat-file-source
    with: {path: in.txt, layout: fixed_width, header: false, keep_padding: true, columns: {a: {type: string, width: 4}, n: {type: int32, width: 2}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false, verbatim: true}}
expect:
  files: {out.csv: "ab  ,7\n"}
