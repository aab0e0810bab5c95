penstock: 1
name: example
tasks:
  publish:
    flow:
      read:
        use: flat-file-source
        with: {path: prices.csv, columns: {item: string, price: "decimal(5,2)"}}
      save:
        use: @@component@@
        from: read
        with: {path: prices.out.md}
