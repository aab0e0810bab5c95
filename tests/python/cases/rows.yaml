about: Every type reaches Python exactly, at both ends of its range, and comes back the same.
files:
  in.csv: |
    b,i8,i16,i32,i64,u8,u16,u32,u64,f32,f64,d,wide,s,short,bin,day,t,ts,ts7,tz,id
    false,-128,-32768,-2147483648,-9223372036854775808,0,0,0,0,-0.5,-0.1,-9999999999999.99,-9999999999999999999999999999.9999999999,é😀,abc,00ff,0001-01-01,00:00:00,0001-01-01 00:00:00,0001-01-01 00:00:00.0000001,0001-01-01 00:00:00+00:00,00000000-0000-0000-0000-000000000001
    ,,,,,,,,,,,,,x,,,,,,,,
    true,127,32767,2147483647,9223372036854775807,255,65535,4294967295,18446744073709551615,1.25,2.5,0.10,9999999999999999999999999999.9999999999,a,é,61,9999-12-31,23:59:59.999999999,9999-12-31 23:59:59.999999,9999-12-31 23:59:59.9999999,9999-12-31 23:59:59.999999+00:00,f81d4fae-7dec-11d0-a765-00a0c91e6bf6
flow:
  read:
    use: flat-file-source
    with:
      path: in.csv
      columns: {b: bool, i8: int8, i16: int16, i32: int32, i64: int64, u8: uint8, u16: uint16, u32: uint32, u64: uint64,
        f32: float32, f64: float64, d: "decimal(15,2)", wide: "decimal(38,10)", s: string, short: string(3), bin: binary,
        day: date, t: time, ts: timestamp, ts7: timestamp(7), tz: timestamptz, id: uuid}
  copy: {use: py/copy, from: read}
  save: {use: flat-file-destination, from: copy, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      b,i8,i16,i32,i64,u8,u16,u32,u64,f32,f64,d,wide,s,short,bin,day,t,ts,ts7,tz,id,shown
      false,-128,-32768,-2147483648,-9223372036854775808,0,0,0,0,-0.5,-0.1,-9999999999999.99,-9999999999999999999999999999.9999999999,é😀,abc,00ff,0001-01-01,00:00:00,0001-01-01 00:00:00,0001-01-01 00:00:00.0000001,0001-01-01 00:00:00+00:00,00000000-0000-0000-0000-000000000001,False -128 -32768 -2147483648 -9223372036854775808 0 0 0 0 -0.5 -0.1 -9999999999999.99 -9999999999999999999999999999.9999999999 é😀 abc b'\x00\xff' 0001-01-01 00:00:00 0001-01-01 00:00:00 0001-01-01 00:00:00.0000001 0001-01-01 00:00:00+00:00 00000000-0000-0000-0000-000000000001
      ,,,,,,,,,,,,,x,,,,,,,,,None None None None None None None None None None None None None x None None None None None None None None
      true,127,32767,2147483647,9223372036854775807,255,65535,4294967295,18446744073709551615,1.25,2.5,0.10,9999999999999999999999999999.9999999999,a,é,61,9999-12-31,23:59:59.999999999,9999-12-31 23:59:59.999999,9999-12-31 23:59:59.9999999,9999-12-31 23:59:59.999999+00:00,f81d4fae-7dec-11d0-a765-00a0c91e6bf6,True 127 32767 2147483647 9223372036854775807 255 65535 4294967295 18446744073709551615 1.25 2.5 0.10 9999999999999999999999999999.9999999999 a é b'a' 9999-12-31 23:59:59.999999999 9999-12-31 23:59:59.999999 9999-12-31 23:59:59.9999999 9999-12-31 23:59:59.999999+00:00 f81d4fae-7dec-11d0-a765-00a0c91e6bf6
---
about: Rows go to several outputs, are dropped, or are rejected by the component or for not fitting.
files: {in.csv: "id,n\n1,2\n2,\n3,-1\n4,100\n5,3\n6,4\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: int32}}}
  scale: {use: py/scale, from: read, with: {factor: 1.5}, on_error: redirect, on_truncation: ignore}
  all: {use: flat-file-destination, from: scale, with: {path: all.csv}}
  even: {use: flat-file-destination, from: scale.even, with: {path: even.csv}}
  bad: {use: flat-file-destination, from: scale.error, with: {path: bad.csv}}
expect:
  files:
    all.csv: "id,n,scaled\n1,2,3\n5,3,4\n6,4,6\n"
    even.csv: "id,n,scaled\n1,2,3\n6,4,6\n"
    bad.csv: |
      id,n,error_code,error_column,error_reason
      3,-1,py.negative,n,it is below zero
      4,100,convert.overflow,scaled,int8 holds -128 to 127
---
about: A value is not rounded in silence.
files: {in.csv: "n\n2\n3\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  scale: {use: py/scale, from: read, with: {factor: 0.005, type: "decimal(5,2)"}}
  save: {use: flat-file-destination, from: scale, with: {path: out.csv}}
expect:
  exit: 1
  files: {out.csv: null}
  stderr: [convert.truncation, "decimal(5,2) holds 2 decimal places", "0.015", in.csv]
---
about: Many buffers pass from a source through a side input and a stateless transform, whose properties are older.
variables: {seen: {type: int64}}
args: [run, package.yaml, --grant, "variable:seen"]
flow:
  numbers: {use: py/numbers, with: {count: 45001}}
  few: {use: py/numbers, with: {count: 3}}
  copy: {use: py/copy, from: numbers}
  tally: {use: py/tally, from: {input: copy, reference: few}}
  split: {use: conditional-split, from: tally, with: {cases: {found: "found > 0"}}}
  scale: {use: py/scale@1, from: split.found, with: {times: 7}}
  save: {use: flat-file-destination, from: scale, with: {path: out.csv}}
expect:
  variables: {seen: "45001"}
  files: {out.csv: "n,shown,found,scaled\n0,0,1,0\n1,1,1,7\n2,2,1,14\n"}
---
about: A source's bad record has its file, line and text.
files: {in.txt: "a=1\n\nwhat\n"}
flow:
  read: {use: acme/source, with: {path: in.txt}, on_error: redirect}
  save: {use: acme/destination, from: read, with: {path: out.jsonl}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_file, error_line, error_raw]}}
expect:
  files:
    out.jsonl: |
      {"key": "a", "value": "1"}
    bad.csv: "error_file,error_line,error_raw\nin.txt,3,what\n"
---
about: A destination's file does not appear after a failure.
files: {in.txt: "a=1\nwhat\n"}
flow:
  read: {use: acme/source, with: {path: in.txt}}
  save: {use: acme/destination, from: read, with: {path: out.jsonl}}
expect: {exit: 1, files: {out.jsonl: null}, stderr: [settings.syntax, in.txt]}
