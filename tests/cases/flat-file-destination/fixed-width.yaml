about: Values are padded to their widths in characters, and names are cut.
files:
  in.csv: "id,name\n1,é\n22,\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, columns: {number: {from: id, width: 3}, name: {width: 5}}}
expect:
  files:
    out.csv: "numname \n1  é    \n22      \n"
---
about: The last column of ragged right is not padded.
files:
  in.csv: "id,name\n1,é\n22,\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: ragged_right, columns: {id: {width: 3}, name: name}}
expect:
  files:
    out.csv: "id name\n1  é\n22 \n"
---
about: Records can follow each other directly.
files:
  in.csv: "id,name\n1,é\n22,\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, header: false, line_ends: false, null_values: ["NULL"], columns: {id: {width: 3}, name: {width: 5}}}
expect:
  files:
    out.csv: "1  é    22 NULL "
---
about: Text that is too wide fails the flow.
files:
  in.csv: "id,name\n1,écrous\n2,nut\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, columns: {id: {width: 3}, name: {width: 5}}}
expect:
  exit: 1
  stderr:
    - "convert.truncation"
    - "takes 6 characters, and `width` is 5"
    - "écrous"
  files:
    out.csv: null
---
about: An ignored truncation cuts the text.
files:
  in.csv: "id,name\n1,écrous\n2,nut\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, columns: {id: {width: 3}, name: {width: 5}}}
    on_truncation: ignore
expect:
  files:
    out.csv: "id name \n1  écrou\n2  nut  \n"
---
about: A number is never cut, and a line end never written.
files:
  in.csv: "id,name\n1000,a\n2,\"a\nb\"\n3,c\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, columns: {id: {width: 3}, name: {width: 5}}}
    on_truncation: ignore
    on_error: redirect
  bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [id, error_code, error_column]}}
expect:
  files:
    out.csv: "id name \n3  c    \n"
    bad.csv: "1000,convert.overflow,id\n2,file.quote,name\n"
---
about: Spaces that pass for padding warn.
files:
  in.csv: "id,name\n1,a \n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, columns: {id: {width: 3}, name: {width: 5}}}
expect:
  stderr:
    - "`name` has text that is empty or ends in spaces"
  files:
    out.csv: "id name \n1  a    \n"
