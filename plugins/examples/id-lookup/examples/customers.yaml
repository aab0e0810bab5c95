# Gives each order its customer's ID, and brings the customers that only the archive knows back into the master.
penstock: 1
connections:
  crm: {use: sqlite, with: {path: crm.db}}
  archive: {use: sqlite, with: {path: archive.db}}
tasks:
  make-master:
    use: execute-sql
    with:
      connection: crm
      sql: |
        drop table if exists customers;
        create table customers (customer_id int, region int, email text);
        insert into customers values
          (1, 10, 'ann@example.com'), (2, 20, 'ann@example.com'), (3, 10, 'bo@example.com'), (4, 10, 'bo@example.com');
  make-history:
    use: execute-sql
    with:
      connection: archive
      sql: |
        drop table if exists customers;
        create table customers (customer_id int, region int, email text);
        insert into customers values (91, 10, 'cy@example.com'), (92, 20, 'di@example.com'), (93, 20, 'di@example.com');
  identify:
    after: [make-master, make-history]
    flow:
      read:
        use: flat-file-source
        with: {path: orders.csv, columns: {order: int32, region: string, email: string}}
      lookup:
        use: example/id-lookup
        from: read
        with:
          connection: crm
          table: customers
          keys: [email, region]
          id: customer_id
          allow_history: true
          history_connection: archive
        on_error: redirect
      found: {use: flat-file-destination, from: lookup.found, with: {path: found.csv}}
      duplicate: {use: flat-file-destination, from: lookup.duplicate, with: {path: duplicate.csv}}
      no-match: {use: flat-file-destination, from: lookup.no_match, with: {path: no-match.csv}}
      rejects: {use: flat-file-destination, from: lookup.error, with: {path: rejects.csv}}
      add-to-master:
        use: sql-destination
        from: lookup.add_to_master
        # Several orders may bring the same customer back.
        with: {connection: crm, table: customers, columns: [customer_id, region, email], mode: upsert, keys: [customer_id]}
