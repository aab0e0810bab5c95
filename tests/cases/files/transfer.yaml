about: Files are fetched from a connection, removed there and counted.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  connections: {box: {use: file, with: {path: in}}}
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: file-transfer
      with: {from: 'box://*.csv', to: got, remove_source: true, count: n}
expect:
  files: {"got/a.csv": "a", "got/b.csv": "b", "in/a.csv": null}
  variables: {"n": "2"}
---
about: A file is sent to a connection's root with CRLF line ends.
files: {"in/a.csv": "a", "in/b.csv": "b", "x.txt": "1\n2\r\n3"}
package: |
  penstock: 1
  connections: {box: {use: file, with: {path: in}}}
  tasks:
    work:
      use: file-transfer
      with: {from: x.txt, to: 'box://', line_ends: crlf}
expect:
  files: {"in/x.txt": "1\r\n2\r\n3", "x.txt": "1\n2\r\n3"}
---
about: A converted file's source is removed too.
files: {"x.txt": "1\r\n2\r"}
package: |
  penstock: 1
  tasks:
    work:
      use: file-transfer
      with: {from: x.txt, to: y.txt, line_ends: lf, remove_source: true}
expect:
  files: {"y.txt": "1\n2\r", "x.txt": null}
---
about: The line ends of a compressed file are not converted.
files: {"x.gz": {hex: "1f8b08000000000002034be4020007a1eadd02000000"}}
package: |
  penstock: 1
  tasks:
    work:
      use: file-transfer
      with: {from: x.gz, to: out/, line_ends: crlf}
expect:
  exit: 1
  files: {"out/x.gz": null}
  stderr: ["x.gz is compressed"]
