about: A long statement is cancelled when its task runs out of time.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    spin:
      timeout: 200ms
      use: execute-sql
      with:
        connection: db
        sql: |
          with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n
expect:
  exit: 1
  stderr: ["200ms"]
---
about: A parameter without a value is an error, not NULL.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (a); insert into t values (:a)
expect:
  exit: 1
  stderr: ["1 parameters and values for 0"]
---
about: A trigger is one statement, and the rows that it changes are not counted.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        changed_rows: n
        sql: |
          create table t (a); create table log (a);
          create trigger note after insert on t begin insert into log values (1); insert into log values (2); end;
          insert into t values (1), (2), (3);
          create index i on t (a)
expect:
  variables: {n: "3"}
---
about: A transaction that SQLite ends by itself fails the flow, though bad rows are redirected.
files:
  in.csv: |
    id
    1
    2
    2
    3
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int unique on conflict rollback)
    load:
      after: [make]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t}
          on_error: redirect
        bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, columns: [id, error_column]}}
    show:
      after: [{task: load, result: failure}]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select count(*) as n from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: ["UNIQUE constraint failed", "ended the transaction"]
  files:
    out.csv: |
      n
      0
---
about: A trigger that raises an error, a strict column and a row number each refuse just their row.
files:
  in.csv: |
    id,n,v
    1,1,007
    2,2,a
    3,1,a
    4,,1.50
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, n integer primary key, v any, b blob) strict;
          create trigger no before insert on t when new.id = 2 begin select raise(fail, 'not two'); end
    load:
      after: [make]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: int32, v: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t}
          on_error: redirect
        bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, columns: [id, error_column]}}
    show:
      after: [load]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select id, v from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id,v
      1,007
      4,1.50
    bad.csv: |
      id,error_column
      2,
      3,n
