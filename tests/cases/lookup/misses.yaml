about: A row without a match fails the flow, and the error shows its key.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name]}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  exit: 1
  stderr:
    - 'lookup.no_match'
    - 'no reference row matches id = 7'
  files:
    out.csv: null
---
about: Kept rows get NULLs, and a NULL key matches nothing.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_no_match: keep}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n7,b,\n1,c,one\n,d,\n"
---
about: Dropped rows leave the others in order.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_no_match: drop}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n1,c,one\n"
---
about: An attached no_match gets the misses, with the input's columns alone.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name]}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
  missed: {use: flat-file-destination, from: find.no_match, with: {path: missed.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n1,c,one\n"
    missed.csv: "id,n\n7,b\n,d\n"
---
about: With keep, a miss goes to both outputs.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_no_match: keep}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
  missed: {use: flat-file-destination, from: find.no_match, with: {path: missed.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n7,b,\n1,c,one\n,d,\n"
    missed.csv: "id,n\n7,b\n,d\n"
---
about: A miss is a row error, so it can be redirected.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name]}, on_error: redirect}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: find.error, with: {path: bad.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n1,c,one\n"
    bad.csv: "id,n,error_code,error_column,error_reason\n7,b,lookup.no_match,id,no reference row matches id = 7\n,d,lookup.no_match,id,no reference row matches id = NULL\n"
---
about: An ignored miss gives NULLs.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name]}, on_error: ignore}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,two\n7,b,\n1,c,one\n,d,\n"
---
about: An empty reference matches nothing.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_no_match: keep}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,n,name\n2,a,\n7,b,\n1,c,\n,d,\n"
---
about: Failing contradicts an attached no_match.
files:
  in.csv: "id,n\n2,a\n7,b\n1,c\n,d\n"
  ref.csv: "key,name\n1,one\n2,two\n,none\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
  names: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string}}}
  find: {use: lookup, from: {input: read, reference: names}, with: {keys: {id: key}, add: [name], on_no_match: fail}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
  missed: {use: flat-file-destination, from: find.no_match, with: {path: missed.csv}}
expect:
  exit: 5
  stderr:
    - 'no row would reach the node that reads `no_match`'
