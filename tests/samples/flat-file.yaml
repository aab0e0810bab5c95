penstock: 1
connections:
  layout: {use: flat-file, with: {delimiter: tab}}
tasks:
  copy:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: redirect
      save: {use: flat-file-destination, from: read, with: {connection: layout, path: out.tsv}}
      rejects: {use: flat-file-destination, from: read.error, with: {path: rejects.csv}}
