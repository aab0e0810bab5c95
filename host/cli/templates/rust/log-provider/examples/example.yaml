penstock: 1
name: example
logs:
  - use: @@component@@
    with: {path: tally.out.txt}
variables:
  n: {type: int32, value: 0}
tasks:
  first: {use: expression, with: {set: "@n = @n + 1"}}
  second: {after: [first], use: expression, with: {set: "@n = @n * 2"}}
