penstock: 1
variables: {total: {type: int64, value: 0}, taken: {type: int64, value: 0}}
tasks:
  start: {use: script-task, with: {variables: [total], script: 'variables.total = 1'}}
  load:
    after: [start]
    flow:
      numbers:
        use: script-source
        with:
          columns: {n: int32}
          script: 'function* rows() { for (let n = 1; n < 9; n++) yield {n} }'
      double:
        use: script-transform
        from: numbers
        with:
          columns: {twice: int32}
          outputs: [odd, even]
          script: |
            function processRow(row) {
              row.twice = row.n * 2
              send(row.n % 2 ? 'odd' : 'even')
            }
      latest:
        use: script-reshape
        from: double.odd
        with:
          keep_columns: true
          script: |
            const latest = new Map()
            function processRow(row) { latest.set(row.n % 3, row) }
            function* after() { yield* latest.values() }
      count:
        use: script-destination
        from: latest
        with:
          variables: [taken]
          script: |
            let sum = 0
            function processRow(row) { sum += row.twice }
            function after() { variables.taken = sum }
