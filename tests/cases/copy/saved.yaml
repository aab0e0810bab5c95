about: A saved package reads well, and has a password only as a reference.
files: {sales.csv: "id,name\n1,a\n"}
args: [copy, sales.csv, "postgres://etl:s3cr%40t@db.invalid/dw", --if-exists, upsert, --key, id, --save, p.yaml, --no-run]
expect:
  files:
    p.yaml: |
      penstock: 1
      connections:
        to:
          use: postgres
          with:
            url: "postgres://etl@db.invalid/dw"
            password: {env: PENSTOCK_TO_PASSWORD}
      tasks:
        copy:
          flow:
            read:
              use: flat-file-source
              with:
                path: sales.csv
                delimiter: ","
                columns:
                  id: int64
                  name: string
            write:
              use: sql-destination
              from: read
              with:
                connection: to
                table: sales
                create: true
                keys: [id]
                mode: upsert
  stderr: [PENSTOCK_TO_PASSWORD]
  nowhere: [s3cr]
---
about: An ODBC string whose secret cannot be taken out is left to the environment whole.
args: [copy, "odbc:DSN=dw;KeyStoreSecret=s3cret", out.csv, --table, t, --save, p.yaml, --no-run]
expect:
  stderr: [PENSTOCK_FROM_ADDRESS]
  nowhere: [s3cret]
---
about: A URL that is refused is neither saved nor repeated.
args: [copy, "postgres://etl:s3cret/dw", out.csv, --table, t, --save, p.yaml, --no-run]
expect:
  exit: 5
  files: {p.yaml: null}
  nowhere: [s3cret]
---
about: Another package is not overwritten, and nothing is copied.
files: {in.csv: "id,name\n1,a\n", p.yaml: mine}
args: [copy, in.csv, out.csv, --save, p.yaml]
expect:
  exit: 1
  files: {p.yaml: mine, out.csv: null}
  stderr: [p.yaml exists already]
