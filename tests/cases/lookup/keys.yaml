about: match_nulls lets NULL find NULL.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], match_nulls: true, on_no_match: drop}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n1,c,one\n,d,none\n"
---
about: A repeated key can be made to fail.
files:
  in.csv: "id,n\n1,a\n"
  ref.csv: "key,name\n1,one\n2,two\n1,uno\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_duplicate: fail}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  exit: 1
  stderr:
    - 'the reference has key = 1 more than once, in its rows 1 and 3'
    - 'on_duplicate'
---
about: By default a repeated key warns, and its first row is used.
files:
  in.csv: "id,n\n1,a\n"
  ref.csv: "key,name\n1,one\n2,two\n1,uno\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name]}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files: {out.csv: "id,n,name\n1,a,one\n"}
  stderr:
    - 'the reference has key = 1 more than once, in its rows 1 and 3'
    - 'on_duplicate'
---
about: on_duplicate picks the first.
files:
  in.csv: "id,n\n1,a\n"
  ref.csv: "key,name\n1,one\n2,two\n1,uno\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_duplicate: first}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n1,a,one\n"
---
about: on_duplicate picks the last.
files:
  in.csv: "id,n\n1,a\n"
  ref.csv: "key,name\n1,one\n2,two\n1,uno\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_duplicate: last}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n1,a,uno\n"
---
about: The parts of a composite key do not run together.
files:
  in.csv: "id,n\na,bc\nab,c\n"
  ref.csv: "key,name\nab,c\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: string, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: string, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key, n: name}, add: {found: key}, on_no_match: keep}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,found\na,bc,\nab,c,ab\n"
---
about: Text is compared exactly, and the error shows the spaces.
files:
  in.csv: "id,n\nåse ,a\n"
  ref.csv: "key,name\nåse,one\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: string, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: string, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name]}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  exit: 1
  stderr:
    - 'no reference row matches id = "åse "'
---
about: ignore_case and trim change the comparison and not the values.
files:
  in.csv: "id,n\nåse ,a\n"
  ref.csv: "key,name\n ÅSE,one\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: string, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: string, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], ignore_case: true, trim: true}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\nåse ,a,one\n"
---
about: Decimals are compared with integers by value.
files:
  in.csv: "id,n\n1,a\n1.5,b\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: "decimal(9,2)", n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_no_match: keep}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n1.00,a,one\n1.50,b,\n"
---
about: Every problem of validation is reported at once.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {n: key, idd: key}, add: {id: name}}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  exit: 5
  stderr:
    - '`n` is string and the reference''s `key` is int64'
    - 'convert one of them'
    - 'did you mean `id`?'
    - 'there is a column `id` already'
---
about: The items of `order_by` are written as a sort's keys are.
files: {in.csv: "k,z,name\n1,5,five\n1,,none\n1,7,seven\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {k: int32, z: int32, name: string}}}
  step: {use: lookup, from: {input: read, reference: read}, with: {keys: {k: k}, add: {won: name}, order_by: [z desc nulls first], on_duplicate: first}}
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "k,z,name,won\n1,5,five,none\n1,,none,none\n1,7,seven,none\n"}
