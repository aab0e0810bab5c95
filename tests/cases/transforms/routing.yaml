about: A multicast sends every row to each named output, and counts reach their variables.
files: {in.csv: "n\n1\n2\n3\n"}
variables: {all: {type: int32}, none: {type: int64, value: 9}}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  copy: {use: multicast, from: read, with: {outputs: [a, b]}}
  plain: {use: multicast, from: copy.a}
  save: {use: flat-file-destination, from: plain, with: {path: out.csv}}
  count: {use: row-count, from: copy.b, with: {variable: all}}
  split: {use: conditional-split, from: count, with: {cases: {never: 'n > 5'}}}
  zero: {use: row-count, from: split.never, with: {variable: none}}
expect:
  files: {out.csv: "n\n1\n2\n3\n"}
  variables: {all: "3", none: "0"}
---
about: A count needs a declared number variable.
variables: {label: {type: string}, loaded: {type: int64}}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  a: {use: row-count, from: read, with: {variable: label}}
  b: {use: row-count, from: read, with: {variable: loded}}
expect:
  exit: 5
  stderr: ["`label` is string, which cannot hold a count", "did you mean `User::loaded`?"]
---
about: A union matches columns by name and widens their types without loss.
files:
  a.csv: "id,amount,at,name\n1,2,2024-01-01,Al\n"
  b.csv: "name,AT,amount,id\nBeatrix,2024-01-02 03:04:05,0.25,18446744073709551615\n"
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int8, amount: int32, at: date, name: string(2)}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {name: string(7), AT: timestamp, amount: "decimal(3,2)", id: uint64}}}
  all: {use: union-all, from: [a, b]}
  one: {use: conditional-split, from: all, with: {cases: {first: 'id == 1'}}}
  save_a: {use: flat-file-destination, from: one.first, with: {path: a.out}}
  save_b: {use: flat-file-destination, from: one.default, with: {path: b.out}}
expect:
  files:
    a.out: "id,amount,at,name\n1,2.00,2024-01-01 00:00:00,Al\n"
    b.out: "id,amount,at,name\n18446744073709551615,0.25,2024-01-02 03:04:05,Beatrix\n"
---
about: A union refuses a missing column and types that nothing holds.
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int64, note: string}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: float64}}}
  all: {use: union-all, from: [a, b]}
expect:
  exit: 5
  stderr: ["`id` is float64 in `b` and int64 before it", "`b` has no column `note`", "missing_columns: fill"]
---
about: A union fills missing columns on request.
files: {a.csv: "id,x\n1,a\n", b.csv: "id,y\n"}
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int64, x: string}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: int64, y: date}}}
  all: {use: union-all, from: [a, b], with: {missing_columns: fill}}
  save: {use: flat-file-destination, from: all, with: {path: out.csv}}
expect:
  files: {out.csv: "id,x,y\n1,a,\n"}
