about: An unknown column gets a suggestion.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, columns: [id, nmae]}
expect:
  exit: 5
  stderr:
    - "no column `nmae`"
    - "did you mean `name`?"
    - "package.yaml:"
  files:
    out.csv: null
---
about: A column cannot be listed twice.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, columns: [id, id]}
expect:
  exit: 5
  stderr:
    - "`id` is listed twice"
  files:
    out.csv: null
---
about: No columns is a mistake.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, columns: []}
expect:
  exit: 5
  stderr:
    - "at least one column"
  files:
    out.csv: null
---
about: Every mistake is reported at once.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, delimiter: "\n", line_ends: false, encoding: klingon, columns: {id: {format: "%Y"}, name: {width: 3}}}
expect:
  exit: 5
  stderr:
    - "`delimiter` is one or more"
    - "`line_ends` applies only"
    - "no encoding `klingon`"
    - "int32 takes no `format`"
    - "`width` needs `layout"
  files:
    out.csv: null
---
about: Fixed widths need columns.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width}
expect:
  exit: 5
  stderr:
    - "`layout` needs `columns`"
  files:
    out.csv: null
---
about: Each fixed column needs a width, and none has quotes.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, always_quote: true, columns: {id: {width: 2}, name: name}}
expect:
  exit: 5
  stderr:
    - "`name` needs a `width`"
    - "`always_quote` applies only"
  files:
    out.csv: null
---
about: Widths have a limit.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, layout: fixed_width, columns: {id: {width: 4000000000}}}
expect:
  exit: 5
  stderr:
    - "at most 65536"
  files:
    out.csv: null
---
about: The encoding must have the characters of names and marks.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, encoding: ascii, bom: true, delimiter: "§", columns: {é: id}}
expect:
  exit: 5
  stderr:
    - "ASCII has no character '§'"
    - "no byte order mark"
    - "the header cannot have the name \"é\""
  files:
    out.csv: null
---
about: A marker cannot need quotes.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, null_values: ["a,b"]}
expect:
  exit: 5
  stderr:
    - "`null_values` are written without quotes"
  files:
    out.csv: null
---
about: A zip archive cannot be appended to.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.zip, if_exists: append}
expect:
  exit: 5
  stderr:
    - "cannot be `append` for a zip archive"
  files:
    out.zip: null
