about: Deleting what is missing succeeds.
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: delete, path: nowhere/*.tmp, count: n}
expect:
  variables: {"n": "0"}
---
about: Deleting a missing file can be a failure.
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: delete, path: a.tmp, fail_if_none: true}
expect:
  exit: 1
  stderr: ["a.tmp does not exist"]
---
about: A wildcard deletes only the files that it matches.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: delete, path: in/*.csv, recursive: true, count: n}
expect:
  files: {"in/a.csv": null, "in/sub/e.csv": null, "in/c.csvx": "c", "in/.git/f.csv": "f"}
  variables: {"n": "3"}
---
about: A folder with files is deleted only when that is asked for.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: delete, path: in}
expect:
  exit: 1
  files: {"in/a.csv": "a"}
  stderr: ["is not empty", "recursive: true"]
---
about: Emptying a folder removes hidden files and inner folders too.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: empty_folder, path: in, count: n}
expect:
  files: {"in/.d.csv": null, "in/.git/f.csv": null}
  variables: {"n": "6"}
---
about: An unset variable deletes nothing.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {folder: {type: string}}
  tasks:
    work:
      use: file-system
      with: {operation: delete, path: {expr: '@folder'}, recursive: true}
expect:
  exit: 1
  files: {"in/a.csv": "a"}
  stderr: ["`path` is empty"]
---
about: The package's folder is never emptied.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: empty_folder, path: ./}
expect:
  exit: 1
  files: {"in/a.csv": "a"}
  stderr: ["will not empty"]
---
about: A connection's root is never deleted.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  connections: {box: {use: file, with: {path: in}}}
  tasks:
    work:
      use: file-system
      with: {operation: delete, path: 'box://', recursive: true}
expect:
  exit: 1
  files: {"in/a.csv": "a"}
  stderr: ["will not delete box://"]
---
about: Making a folder that exists is a failure only if that is asked for.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    lenient: {use: file-system, with: {operation: make_folder, path: in}}
    strict: {after: [lenient], use: file-system, with: {operation: make_folder, path: in, if_exists: fail}}
expect:
  exit: 1
  stderr: ["in exists already", "strict"]
