about: A copy takes a new name, in folders that are made for it.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: in/a.csv, to: x/y/new.csv, count: n}
expect:
  files: {"x/y/new.csv": "a", "in/a.csv": "a"}
  variables: {"n": "1"}
---
about: A target that is a folder already needs no slash.
files: {"in/a.csv": "a", "in/b.csv": "b", "out/old": ""}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: move, from: in/a.csv, to: out}
expect:
  files: {"out/a.csv": "a", "in/a.csv": null}
---
about: A wildcard's target is a folder.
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
      with: {operation: move, from: in/*.csv, to: out, count: n}
expect:
  files: {"out/a.csv": "a", "out/b.CSV": "b", "in/c.csvx": "c", "in/.d.csv": "d", "in/sub/e.csv": "e"}
  variables: {"n": "2"}
---
about: A recursive wildcard keeps relative paths and leaves its own target alone.
files: {"in/a.csv": "a", "in/sub/e.csv": "e", "in/done/old.csv": "o"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: move, from: in/*.csv, to: in/done, recursive: true}
expect:
  files: {"in/done/a.csv": "a", "in/done/sub/e.csv": "e", "in/done/old.csv": "o", "in/done/done/old.csv": null}
---
about: One target that exists stops a move before any file goes.
files: {"in/a.csv": "a", "in/b.csv": "b", "out/b.csv": "old"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: move, from: in/*, to: out/}
expect:
  exit: 1
  files: {"in/a.csv": "a", "out/a.csv": null, "out/b.csv": "old"}
  stderr: ["out/b.csv exists already", "if_exists"]
---
about: A target can be replaced.
files: {"in/a.csv": "a", "in/b.csv": "b", "out/b.csv": "old"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: in/*, to: out/, if_exists: replace}
expect:
  files: {"out/a.csv": "a", "out/b.csv": "b"}
---
about: A file that a move skips stays where it was.
files: {"in/a.csv": "a", "in/b.csv": "b", "out/in/b.csv": "old"}
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: move, from: in, to: out/, if_exists: skip, count: n}
expect:
  files: {"out/in/a.csv": "a", "out/in/b.csv": "old", "in/b.csv": "b"}
  variables: {"n": "1"}
---
about: A folder is copied whole.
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
      with: {operation: copy, from: in, to: backup, count: n}
expect:
  files: {"backup/.git/f.csv": "f", "backup/sub/e.csv": "e", "in/a.csv": "a"}
  variables: {"n": "6"}
---
about: A folder cannot go into itself.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: in, to: ./in/sub/}
expect:
  exit: 1
  files: {"in/sub/in/a.csv": null}
  stderr: ["inside the folder itself"]
---
about: A file cannot be moved onto itself.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: move, from: in/a.csv, to: in/, if_exists: replace}
expect:
  exit: 1
  files: {"in/a.csv": "a"}
  stderr: ["it is there already"]
---
about: A missing file fails a copy.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: in/x.csv, to: out/}
expect:
  exit: 1
  stderr: ["in/x.csv does not exist", "fail_if_none"]
---
about: A missing file can be allowed.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: in/x.csv, to: out/, fail_if_none: false, count: n}
expect:
  variables: {"n": "0"}
---
about: A wildcard that matches nothing warns.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: move, from: in/*.txt, to: out/, count: n}
expect:
  stderr: ["no file matches in/*.txt"]
  variables: {"n": "0"}
---
about: A wildcard in a folder's name is explained.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: i*/a.csv, to: out/}
expect:
  exit: 1
  stderr: ["has a wildcard", "recursive"]
---
about: Properties that do not suit the operation are reported before the run.
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: delete, from: a, count: nobody}
expect:
  exit: 5
  stderr: ["does not take `from`", "needs `path`", "nobody"]
---
about: A connection may be one file.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  connections: {one: {use: file, with: {path: in/a.csv}}}
  tasks:
    work:
      use: file-system
      with: {operation: copy, from: 'one://', to: out/}
expect:
  files: {"out/a.csv": "a"}
