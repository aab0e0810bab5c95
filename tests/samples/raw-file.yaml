penstock: 1
tasks:
  write:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      save: {use: raw-file-destination, from: read, with: {path: sales.arrow}}
      pack: {use: parquet-destination, from: read, with: {path: sales.parquet, row_group_rows: 3}}
  check:
    after: [write]
    flow:
      read: {use: raw-file-source, with: {path: sales.arrow}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}
      unpack: {use: parquet-source, with: {path: sales.parquet}}
      list: {use: flat-file-destination, from: unpack, with: {path: unpacked.csv}}
