about: Expressions and untyped columns get the types of their values.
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
          create table t (a, n numeric); insert into t values ('x', 1), (2, 2.5)
    show:
      after: [make]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select count(*) as n, sum(n) as total, max(a) as a, x'00ff' as b from t"}}
        more: {use: derived-column, from: read, with: {columns: {n: "n / 3", total: "total * 2", a: "a + a"}}}
        save: {use: flat-file-destination, from: more, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      n,total,a,b
      0,7,xx,00ff
---
about: Counts and casts have their types when there are no rows.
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
          create table t (a text)
    show:
      after: [make]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select count(*) as n, cast(sum(a) as real) total from t group by a"}}
        more: {use: derived-column, from: read, with: {columns: {mean: "total / n"}}}
        save: {use: flat-file-destination, from: more, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      n,total,mean
---
about: A value of another kind after the sample is an error of its row.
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
              with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500)
              select case i when 1200 then 'many' when 1300 then 0.5 else i end as v from n
          on_error: redirect
          on_truncation: redirect
        bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_column]}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    bad.csv: |
      error_column
      v
      v
---
about: A value of another kind than its column is read if it is the same value.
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
          create table t (id int, b blob, s text, u uuid, f boolean, r);
          insert into t values (1, 'abcd', x'c3a9', x'00112233445566778899aabbccddeeff', 'true', 3),
            (2, null, cast(x'ff' as text), null, 0, 1), (3, null, 'a', x'00', 0, 1), (4, null, 'a', null, 2, 1),
            (5, null, 'a', null, 0, 9007199254740993), (6, 12, '', null, 0, 0.5)
    show:
      after: [make]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select * from t
            columns: {id: int32, b: binary, s: string, u: uuid, f: bool, r: float64}
          on_error: redirect
          on_truncation: redirect
        bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_column]}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id,b,s,u,f,r
      1,61626364,é,00112233-4455-6677-8899-aabbccddeeff,true,3
      6,3132,"",,false,0.5
    bad.csv: |
      error_column
      s
      u
      f
      r
---
about: Arithmetic in floats is not rounded to a decimal unless the query does so.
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
              select 0.1 + 0.2 as v union all select round(0.1 + 0.2, 2)
            columns: {v: "decimal(9,2)"}
          on_error: redirect
          on_truncation: redirect
        bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_column]}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      v
      0.30
    bad.csv: |
      error_column
      v
---
about: Text that SQLite would rewrite as a number is refused.
files:
  in.csv: |
    id,s,n
    1,12,1.50
    2,007,1
    3,1e3,1
    4,0x10,007
    5,a,0.12345678901234567890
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
          create table t (id int, s string, n numeric)
    load:
      after: [make]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, s: string, n: string}}}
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
              select id, s, n from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id,s,n
      1,12,1.5
      4,0x10,7
    bad.csv: |
      id,error_column
      2,s
      3,s
      5,n
---
about: NaN and -0 are refused where SQLite would change them.
files:
  in.csv: |
    id,v
    1,NaN
    2,-0
    3,-inf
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
          create table t (id int, v real)
    load:
      after: [make]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, v: float64}}}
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
              select * from t
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id,v
      3,-Infinity
    bad.csv: |
      id,error_column
      1,v
      2,v
---
about: A long decimal in a column of floats is refused, with the type that would hold it.
files:
  in.csv: |
    id,v
    1,123456789012345678.91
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
          create table t (id int, v decimal(30,2))
    load:
      after: [make]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, v: "decimal(30,2)"}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t}
expect:
  exit: 1
  stderr: ["would round this number", "123456789012345678.91", "decimal_text(p,s)"]
---
about: Times sort as text in the order of time.
files:
  in.csv: |
    id,at
    1,2024-01-01 10:00:00.5+00:00
    2,2024-01-01 10:00:00.25+00:00
    3,2024-01-01 12:00:00+02:00
    4,0999-01-01 00:00:00+00:00
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, at: timestamptz}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, create: true}
    show:
      after: [load]
      flow:
        read:
          use: sql-source
          with:
            connection: db
            sql: |
              select id from t order by at
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      id
      4
      3
      2
      1
