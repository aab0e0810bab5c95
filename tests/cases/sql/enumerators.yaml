about: sql-rows yields the rows of a query.
package: |
  penstock: 1
  variables: {a: {type: string}, b: {type: string}, c: {type: string}, all: {type: string}}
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
    each:
      after: [setup]
      foreach:
        use: sql-rows
        with: {connection: db, sql: "select id * 2 as twice, name from t where id < ? order by id", parameters: [{value: 3, type: int32}]}
        into: {a: name, b: twice}
      tasks:
        add: {use: expression, with: {set: '@all = @all + @a + @b + ";"'}}
expect:
  variables: {all: Ann2;Bo4;}
---
about: sql-schema yields the tables that match, in name order.
package: |
  penstock: 1
  variables: {a: {type: string}, b: {type: string}, c: {type: string}, all: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim_b (k int primary key not null, v varchar(5));
          create table "Dim a.x" (k int);
          create table fact (k int);
          create view dim_v as select k from fact;
    each:
      after: [setup]
      foreach:
        use: sql-schema
        with: {connection: db, pattern: dim*}
        into: {a: name, b: quoted}
      tasks:
        add: {use: expression, with: {set: '@all = @all + @a + "=" + @b + ";"'}}
expect:
  variables: {all: '"Dim a.x"=`Dim a.x`;dim_b=`dim_b`;'}
---
about: sql-schema yields views.
package: |
  penstock: 1
  variables: {a: {type: string}, b: {type: string}, c: {type: string}, all: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim_b (k int primary key not null, v varchar(5));
          create table "Dim a.x" (k int);
          create table fact (k int);
          create view dim_v as select k from fact;
    each:
      after: [setup]
      foreach:
        use: sql-schema
        with: {connection: db, objects: views}
        into: [a]
      tasks:
        add: {use: expression, with: {set: '@all = @all + @a + ";"'}}
expect:
  variables: {all: dim_v;}
---
about: sql-schema yields columns.
package: |
  penstock: 1
  variables: {a: {type: string}, b: {type: string}, c: {type: string}, all: {type: string}}
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    setup:
      use: execute-sql
      with:
        connection: db
        sql: |
          create table dim_b (k int primary key not null, v varchar(5));
          create table "Dim a.x" (k int);
          create table fact (k int);
          create view dim_v as select k from fact;
    each:
      after: [setup]
      foreach:
        use: sql-schema
        with: {connection: db, objects: columns, pattern: dim_b}
        into: {a: column, b: type, c: key}
      tasks:
        add: {use: expression, with: {set: '@all = @all + @a + " " + @b + " " + @c + ";"'}}
expect:
  variables: {all: k int64 true;v string(5) false;}
