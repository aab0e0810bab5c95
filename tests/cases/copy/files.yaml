about: A file is read by its guessed layout and written as canonical text.
files:
  in.txt: |
    article;counted;price
    00417;28.03.2024;1.250,00
    00982;02.04.2024;7,5
args: [copy, in.txt, out.csv]
expect:
  files: {out.csv: "article,counted,price\n00417,2024-03-28,1250.00\n00982,2024-04-02,7.50\n", copy.yaml: null}
---
about: The extension chooses tabs.
files: {in.csv: "id,name\n1,a b\n"}
args: [copy, in.csv, out.tsv]
expect:
  files: {out.tsv: "id\tname\n1\ta b\n"}
---
about: A dash is standard output, and properties can be given to either end.
files: {in.csv: "id,name\n1,a\n2,none\n"}
args: [copy, in.csv, "-", --read, "null_values=[none]", --write, "delimiter=|", --write, header=false]
expect:
  stdout: "1|a\n2|\n"
---
about: A file that exists is not replaced unasked.
files: {in.csv: "id,name\n1,a\n", out.csv: old}
args: [copy, in.csv, out.csv]
expect:
  exit: 1
  files: {out.csv: old}
  stderr: [out.csv exists already, --if-exists replace]
  nowhere: [copy.yaml]
---
about: A file can be replaced.
files: {in.csv: "id,name\n1,a\n", out.csv: old}
args: [copy, in.csv, out.csv, --if-exists, replace]
expect:
  files: {out.csv: "id,name\n1,a\n"}
---
about: A file can be added to.
files: {in.csv: "id,name\n2,b\n", out.csv: "id,name\n1,a\n"}
args: [copy, in.csv, out.csv, --if-exists, append]
expect:
  files: {out.csv: "id,name\n1,a\n2,b\n"}
---
about: A bad row fails the copy, which says how to set it aside.
files: {in.csv: "id,name\n1,a\nx,b\n"}
args: [copy, in.csv, out.csv, --read, "columns={id: int32, name: string}"]
expect:
  exit: 1
  files: {out.csv: null}
  stderr: ["in.csv, line 3", --rejects FILE]
---
about: With a rejects file the other rows are copied.
files: {in.csv: "id,name\n1,a\nx,b\n"}
args: [copy, in.csv, out.csv, --read, "columns={id: int32, name: string}", --rejects, bad.csv]
expect:
  files: {out.csv: "id,name\n1,a\n"}
  stderr: ["rejected -> rejects      1 row"]
---
about: A file that is not there is not found.
args: [copy, in.csv, shop.db]
expect:
  exit: 4
  files: {shop.db: null}
  stderr: [in.csv]
---
about: A property that the component lacks is named.
files: {in.csv: "id,name\n1,a\n"}
args: [copy, in.csv, out.csv, --write, "delimeter=;", --save, p.yaml]
expect:
  exit: 5
  files: {out.csv: null, p.yaml: null}
  stderr: ["did you mean `delimiter`?"]
