penstock: 1
name: example
variables:
  lines: {type: int64}
tasks:
  count:
    use: @@component@@
    with: {path: notes.txt, variable: lines}
