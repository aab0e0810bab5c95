penstock: 1
description: Prints the rows that have come since it last ran.
project: project.yaml
tasks:
  news:
    flow:
      read: {use: sql-source, with: {connection: db, table: t, watermark: {column: id, store: db, name: news}}}
      print: {use: flat-file-destination, from: read, with: {path: "-", header: false, columns: [id]}}
