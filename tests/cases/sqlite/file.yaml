about: Validation does not make the file.
files:
  in.csv: |
    id
    1
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, create: true}
args: [validate, package.yaml]
expect:
  files: {a.db: null}
---
about: A query of a missing file names it, and does not make it.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    show:
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select * from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: ["sql.not_found", "a.db does not exist"]
  files: {a.db: null}
---
about: A database in memory is refused with the reason.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: ":memory:"}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        sql: |
          select 1
expect:
  exit: 5
  stderr: ["sqlite.path", "each task may open the database anew"]
---
about: A missing folder is named as the cause.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: none/a.db}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (a)
expect:
  exit: 1
  stderr: ["its folder does not exist"]
---
about: A file that is no database is refused and left alone.
files:
  a.db: |
    id,name
    1,one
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
          create table t (a)
expect:
  exit: 1
  stderr: ["file is not a database"]
  files: {a.db: "id,name\n1,one\n"}
---
about: A file that a task removes is made anew by the next write.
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
          create table t (a); insert into t values (1)
    remove:
      after: [make]
      use: file-system
      with: {operation: delete, path: a.db}
    again:
      after: [remove]
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (b); insert into t values (2)
    show:
      after: [again]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select * from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      b
      2
---
about: Two spellings of one file share a transaction.
files:
  sub/note: |
    a folder
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
    same: {use: sqlite, with: {path: sub/../a.db, lock_timeout: 1s}}
  tasks:
    both:
      transaction: required
      tasks:
        make: {use: execute-sql, with: {connection: db, sql: create table t (a)}}
        fill: {after: [make], use: execute-sql, with: {connection: same, sql: insert into t values (1)}}
    show:
      after: [both]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select a from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      a
      1
---
about: A script can choose the write-ahead log.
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
          pragma journal_mode = wal; create table t (a); vacuum
    show:
      after: [make]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select * from pragma_journal_mode
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      journal_mode
      wal
---
about: Watermarks are kept in the table that the connection names.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db, state_table: marks}}
  tasks:
    make:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int); insert into t values (7)
    copy:
      after: [make]
      flow:
        read: {use: sql-source, with: {connection: db, table: t, watermark: {column: id, store: db, name: ids}}}
        save: {use: flat-file-destination, from: read, with: {path: new.csv}}
    show:
      after: [copy]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select count(*) as n from marks
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      n
      1
---
about: A database cannot be attached to itself.
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db, attach: {dbo: ./a.db}}}}
  tasks: {ask: {use: execute-sql, with: {connection: db, sql: select 1}}}
expect: {exit: 5, stderr: [a file of its own]}
