# Loads the logs in each store's folder into three tables, with no file in between.
penstock: 1
variables:
  folder: {type: string}
  store: {type: string}
connections:
  sales: {use: sqlite, with: {path: sales.db}}
tasks:
  prepare:
    use: execute-sql
    with:
      connection: sales
      sql: |
        drop table if exists item;
        drop table if exists discount;
        drop table if exists data;
        create table item (store int, line int, term int, tran int, sold timestamp, code text, cents int);
        create table discount (store int, line int, term int, tran int, code text, cents int);
        create table data (store int, line int, term int, tran int, tag text, note text);
  each-store:
    after: [prepare]
    foreach:
      use: directories
      with: {folder: stores}
      into: {folder: path, store: name}
    tasks:
      load:
        flow:
          read:
            use: example/pos-log-source
            with:
              path: {expr: '@folder + "/*.tlog"'}
              templates:
                "00": [H2, H4, H4, H10]   # header: terminal, transaction, date and time
                "01": [H2, H12, H8]       # item: code, cents
                "02": [H2, H10, H6, H2]   # discount: offer, cents, reason
                "99-Data": [H2, A4, A99]  # tag, note
          split:
            use: example/pos-split
            from: read
            with: {store: {expr: "@store"}, ini: layout.ini}
          items:
            use: sql-destination
            from: split.Item
            with:
              connection: sales
              table: item
              columns: {store: store, line: line, term: term, tran: tran, sold: datetime, code: 1-1, cents: 1-2}
          discounts:
            use: sql-destination
            from: split.Discount
            with:
              connection: sales
              table: discount
              columns: {store: store, line: line, term: term, tran: tran, code: 1-1, cents: 2-2}
          data:
            use: sql-destination
            from: split.Data
            with:
              connection: sales
              table: data
              columns: {store: store, line: line, term: term, tran: tran, tag: 99-1, note: 99-2}
  report:
    after: [each-store]
    flow:
      read:
        use: sql-source
        with:
          connection: sales
          sql: |
            select store, count(*) as items, sum(cents) as cents,
              (select sum(cents) from discount where discount.store = item.store) as discounts
            from item group by store order by store
      save: {use: flat-file-destination, from: read, with: {path: takings.csv}}
