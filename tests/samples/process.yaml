penstock: 1
variables: {said: {type: string}}
tasks:
  say: {use: execute-process, with: {program: echo, arguments: [hello], stdout: said}}
