# Runs each of the fixtures, for `plugin test`.
penstock: 1
variables:
  seen: {type: int64}
  price: {type: "decimal(6,2)", value: 1.10}
  at: {type: timestamp, value: "2024-02-28 01:02:03"}
  table: {type: rowset}
tasks:
  serve: {use: py/serve, with: {how: variables}}
  babble: {use: py/misbehave, with: {how: babble}}
  load:
    flow:
      numbers: {use: py/numbers, with: {count: 20}}
      few: {use: py/numbers, with: {count: 3}}
      copy: {use: py/copy, from: numbers}
      tally: {use: py/tally, from: {input: copy, reference: few}}
      scale: {use: py/scale, from: tally, with: {factor: 2}}
      save: {use: flat-file-destination, from: scale, with: {path: numbers.csv}}
