penstock: 1
name: example
tasks:
  example:
    flow:
      read:
        use: flat-file-source
        with: {path: names.csv, columns: {id: int32, name: string}}
      write:
        use: @@component@@
        from: read
        with: {path: names.jsonl}
