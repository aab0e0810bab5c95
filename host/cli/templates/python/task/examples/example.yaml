penstock: 1
name: example
tasks:
  example:
    use: @@component@@
    with: {path: names.csv, at_least: 2}
