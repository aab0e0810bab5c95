about: A query takes named parameters, and a column of it a declared type.
files:
  in.csv: "id\n1\n2\n3\n"
package: |
  penstock: 1
  variables:
    hidden: {type: string, value: a}
  connections:
    db: {use: sqlite, with: {path: test.db}}
  tasks:
    prepare:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table r (id int, name text);
          insert into r values (1, 'z'), (2, 'two'), (1, 'a'), (9, 'x'), (9, 'y')
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        find:
          use: lookup
          from: read
          with:
            connection: db
            sql: select id + :shift as moved, name from r where name <> :left_out -- a comment
            parameters: {shift: {value: 1, type: int32}, left_out: hidden}
            columns: {moved: int64}
            cache: partial
            keys: {id: moved}
            add: [name]
            on_no_match: keep
        save: {use: flat-file-destination, from: find, with: {path: out.csv}}
expect:
  files:
    out.csv: "id,name\n1,\n2,z\n3,two\n"
---
about: Without a primary key the added values order duplicates, unless order_by does.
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
          create table r (id int, name text);
          insert into r values (1, 'z'), (2, 'two'), (1, 'a'), (9, 'x'), (9, 'y')
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        a:
          use: lookup
          from: read
          with: {connection: db, table: r, keys: {id: id}, add: {a: name}, on_no_match: drop}
        b:
          use: lookup
          from: a
          with: {connection: db, table: r, cache: none, keys: {id: id}, add: {b: name}, order_by: [name desc], on_duplicate: first}
        save: {use: flat-file-destination, from: b, with: {path: out.csv}}
expect:
  stderr: ['the reference has id = 1 more than once; each key''s first row is used']
  files:
    out.csv: "id,a,b\n1,a,z\n2,two,two\n"
---
about: A duplicate in a database fails just the rows that ask for it, with any cache.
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
          create table r (id int, name text);
          insert into r values (1, 'z'), (2, 'two'), (1, 'a'), (9, 'x'), (9, 'y')
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        full:
          use: lookup
          from: read
          on_error: redirect
          with: {connection: db, table: r, cache: full, keys: {id: id}, on_duplicate: fail, on_no_match: drop}
        save-full: {use: flat-file-destination, from: full.error, with: {path: full.csv}}
        partial:
          use: lookup
          from: read
          on_error: redirect
          with: {connection: db, table: r, cache: partial, keys: {id: id}, on_duplicate: fail, on_no_match: drop}
        save-partial: {use: flat-file-destination, from: partial.error, with: {path: partial.csv}}
expect:
  files:
    full.csv: "id,error_code,error_column,error_reason\n1,lookup.duplicate,id,several reference rows match id = 1\n"
    partial.csv: "id,error_code,error_column,error_reason\n1,lookup.duplicate,id,several reference rows match id = 1\n"
---
about: A key that the database cannot be asked for gives a warning.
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
          create table r (f real);
          insert into r values (1), (2), (3)
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        find:
          use: lookup
          from: read
          with: {connection: db, table: r, cache: none, keys: {id: f}}
expect:
  stderr: ['each query reads the whole reference']
---
about: A reference value that does not fit its type fails the flow.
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
          create table r (id int, day date);
          insert into r values (1, 'soon')
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        find:
          use: lookup
          from: read
          with: {connection: db, table: r, keys: {id: id}, add: [day]}
expect:
  exit: 1
  stderr:
    - 'soon'
    - 'this value is in the reference'
---
about: Settings that cannot work are refused before any task runs.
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
          create table r (id int, name text);
          insert into r values (1, 'z'), (2, 'two'), (1, 'a'), (9, 'x'), (9, 'y')
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        a: {use: lookup, from: read, with: {connection: db, keys: {id: id}}}
        b: {use: lookup, from: read, with: {connection: db, table: r, cache_mb: 5, keys: {id: id}}}
        c: {use: lookup, from: read, with: {connection: db, table: r, cache: none, range: {column: id, from: id}}}
        d: {use: lookup, from: read, with: {connection: db, sql: select * from r order by name, on_duplicate: last, keys: {id: id}}}
        e: {use: lookup, from: read, with: {connection: db, sql: select 1; select 2, keys: {id: id}}}
expect:
  exit: 5
  stderr:
    - 'either `table` or `sql`'
    - '`cache_mb` is the size of a partial cache'
    - 'there is nothing to ask the database for'
    - 'the ORDER BY of `sql` does not decide'
    - 'only one statement'
---
about: A column that the table lacks is named, with the nearest.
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
          create table r (id int, name text);
          insert into r values (1, 'z'), (2, 'two'), (1, 'a'), (9, 'x'), (9, 'y')
    load:
      after: [prepare]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        find:
          use: lookup
          from: read
          with: {connection: db, table: r, keys: {id: id}, add: [nane]}
expect:
  exit: 1
  stderr:
    - 'the table `r` has no column `nane`'
    - 'did you mean `name`?'
