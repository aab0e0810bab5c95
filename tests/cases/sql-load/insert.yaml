about: Columns go by name in any case, may be renamed, and the others get their defaults.
files:
  in.csv: "id,name\n1,\"\"\n2,\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (ID int, label text, kind text not null default 'x');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, columns: {id: id, label: name}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,\"\",x\n2,,x\n"
---
about: A missing table is created with the input's types.
files:
  in.csv: "id,at,price\n1,9999-12-31 23:59:59.9999999,12345678901234567890123456789012345.678\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          select 1;
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, at: timestamp(7), price: "decimal(38,3)"}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, create: true}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,9999-12-31 23:59:59.9999999,12345678901234567890123456789012345.678\n"
---
about: Only the guilty rows are rejected, whether they do not fit or the database refuses them.
files:
  in.csv: "id,name\n2,Bo\n1,Cy\n3,Dora\n4,Ed\n4,Flo\n"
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
          with: {connection: db, table: t}
          on_error: redirect
          on_truncation: redirect
        rejects: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [id, error_code]}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Ann\n2,Bo\n4,Ed\n"
    bad.csv: "1,sql.refused\n3,convert.truncation\n4,sql.refused\n"
---
about: A refused row fails the flow with its line and the database's message, and nothing is written.
files:
  in.csv: "id,name\n2,Bo\n1,Cy\n"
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
          with: {connection: db, table: t}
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
    - "in.csv, line 3"
    - "UNIQUE constraint failed"
---
about: A value that does not fit is named with its column.
files:
  in.csv: "id,name\n2,Dora\n"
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
          with: {connection: db, table: t}
expect:
  exit: 1
  stderr:
    - "convert.truncation"
    - "name"
    - "Dora"
---
about: Ignored misfits are written as NULL or cut.
files:
  in.csv: "id,name\nx,Dora\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, name varchar(3));
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: string, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t}
          on_error: ignore
          on_truncation: ignore
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: ",Dor\n"
---
about: A refused row cannot be ignored.
files:
  in.csv: "id,name\n2,Bo\n1,Cy\n"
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
          with: {connection: db, table: t}
          on_error: ignore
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
    - "UNIQUE constraint failed"
    - "`ignore` cannot put this row in the table"
---
about: An empty input truncates too.
files:
  in.csv: "id,name\n"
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
          with: {connection: db, table: t, truncate: true}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: ""
---
about: A table that must be empty and is not gets no rows.
files:
  in.csv: "id,name\n2,Bo\n"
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
          with: {connection: db, table: t, require_empty: true}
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
    - "sql.not_empty"
---
about: A table that must be empty may be new.
files:
  in.csv: "id,name\n2,Bo\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          select 1;
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, require_empty: true, create: true}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "2,Bo\n"
---
about: null_takes_default leaves a NULL to the column's default, in an attached database too.
files: {in.csv: "id,a,b\n1,,\n2,x,\n3,,y\n"}
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db, attach: {dbo: b.db}}}}
  tasks:
    setup: {use: execute-sql, with: {connection: db, sql: "create table dbo.t (id int, a text default 'A', b text)"}}
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, a: string, b: string}}}
        save: {use: sql-destination, from: read, with: {connection: db, table: dbo.t, null_takes_default: true}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from dbo.t order by id"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files: {out.csv: "1,A,\n2,x,\n3,A,y\n"}
