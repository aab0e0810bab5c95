about: A pattern reads its files in name order, each with its own header and lines.
files:
  b.csv: "item;id\nx\nnut;2\n"
  a.csv: "id,item\n1,bolt\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "*.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_file, error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "b.csv,2\n"
---
about: A pattern that matches nothing is an error.
flow:
  read:
    use: flat-file-source
    with:
      path: "*.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["no file matches", "allow_no_files"]
  files:
    good.out: null
---
about: Matching nothing can be allowed.
flow:
  read:
    use: flat-file-source
    with:
      path: "*.csv"
      allow_no_files: true
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n"
---
about: Standard input is read once, trailer and all.
stdin: "id,item\n1,bolt\n2,nut\n2 rows\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "-"
      trailer_rows: 1
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: Every member of a gzip file is read.
files:
  in.csv.GZ: {hex: "1f8b0800000000000203cb4cd1c92c49cde532d449ca07004c0cca770c0000001f8b0800000000000203cb29e132d2c92b2de10200febdf2bf09000000"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv.GZ"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: The compression property overrides the extension.
files:
  in.dat: {hex: "1f8b0800000000000203cb4cd1c92c49cde532d449cacf29e132d2c92b2de102001ea5b1ae15000000"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.dat"
      compression: "gzip"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: A gzip file that is cut short is an error.
files:
  in.csv.gz: {hex: "1f8b0800000000000203cb4cd1c92c49cde532d449cacf29e132d2c92b2de102001ea5"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv.gz"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["cut short"]
  files:
    good.out: null
---
about: The entries of a zip archive that match are read in name order.
files:
  in.zip: {hex: "504b030414000000080000002100dd1cf5ab120000001000000005000000622e435356cb2c49cdb5ce4ce1ca2b2db136e2aae00200504b030414000000000000002100ac2a93d80200000002000000090000006e6f7465732e7478746869504b030414000000000000002100cbae8ebb0f0000000f00000005000000612e63737669642c6974656d0a312c626f6c740a504b0102140314000000080000002100dd1cf5ab1200000010000000050000000000000000000000800100000000622e435356504b0102140314000000000000002100ac2a93d802000000020000000900000000000000000000008001350000006e6f7465732e747874504b0102140314000000000000002100cbae8ebb0f0000000f00000005000000000000000000000080015e000000612e637376504b050600000000030003009d000000900000000000"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.zip"
      entries: "*.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_file, error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "in.zip/b.CSV,3\n"
---
about: A zip archive that is cut short is an error.
files:
  in.zip: {hex: "504b030414000000080000002100dd1cf5ab120000001000000005000000622e435356cb2c49cdb5ce4ce1ca2b2db136e2aae00200504b0304140000"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.zip"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["cut short"]
  files:
    good.out: null
---
about: A zip entry that fails its checksum is an error.
files:
  in.zip: {hex: "504b0304140000000000000021001ea5b1ae150000001500000005000000612e63737669642c6974656d0a312c62656c740a322c6e75740a504b01021403140000000000000021001ea5b1ae1500000015000000050000000000000000000000800100000000612e637376504b0506000000000100010033000000380000000000"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.zip"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["checksum"]
  files:
    good.out: null
---
about: A zip archive with two entries of one name is refused, since only one could be read.
files:
  in.zip:
    hex: >
      504b0304140000000000000021005634a2d1040000000400000005000000612e6373766e0a310a504b030414000000000000
      00210095678ffa040000000400000005000000612e6373766e0a320a504b01021403140000000000000021005634a2d10400
      000004000000050000000000000000000000800100000000612e637376504b010214031400000000000000210095678ffa04
      00000004000000050000000000000000000000800127000000612e637376504b05060000000002000200660000004e000000
      0000
flow:
  read: {use: flat-file-source, with: {path: in.zip, columns: {n: int32}}}
expect: {exit: 1, stderr: [several entries of one name]}
