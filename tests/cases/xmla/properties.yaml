about: Each operation takes its own properties.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    a:
      use: xmla
      with: {connection: olap, operation: execute, objects: [{cube: A}], database: DW}
    b:
      use: xmla
      with: {connection: olap, operation: query, command: select}
    c:
      use: xmla
      with: {connection: olap, operation: process}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["`objects` does not apply", "either `command` or `file`", "needs `variable` or `first_row`", "give `database` or `objects`"]
---
about: An object needs the IDs above it.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    a:
      use: xmla
      with: {connection: olap, operation: process, objects: [{database: DW, partition: 2024}, {cube: Sales}]}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["do not lead to one object", "needs a `database`"]
---
about: Parallel processing is a transaction.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    a:
      use: xmla
      with: {connection: olap, operation: process, database: DW, parallel: true, transaction: false}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["always one transaction"]
---
about: Only a partition can be cloned.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    a:
      use: xmla
      with: {connection: olap, operation: clone_partition, database: DW, object: {cube: Sales}, copy: {name: New}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["`cube`, `measure_group` and `partition`"]
---
about: Variables must exist.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    a:
      use: xmla
      with: {connection: olap, operation: query, command: select, variable: absent, first_row: {missing: a}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["absent", "missing"]
---
about: A cube takes no rows.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        push:
          use: xmla-destination
          from: read
          with: {connection: olap, database: DW, object: {cube: Sales}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["rows can go only to"]
---
about: Bindings must suit the object.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        push:
          use: xmla-destination
          from: read
          with: {connection: olap, database: DW, object: {dimension: D}, measures: {M: id}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["`measures` does not apply"]
---
about: The process type must take rows.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        push:
          use: xmla-destination
          from: read
          with: {connection: olap, database: DW, object: {dimension: D}, type: clear, attributes: {A: id}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["must be one of [add, full, data, update]"]
---
about: Bound columns must exist.
package: |
  penstock: 1
  connections:
    olap: {use: http, with: {url: "http://127.0.0.1:1/olap/msmdpump.dll"}}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        push:
          use: xmla-destination
          from: read
          with: {connection: olap, database: DW, object: {dimension: D}, attributes: {A: {keys: [id], name: title}}}
args: [validate, package.yaml, --offline]
expect:
  exit: 5
  stderr: ["title"]
