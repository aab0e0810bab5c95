about: An untracked column is written with new versions and causes none.
files:
  in.csv: "id,name,city,batch,at\n1,Ann,Hull,2,2024-03-01\n1,Ann,,3,2024-04-01\n"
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
          with: {connection: db, table: t, keys: [id], type1: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at, untracked: [batch]}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select city, batch, ended from t order by sk"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "York,1,2024-02-01\nHull,1,2024-04-01\n,3,\n"
  stderr:
    - "0 new, 1 changed (type 2: 1), 1 unchanged"
---
about: A change before the current version is an error, unless the history has it.
files:
  in.csv: "id,name,city,batch,at\n1,Anne,York,2,2024-01-15\n1,Ann,Bath,2,2024-01-15\n1,Ann,York,2,2023-01-01\n1,Ann,Hull,2,2023-01-01\n"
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
          with: {connection: db, table: t, keys: [id], type1: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at}
          on_error: redirect
        rejects: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [city, error_code]}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,1,Ann,York,1,2024-01-01,2024-02-01\n2,1,Ann,Hull,1,2024-02-01,\n"
    bad.csv: "Bath,dimension.out_of_order\nYork,dimension.out_of_order\n"
---
about: The same changes at later times are new versions.
files:
  in.csv: "id,name,city,batch,at\n1,Ann,York,2,2024-03-01\n1,Ann,Hull,2,2024-04-01\n"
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
          with: {connection: db, table: t, keys: [id], type1: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select city, began from t where sk > 2 order by sk"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "York,2024-03-01\nHull,2024-04-01\n"
---
about: A first version can reach back to an open start.
files:
  in.csv: "id,name,city,batch,at\n2,Bo,Bath,2,2024-03-01\n2,Bo,Ely,2,2024-04-01\n"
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
          with: {connection: db, table: t, keys: [id], type1: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at, open_start: 1900-01-01}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select city, began, ended from t where id = 2 order by sk"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "Bath,1900-01-01,2024-04-01\nEly,2024-04-01,\n"
---
about: A row needs its key and its time.
files:
  in.csv: "id,name,city,batch,at\n,Bo,Bath,2,2024-03-01\n2,Bo,Ely,2,\n"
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
          with: {connection: db, table: t, keys: [id], type1: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at}
          on_error: redirect
        rejects: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [error_code, error_column]}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,1,Ann,York,1,2024-01-01,2024-02-01\n2,1,Ann,Hull,1,2024-02-01,\n"
    bad.csv: "sql.null_key,id\nsql.null_key,at\n"
---
about: A changed fixed attribute fails the flow with its column and value.
files:
  in.csv: "id,name,city,batch,at\n1,Anne,Hull,2,2024-03-01\n"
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
          with: {connection: db, table: t, keys: [id], fixed: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at}
    show:
      after: [setup, {task: load, result: failure}]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  exit: 1
  files:
    out.csv: "1,1,Ann,York,1,2024-01-01,2024-02-01\n2,1,Ann,Hull,1,2024-02-01,\n"
  stderr:
    - "dimension.fixed"
    - "`name` is fixed"
    - "Anne"
    - "in.csv, line 2"
---
about: A member with several current versions is an error of its row.
files:
  in.csv: "id,name,city,batch,at\n1,Ann,Bath,2,2024-03-01\n"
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
          update t set ended = null;
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string, city: string, batch: int32, at: date}}}
        save:
          use: slowly-changing-dimension
          from: read
          with: {connection: db, table: t, keys: [id], type1: [name], type2: [city], valid_from: began, valid_to: ended, changed_at: at}
          on_error: redirect
        rejects: {use: flat-file-destination, from: save.error, with: {path: bad.csv, header: false, columns: [error_code, error_column]}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select sk, ended from t"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,\n2,\n"
    bad.csv: "dimension.ambiguous,id\n"
---
about: Without type 2 columns a dimension needs no flag or dates.
files:
  in.csv: "id,name\n1,Al\n2,Bo\n2,Bo\n"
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
          use: slowly-changing-dimension
          from: read
          with: {connection: db, table: t, keys: [id], type1: [name]}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, sql: "select * from t order by 1"}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, header: false}}
expect:
  files:
    out.csv: "1,Al\n2,Bo\n"
  stderr:
    - "1 new, 1 changed (type 1: 1), 1 unchanged"
---
about: A version that ends in 9999 is not taken for an ended one.
files: {in.csv: "id,city\n1,Hull\n"}
package: |
  penstock: 1
  connections: {db: {use: sqlite, with: {path: a.db}}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int, city text, began date, ended date);
          insert into t values (1, 'Hull', '2024-01-01', '9999-12-31');
    load:
      after: [setup]
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, city: string}}}
        save:
          use: slowly-changing-dimension
          from: read
          with: {connection: db, table: t, keys: [id], type2: [city], valid_from: began, valid_to: ended}
expect: {exit: 1, stderr: ["set `open_end`"]}
