about: A child gets parameters and a parent's variables, works in its own folder, and its events reach the parent.
files:
  sub/in.csv: "n\n1\n"
  sub/child.yaml: |
    penstock: 1
    parameters: {batch: {type: int32}}
    variables: {region: {type: string}, names: {type: rowset}, name: {type: string}}
    configurations:
      - {parent: region, set: variables.region}
      - {parent: people, set: variables.names}
    tasks:
      load: {flow: {read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}}}
      each:
        after: [load]
        foreach: {use: rowset, with: {variable: names}, into: [name]}
        tasks:
          tell: {use: raise-event, with: {message: {expr: '@region + (DT_WSTR, 9)@batch + @name'}}}
package: |
  penstock: 1
  variables:
    region: {type: string, value: north}
    people: {type: rowset, value: [Ann, Bo]}
    heard: {type: string}
  handlers:
    OnInformation: {use: expression, with: {set: '@heard = @heard + @ErrorDescription + ";"'}}
  tasks:
    call: {use: execute-package, with: {path: sub/child.yaml, parameters: {batch: {expr: '3 + 4'}}}}
expect:
  variables: {heard: "north7Ann;north7Bo;"}
  stderr: ["call/load: succeeded"]
---
about: A child's failure fails its task, and the parent's handler hears of it once.
files:
  child.yaml: "penstock: 1\ntasks: {bad: {use: raise-event, with: {event: OnError, message: inside}}}\n"
package: |
  penstock: 1
  variables: {heard: {type: string}}
  handlers:
    OnError: {use: expression, with: {set: '@heard = @heard + @ErrorDescription'}}
  tasks:
    call: {use: execute-package, with: {path: child.yaml}}
expect:
  exit: 1
  variables: {heard: inside}
  stderr: [the package child failed]
---
about: A child is validated with its parent, before anything runs.
files:
  child.yaml: "penstock: 1\nparameters: {batch: {type: int32}}\ntasks: {a: {use: wiat}}\n"
package: |
  penstock: 1
  tasks:
    call: {use: execute-package, with: {path: child.yaml, parameters: {btach: 1}}}
    lost: {use: execute-package, with: {path: absent.yaml}}
expect:
  exit: 5
  stderr: ["child.yaml:3:", "did you mean `wait`?", "did you mean `batch`?", cannot read absent.yaml]
---
about: A package that runs itself twice without end is stopped.
package: |
  penstock: 1
  tasks:
    one: {use: execute-package, with: {path: package.yaml}}
    two: {after: [{task: one, result: completion}], use: execute-package, with: {path: package.yaml}}
expect: {exit: 1, stderr: [nested more than 32 deep]}
