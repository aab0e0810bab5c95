about: Every problem is reported at once, each at its place and with the near name.
package: |
  penstock: 1
  variabels: {}
  tasks:
    load:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, qty: int32}}}
        a: {use: derived-colum, from: read}
        b: {use: derived-column, from: raed, with: {columns: {x: '1'}}}
        c: {use: derived-column, from: read, with: {columns: {x: 'id + qtty'}}}
        d: {use: flat-file-destination, from: read, with: {pth: out.csv}}
        e: {use: flat-file-destination, from: read.eror, with: {path: out.csv, if_exists: apend}}
        f: {use: select, from: read, with: {columns: [idd]}}
        g: {use: flat-file-source, with: {path: in.csv, columns: {id: bigint}}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - "package.yaml:2:1"
    - "did you mean `variables`?"
    - "package.yaml:7:16"
    - "did you mean `derived-column`?"
    - "did you mean `read`?"
    - "package.yaml:9:70"
    - "did you mean `qty`?"
    - "did you mean `path`?"
    - "did you mean `read.error`?"
    - "did you mean `append`?"
    - "package.yaml:12:53"
    - "did you mean `int64`?"
---
about: An invalid task stops the run before a valid one starts.
files: {in.csv: "id\n1\n"}
package: |
  penstock: 1
  tasks:
    first:
      flow:
        read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
    second:
      after: [first]
      flow:
        read: {use: flat-file-source, with: {path: {expr: '@nothing'}, columns: {id: int32}}}
expect: {exit: 5, files: {out.csv: null}, stderr: ["no variable or parameter `nothing`"]}
---
about: Redirect needs something on the error output.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, on_error: redirect}
expect: {exit: 5, stderr: ["from: read.error"]}
---
about: A disposition for a column that the node does not have is refused.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {price: int32}}, on_error: {columns: {prize: ignore}}}
expect: {exit: 5, stderr: ["did you mean `price`?"]}
---
about: A file column cannot take a name that is in use.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}, line_column: id}
expect: {exit: 5, stderr: ["two columns named `id`"]}
---
about: A cycle is named.
flow:
  a: {use: multicast, from: b}
  b: {use: multicast, from: a}
  c: {use: multicast, from: b}
expect: {exit: 5, stderr: ["a needs b needs a"]}
---
about: A node with named inputs says how to write them.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  find: {use: lookup, from: read, with: {keys: {id: id}}}
expect: {exit: 5, stderr: ["from: {input: NODE, reference: NODE}"]}
---
about: A node's name holds no dot.
flow:
  read.csv: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
expect: {exit: 5, stderr: [holds a dot]}
---
about: A later format is refused.
package: "penstock: 2\ntasks: {}\n"
expect: {exit: 5, stderr: [format 1 only]}
---
about: An empty file is refused.
package: ""
expect: {exit: 5, stderr: [empty]}
---
about: A key written twice is refused.
package: "penstock: 1\ntasks: {}\ntasks: {}\n"
expect: {exit: 5, stderr: [written twice, "package.yaml:3:1"]}
---
about: A leading exclamation mark is not swallowed as a tag.
package: |
  penstock: 1
  tasks:
    load:
      flow:
        some:
          use: conditional-split
          with:
            cases:
              known: ! ISNULL(id)
expect: {exit: 5, stderr: [tag, single quotes, "package.yaml:9"]}
---
about: A bracketed column name is not taken for a list.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {Order Date: date}}}
  copy: {use: derived-column, from: read, with: {columns: {day: [Order Date]}}}
expect: {exit: 5, stderr: [quote it]}
---
about: A text that lost its double quotes to YAML is explained.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  brand: {use: derived-column, from: read, with: {columns: {brand: "ACME"}}}
expect: {exit: 5, stderr: ["'\"ACME\"'"]}
---
about: Text that a hash would cut off is refused.
flow:
  read:
    use: flat-file-source
    with:
      path: orders #2.csv
      columns: {id: int32} # an ordinary comment
expect: {exit: 5, stderr: [quote the whole value]}
---
about: A comma inside braces is explained.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {price: decimal(15,2)}}}
expect: {exit: 5, stderr: [a comma ends a value, quote]}
---
about: An unquoted variable is explained.
package: |
  penstock: 1
  tasks: {load: {flow: {read: {use: flat-file-source, with: {path: {expr: @file}}}}}}
expect: {exit: 5, stderr: [single quotes]}
---
about: Aliases that multiply are refused.
package: |
  penstock: 1
  a: &a [x, x, x, x, x, x, x, x, x, x]
  b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
  c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
  d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
  e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
  f: &f [*e, *e, *e, *e, *e, *e, *e, *e, *e, *e]
  g: &g [*f, *f, *f, *f, *f, *f, *f, *f, *f, *f]
  h: &h [*g, *g, *g, *g, *g, *g, *g, *g, *g, *g]
  i: &i [*h, *h, *h, *h, *h, *h, *h, *h, *h, *h]
expect: {exit: 5, stderr: [yaml.limit]}
---
about: Control characters in a value cannot reach the terminal.
files: {in.csv: "id\n\"1\e[2J\nerror: forged\"\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
expect: {exit: 1, stderr: ['"1\u{1b}[2J\nerror: forged"']}
---
about: A todo fails validation wherever it stands, and nothing runs.
package: |
  penstock: 1
  todo: check the whole
  parameters: {key: {type: string, todo: give the key}}
  tasks:
    first: {use: file-system, with: {operation: make_folder, path: made}}
    second: {todo: write this task}
    third: {flow: {read: {todo: write this source}}}
expect: {exit: 5, stderr: [package.todo, check the whole, give the key, write this task, write this source], files: {made: null}}
---
about: A parameter's todo is done once it has a value.
package: |
  penstock: 1
  parameters: {key: {type: string, todo: give the key}}
  variables: {seen: {type: string, expression: "@key"}}
  tasks: {}
args: [run, package.yaml, --param, key=given]
expect: {variables: {seen: given}}
