penstock: 1
name: example
tasks:
  tidy:
    flow:
      read:
        use: flat-file-source
        with: {path: people.csv, columns: {id: int32, name: string}}
      trim:
        use: @@component@@
        from: read
        with: {column: name}
      save:
        use: flat-file-destination
        from: trim
        with: {path: people.out.csv}
