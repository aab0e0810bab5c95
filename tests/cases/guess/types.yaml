about: Codes with leading zeros and long runs of digits stay text.
files:
  in.csv: "zip,card,n\n01067,4111111111111111,3\n80331,5500000000000004,4\n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        zip: string
        card: string
        "n": int64
---
about: A spreadsheet's accounting format has spaces, thousands marks and a dash for nothing.
files:
  in.csv: "town,count\nAlba, 105 \nBrin,\" 1,219,491 \"\nCove, -   \n"
args: [guess, in.csv]
expect:
  stdout: |
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      thousands_mark: ","
      null_values: ["-"]
      columns:
        town: string
        count: int64
---
about: Dates that could be day or month first stay text, with both formats in a note.
files:
  in.csv: "id,day\n1,01/02/2024\n2,03/04/2024\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `day`: left as string, since day or month may come first. Use {type: date, format: "%d/%m/%Y"} or {type: date, format: "%m/%d/%Y"}.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        id: int64
        day: string
---
about: Another column settles the order of day and month, with a note.
files:
  in.csv: "sent,due\n01/02/2024,25/02/2024\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `sent`: day or month may come first; the order is taken from the file's other dates.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        sent: {type: date, format: "%d/%m/%Y"}
        due: {type: date, format: "%d/%m/%Y"}
---
about: A point before three digits is read as a decimal mark, with a note.
files:
  in.csv: "id,weight\n1,1.234\n2,12\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `weight`: the point in `1.234` is read as a decimal mark. If it marks thousands, set `thousands_mark: "."`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        id: int64
        weight: decimal(18,3)
---
about: Between semicolons a point before three digits stays text.
files:
  in.csv: "id;weight\n1;1.234\n2;12\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `weight`: left as string, since the mark in `1.234` may stand for decimals or thousands. Set `decimal_mark` or `thousands_mark`, and a number type.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ";"
      columns:
        id: int64
        weight: string
---
about: A marker that is a code in another column is not declared.
files:
  in.csv: "land,rank\nNA,4\nNO,NA\nNZ,2\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `rank`: left as string, since `NA` seems to be NULL here and a value in `land`. If it is NULL in both, add it to `null_values` and use int64.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        land: string
        rank: string
---
about: A note names the text columns that a marker touches.
files:
  in.csv: "name,qty\nNULL,4\nbolt,NULL\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `name`: `NULL` is read as NULL in this text too, unless it is in quotes.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      null_values: ["NULL"]
      columns:
        name: string
        qty: int64
---
about: A spreadsheet's day numbers get a note.
files:
  in.csv: "id,date\n1,45323\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `date`: these may be a spreadsheet's day numbers; if so, format the cells as dates and save it again.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        id: int64
        date: int64
---
about: A note names the value that keeps numbers as text.
files:
  in.csv: "id,qty\n1,5\n2,6\n3,tbd\n4,8\n"
args: [guess, in.csv]
expect:
  stdout: |
    # `qty`: left as string, since `tbd` is not a number. If it means NULL, add it to `null_values`.
    use: flat-file-source
    with:
      path: in.csv
      delimiter: ","
      columns:
        id: int64
        qty: string
