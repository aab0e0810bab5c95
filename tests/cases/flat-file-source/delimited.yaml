about: A final 0x1A byte after the last line end is not a row.
files:
  in.csv: "id,item\r\n1,bolt\r\n2,nut\r\n\u001a"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
---
about: A file with only LF line ends loads every row without being told.
files:
  in.csv: "id,item\n1,valve\n2,pipe\n3,gate\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,valve\n2,pipe\n3,gate\n"
---
about: CRLF, LF and CR in one file each end one row, leave nothing in the value and count as one line.
files:
  in.csv: "id,item\r\n1,valve\n2,pipe\r3,gate\r\nx,pump\n5,weir\r"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,valve\n2,pipe\n3,gate\n5,weir\n"
    bad.out: "5\n"
---
about: A UTF-8 BOM before a quoted first header name is not part of the name.
files:
  in.csv: "\ufeff\"id\",\"item\"\r\n1,crème\r\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,crème\n"
---
about: Two quotes inside a quoted field stand for one, at the start, middle or end.
files:
  in.csv: "id,item\n1,\"the \"\"big\"\" gate\"\n2,\"\"\"open\"\", then shut\"\n3,\"\"\"\"\n4,\"pipe 6\"\"\"\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,\"the \"\"big\"\" gate\"\n2,\"\"\"open\"\", then shut\"\n3,\"\"\"\"\n4,\"pipe 6\"\"\"\n"
---
about: A quote in the middle of an unquoted field is plain text and swallows no later rows.
files:
  in.csv: "id,item,qty\n1,6\" pipe,4\n2,elbow,9\n3,8\" pipe,2\n4,cap 2\",1\n5,tee,7\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item,qty\n1,\"6\"\" pipe\",4\n2,elbow,9\n3,\"8\"\" pipe\",2\n4,\"cap 2\"\"\",1\n5,tee,7\n"
---
about: Line ends and blank lines inside quotes stay in the value, and rejects are numbered by the physical line they start on.
files:
  in.csv: "id,item\n1,\"top\nbottom\"\n2,\"a\r\n\r\nb\"\nx,\"bad\nrow\"\n4,last\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,\"top\nbottom\"\n2,\"a\r\n\r\nb\"\n4,last\n"
    bad.out: "7\n"
---
about: A row with too few fields is rejected and borrows nothing from the next row.
files:
  in.csv: "id,item,qty\r\n1,bolt,5\r\n2,nut\r\n3,washer,8\r\n4,pin,\r\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string", "qty": "int32"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item,qty\n1,bolt,5\n3,washer,8\n4,pin,\n"
    bad.out: "3\n"
---
about: A row with an extra field is rejected, even when the extra field is empty.
files:
  in.csv: "id,item\n1,bolt\n2,nut,brass\n3,pin,\n4,\"cap,red\"\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n4,\"cap,red\"\n"
    bad.out: "3\n4\n"
---
about: The last row keeps its last character when no line end follows it.
files:
  in.csv: "id,qty\n1,250\n2,4075"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,qty\n1,250\n2,4075\n"
---
about: Blank lines and a row of nothing but separators are skipped, and still count as lines.
files:
  in.csv: "id,item\r\n\r\n1,bolt\r\n\r\n\r\n,\r\nx,nut\r\n3,pin\r\n\r\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n3,pin\n"
    bad.out: "7\n"
---
about: Title rows above the header are skipped and still count in line numbers.
files:
  in.csv: "Stock list\nDepot 4, north yard, week 12\nid,item\n1,bolt\n2\n3,pin\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      skip_rows: 2
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n3,pin\n"
    bad.out: "5\n"
---
about: Columns of one type follow their header names despite another order, another case and surrounding spaces.
files:
  in.csv: " HIGH ,Id,low\n90,1,10\n75,2,25\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "low": "int32", "high": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,low,high\n1,10,90\n2,25,75\n"
---
about: A file whose header lacks a declared column is refused by that column's name.
files:
  in.csv: "id,qty\n1,5\n2,6\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "warehouse": "string", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  exit: 1
  stderr: ["warehouse"]
  files:
    good.out: null
---
about: Leading zeros stay in a string column and are read as base ten in a number column.
files:
  in.csv: "code,qty\n00420,010\n\"007\",0089\n0,000\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"code": "string", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "code,qty\n00420,10\n007,89\n0,0\n"
---
about: 64-bit integers keep every digit, and one past either limit is rejected.
files:
  in.csv: "a,b\n9007199254740993,18446744073709551615\n9223372036854775808,1\n-9223372036854775808,0\n1,18446744073709551616\n9223372036854775807,9007199254740995\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"a": "int64", "b": "uint64"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "a,b\n9007199254740993,18446744073709551615\n-9223372036854775808,0\n9223372036854775807,9007199254740995\n"
    bad.out: "3\n5\n"
---
about: Small integers out of range or with a fraction are rejected, never wrapped, rounded or made NULL.
files:
  in.csv: "a,b\n127,255\n128,0\n-128, 7 \n-129,0\n0,256\n0,-1\n2.5,1\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"a": "int8", "b": "uint8"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "a,b\n127,255\n-128,7\n"
    bad.out: "3\n5\n6\n7\n8\n"
---
about: Decimals with more digits than a float holds are read exactly.
files:
  in.csv: "id,amount\n1,731500000000000000219.0417\n2,-0.0001\n3,999999999999999999999999.9999\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "amount": "decimal(28,4)"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,amount\n1,731500000000000000219.0417\n2,-0.0001\n3,999999999999999999999999.9999\n"
---
about: Extra decimal places pass only when they are zeros, and too many whole digits are rejected.
files:
  in.csv: "id,price\n1,4.5\n2,4.5000\n3,4.505\n4,999.99\n5,1000.00\n6,-7\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "price": "decimal(5,2)"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,price\n1,4.50\n2,4.50\n4,999.99\n6,-7.00\n"
    bad.out: "4\n6\n"
---
about: Timestamps that differ only in the seventh fractional digit stay different.
files:
  in.csv: "id,at\n1,2023-05-09 06:15:42.7654321\n2,2023-05-09 06:15:42.7654322\n3,2023-05-09 06:15:42.2500000\n4,2023-05-09 06:15:42.0000000\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "at": "timestamp(7)"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,at\n1,2023-05-09 06:15:42.7654321\n2,2023-05-09 06:15:42.7654322\n3,2023-05-09 06:15:42.25\n4,2023-05-09 06:15:42\n"
---
about: With a decimal comma and a thousands dot, 2.500 is two and a half thousand.
files:
  in.csv: "id;amount\n1;17,25\n2;2.500\n3;-1.204.300,5\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      delimiter: ";"
      decimal_mark: ","
      thousands_mark: "."
      columns: {"id": "int32", "amount": "decimal(12,2)"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,amount\n1,17.25\n2,2500.00\n3,-1204300.50\n"
---
about: A day-first format is followed on every row, and dates written another way are rejected instead of guessed.
files:
  in.csv: "id,day\n1,04/07/2022\n2,07/25/2022\n3,25/07/2022\n4,2022-07-26\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "day": {"type": "date", "format": "%d/%m/%Y"}}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,day\n1,2022-07-04\n3,2022-07-25\n"
    bad.out: "3\n5\n"
---
about: Days that are not on the calendar are rejected instead of rolling into the next month.
files:
  in.csv: "id,day\n1,2024-02-29\n2,2023-02-29\n3,2023-04-31\n4,0000-00-00\n5,2023-12-31\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "day": "date"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,day\n1,2024-02-29\n5,2023-12-31\n"
    bad.out: "3\n4\n5\n"
---
about: An unquoted empty field is NULL, a quoted one is the empty string, and a space or the word NULL is text.
files:
  in.csv: "id,item,qty\n1,,\n2,\"\",3\n3, ,4\n4,NULL,5\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item,qty\n1,,\n2,\"\",3\n3, ,4\n4,NULL,5\n"
---
about: A listed NULL marker matches a whole field of any type and never part of one.
files:
  in.csv: "id,item,qty\n1,NA,NA\n2,NAIL,6\n3,\"\",7\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      null_values: ["NA"]
      columns: {"id": "int32", "item": "string", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item,qty\n1,,\n2,NAIL,6\n3,\"\",7\n"
---
about: Only the whole delimiter splits fields; a part of it, or all of it inside quotes, is text.
files:
  in.csv: "id~|~item~|~qty\n1~|~a~b|c~|~5\n2~|~\"x~|~y\"~|~6\n3~|~~|~7\n4~|~end~~|~8\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      delimiter: "~|~"
      columns: {"id": "int32", "item": "string", "qty": "int32"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item,qty\n1,a~b|c,5\n2,x~|~y,6\n3,,7\n4,end~,8\n"
---
about: Windows-1252 bytes decode correctly, including the range where it differs from Latin-1.
files:
  in.csv: {hex: "69642c6974656d0d0a312c636166e90d0a322c8020350d0a332c93746170942096206e65770d0a"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      encoding: "windows-1252"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,café\n2,€ 5\n3,“tap” – new\n"
---
about: A UTF-16 BOM overrides the default encoding, and characters holding the bytes of LF or a comma split nothing.
files:
  in.csv: {hex: "fffe690064002c006900740065006d000d000a0031002c000a4e346c0d000a0032002c002c0120003dd8a7dc0d000a00"}
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "item": "string"}
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
expect:
  files:
    good.out: "id,item\n1,上水\n2,Ĭ 💧\n"
---
about: Text longer than its column is rejected instead of cut, and enclosing or doubled quotes add no length.
files:
  in.csv: "id,code\n1,abcde\n2,abcdef\n3,\"vwxyz\"\n4,\"ab\"\"cd\"\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      columns: {"id": "int32", "code": "string(5)"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,code\n1,abcde\n3,vwxyz\n4,\"ab\"\"cd\"\n"
    bad.out: "3\n"
---
about: Without a header the first line is data, and a BOM and a row-count footer never become values.
files:
  in.csv: "\ufeff1\tbolt\n2\tnut\n2 rows written\n"
flow:
  read:
    use: flat-file-source
    with:
      path: "in.csv"
      header: false
      delimiter: "\t"
      columns: {"id": "int32", "item": "string"}
    on_error: redirect
    on_truncation: redirect
  good: {use: flat-file-destination, from: read, with: {path: good.out}}
  why: {use: select, from: read.error, with: {columns: [error_line]}}
  bad: {use: flat-file-destination, from: why, with: {path: bad.out, header: false}}
expect:
  files:
    good.out: "id,item\n1,bolt\n2,nut\n"
    bad.out: "3\n"
