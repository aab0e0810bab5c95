penstock: 1
connections:
  db: {use: sqlite, with: {path: test.db}}
tasks:
  write:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      save: {use: profile-destination, from: read, with: {json: sales.json, html: sales.html, keys: [[product, qty]]}}
  query:
    use: data-profiling
    with: {connection: db, sql: "select 'a' as name union all select null", json: query.json}
