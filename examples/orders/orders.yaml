penstock: 1
name: orders
description: Prices the month's orders, prints the large ones and sets the unreadable ones aside.
parameters:
  large: {type: "decimal(9,2)", default: 100, description: The least total of a large order.}
  rejects: {type: string, default: rejects.csv}
tasks:
  price:
    flow:
      orders:
        use: flat-file-source
        with:
          path: orders.csv
          skip_rows: 1
          columns:
            order: int64
            day: {type: date, format: "%d.%m.%Y"}
            product: string
            quantity: int32
        on_error: redirect
        max_rejects: 20%
      products:
        use: flat-file-source
        with:
          path: products.csv
          columns: {product: string, name: string, price: "decimal(9,2)"}
      described:
        use: lookup
        from: {input: orders, reference: products}
        with:
          keys: {product: product}
          add: [name, price]
      priced:
        use: derived-column
        from: described
        with:
          columns: {total: 'quantity * price'}
      size:
        use: conditional-split
        from: priced
        with:
          cases: {large: 'total >= @[$Package::large]'}
      print:
        use: flat-file-destination
        from: size.large
        with: {path: "-", columns: [order, day, name, quantity, total]}
      rejects:
        use: flat-file-destination
        from: orders.error
        with:
          path: {expr: "@[$Package::rejects]"}
          keep_on_failure: true
