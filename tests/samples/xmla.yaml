penstock: 1
connections:
  olap: {use: http, with: {url: 'http://127.0.0.1:XMLA_PORT/olap/msmdpump.dll', user: etl, password: secret}}
tasks:
  refresh: {use: xmla, with: {connection: olap, operation: process, database: DW}}
  load:
    after: [refresh]
    flow:
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      push:
        use: xmla-destination
        from: products
        with: {connection: olap, database: DW, object: {dimension: Customer}, type: update, attributes: {Customer: {keys: [id], name: name}}}
