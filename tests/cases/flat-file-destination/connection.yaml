about: One connection gives a source and a destination their layout, and its path follows a loop.
files: {in/a.txt: "29.02.20241,5\n", in/b.txt: "01.03.20242,5\n"}
package: |
  penstock: 1
  variables: {file: {type: string}}
  connections:
    sales:
      use: flat-file
      with:
        path: {expr: "@file"}
        layout: fixed_width
        header: false
        decimal_mark: ","
        columns:
          day: {type: date, format: "%d.%m.%Y", width: 10}
          amount: {type: "decimal(2,1)", width: 3}
  tasks:
    each:
      foreach: {use: items, with: {items: [in/a.txt, in/b.txt]}, into: [file]}
      tasks:
        load:
          flow:
            read: {use: flat-file-source, with: {connection: sales}}
            plain: {use: flat-file-destination, from: read, with: {path: out.csv, if_exists: append}}
            same: {use: flat-file-destination, from: read, with: {connection: sales, path: all.txt, if_exists: append}}
expect:
  files:
    out.csv: "day,amount\n2024-02-29,1.5\n2024-03-01,2.5\n"
    all.txt: "29.02.20241,5\n01.03.20242,5\n"
---
about: A connection that is unknown or of another kind, and a missing path, are refused.
package: |
  penstock: 1
  connections:
    sales: {use: flat-file, with: {columns: {n: int32}}}
    folder: {use: file, with: {path: in}}
  tasks:
    load:
      flow:
        a: {use: flat-file-source, with: {connection: sale}}
        b: {use: flat-file-source, with: {connection: folder}}
        c: {use: flat-file-source, with: {connection: sales}}
        d: {use: flat-file-source, with: {path: "foldr://x.csv", columns: {n: int32}}}
expect:
  exit: 5
  stderr: ["did you mean `sales`?", flat-file is needed here, "the property `path` is missing", "did you mean `folder`?"]
