about: A merge join's output is still sorted, so another can follow it.
files: {a.csv: "id,a\n1,x\n2,y\n2,z\n4,w\n", b.csv: "id,b\n2,p\n2,q\n3,r\n", c.csv: "key,c\n3,three\n4,four\n"}
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32, a: string}}, sorted_by: [id]}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: int64, b: string}}, sorted_by: [id]}
  c: {use: flat-file-source, with: {path: c.csv, columns: {key: int8, c: string}}, sorted_by: [key]}
  ab: {use: merge-join, from: {left: a, right: b}, with: {kind: full, keys: {id: id}}}
  abc: {use: merge-join, from: {left: ab, right: c}, with: {kind: left, keys: {id: key}}}
  save: {use: flat-file-destination, from: abc, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id,a,b,key,c
      1,x,,,
      2,y,p,,
      2,y,q,,
      2,z,p,,
      2,z,q,,
      3,,r,3,three
      4,w,,4,four
---
about: A merge join refuses an input whose order is unknown or another.
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32}}}
  up: {use: sort, from: a, with: {by: [id]}}
  down: {use: sort, from: a, with: {by: [id desc]}}
  one: {use: merge-join, from: {left: a, right: up}, with: {keys: {id: id}}}
  two: {use: merge-join, from: {left: up, right: down}, with: {keys: {id: id}}}
expect:
  exit: 5
  stderr: [the left input is not known to be sorted by id, "the right input is sorted by id desc, and the join needs id"]
---
about: The rows that an inner join leaves out are counted, and can be read. NULL matches nothing.
files: {a.csv: "id,n\n2,1\n,2\n1,3\n", b.csv: "id,m\n1,4\n,5\n2,6\n"}
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32, n: int32}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: "decimal(5,2)", m: int32}}}
  both: {use: hash-join, from: {left: a, right: b}, with: {keys: {id: id}}}
  save: {use: flat-file-destination, from: both, with: {path: out.csv}}
  rest: {use: flat-file-destination, from: both.left_only, with: {path: rest.csv}}
expect: {files: {out.csv: "id,n,m\n2,1,6\n1,3,4\n", rest.csv: "id,n\n,2\n"}, stderr: ["both.right_only -> (not read)"]}
---
about: A name on both sides, and keys that cannot be compared, are refused.
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32, name: string}}}
  one: {use: hash-join, from: {left: a, right: a}, with: {keys: {id: id}}}
  two: {use: hash-join, from: {left: a, right: a}, with: {keys: {id: name}}}
expect: {exit: 5, stderr: ["both sides have a column `name`", "`id` is int32 and `name` is string"]}
---
about: A cross join gives every row the grand total of the same source.
files: {in.csv: "n\n1\n3\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  all: {use: aggregate, from: read, with: {columns: {total: {sum: n}}}}
  both: {use: cross-join, from: {left: read, right: all}}
  save: {use: flat-file-destination, from: both, with: {path: out.csv}}
expect: {files: {out.csv: "n,total\n1,4\n3,4\n"}}
