# TPC-H's lineitem, from CSV into a table. Rows that the database refuses go to a file.
penstock: 1
name: to-postgres
parameters:
  url: {type: string}
  file: {type: string}
  rejects: {type: string}
connections:
  db: {use: postgres, with: {url: {expr: "@url"}}}
tasks:
  load:
    flow:
      items:
        use: flat-file-source
        with:
          path: {expr: "@file"}
          columns:
            l_orderkey: int64
            l_partkey: int64
            l_suppkey: int64
            l_linenumber: int32
            l_quantity: decimal(15,2)
            l_extendedprice: decimal(15,2)
            l_discount: decimal(15,2)
            l_tax: decimal(15,2)
            l_returnflag: string
            l_linestatus: string
            l_shipdate: date
            l_commitdate: date
            l_receiptdate: date
            l_shipinstruct: string
            l_shipmode: string
            l_comment: string
      save:
        use: sql-destination
        from: items
        with: {connection: db, table: lineitem}
        on_error: redirect
      rejects:
        use: flat-file-destination
        from: save.error
        with: {path: {expr: "@rejects"}}
