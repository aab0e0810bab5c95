penstock: 1
variables: {item: {type: string}, trail: {type: string, value: ""}, lines: {type: int64}}
tasks:
  count: {use: xml, with: {operation: xpath, document: orders.xml, xpath: 'count(//line)', variable: lines}}
  orders:
    after: [count]
    foreach: {use: xpath, with: {document: orders.xml, xpath: //order, fields: {id: '@id'}}, into: {item: id}}
    tasks: {note: {use: expression, with: {set: '@trail = @trail + @item + ";"'}}}
