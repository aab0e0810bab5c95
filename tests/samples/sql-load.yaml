penstock: 1
connections:
  db: {use: sqlite, with: {path: test.db}}
tasks:
  create:
    use: execute-sql
    with:
      connection: db
      sql: |
        create table products (id integer primary key, name text not null);
        create table members (id integer, name text, is_current boolean);
        insert into members values (10, 'old', true)
  load:
    after: [create]
    flow:
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      save: {use: sql-destination, from: products, with: {connection: db, table: products, mode: upsert, keys: [id]}, on_error: redirect}
      rejects: {use: flat-file-destination, from: save.error, with: {path: rejects.csv}}
      keep:
        use: slowly-changing-dimension
        from: products
        with: {connection: db, table: members, keys: [id], type2: [name], current_flag: is_current}
  check:
    after: [load]
    flow:
      read: {use: sql-source, with: {connection: db, sql: 'select id, name, 2 as is_current from products union all select * from members order by 3, 1'}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}
