# Once ready.flag is there, fetches a report for each month from a stand-in for the server, and logs to run.tap.
penstock: 1
variables:
  first: {type: date}
  last: {type: date}
connections:
  api:
    use: example/canned-http
    with:
      answers:
        GET sales?from=2024-02-01&to=2024-02-29: {body: "a leap month's sales\n"}
        GET sales: {body: "sales\n"}
logs:
  - {use: example/tap-log, with: {path: run.tap}}
tasks:
  wait:
    use: example/wait-for
    with: {file: ready.flag, every: 1s}
    timeout: 1m
  each-month:
    after: [wait]
    foreach:
      use: example/periods
      with: {from: 2024-01-15, to: 2024-03-10, by: month}
      into: [first, last]
    tasks:
      fetch:
        use: http-request
        with:
          connection: api
          path: sales
          query: {from: {expr: "@first"}, to: {expr: "@last"}}
          to: {expr: 'FORMATDATE(@first, "%Y-%m") + ".txt"'}
