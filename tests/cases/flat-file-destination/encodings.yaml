about: UTF-8 can start with a byte order mark.
files:
  in.csv: "id,name\n1,é€\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, bom: true}
expect:
  files:
    out.csv: {hex: "efbbbf69642c6e616d650a312cc3a9e282ac0a"}
---
about: UTF-16 has a byte order mark by default.
files:
  in.csv: "id,name\n1,😀\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: utf-16le}
expect:
  files:
    out.csv: {hex: "fffe690064002c006e0061006d0065000a0031002c003dd800de0a00"}
---
about: UTF-16 can do without its mark.
files:
  in.csv: "id,name\n1,é€\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: utf-16be, bom: false}
expect:
  files:
    out.csv: {hex: "00690064002c006e0061006d0065000a0031002c00e920ac000a"}
---
about: A Windows code page is written.
files:
  in.csv: "id,name\n1,é€\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: 1252}
expect:
  files:
    out.csv: {hex: "69642c6e616d650a312ce9800a"}
---
about: An East Asian code page is written.
files:
  in.csv: "id,name\n1,日本\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: 932}
expect:
  files:
    out.csv: {hex: "69642c6e616d650a312c93fa967b0a"}
---
about: A character that the code page lacks fails the flow.
files:
  in.csv: "id,name\n1,é€\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: 850}
expect:
  exit: 1
  stderr:
    - "file.encoding"
    - "cp850 has no character '€' (U+20AC)"
    - "é€"
    - "name"
    - "in.csv"
  files:
    out.csv: null
---
about: A character that would become its look-alike is refused.
files:
  in.csv: "id,name\n1,¥5\n2,ok\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: shift_jis}
    on_error: redirect
  bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [id, error_code, error_column]}}
expect:
  files:
    out.csv: "id,name\n2,ok\n"
    bad.csv: "1,file.encoding,name\n"
---
about: An ignored character makes the value NULL.
files:
  in.csv: "id,name\n1,é€\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: ascii, columns: {id: id, label: name}}
    on_error: {columns: {name: ignore}}
expect:
  files:
    out.csv: "id,label\n1,\n"
