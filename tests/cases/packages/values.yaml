about: Parameters and variables reach properties and expressions, and paths start at the package's folder.
files:
  job/in/day.csv: "id\n1\n2\n3\n"
  job/daily.yaml: |
    penstock: 1
    parameters:
      inbox: {type: string, default: nowhere}
      least: {type: int32}
    variables:
      file: {type: string, value: day.csv}
      kept: {type: int64}
    tasks:
      load:
        flow:
          read: {use: flat-file-source, with: {path: {expr: '@[$Package::inbox] + "/" + @file'}, columns: {id: int32}}}
          some: {use: conditional-split, from: read, with: {cases: {big: 'id >= @[$Package::least]'}}}
          count: {use: row-count, from: some.big, with: {variable: kept}}
args: [run, job/daily.yaml, --param, inbox=in, --param=least=2]
expect: {variables: {kept: "2", file: day.csv}}
---
about: A later task sees the variable and the file that an earlier one made.
files: {in.csv: "id\n1\n2\n"}
package: |
  penstock: 1
  variables: {rows: {type: int32}}
  tasks:
    second:
      after: [first]
      flow:
        read: {use: raw-file-source, with: {path: stage.arrow}}
        save: {use: flat-file-destination, from: read, with: {path: {expr: '(DT_WSTR,9)(10 / @rows) + ".csv"'}}}
    first:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        count: {use: row-count, from: read, with: {variable: rows}}
        save: {use: raw-file-destination, from: count, with: {path: stage.arrow}}
expect: {files: {5.csv: "id\n1\n2\n"}}
---
about: A task after one that failed is skipped, and an unrelated one runs.
files: {in.csv: "id\n1\n"}
package: |
  penstock: 1
  tasks:
    first:
      flow:
        read: {use: flat-file-source, with: {path: absent.csv, columns: {id: int32}}}
    second:
      after: first
      flow:
        read: &read {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        save: {use: flat-file-destination, from: read, with: {path: second.csv}}
    other:
      flow:
        read: *read
        save: {use: flat-file-destination, from: read, with: {path: other.csv}}
expect: {exit: 1, files: {second.csv: null, other.csv: "id\n1\n"}, stderr: [absent.csv, "second: skipped"]}
---
about: Scalars are read by the property's type, so what looks like a number or a boolean stays text.
files: {"1.10": "1960~no\n01234~null\n5~x\n"}
flow:
  read:
    use: flat-file-source
    with: {path: 1.10, delimiter: ~, null_values: [01234, null], columns: {1960: string, no: string}, keep_blank_rows: true}
  save: {use: flat-file-destination, from: read, with: {path: "-", header: no}}
expect: {stdout: ",\n5,x\n"}
---
about: Expressions work inside lists and for properties that are not text.
files: {in.csv: "title\nid,qty\n1,n/a\n"}
variables: {marker: {type: string, value: n/a}}
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, skip_rows: {expr: '3 - 2'}, header: {expr: '1 < 2'}, null_values: [{expr: '@marker'}], columns: {id: int32, qty: int32}}
  save: {use: flat-file-destination, from: read, with: {path: "-"}}
expect: {stdout: "id,qty\n1,\n"}
---
about: A column may be called expr.
files: {in.csv: "expr\nx\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {expr: string}}}
  save: {use: flat-file-destination, from: read, with: {path: "-"}}
expect: {stdout: "expr\nx\n"}
---
about: Merge keys work, and a key written out wins.
files: {a.csv: "id\n1\n", b.csv: "id\n2\n"}
flow:
  a: {use: flat-file-source, with: &file {path: a.csv, columns: {id: int32}}}
  b: {use: flat-file-source, with: {path: b.csv, <<: *file}}
  save: {use: flat-file-destination, from: b, with: {path: "-"}}
expect: {stdout: "id\n2\n"}
---
about: A parameter without a value, an unknown one and one of the wrong type are all reported.
package: |
  penstock: 1
  parameters: {inbox: {type: string}, day: {type: date}}
  tasks: {}
args: [run, package.yaml, --param, inbx=in, --param, day=2023-02-29]
expect: {exit: 5, stderr: ["`inbox` has no value", "did you mean `inbox`?", "`day` is date", "2023-02-29"]}
---
about: validate --offline opens no file, and needs no parameter.
package: |
  penstock: 1
  parameters: {file: {type: string}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: {expr: '@[$Package::file]'}, columns: {id: int32}}}
args: [validate, --offline, package.yaml]
expect: {stderr: [is valid]}
---
about: validate finds a file that is missing.
flow:
  read: {use: flat-file-source, with: {path: absent.csv, columns: {id: int32}}}
args: [validate, package.yaml]
expect: {exit: 5, stderr: [absent.csv]}
---
about: eval prints a type and a value.
args: [eval, --json, --, "-1 + 4"]
expect: {stdout: "{\"type\":\"DT_I4\",\"value\":\"3\"}\n"}
---
about: eval points at the fault.
args: [eval, 'LEN("a") + TRM("b")']
expect: {exit: 1, stderr: ["expression:1:12", "TRIM"]}
---
about: A package that is not there is exit 4.
args: [run, absent.yaml]
expect: {exit: 4, stderr: [absent.yaml]}
---
about: A bad flag is exit 2.
args: [run, package.yaml, --threads, "0"]
expect: {exit: 2}
