about: A task reads and sets variables in their own types.
package: |
  penstock: 1
  parameters: {rate: {type: "decimal(5,3)", default: 1.19}}
  variables:
    count: {type: int32, value: 41}
    total: {type: "decimal(9,2)", value: 10}
    day: {type: date, value: 2024-01-31}
    name: {type: string}
    big: {type: int64, value: 9007199254740993}
    gone: {type: int32}
  tasks:
    step:
      use: script-task
      with:
        variables: [count, total, day, name, big, gone, $Package::rate]
        script: |
          variables.count += 1
          variables.total = variables.total.times(variables.rate).round(2)
          variables.day = variables.day.plus({months: 1})
          variables.name = `${variables['System::TaskName']} of ${variables.total}`
          variables.big = BigInt(variables.big) + 1n
          variables.gone = null
expect:
  variables: {count: "42", total: "11.90", day: 2024-02-29, name: step of 11.90, big: "9007199254740994", gone: null}
---
about: A variable refuses a value that does not fit.
package: |
  penstock: 1
  variables: {count: {type: int32}}
  tasks:
    step:
      use: script-task
      with:
        variables: [count]
        script: |
          variables.count = 1.5
expect: {exit: 1, stderr: ["the variable `count`", no fraction, "package.yaml:9:"]}
---
about: A variable that is not listed is out of reach.
package: |
  penstock: 1
  variables: {salary: {type: int32, value: 77777}}
  tasks:
    step:
      use: script-task
      with:
        script: |
          console.log(variables.salary)
expect: {exit: 1, stderr: ["`variables` does not list `salary`"], nowhere: ["77777"]}
---
about: Validation finds a misspelt variable in the list.
package: |
  penstock: 1
  variables: {count: {type: int32}}
  tasks:
    step:
      use: script-task
      with:
        variables: [cuont]
        script: |
          variables.cuont = 1
expect: {exit: 5, stderr: ["did you mean `User::count`?"]}
---
about: A secret is masked in what a script logs and throws.
package: |
  penstock: 1
  parameters: {key: {type: string, sensitive: true}}
  tasks:
    step:
      use: script-task
      with:
        variables: [key]
        script: |
          console.log(variables.key)
          throw new Error(`bad ${variables.key}`)
args: [run, package.yaml, --param, key=hunter2hunter2]
expect: {exit: 1, stderr: ["bad "], nowhere: [hunter2hunter2]}
---
about: Rowsets are arrays of rows, whose types are kept, given or found.
package: |
  penstock: 1
  variables:
    people: {type: rowset, value: {columns: {id: int16, name: string}, rows: [[1, Ann], [2, null]]}}
    found: {type: rowset}
    given: {type: rowset}
  tasks:
    step:
      use: script-task
      with:
        variables: [people, found, given]
        script: |
          const people = variables.people
          people.push({id: 3})
          variables.people = people
          variables.found = [{n: 1, price: Decimal('1.5')}, {n: 2.5, price: 2, day: PlainDate.parse('2024-02-29')}]
          variables.given = Object.assign([], {columns: {id: 'int8'}})
          for (const rows of [variables.people, variables.found, variables.given]) console.log(rows, rows.columns)
expect:
  stderr:
    - '[{id: 1, name: "Ann"}, {id: 2, name: null}, {id: 3, name: null}] {id: "int16", name: "string"}'
    - '[{n: 1, price: 1.5, day: null}, {n: 2.5, price: 2.0, day: 2024-02-29}] {n: "float64", price: "decimal(38,1)", day: "date"}'
    - '[] {id: "int8"}'
---
about: A script logs, warns, reports progress and raises events.
package: |
  penstock: 1
  variables: {seen: {type: string}}
  handlers:
    acme/Priced:
      tasks: {note: {use: expression, with: {set: '@seen = @[Event::item]'}}}
    OnProgress: {use: script-task, with: {script: "console.log('progress was raised')"}}
  tasks:
    step:
      use: script-task
      with:
        script: |
          console.log('found', 2, {a: [1n, 'x']}, new Map([['k', null]]))
          console.warn('odd')
          events.progress('prices', 1, 2)
          events.raise('acme/Priced', 'priced', {item: Decimal('1.50')})
expect: {stderr: ['step: found 2 {a: [1, "x"]} {k: null}', warning, odd, progress was raised], variables: {seen: "1.50"}}
---
about: SQL binds its parameters, and gives rows in their types.
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: db.sqlite}}}
  tasks:
    step:
      use: script-task
      with:
        connections: [db]
        script: |
          const {db} = connections
          db.execute('create table t (id integer, name text, price decimal(9,2), day date); delete from t')
          db.execute('insert into t values (?, ?, ?, ?)', [2n ** 62n, "O'Neil; --", Decimal('1.50'), new PlainDate(2024, 2, 29)])
          console.log(db.executeMany('insert into t (id, name) values (:id, :name)', [{id: 1, name: ''}, {name: null, id: 2}]))
          console.log(db.query('select * from t where id > :least order by id', {least: 0}))
          for (const {id} of db.stream('select id from t order by id')) { console.log('first', id); break }
          try { db.query('select * from absent') } catch (error) { console.log(error.code) }
          console.log(db.query('delete from t where id = 1 returning name'))
expect:
  stderr:
    - "step: 2\n"
    - '[{id: 1, name: "", price: null, day: null}, {id: 2, name: null, price: null, day: null}, '
    - '{id: 4611686018427387904, name: "O''Neil; --", price: 1.50, day: 2024-02-29}]'
    - first 1
    - sql.not_found
    - '[{name: ""}]'
---
about: What a script wrote to a database or a file is undone when it fails.
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: db.sqlite}}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (n integer)"}}
    fill:
      after: [make]
      use: script-task
      with:
        connections: [db]
        files: {out: out.txt}
        script: |
          connections.db.execute('insert into t values (1)')
          files.out.write('half')
          throw new Error('on purpose')
    count:
      after: [{task: fill, result: failure}]
      use: script-task
      with: {connections: [db], script: "console.log(connections.db.query('select count(*) as n from t')[0].n, 'rows')"}
expect: {exit: 1, stderr: [on purpose, "count: 0 rows"], files: {out.txt: null}}
---
about: A misspelt column of a result is an error.
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: db.sqlite}}}
  tasks:
    step:
      use: script-task
      with:
        connections: [db]
        script: |
          connections.db.query('select 1 as total')[0].totl
expect: {exit: 1, stderr: ["did you mean `total`?"]}
---
about: A script cannot end its transaction.
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: db.sqlite}}}
  tasks:
    step:
      use: script-task
      with:
        connections: [db]
        script: |
          connections.db.execute('commit')
expect: {exit: 1, stderr: [cannot run inside a transaction]}
---
about: A connection that is not listed is out of reach.
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: db.sqlite}}}
  tasks:
    step:
      use: script-task
      with:
        script: |
          connections.db.query('select 1')
expect: {exit: 1, stderr: ["`connections` does not list `db`"]}
---
about: A script lists, reads, writes and moves the files that it is given.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        files: {inbox: in, report: report.txt, log: log.txt}
        script: |
          const {inbox, report, log} = files
          inbox.child('done').makeFolder()
          for (const file of inbox.list().filter(file => !file.info().isFolder)) {
            report.write(`${file.name} ${file.info().size} ${JSON.stringify([...file.lines('windows-1252')])}\n`)
            file.moveTo(inbox.child('done').child(file.name))
          }
          log.append(inbox.child('done/b.txt').bytes())
          log.finish()
          report.write(log.text('latin1') + inbox.child('absent').info())
files: {in/a.txt: "x\r\n\ny\rz\n", in/b.txt: {hex: "e9"}, log.txt: "old "}
expect:
  files:
    report.txt: "a.txt 8 [\"x\",\"\",\"y\",\"z\"]\nb.txt 1 [\"é\"]\nold énull"
    in/a.txt: null
    in/done/a.txt: "x\r\n\ny\rz\n"
---
about: A path cannot leave the folder that the script is given.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        files: {inbox: in, out: out.txt}
        script: |
          for (const path of ['../private.txt', 'a/../../private.txt', '/private.txt', '..\\private.txt', 'other://x', '']) {
            try { console.log(files.inbox.child(path).text()) } catch (error) { files.out.write(error.code + ' ') }
          }
files: {in/a/x: x, private.txt: classified}
expect: {files: {out.txt: "script.path script.path script.path script.path script.path script.path "}}
---
about: A file that is not in its encoding is an error.
package: |
  penstock: 1
  tasks:
    step:
      use: script-task
      with:
        files: {old: old.txt}
        script: |
          files.old.text()
files: {old.txt: {hex: "61e9"}}
expect: {exit: 1, stderr: ["old.txt: the bytes are not UTF-8 text"]}
