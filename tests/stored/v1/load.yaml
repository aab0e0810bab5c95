penstock: 1
description: Failed at its eighth row, which the table refuses, after it had committed six.
project: project.yaml
checkpoint: {path: load.checkpoint, max_age: 99years}
variables: {runs: {type: int32}, part: {type: int64}, rows: {type: int64}}
tasks:
  first: {use: expression, with: {set: '@runs = @runs + 1'}}
  each:
    after: [first]
    foreach: {use: range, with: {to: 1}, into: [part]}
    tasks:
      load:
        flow:
          read: {use: flat-file-source, on_error: redirect, with: {path: in.csv, columns: {id: int32, qty: int32}}}
          count: {use: row-count, from: read, with: {variable: rows}}
          save: {use: sql-destination, from: count, with: {connection: db, table: t, commit_every: 3}}
          bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_line]}}
