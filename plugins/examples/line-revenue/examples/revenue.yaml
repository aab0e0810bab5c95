# Adds the revenue and the year of shipping to order lines.
penstock: 1
tasks:
  price:
    flow:
      read:
        use: flat-file-source
        with: {path: lines.csv, columns: {price: "decimal(15,2)", discount: "decimal(15,2)", shipped: date}}
      derive:
        use: example/line-revenue
        from: read
        with: {price: price, discount: discount, shipped: shipped}
      save: {use: flat-file-destination, from: derive, with: {path: revenue.csv}}
