about: Properties are checked by their schema, and every problem of a validation is shown.
args: [validate, package.yaml]
package: |
  penstock: 1
  tasks:
    own: {use: py/misbehave, with: {how: invalid}}
    choice: {use: py/serve, with: {how: file}}
    code: {use: py/serve, with: {how: http, url: {expr: '"a"'}}}
    period: {foreach: {use: acme/enumerator, with: {first: 2024-02-30, last: 2024-03-01}}, tasks: {}}
    bounds: {flow: {numbers: {use: py/numbers, with: {count: -1}}}}
expect:
  exit: 5
  stderr: [the first problem, the second problem, behave, "did you mean `files`", property.literal,
    "`2024-02-30` is no date", -1 is less than 0]
---
about: Each failure says what happened and where, and other tasks go on.
args: [run, package.yaml, --plugin-memory, 128MiB]
files: {private.txt: a}
package: |
  penstock: 1
  max_errors: 100
  variables: {n: {type: int32}}
  tasks:
    parse: {use: py/misbehave, with: {how: parse}}
    leave: {use: py/misbehave, with: {how: leave}}
    recurse: {use: py/misbehave, with: {how: recurse}}
    late: {use: py/misbehave, with: {how: late}}
    abort: {use: py/misbehave, with: {how: abort}}
    hoard: {use: py/misbehave, with: {how: hoard}}
    ungranted: {use: py/misbehave, with: {how: ungranted, target: private.txt}}
    next: {after: [{task: abort, result: failure}], use: expression, with: {set: "@n = 1"}}
expect:
  variables: {n: "1"}
  stderr:
    - "the plugin raised JSONDecodeError: Expecting property name"
    - "(at src/plugin/fixtures.py:"
    - "in parse, from src/plugin/fixtures.py:"
    - "SystemExit: 3"
    - RecursionError
    - C extensions cannot run
    - "it last wrote: my last words"
    - wanted more than its 128.0 MiB of memory
    - sandbox.denied
---
about: An endless loop is stopped.
args: [run, package.yaml, --plugin-timeout, "1"]
package: |
  penstock: 1
  tasks:
    spin: {use: py/misbehave, with: {how: spin}}
expect: {exit: 1, stderr: [computed for more than 1s]}
---
about: So is a sleep for longer than the limit.
package: |
  penstock: 1
  tasks:
    doze: {use: py/misbehave, with: {how: doze, target: 86400}}
expect: {exit: 1, stderr: [would sleep past its 30s]}
---
about: So are endless short sleeps.
args: [run, package.yaml, --plugin-timeout, "1"]
package: |
  penstock: 1
  tasks:
    doze: {use: py/misbehave, with: {how: doze, target: 0.001}}
expect: {exit: 1, stderr: [plugin.timeout]}
---
about: Only so much of what is printed is shown.
package: |
  penstock: 1
  tasks:
    babble: {use: py/misbehave, with: {how: babble}}
expect:
  stderr: [line 998, no more are shown]
  nowhere: [line 999]
