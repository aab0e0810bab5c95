about: A source and a task take the same files for a wildcard, whatever their case and brackets.
files: {"in [x]/a.csv": "id\n1\n", "in [x]/B.CSV": "id\n2\n", "in x/c.csv": "id\n3\n"}
package: |
  penstock: 1
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: "in [x]/*.csv", columns: {id: int32}}}
        save: {use: flat-file-destination, from: read, with: {path: "-"}}
    tidy: {after: [load], use: file-system, with: {operation: delete, path: "in [x]/*.csv"}}
expect: {stdout: "id\n2\n1\n", files: {"in [x]/B.CSV": null, "in x/c.csv": "id\n3\n"}}
---
about: A move does not write over one of its own files.
files: {in/sub/z: "1", in/sub/sub/z: "2"}
package: |
  penstock: 1
  tasks:
    up: {use: file-system, with: {operation: move, from: "in/sub/*", to: in/, recursive: true, if_exists: replace}}
expect: {exit: 1, stderr: [file.same], files: {in/sub/z: "1", in/sub/sub/z: "2"}}
---
about: A bare wildcard, as an empty variable leaves, does not delete the package's folder.
files: {keep.csv: "1"}
package: |
  penstock: 1
  tasks:
    tidy: {use: file-system, with: {operation: delete, path: "*", recursive: true}}
expect: {exit: 1, stderr: [file.root], files: {keep.csv: "1"}}
---
about: One archive's file does not replace another's.
files: {a/data.csv: "1", b/data.csv: "2"}
package: |
  penstock: 1
  tasks:
    a: {use: zip, with: {from: a/data.csv, to: in/a.zip}}
    b: {use: zip, with: {from: b/data.csv, to: in/b.zip}}
    unpack: {after: [a, b], use: unzip, with: {from: "in/*.zip", to: out, if_exists: replace}}
expect: {exit: 1, stderr: ["both in/a.zip and in/b.zip hold data.csv"], files: {out/data.csv: "1"}}
---
about: Waiting for a file without a name is an error.
package: |
  penstock: 1
  variables: {file: {type: string}}
  tasks:
    gate: {use: wait, with: {file: {expr: "@file"}}}
expect: {exit: 1, stderr: ["`file` is empty"]}
---
about: A final dot means what a folder holds, hidden files too.
files: {in/.env: "1", in/sub/a: "2", out/old: "3"}
package: |
  penstock: 1
  tasks:
    all: {use: file-system, with: {operation: copy, from: in/., to: out/}}
expect: {files: {out/.env: "1", out/sub/a: "2", out/old: "3"}}
