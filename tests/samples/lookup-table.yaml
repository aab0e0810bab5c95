penstock: 1
connections:
  db: {use: sqlite, with: {path: test.db}}
tasks:
  create:
    use: execute-sql
    with: {connection: db, sql: "create table products (id integer, name text); insert into products values (10, 'pen'), (20, null)"}
  load:
    after: [create]
    flow:
      read: {use: flat-file-source, with: {path: products.csv, columns: {id: int32}}}
      full: {use: lookup, from: read, with: {connection: db, table: products, keys: {id: id}, add: [name], on_no_match: keep}}
      partial:
        use: lookup
        from: full
        with: {connection: db, table: products, cache: partial, keys: {id: id}, add: {again: name}, on_no_match: drop}
      save: {use: flat-file-destination, from: partial, with: {path: out.csv}}
