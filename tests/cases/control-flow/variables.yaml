about: An expression variable is computed at each read, from its own scope.
package: |
  penstock: 1
  name: nightly
  variables:
    day: {type: string, value: mon}
    file: {type: string, expression: '@day + ".csv"'}
    trail: {type: string}
  tasks:
    box:
      tasks:
        note:
          variables: {day: {type: string, value: hidden}}
          use: expression
          with: {set: '@trail = @file + " " + @[System::PackageName] + " " + @TaskName + " " + @[System::TaskPath]'}
    change: {after: [box], use: expression, with: {set: '@day = "tue"'}}
expect:
  variables: {trail: mon.csv nightly note box/note, file: tue.csv}
---
about: Expression variables that depend on themselves, or are set, are refused.
package: |
  penstock: 1
  variables:
    a: {type: int32, expression: '@b + 1'}
    b: {type: int32, expression: '@a + 1'}
    c: {type: int32, expression: '1'}
    rows: {type: rowset}
  tasks:
    set: {use: expression, with: {set: ['@c = 2', '@[System::TaskName] = "x"', '@rows = 1']}}
expect:
  exit: 5
  stderr: [depends on itself, "`c` is computed by its expression", "is the host's", "`rows` is a rowset"]
---
about: A variable is out of reach outside its container.
package: |
  penstock: 1
  tasks:
    box: {variables: {own: {type: int32}}, tasks: {}}
    other: {use: expression, with: {set: '@own = 1'}}
expect: {exit: 5, stderr: ["no variable or parameter `own`"]}
