penstock: 1
name: parent
description: Has workers load a file, a quarter each. docs/scale-out.md has the steps.
variables:
  part: {type: int32}
  total: {type: int64}
connections:
  workers: {use: temporal, with: {address: "localhost:7233", shared: shared}}
checkpoint: {path: parent.checkpoint}
tasks:
  each-part:
    foreach: {use: range, with: {to: 4}, into: [part], parallel: 4}
    variables:
      loaded: {type: int64}
    tasks:
      load:
        use: remote-package
        with:
          connection: workers
          deployment: deployments/load.deploy
          parameters: {part: {expr: "@part"}, parts: 4}
          results: {loaded: rows}
      add: {after: [load], use: expression, with: {set: "@total = @total + @loaded"}}
