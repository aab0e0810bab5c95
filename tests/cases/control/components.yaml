about: Rows go into a rowset, and a loop takes their fields by name.
files: {in.csv: "id,name,price\n1,bolt,0.50\n2,,1.25\n"}
package: |
  penstock: 1
  variables:
    rows: {type: rowset}
    cost: {type: "decimal(9,2)"}
    label: {type: string}
    trail: {type: string}
  tasks:
    read:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string, price: "decimal(5,2)"}}}
        keep: {use: recordset-destination, from: read, with: {variable: rows, columns: {what: name, price: price}}}
    each:
      after: [read]
      foreach: {use: rowset, with: {variable: rows}, into: {cost: price, label: what}}
      tasks:
        note: {use: expression, with: {set: '@trail = @trail + REPLACENULL(@label, "?") + (DT_WSTR, 9)@cost + " "'}}
expect:
  variables: {rows: 2 rows, trail: "bolt0.50 ?1.25 "}
---
about: A failed flow leaves the rowset as it was, and a rowset that was never set has no items.
files: {in.csv: "n\n1\nx\n"}
package: |
  penstock: 1
  variables: {rows: {type: rowset, value: [old]}, none: {type: rowset}, a: {type: string, value: same}}
  tasks:
    read:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
        keep: {use: recordset-destination, from: read, with: {variable: rows}}
    each: {foreach: {use: rowset, with: {variable: none}, into: [a]}, tasks: {}}
expect:
  exit: 1
  variables: {rows: 1 row, a: same}
  stderr: ["each: succeeded"]
---
about: A list is separated text, a JSON array or a rowset's first column.
package: |
  penstock: 1
  max_parallel: 1
  parameters: {text: {type: string, default: "a, b,,c"}}
  variables:
    json: {type: string, value: '["d,e", 6]'}
    piped: {type: string, value: "[f]|g"}
    table: {type: rowset, value: {columns: {n: int32, other: date}, rows: [[8, null], [9, 2024-02-29]]}}
    x: {type: string}
    trail: {type: string}
  tasks:
    text: {foreach: {use: list, with: {variable: text}, into: [x]}, tasks: &note {note: {use: expression, with: {set: '@trail = @trail + @x + ";"'}}}}
    json: {foreach: {use: list, with: {variable: json}, into: [x]}, tasks: *note}
    piped: {foreach: {use: list, with: {variable: piped, separator: "|"}, into: [x]}, tasks: *note}
    table: {foreach: {use: list, with: {variable: table}, into: [x]}, tasks: *note}
expect:
  variables: {trail: "a;b;c;d,e;6;[f];g;8;9;"}
---
about: Items are checked against their fields, and variables against their use.
package: |
  penstock: 1
  variables: {n: {type: int32}}
  tasks:
    a: {foreach: {use: items, with: {items: [[1, 2], [3]]}}, tasks: {}}
    b: {foreach: {use: items, with: {items: [2024-02-30], columns: {day: date}}}, tasks: {}}
    c: {foreach: {use: rowset, with: {variable: n}}, tasks: {}}
    d: {use: wait, with: {time: soon}}
    e: {use: wait}
    f: {use: raise-event, with: {event: OnPreExecute}}
expect:
  exit: 5
  stderr: [1 values for 2 fields, '"2024-02-30"', a rowset is needed here, "`soon` is not a length of time", "either `time`", not an event that a task can raise]
---
about: Waiting for a file gives its path once it has stayed the same.
files: {in/b.csv: "", in/a.csv: ""}
package: |
  penstock: 1
  variables: {file: {type: string}}
  tasks:
    watch: {use: wait, with: {file: "in/*.csv", every: 10ms, stable_for: 20ms, variable: file}}
expect:
  variables: {file: in/a.csv}
---
about: The audit transform names the package and the task.
files: {in.csv: "n\n1\n2\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  audit: {use: audit, from: read, with: {columns: {package: package_name, task: task_name, run: execution_id, at: start_time}}}
  check: {use: conditional-split, from: audit, with: {cases: {sound: 'run == @ExecutionInstanceGUID && LEN(run) == 36 && at <= GETDATE()'}}}
  save: {use: flat-file-destination, from: check.sound, with: {path: out.csv, columns: [n, package, task]}}
expect:
  files: {out.csv: "n,package,task\n1,package,load\n2,package,load\n"}
