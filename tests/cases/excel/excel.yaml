about: Values come back with their types, and text that looks like a formula or a number stays text.
files: {in.csv: "id,price,day,at,ok,note\n1,4.50,2024-02-29,2024-02-29 13:05:00.25,true,=1+1\n2,,1900-01-01,,false, 007 _x000D_<\n"}
package: |
  penstock: 1
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, price: "decimal(9,2)", day: date, at: timestamp, ok: bool, note: string}}}
        save: {use: excel-destination, from: read, with: {path: t.xlsx, sheet: Sales & more}}
    check:
      after: [write]
      flow:
        read: {use: excel-source, with: {path: t.xlsx, sheet: sales & MORE, columns: {id: int32, price: "decimal(9,2)", day: date, at: timestamp, ok: bool, note: string}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
        part: {use: excel-source, with: {path: t.xlsx, range: "B2:C2", header: false, columns: {a: string, b: string}}}
        list: {use: flat-file-destination, from: part, with: {path: part.csv}}
expect:
  files:
    out.csv: "id,price,day,at,ok,note\n1,4.50,2024-02-29,2024-02-29 13:05:00.25,true,=1+1\n2,,1900-01-01,,false, 007 _x000D_<\n"
    part.csv: "a,b\n4.5,2024-02-29\n"
---
about: What Excel cannot hold is an error of its row.
files: {in.csv: "n,day\n1234567890123456,2024-01-01\n1,1899-12-31\n2,2024-01-01\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int64, day: date}}}
  save: {use: excel-destination, from: read, with: {path: t.xlsx}, on_error: redirect}
  bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, columns: [error_column, error_code]}}
expect: {files: {bad.csv: "error_column,error_code\nn,excel.precision\nday,excel.date\n"}}
---
about: Text under a workbook's name is told apart.
files: {in.xlsx: "id\n1\n"}
flow:
  read: {use: excel-source, with: {path: in.xlsx, columns: {id: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [neither an xlsx nor an xls]}
