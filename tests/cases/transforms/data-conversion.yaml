about: Text is read by its format and marks, blank text is NULL, and `from` adds a column.
files:
  in.csv: |
    price;day;flag
    1.234,50;29/02/2024;J
    " ";;N
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {price: string, day: string, flag: string}}}
  convert:
    use: data-conversion
    from: read
    with:
      thousands_mark: .
      columns:
        price: decimal(9,2)
        day: {type: date, format: "%d/%m/%Y"}
        active: {from: flag, type: bool, format: J/N}
  save: {use: flat-file-destination, from: convert, with: {path: out.csv}}
expect:
  files: {out.csv: "price,day,flag,active\n1234.50,2024-02-29,J,true\n,,N,false\n"}
---
about: Values become text, dates become numbers and back, and bools become 0 and 1.
files:
  in.csv: |
    day,key,flag,bit
    2024-02-29,20240301,true,0
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {day: date, key: int32, flag: bool, bit: int8}}}
  convert:
    use: data-conversion
    from: read
    with:
      columns:
        text: {from: day, type: string(10), format: "%d.%m.%Y"}
        number: {from: day, type: int32, format: "%Y%m%d"}
        day: timestamp
        key: date
        flag: uint8
        bit: bool
  save: {use: flat-file-destination, from: convert, with: {path: out.csv}}
expect:
  files: {out.csv: "day,key,flag,bit,text,number\n2024-02-29 00:00:00,2024-03-01,1,false,29.02.2024,20240229\n"}
---
about: An overflow names the line, the column, the value and the range.
files: {in.csv: "qty\n1\n40000\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32}}}
  convert: {use: data-conversion, from: read, with: {columns: {qty: int16}}}
  save: {use: flat-file-destination, from: convert, with: {path: out.csv}}
expect:
  exit: 1
  files: {out.csv: null}
  stderr: ["convert.overflow", "in.csv, line 3", qty, '"40000"', "int16 holds -32768 to 32767"]
---
about: Lost digits and characters are truncations, and a number too long for its text is an error.
files:
  in.csv: |
    n,name,id
    1.50,Ann,7
    1.55,Bo,7
    2.00,Claude,7
    3.00,Di,12345
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: "decimal(5,2)", name: string, id: int32}}}
  convert:
    use: data-conversion
    from: read
    with: {columns: {n: "decimal(5,1)", name: string(3), id: string(3)}}
    on_truncation: {default: redirect, columns: {name: ignore}}
    on_error: ignore
  save: {use: flat-file-destination, from: convert, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: convert.error, with: {path: bad.csv, columns: [n, error_code, error_column]}}
expect:
  files:
    out.csv: "n,name,id\n1.5,Ann,7\n2.0,Cla,7\n3.0,Di,\n"
    bad.csv: "n,error_code,error_column\n1.55,convert.truncation,n\n"
---
about: Every impossible conversion is reported at once.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {day: date, n: int32}}}
  convert:
    use: data-conversion
    from: read
    with: {columns: {day: uuid, nn: int64, n: {type: int64, format: "%Y"}}}
expect:
  exit: 5
  stderr: ["date does not convert to uuid", "no column `nn`", "neither int32 nor int64 is text"]
---
about: refuse_empty makes empty text an error, and day_first reads a date with slashes.
files: {in.csv: "day\n\"\"\n1/2/2024\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {day: string}, keep_blank_rows: true}}
  typed: {use: data-conversion, from: read, on_error: redirect, with: {refuse_empty: true, day_first: false, columns: {day: date}}}
  save: {use: flat-file-destination, from: typed, with: {path: out.csv, header: false}}
  bad: {use: flat-file-destination, from: typed.error, with: {path: bad.csv, header: false, columns: [error_column]}}
expect:
  files: {out.csv: "2024-01-02\n", bad.csv: "day\n"}
---
about: A whole float converts exactly, and not by its shortest digits.
files: {in.csv: "x,y,z\n2147483648,-9223372036854775808,1152921504606846976\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {x: float32, y: float64, z: int64}}}
  step: {use: data-conversion, from: read, with: {columns: {x: int64, y: int64, z: float64}}}
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "x,y,z\n2147483648,-9223372036854775808,1152921504606847000\n"}
