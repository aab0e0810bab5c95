# The ID lookup example. id-lookup-stock.yaml gives the same rows without it.
penstock: 1
parameters:
  data: {type: string}
  out: {type: string}
  history: {type: bool, default: true}
connections:
  master: {use: sqlite, with: {path: {expr: '@data + "/master.db"'}}}
  history: {use: sqlite, with: {path: {expr: '@data + "/history.db"'}}}
tasks:
  identify:
    flow:
      read:
        use: flat-file-source
        with: {path: {expr: '@data + "/orders.csv"'}, columns: {order: int64, email: string, region: int64}}
      lookup:
        use: example/id-lookup
        from: read
        with:
          connection: master
          table: customers
          keys: [email, region]
          id: id
          allow_history: {expr: "@history"}
          history_connection: history
      found: {use: flat-file-destination, from: lookup.found, with: {path: {expr: '@out + ".found"'}}}
      duplicate: {use: flat-file-destination, from: lookup.duplicate, with: {path: {expr: '@out + ".duplicate"'}}}
      no_match: {use: flat-file-destination, from: lookup.no_match, with: {path: {expr: '@out + ".no_match"'}}}
      add: {use: flat-file-destination, from: lookup.add_to_master, with: {path: {expr: '@out + ".add_to_master"'}}}
