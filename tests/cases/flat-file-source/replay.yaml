about: Corrected rejects are read by their first file's header, and one that is still wrong keeps its line.
files:
  done/in.csv: "note;qty;id\nfine;1;1\nx;many;2\ny;few;3\nz;;;\n"
  rejects.csv: "error_file,error_line,error_raw,error_code\nin.csv,3,\"\"\"a;b\"\";20;2\",c\nin.csv,4,y;few;3,c\nin.csv,5,,c\n"
flow:
  read: {use: flat-file-source, with: {path: done/*.csv, columns: {id: int32, qty: int32, note: string}}, on_error: redirect}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: read.error, with: {path: rejects.csv, columns: [error_file, error_line, error_raw]}}
args: [run, package.yaml, --set, tasks.load.flow.read.with.replay=rejects.csv]
expect:
  files: {out.csv: "id,qty,note\n2,20,a;b\n", rejects.csv: "error_file,error_line,error_raw\ndone/in.csv,4,y;few;3\n"}
---
about: Rejects of another file are not read by this one's header.
files: {in.csv: "id\n1\n", rejects.csv: "error_file,error_line,error_raw\nother.csv,2,5\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, replay: rejects.csv, columns: {id: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: ["from `other.csv`"], files: {out.csv: null}}
