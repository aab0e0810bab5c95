about: Each expression sees the incoming row, and an existing column is replaced in its place.
files:
  in.csv: |
    qty,price
    2,1.50
    ,3.00
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        total: 'qty * price'
        qty: 'qty + 1'
        again: 'qty'
        label: '"x"'
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      qty,price,total,again,label
      3,1.50,3.00,2,x
      ,3.00,,,x
---
about: A failing row stops the flow, and the message has the column, the inputs and the reason.
files:
  in.csv: |
    a,b
    6,3
    7,0
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        ratio: 'a / b'
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  exit: 1
  stderr: [ratio, "a = 7, b = 0", division by zero]
  files:
    out.csv: null
---
about: A redirected row leaves as it came in, and its neighbours go on.
files:
  in.csv: |
    a,b
    6,3
    7,0
    8,4
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        a: 'a / b'
    on_error: redirect
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
  save-error: {use: flat-file-destination, from: derive.error, with: {path: error.csv}}
expect:
  files:
    out.csv: |
      a,b
      2,3
      2,4
    error.csv: |
      a,b,error_code,error_column,error_reason
      7,0,expression.failed,a,7 / 0: division by zero
---
about: An ignored error leaves NULL in that column only.
files:
  in.csv: |
    a,b
    7,0
    8,0
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        ratio: 'a / b'
        sum: 'a + b'
    on_error: ignore
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      a,b,ratio,sum
      7,0,,7
      8,0,,8
---
about: A declared type never rounds in silence.
files:
  in.csv: |
    price
    1.50
    1.55
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {price: "decimal(9,2)"}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        short: {expression: 'price', type: "decimal(9,1)"}
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  exit: 1
  stderr: [short, "1.55", "decimal(9,1)"]
---
about: An ignored truncation keeps the cut value.
files:
  in.csv: |
    name
    Al
    Alexandra
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {name: string}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        declared: {expression: 'UPPER(name)', type: "string(4)"}
        cast: '(DT_WSTR,3)name'
    on_truncation: ignore
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      name,declared,cast
      Al,AL,Al
      Alexandra,ALEX,Ale
---
about: A variable that is zero does not fail the branch that it rules out.
files:
  in.csv: |
    a,b
    6,3
variables:
  n: {type: int32, value: 0}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        share: '@n == 0 ? 0 : a / @n'
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      a,b,share
      6,3,0
---
about: Validation reports every bad expression.
files:
  in.csv: |
    qty
    1
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        one: 'qyt + 1'
        two: {expression: 'LEFTT("a", 1)'}
        three: 'qty / 0'
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  exit: 5
  stderr: ["did you mean `qty`?", "did you mean `LEFT`?", division by zero]
---
about: A mistake in a declared type is named.
files:
  in.csv: |
    qty
    1
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32}}}
  derive:
    use: derived-column
    from: read
    with:
      columns:
        one: {expression: 'qty', type: integer}
  save-out: {use: flat-file-destination, from: derive, with: {path: out.csv}}
expect:
  exit: 5
  stderr: ["did you mean `int32`?"]
---
about: A name that differs in case alone is added, with a warning.
files: {in.csv: "Name\nann\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {Name: string}}}
  step: {use: derived-column, from: read, with: {columns: {name: UPPER(Name)}}}
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "Name,name\nann,ANN\n", stderr: ["to replace that, spell it `Name`"]}
