about: Validation finds a syntax error at its line, and runs nothing.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          console.log('ran')
          let a = 1
          let b = (a + ;
args: [validate, package.yaml]
expect: {exit: 5, stderr: [script.syntax, "package.yaml:9:"], nowhere: ["step: ran"]}
---
about: Validation does not run a sound script.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          for (;;) console.log('ran')
args: [validate, package.yaml]
expect: {nowhere: ["step: ran"]}
---
about: A brace that is never closed is blamed at the end of the script.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          if (true) {
            console.log(1)
args: [validate, package.yaml]
expect: {exit: 5, stderr: [script.syntax, "package.yaml:8:"]}
---
about: An error in the first line has its column.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          let a = 1; missing(a)
expect: {exit: 1, stderr: [missing is not defined, "package.yaml:7:20"]}
---
about: A script cannot import.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          import * as os from 'qjs:os'
expect: {exit: 5, stderr: [a script cannot import]}
---
about: A syntax error in a file has that file's line.
files: {step.js: "let a\nlet a\n"}
package: "penstock: 1\ntasks: {step: {use: script-task, with: {file: step.js}}}"
args: [validate, package.yaml]
expect: {exit: 5, stderr: [script.syntax, step.js, line 2]}
---
about: Data cannot become code.
package: "penstock: 1\ntasks: {step: {use: script-task, with: {script: {expr: '\"1\"'}}}}"
expect: {exit: 5, stderr: [cannot come from an expression]}
---
about: Validation finds a misspelt column.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        function processRow(row) {
          // row.old is gone
          row.qty = row.qyt + 1
        }
args: [validate, package.yaml]
expect: {exit: 5, stderr: ["the row has no column `qyt`", "did you mean `qty`?", "package.yaml:13:"]}
---
about: A misspelt column that only running can find is no error of the row, so it cannot be ignored.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      script: |
        const total = item => item.prise
        function processRow(row) { total(row) }
expect: {exit: 1, stderr: ["the row has no column `prise`", "did you mean `price`?", "package.yaml:12:"]}
---
about: Setting a column that is not declared is an error.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      columns: {total: int32}
      script: |
        function processRow(row) { Object.assign(row, {totl: 1}) }
expect: {exit: 1, stderr: ["no column `totl`", "did you mean `total`?"]}
---
about: A misspelt output is an error.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      outputs: [large, small]
      script: |
        function processRow(row) { send('lrage') }
expect: {exit: 1, stderr: ["there is no output `lrage`", "did you mean `large`?"]}
---
about: A name that is not defined fails the component.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      script: |
        function processRow(row) { row.qty = quantity }
expect: {exit: 1, stderr: [quantity is not defined]}
---
about: A row cannot go to one output twice.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      outputs: [a, b]
      script: |
        function processRow(row) { send('a', 'a') }
expect: {exit: 1, stderr: [twice, script-reshape]}
---
about: A row cannot be both dropped and sent.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      outputs: [a, b]
      script: |
        function processRow(row) { drop(); send('a') }
expect: {exit: 1, stderr: [return drop()]}
---
about: A transform needs its function.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        function procesRow(row) {}
expect: {exit: 5, stderr: ["no function `processRow`"]}
---
about: A result that would be thrown away is an error.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        function processRow(row) { return row.qty > 5 }
expect: {exit: 1, stderr: [returns goes nowhere, "`drop`"]}
---
about: An async function would hide its errors, and is refused.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        async function processRow(row) { throw new Error('hidden') }
expect: {exit: 1, stderr: ["without `async`"]}
---
about: A transform cannot emit.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        function processRow(row) { emit(row) }
expect: {exit: 1, stderr: ["has no `emit`", script-reshape]}
---
about: An operator on a decimal is refused.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      script: |
        function processRow(row) { row.price = row.price * row.qty }
expect: {exit: 1, stderr: [an operator cannot work on a decimal, price.times(qty)]}
---
about: A value that does not fit points at its assignment.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    with:
      script: |
        function processRow(row) {
          const part = row.price.times('0.333')
          row.price = part
        }
expect: {exit: 1, stderr: [convert.truncation, "0.49950", "package.yaml:13:"]}
---
about: A rejected promise that nothing handles fails the task.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          Promise.reject(new Error('handled')).catch(() => {})
          async function load() { throw new Error('forgotten') }
          load()
expect: {exit: 1, stderr: [forgotten, "package.yaml:8:"]}
---
about: Awaiting what never comes is an error.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          await new Promise(() => {})
expect: {exit: 1, stderr: [can never happen]}
