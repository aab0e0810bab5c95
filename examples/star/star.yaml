penstock: 1
name: star
description: Loads each day's customers and sales into a star schema. It is safe to run again.
variables:
  day: {type: string, description: The folder of one day's files.}
connections:
  warehouse: {use: sqlite, with: {path: warehouse.db}}
tasks:
  schema:
    use: execute-sql
    with: {connection: warehouse, file: schema.sql}

  products:
    after: [schema]
    flow:
      read:
        use: flat-file-source
        with: {path: products.csv, columns: {product: string, name: string}}
      save:
        use: sql-destination
        from: read
        with: {connection: warehouse, table: dim_product, mode: upsert, keys: [product]}

  days:
    after: [products]
    foreach: {use: directories, with: {folder: ., pattern: "20*"}, into: [day]}
    tasks:
      customers:
        flow:
          read:
            use: flat-file-source
            with:
              path: {expr: '@day + "/customers.csv"'}
              columns: {customer: string, name: string, city: string, since: date}
          save:
            use: slowly-changing-dimension
            from: read
            with:
              connection: warehouse
              table: dim_customer
              keys: [customer]
              type1: [name]           # a new spelling replaces the old one
              type2: [city]           # a move starts a new version
              changed_at: since
              valid_from: valid_from
              valid_to: valid_to
              open_start: 1900-01-01
              open_end: 9999-12-31
              inferred_flag: inferred

      sales:
        after: [customers]
        flow:
          read:
            use: flat-file-source
            with:
              path: {expr: '@day + "/sales.csv"'}
              columns: {sale: int64, day: date, customer: string, product: string, amount: "decimal(9,2)"}
            on_error: redirect
          product:
            use: lookup
            from: read
            with: {connection: warehouse, table: dim_product, keys: {product: product}, add: [product_key]}
          customer:                   # the version on the day of the sale; an unknown customer is added
            use: lookup
            from: product
            with:
              connection: warehouse
              table: dim_customer
              keys: {customer: customer}
              range: {column: day, from: valid_from, to: valid_to}
              add: [customer_key]
              infer: {values: {inferred: true}}
          save:
            use: sql-destination
            from: customer
            with:
              connection: warehouse
              table: fact_sales
              columns: [sale, day, customer_key, product_key, amount]
              mode: upsert
          rejects:
            use: flat-file-destination
            from: read.error
            with: {path: {expr: '@day + "/rejects.csv"'}}

  report:
    after: [days]
    flow:
      read:
        use: sql-source
        with:
          connection: warehouse
          sql: |
            select sale, day, customer, c.name, city, p.name as product, amount
            from fact_sales
            join dim_customer c using (customer_key)
            join dim_product p using (product_key)
            order by sale
      print: {use: flat-file-destination, from: read, with: {path: "-"}}
