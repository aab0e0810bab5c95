about: The input is never the target.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "./in.csv", "--if-exists", "replace"]
expect:
  exit: 2
  stderr: ["FROM and TO are the same file"]
---
about: Nor is it the rejects file.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "shop.db", "--rejects", "in.csv"]
expect:
  exit: 2
  stderr: ["FROM and --rejects are the same file"]
---
about: A table is not copied onto itself.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "shop.db", "sqlite:./shop.db", "--table", "t", "--if-exists", "truncate"]
expect:
  exit: 2
  stderr: ["onto itself"]
---
about: A database needs a table or a query.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "shop.db", "out.csv"]
expect:
  exit: 2
  stderr: ["--table, --query or --tables"]
---
about: A query has no name for its table.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "shop.db", "other.db", "--query", "select 1"]
expect:
  exit: 2
  stderr: ["with --into"]
---
about: A file takes no upsert.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "out.csv", "--if-exists", "upsert"]
expect:
  exit: 2
  stderr: ["an upsert needs a table"]
---
about: Several tables need two databases.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "shop.db", "out.csv", "--tables", "*"]
expect:
  exit: 2
  stderr: ["from one database to another"]
---
about: Text is not written under another format's name.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "out.parquet.gz"]
expect:
  exit: 2
  stderr: ["parquet cannot be packed"]
---
about: An unknown kind of address is not repeated.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "mysql://etl:s3cret@db.invalid/dw"]
expect:
  exit: 2
  stderr: ["odbc:STRING"]
  nowhere: [s3cret]
---
about: Nor is an address that is one too many.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "out.csv", "postgres://etl:s3cret@db.invalid/dw"]
expect:
  exit: 2
  stderr: ["unexpected argument"]
  nowhere: [s3cret]
---
about: A connection string of another kind does not become a file's name.
files: {in.csv: "id,name\n1,a\n"}
args: ["copy", "in.csv", "Server=db;Password=s3cret"]
expect:
  exit: 2
  stderr: ["odbc:STRING"]
  nowhere: [s3cret]
