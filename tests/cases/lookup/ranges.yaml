about: A fact finds the version that was valid on its day, and a NULL end is open.
files:
  in.csv: "id,at\na,2023-12-31 23:59:59\na,2024-01-01 00:00:00\na,2019-06-01 00:00:00\nb,2024-01-01 00:00:00\na,\n"
  ref.csv: "key,lo,hi,sk\na,2024-01-01,,2\na,2020-01-01,2024-01-01,1\nb,,,3\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: string, at: timestamp}}}
  versions: {use: flat-file-source, with: {path: ref.csv, columns: {key: string, lo: date, hi: date, sk: int32}}}
  find:
    use: lookup
    from: {input: read, reference: versions}
    with: {keys: {id: key}, range: {column: at, from: lo, to: hi}, add: [sk], on_no_match: keep, on_duplicate: fail}
  save: {use: flat-file-destination, from: find, with: {path: out.csv, columns: [id, sk]}}
expect:
  files:
    out.csv: "id,sk\na,1\na,2\na,\nb,3\na,\n"
---
about: A range needs no keys, and order_by settles overlaps.
files:
  in.csv: "n\n5\n10\n99.5\n100\n-1\n"
  ref.csv: "least,band\n10,middle\n100,high\n0,low\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: "decimal(5,1)"}}}
  bands: {use: flat-file-source, with: {path: ref.csv, columns: {least: int32, band: string}}}
  find:
    use: lookup
    from: {input: read, reference: bands}
    with: {range: {column: n, from: least}, order_by: [least desc], on_duplicate: first, add: [band], on_no_match: keep}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "n,band\n5.0,low\n10.0,middle\n99.5,middle\n100.0,high\n-1.0,\n"
---
about: Ranges that share an end overlap when they include both.
files:
  in.csv: "n\n1\n"
  ref.csv: "lo,hi\n0,5\n5,9\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  bands: {use: flat-file-source, with: {path: ref.csv, columns: {lo: int32, hi: int32}}}
  find:
    use: lookup
    from: {input: read, reference: bands}
    with: {range: {column: n, from: lo, to: hi, includes: both}, on_duplicate: fail}
expect:
  exit: 1
  stderr: ['the reference has ranges that overlap, in its rows 1 and 2']
---
about: A miss shows the range's value, also in an empty reference.
files:
  in.csv: "zip\n0150\n"
  ref.csv: "lo,hi\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {zip: string}}}
  areas: {use: flat-file-source, with: {path: ref.csv, columns: {lo: string, hi: string}}}
  find: {use: lookup, from: {input: read, reference: areas}, with: {range: {column: zip, from: lo, to: hi}}}
expect:
  exit: 1
  stderr: ['no reference row matches zip = "0150"']
---
about: A range needs a bound that its value can be compared with.
files:
  in.csv: "n,day,u\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32, day: date, u: uuid}}}
  a: {use: lookup, from: {input: read, reference: read}, with: {range: {column: n}}}
  b: {use: lookup, from: {input: read, reference: read}, with: {range: {column: n, to: day}}}
  c: {use: lookup, from: {input: read, reference: read}, with: {range: {column: u, to: u}}}
args: [validate, package.yaml]
expect:
  exit: 5
  stderr:
    - 'a range needs `from`, `to` or both'
    - "`n` is int32 and the reference's `day` is date"
    - 'uuid has no ranges'
