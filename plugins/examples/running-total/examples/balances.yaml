# Adds each account's balance to its payments.
penstock: 1
tasks:
  balance:
    flow:
      read:
        use: flat-file-source
        with:
          path: payments.csv
          columns: {id: int64, day: date, account: string, amount: "decimal(9,2)", memo: string}
      total:
        use: example/running-total
        from: read
        with: {account: account, amount: amount, total: balance}
        on_error: redirect
      save: {use: flat-file-destination, from: total, with: {path: balances.csv}}
      rejects: {use: flat-file-destination, from: total.error, with: {path: rejects.csv}}
