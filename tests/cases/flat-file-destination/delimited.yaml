about: NULL is an empty field, and only values that need quotes get them.
files:
  in.csv: "id,name\n1,\n2,\"\"\n3,\"a,b\"\n4,\"say \"\"hi\"\"\"\n5,\"two\r\nlines\"\n6, spaced \n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv}
expect:
  files:
    out.csv: "id,name\n1,\n2,\"\"\n3,\"a,b\"\n4,\"say \"\"hi\"\"\"\n5,\"two\r\nlines\"\n6, spaced \n"
---
about: A header is written even with no rows.
files:
  in.csv: "id,name\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv}
expect:
  files:
    out.csv: "id,name\n"
---
about: With no header and no rows the file is empty.
files:
  in.csv: "id,name\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, header: false}
expect:
  files:
    out.csv: ""
---
about: A dash is standard output.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: "-"}
expect:
  stdout: "id,name\n1,bolt\n"
---
about: A list picks and orders columns.
files:
  in.csv: "id,name\n1,bolt\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, columns: [name, id]}
expect:
  files:
    out.csv: "name,id\nbolt,1\n"
---
about: A map renames, repeats and formats columns.
files:
  in.csv: "day,ok\n2024-02-29,true\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {day: date, ok: bool}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, columns: {"a,b": day, UK: {from: day, format: "%d/%m/%Y"}, ok: {format: Y/N}}}
expect:
  files:
    out.csv: "\"a,b\",UK,ok\n2024-02-29,29/02/2024,Y\n"
---
about: Everything but NULL can be quoted, with any quote, delimiter and line ending.
files:
  in.csv: "id,name\n1,it's\n2,\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, always_quote: true, quote: "'", delimiter: tab, line_ending: crlf}
expect:
  files:
    out.csv: "'id'\t'name'\r\n'1'\t'it''s'\r\n'2'\t\r\n"
---
about: Numbers follow the marks.
files:
  in.csv: "id,price\n1000,-1234.50\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, price: "decimal(9,2)"}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, delimiter: ";", thousands_mark: "."}
expect:
  files:
    out.csv: "id;price\n1.000;-1.234,50\n"
---
about: A number whose mark is the delimiter is quoted.
files:
  in.csv: "id,price\n1000,-1234.50\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, price: "decimal(9,2)"}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, decimal_mark: ","}
expect:
  files:
    out.csv: "id,price\n1000,\"-1234,50\"\n"
---
about: NULL is the first marker, and text like any marker is quoted.
files:
  in.csv: "id,name\n,NULL\n2,\n3,n/a\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, null_values: ["NULL", n/a]}
expect:
  files:
    out.csv: "id,name\nNULL,\"NULL\"\n2,NULL\n3,\"n/a\"\n"
---
about: A number that is a marker is an error.
files:
  in.csv: "id,name\n-999,x\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, null_values: ["-999"]}
expect:
  exit: 1
  stderr:
    - "file.null_value"
    - "would be read back as NULL"
    - "-999"
  files:
    out.csv: null
---
about: A blank row warns.
files:
  in.csv: "id,name\n1,\n2,x\n3,\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, columns: [name]}
expect:
  stderr:
    - "out.csv has 2 blank rows"
    - "keep_blank_rows"
  files:
    out.csv: "name\n\nx\n\n"
---
about: Without quotes, a value that needs them fails the flow.
files:
  in.csv: "id,name\n1,\"a,b\"\n2,\"5\"\" nail\"\n3,\"\"\n4,\"a\nb\"\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, quote: none}
expect:
  exit: 1
  stderr:
    - "file.quote"
    - "holds the delimiter"
    - "a,b"
    - "name"
  files:
    out.csv: null
---
about: Values that need quotes can be redirected.
files:
  in.csv: "id,name\n1,\"a,b\"\n2,\"5\"\" nail\"\n3,\"\"\n4,\"a\nb\"\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, quote: none}
    on_error: redirect
  bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [id, error_code, error_column]}}
expect:
  files:
    out.csv: "id,name\n2,5\" nail\n"
    bad.csv: "1,file.quote,name\n3,file.quote,name\n4,file.quote,name\n"
---
about: Part of a long delimiter needs quotes only where it would complete one.
files:
  in.csv: "id,name\n1,a~b|c\n2,a~|\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, delimiter: "~|~", columns: [name, id]}
expect:
  files:
    out.csv: "name~|~id\na~b|c~|~1\n\"a~|\"~|~2\n"
---
about: Formulas in text and names are escaped, and negative numbers are not.
files:
  in.csv: "id,name\n-1,=1+1\n2,\"@SUM(A1,A2)\"\n3, +x\n4,-2\n5,\tx\n6,a=b\n7,＝1\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, escape_formulas: true, columns: {id: id, "=cmd": name}}
expect:
  files:
    out.csv: "id,'=cmd\n-1,'=1+1\n2,\"'@SUM(A1,A2)\"\n3,' +x\n4,'-2\n5,'\tx\n6,a=b\n7,'＝1\n"
---
about: verbatim escapes nothing, a column may differ in always_quote, and the preamble and header can repeat.
files: {in.csv: "a,b\n\"x,\"\"y\",\n", out.csv: "old\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: string, b: string}}}
  save:
    use: flat-file-destination
    from: read
    with: {path: out.csv, if_exists: append, verbatim: true, preamble: "top\n", repeat_header: true, columns: {a: a, b: {always_quote: true}}}
expect:
  files: {out.csv: "old\ntop\na,\"b\"\nx,\"y,\"\"\n"}
