about: Each run reads what is new, to the last digit, and an empty run keeps the watermark.
package: |
  penstock: 1
  variables: {s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "insert into e values (3, '2024-01-01 10:00:00.1234568'), (4, '2024-01-01 10:00:00.1234567')"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
    third:
      after: [second]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 3.csv}}
    stored:
      after: [third]
      use: execute-sql
      with: {connection: db, sql: select value from penstock_state, into: [s]}
expect:
  files:
    1.csv: "id,at\n1,2024-01-01 10:00:00.1234567\n2,2024-01-01 09:00:00\n"
    2.csv: "id,at\n3,2024-01-01 10:00:00.1234568\n"
    3.csv: "id,at\n"
  variables: {s: '{"version":1,"column":"at","value":"2024-01-01 10:00:00.1234568"}'}
---
about: An inclusive watermark reads ties again, from its start.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e, inclusive: true, start: "2024-01-01 09:30"}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "insert into e values (3, '2024-01-01 10:00:00.1234568'), (4, '2024-01-01 10:00:00.1234567')"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e, inclusive: true, start: "2024-01-01 09:30"}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
    third:
      after: [second]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e, inclusive: true, start: "2024-01-01 09:30"}}
        save: {use: flat-file-destination, from: read, with: {path: 3.csv}}
expect:
  files:
    1.csv: "id,at\n1,2024-01-01 10:00:00.1234567\n"
    2.csv: "id,at\n1,2024-01-01 10:00:00.1234567\n3,2024-01-01 10:00:00.1234568\n4,2024-01-01 10:00:00.1234567\n"
    3.csv: "id,at\n3,2024-01-01 10:00:00.1234568\n"
---
about: The SQL may place the watermark itself.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, sql: "select id from e where id > :since - 1 order by id", watermark: {column: id, store: db, name: e, parameter: since, start: 2}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "insert into e values (3, '2024-01-01 10:00:00.1234568'), (4, '2024-01-01 10:00:00.1234567')"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, sql: "select id from e where id > :since - 1 order by id", watermark: {column: id, store: db, name: e, parameter: since, start: 2}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
    third:
      after: [second]
      flow:
        read:
          use: sql-source
          with: {connection: db, sql: "select id from e where id > :since - 1 order by id", watermark: {column: id, store: db, name: e, parameter: since, start: 2}}
        save: {use: flat-file-destination, from: read, with: {path: 3.csv}}
expect:
  files:
    1.csv: "id\n2\n"
    2.csv: "id\n2\n3\n4\n"
    3.csv: "id\n4\n"
---
about: Text is compared by the database's collation.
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
          create table c (id int, code text collate nocase);
          insert into c values (1, 'B'), (2, 'a');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: c, order_by: [id], watermark: {column: code, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "insert into c values (3, 'c')"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: c, order_by: [id], watermark: {column: code, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
    third:
      after: [second]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: c, order_by: [id], watermark: {column: code, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 3.csv}}
expect:
  files:
    1.csv: "id,code\n2,a\n1,B\n"
    2.csv: "id,code\n3,c\n"
    3.csv: "id,code\n"
---
about: A failed flow leaves the watermark where it was.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
        fail: {use: derived-column, from: read, with: {columns: {x: '1 / (id - 2)'}}}
    second:
      after: [{task: first, result: failure}]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
expect:
  exit: 1
  files: {1.csv: null, 2.csv: "id,at\n1,2024-01-01 10:00:00.1234567\n2,2024-01-01 09:00:00\n"}
---
about: A row without a value is rejected, also once there is a watermark.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "insert into e values (5, null)"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
          on_error: redirect
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
        rejects: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_column, error_raw]}}
expect:
  files: {out.csv: "id,at\n", bad.csv: "error_column,error_raw\nat,\"5,\"\n"}
---
about: A watermark is never cut, even where the package ignores truncations.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    load:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, columns: {id: int32, at: timestamp}, order_by: [id], watermark: {column: at, store: db, name: e}}
          on_truncation: ignore
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: [a watermark must be read exactly]
---
about: In SQLite, times are compared as times however they are spelled.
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
          create table e (id int, at timestamptz);
          insert into e values (1, '2024-01-01T10:00:00.999998-05:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "insert into e values (2, '2024-01-01 10:00:00.999999-05:00'), (3, '2024-01-01 16:00:00+02:00'), (4, '2024-01-01 15:00:01Z'), (5, '2024-01-01 14:00:00+00')"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
expect:
  files: {2.csv: "id,at\n2,2024-01-01 15:00:00.999999+00:00\n4,2024-01-01 15:00:01+00:00\n"}
---
about: A watermark of another column is refused.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
    second:
      after: [first]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: id, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  exit: 1
  stderr: ["it is of the column `at`", "watermark:e"]
---
about: A watermark from a later version is refused.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    first:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 1.csv}}
    add:
      after: [first]
      use: execute-sql
      with: {connection: db, sql: "update penstock_state set value = json_set(value, '$.version', 2)"}
    second:
      after: [add]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: 2.csv}}
expect:
  exit: 1
  stderr: [a later version]
---
about: Two sources cannot move one watermark.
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
          create table e (id int, at timestamp(7));
          insert into e values (1, '2024-01-01 10:00:00.1234567'), (2, '2024-01-01 09:00:00');
    load:
      after: [setup]
      flow:
        read:
          use: sql-source
          with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
        twin: {use: sql-source, with: {connection: db, table: e, order_by: [id], watermark: {column: at, store: db, name: e}}}
expect:
  exit: 1
  stderr: [was moved while this flow ran]
---
about: A column whose numbers SQLite compares as text is no watermark.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup: {use: execute-sql, with: {connection: db, sql: "create table e (k decimal_text(20,0))"}}
    load:
      after: [setup]
      flow:
        read: {use: sql-source, with: {connection: db, table: e, watermark: {column: k, store: db, name: e}}}
expect: {exit: 1, stderr: ["10 comes before 9"]}
