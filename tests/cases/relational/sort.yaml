about: Equal keys keep their order, and NULL is the least value.
files: {in.csv: "id,city\n1,York\n2,\n3,Hull\n4,York\n5,hull\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, city: string}}}
  up: {use: sort, from: read, with: {by: city}}
  down: {use: sort, from: read, with: {by: [CITY DESC], ignore_case: true}}
  a: {use: flat-file-destination, from: up, with: {path: up.csv, columns: [id]}}
  b: {use: flat-file-destination, from: down, with: {path: down.csv, columns: [id]}}
expect: {files: {up.csv: "id\n2\n3\n1\n4\n5\n", down.csv: "id\n1\n4\n3\n5\n2\n"}}
---
about: Rows that do not fit in memory are spilled, and the summary says so.
files: {in.csv: "id\n3\n1\n2\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  order: {use: sort, from: read, with: {by: [id], unique: true}}
  save: {use: flat-file-destination, from: order, with: {path: out.csv}}
args: [run, package.yaml, --memory-limit, "1"]
expect: {files: {out.csv: "id\n1\n2\n3\n"}, stderr: [order spilled, "order.duplicates -> (not read)"]}
---
about: A temp folder that is not there is found before any work is done.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
args: [run, package.yaml, --temp-folder, absent]
expect: {exit: 5, stderr: [cannot make temporary files in absent]}
---
about: Floats sort by value with NaN last, and different ones never print alike.
files: {in.csv: "x\nNaN\n0.30000000000000004\n0\n-0\n0.3\n-inf\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {x: float64}}}
  order: {use: sort, from: read, with: {by: [x]}}
  save: {use: flat-file-destination, from: order, with: {path: out.csv}}
expect: {files: {out.csv: "x\n-Infinity\n0\n-0\n0.3\n0.30000000000000004\nNaN\n"}}
---
about: An order lasts through a rename, so a second sort is reported.
files: {in.csv: "id,n\n2,1\n1,1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: int32}}}
  order: {use: sort, from: read, with: {by: [n, id]}}
  named: {use: select, from: order, with: {columns: {key: id, m: n}}}
  again: {use: sort, from: named, with: {by: [m]}}
  save: {use: flat-file-destination, from: again, with: {path: out.csv}}
expect: {files: {out.csv: "key,m\n1,1\n2,1\n"}, stderr: [sort.needless, load / again]}
---
about: A source that is not in the order it claims fails, showing both rows.
files: {in.csv: "id,day\n1,2024-01-02\n3,2024-01-01\n2,2024-01-05\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, day: date}}, sorted_by: [id, day desc]}
  save: {use: flat-file-destination, from: read, with: {path: out.csv, columns: [day]}}
expect:
  exit: 1
  files: {out.csv: null}
  stderr: ["not sorted by id, day desc: line 3 has id `3`, day `2024-01-01`, and then line 4 has id `2`, day `2024-01-05`"]
---
about: A claim is checked across files, and a rejected row does not count.
files: {a.csv: "id\n1\nx\n5\n", b.csv: "id\n4\n"}
flow:
  read: {use: flat-file-source, with: {path: "*.csv", columns: {id: int32}}, sorted_by: id, on_error: redirect}
  bad: {use: multicast, from: read.error}
expect: {exit: 1, stderr: ["line 4 of a.csv has id `5`, and then line 2 has id `4`"]}
---
about: Wrong keys are all reported.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  other: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, sorted_by: [ids]}
  copy: {use: multicast, from: read, sorted_by: [id]}
  order: {use: sort, from: read, with: {by: [idd desc, id, id asc]}}
expect: {exit: 5, stderr: ["no column `ids`", "`sorted_by` is for", "no column `idd`", "`id` is listed twice"]}
---
about: Distinct keeps the first of each row, in the order that they came.
files: {in.csv: "a,b\nz,1\nÉ,2\nz,1\ne,2\n,\"\"\nz,2\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: string, b: string}}}
  once: {use: distinct, from: read, with: {ignore_case: true, ignore_accents: true}}
  save: {use: flat-file-destination, from: once, with: {path: out.csv}}
expect: {files: {out.csv: "a,b\nz,1\nÉ,2\n,\"\"\nz,2\n"}}
