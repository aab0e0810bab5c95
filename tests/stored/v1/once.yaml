penstock: 1
description: Run to its end with --once, which left a record of each kind but `advanced` and `claimed`.
project: project.yaml
parameters: {word: {type: string, sensitive: true, default: sesame}}
variables: {length: {type: int64}}
tasks:
  measure: {use: execute-sql, with: {connection: db, sql: 'insert into once values (length(?), 0) returning id', parameters: [word], into: [length]}}
  load:
    after: [measure]
    flow:
      read: {use: flat-file-source, on_error: redirect, with: {path: in.csv, columns: {id: int32, qty: int32}}}
      save: {use: sql-destination, from: read, with: {connection: db, table: once}}
      bad: {use: flat-file-destination, from: read.error, with: {path: once.csv, if_exists: append, columns: [error_line]}}
