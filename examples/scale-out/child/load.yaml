penstock: 1
name: load
description: Loads one partition of a file. Its paths start beside the deployment.
parameters:
  part: {type: int32, default: 1}
  parts: {type: int32, default: 1}
variables:
  rows: {type: int64}
connections:
  warehouse: {use: sqlite, with: {path: ../warehouse.db}}
tasks:
  load:
    flow:
      read:
        use: flat-file-source
        with:
          path: ../readings.csv
          columns: {meter: string, day: date, litres: int32}
          partition: {number: {expr: "@part"}, of: {expr: "@parts"}}
      count: {use: row-count, from: read, with: {variable: rows}}
      save: {use: sql-destination, from: count, with: {connection: warehouse, table: readings, create: true}}
