penstock: 1
name: example
variables:
  day: {type: date}
  days: {type: int32, value: 0}
tasks:
  example:
    foreach:
      use: @@component@@
      with: {first: 2024-02-27, last: 2024-03-01}
      into: [day]
    tasks:
      count:
        use: expression
        with: {set: "@days = @days + 1"}
