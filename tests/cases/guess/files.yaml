about: A byte order mark names the encoding.
files:
  in.csv: {hex: "fffe690064002c007100740079000d000a0031002c0035000d000a00"}
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      encoding: utf-16le
      delimiter: ","
      columns:
        id: int64
        qty: int64
---
about: A file that is not UTF-8 gets a guessed encoding and a note.
files:
  in.csv: {hex: "69642c6e616d650a312c4a6f73e92053e16e6368657a0a322c4672616ee76f69730a"}
args: [guess, in.csv]
expect:
  stdout: |
    # Line 2 is not UTF-8. In windows-1252, which is a guess, it has `1,José Sánchez`; if that looks wrong, change `encoding`.
    use: flat-file-source
    with:
      path: in.csv
      encoding: windows-1252
      delimiter: ","
      columns:
        id: int64
        name: string
---
about: Gzip is known by its first bytes.
files:
  in.dat: {hex: "1f8b0800000000000203cb4cd1292ca9e432d431e502009ae6b3d90b000000"}
args: [guess, in.dat]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.dat
      compression: gzip
      delimiter: ","
      columns:
        id: int64
        qty: int64
---
about: Of several zip entries the CSV file is read.
files:
  in.zip: {hex: "504b0304140000000000000021001635963106000000060000000900000061626f75742e74787448656c6c6f0a504b0304140000000000000021009ae6b3d90b0000000b0000000900000073746f636b2e63737669642c7174790a312c350a504b010214031400000000000000210016359631060000000600000009000000000000000000000080010000000061626f75742e747874504b01021403140000000000000021009ae6b3d90b0000000b00000009000000000000000000000080012d00000073746f636b2e637376504b050600000000020002006e0000005f0000000000"}
args: [guess, in.zip]
expect:
  stdout: |
    # The archive holds 2 files, and only `stock.csv` is read. Widen `entries` to read others like it.
    use: flat-file-source
    with:
      path: in.zip
      entries: stock.csv
      delimiter: ","
      columns:
        id: int64
        qty: int64
---
about: A binary file is no flat file.
files:
  in.png: {hex: "89504e470d0a1a0a0000000d4948445200000001"}
args: [guess, in.png]
expect:
  exit: 1
  stderr: ["guess.unknown"]
---
about: JSON is no flat file.
files:
  in.json: "[\n  {\"id\": 1, \"qty\": 5},\n  {\"id\": 2, \"qty\": 6}\n]\n"
args: [guess, in.json]
expect:
  stdout: "use: json-source\nwith:\n  path: in.json\n  columns:\n    id: int64\n    qty: int64\n"
---
about: An empty file is refused by name.
files:
  in.csv: "\n"
args: [guess, in.csv]
expect:
  exit: 1
  stderr: ["file.empty", "in.csv"]
---
about: A quote that never closes is reported with its line.
files:
  in.csv: "id,name\n1,\"a\"\n2,\"b\"\n3,\"c\n"
args: [guess, in.csv]
expect:
  exit: 1
  stderr: ["file.quote", "in.csv, line 4"]
