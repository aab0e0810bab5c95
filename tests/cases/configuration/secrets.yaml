about: A secret, and what expressions make from it, is in no message, log, report or checkpoint.
files: {in.csv: "n\n1\n", token.txt: "t0ken-from-file\r\n"}
env: {THE_PASSWORD: hunter-two}
package: |
  penstock: 1
  parameters:
    password: {type: string, sensitive: true, default: {env: THE_PASSWORD}}
    token: {type: string, sensitive: true, default: {file: token.txt}}
  variables:
    reversed: {type: string, raise_changed: true}
    length: {type: int32}
    url: {type: string, expression: '"https://u:" + @password + "@host"'}
    plain: {type: string}
  logs: [{use: json-log, with: {path: run.log}, events: [all]}]
  checkpoint: {path: run.checkpoint}
  tasks:
    derive: {use: expression, with: {set: ['@reversed = REVERSE(@password)', '@length = LEN(@token)', '@plain = "fine"']}}
    tell: {after: [derive], use: raise-event, with: {message: {expr: '@url + " " + @reversed + " " + @token'}}}
    cast: {after: [derive], use: expression, with: {set: '@length = (DT_I4)SUBSTRING(@password, 2, 6)'}}
    open:
      flow: {read: {use: flat-file-source, with: {path: {expr: 'UPPER(@password) + ".csv"'}, columns: {n: int32}}}}
    rows:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
        bad: {use: derived-column, from: read, with: {columns: {m: '(DT_I4)SUBSTRING(@password, n + 1, 6)'}}}
expect:
  exit: 1
  variables: {reversed: "***", length: "***", url: "***", plain: fine}
  stderr: ["https://u:***@host *** ***", not shown because it uses a secret, "***.csv"]
  nowhere: [unter-, owt-retnuh, HUNTER-TWO, t0ken-from]
---
about: A password in the package or on the command line is masked in an excerpt and in a type error.
package: |
  penstock: 1
  parameters: {pin: {type: int32, sensitive: true}}
  connections: {mail: {use: smtp, with: {host: localhost, user: u, password: open-sesame, prot: 25}}}
  tasks: {}
args: [run, package.yaml, --param, pin=not-a-number]
expect:
  exit: 5
  stderr: ["password: ***, prot", "`pin` is int32"]
  nowhere: [open-sesame, not-a-number]
---
about: A missing secret stops a run before it starts.
package: |
  penstock: 1
  connections:
    mail: {use: smtp, with: {host: localhost, user: u, password: {env: NOT_SET_ANYWHERE}}}
  tasks:
    first: {use: raise-event}
    tell: {after: [{task: first, result: failure}], use: send-mail, with: {connection: mail, from: a@example.com, to: b@example.com, subject: x}}
expect: {exit: 5, stderr: [NOT_SET_ANYWHERE is not set]}
---
about: Validation only warns of a missing secret.
package: |
  penstock: 1
  parameters: {token: {type: string, sensitive: true, default: {env: NOT_SET_ANYWHERE}}}
  tasks: {}
args: [validate, package.yaml]
expect: {stderr: ["warning[value.unavailable]", is valid]}
---
about: A program does not inherit the variables that hold secrets.
env: {THE_PASSWORD: hunter-two, UNUSED_PASSWORD: other-one, PENSTOCK_PASSWORD: master, HARMLESS: here}
package: |
  penstock: 1
  parameters: {password: {type: string, sensitive: true, default: {env: THE_PASSWORD}}}
  variables: {seen: {type: string}}
  connections: {mail: {use: smtp, with: {host: localhost, user: u, password: {env: UNUSED_PASSWORD}}}}
  tasks:
    look:
      use: execute-process
      with: {program: sh, arguments: [-c, 'printf %s "$THE_PASSWORD$UNUSED_PASSWORD$PENSTOCK_PASSWORD$HARMLESS"'], stdout: seen}
expect:
  variables: {seen: here}
---
about: The items of a loop over a secret are secrets.
env: {TOKENS: "first-token,second-token"}
package: |
  penstock: 1
  parameters: {tokens: {type: string, sensitive: true, default: {env: TOKENS}}}
  variables: {token: {type: string}}
  checkpoint: {path: run.checkpoint}
  tasks:
    each:
      foreach: {use: list, with: {variable: tokens}, into: [token]}
      tasks: {try: {use: raise-event, with: {event: OnError, message: {expr: '@token + " is refused"'}}}}
expect:
  exit: 1
  variables: {token: "***"}
  stderr: ["*** is refused"]
  nowhere: [first-token]
---
about: A secret that holds a quote stays out of an expression's error, which keeps its reason.
files: {in.csv: "id\n1\n"}
variables: {word: {type: string, sensitive: true, value: {env: WORD}}}
env: {WORD: 'hunter2"Secret99'}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  step: {use: derived-column, from: read, with: {columns: {n: "(DT_I4) @word + id"}}}
expect: {exit: 1, stderr: [number], nowhere: [hunter2, Secret99]}
