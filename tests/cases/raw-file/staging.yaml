about: Values at the ends of their ranges come back as they went.
files:
  in.csv: "b,i,u,f,d,w,s,x,day,t,at,fine,id\ntrue,-128,18446744073709551615,0.1,-1.50,9999999999999999999999999999999999999.9,åse,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,0001-01-01 00:00:00.0000001,123e4567-e89b-12d3-a456-426614174000\nfalse,,,,,,\"\",,,,,,\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {b: bool, i: int8, u: uint64, f: float32, d: "decimal(9,2)", w: "decimal(38,1)", s: string(3), x: binary, day: date, t: time, at: timestamp, fine: timestamp(7), id: uuid}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: raw-file-source, with: {path: a.arrow}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: "b,i,u,f,d,w,s,x,day,t,at,fine,id\ntrue,-128,18446744073709551615,0.1,-1.50,9999999999999999999999999999999999999.9,åse,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,0001-01-01 00:00:00.0000001,123e4567-e89b-12d3-a456-426614174000\nfalse,,,,,,\"\",,,,,,\n"
---
about: A file without rows keeps its columns.
files:
  in.csv: "id,n\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: raw-file-source, with: {path: a.arrow}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n\n"
---
about: The destination picks, renames and compresses.
files:
  in.csv: "id,n\n1,a\n2,b\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow, columns: {name: n}, compression: lz4}}
    step-2:
      after: [step-1]
      flow:
        read: {use: raw-file-source, with: {path: a.arrow}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: "name\na\nb\n"
---
about: Append creates the file, and then adds to it.
files:
  in.csv: "id,n\n1,a\n2,b\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow, if_exists: append}}
    step-2:
      after: [step-1]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow, if_exists: append, keep_on_failure: true}}
    step-3:
      after: [step-2]
      flow:
        read: {use: raw-file-source, with: {path: a.arrow}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n\n1,a\n2,b\n1,a\n2,b\n"
---
about: Append refuses other columns.
files:
  in.csv: "id,n\n1,a\n2,b\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow, if_exists: append}}
expect:
  exit: 1
  stderr:
    - 'cannot append rows of {id: int64} to a file of {id: int32, n: string}'
---
about: Append leaves a file of another format alone.
files:
  in.csv: "id,n\n1,a\n2,b\n"
  a.arrow: "some notes\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  stage: {use: raw-file-destination, from: read, with: {path: a.arrow, if_exists: append, keep_on_failure: true}}
expect:
  exit: 1
  stderr:
    - 'not an Arrow IPC file'
  files:
    a.arrow: "some notes\n"
---
about: A failed flow leaves no file.
files:
  in.csv: "id,n\nx,a\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
expect:
  exit: 1
  files:
    a.arrow: null
---
about: A pattern reads files in name order, and lines count each one's rows.
files:
  in.csv: "id,n\n1,a\n2,b\n"
  more.csv: "id,n\n3,c\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: more.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: b.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-3:
      after: [step-2]
      flow:
        read: {use: raw-file-source, with: {path: "*.arrow"}, file_column: file, line_column: row}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,file,row\n1,a,a.arrow,1\n2,b,a.arrow,2\n3,c,b.arrow,1\n"
---
about: The files of a pattern must agree.
files:
  in.csv: "id,n\n1,a\n2,b\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        stage: {use: raw-file-destination, from: read, with: {path: b.arrow}}
    step-3:
      after: [step-2]
      flow:
        read: {use: raw-file-source, with: {path: "*.arrow"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr:
    - 'b.arrow'
    - 'the file has the columns {id: int32}, and the first had {id: int32, n: string}'
---
about: Declared columns are found by name and converted within their kind.
files:
  in.csv: "id,n\n1,a\n2,b\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: raw-file-source, with: {path: a.arrow, columns: {N: string, id: "decimal(5,1)"}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: "N,id\na,1.0\nb,2.0\n"
---
about: A declared column that is missing or of another kind is refused.
files:
  in.csv: "id,n\n1,a\n2,b\n"
package: |
  penstock: 1
  name: raw
  tasks:
    step-1:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        stage: {use: raw-file-destination, from: read, with: {path: a.arrow}}
    step-2:
      after: [step-1]
      flow:
        read: {use: raw-file-source, with: {path: a.arrow, columns: {idd: int32, n: date}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr:
    - 'the file has no column `idd`'
    - 'string cannot be read as date'
---
about: Declared columns let the next node be checked offline.
flow:
  read: {use: raw-file-source, with: {path: a.arrow, columns: {id: int32}}}
  stage: {use: raw-file-destination, from: read, with: {path: b.arrow, columns: [name]}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - 'has no column `name`'
