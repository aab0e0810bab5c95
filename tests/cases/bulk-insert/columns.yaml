about: The header names the columns, in any order and case, and the table gives their types.
files:
  in.csv: "Note\n\nDAY;Price;id\n2024-02-29;1.5;007\n;;8\n"
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int, price decimal(5,2), day date, note text default 'none')"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, changed_rows: n}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,price,day,note\n7,1.50,2024-02-29,none\n8,,,none\n"
  variables: {n: "2"}
---
about: A flat-file connection gives the definition, and its values are converted for the table.
files:
  in.csv: "29/02/2024;1.234,5\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
    layout:
      use: flat-file
      with:
        path: in.csv
        header: false
        delimiter: ";"
        decimal_mark: ","
        thousands_mark: "."
        columns: {day: {type: date, format: "%d/%m/%Y"}, total: "decimal(5,1)"}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (day date, total decimal(9,2))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {connection: layout}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "day,total\n2024-02-29,1234.50\n"
---
about: A flat-file connection needs no columns.
files:
  in.csv: "1\ta\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
    layout: {use: flat-file, with: {path: in.csv, header: false, delimiter: tab}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {connection: layout}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,a\n"
---
about: A map in `columns` picks and renames the file's columns.
files:
  in.csv: "first name,age,no\nAnn,30,1\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, columns: {id: No, name: First Name}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,Ann\n"
---
about: Without a header, a list in `columns` gives the fields' order.
files:
  in.csv: "Ann,1\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {path: in.csv, header: false}, columns: [name, id]}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,Ann\n"
---
about: A fixed-width file loads only the columns that the task picks.
files:
  in.csv: "xx001\nyy 22\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, columns: [id],
        file: {path: in.csv, layout: fixed_width, header: false, columns: {pad: {type: string, width: 2}, id: {type: int32, width: 3}}}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,\n22,\n"
---
about: Each file of a pattern has its own header, and its own first and last row.
files:
  a.csv: "id,name\nbad,x\n2,b\n\n3,c\nbad,y\n"
  b.csv: "id\n4\n5\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: "*.csv", first_row: 2, last_row: 3}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n2,b\n3,c\n5,\n"
---
about: Standard input is read once, and NULL is not the empty string.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: "-"}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
stdin: "id,name\n1,\n2,\"\"\n"
expect:
  stdout: "id,name\n1,\n2,\"\"\n"
---
about: A column without a type of its own gets the text, so no digit is lost.
files:
  in.csv: "id\n9007199254740993\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id numeric)"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id\n9007199254740993\n"
---
about: Setting `truncate` removes the old rows.
files:
  in.csv: "id,name\n1,a\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5)); insert into t values (9, 'old')"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv, truncate: true}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,name\n1,a\n"
---
about: A column of the header that the table lacks is not dropped in silence.
files:
  in.csv: "id,nmae\n1,a\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
expect:
  exit: 1
  stderr: ["the header names `nmae`, which is no column of `t`", "did you mean `name`?", "in.csv, line 1"]
---
about: A value under a header's trailing delimiter is an error.
files:
  in.csv: "id,name,\n1,a,\n2,b,c\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
expect:
  exit: 1
  stderr: ["in.csv, line 3"]
---
about: A header with none of the table's names says how to read a file without one.
files:
  in.csv: "1,a\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
expect:
  exit: 1
  stderr: ["header: false"]
---
about: A column that needs a value must be in the file.
files:
  in.csv: "name\na\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: in.csv}
expect:
  exit: 1
  stderr: ["`t`.`id` is NOT NULL and has no default"]
---
about: A generated column is left out of a file without a header.
files:
  in.csv: "2,a\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int, twice int as (id * 2), name text)"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {path: in.csv, header: false}}
    show:
      after: [load]
      flow:
        read: {use: sql-source, with: {connection: db, table: t}}
        write: {use: flat-file-destination, from: read, with: {path: "-"}}
expect:
  stdout: "id,twice,name\n2,4,a\n"
---
about: A declared column must be in the table.
files:
  in.csv: "id,nam\n1,a\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {path: in.csv, columns: {id: int32, nam: string}}}
expect:
  exit: 1
  stderr: ["has no column `nam`", "did you mean `name`?"]
---
about: Mistakes in the properties are found before anything runs.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: t.db}}
  tasks:
    make: {use: execute-sql, with: {connection: db, sql: "create table t (id int not null, name varchar(5))"}}
    load:
      after: [make]
      use: bulk-insert
      with: {connection: db, table: t, file: {path: in.csv, quote: ab}, first_row: 3, last_row: 2}
expect:
  exit: 5
  stderr: ["`quote` is one ASCII punctuation mark", "`last_row` comes before `first_row`"]
  files: {t.db: null}
