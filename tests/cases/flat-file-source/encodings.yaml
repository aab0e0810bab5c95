about: Bytes that are not UTF-8 are an error of their row.
files:
  in.csv: {hex: "69642c6974656d0a312c626f6c740a392c636166e90a322c6e75740a"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code, error_column]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "3,file.encoding,item\n"
---
about: The error for invalid bytes suggests an encoding.
files:
  in.csv: {hex: "69642c6974656d0a392c636166e90a"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["not UTF-8", "`encoding`"]
  files:
    good.out: null
---
about: A DOS code page is named by its number.
files:
  in.csv: {hex: "69642c6974656d0a312c8e729b0a"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      encoding: 850
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,Ärø\n"
---
about: ISO-8859-1 is not read as Windows-1252.
files:
  in.csv: {hex: "69642c6974656d0a312ce9800a"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      encoding: "iso-8859-1"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,é\x80\n"
---
about: In Shift JIS, a second byte that looks like the delimiter splits nothing.
files:
  in.csv: {hex: "69647c6974656d0a317c837c839383760a327c830a"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      encoding: 932
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line, error_code]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,ポンプ\n"
    bad.out: "3,file.encoding\n"
---
about: UTF-16 without a byte order mark is refused with the fix.
files:
  in.csv: {hex: "690064002c006900740065006d000a0031002c0062006f006c0074000a0032002c006e00750074000a00"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["encoding: utf-16le"]
  files:
    good.out: null
