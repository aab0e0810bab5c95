about: An upsert finds rows by the primary key, and a key's last row wins.
files:
  in.csv: "id,name\n2,Bo\n1,Al\n2,Cy\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: upsert}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Al\n2,Cy\n"
---
about: An upsert of keys alone adds those that are missing.
files:
  in.csv: "id,name\n2,Bo\n1,Al\n2,Cy\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: upsert, columns: [id]}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Ann\n2,\n"
---
about: An upsert goes on after each commit.
files:
  in.csv: "id,name\n2,Bo\n1,Al\n2,Cy\n3,Di\n3,Ed\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: upsert, commit_every: 2}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Al\n2,Cy\n3,Ed\n"
---
about: A row that updates nothing fails the flow with its key.
files:
  in.csv: "id,name\n1,Al\n77,Bo\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: update}
    show:
      after: [setup, {task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  exit: 1
  files:
    out.csv: "1,Ann\n"
  stderr:
    - "sql.no_match"
    - "77"
    - "in.csv, line 3"
---
about: Rows that match nothing can be dropped, and are counted.
files:
  in.csv: "id,name\n1,Al\n2,Bo\n3,Cy\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: update, on_no_match: drop}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Al\n"
  stderr:
    - "dropped 2 of the rows"
---
about: A delete looks at the keys alone.
files:
  in.csv: "id,name,more\n1,Too long,x\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string, more: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: delete}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: ""
---
about: A NULL key is an error of its row.
files:
  in.csv: "id,name\n,Al\n2,Bo\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name varchar(3));
          insert into t values (1, 'Ann');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: upsert}
          on_error: redirect
        rejects: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [error_code, error_column]}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Ann\n2,Bo\n"
    bad.csv: "sql.null_key,id\n"
---
about: The stage keeps text as text in a strict table's ANY column.
files:
  in.csv: "id,name\n1,007\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name any) strict;
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: upsert}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select id, cast(name as text) from t"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,007\n"
