about: One flow writes a cache file, and others look up in it by different keys.
files:
  ref.csv: "key,name,unused\n1,one,x\n2,two,y\n"
  in.csv: "id,word\n2,ONE\n3,two\n"
package: |
  penstock: 1
  tasks:
    fill:
      flow:
        read: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64, name: string, unused: string}}}
        save: {use: lookup-cache, from: read, with: {path: names.cache, columns: {number: key, name: name}}}
    use:
      after: [fill]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, word: string}}}
        a: {use: lookup, from: read, with: {cache_file: names.cache, keys: {id: number}, add: [name], on_no_match: keep}}
        b: {use: lookup, from: a, with: {cache_file: names.cache, keys: {word: name}, add: [number], ignore_case: true}}
        save: {use: flat-file-destination, from: b, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,word,name,number\n2,ONE,two,1\n3,two,,2\n"
---
about: A flow that fails leaves no cache file.
files:
  ref.csv: "key\n1\nx\n"
flow:
  read: {use: flat-file-source, with: {path: ref.csv, columns: {key: int64}}}
  save: {use: lookup-cache, from: read, with: {path: names.cache}}
expect:
  exit: 1
  files: {names.cache: null}
---
about: A file of another kind, a newer one and one that is cut short each say so.
files:
  in.csv: "id\n1\n"
  newer.cache: "Penstock lookup cache\n\x02\0\0\0"
  short.cache: "Penstock lookup cache\n\x01\0\0\0\x10\0"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  a: {use: lookup, from: read, with: {cache_file: in.csv, keys: {id: id}}}
  b: {use: lookup, from: read, with: {cache_file: newer.cache, keys: {id: id}}}
  c: {use: lookup, from: read, with: {cache_file: short.cache, keys: {id: id}}}
args: [validate, package.yaml]
expect:
  exit: 5
  stderr:
    - "in.csv is not a lookup's cache file"
    - 'newer.cache is a cache file of version 2, and this Penstock reads 1'
    - 'short.cache is cut short: it ends after 28 bytes'
---
about: A lookup has exactly one reference.
files:
  in.csv: "id\n1\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  none: {use: lookup, from: read, with: {keys: {id: id}}}
  two: {use: lookup, from: {input: read, reference: read}, with: {cache_file: x.cache, keys: {id: id}}}
  misspelt: {use: lookup, from: {input: read, referense: read}, with: {keys: {id: id}}}
  alone: {use: lookup, from: {reference: read}, with: {keys: {id: id}}}
  cached: {use: lookup, from: {input: read, reference: read}, with: {keys: {id: id}, cache: partial}}
args: [validate, package.yaml]
expect:
  exit: 5
  stderr:
    - 'nothing leads into the input `reference`'
    - 'the lookup has more than one reference'
    - 'did you mean `reference`?'
    - 'nothing leads into the input `input`'
    - '`cache` is for a reference in a database, and there is no `connection`'
