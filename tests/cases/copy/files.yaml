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
---
about: The columns are those of the records that are given.
files:
  in.json: '{"users": [{"id": 1, "name": "Ann"}], "orders": [{"id": 7}, {"id": 8}]}'
args: [copy, in.json, "-", --read, records=users]
expect: {stdout: "id,name\n1,Ann\n"}
---
about: So they are in XML.
files:
  in.xml: "<r><o><id>1</id><n>A</n><l>a</l><l>b</l></o></r>"
args: [copy, in.xml, "-", --read, records=r/o]
expect: {stdout: "id,n,o_key\n1,A,1\n", stderr: ["`r/o/l` is an output of its own"]}
---
about: A given header, delimiter and encoding settle the names.
files:
  in.csv: {hex: "c0ededff21522c0a426f62214f2c0a"}
args: [copy, in.csv, "-", --read, header=false, --read, "delimiter=!", --read, encoding=1251]
expect: {stdout: "column_1,column_2\nАння,\"R,\"\nBob,\"O,\"\n"}
---
about: A number that a float would change stays text beside one with an exponent.
files:
  in.json: '[{"f": 9007199254740993, "g": 0.5}, {"f": 1e3, "g": 1e-3}]'
args: [copy, in.json, "-"]
expect: {stdout: "f,g\n9007199254740993,0.5\n1e3,0.001\n"}
---
about: A first row whose values are not known yet is no second header.
files:
  in.csv: "name,a,b\nflour,tbd,tbd\nsalt,1,2\nrye,3,4\noats,5,6\n"
args: [copy, in.csv, "-"]
expect: {stdout: "name,a,b\nflour,tbd,tbd\nsalt,1,2\nrye,3,4\noats,5,6\n"}
---
about: A last row that was cut short after a code is no trailer.
files:
  in.csv: "id,name,qty\n1,a,5\n2,b,6\n3,c,7\nA4,d\n"
args: [copy, in.csv, out.csv]
expect: {exit: 1, stderr: ["line 5"], files: {out.csv: null}}
---
about: Nor is one that was cut short after a name.
files:
  in.csv: "name,city,zip\nAnn,Rome,1\nBob,Oslo,2\nCy,Bern,3\nDi Smith\n"
args: [copy, in.csv, out.csv]
expect: {exit: 1, stderr: ["line 5"], files: {out.csv: null}}
---
about: A header that is wider than every row is no title.
files:
  in.csv: "name,city,note\nAnn,Rome\nBob,Oslo\nCy,Bern\n"
args: [copy, in.csv, "-", --read, allow_short_rows=true]
expect: {stdout: "name,city,note\nAnn,Rome,\nBob,Oslo,\nCy,Bern,\n"}
---
about: The extensions may be in capitals.
files: {in.csv: "id\n1\n"}
args: [copy, in.csv, OUT.JSON.GZ, --save, saved.yaml, --no-run]
expect: {nowhere: [flat-file-destination]}
---
about: Delimited text is not written under the name of another format.
files: {in.csv: "id\n1\n"}
args: [copy, in.csv, out.csv.zst]
expect: {exit: 2, stderr: ["`.zst` files cannot be written"], files: {out.csv.zst: null}}
---
about: Floats with 17 digits are floats.
files:
  in.json: '[{"a": 148.63052368164062}, {"a": 0.10000000000000001}, {"a": 1e-05}]'
args: [copy, in.json, "-"]
expect: {stdout: "a\n148.63052368164063\n0.1\n0.00001\n"}
---
about: A title with a date is no header, however wide.
files:
  in.csv: "Staff list,HR,2024-05-01\nname,city\nAnn,Rome\nBob,Oslo\nCy,Bern\n"
args: [copy, in.csv, "-"]
expect: {stdout: "name,city\nAnn,Rome\nBob,Oslo\nCy,Bern\n"}
