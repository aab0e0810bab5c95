penstock: 1
parameters:
  region: {type: string, default: north}
connections:
  db: {use: sqlite, with: {path: warehouse.db}}
environments:
  prod:
    parameters: {region: south}
