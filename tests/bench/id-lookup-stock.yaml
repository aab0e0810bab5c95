# The logic of id-lookup.yaml in stock components. Where paths meet, the rows come in another order.
penstock: 1
parameters:
  data: {type: string}
  out: {type: string}
connections:
  master: {use: sqlite, with: {path: {expr: '@data + "/master.db"'}}}
  history: {use: sqlite, with: {path: {expr: '@data + "/history.db"'}}}
tasks:
  identify:
    flow:
      read:
        use: flat-file-source
        with: {path: {expr: '@data + "/orders.csv"'}, columns: {order: int64, email: string, region: int64}}
      in_master:
        use: lookup
        from: read
        with:
          connection: master
          sql: |
            select email, region, case count(*) when 1 then min(id) end as id,
              case count(*) when 1 then 'master' else 'master_duplicate' end as matched_by
            from customers group by email, region
          columns: {id: int64, matched_by: string}
          keys: {email: email, region: region}
          add: [id, matched_by]
      master: {use: conditional-split, from: in_master, with: {cases: {one: 'matched_by == "master"'}}}
      in_history:
        use: lookup
        from: in_master.no_match
        with:
          connection: history
          sql: |
            select email, region, case count(*) when 1 then min(id) end as id,
              case count(*) when 1 then 'history' else 'history_duplicate' end as matched_by
            from customers group by email, region
          columns: {id: int64, matched_by: string}
          cache: none
          keys: {email: email, region: region}
          add: [id, matched_by]
      history: {use: conditional-split, from: in_history, with: {cases: {one: 'matched_by == "history"'}}}
      missed:
        use: derived-column
        from: in_history.no_match
        with: {columns: {id: 'NULL(DT_I8)', matched_by: 'ISNULL(email) || ISNULL(region) ? "null_key" : "none"'}}
      found: {use: flat-file-destination, from: [master.one, history.one], with: {path: {expr: '@out + ".found"'}}}
      duplicate:
        use: flat-file-destination
        from: [master.default, history.default]
        with: {path: {expr: '@out + ".duplicate"'}}
      no_match: {use: flat-file-destination, from: missed, with: {path: {expr: '@out + ".no_match"'}}}
      add: {use: flat-file-destination, from: history.one, with: {path: {expr: '@out + ".add_to_master"'}}}
