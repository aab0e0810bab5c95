penstock: 1
variables: {item: {type: string}, trail: {type: string, value: ""}, count: {type: int64}}
connections:
  db: {use: sqlite, with: {path: test.db}}
  copy: {use: sqlite, with: {path: copy.db}}
tasks:
  create:
    use: execute-sql
    with: {connection: db, sql: "create table products (id integer primary key, name text); insert into products values (10, 'old'), (20, null)"}
  count: {after: [create], use: execute-sql, with: {connection: db, sql: 'select count(*) as n from products', into: {count: n}}}
  rename:
    after: [count]
    flow:
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      update: {use: sql-command, from: products, with: {connection: db, sql: 'update products set name = :name where id = :id', parameters: {id: id, name: name}}}
  check:
    after: [rename]
    flow:
      read: {use: sql-source, with: {connection: db, table: products}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  rows:
    after: [check]
    foreach: {use: sql-rows, with: {connection: db, sql: 'select id from products'}, into: [item]}
    tasks: &note {note: {use: expression, with: {set: '@trail = @trail + @item + ";"'}}}
  tables: {after: [rows], foreach: {use: sql-schema, with: {connection: db}, into: {item: name}}, tasks: *note}
  transfer: {after: [tables], use: transfer-tables, with: {from: db, to: copy, tables: [products]}}
