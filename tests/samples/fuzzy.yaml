penstock: 1
tasks:
  write:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      names: {use: flat-file-source, with: {path: products.csv, columns: {name: string}}}
      near: {use: fuzzy-lookup, from: {input: read, reference: names}, with: {keys: {note: name}, add: [name]}}
      groups: {use: fuzzy-grouping, from: near, with: {by: [note], min_similarity: 0.1}}
      terms: {use: term-extraction, from: read, with: {column: note, terms: both, min_frequency: 1}}
      found: {use: term-lookup, from: {input: groups, reference: terms}, with: {column: note}}
      save: {use: flat-file-destination, from: found, with: {path: out.csv}}
