penstock: 1
tasks:
  write:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      copy: {use: copy-column, from: read, with: {columns: {remark: note}}}
      loud: {use: character-map, from: copy, with: {columns: [remark], map: [upper, full_width]}}
      long: {use: unpivot, from: loud, with: {columns: [product, qty], names_to: what, values_to: value}}
      some: {use: percentage-sampling, from: long, with: {percent: 70, seed: 1}}
      few: {use: row-sampling, from: some, with: {rows: 4, seed: 1}}
      save: {use: flat-file-destination, from: few, with: {path: out.csv}}
      named: {use: derived-column, from: read, with: {columns: {file: '(DT_WSTR,20)id + ".txt"'}}}
      export: {use: export-column, from: named, with: {folder: notes, paths_from: file, column: note, if_exists: replace}}
  check:
    after: [write]
    flow:
      read: {use: flat-file-source, with: {path: products.csv, columns: {id: int64}}}
      named: {use: derived-column, from: read, with: {columns: {file: '(DT_WSTR,20)(id / 10) + ".txt"'}}}
      import: {use: import-column, from: named, with: {folder: notes, paths_from: file, column: note, encoding: utf-8}}
      save: {use: flat-file-destination, from: import, with: {path: notes.csv}}
