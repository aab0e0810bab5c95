about: For loops nest, and an inner variable hides an outer one.
package: |
  penstock: 1
  variables: {i: {type: int32}, trail: {type: string}}
  tasks:
    outer:
      for: {init: '@i = 1', while: '@i <= 2', step: '@i = @i + 1'}
      tasks:
        inner:
          variables: {i: {type: int32, value: 7}}
          for: {while: '@i < 9', step: '@i = @i + 1'}
          tasks: {note: {use: expression, with: {set: '@trail = @trail + (DT_WSTR, 2)@i'}}}
expect:
  variables: {i: "3", trail: "7878"}
  stderr: ["outer/inner/note: ran 4 times"]
---
about: A loop stops at its first bad file, which the error names, and its rows are summed.
files: {in/a.csv: "n\n1\n2\n", in/b.csv: "n\n3\n", in/c.csv: "n\nx\n", in/d.csv: "n\n4\n"}
package: |
  penstock: 1
  variables: {file: {type: string}}
  tasks:
    each:
      foreach: {use: files, with: {folder: in}, into: [file]}
      tasks:
        load:
          flow:
            read: {use: flat-file-source, with: {path: {expr: "@file"}, columns: {n: int32}}}
            save: {use: flat-file-destination, from: read, with: {path: out.csv, if_exists: append}}
expect:
  exit: 1
  files: {out.csv: "n\n1\n2\n3\n"}
  stderr: ["item:      in/c.csv", "each/load: failed in 1 of 3 runs", "read -> save  3 rows"]
---
about: Without a limit a loop tries every item, and the run still fails.
package: |
  penstock: 1
  variables: {n: {type: int32}, sum: {type: int32}}
  tasks:
    each:
      max_errors: 0
      foreach: {use: items, with: {items: [6, 0, x, 3]}, into: [n]}
      tasks: {add: {use: expression, with: {set: '@sum = @sum + 6 / @n'}}}
expect:
  exit: 1
  variables: {sum: "3"}
  stderr: [division by zero, "`n` cannot hold x"]
---
about: Parallel items have their own variables, which expression variables and handlers see, and sums are exact.
package: |
  penstock: 1
  variables:
    n: {type: int64}
    square: {type: int64, expression: '@n * @n'}
    sum: {type: int64}
    seen: {type: int64}
  handlers:
    OnInformation: {use: expression, with: {set: '@seen = @seen + @n'}}
  tasks:
    each:
      variables: {own: {type: int64}}
      foreach: {use: items, with: {items: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}, into: [n], parallel: 6}
      tasks:
        keep: {use: expression, with: {set: '@own = @own + @square'}}
        pause: {after: [keep], use: wait, with: {time: 5ms}}
        add: {after: [pause], use: expression, with: {set: '@sum = @sum + @own'}}
        say: {after: [add], use: raise-event}
expect:
  variables: {n: "0", sum: "650", seen: "78"}
---
about: Independent tasks and parallel items really run side by side, each waiting for another's file.
files: {seed: ""}
package: |
  penstock: 1
  variables: {mine: {type: string}, theirs: {type: string}}
  tasks:
    waiter: {timeout: 60s, use: wait, with: {file: b, every: 10ms}}
    each:
      timeout: 60s
      foreach: {use: items, with: {items: [[a, b], [b, a]]}, into: [mine, theirs], parallel: 2}
      tasks:
        make: {use: file-system, with: {operation: copy, from: seed, to: {expr: "@mine"}}}
        meet: {after: [make], use: wait, with: {file: {expr: "@theirs"}, every: 10ms}}
expect:
  files: {a: "", b: ""}
---
about: A loop's variables and fields are checked.
package: |
  penstock: 1
  parameters: {p: {type: string, default: x}}
  variables: {a: {type: string}, b: {type: string}}
  tasks:
    one: {foreach: {use: items, with: {items: [x]}, into: [a, b]}, tasks: {}}
    two: {foreach: {use: items, with: {items: [x]}, into: {a: valeu}}, tasks: {}}
    three: {foreach: {use: items, with: {items: [x]}, into: [p]}, tasks: {}}
    four: {for: {init: '@c = 1', while: '@a'}, tasks: {}}
expect:
  exit: 5
  stderr: ["no field left for `b`", "did you mean `value`?", "`p` is read-only", "no variable or parameter `c`", "this gives DT_WSTR"]
---
about: Validation opens no file whose path a loop will give, and still checks the columns.
package: |
  penstock: 1
  variables: {file: {type: string}}
  tasks:
    each:
      foreach: {use: items, with: {items: [a.csv]}, into: [file]}
      tasks:
        load:
          flow:
            read: {use: flat-file-source, with: {path: {expr: "@file"}, columns: {amount: int32}}}
            keep: {use: select, from: read, with: {columns: [amuont]}}
args: [validate, package.yaml]
expect: {exit: 5, stderr: ["did you mean `amount`?"], nowhere: [cannot read]}
---
about: null in a list of variables skips that field.
package: |
  penstock: 1
  variables: {second: {type: string}}
  tasks: {each: {foreach: {use: items, with: {items: [[a, b]]}, into: [null, second]}, tasks: {}}}
expect: {variables: {second: b}}
