penstock: 1
tasks:
  write:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      save: {use: excel-destination, from: read, with: {path: sales.xlsx}, on_error: ignore}
  check:
    after: [write]
    flow:
      read: {use: excel-source, with: {path: sales.xlsx, columns: {id: int64, day: date, note: string}}}
      save: {use: flat-file-destination, from: read, with: {path: out.csv}}
