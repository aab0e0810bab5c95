penstock: 1
tasks:
  load:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      order: {use: sort, from: read, with: {by: [product, note desc ignore case]}}
      once: {use: distinct, from: read, with: {by: [product]}}
      total:
        use: aggregate
        from: read
        with:
          group_by: [product]
          columns: {sum: {sum: price}, mean: {average: qty}, days: {count_distinct: day}, latest: {last: note}}
      run:
        use: window
        from: read
        with: {partition_by: [product], columns: {n: row_number, so_far: {running_total: qty}, before: {previous: note}}}
      wide:
        use: pivot
        from: read
        with: {names_from: product, values_from: qty, columns: {one: 10, two: 20}, group_by: [day], combine: sum}
        on_error: ignore
      merged: {use: merge-join, from: {left: order, right: total}, with: {kind: full, keys: {product: product}}}
      hashed: {use: hash-join, from: {left: run, right: total}, with: {kind: left, keys: {product: product}}}
      crossed: {use: cross-join, from: {left: once, right: wide}, with: {right: [one, two]}}
      a: {use: flat-file-destination, from: merged, with: {path: merged.csv}}
      b: {use: flat-file-destination, from: hashed, with: {path: hashed.csv}}
      c: {use: flat-file-destination, from: crossed, with: {path: crossed.csv}}
