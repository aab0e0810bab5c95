# TPC-H's lineitem, from a table into CSV.
penstock: 1
name: from-postgres
parameters:
  url: {type: string}
  out: {type: string}
connections:
  db: {use: postgres, with: {url: {expr: "@url"}}}
tasks:
  extract:
    flow:
      items: {use: sql-source, with: {connection: db, table: lineitem}}
      save: {use: flat-file-destination, from: items, with: {path: {expr: "@out"}}}
