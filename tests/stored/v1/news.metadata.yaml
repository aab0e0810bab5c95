# Written by `penstock metadata accept`.
penstock_metadata: 1
connections:
  - name: db
    dialect: sqlite
    described:
      - table: [t]
        found: [t]
        columns:
          - {name: id, type: int64, declared: INT}
          - {name: qty, type: int64, declared: INT}
      - query:
          - "SELECT `id`, `qty` FROM `t`"
        columns:
          - {name: id, type: int64, declared: INT}
          - {name: qty, type: int64, declared: INT}
