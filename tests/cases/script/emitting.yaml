about: A source yields rows to several outputs, over many buffers, and rejects a record.
files: {orders.jsonl: "{\"id\": 1, \"items\": [\"a\", \"b\"]}\n{oops\n{\"id\": 2, \"items\": [], \"note\": \"x\"}\n"}
package: |
  penstock: 1
  variables: {seen: {type: int32}}
  tasks:
    load:
      max_rows: 1
      flow:
        read:
          use: script-source
          on_error: redirect
          with:
            files: {orders: orders.jsonl}
            variables: [seen]
            columns: {id: int64, note: string}
            outputs: {items: {order: int64, item: string}}
            script: |
              let seen = 0
              function* rows() {
                for (const line of files.orders.lines()) {
                  seen++
                  let order
                  try { order = JSON.parse(line) } catch { yield reject('not JSON', {raw: line}); continue }
                  yield {id: order.id, note: order.note ?? null}
                  for (const item of order.items) yield emit({order: order.id, item}, 'items')
                }
              }
              function after() { variables.seen = seen }
        orders: {use: flat-file-destination, from: read, with: {path: orders.csv}}
        items: {use: flat-file-destination, from: read.items, with: {path: items.csv}}
        bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_raw, error_reason]}}
expect:
  variables: {seen: "3"}
  files:
    orders.csv: "id,note\n1,\n2,x\n"
    items.csv: "order,item\n1,a\n1,b\n"
    bad.csv: "error_raw,error_reason\n{oops,not JSON\n"
---
about: A source's row is copied when it is yielded, so one object can be used again.
flow:
  days:
    use: script-source
    with:
      columns: {n: int32, at: timestamptz}
      script: |
        function* rows() {
          const row = {n: 0, at: new Date(0)}
          while (row.n++ < 2) {
            yield row
            row.at.setUTCDate(2)
          }
        }
  save: {use: flat-file-destination, from: days, with: {path: "-"}}
expect: {stdout: "n,at\n1,1970-01-01 00:00:00+00:00\n2,1970-01-02 00:00:00+00:00\n"}
---
about: A source's time limit is for each row, and not for all of them.
flow:
  slow:
    use: script-source
    with:
      columns: {n: int32}
      script: |
        function* rows() {
          for (let n = 0; n < 30; n++) {
            for (const end = Date.now() + 100; Date.now() < end; );
            yield {n}
          }
        }
args: [run, package.yaml, --plugin-timeout, "2"]
expect: {exit: 0}
---
about: An exception in a source fails the flow, and is no end of its rows.
flow:
  make:
    use: script-source
    on_error: ignore
    with: {columns: {n: int32}, script: "function* rows() { yield {n: 1}; throw new Error('broke off') }"}
  save: {use: flat-file-destination, from: make, with: {path: out.csv}}
expect: {exit: 1, stderr: [broke off], files: {out.csv: null}}
---
about: A misspelt column of an emitted row is an error.
flow:
  make: {use: script-source, with: {columns: {name: string}, script: "function* rows() { yield {nmae: 'a'} }"}}
expect: {exit: 1, stderr: ["the output `output` has no column `nmae`", "did you mean `name`?"]}
---
about: What is yielded must be a row.
flow:
  make: {use: script-source, with: {columns: {n: int32}, script: "function* rows() { yield [1] }"}}
expect: {exit: 1, stderr: [this is an array]}
---
about: Rows that a generator returns would be lost, so that is an error.
flow:
  make: {use: script-source, with: {columns: {n: int32}, script: "function* rows() { return [{n: 1}] }"}}
expect: {exit: 1, stderr: ["yield*"]}
---
about: A source needs columns.
flow:
  make: {use: script-source, with: {script: "function* rows() {}"}}
expect: {exit: 5, stderr: ["give the `columns`"]}
---
about: A reshape makes several rows of one, and more at the end.
files: {in.csv: "id,tags\n1,a b\n2,\n3,b\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, tags: string}}}
  step:
    use: script-reshape
    from: read
    with:
      columns: {id: int32, tag: string}
      outputs: {counts: {tag: string, n: int32}}
      script: |
        const counts = new Map()
        function* processRow(row) {
          for (const tag of row.tags?.split(' ') ?? []) {
            counts.set(tag, (counts.get(tag) ?? 0) + 1)
            yield {id: row.id, tag}
          }
        }
        function* after() {
          for (const [tag, n] of counts) yield emit({tag, n}, 'counts')
        }
  tags: {use: flat-file-destination, from: step, with: {path: tags.csv}}
  counts: {use: flat-file-destination, from: step.counts, with: {path: counts.csv}}
expect: {files: {tags.csv: "id,tag\n1,a\n1,b\n3,b\n", counts.csv: "tag,n\na,1\nb,2\n"}}
---
about: A reshape that keeps the input's columns holds rows back across buffers.
files: {in.csv: "id,name\n1,old\n2,only\n1,new\n"}
package: |
  penstock: 1
  tasks:
    load:
      max_rows: 1
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        step:
          use: script-reshape
          from: read
          with:
            keep_columns: true
            columns: {version: int32}
            script: |
              const latest = new Map()
              function processRow(row) {
                row.version = (latest.get(row.id)?.version ?? 0) + 1
                latest.set(row.id, row)
              }
              function* after() { yield* latest.values() }
        save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "id,name,version\n1,new,2\n2,only,1\n"}
---
about: An emitted row that does not fit is left out, and is the error of the row that it was made from.
files: {in.csv: "list\n1 x 3\n4\nskip\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {list: string}}}
  step:
    use: script-reshape
    from: read
    on_error: redirect
    with:
      columns: {n: int32}
      script: |
        function processRow(row) {
          if (row.list === 'skip') return reject('asked for')
          for (const n of row.list.split(' ')) emit({n})
        }
  save: {use: flat-file-destination, from: step, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: step.error, with: {path: bad.csv, columns: [list, error_code, error_column]}}
expect:
  files:
    out.csv: "n\n1\n3\n4\n"
    bad.csv: "list,error_code,error_column\n1 x 3,convert.invalid,n\nskip,script.rejected,\n"
---
about: A row emitted at the end that does not fit fails the flow.
files: {in.csv: "n\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  step:
    use: script-reshape
    from: read
    with: {columns: {sum: int8}, script: "function processRow() {} function after() { emit({sum: 300}) }"}
expect: {exit: 1, stderr: [convert.overflow, sum, "300"]}
---
about: A destination writes a file and a table, and a row that the database refuses is redirected.
files: {in.csv: "id,name,extra\n1,ann,x\n1,again,y\n2,,z\n"}
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: db.sqlite}}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string, extra: string}}}
        save:
          use: script-destination
          from: read
          on_error: redirect
          with:
            connections: [db]
            files: {out: out.jsonl}
            script: |
              const {db} = connections
              function before() { db.execute('create table t (id integer primary key, name text)') }
              function processRow(row) {
                db.execute('insert into t values (:id, :name)', row)
                files.out.write(JSON.stringify(row) + '\n')
              }
              function after() { files.out.write(db.query('select count(*) as n from t')[0].n + ' rows\n') }
        bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, columns: [name, error_code]}}
expect:
  files:
    out.jsonl: |
      {"id":1,"name":"ann","extra":"x"}
      {"id":2,"name":null,"extra":"z"}
      2 rows
    bad.csv: "name,error_code\nagain,sql.refused\n"
---
about: A row that an arrow function returns is not dropped in silence.
files: {in.csv: "s\nsecret\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {s: string}}}
  step: {use: script-transform, from: read, with: {script: 'const processRow = row => ({...row, s: "masked"})'}}
  save: {use: flat-file-destination, from: step, with: {path: out.csv}}
expect: {exit: 1, stderr: ["what `processRow` returns goes nowhere"], files: {out.csv: null}}
---
about: Nor is the row itself, where only what is sent goes on.
files: {in.csv: "s\nsecret\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {s: string}}}
  step: {use: script-reshape, from: read, with: {keep_columns: true, script: 'function processRow(row) { return row }'}}
  save: {use: flat-file-destination, from: step, with: {path: out.csv}}
expect: {exit: 1, stderr: ["what `processRow` returns goes nowhere"], files: {out.csv: null}}
---
about: Nor are those that `after` returns.
files: {in.csv: "s\nsecret\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {s: string}}}
  step: {use: script-reshape, from: read, with: {keep_columns: true, script: 'const kept = []; function processRow(row) { kept.push(row) } function after() { return kept }'}}
  save: {use: flat-file-destination, from: step, with: {path: out.csv}}
expect: {exit: 1, stderr: ["what `after` returns goes nowhere"], files: {out.csv: null}}
