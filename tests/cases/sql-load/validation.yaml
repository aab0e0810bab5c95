about: Every column that the table cannot take is named at once.
files:
  in.csv: "id,nme,day,twice\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, name text, day date, needed int not null, twice int as (id * 2));
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, nme: string, day: bool, twice: int32}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t}
expect:
  exit: 1
  stderr:
    - "has no column `nme`"
    - "did you mean `name`?"
    - "`day` is bool, which never converts"
    - "`needed` is NOT NULL and has no default"
    - "generates `t`.`twice`"
---
about: A missing table is named.
files:
  in.csv: "id\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table tt (id int);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t}
expect:
  exit: 1
  stderr:
    - "has no table `t`"
---
about: A keyed mode needs keys.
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
          create table t (id int, name text);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int64, name: string}}}
        save:
          use: sql-destination
          from: read
          with: {connection: db, table: t, mode: upsert}
expect:
  exit: 1
  stderr:
    - "has no primary key"
    - "name the columns in `keys`"
---
about: A key must be fed.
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
          with: {connection: db, table: t, mode: update, columns: [name]}
expect:
  exit: 1
  stderr:
    - "nothing feeds the key `id`"
---
about: An update needs something to set.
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
          with: {connection: db, table: t, mode: update, columns: [id]}
expect:
  exit: 1
  stderr:
    - "there is nothing to update"
---
about: Properties that contradict each other are found before anything runs.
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
          with: {connection: db, table: t, mode: delete, truncate: true, columns: [id, nope]}
expect:
  exit: 5
  stderr:
    - "there would be no rows to update or delete"
    - "has no column `nope`"
---
about: Keys without a mode are not taken for an upsert.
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
          with: {connection: db, table: t, keys: [id]}
expect:
  exit: 5
  stderr:
    - "an insert does not look at `keys`"
---
about: History needs a way to tell the current version.
files:
  in.csv: "id,name,city,batch,at\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (sk integer primary key, id int, name text, city text, batch int, began date, ended date);
          insert into t values (1, 1, 'Ann', 'York', 1, '2024-01-01', '2024-02-01'), (2, 1, 'Ann', 'Hull', 1, '2024-02-01', null);
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string, city: string, batch: int32, at: date}}}
        save:
          use: slowly-changing-dimension
          from: read
          with: {connection: db, table: t, keys: [id], type2: [city], changed_at: at}
expect:
  exit: 5
  stderr:
    - "nothing tells a member's current version"
    - "`changed_at` needs `valid_from`"
---
about: A dimension's columns must suit their parts.
files:
  in.csv: "id,name,city,batch,at\n"
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, city text, began date, ended timestamp not null, live char(1));
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string, city: string, batch: int32, at: date}}}
        save:
          use: slowly-changing-dimension
          from: read
          with: {connection: db, table: t, keys: [id], type1: [city], type2: [city], valid_from: began, valid_to: ended, current_flag: {column: live, set: Yes, clear: N}}
expect:
  exit: 1
  stderr:
    - "`city` is named twice"
    - "give them one type"
    - "set `open_end`"
    - "cannot hold `Yes`"
