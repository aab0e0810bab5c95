about: A merge keeps the order, and on a tie that of its inputs.
files: {a.csv: "id,side\n1,a\n3,a\n", b.csv: "SIDE,ID\nb,0\nb,1\nb,7\n", c.csv: "id,side\n"}
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32, side: string}}, sorted_by: [id, side]}
  b: {use: flat-file-source, with: {path: b.csv, columns: {SIDE: string, ID: int64}}, sorted_by: [id]}
  c: {use: flat-file-source, with: {path: c.csv, columns: {id: int8, side: string}}, sorted_by: [id]}
  all: {use: merge, from: [a, b, c]}
  save: {use: flat-file-destination, from: all, with: {path: out.csv}}
expect: {files: {out.csv: "id,side\n0,b\n1,a\n1,b\n3,a\n7,b\n"}}
---
about: A merge refuses an input whose order is not known.
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32}}, sorted_by: [id]}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: int32}}}
  all: {use: merge, from: [a, b]}
expect: {exit: 5, stderr: ["`b` is not known to be sorted by id"]}
---
about: An int32 and a float meet as float64.
files: {in.csv: "n,f\n2147483647,0.5\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32, f: float32}}}
  a: {use: select, from: read, with: {columns: {v: n}}}
  b: {use: select, from: read, with: {columns: {v: f}}}
  both: {use: union-all, from: [a, b]}
  step: {use: sort, from: both, with: {by: [v]}}
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "v\n0.5\n2147483647\n"}
