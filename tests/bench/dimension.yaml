# A type 2 load of every customer, some of whom have changed.
penstock: 1
name: dimension
parameters:
  url: {type: string}
  file: {type: string}
connections:
  db: {use: postgres, with: {url: {expr: "@url"}}}
tasks:
  load:
    flow:
      customers:
        use: flat-file-source
        with:
          path: {expr: "@file"}
          columns: {id: int64, name: string, address: string, segment: string, balance: "decimal(15,2)"}
      save:
        use: slowly-changing-dimension
        from: customers
        with:
          connection: db
          table: customer
          keys: [id]
          type2: [name, address, segment, balance]
          current_flag: is_current
          valid_from: valid_from
          valid_to: valid_to
          open_end: 9999-12-31
