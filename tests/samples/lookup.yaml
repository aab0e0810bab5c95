penstock: 1
tasks:
  first:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      cache: {use: lookup-cache, from: products, with: {path: products.cache}}
      name: {use: lookup, from: {input: read, reference: products}, with: {keys: {product: id}, add: [name]}}
      save: {use: flat-file-destination, from: name, with: {path: named.csv}}
      unknown: {use: flat-file-destination, from: name.no_match, with: {path: unknown.csv}}
  again:
    after: [first]
    flow:
      read: {use: flat-file-source, with: {path: products.csv, columns: {id: int32}}}
      name: {use: lookup, from: read, with: {cache_file: products.cache, keys: {id: id}, add: [name]}}
      save: {use: flat-file-destination, from: name, with: {path: again.csv}}
