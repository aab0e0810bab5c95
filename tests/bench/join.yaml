# Six million items joined to their 1.5 million orders.
penstock: 1
name: join
parameters:
  data: {type: string}
  out: {type: string}
tasks:
  join:
    flow:
      items:
        use: flat-file-source
        with:
          path: {expr: '@[$Package::data] + "/lineitem.csv"'}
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
      orders:
        use: flat-file-source
        with:
          path: {expr: '@[$Package::data] + "/orders.csv"'}
          columns: {o_orderkey: int64, o_custkey: int64, o_orderdate: date, o_orderpriority: string}
      both:
        use: hash-join
        from: {left: items, right: orders}
        with: {keys: {l_orderkey: o_orderkey}, right: [o_custkey, o_orderdate, o_orderpriority]}
      save:
        use: flat-file-destination
        from: both
        with: {path: {expr: "@[$Package::out]"}}
