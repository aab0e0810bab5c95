penstock: 1
variables: {item: {type: string}, trail: {type: string, value: ""}}
connections:
  inbox: {use: file, with: {path: in}}
tasks:
  files:
    foreach: {use: files, with: {folder: in, pattern: '*.csv', recursive: true}, into: {item: path}}
    tasks: &note {note: {use: expression, with: {set: '@trail = @trail + @item + ";"'}}}
  folders: {after: [files], foreach: {use: directories, with: {folder: in}, into: {item: path}}, tasks: *note}
  join: {after: [folders], use: file-system, with: {operation: concatenate, from: 'in/*.csv', to: all.csv, header_lines: 1}}
  fetch: {after: [join], use: file-transfer, with: {from: 'inbox://*.csv', to: fetched/}}
  pack: {after: [fetch], use: zip, with: {from: 'in/*.csv', to: all.zip}}
  unpack: {after: [pack], use: unzip, with: {from: all.zip, to: unpacked}}
