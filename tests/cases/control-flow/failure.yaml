about: A disabled task is neither validated nor run and counts as a success, and a delayed one is checked late.
package: |
  penstock: 1
  variables: {n: {type: int32}}
  tasks:
    off: {disabled: true, use: no-such-thing}
    set: {after: [off], use: expression, with: {set: '@n = 1'}}
    off-by-now: {after: [set], disabled: {expr: '@n == 1'}, use: expression, with: {set: '@n = 2'}}
    late: {after: [off-by-now], delay_validation: true, use: expression, with: {set: '@missing = 1'}}
expect:
  exit: 1
  variables: {n: "1"}
  stderr: ["off: disabled", "off-by-now: disabled", "no variable or parameter `missing`"]
---
about: Errors count in every container, up to its own limit.
package: |
  penstock: 1
  max_errors: 3
  variables: {after: {type: bool}}
  tasks:
    box:
      max_errors: 0
      tasks:
        a: {use: raise-event, with: {event: OnError}}
        b: {use: raise-event, with: {event: OnError}}
    next: {after: [box], use: expression, with: {set: '@after = TRUE'}}
expect:
  variables: {after: "true"}
---
about: fail_parent outweighs the parent's limit.
package: |
  penstock: 1
  max_errors: 0
  tasks:
    box:
      max_errors: 0
      tasks: {a: {fail_parent: true, use: raise-event, with: {event: OnError}}}
expect: {stderr: ["box: failed", package package succeeded]}
---
about: fail_package outweighs every limit.
package: |
  penstock: 1
  max_errors: 0
  tasks:
    box:
      max_errors: 0
      tasks: {a: {fail_package: true, use: raise-event, with: {event: OnError}}}
expect: {exit: 1, stderr: ["box: succeeded"]}
---
about: A forced result replaces the real one.
package: |
  penstock: 1
  tasks:
    a: {force_result: success, use: raise-event, with: {event: OnError}}
    b: {after: [a], force_result: failure, use: raise-event}
expect: {exit: 1, stderr: ["a: succeeded", "b: failed", task.forced]}
---
about: A container is retried until it succeeds, with a growing wait.
package: |
  penstock: 1
  variables: {tries: {type: int32}}
  tasks:
    flaky:
      retry: {times: 5, delay: 10ms, backoff: 3, max_delay: 20ms}
      tasks:
        count: {use: expression, with: {set: '@tries = @tries + 1'}}
        fail: {after: [{task: count, when: '@tries < 3'}], use: raise-event, with: {event: OnError}}
expect:
  variables: {tries: "3"}
  stderr: [retry 1 of 5 in 10ms, retry 2 of 5 in 20ms]
---
about: A task's errors are warnings until its last attempt, so its handler runs once.
package: |
  penstock: 1
  variables: {errors: {type: int32}, warnings: {type: int32}}
  handlers:
    OnError: {use: expression, with: {set: '@errors = @errors + 1'}}
    OnWarning: {use: expression, with: {set: '@warnings = @warnings + 1'}}
  tasks:
    bad: {retry: {times: 2, delay: 0}, use: raise-event, with: {event: OnError}}
expect:
  exit: 1
  variables: {errors: "1", warnings: "2"}
---
about: A time limit stops a task, a loop and all within a container, and failure branches still run.
package: |
  penstock: 1
  variables: {noticed: {type: int32}}
  tasks:
    slow: {timeout: 50ms, retry: {times: 1, delay: 0}, use: wait, with: {time: 1h}}
    spin: {timeout: 50ms, for: {while: 'TRUE'}, tasks: {}}
    box:
      timeout: {expr: '"50ms"'}
      tasks: {inner: {use: wait, with: {file: never.csv}}}
    notice:
      after: [{task: slow, result: failure}, {task: spin, result: failure}, {task: box, result: failure}]
      use: expression
      with: {set: '@noticed = 1'}
expect:
  exit: 1
  variables: {noticed: "1"}
  stderr: [stopped after its limit of 50ms, "box/inner: was cancelled", retry 1 of 1]
