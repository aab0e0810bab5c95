about: A source adds each row's file and line.
files: {in/a.csv: "id\n1\n\n2\n", in/b.csv: "id\n3\n", in/.a.csv: "junk"}
flow:
  read: {use: flat-file-source, with: {path: in/*.csv, columns: {id: int32}}, file_column: file, line_column: line}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {files: {out.csv: "id,file,line\n1,in/a.csv,2\n2,in/a.csv,4\n3,in/b.csv,2\n"}, stderr: ["read skipped as blank"]}
---
about: One output feeds several nodes, and nodes may be written in any order.
files: {in.csv: "id\n1\n2\n"}
flow:
  a: {use: flat-file-destination, from: read, with: {path: a.csv}}
  b: {use: flat-file-destination, from: read.output, with: {path: b.csv}}
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
expect: {files: {a.csv: "id\n1\n2\n", b.csv: "id\n1\n2\n"}}
---
about: A list leads several paths with the same columns into any input.
files: {a.csv: "id,item\n1,bolt\n", b.csv: "item,id\nnut,2\n"}
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32, item: string}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {item: string, id: int32}}}
  save: {use: flat-file-destination, from: [a, b], with: {path: out.csv}}
expect: {files: {out.csv: "id,item\n1,bolt\n2,nut\n"}}
---
about: Paths that differ cannot share an input.
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: string}}}
  save: {use: flat-file-destination, from: [a, b], with: {path: out.csv}}
expect: {exit: 5, stderr: ["differ in the column `id`"]}
---
about: A lookup may take its reference from the source of its input.
files: {in.csv: "id,boss,name\n1,2,Ann\n2,2,Bo\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, boss: int32, name: string}}}
  find: {use: lookup, from: {input: read, reference: read}, with: {keys: {boss: id}, add: {boss_name: name}}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv, columns: [name, boss_name]}}
expect: {files: {out.csv: "name,boss_name\nAnn,Bo\nBo,Bo\n"}}
---
about: Two lookups may each take their reference from the other's source.
files: {a.csv: "id,a\n1,x\n", b.csv: "id,b\n1,y\n"}
flow:
  a: {use: flat-file-source, with: {path: a.csv, columns: {id: int32, a: string}}}
  b: {use: flat-file-source, with: {path: b.csv, columns: {id: int32, b: string}}}
  ab: {use: lookup, from: {input: a, reference: b}, with: {keys: {id: id}, add: [b]}}
  ba: {use: lookup, from: {input: b, reference: a}, with: {keys: {id: id}, add: [a]}}
  save: {use: flat-file-destination, from: [ab, ba], with: {path: out.csv}}
expect: {files: {out.csv: "id,a,b\n1,x,y\n1,x,y\n"}}
---
about: A flow may rewrite the file it reads.
files: {data.csv: "id\n1\n2\n"}
flow:
  read: {use: flat-file-source, with: {path: data.csv, columns: {id: int32}}}
  next: {use: derived-column, from: read, with: {columns: {id: 'id + 1'}}}
  save: {use: flat-file-destination, from: next, with: {path: data.csv}}
expect: {files: {data.csv: "id\n2\n3\n"}}
---
about: Two destinations cannot write one file.
files: {in.csv: "id\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  a: {use: flat-file-destination, from: read, with: {path: out.csv}}
  b: {use: flat-file-destination, from: read, with: {path: ./out.csv}}
expect: {exit: 1, files: {out.csv: null}, stderr: ["also written by `load / a`"]}
---
about: A destination in a folder that is not there fails before a row is read, and the others write nothing.
files: {in.csv: "id\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  a: {use: flat-file-destination, from: read, with: {path: a.csv}}
  b: {use: flat-file-destination, from: read, with: {path: nowhere/b.csv}}
expect: {exit: 1, files: {a.csv: null}, stderr: ["its folder does not exist"]}
---
about: A full device is an error that names the file.
files: {in.csv: "id\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: /dev/full}}
expect: {exit: 1, stderr: [file.disk_full, /dev/full]}
---
about: explain shows the trees, the buffers and the unused columns, and opens no file.
flow:
  items: {use: flat-file-source, with: {path: items.csv, columns: {id: int32, qty: int32, note: string}}}
  parts: {use: flat-file-source, with: {path: parts.csv, columns: {id: int32, name: string}}}
  some: {use: conditional-split, from: items, with: {cases: {many: 'qty > 1'}}}
  find: {use: lookup, from: {input: some.many, reference: parts}, with: {keys: {id: id}, add: [name]}}
  save: {use: flat-file-destination, from: find, with: {path: out.csv, columns: [name]}}
args: [explain, package.yaml]
expect:
  stdout: |
    task load
      buffers: up to 65536 rows and about 1.0 MiB

      execution tree 1, once find has read its side input
        items (flat-file-source): read in parallel ranges
          -> some (conditional-split): fused, on all workers
            many -> find (lookup): fused, on all workers
              -> save (flat-file-destination): encoded on all workers, written in order

      execution tree 2
        parts (flat-file-source): read in parallel ranges
          -> find (lookup): side input `reference`, read first

      blocking components: none
      unused columns:
        items: note
