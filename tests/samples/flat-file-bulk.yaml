penstock: 1
connections:
  db: {use: sqlite, with: {path: test.db}}
tasks:
  create: {use: execute-sql, with: {connection: db, sql: 'create table products (id integer, name text)'}}
  load: {after: [create], use: bulk-insert, with: {connection: db, table: products, file: products.csv}}
  check:
    after: [load]
    flow:
      read: {use: sql-source, with: {connection: db, table: products}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}
