about: Rows set paths, a later one winning, and NULL is NULL.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "values ('variables.n', 1), ('variables.n', 2), ('variables.a', null)"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml]
expect:
  variables: {n: "2", a: null}
---
about: Rows win over earlier entries, and later entries and the command line over them.
files:
  earlier.yaml: "variables: {a: earlier, b: earlier}"
  later.yaml: "variables: {b: later}"
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {file: earlier.yaml}
    - {use: sql-rows, with: {connection: db, sql: "values ('variables.a', 'row'), ('variables.b', 'row'), ('variables.c', 'row')"}}
    - {file: later.yaml}
  variables: {a: {type: string}, b: {type: string}, c: {type: string}}
args: [run, package.yaml, --set, variables.c=set]
expect:
  variables: {a: row, b: later, c: set}
---
about: The query sees earlier entries and the command line, and fields go by name.
files:
  site.yaml: "parameters: {stage: test, region: eu}"
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {file: site.yaml}
    - use: sql-rows
      with:
        connection: db
        sql: select ? || '/' || ? as value, 1 as other, 'variables.a' as path
        parameters: [$Package::stage, $Package::region]
  parameters: {stage: {type: string}, region: {type: string}}
  variables: {a: {type: string}}
args: [run, package.yaml, --param, stage=prod]
expect:
  variables: {a: prod/eu}
---
about: The command line can change the entry itself.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "select * from missing"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml, --set, "configurations.0.with.sql=select 'variables.a', 'moved'"]
expect:
  variables: {a: moved}
---
about: The `config` command names the row that a value came from, and masks a sensitive one.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "select 'parameters.inbox', 'in' union all select 'parameters.key', 'open' || 'sesame'"}}
  parameters: {inbox: {type: string}, key: {type: string, sensitive: true}}
args: [config, package.yaml]
expect:
  stdout: |
    parameters.inbox  in   row 1 of sql-rows (package.yaml:5)
    parameters.key    ***  row 2 of sql-rows (package.yaml:5)
---
about: A value of the wrong type names its row, and a sensitive one is not shown.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "select 'variables.n', 'many' union all select 'variables.pin', 'open' || 'sesame'"}}
  variables: {n: {type: int32}, pin: {type: int32, sensitive: true}}
args: [run, package.yaml]
expect:
  exit: 5
  stderr: [row 1 of sql-rows, '"many"', row 2 of sql-rows]
  nowhere: [opensesame]
---
about: A path that the package lacks, or none, names its row.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "values ('variables.a', 'x'), ('variables.nn', '1'), (null, '2')"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml]
expect:
  exit: 5
  stderr: ["row 2 of sql-rows (package.yaml:5) cannot set `variables.nn`", "row 3 of sql-rows (package.yaml:5) has no path"]
---
about: Rows need a path and a value.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "select 1 as a, 2 as b, 3 as c"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml]
expect:
  exit: 5
  stderr: ["a row must give a path and a value, and has: a, b, c"]
---
about: A table that is missing stops the run.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "select * from settings"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml]
expect:
  exit: 5
  stderr: ["no such table: settings", "package.yaml:5"]
---
about: An optional one may be missing.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, table: settings}, optional: true}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml]
expect:
  variables: {a: own}
---
about: Offline validation reads no rows and says so.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "select * from settings"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [validate, package.yaml, --offline]
expect:
  stderr: ["warning[config.unread]", validation is offline]
---
about: Offline validation still checks the entry.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: bd, table: settings}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["there is no connection `bd`"]
---
about: A run does not go on without a configuration whose connection lacks a value.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: {expr: "@[$Package::store]"}}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "values ('variables.a', 'x')"}}
  parameters: {store: {type: string}}
  variables: {a: {type: string}}
args: [run, package.yaml]
expect:
  exit: 5
  stderr: ["the parameter `store` has no value"]
---
about: There is a limit to the rows.
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {use: sql-rows, with: {connection: db, sql: "with recursive n(i) as (select 1 union all select i + 1 from n) select 'variables.n', i from n"}}
  variables: {a: {type: string, value: own}, n: {type: int32, value: 0}}
args: [run, package.yaml]
expect:
  exit: 5
  stderr: [a configuration may have 10000 rows]
---
about: A child package reads its rows when it starts, so an earlier task may write them.
files:
  child.yaml: |
    penstock: 1
    parameters: {name: {type: string}}
    connections: {db: {use: sqlite, with: {path: settings.db}}}
    configurations: [{use: sql-rows, with: {connection: db, table: settings}}]
    tasks:
      write:
        flow:
          read: {use: sql-source, with: {connection: db, sql: select 1 as n}}
          write: {use: flat-file-destination, from: read, with: {path: {expr: "@[$Package::name]"}}}
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  tasks:
    fill:
      use: execute-sql
      with: {connection: db, sql: "create table settings as select 'parameters.name' as path, 'out.csv' as value"}
    child: {after: [fill], use: execute-package, with: {path: child.yaml}}
expect:
  files: {out.csv: "n\n1\n"}
---
about: paths translates a table's own paths, and a shared file may have paths that the package lacks.
files: {all.yaml: "variables: {b: file, other: x}"}
package: |
  penstock: 1
  tasks: {}
  connections: {db: {use: sqlite, with: {path: settings.db}}}
  configurations:
    - {file: all.yaml, shared: true}
    - {use: sql-rows, with: {connection: db, sql: "values ('A', 'row'), ('Z', 'lost')"}, paths: {A: variables.a}}
  variables: {a: {type: string}, b: {type: string}}
args: [run, package.yaml]
expect:
  variables: {a: row, b: file}
  stderr: ["`paths` does not have `Z`"]
