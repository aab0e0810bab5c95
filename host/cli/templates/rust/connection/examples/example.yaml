penstock: 1
name: example
connections:
  api:
    use: @@component@@
    with:
      pages: {rates/eur: "1.08", rates/gbp: "1.27"}
variables:
  rate: {type: "decimal(5,2)"}
tasks:
  fetch:
    use: http-request
    with: {connection: api, path: rates/eur, variable: rate}
