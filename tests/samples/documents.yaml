penstock: 1
tasks:
  write:
    flow:
      read:
        use: flat-file-source
        with: {path: sales.csv, columns: {id: int64, product: int32, qty: int32, price: "decimal(9,2)", day: date, note: string}}
        on_error: ignore
      json: {use: json-destination, from: read, with: {path: sales.json}}
      xml: {use: xml-destination, from: read, with: {path: sales.xml, attributes: [id]}}
  check:
    after: [write]
    flow:
      json: {use: json-source, with: {path: sales.json, columns: {id: int64, day: date, note: string}}}
      xml: {use: xml-source, with: {path: sales.xml, records: rows/row, columns: {id: int64, day: date, note: string}}}
      a: {use: flat-file-destination, from: json, with: {path: a.csv}}
      b: {use: flat-file-destination, from: xml, with: {path: b.csv}}
