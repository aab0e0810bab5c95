about: A bad row fails the flow with its file, line, column, value and reason, and the old output stays.
files: {in.csv: "id,qty\n1,5\n2,40000\n3,7\n", out.csv: "old\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int16}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  files: {out.csv: "old\n"}
  stderr: ["in.csv, line 3", "column:    qty", '"40000"', "int16 holds -32768 to 32767", "load / read", "on_error: redirect"]
---
about: An error in a later node still names the row's file and line, after a filter has moved the row.
files: {in.csv: "id,qty\n1,5\n\n2,9\n3,0\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32}}}
  some: {use: conditional-split, from: read, with: {cases: {late: 'id > 1'}}}
  share: {use: derived-column, from: some.late, with: {columns: {share: '100 / qty'}}}
  save: {use: flat-file-destination, from: share, with: {path: out.csv}}
expect: {exit: 1, files: {out.csv: null}, stderr: ["in.csv, line 5", "column:    share", "load / share"]}
---
about: A transform's error output has the row as it came in, even columns that nothing else reads.
files: {in.csv: "id,qty,note\n1,5,a\n2,0,b\n3,4,c\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32, note: string}}}
  share: {use: derived-column, from: read, with: {columns: {qty: '100 / qty'}}, on_error: redirect}
  save: {use: flat-file-destination, from: share, with: {path: out.csv, columns: [id, qty]}}
  bad: {use: flat-file-destination, from: share.error, with: {path: bad.csv, columns: [id, qty, note, error_column]}}
expect: {files: {out.csv: "id,qty\n1,20\n3,25\n", bad.csv: "id,qty,note,error_column\n2,0,b,qty\n"}}
---
about: A source's error output has the file, the line and the raw record.
files: {in.csv: "id,qty\n1,5\n2,300\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int8}}, on_error: redirect}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv}}
expect:
  files:
    bad.csv: |
      error_file,error_line,error_raw,error_code,error_column,error_reason
      in.csv,3,"2,300",convert.overflow,qty,int8 holds -128 to 127
  stderr: ["read -> (not read)"]
---
about: Dispositions apply per column, and redirect outweighs ignore within a row.
files: {in.csv: "id,qty,code\n1,x,abc\ny,2,ab\nz,x,ab\n"}
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, columns: {id: int32, qty: int32, code: string(2)}}
    on_error: {default: redirect, columns: {qty: ignore}}
    on_truncation: ignore
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_line, error_column]}}
expect:
  files: {out.csv: "id,qty,code\n1,,ab\n", bad.csv: "error_line,error_column\n3,id\n4,id\n"}
  stderr: ["read let through with errors"]
---
about: on_error does not cover truncations.
files: {in.csv: "code\nabc\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {code: string(2)}}, on_error: ignore}
expect: {exit: 1, stderr: ["on_truncation: redirect"]}
---
about: Past max_rejects the flow fails, and only the file marked to be kept appears.
files: {in.csv: "id\n1\nx\ny\n4\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, on_error: redirect, max_rejects: 1}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_raw], keep_on_failure: true}}
expect: {exit: 1, files: {out.csv: null, bad.csv: "error_raw\nx\ny\n"}, stderr: [max_rejects, "in.csv, line 3"]}
---
about: A share of rejects is judged on the whole file, so bad rows may come first.
files: {in.csv: "id\nx\n2\n3\n4\n"}
package: |
  penstock: 1
  tasks:
    load:
      max_bytes: 2
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, on_error: redirect, max_rejects: 25%}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
        bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv}}
expect: {files: {out.csv: "id\n2\n3\n4\n"}}
---
about: Too large a share of rejects fails the flow before anything is committed.
files: {in.csv: "id\nx\n2\n3\n4\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, on_error: redirect, max_rejects: 24.9%}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv}}
expect: {exit: 1, files: {out.csv: null, bad.csv: null}, stderr: ["1 of 4 rows were rejected"]}
---
about: Rejects from before a failure further down reach a file that is kept.
files: {in.csv: "id\nx\n0\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, on_error: redirect}
  share: {use: derived-column, from: read, with: {columns: {share: '1 / id'}}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_raw], keep_on_failure: true}}
expect: {exit: 1, files: {bad.csv: "error_raw\nx\n"}}
---
about: A bad value in a column that nothing reads is still an error.
files: {in.csv: "id,qty\n1,x\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv, columns: [id]}}
expect: {exit: 1, stderr: ["column:    qty"]}
