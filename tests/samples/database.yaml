penstock: 1
connections:
  db: CONNECTION
tasks:
  create:
    use: execute-sql
    with: {connection: db, sql: 'drop table if exists products; create table products (id integer, name text)'}
  load:
    after: [create]
    flow:
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      save: {use: sql-destination, from: products, with: {connection: db, table: products}}
  check:
    after: [load]
    flow:
      read: {use: sql-source, with: {connection: db, sql: 'select * from products order by id'}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}
