about: An existing file is replaced.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "old\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv}
expect:
  files:
    out.csv: "id,name\n1,bolt\n"
---
about: An existing file can be refused.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "old\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: fail}
expect:
  exit: 1
  stderr:
    - "file.exists"
  files:
    out.csv: "old\n"
---
about: Appending to no file writes a header.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append}
expect:
  files:
    out.csv: "id,name\n1,bolt\n"
---
about: Appending writes no second header or mark.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "\uFEFF\"ID\", Name\n0,nut\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, bom: true}
expect:
  files:
    out.csv: "\uFEFF\"ID\", Name\n0,nut\n1,bolt\n"
---
about: Appending to a mark alone writes the header.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "\uFEFF"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, bom: true}
expect:
  files:
    out.csv: "\uFEFFid,name\n1,bolt\n"
---
about: Appending ends an open last line.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "id,name\r\n0,nut"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, line_ending: crlf}
expect:
  files:
    out.csv: "id,name\r\n0,nut\r\n1,bolt\r\n"
---
about: Appending ends an open last line in UTF-16.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: {hex: "fffe690064002c006e0061006d006500"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, encoding: utf-16le}
expect:
  files:
    out.csv: {hex: "fffe690064002c006e0061006d0065000a0031002c0062006f006c0074000a00"}
---
about: Appending refuses columns in another order.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "name,id\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append}
expect:
  exit: 1
  stderr:
    - "file.header"
    - "has `name` as column 1, where the rows to append have `id`"
  files:
    out.csv: "name,id\n"
---
about: Appending refuses a header with more columns.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "id,name,qty\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append}
expect:
  exit: 1
  stderr:
    - "has `qty` as column 3, where the rows to append have nothing"
  files:
    out.csv: "id,name,qty\n"
---
about: Appending without a header checks no names.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "0,nut\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, header: false}
expect:
  files:
    out.csv: "0,nut\n1,bolt\n"
---
about: Appending takes a fixed-width header.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "ID NAME\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, layout: fixed_width, columns: {id: {width: 3}, name: {width: 5}}}
expect:
  files:
    out.csv: "ID NAME\n1  bolt \n"
---
about: Appending refuses other widths.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: "id    name\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, layout: fixed_width, columns: {id: {width: 3}, name: {width: 5}}}
expect:
  exit: 1
  stderr:
    - "file.header"
  files:
    out.csv: "id    name\n"
---
about: Appending refuses another encoding.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: {hex: "fffe690064002c006e0061006d0065000a00"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append}
expect:
  exit: 1
  stderr:
    - "the file is UTF-16LE"
    - "encoding: utf-16le"
  files:
    out.csv: {hex: "fffe690064002c006e0061006d0065000a00"}
---
about: Appending refuses a file that ends in the DOS mark.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv: {hex: "69642c6e616d650d0a1a"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append}
expect:
  exit: 1
  stderr:
    - "0x1A"
  files:
    out.csv: {hex: "69642c6e616d650d0a1a"}
---
about: Appending gzip to plain text is refused.
files:
  in.csv: "id,name\n1,bolt\n"
  out.csv.gz: "id,name\n0,nut\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv.gz, if_exists: append}
expect:
  exit: 1
  stderr:
    - "file.damaged"
  files:
    out.csv.gz: "id,name\n0,nut\n"
---
about: A failure leaves the old file.
files:
  in.csv: "id,name\nx,bolt\n"
  out.csv: "old\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv}
expect:
  exit: 1
  files:
    out.csv: "old\n"
---
about: A file can be kept after a failure.
files:
  in.csv: "id,name\nx,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, keep_on_failure: true}
expect:
  exit: 1
  files:
    out.csv: "id,name\n"
---
about: The extension picks gzip.
files:
  in.csv: "id,name\n1,bolt\n"
package: |
  penstock: 1
  name: packed
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv.gz}}
    check:
      after: [write]
      flow:
        read: {use: flat-file-source, with: {path: out.csv.gz, columns: {id: int32, name: string}}}
        show: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,bolt\n"
---
about: A zip archive has one entry, named after it.
files:
  in.csv: "id,name\n1,bolt\n"
package: |
  penstock: 1
  name: packed
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        save: {use: flat-file-destination, from: read, with: {path: sales.zip}}
    check:
      after: [write]
      flow:
        read: {use: flat-file-source, with: {path: sales.zip, columns: {id: int32, name: string}, entries: sales.csv}}
        show: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,bolt\n"
---
about: Appending to gzip ends its open last line.
files:
  in.csv: "id,name\n1,bolt\n"
  out.gz: {hex: "1f8b0800000000000203cb4cd1c94bcc4de532d0c92b2d010085fea19a0d000000"}
package: |
  penstock: 1
  name: packed
  tasks:
    write:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        save: {use: flat-file-destination, from: read, with: {path: out.gz, if_exists: append}}
    check:
      after: [write]
      flow:
        read: {use: flat-file-source, with: {path: out.gz, columns: {id: int32, name: string}}}
        show: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n0,nut\n1,bolt\n"
