about: A reference that is a query infers into the table that it names.
files:
  in.csv: "id\n1\n2\n3\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: test.db}}
  tasks:
    prepare:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim (sk integer primary key, id smallint, is_current boolean not null default 0);
          insert into dim values (10, 2, 1)
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        find:
          use: lookup
          from: read
          with:
            connection: db
            sql: select sk, id from dim where is_current
            keys: {id: id}
            add: [sk]
            infer: {table: dim, values: {is_current: true}}
        save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,sk\n1,11\n2,10\n3,12\n"
---
about: A member that the reference does not show fails the flow.
files:
  in.csv: "id\n1\n2\n3\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: test.db}}
  tasks:
    prepare:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim (sk integer primary key, id smallint, is_current boolean not null default 0);
          insert into dim values (10, 2, 1)
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        find:
          use: lookup
          from: read
          with:
            connection: db
            sql: select sk, id from dim where is_current
            keys: {id: id}
            add: [sk]
            infer: {table: dim}
expect:
  exit: 1
  stderr:
    - 'lookup.not_inferred'
    - 'a row for id = 1 was inserted into `dim`, but the reference does not have it'
---
about: A key that its column cannot hold is an error of its row, and a NULL key has no match.
files:
  in.csv: "id,n\n70000,a\n,b\n5,c\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: test.db}}
  tasks:
    prepare:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim (sk integer primary key, id smallint, is_current boolean not null default 0);
          insert into dim values (10, 2, 1)
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, n: string}}}
        find:
          use: lookup
          from: read
          on_error: redirect
          with: {connection: db, table: dim, keys: {id: id}, add: [sk], match_nulls: true, infer: {}}
        save: {use: flat-file-destination, from: find, with: {path: out.csv}}
        missed: {use: flat-file-destination, from: find.no_match, with: {path: missed.csv}}
        bad: {use: flat-file-destination, from: find.error, with: {path: bad.csv, columns: [id, error_code, error_column]}}
expect:
  files:
    out.csv: "id,n,sk\n5,c,11\n"
    missed.csv: "id,n\n,b\n"
    bad.csv: "id,error_code,error_column\n70000,convert.overflow,id\n"
---
about: A member that could never be inserted is refused before the first row.
files:
  in.csv: "id\n1\n2\n3\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: test.db}}
  tasks:
    prepare:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim (id int, name text not null, since date)
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        a: {use: lookup, from: read, with: {connection: db, table: dim, keys: {id: id}, infer: {}}}
        b: {use: lookup, from: read, with: {connection: db, table: dim, keys: {id: id}, infer: {values: {since: soon}}}}
        c: {use: lookup, from: read, with: {connection: db, table: dim, keys: {id: id}, infer: {values: {id: 1}}}}
        d: {use: lookup, from: read, with: {connection: db, sql: select id from dim, keys: {id: id}, infer: {}}}
expect:
  exit: 1
  stderr:
    - '`name` of `dim` needs a value'
    - 'soon'
    - '`id` is given more than one value'
    - '`infer` must say which table'
