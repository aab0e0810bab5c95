penstock: 1
variables: {item: {type: string}, trail: {type: string, value: ""}, rows: {type: rowset}, words: {type: string, value: "a,b,c,d"}}
tasks:
  load:
    flow:
      products: {use: flat-file-source, with: {path: products.csv, columns: {id: int32, name: string}}}
      stamp: {use: audit, from: products, with: {columns: {run: execution_id, at: start_time}}}
      keep: {use: recordset-destination, from: stamp, with: {variable: rows, columns: [id, run, at]}}
  rows:
    after: [load]
    foreach: {use: rowset, with: {variable: rows}, into: {item: id}}
    tasks: &note {note: {use: expression, with: {set: '@trail = @trail + @item + ";"'}}}
  words: {after: [rows], foreach: {use: list, with: {variable: words}, into: [item]}, tasks: *note}
  items: {after: [words], foreach: {use: items, with: {items: [w, x, y, z]}, into: [item]}, tasks: *note}
  numbers: {after: [items], foreach: {use: range, with: {to: 4}, into: [item]}, tasks: *note}
  tell: {after: [numbers], use: raise-event, with: {event: acme/Done, message: done}}
  pause: {after: [tell], use: wait, with: {time: 1ms}}
  call: {after: [pause], use: execute-package, with: {path: process.yaml}}
