about: Each value is one argument, and no shell reads it.
package: |
  penstock: 1
  variables:
    out: {type: string}
    text: {type: string, value: 'a b; $HOME *'}
  tasks:
    work:
      use: execute-process
      with:
        program: printf
        arguments: ['<%s>', {expr: '@text'}, '', 007]
        stdout: out
expect:
  variables: {"out": "<a b; $HOME *><><007>"}
---
about: A variable that looks like a list is still one argument.
package: |
  penstock: 1
  variables:
    out: {type: string}
    text: {type: string, value: '[a, b]'}
  tasks:
    work:
      use: execute-process
      with:
        program: echo
        arguments: {expr: '@text'}
        stdout: out
expect:
  variables: {"out": "[a, b]"}
---
about: It gets its folder, environment and input, and its output is read as the variable's type.
files: {"sub/n.txt": "1"}
package: |
  penstock: 1
  variables:
    n: {type: int32}
  tasks:
    work:
      use: execute-process
      with:
        program: sh
        arguments: [-c, 'cat n.txt -; echo "$LAST"']
        folder: sub
        environment: {LAST: 3}
        stdin: 2
        stdout: n
expect:
  variables: {"n": "123"}
---
about: It runs in the package's folder.
files:
  "sub/n.txt": "here"
  "sub/p.yaml": "penstock: 1\ntasks: {work: {use: execute-process, with: {program: cp, arguments: [n.txt, m.txt]}}}\n"
package: |
  penstock: 1
  tasks: {child: {use: execute-package, with: {path: sub/p.yaml}}}
expect:
  files: {"sub/m.txt": "here"}
---
about: Output that no variable takes is logged.
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: sh
        arguments: [-c, 'echo one$((1+1)); printf two$((1+2)) >&2']
expect:
  stderr: ["one2", "two3"]
---
about: A failure gives the exit code and the end of standard error, and still sets the variables.
package: |
  penstock: 1
  variables:
    out: {type: string}
    n: {type: int32}
    code: {type: int32}
  tasks:
    work:
      use: execute-process
      with:
        program: sh
        arguments: [-c, 'echo no number; seq 7 >&2; exit 3']
        stdout: n
        stderr: out
        exit_code: code
expect:
  exit: 1
  stderr: ["sh ended with exit code 3", "ends: 3 | 4 | 5 | 6 | 7"]
  variables: {"code": "3", "out": "1\n2\n3\n4\n5\n6\n7"}
---
about: Other codes can mean success.
package: |
  penstock: 1
  variables:
    code: {type: int32}
  tasks:
    work:
      use: execute-process
      with:
        program: sh
        arguments: [-c, 'exit 3']
        success_codes: [0, 3]
        exit_code: code
expect:
  variables: {"code": "3"}
---
about: Zero is a failure if it is not listed.
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: 'true'
        success_codes: 1
expect:
  exit: 1
  stderr: ["exit code 0"]
---
about: Any code can mean success.
package: |
  penstock: 1
  variables:
    code: {type: int32}
  tasks:
    work:
      use: execute-process
      with:
        program: sh
        arguments: [-c, 'exit 200']
        success_codes: any
        exit_code: code
expect:
  variables: {"code": "200"}
---
about: A signal is always a failure.
package: |
  penstock: 1
  variables:
    code: {type: int32}
  tasks:
    work:
      use: execute-process
      with:
        program: sh
        arguments: [-c, 'kill -KILL $$']
        success_codes: any
        exit_code: code
expect:
  exit: 1
  stderr: ["SIGKILL"]
  variables: {"code": "137"}
---
about: A command line given as the program is explained.
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: echo hello
expect:
  exit: 1
  stderr: ["cannot start echo hello", "the rest goes in `arguments`"]
---
about: A script that is not executable is explained.
files: {"job.sh": "echo"}
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: ./job.sh
expect:
  exit: 1
  stderr: ["make it executable"]
---
about: A missing folder is not mistaken for a missing program.
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: echo
        folder: nowhere
expect:
  exit: 1
  stderr: ["there is no folder nowhere"]
---
about: Properties are checked before the run.
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: echo
        stdout: nobody
        environment: {A=B: c}
        success_codes: []
expect:
  exit: 5
  stderr: ["nobody", "`A=B` cannot be", "no exit code would be a success"]
---
about: Output that is not UTF-8 is not changed in silence.
package: |
  penstock: 1
  variables:
    out: {type: string}
  tasks:
    work:
      use: execute-process
      with:
        program: printf
        arguments: 'caf\351'
        stdout: out
expect:
  stderr: ["is not UTF-8"]
  variables: {"out": "caf�"}
---
about: Endless output does not fill a variable.
package: |
  penstock: 1
  variables:
    out: {type: string}
  tasks:
    work:
      use: execute-process
      with:
        program: cat
        arguments: /dev/zero
        stdout: out
expect:
  exit: 1
  stderr: ["over 16 MiB"]
---
about: Only so many lines are logged.
package: |
  penstock: 1
  tasks:
    work:
      use: execute-process
      with:
        program: seq
        arguments: 10005
expect:
  stderr: ["5 more lines of standard output are not logged"]
