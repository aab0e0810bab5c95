about: Only the rows that the database refuses are rejected.
files:
  in.csv: "id,name\n4,a\n2,b\n5,c\n4,d\n"
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "insert into t values (?, ?)", parameters: [id, name]}
          on_error: redirect
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
        rejects: {use: flat-file-destination, from: run.error, with: {path: bad.csv, columns: [id, name]}}
    all:
      after: [load]
      use: execute-sql
      with: {connection: db, sql: "select group_concat(id || ifnull(name, ''), ' ' order by id) from t", into: [s]}
expect:
  files: {out.csv: "id,name\n4,a\n5,c\n", bad.csv: "id,name\n2,b\n4,d\n"}
  variables: {s: 1Ann 2Bo 3 4a 5c}
---
about: By default a refused row fails the flow, and nothing is written.
files:
  in.csv: "id,name\n4,a\n2,b\n5,c\n4,d\n"
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "insert into t values (?, ?)", parameters: [id, name]}
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
    all:
      after: [{task: load, result: failure}]
      use: execute-sql
      with: {connection: db, sql: "select group_concat(id || ifnull(name, ''), ' ' order by id) from t", into: [s]}
expect:
  exit: 1
  stderr: [UNIQUE]
  variables: {s: 1Ann 2Bo 3}
---
about: Rows run in order, with variables and values beside their columns.
files:
  in.csv: "id,name\n4,a\n2,b\n5,c\n4,d\n"
package: |
  penstock: 1
  variables: {s: {type: string, value: "-"}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "update t set name = name || :mark || :name where id = :key", parameters: {name: name, mark: {variable: s}, key: {value: 1, type: int32}}}
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
    all:
      after: [load]
      use: execute-sql
      with: {connection: db, sql: "select group_concat(id || ifnull(name, ''), ' ' order by id) from t", into: [s]}
expect:
  variables: {s: 1Ann-a-b-c-d 2Bo 3}
---
about: A returned row makes new columns, which are NULL without one.
files:
  in.csv: "id,name\n4,a\n2,b\n5,c\n4,d\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "insert into t select ?, ? where ? <> 5 returning id * 10", parameters: [id, name, id], returns: {tens: int64}}
          on_error: redirect
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
        rejects: {use: flat-file-destination, from: run.error, with: {path: bad.csv, columns: [id, name]}}
expect:
  files: {out.csv: "id,name,tens\n4,a,40\n5,c,\n", bad.csv: "id,name\n2,b\n4,d\n"}
---
about: A returned value that does not fit fails the flow, since its statement has run.
files:
  in.csv: "id,name\n4,a\n2,b\n5,c\n4,d\n"
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "update t set name = ? where id = 1 returning 300", parameters: [name], returns: {small: int8}}
          on_error: redirect
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
        rejects: {use: flat-file-destination, from: run.error, with: {path: bad.csv, columns: [id, name]}}
    all:
      after: [{task: load, result: failure}]
      use: execute-sql
      with: {connection: db, sql: "select group_concat(id || ifnull(name, ''), ' ' order by id) from t", into: [s]}
expect:
  exit: 1
  stderr: [convert.overflow, small]
  variables: {s: 1Ann 2Bo 3}
---
about: A missing table is found though no row comes.
files:
  in.csv: "id,name\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "delete from gone where id = ?", parameters: [id]}
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
expect:
  exit: 1
  stderr: [gone]
---
about: An unknown column is found before the run.
files:
  in.csv: "id,name\n4,a\n2,b\n5,c\n4,d\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
        run:
          use: sql-command
          from: read
          with: {connection: db, sql: "delete from t where id = ?", parameters: [idd]}
        save: {use: flat-file-destination, from: run, with: {path: out.csv}}
expect:
  exit: 5
  stderr: ["did you mean `id`?"]
