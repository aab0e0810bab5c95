about: A title, semicolons and European spellings, as in the manual.
files:
  in.csv: "Stock, week 12\n\narticle;counted;price;left\n00417;28.03.2024;1.250,00;12\n00982;02.04.2024;7,5;n/a\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `skip_rows` skips 1 line of text above the table, starting with `Stock, week 12`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ";"
      skip_rows: 2
      decimal_mark: ","
      thousands_mark: "."
      null_values: [n/a]
      columns:
        article: string
        counted: {type: date, format: "%d.%m.%Y"}
        price: decimal(18,2)
        left: int64
---
about: Tabs without a header, with exponents and dates that only sometimes have a midnight.
files:
  in.csv: "2.5E-03\tXTS\t3/1/2020 0:00\r\n0.75\tXTS\t3/14/2020 0:00\r\n\t\t3/15/2020\r\n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: "\t"
      header: false
      columns:
        column_1: float64
        column_2: string
        column_3: {type: timestamp, format: "%m/%d/%Y %H:%M"}
---
about: A title and totals that a spreadsheet padded with delimiters are skipped.
files:
  in.csv: "Stock,,\n,,\nitem,qty,bin\nbolt,5,1\nnut,7,2\nTotal,12,\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `skip_rows` skips 1 line of text above the table, starting with `Stock,,`.
    # `trailer_rows` skips 1 line of text below the table, starting with `Total,12,`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      skip_rows: 2
      trailer_rows: 1
      columns:
        item: string
        qty: int64
        bin: int64
---
about: A full row that adds up its column is a trailer.
files:
  in.csv: "firm,sales\nAlba,5\nBrin,6\nTotal,11\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `trailer_rows` skips 1 line of text below the table, starting with `Total,11`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      trailer_rows: 1
      columns:
        firm: string
        sales: int64
---
about: A full row named Total that is no sum is kept.
files:
  in.csv: "firm,sales\nAlba,5\nBrin,6\nTotal,7\n"
args: [guess, in.csv]
expect:
  stdout: |
    # A run warns that the last row of the file looks like totals; `trailer_rows: 1` skips it, and 0 confirms it as data.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        firm: string
        sales: int64
---
about: Header and trailer records of another type are skipped.
files:
  in.csv: "H,20240101\nD,1,5\nD,2,6\nD,3,7\nT,3\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `skip_rows` skips 1 line of text above the table, starting with `H,20240101`.
    # `trailer_rows` skips 1 line of text below the table, starting with `T,3`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      header: false
      skip_rows: 1
      trailer_rows: 1
      columns:
        column_1: string
        column_2: int64
        column_3: int64
---
about: A row of units under the header is skipped.
files:
  in.csv: "item,mass\n,kg\nbolt,5\nnut,2\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `,kg` is skipped with the header above it, and the columns go by position.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      header: false
      skip_rows: 2
      columns:
        item: string
        mass: int64
---
about: Spaces part quoted names and numbers.
files:
  in.csv: "\"id\" \"qty\"\n1 2\n3 4\n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: " "
      columns:
        id: int64
        qty: int64
---
about: A space after every delimiter belongs to it.
files:
  in.csv: "id, name\n1, \"Frame, red\"\n2, Bell\n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ", "
      columns:
        id: int64
        name: string
---
about: A header wider than most rows is still the header, and the short rows are reported.
files:
  in.csv: "id,a,b\n1,5\n2,6\n3,7,8\n"
args: [guess, in.csv]
expect:
  stdout: |
    # 2 rows cannot be read, the first on line 2: the row has 2 fields, and the header has 3. Mend the file, or set `on_error: redirect`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        id: int64
        a: int64
        b: int64
---
about: A last row that was cut short is reported, and not skipped as a trailer.
files:
  in.csv: "id,qty\n1,5\n2,6\n3"
args: [guess, in.csv]
expect:
  stdout: |
    # 1 row cannot be read, the first on line 4: the row has 1 field, and the header has 2. Mend the file, or set `on_error: redirect`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        id: int64
        qty: int64
---
about: Excel's sep= line names the delimiter.
files:
  in.csv: "sep=#\nid#qty\n1#5\n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: "#"
      skip_rows: 1
      columns:
        id: int64
        qty: int64
---
about: Years are names, and a delimiter at the end of every line adds no column.
files:
  in.csv: "\"Land\",\"2001\",\"2002\",\n\"Oz, East\",\"51\",\"\",\n\"Utopia\",\"7\",\"8\",\n"
args: [guess, in.csv]
expect:
  stdout: |
    # Line 1 is taken for the header, though it looks much like the rows. If it is data, set `header: false`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      allow_trailing_delimiter: true
      columns:
        Land: string
        "2001": int64
        "2002": int64
---
about: Empty and repeated names are replaced, and the columns go by position.
files:
  in.csv: ",price,Price\n0,1.5,2\n1,2.5,3\n"
args: [guess, in.csv]
expect:
  stdout: |
    # The header has empty or repeated names, so it is skipped and the columns go by position.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      header: false
      skip_rows: 1
      columns:
        column_1: int64
        price: decimal(18,1)
        Price_2: int64
---
about: One name above values with commas is one column.
files:
  in.csv: "Member\nOkafor, Ada\nLindqvist, Bo\nTanaka, Chie\n"
args: [guess, in.csv]
expect:
  stdout: |
    # No delimiter parts the lines evenly from the first on, so each line is one value.
    # Line 1 is taken for the header, though it looks much like the rows. If it is data, set `header: false`.
    use: flat-file-source
    with:
      path: in.csv
      columns:
        Member: string
---
about: A column that holds the delimiter without quotes takes in the extra fields.
files:
  in.csv: "id,name,qty\n1,Pump,5\n2,Frame, 48,6\n3,Frame, red, 52,7\n4,Bell,8\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `name`: seems to hold the delimiter without quotes; a row's extra fields are joined to it.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      join_extra_fields: name
      columns:
        id: int64
        name: string
        qty: int64
---
about: Apostrophes that enclose fields are the quote.
files:
  in.csv: "id,name\n1,'Frame, red'\n2,'Bell'\n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      quote: "'"
      columns:
        id: int64
        name: string
---
about: Quotes that do not enclose fields are text.
files:
  in.csv: "id\ttitle\n1\t\"Hello\" she said\n2\tplain\n"
args: [guess, in.csv]
expect:
  stdout: |
    # Quotes do not enclose fields in the usual way, so they stay in the values, as do backslashes.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: "\t"
      quote: none
      columns:
        id: int64
        title: string
---
about: A header that comes again is skipped and spoils no type.
files:
  in.csv: "id,qty\n1,5\nid,qty\n2,6\n"
args: [guess, in.csv]
expect:
  stdout: |
    # The header comes again on line 3; `repeated_header` skips such lines.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      repeated_header: skip
      columns:
        id: int64
        qty: int64
---
about: Aligned columns get widths, despite commas and spaces in the values.
files:
  in.txt: "id  name         born\n1   Okafor, Ada  1990-01-31\n22  Li, Bo       1985-12-01\n333 Roy, Chie    2001-06-15\n"
args: [guess, in.txt]
expect:
  stdout: |
    # The widths come from positions that are blank on every line; fields that touch are not told apart.
    use: flat-file-source
    with:
      path: in.txt
      layout: ragged_right
      columns:
        id: {type: int64, width: 4}
        name: {type: string, width: 13}
        born: date
---
about: A query tool's underline and row count are skipped.
files:
  in.txt: "id   name\n---- -----\n   1 bolt\n  22 nut\n\n(2 rows affected)\n"
args: [guess, in.txt]
expect:
  stdout: |
    # The widths come from positions that are blank on every line; fields that touch are not told apart.
    # `trailer_rows` skips 1 line of text below the table, starting with `(2 rows affected)`.
    # `---- -----` is skipped with the header above it, and the columns go by position.
    use: flat-file-source
    with:
      path: in.txt
      layout: ragged_right
      header: false
      skip_rows: 2
      trailer_rows: 1
      columns:
        id: {type: int64, width: 5}
        name: string
