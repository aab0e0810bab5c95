about: Only the first header is kept, and no two lines are fused.
files:
  "in/0.csv": ""
  "in/a.csv": {hex: "efbbbf69640d0a31"}
  "in/b.csv": {hex: "efbbbf69640d0a320d0a1a"}
  "in/c.csv": "id"
  "in/d.csv": "id\r\n3"
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-system
      with: {operation: concatenate, from: in/*.csv, to: out/all.csv, header_lines: 1, count: n}
expect:
  files: {"out/all.csv": {hex: "efbbbf69640d0a310d0a320d0a33"}}
  variables: {"n": "5"}
---
about: A header that differs earns a warning.
files: {"a.csv": "id,qty\n1,2\n", "b.csv": "qty,id\n3,4\n"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: concatenate, from: '*.csv', to: all.txt, header_lines: 1}
expect:
  stderr: ["the header of b.csv differs"]
---
about: The last run's result is not joined to itself.
files: {"in/a.csv": "a", "in/b.csv": "b", "in/all.csv": "a\nb"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: concatenate, from: in/*.csv, to: in/all.csv, if_exists: replace}
expect:
  files: {"in/all.csv": "a\nb"}
---
about: UTF-16 is refused, and no part of the result is left.
files: {"in/a.csv": "a", "in/b.csv": {hex: "fffe62000a00"}}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: concatenate, from: in/*, to: all.csv}
expect:
  exit: 1
  files: {"all.csv": null}
  stderr: ["in/b.csv is UTF-16"]
---
about: Having nothing to join is a failure.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-system
      with: {operation: concatenate, from: in/*.txt, to: all.csv}
expect:
  exit: 1
  files: {"all.csv": null}
  stderr: ["no file matches"]
