about: Every type comes back from packed JSON Lines.
files: {in.csv: "b,i,u,f,d,w,s,x,day,t,at,at7,z,id\ntrue,-128,18446744073709551615,0.1,-9999999.99,9999999999999999999999999999.9999999999,Ölé,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,2024-02-29 13:05:00.1234567,2024-02-29 12:05:00+00:00,694215b7-08f7-4c0d-acb1-d734ba44c0c8\nfalse,,,,,,\"\",,,,,,,\n"}
package: |
  penstock: 1
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {b: bool, i: int8, u: uint64, f: float32, d: "decimal(9,2)", w: "decimal(38,10)", s: string(3), x: binary, day: date, t: time, at: timestamp, at7: timestamp(7), z: timestamptz, id: uuid}}}
        save: {use: json-destination, from: read, with: {path: t.jsonl.gz}}
    check:
      after: [write]
      flow:
        read: {use: json-source, with: {path: t.jsonl.gz, columns: {b: bool, i: int8, u: uint64, f: float32, d: "decimal(9,2)", w: "decimal(38,10)", s: string(3), x: binary, day: date, t: time, at: timestamp, at7: timestamp(7), z: timestamptz, id: uuid}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "b,i,u,f,d,w,s,x,day,t,at,at7,z,id\ntrue,-128,18446744073709551615,0.1,-9999999.99,9999999999999999999999999999.9999999999,Ölé,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,2024-02-29 13:05:00.1234567,2024-02-29 12:05:00+00:00,694215b7-08f7-4c0d-acb1-d734ba44c0c8\nfalse,,,,,,\"\",,,,,,,\n"}}
---
about: Every type comes back from XML.
files: {in.csv: "b,i,u,f,d,w,s,x,day,t,at,at7,z,id\ntrue,-128,18446744073709551615,0.1,-9999999.99,9999999999999999999999999999.9999999999,Ölé,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,2024-02-29 13:05:00.1234567,2024-02-29 12:05:00+00:00,694215b7-08f7-4c0d-acb1-d734ba44c0c8\nfalse,,,,,,\"\",,,,,,,\n"}
package: |
  penstock: 1
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {b: bool, i: int8, u: uint64, f: float32, d: "decimal(9,2)", w: "decimal(38,10)", s: string(3), x: binary, day: date, t: time, at: timestamp, at7: timestamp(7), z: timestamptz, id: uuid}}}
        save: {use: xml-destination, from: read, with: {path: t.xml}}
    check:
      after: [write]
      flow:
        read: {use: xml-source, with: {path: t.xml, records: rows/row, columns: {b: bool, i: int8, u: uint64, f: float32, d: "decimal(9,2)", w: "decimal(38,10)", s: string(3), x: binary, day: date, t: time, at: timestamp, at7: timestamp(7), z: timestamptz, id: uuid}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "b,i,u,f,d,w,s,x,day,t,at,at7,z,id\ntrue,-128,18446744073709551615,0.1,-9999999.99,9999999999999999999999999999.9999999999,Ölé,00ff,0001-01-01,23:59:59.999999999,9999-12-31 23:59:59.999999,2024-02-29 13:05:00.1234567,2024-02-29 12:05:00+00:00,694215b7-08f7-4c0d-acb1-d734ba44c0c8\nfalse,,,,,,\"\",,,,,,,\n"}}
