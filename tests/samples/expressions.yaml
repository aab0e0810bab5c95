penstock: 1
tasks:
  load:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      total:
        use: derived-column
        from: read
        with: {columns: {total: 'qty * price', note: 'UPPER(note)', share: '100 / (qty - 1)', at: 'GETDATE()'}}
        on_error: redirect
      route: {use: conditional-split, from: total, with: {cases: {large: 'total > 5'}}, on_error: ignore}
      large: {use: flat-file-destination, from: route.large, with: {path: large.csv}}
      rejects: {use: flat-file-destination, from: total.error, with: {path: rejects.csv}}
