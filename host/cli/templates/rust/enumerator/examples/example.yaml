penstock: 1
name: example
variables:
  day: {type: date}
  days: {type: int32, value: 0}
tasks:
  each-day:
    foreach:
      use: @@component@@
      with: {from: 2024-02-27, to: 2024-03-01}
      into: [day]
    tasks:
      count:
        use: expression
        with: {set: "@days = @days + 1"}
