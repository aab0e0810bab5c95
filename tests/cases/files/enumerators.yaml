about: A pattern ignores case, covers the whole name and passes over hidden files.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, pattern: '*.csv'}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  variables: {"seen": "in/a.csv;in/b.CSV;"}
---
about: A list of patterns yields each file once, and one with a dot finds hidden files.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in/, pattern: [a*, '?.csv', .*]}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  variables: {"seen": "in/.d.csv;in/a.csv;in/b.CSV;"}
---
about: A pattern may come from an expression.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, pattern: {expr: '"*." + "csvx"'}}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  variables: {"seen": "in/c.csvx;"}
---
about: Recursion enters the folders that are not hidden.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, recursive: true}, into: {item: relative_path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  variables: {"seen": "a.csv;b.CSV;c.csvx;sub/e.csv;"}
---
about: A file's fields come in their stated order.
files: {"in/2024/a.csv.gz": "12345"}
package: |
  penstock: 1
  variables:
    path: {type: string}
    name: {type: string}
    stem: {type: string}
    size: {type: int64}
    modified: {type: timestamptz}
    relative: {type: string}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, recursive: true}, into: [path, name, stem, size, modified, relative]}
      tasks:
        note: {use: expression, with: {set: '@size = @size'}}
expect:
  variables:
    "path": "in/2024/a.csv.gz"
    "name": "a.csv.gz"
    "stem": "a.csv"
    "size": "5"
    "relative": "2024/a.csv.gz"
---
about: Directories come before those inside them.
files: {"in/b/x": "", "in/a/z/x": "", "in/file": ""}
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: directories, with: {folder: in, recursive: true}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  variables: {"seen": "in/a;in/a/z;in/b;"}
---
about: Paths in a connection keep its name.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  connections: {box: {use: file, with: {path: in}}}
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: 'box://'}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  variables: {"seen": "box://a.csv;box://b.csv;"}
---
about: Finding nothing only warns.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, pattern: '*.txt'}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  stderr: ["no file in in matches *.txt"]
  variables: {"seen": ""}
---
about: Finding nothing can be a failure, which tells of files that are too young.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, min_age: 1h, fail_if_none: true}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  exit: 1
  stderr: ["apart from 2 younger than `min_age`"]
---
about: A missing folder is an error.
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: nowhere}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  exit: 1
  stderr: ["nowhere"]
---
about: A pattern with a folder in it is refused.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  variables: {item: {type: string}, seen: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: ., pattern: in/*.csv}, into: {item: path}}
      tasks:
        note: {use: expression, with: {set: '@seen = @seen + @item + ";"'}}
expect:
  exit: 5
  stderr: ["put any folder in `folder`"]
---
about: A loop archives each file, whatever its name holds.
files: {"in/a [1].csv": "a", "in/b?.csv": "b", "in/bc.csv": "c"}
package: |
  penstock: 1
  variables: {file: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in, pattern: "*.csv"}, into: [file]}
      tasks:
        archive: {use: file-system, with: {operation: move, from: {expr: "@file"}, to: archive/}}
expect:
  files: {"archive/a [1].csv": "a", "archive/b?.csv": "b", "archive/bc.csv": "c", "in/bc.csv": null}
