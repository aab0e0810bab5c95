about: Columns are kept, ordered, copied, swapped and dropped.
files: {in.csv: "a,b,c\n1,2,3\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32, c: int32}}}
  list: {use: select, from: read, with: {columns: [c, a]}}
  map: {use: select, from: read, with: {columns: {x: b, y: b}}}
  edit: {use: select, from: read, with: {rename: {a: b, b: a}, drop: [c]}}
  save_list: {use: flat-file-destination, from: list, with: {path: list.csv}}
  save_map: {use: flat-file-destination, from: map, with: {path: map.csv}}
  save_edit: {use: flat-file-destination, from: edit, with: {path: edit.csv}}
expect:
  files: {list.csv: "c,a\n3,1\n", map.csv: "x,y\n2,2\n", edit.csv: "b,a\n1,2\n"}
---
about: Unknown columns, clashes and mixed forms are refused.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {amount: int32, b: int32}}}
  unknown: {use: select, from: read, with: {columns: [amuont]}}
  clash: {use: select, from: read, with: {rename: {b: amount}}}
  twice: {use: select, from: read, with: {rename: {x: b}, drop: [b]}}
  mixed: {use: select, from: read, with: {columns: [b], drop: [amount]}}
  empty: {use: select, from: read}
expect:
  exit: 5
  stderr:
    - "did you mean `amount`?"
    - "two columns named `b`"
    - "`b` is renamed or dropped twice"
    - "cannot be combined"
    - "needs `columns`, `rename` or `drop`"
