penstock: 1
connections:
  far: CONNECTION
tasks:
  send:
    flow:
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      save: {use: flat-file-destination, from: products, with: {path: 'far://products.csv'}}
  fetch: {after: [send], use: file-system, with: {operation: copy, from: 'far://products.csv', to: got.csv}}
