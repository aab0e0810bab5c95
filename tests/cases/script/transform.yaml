about: A transform adds columns, changes others in place, and keeps state between rows.
files: {in.csv: "id,name,qty,price,note\n1, ann ,2,1.25,x\n2,bob,3,0.10,\n3,,,,\"\"\n"}
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, columns: {id: int64, name: string, qty: int32, price: "decimal(9,2)", note: string}}
  step:
    use: script-transform
    from: read
    with:
      columns: {total: "decimal(12,2)", running: "decimal(12,2)"}
      script: |
        let running = Decimal(0)
        function processRow(row) {
          row.name = row.name?.trim().toUpperCase() ?? 'nobody'
          if (row.qty === null) return
          row.total = row.price.times(row.qty)
          row.running = running = running.plus(row.total)
        }
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect:
  stdout: "id,name,qty,price,note,total,running\n1,ANN,2,1.25,x,2.50,2.50\n2,BOB,3,0.10,,0.30,2.80\n3,nobody,,,\"\",,\n"
---
about: A row sent to two outputs keeps the values it had when each was sent, also bytes and Dates changed in place.
files: {in.csv: "id,name,data\n1,ann,00ff\n2,bob,\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string, data: binary}}}
  step:
    use: script-transform
    from: read
    with:
      columns: {stage: string, at: timestamp}
      outputs: [first, second]
      script: |
        function processRow(row) {
          row.stage = 'before'
          row.at = new Date(0)
          send('first')
          row.stage = 'after'
          row.name += '!'
          row.at.setUTCFullYear(2000)
          if (row.data) row.data[0] = 7
          send('second')
          row.id = 99
        }
  a: {use: flat-file-destination, from: step.first, with: {path: a.csv}}
  b: {use: flat-file-destination, from: step.second, with: {path: b.csv}}
expect:
  files:
    a.csv: "id,name,data,stage,at\n1,ann,00ff,before,1970-01-01 00:00:00\n2,bob,,before,1970-01-01 00:00:00\n"
    b.csv: "id,name,data,stage,at\n1,ann!,07ff,after,2000-01-01 00:00:00\n2,bob!,,after,2000-01-01 00:00:00\n"
---
about: Rows are sent, dropped, rejected, thrown for or forgotten, and none is lost.
files: {in.csv: "n\n1\n2\n3\n4\n5\n6\n7\n8\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step:
    use: script-transform
    from: read
    on_error: redirect
    with:
      outputs: [odd, all]
      script: |
        function processRow(row) {
          if (row.n === 1) return send('odd', 'all')
          if (row.n === 2) return drop()
          if (row.n === 3) return reject('three is unlucky', {column: 'n', code: 'acme.unlucky'})
          if (row.n === 4) { send('all'); throw new Error('too late') }
          if (row.n === 5) null.x
          if (row.n === 6) throw 'plain text'
          if (row.n === 8) send('all')
        }
  odd: {use: flat-file-destination, from: step.odd, with: {path: odd.csv}}
  all: {use: flat-file-destination, from: step.all, with: {path: all.csv}}
  bad: {use: flat-file-destination, from: step.error, with: {path: bad.csv}}
expect:
  stderr: ["step dropped       1 row"]
  files:
    odd.csv: "n\n1\n"
    all.csv: "n\n1\n8\n"
    bad.csv: |
      n,error_code,error_column,error_reason
      3,acme.unlucky,n,three is unlucky
      4,script.error,,too late
      5,script.error,,TypeError: cannot read property 'x' of null
      6,script.error,,plain text
      7,script.unsent,,the row was sent to no output
---
about: An exception names the line of the package and the line of the input.
files: {in.csv: "n\n1\n2\n"}
package: |
  penstock: 1
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
        step:
          use: script-transform
          from: read
          with:
            script: |
              // Zoë's check
              function check(n) {
                if (n > 1) throw new Error(`${n} is too many`)
              }
              const processRow = row => check(row.n)
        save: {use: flat-file-destination, from: step, with: {path: out.csv}}
expect: {exit: 1, stderr: [2 is too many, "package.yaml:13:", in.csv, line 3, "on_error: redirect"], files: {out.csv: null}}
---
about: An ignored error leaves the declared columns NULL and the others as they came.
files: {in.csv: "n,name\n1,ann\n2,bob\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32, name: string}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      columns: {twice: int32}
      script: |
        function processRow(row) {
          row.twice = row.n * 2
          row.name = 'changed'
          if (row.n === 2) throw new Error('no')
        }
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "n,name,twice\n1,changed,2\n2,bob,\n"}
---
about: A declared column of the input gets another type in its place.
files: {in.csv: "day,n\n2024-02-29,1\n31.12.1999,2\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {day: string, n: int32}}}
  step:
    use: script-transform
    from: read
    with:
      columns: {day: date}
      script: |
        function processRow(row) {
          if (row.day.includes('.')) row.day = PlainDate.parse(row.day, '%d.%m.%Y')
        }
  year: {use: derived-column, from: step, with: {columns: {year: 'YEAR(day)'}}}
  save: {use: flat-file-destination, from: year, with: {path: "-"}}
expect: {stdout: "day,n,year\n2024-02-29,1,2024\n1999-12-31,2,1999\n"}
---
about: A row is an ordinary object, which can be kept, listed and spread, whatever its columns are called.
files: {in.csv: "Order Date,__proto__,constructor,send\n a ,b,c,d\ne, f,g,h\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {Order Date: string, __proto__: string, constructor: string, send: string}}}
  step:
    use: script-transform
    from: read
    with:
      columns: {previous: string}
      script: |
        let last = null
        function processRow(row) {
          for (const name of Object.keys(row)) row[name] = row[name]?.trim() ?? null
          row.previous = last && Object.values({...last}).join('')
          last = row
        }
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "Order Date,__proto__,constructor,send,previous\na,b,c,d,\ne,f,g,h,abcd\n"}
---
about: The hooks run before the first row and after the last, also when there is none.
files: {in.csv: "n\n"}
variables: {log: {type: string}}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step:
    use: script-transform
    from: read
    with:
      variables: [log]
      script: |
        const steps = ['top']
        function before() { steps.push('before') }
        function processRow(row) { steps.push(row.n) }
        function after() { variables.log = [...steps, 'after'].join(' ') }
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "n\n", variables: {log: top before after}}
---
about: In parallel the rows keep their order.
files: {in.csv: "n\n1\n2\n3\n4\n5\n"}
package: |
  penstock: 1
  parameters: {factor: {type: int32, default: 10}}
  tasks:
    load:
      max_rows: 1
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
        step:
          use: script-transform
          from: read
          with:
            parallel: true
            variables: [$Package::factor]
            script: |
              const {factor} = variables
              function processRow(row) { row.n *= factor }
        save: {use: flat-file-destination, from: step, with: {path: "-"}}
args: [run, package.yaml, --threads, "4"]
expect: {stdout: "n\n10\n20\n30\n40\n50\n"}
---
about: In parallel a script may not set a variable.
files: {in.csv: "n\n1\n"}
variables: {last: {type: int32}}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with: {parallel: true, variables: [last], script: "function processRow(row) { variables.last = row.n }"}
expect: {exit: 1, stderr: [runs in parallel may not set a variable]}
---
about: In parallel a script may have no `after`.
files: {in.csv: "n\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step: {use: script-transform, from: read, with: {parallel: true, script: "function processRow() {} function after() {}"}}
expect: {exit: 5, stderr: ["`after` would know of only some of the rows"]}
---
about: A script in a file is blamed by its own line, beside the row's.
files:
  in.csv: "n\n1\n"
  check.js: "\uFEFFfunction processRow(row) {\r\n  reject('no')\r\n}\r\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step: {use: script-transform, from: read, with: {file: check.js}}
expect: {exit: 1, stderr: [script.rejected, "see check.js:2", in.csv]}
---
about: Every way of setting a column is seen.
files: {in.csv: "a,b,c,d,e,f,g,h\n1,1,1,1,1,1,0,1\n"}
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, columns: {a: int32, b: int32, c: int32, d: int32, e: int32, f: int32, g: float64, h: int32}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        function processRow(row) {
          ++row.a;
          [row.b] = [3];
          ({x: row['c']} = {x: 4})
          for (row.d of [5]);
          (row.e) &&= 6
          row.f **= row.h + row.f--
          row.g = -0
        }
  gone: {use: script-transform, from: step, with: {script: "function processRow(row) { delete row.h }"}}
  save: {use: flat-file-destination, from: gone, with: {path: "-", header: false}}
expect: {stdout: "2,3,4,5,6,1,-0,\n"}
---
about: A function that is called later still has its own row.
files: {in.csv: "n\n1\n2\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step:
    use: script-destination
    from: read
    with:
      script: |
        const later = []
        function processRow(row) { later.push(() => row.n) }
        function after() { console.log(later.map(read => read())) }
expect: {stderr: ["[1, 2]"]}
