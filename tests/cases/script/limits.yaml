about: An endless loop is stopped, and cannot catch that.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          try {
            for (;;) {}
          } catch {} finally {
            console.log('caught')
          }
args: [run, package.yaml, --plugin-timeout, "0.3"]
expect: {exit: 1, stderr: [script.timeout, --plugin-timeout, "package.yaml:"], nowhere: ["step: caught"]}
---
about: A catastrophic regular expression is stopped.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          try {
            /^(a+)+$/.test('a'.repeat(60) + '!')
          } catch {} finally {
            console.log('caught')
          }
args: [run, package.yaml, --plugin-timeout, "0.3"]
expect: {exit: 1, stderr: [script.timeout], nowhere: ["step: caught"]}
---
about: An endless chain of promises is stopped.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          const again = () => { Promise.resolve().then(again).catch(again) }
          again()
args: [run, package.yaml, --plugin-timeout, "0.3"]
expect: {exit: 1, stderr: [script.timeout]}
---
about: An endless loop is stopped where a promise would swallow the interruption.
package: "penstock: 1\ntasks: {step: {use: script-task, with: {script: 'for (;;) try { new Promise(() => { for (;;); }) } catch {}'}}}"
args: [run, package.yaml, --plugin-timeout, "0.3"]
expect: {exit: 1, stderr: [script.timeout]}
---
about: A loop of slow steps is stopped.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          for (;;) 'x'.repeat(1 << 22).toUpperCase()
args: [run, package.yaml, --plugin-timeout, "0.3"]
expect: {exit: 1, stderr: [script.timeout]}
---
about: Waiting for the host does not count as computing.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          sleep(2500)
          console.log('woke')
args: [run, package.yaml, --plugin-timeout, "2"]
expect: {stderr: ["step: woke"]}
---
about: Many small objects meet the memory limit.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          try {
            for (let list = null; ; ) list = {list, text: 'x'.repeat(200)}
          } catch {} finally {
            console.log('caught')
          }
args: [run, package.yaml, --plugin-memory, 16MiB]
expect: {exit: 1, stderr: [script.memory, 16 MiB, --plugin-memory], nowhere: ["step: caught"]}
---
about: One large block meets the memory limit.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          try {
            new Uint8Array(1 << 30)
          } catch {} finally {
            console.log('caught')
          }
args: [run, package.yaml, --plugin-memory, 16MiB]
expect: {exit: 1, stderr: [script.memory, "package.yaml:8:"], nowhere: ["step: caught"]}
---
about: Memory that is let go can be used again.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          for (let round = 0; round < 100; round++) new Uint8Array(4 << 20)
args: [run, package.yaml, --plugin-memory, 16MiB]
expect: {exit: 0}
---
about: A limit too small for the engine is an error.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          console.log('caught')
args: [run, package.yaml, --plugin-memory, 20KiB]
expect: {exit: 1, stderr: [script.memory], nowhere: ["step: caught"]}
---
about: Deep recursion is stopped, and cannot catch that.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          const dive = () => dive() + 1
          try {
            dive()
          } catch {} finally {
            console.log('caught')
          }
expect: {exit: 1, stderr: [script.stack], nowhere: ["step: caught"]}
---
about: Deep recursion that catches at every level and changes how errors are made is stopped.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          Error.stackTraceLimit = 0
          function dive() { try { dive() } catch { dive() } }
          dive()
expect: {exit: 1, stderr: [script.stack]}
---
about: Deeply nested data is stopped.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          try {
            JSON.parse('['.repeat(1e6))
          } catch {} finally {
            console.log('caught')
          }
expect: {exit: 1, stderr: [script.stack], nowhere: ["step: caught"]}
---
about: A limit is no error of the row, so it cannot be ignored.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-transform
    from: read
    on_error: ignore
    with:
      script: |
        const dive = () => dive() + 1
        function processRow(row) { dive() }
expect: {exit: 1, stderr: [script.stack, "package.yaml:12:"]}
---
about: One long string in many rows meets the memory limit.
files: {in.csv: "qty,price\n2,1.50\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {qty: int32, price: "decimal(9,2)"}}}
  step:
    use: script-reshape
    from: read
    with:
      columns: {text: string}
      script: |
        const text = 'x'.repeat(1 << 20)
        function processRow(row) { for (let n = 0; n < 5000; n++) emit({text}) }
args: [run, package.yaml, --plugin-memory, 16MiB]
expect: {exit: 1, stderr: [script.memory]}
---
about: A task's timeout stops its script, computing or waiting, and another task goes on.
package: |
  penstock: 1
  tasks:
    spin: {use: script-task, timeout: 300ms, with: {script: "for (;;) try { for (;;) {} } catch {}"}}
    doze: {use: script-task, timeout: 300ms, with: {script: "for (;;) try { sleep(60000) } catch {}"}}
    next: {after: [{task: spin, result: failure}], use: script-task, with: {script: "console.log('went on')"}}
expect: {exit: 1, stderr: [went on], nowhere: [script.timeout]}
---
about: There is no other way to the system.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        script: |
          const ways = ['std', 'os', 'require', 'process', 'fetch', 'native', 'print', 'scriptArgs']
          console.log(ways.filter(name => name in globalThis), await import('qjs:os').catch(error => error.name))
expect: {stderr: ["step: [] ReferenceError"]}
