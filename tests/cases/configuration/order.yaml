about: Each source outweighs those before it, and `config` says where each value came from.
files:
  project.yaml: |
    penstock: 1
    parameters: {a: {type: string, default: project}, b: {type: string, default: project}}
    environments:
      prod: {parameters: {b: prod}}
  site.yaml: "parameters: {c: site, d: site, e: site}\n"
  extra.yaml: "parameters.e: extra\nparameters.f: extra\ntasks.t.with: {message: hello}\n"
env: {FROM_ENV: env}
package: |
  penstock: 1
  project: project.yaml
  configurations:
    - {file: site.yaml}
    - {file: absent.yaml, optional: true}
    - {env: FROM_ENV, set: parameters.d}
    - {env: NOT_SET_ANYWHERE, set: parameters.c}
  parameters: {c: &text {type: string}, d: *text, e: *text, f: *text, g: *text, h: *text}
  variables: {v: {type: string, value: {env: FROM_ENV}}}
  tasks: {t: {use: raise-event}}
args: [config, package.yaml, --environment, prod, --config, extra.yaml, --param, g=param, --set, parameters.f=set, --set, parameters.g=set]
expect:
  stdout: |
    project.parameters.a  project    project.yaml:2
    project.parameters.b  prod       environment prod, project.yaml:4
    parameters.c          site       site.yaml:1
    parameters.d          env        environment variable FROM_ENV
    parameters.e          extra      extra.yaml:1
    parameters.f          set        --set
    parameters.g          param      --param
    parameters.h          (not set)  package.yaml:8
    variables.v           env        environment variable FROM_ENV, by package.yaml:9
    tasks.t.with.message  (set)      extra.yaml:3
---
about: A value that is set stays text, replaces an expression, and is read as YAML only in place of a list.
files: {in.csv: "a,b\n1,2\n"}
package: |
  penstock: 1
  variables: {v: {type: string}, file: {type: string}}
  tasks:
    load.v2:
      flow:
        read: {use: flat-file-source, with: {path: {expr: '"absent.csv"'}, columns: {a: int32, b: int32}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv, columns: [a]}}
args:
  [run, package.yaml, --set, tasks.load.v2.flow.read.with.path=in.csv, --set, "tasks.load.v2.flow.save.with.columns=[b, a]",
   --set, "tasks.load.v2.flow.save.with.delimiter=;", --set, "variables.v={expr: 1 + 1} #x", --set, variables.file=null]
expect:
  files: {out.csv: "b;a\n2;1\n"}
  variables: {v: "{expr: 1 + 1} #x", file: "null"}
---
about: Paths that the package does not have, and a missing file, are refused.
files: {site.yaml: "parameters: {inbxo: x}\n"}
package: |
  penstock: 1
  configurations:
    - {file: site.yaml}
    - {file: absent.yaml}
    - {env: NOT_SET_ANYWHERE, set: variables.gone}
  parameters: {inbox: {type: string, default: in}}
  tasks: {load: {use: raise-event}}
args: [run, package.yaml, --set, tasks.laod.disabled=true, --set, tasks.load.with.mesage=x, --environment, prod]
expect:
  exit: 5
  stderr:
    - "site.yaml:1:14"
    - "did you mean `inbox`?"
    - cannot read absent.yaml
    - "there is no `variables` there"
    - "did you mean `load`?"
    - "did you mean `message`?"
    - "there is no environment `prod`"
---
about: A project's connections start at its folder, and a child gets its parent's project values.
files:
  data/in.csv: "n\n1\n"
  project.yaml: |
    penstock: 1
    parameters: {name: {type: string, default: absent.csv}}
    connections:
      store: {use: file, with: {path: nowhere}}
      unused: {use: smtp, with: {host: {expr: "@other_packages_variable"}}}
    environments:
      prod: {connections.store.with.path: data}
  jobs/child.yaml: |
    penstock: 1
    project: ../project.yaml
    tasks:
      load:
        flow:
          read: {use: flat-file-source, with: {path: {expr: '"store://" + @[$Project::name]'}, columns: {n: int32}}}
          save: {use: flat-file-destination, from: read, with: {path: "store://out.csv"}}
package: |
  penstock: 1
  project: project.yaml
  tasks: {call: {use: execute-package, with: {path: jobs/child.yaml}}}
args: [run, package.yaml, --environment, prod, --param, name=in.csv]
expect:
  files: {data/out.csv: "n\n1\n"}
---
about: A path in a connection cannot leave it.
files: {secret.csv: "n\n1\n", in/x: ""}
package: |
  penstock: 1
  connections: {inbox: {use: file, with: {path: in}}}
  tasks:
    load: {flow: {read: {use: flat-file-source, with: {path: "inbox://../secret.csv", columns: {n: int32}}}}}
expect: {exit: 1, stderr: [could lead out of the connection]}
