about: Variables keep their types, events are heard, and a printed secret is masked.
args: [run, package.yaml, --grant, "variable:price", --grant, "variable:at", --grant, "variable:table"]
env: {TOKEN: hunter2-hunter2}
package: |
  penstock: 1
  variables:
    price: {type: "decimal(6,2)", value: 1.10}
    at: {type: timestamp(7), value: "2024-02-28 01:02:03.0000007"}
    table: {type: rowset}
    heard: {type: string}
  handlers:
    py/Done: {use: expression, with: {set: "@heard = @[Event::count]"}}
  tasks:
    serve: {use: py/serve, with: {how: variables, token: {env: TOKEN}, pause: 10ms}}
expect:
  variables: {price: "3.30", at: "2024-02-29 01:02:03.0000007", table: 2 rows, heard: "2"}
  stderr: ["the table is [(1, 'a'), (2, None)]", "the token is"]
  nowhere: [hunter2]
---
about: SQL runs with parameters, and results come in buffers and in the types asked for.
package: |
  penstock: 1
  connections:
    db: {use: sqlite, with: {path: a.db}}
  tasks:
    serve: {use: py/serve, with: {how: sql, connection: db}}
expect:
  stderr: [inserted 12000, counted 12000, "[(Decimal('1.25'), 'why?')]"]
---
about: The host's files work with the standard library, and one that is never closed loses nothing.
files:
  box/in.txt: {hex: 63 61 66 e9}
  box/given.zip:
    hex: >
      504b0304140000000000000021005768c2e2060000000600000005000000612e7478747a69707065
      64504b01021403140000000000000021005768c2e206000000060000000500000000000000000000
      00800100000000612e747874504b0506000000000100010033000000290000000000
package: |
  penstock: 1
  tasks:
    serve: {use: py/serve, with: {how: files, path: box}}
    unpack: {after: [serve], use: unzip, with: {from: box/a.zip, to: out}}
expect:
  files: {box/unclosed.txt: CAFÉ, box/in.txt: null, out/a.txt: café}
  stderr: ["[('in.txt', 4)]", "b'zipped'"]
---
about: A dependency, late imports, the clocks and sleep work, and each instance draws its own random numbers.
args: [run, package.yaml, --grant, "variable:drawn"]
package: |
  penstock: 1
  variables: {drawn: {type: string}}
  tasks:
    first: {use: py/serve, with: {how: standard}}
    second: {after: [first], use: py/serve, with: {how: standard}}
expect:
  stderr: ["b'xn--bcher-kva.example' 2024-02-29", 'b''caf\x8e'' b''"""I''']
