about: A table is read in the order asked for, by a column that need not be given.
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
        read:
          use: sql-source
          with: {connection: db, table: T, columns: [ID], order_by: [name desc]}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files: {out.csv: "ID\n2\n1\n3\n"}
---
about: A query takes parameters, and may end in a semicolon and a comment.
package: |
  penstock: 1
  variables: {n: {type: int32, value: 2}}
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
        read:
          use: sql-source
          with: {connection: db, sql: "select * from t where id >= :n; -- the rest", parameters: {n: n}, order_by: [id]}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files: {out.csv: "id,name\n2,Bo\n3,\n"}
---
about: An empty result keeps its columns.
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
        read:
          use: sql-source
          with: {connection: db, sql: select * from t where 0}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files: {out.csv: "id,name\n"}
---
about: A value that does not fit its declared type is an error of its row alone.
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
          insert into t values (300, 'big');
    load:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: t, columns: {id: int8, name: string}}
          on_error: redirect
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
        rejects: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_column, error_raw]}}
expect:
  files: {out.csv: "id,name\n1,Ann\n2,Bo\n3,\n", bad.csv: "error_column,error_raw\nid,\"300,big\"\n"}
---
about: Two columns of one name are refused.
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
        read:
          use: sql-source
          with: {connection: db, sql: "select * from t a, t b"}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: ["columns 1 and 3 of the result are both `id`", with AS]
---
about: A column without a name is refused.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    load:
      flow:
        read:
          use: sql-source
          with: {connection: db, sql: "select 1 as a, 2 as []"}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: [column 2 of the result has no name]
---
about: A missing table gets the nearest name.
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
          create table orders (id int)
    load:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: ordres}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: ["did you mean `orders`?"]
---
about: Declared columns let the flow be checked offline.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    load:
      flow:
        read:
          use: sql-source
          with: {connection: db, sql: select id from t, columns: {id: int32}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, columns: [idd]}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["did you mean `id`?"]
  files: {a.db: null}
---
about: A statement that changes rows may be the source.
package: |
  penstock: 1
  variables: {n: {type: int64}}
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
        read:
          use: sql-source
          with: {connection: db, sql: delete from t where id = 1 returning name, columns: {name: string}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
    count:
      after: [load]
      use: execute-sql
      with: {connection: db, sql: select count(*) from t, into: [n]}
expect:
  files: {out.csv: "name\nAnn\n"}
  variables: {n: "2"}
---
about: Only one statement can be a source.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    load:
      flow:
        read:
          use: sql-source
          with: {connection: db, sql: "select 1; select 2"}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 5
  stderr: [only one statement]
---
about: Many buffers come through whole.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    load:
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: with recursive n(i) as (select 1 union all select i + 1 from n where i < 100000) select i from n
            columns: {i: int32}
        count: {use: row-count, from: read, with: {variable: n}}
expect:
  variables: {n: "100000"}
