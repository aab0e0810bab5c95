about: Success, failure and completion choose the branch, a skipped task meets nothing, and the run still fails.
package: |
  penstock: 1
  max_parallel: 1
  variables: {trail: {type: string}}
  tasks:
    bad: {use: raise-event, with: {event: OnError, message: the gate is shut}}
    on-success: {after: [bad], use: expression, with: {set: '@trail = @trail + "S"'}}
    on-failure: {after: [{task: bad, result: failure}], use: expression, with: {set: '@trail = @trail + "F"'}}
    either: {after: [{task: bad, result: completion}], use: expression, with: {set: '@trail = @trail + "C"'}}
    after-skipped: {after: [{task: on-success, result: completion}], use: expression, with: {set: '@trail = @trail + "X"'}}
expect:
  exit: 1
  variables: {trail: FC}
  stderr: [the gate is shut, "on-success: skipped", "after-skipped: skipped"]
---
about: Expressions narrow or widen a constraint, AND needs all, and an OR target runs once.
package: |
  penstock: 1
  max_parallel: 1
  variables: {trail: {type: string}, n: {type: int32}}
  tasks:
    a: {use: expression, with: {set: '@n = 2'}}
    b: {use: expression, with: {set: '@trail = @trail + "b"'}}
    both: {after: [{task: a, when: '@n == 2'}, b], use: expression, with: {set: '@trail = @trail + " both"'}}
    unmet: {after: [{task: a, when: '@n == 3'}, b], use: expression, with: {set: '@trail = @trail + " unmet"'}}
    any: {after_any: [a, b], use: expression, with: {set: '@trail = @trail + " any"'}}
    wide: {after: {task: a, result: failure, or_when: '@n > 1'}, use: expression, with: {set: '@trail = @trail + " wide"'}}
expect:
  variables: {trail: b both any wide}
---
about: A branch that handles a failure makes the run a success.
package: |
  penstock: 1
  tasks:
    bad: {use: raise-event, with: {event: OnError, message: no file today}}
    fallback: {after: [{task: bad, result: failure, handles_failure: true}], use: raise-event}
expect:
  stderr: ["bad: failed", package package succeeded]
---
about: A branch that would handle a failure, and fails itself, handles nothing.
package: |
  penstock: 1
  tasks:
    bad: {use: raise-event, with: {event: OnError, message: one}}
    fallback: {after: [{task: bad, result: failure, handles_failure: true}], use: raise-event, with: {event: OnError, message: two}}
expect: {exit: 1}
---
about: Cycles, unknown siblings and bad conditions are all refused before anything runs.
package: |
  penstock: 1
  variables: {n: {type: int32}}
  tasks:
    first: {use: raise-event, with: {message: it ran}}
    box:
      tasks:
        a: {after: [b], use: raise-event}
        b: {after: [a], use: raise-event}
        c: {after: [first], use: raise-event}
    d: {after: [{task: first, when: '@n + 1'}], use: raise-event}
    e: {after: [{task: first, result: sucess}], use: raise-event}
    f: {use: multicast}
expect:
  exit: 5
  stderr: ["a needs b needs a", "there is no task `first`", "this gives DT_I4", "did you mean `success`?", "the kind task belongs here"]
---
about: A condition that is NULL is an error, not a silent skip.
package: |
  penstock: 1
  variables: {day: {type: date}}
  tasks:
    a: {use: raise-event}
    b: {after: [{task: a, when: '@day > (DT_DBDATE)"2024-01-01"'}], use: raise-event}
expect: {exit: 1, stderr: [the condition is NULL]}
