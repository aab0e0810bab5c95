about: Positional parameters come typed from variables and values, and the first row goes to variables by position.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "select id, typeof(?), name || '?' from t where id > ? order by id", parameters: [n, {value: 1, type: int32}], into: [n, null, s]}
expect:
  variables: {n: "2", s: "Bo?"}
---
about: A named parameter may stand twice, in either spelling, and columns are found by name in any case.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "select name, id + :k as total from t where id = @K", parameters: {k: {value: {expr: '1 + 1'}, type: int32}}, into: {n: TOTAL, s: name}}
expect:
  variables: {n: "4", s: Bo}
---
about: Values keep their full precision on the way in and out.
package: |
  penstock: 1
  variables:
    d: {type: "decimal(38,10)", value: 1234567890123456789012345678.0123456789}
    t: {type: timestamp(7), value: "9999-12-31 23:59:59.9999999"}
    d2: {type: "decimal(38,10)"}
    t2: {type: timestamp(7)}
    s: {type: string, value: unset}
    n: {type: int64}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table p (d decimal_text(38,10), t timestamp(7), s text, n int)
    put:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "insert into p values (?, ?, ?, ?)", parameters: [d, t, {value: ""}, {type: int32}]}
    get:
      after: [put]
      use: execute-sql
      with: {connection: db, sql: select * from p, into: [d2, t2, s, n]}
expect:
  variables: {d2: "1234567890123456789012345678.0123456789", t2: "9999-12-31 23:59:59.9999999", s: "", n: null}
---
about: A value that looks like SQL is only a value.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "update t set name = ?; select count(*), max(name) from t", parameters: [{value: "'; drop table t; --"}], into: [n, s]}
expect:
  variables: {n: "3", s: "'; drop table t; --"}
---
about: No row is an error.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: select id from t where id = 9, into: [n]}
expect:
  exit: 1
  stderr: [sql.no_row, allow_no_row]
---
about: With allow_no_row the variables stay as they are.
package: |
  penstock: 1
  variables: {n: {type: int64, value: 7}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: select id from t where id = 9, into: [n], allow_no_row: true}
expect:
  variables: {n: "7"}
---
about: A result that its variable would cut fails, sets no variable and undoes the script.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}, left: {type: int32}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "delete from t; select 'x', 2.5 as half", into: [s, n]}
    count:
      after: [{task: q, result: failure}]
      use: execute-sql
      with: {connection: db, sql: select count(*) from t, into: [left]}
expect:
  exit: 1
  stderr: [half, "2.5", "`n` is int64"]
  variables: {s: "", left: "3"}
---
about: An unknown column of the result is named, with the nearest.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: select name from t, into: {s: nmae}}
expect:
  exit: 1
  stderr: ["no column `nmae`", "did you mean `name`?"]
---
about: More variables than columns is an error.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: select id from t, into: [n, s]}
expect:
  exit: 1
  stderr: ["no column left for `s`"]
---
about: The count of changed rows adds up the statements, and leaves out queries and definitions.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "update t set name = 'x'; create table u (a int); select * from t; delete from t where id = 1", changed_rows: n}
expect:
  variables: {n: "4"}
---
about: A statement that returns rows runs to its end.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "insert into t values (4, 'a'), (5, 'b') returning name", into: [s]}
    count:
      after: [q]
      use: execute-sql
      with: {connection: db, sql: select count(*) from t, into: [n]}
expect:
  variables: {n: "5", s: a}
---
about: A later statement may use a table that an earlier one creates.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, sql: "create table u (a int); insert into u values (8); select a from u", into: [n]}
expect:
  variables: {n: "8"}
---
about: A rowset feeds a loop.
package: |
  penstock: 1
  variables: {rows: {type: rowset}, s: {type: string}, all: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "select id, name from t where id < 3 order by id desc", rowset: rows}
    each:
      after: [q]
      foreach: {use: rowset, with: {variable: rows}, into: {s: name}}
      tasks:
        add: {use: expression, with: {set: '@all = @all + @s'}}
expect:
  variables: {all: BoAnn, rows: 2 rows}
---
about: XML escapes values and names, and leaves out NULL.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, sql: "select 'a<b&c>' || char(13) as [Order Date], null as gone, '' as [1st], 2 as größe", xml: s}
expect:
  variables: {s: "<ROOT><row><Order_x0020_Date>a&lt;b&amp;c&gt;&#xD;</Order_x0020_Date><_x0031_st></_x0031_st><größe>2</größe></row></ROOT>"}
---
about: A character that XML cannot hold is an error.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, sql: select char(1) as c, xml: s}
expect:
  exit: 1
  stderr: [U+0001]
---
about: The pieces of SQL Server's FOR XML are joined.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, sql: "select '<a b=''1' as [XML_F52E2B61-18A1-11d1-B105-00805F49916B] union all select '2''/>'", xml: s}
expect:
  variables: {s: "<ROOT><a b='12'/></ROOT>"}
---
about: A script is all or nothing, and the error points at its statement.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with:
        connection: db
        sql: |
          delete from t where id = 1;
          insert into t values (2, 'again');
    count:
      after: [{task: q, result: failure}]
      use: execute-sql
      with: {connection: db, sql: select count(*) from t, into: [n]}
expect:
  exit: 1
  stderr: ["package.yaml:20:9", "statement 2 of 2", UNIQUE]
  variables: {n: "3"}
---
about: A script that commits for itself keeps what it committed, and no more.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "begin; delete from t where id = 1; commit; vacuum; begin; delete from t; select nonsense; commit"}
    count:
      after: [{task: q, result: failure}]
      use: execute-sql
      with: {connection: db, sql: "update t set name = name", changed_rows: n}
expect:
  exit: 1
  stderr: [nonsense]
  variables: {n: "2"}
---
about: With the effect commits_itself each statement stands alone.
package: |
  penstock: 1
  variables: {n: {type: int64}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table t (id int primary key, name text);
          insert into t values (1, 'Ann'), (2, 'Bo'), (3, null);
    q:
      after: [setup]
      use: execute-sql
      with: {connection: db, sql: "delete from t where id = 1; select nonsense", effect: commits_itself}
    count:
      after: [{task: q, result: failure}]
      use: execute-sql
      with: {connection: db, sql: select count(*) from t, into: [n]}
expect:
  exit: 1
  variables: {n: "2"}
---
about: A script file in UTF-16 with a byte order mark is read.
files:
  s.sql: {hex: "fffe730065006c0065006300740020002700e9003dd800de27000d000a0047004f000d000a00"}
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, file: s.sql, into: [s]}
expect:
  variables: {s: "é😀"}
---
about: A script file in a code page is read with its encoding.
files:
  s.sql: {hex: "73656c65637420313b0a73656c6563742027e98027"}
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, file: s.sql, encoding: windows-1252, into: [s]}
expect:
  variables: {s: "é€"}
---
about: Without its encoding it is refused, with the line.
files:
  s.sql: {hex: "73656c65637420313b0a73656c6563742027e98027"}
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, file: s.sql}
expect:
  exit: 1
  stderr: [not UTF-8, "s.sql, line 2", "set `encoding`"]
---
about: An error in a script file has its line.
files:
  s.sql: "select 1;\n\n-- a note\ndelete from missing;\n"
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, file: s.sql}
expect:
  exit: 1
  stderr: ["s.sql, line 4", missing]
---
about: A sensitive parameter is bound, and not shown when it does not fit.
package: |
  penstock: 1
  variables: {n: {type: int64}, key: {type: string, value: hunter22, sensitive: true}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, sql: "select ? as v", parameters: [key], into: [n]}
expect:
  exit: 1
  stderr: [convert.invalid]
  nowhere: [hunter22]
---
about: The SQL and the parameters may come from variables that an earlier task sets.
package: |
  penstock: 1
  variables: {sql: {type: string}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    set:
      use: expression
      with: {set: ['@sql = "select ?"', '@s = "2024-2-29"']}
    q:
      after: [set]
      use: execute-sql
      with: {connection: db, sql: {expr: '@sql'}, parameters: [{variable: s, type: date}], into: [s]}
expect:
  variables: {s: "2024-02-29"}
---
about: A variable that does not fit its parameter fails the task.
package: |
  penstock: 1
  variables: {s: {type: string, value: soon}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    q:
      use: execute-sql
      with: {connection: db, sql: "select ?", parameters: [{variable: s, type: date}]}
expect:
  exit: 1
  stderr: ["the variable `s`", convert.invalid]
---
about: Mistakes in the properties are all found without a database.
package: |
  penstock: 1
  variables: {n: {type: int64}, s: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    a: {use: execute-sql, with: {connection: db, sql: "begin; select 1"}}
    b: {use: execute-sql, with: {connection: db, sql: "select ?, ?", parameters: [n]}}
    c: {use: execute-sql, with: {connection: db, sql: select 1, parameters: {k: n}}}
    d: {use: execute-sql, with: {connection: db, sql: "select ?", parameters: [nope]}}
    e: {use: execute-sql, with: {connection: db, sql: "select ?", parameters: [{value: x, type: date}]}}
    f: {use: execute-sql, with: {connection: db, sql: select 1, file: s.sql}}
    g: {use: execute-sql, with: {connection: db, sql: select 1, into: [n], xml: s}}
    h: {use: execute-sql, with: {connection: db, sql: select 1, xml: n}}
    i: {use: execute-sql, with: {connection: db, sql: "call p(?)", parameters: [{direction: output}]}}
    j: {use: execute-sql, with: {connection: db, sql: "call p(:a, :a)", parameters: {a: {variable: n, direction: output}}}}
    k: {use: execute-sql, with: {connection: db, sql: "delete from t returning id", into: [n], changed_rows: n}}
    l: {use: execute-sql, with: {connection: db, sql: vacuum, effect: writes}}
    m: {use: execute-sql, with: {connection: db, sql: "select 'open"}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  files: {a.db: null}
  stderr:
    - "leaves a transaction open"
    - "has 2 `?` for 1"
    - "does not use the parameter `k`"
    - "for a value"
    - "convert.invalid"
    - "not both"
    - "only one of"
    - "XML is a string"
    - "needs a `variable`"
    - "more than one place"
    - "cannot count"
    - "inside a transaction"
    - "never closed"
