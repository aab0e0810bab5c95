penstock: 1
name: example
tasks:
  example:
    flow:
      read:
        use: flat-file-source
        with: {path: names.csv, columns: {id: int32, name: string}}
      trim:
        use: @@component@@
        from: read
        with: {column: name}
      show:
        use: flat-file-destination
        from: trim
        with: {path: "-"}
