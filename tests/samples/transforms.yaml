penstock: 1
variables: {rows: {type: int64}}
tasks:
  load:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      typed: {use: data-conversion, from: read, with: {columns: {qty: int8, day: string}}, on_error: ignore}
      both: {use: multicast, from: typed}
      few: {use: select, from: both, with: {columns: [id, qty]}}
      all: {use: union-all, from: [both, few], with: {missing_columns: fill}}
      count: {use: row-count, from: all, with: {variable: rows}}
      save: {use: flat-file-destination, from: count, with: {path: out.csv}}
      up: {use: sort, from: few, with: {by: [id]}}
      twice: {use: merge, from: {a: up, b: up}}
      merged: {use: flat-file-destination, from: twice, with: {path: merged.csv}}
