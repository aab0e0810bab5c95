about: Every type comes back, from row groups of one row.
files: {in.csv: "b,i,u,f,d,w,s,x,day,t,at,at7,z,id\ntrue,-128,18446744073709551615,0.1,-9999999.99,9999999999999999999999999999.9999999999,Ölé,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,2024-02-29 13:05:00.1234567,2024-02-29 12:05:00+00:00,694215b7-08f7-4c0d-acb1-d734ba44c0c8\nfalse,,,,,,\"\",,,,,,,\n"}
package: |
  penstock: 1
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {b: bool, i: int8, u: uint64, f: float32, d: "decimal(9,2)", w: "decimal(38,10)", s: string(3), x: binary, day: date, t: time, at: timestamp, at7: timestamp(7), z: timestamptz, id: uuid}}}
        save: {use: parquet-destination, from: read, with: {path: t.parquet, row_group_rows: 1, compression: gzip}}
    check:
      after: [write]
      flow:
        read: {use: parquet-source, with: {path: t.parquet}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "b,i,u,f,d,w,s,x,day,t,at,at7,z,id\ntrue,-128,18446744073709551615,0.1,-9999999.99,9999999999999999999999999999.9999999999,Ölé,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,2024-02-29 13:05:00.1234567,2024-02-29 12:05:00+00:00,694215b7-08f7-4c0d-acb1-d734ba44c0c8\nfalse,,,,,,\"\",,,,,,,\n"}}
---
about: A timestamp(7) that nanoseconds cannot hold is an error of its row.
files: {in.csv: "id,at\n1,9999-12-31\n2,2024-02-29\n"}
package: |
  penstock: 1
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, at: timestamp(7)}}}
        save: {use: parquet-destination, from: read, with: {path: t.parquet}, on_error: redirect}
        bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, columns: [id, error_code]}}
    check:
      after: [write]
      flow:
        read: {use: parquet-source, with: {path: t.parquet, columns: {ID: int64}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "ID\n2\n", bad.csv: "id,error_code\n1,parquet.range\n"}}
---
about: A file without rows keeps its columns.
files: {in.csv: "id\n"}
package: |
  penstock: 1
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        save: {use: parquet-destination, from: read, with: {path: t.parquet}}
    check:
      after: [write]
      flow:
        read: {use: parquet-source, with: {path: t.parquet}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "id\n"}}
---
about: Text that starts like Parquet is text.
files: {in.csv: "PARENT,id\nPAR1,1\n"}
args: [copy, in.csv, out.csv]
expect: {files: {out.csv: "PARENT,id\nPAR1,1\n"}}
---
about: A file that was cut short says so.
files: {in.parquet: {hex: "5041523115046162636465"}}
args: [copy, in.parquet, out.csv]
expect: {exit: 1, stderr: [cut short], files: {out.csv: null}}
