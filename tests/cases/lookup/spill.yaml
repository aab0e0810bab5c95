about: A reference that does not fit in memory gives the same rows, with a warning.
files: {in.csv: "k,day\nb,5\na,1\nc,1\nb,1\n", ref.csv: "k,from,to,v\nb,0,3,early\na,0,,always\nb,3,,late\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {k: string, day: int32}}}
  ref: {use: flat-file-source, with: {path: ref.csv, columns: {k: string, from: int32, to: int32, v: string}}}
  find:
    use: lookup
    from: {input: read, reference: ref}
    with: {keys: {k: k}, range: {column: day, from: from, to: to}, add: [v], on_no_match: keep}
  save: {use: flat-file-destination, from: find, with: {path: out.csv}}
args: [run, package.yaml, --memory-limit, "1"]
expect:
  files: {out.csv: "k,day,v\nb,5,late\na,1,always\nc,1,\nb,1,early\n"}
  stderr: [the reference does not fit in memory, find spilled]
---
about: Its duplicates are still found before the first row, with their places.
files: {ref.csv: "k\n7\n1\n7\n"}
flow:
  ref: {use: flat-file-source, with: {path: ref.csv, columns: {k: int32}}}
  find: {use: lookup, from: {input: ref, reference: ref}, with: {keys: {k: k}, on_duplicate: fail}}
args: [run, package.yaml, --memory-limit, "1"]
expect: {exit: 1, stderr: [in its rows 1 and 3]}
