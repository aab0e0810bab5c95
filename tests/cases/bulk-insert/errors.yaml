about: A bad value names its file, line, column and value, and leaves the table as it was.
files:
  in.csv: "id,name\n1,\"a\nb\"\nx,c\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5)); insert into t values (9, 'old')"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, truncate: true}
    show:
      after: [{task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  exit: 1
  stderr: ["in.csv, line 4", "column:    id", 'value:     "x"']
  stdout: "id,name\n9,old\n"
---
about: A value of a declared type is not cut to fit the table.
files:
  in.csv: "id,name\n1,Alexandra\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {path: in.csv, columns: {id: int32, name: string}}}
    show:
      after: [{task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  exit: 1
  stderr: [convert.truncation, "in.csv, line 2", "column:    name", Alexandra]
  stdout: "id,name\n"
---
about: The first bad row is the one reported, also when it is the database that refuses it.
files:
  in.csv: "id,name\n1,a\n1,b\nx,c\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
    show:
      after: [{task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  exit: 1
  stderr: [UNIQUE constraint failed, "in.csv, line 3", "column:    id", 'value:     "1"']
  stdout: "id,name\n"
---
about: A refusal that names no column shows the record.
files:
  in.csv: "id,name\n100,a\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
expect:
  exit: 1
  stderr: [CHECK constraint failed, 'value:     "100,a"']
---
about: Up to `max_rejects` bad rows go to `rejects`, in order and as they were written.
files:
  in.csv: "id,name\n1,a\n01,\"b\nb\"\n2\n3,Alexandra\n4,d\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, max_rejects: 3, rejects: bad.csv}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,a\n4,d\n"
  stderr: [3 bad rows were left out; see bad.csv]
  files:
    bad.csv: |
      error_file,error_line,error_raw,error_code,error_column,error_reason
      in.csv,3,"01,""b
      b""",sql.refused,id,UNIQUE constraint failed: t.id
      in.csv,5,2,file.field_count,,"the row has 1 field, and the header has 2"
      in.csv,6,"3,Alexandra",convert.truncation,name,string(5) holds at most 5 characters
---
about: One bad row too many fails the load, and the rejects are kept.
files:
  in.csv: "id,name\n1,a\n1,b\n1,c\n2,d\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, max_rejects: 1, rejects: bad.csv}
    show:
      after: [{task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  exit: 1
  stderr: ["in.csv, line 4", "this is bad row 2, and `max_rejects` is 1"]
  stdout: "id,name\n"
  files:
    bad.csv: |
      error_file,error_line,error_raw,error_code,error_column,error_reason
      in.csv,3,"1,b",sql.refused,id,UNIQUE constraint failed: t.id
      in.csv,4,"1,c",sql.refused,id,UNIQUE constraint failed: t.id
---
about: Without `rejects`, a row that is left out is a warning.
files:
  in.csv: "id,name\nx,a\n2,b\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, max_rejects: 5}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n2,b\n"
  stderr: ["left out line 2 of in.csv, column `id`", 1 bad row was left out]
---
about: A clean load leaves no rejects of an earlier one.
files:
  in.csv: "id\n1\n"
  bad.csv: old
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, max_rejects: 5, rejects: bad.csv}
expect:
  files: {bad.csv: "error_file,error_line,error_raw,error_code,error_column,error_reason\n"}
---
about: A quote that never closes fails the load, whatever `max_rejects` allows.
files:
  in.csv: "id,name\n1,a\n2,\"b\n3,c\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int primary key check (id < 100), name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, max_rejects: 5}
    show:
      after: [{task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  exit: 1
  stderr: [never closes, "in.csv, line 3"]
  stdout: "id,name\n"
