about: Tables are chosen by name and by pattern, and a view only by name.
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim_b (k int primary key not null, v varchar(5));
          create table "Dim a.x" (k int);
          create table fact (k int);
          create view dim_v as select k from fact;
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other, tables: [dim*, fact, dim_v], exclude: ["* a*"]}
    names:
      after: [copy]
      use: execute-sql
      with: {connection: other, sql: "select ifnull(group_concat(name, ' ' order by name), '') from sqlite_master where type = 'table'", into: [s]}
expect:
  variables: {s: dim_b dim_v fact}
---
about: A table keeps its types, NOT NULL and key.
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table "o d" (a int, "b`" varchar(3), c decimal(9,2) not null, primary key (a, "b`"));
          insert into "o d" values (1, '', 1.5);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other}
    ddl:
      after: [copy]
      use: execute-sql
      with: {connection: other, sql: "select sql from sqlite_master where name = 'o d'", into: [s]}
    load:
      after: [copy]
      flow:
        read:
          use: sql-source
          with: {connection: other, table: o d}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  variables: {s: "CREATE TABLE `o d` (`a` INT NOT NULL, `b``` varchar(3) NOT NULL, `c` decimal(9,2) NOT NULL, PRIMARY KEY (`a`, `b```))"}
  files: {out.csv: "a,b`,c\n1,\"\",1.50\n"}
---
about: Columns without a type keep the kind of their values, and a mixed one warns.
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table u (i, r, b, s, m);
          insert into u values (1, 0.1 + 0.2, x'ff', '1', 1), (null, null, null, null, 'x');
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other}
    kinds:
      after: [copy]
      use: execute-sql
      with: {connection: other, sql: "select typeof(i) || typeof(r) || typeof(b) || typeof(s) || (r = 0.1 + 0.2) from u limit 1", into: [s]}
expect:
  variables: {s: integerrealblobtext1}
  stderr: ["`m` of `u` holds integer and text values"]
---
about: A table that exists is an error by default.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other}
    again:
      after: [copy]
      use: transfer-tables
      with: {from: db, to: other}
expect:
  exit: 1
  stderr: ["the table `t` of `other` exists already"]
---
about: A second copy with append leaves 6 rows.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other}
    again:
      after: [copy]
      use: transfer-tables
      with: {from: db, to: other, if_exists: append}
    count:
      after: [again]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  variables: {n: "6"}
---
about: A second copy with truncate leaves 3 rows.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other}
    again:
      after: [copy]
      use: transfer-tables
      with: {from: db, to: other, if_exists: truncate}
    count:
      after: [again]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  variables: {n: "3"}
---
about: A second copy with replace leaves 3 rows.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other}
    again:
      after: [copy]
      use: transfer-tables
      with: {from: db, to: other, if_exists: replace}
    count:
      after: [again]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  variables: {n: "3"}
---
about: The definition and the data can be copied apart, and the data only once.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other, copy: definition}
    data:
      after: [copy]
      use: transfer-tables
      with: {from: db, to: other, copy: data}
    again:
      after: [data]
      use: transfer-tables
      with: {from: db, to: other, copy: data}
    count:
      after: [{task: again, result: failure}]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  exit: 1
  stderr: [has rows already]
  variables: {n: "3"}
---
about: A value that does not fit names its table, row and column, and nothing is copied.
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
          create table a (x int);
    target:
      after: [setup]
      use: execute-sql
      with: {connection: other, sql: "create table t (id int, name varchar(2))"}
    copy:
      after: [target]
      use: transfer-tables
      with: {from: db, to: other, if_exists: append}
    names:
      after: [{task: copy, result: failure}]
      use: execute-sql
      with: {connection: other, sql: "select ifnull(group_concat(name, ' ' order by name), '') from sqlite_master where type = 'table'", into: [s]}
expect:
  exit: 1
  stderr: ["table `t`, row 1 (id = 1)", name, Ann]
  variables: {s: t}
---
about: A row that the target refuses is named.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    target:
      after: [setup]
      use: execute-sql
      with: {connection: other, sql: "create table t (id int, name text not null)"}
    copy:
      after: [target]
      use: transfer-tables
      with: {from: db, to: other, if_exists: append}
    count:
      after: [{task: copy, result: failure}]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  exit: 1
  stderr: ["table `t`, row 3 (id = 3)", NOT NULL]
  variables: {n: "0"}
---
about: A pattern that matches nothing is an error.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: b.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other, tables: [x*]}
expect:
  exit: 1
  stderr: ["no table of `db` matches `x*`"]
---
about: A table is not lost to truncate when both connections lead to one database.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other, if_exists: truncate}
    count:
      after: [{task: copy, result: failure}]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  exit: 1
  stderr: [copied onto itself]
  variables: {n: "3"}
---
about: A table is not lost to replace when both connections lead to one database.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
    other: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    copy:
      after: [setup]
      use: transfer-tables
      with: {from: db, to: other, if_exists: replace}
    count:
      after: [{task: copy, result: failure}]
      use: execute-sql
      with: {connection: other, sql: select count(*) from t, into: [n]}
expect:
  exit: 1
  stderr: [copied onto itself]
  variables: {n: "3"}
