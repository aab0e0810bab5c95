about: What is zipped unzips to the same files.
files:
  "in/b.CSV": "b"
  "in/a.csv": "a"
  "in/c.csvx": "c"
  "in/.d.csv": "d"
  "in/sub/e.csv": "e"
  "in/.git/f.csv": "f"
package: |
  penstock: 1
  variables: {n: {type: int32}}
  tasks:
    pack: {use: zip, with: {from: in/*.csv, to: send/all.zip, recursive: true}}
    unpack: {after: [pack], use: unzip, with: {from: send/*.zip, to: out, count: n}}
expect:
  files: {"out/a.csv": "a", "out/b.CSV": "b", "out/sub/e.csv": "e"}
  variables: {"n": "3"}
---
about: A gzip file holds one file.
files: {"in/a.csv": "a", "in/b.csv": "b"}
package: |
  penstock: 1
  tasks:
    work:
      use: zip
      with: {from: in/*, to: all.gz}
expect:
  exit: 1
  files: {"all.gz": null}
  stderr: ["holds one file, and 2 match"]
---
about: All the members of a gzip file are read.
files: {"a.csv.GZ": {hex: "1f8b08000000000002034be4020007a1eadd020000001f8b08000000000002034be4020007a1eadd02000000"}}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.csv.GZ, to: out}
expect:
  files: {"out/a.csv": "a\na\n"}
---
about: A truncated gzip file leaves nothing.
files: {"a.gz": {hex: "1f8b08000000000002034be4020007a1eadd02"}}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.gz, to: out}
expect:
  exit: 1
  files: {"out/a": null}
  stderr: ["damaged or incomplete"]
---
about: Backslashes in names separate folders.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc83010000000100000003000000645c6131504b0102140314000000000000002100b7efdc830100000001000000030000000000000000000000800100000000645c61504b0506000000000100010031000000220000000000"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out}
expect:
  files: {"out/d/a": "1"}
---
about: An entry that would leave the folder stops the whole archive.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc830100000001000000010000006131504b0304140000000000000021000dbed51a0100000001000000040000002e2e2f6232504b0102140314000000000000002100b7efdc83010000000100000001000000000000000000000080010000000061504b01021403140000000000000021000dbed51a01000000010000000400000000000000000000008001200000002e2e2f62504b0506000000000200020061000000430000000000"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out}
expect:
  exit: 1
  files: {"out/a": null, "b": null}
  stderr: ["outside the target folder", "../b"]
---
about: Two entries for one file are refused.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc830100000001000000010000006131504b0304140000000000000021000dbed51a0100000001000000030000002e2f6132504b0102140314000000000000002100b7efdc83010000000100000001000000000000000000000080010000000061504b01021403140000000000000021000dbed51a01000000010000000300000000000000000000008001200000002e2f61504b0506000000000200020060000000420000000000"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out, if_exists: replace}
expect:
  exit: 1
  files: {"out/a": null}
  stderr: ["the same name"]
---
about: Two entries of one name are refused.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc830100000001000000010000006131504b0304140000000000000021000dbed51a0100000001000000010000006132504b0102140314000000000000002100b7efdc83010000000100000001000000000000000000000080010000000061504b01021403140000000000000021000dbed51a010000000100000001000000000000000000000080012000000061504b050600000000020002005e000000400000000000"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out}
expect:
  exit: 1
  files: {"out/a": null}
  stderr: ["the same name"]
---
about: A truncated archive is not taken for the one stored inside it.
files:
  "a.zip": {hex: "504b0304140000000000000021003a51a3f8650000006500000005000000622e7a6970504b030414000000000000002100b7efdc830100000001000000010000006231504b0102140314000000000000002100b7efdc83010000000100000001000000000000000000000080010000000062504b050600000000010001002f000000200000000000504b01"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out}
expect:
  exit: 1
  files: {"out/b": null}
  stderr: ["damaged or incomplete"]
---
about: A name that is not UTF-8 is explained.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc830100000001000000040000006361668231504b0102140314000000000000002100b7efdc83010000000100000004000000000000000000000080010000000063616682504b0506000000000100010032000000230000000000"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out}
expect:
  exit: 1
  stderr: ["not UTF-8", "name_encoding: cp437"]
---
about: Names may be in the code page of DOS.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc830100000001000000040000006361668231504b0102140314000000000000002100b7efdc83010000000100000004000000000000000000000080010000000063616682504b0506000000000100010032000000230000000000"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out, name_encoding: cp437}
expect:
  files: {"out/café": "1"}
---
about: A file that exists can be kept.
files:
  "a.zip": {hex: "504b030414000000000000002100b7efdc830100000001000000010000006131504b0304140000000000000021000dbed51a0100000001000000010000006232504b0102140314000000000000002100b7efdc83010000000100000001000000000000000000000080010000000061504b01021403140000000000000021000dbed51a010000000100000001000000000000000000000080012000000062504b050600000000020002005e000000400000000000"}
  "out/a": "old"
package: |
  penstock: 1
  variables: {n: {type: int32, value: -1}}
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out, if_exists: skip, count: n}
expect:
  files: {"out/a": "old", "out/b": "2"}
  variables: {"n": "1"}
---
about: A gzip file may not expand past the limit.
files: {"a.gz": {hex: "1f8b080000000000020363601805a360148c8251300a46c150070044f4c902d0070000"}}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.gz, to: out, max_bytes: 1999}
expect:
  exit: 1
  files: {"out/a": null}
  stderr: ["more than 1999 bytes", "max_bytes"]
---
about: A web page saved as a zip file is named for what it is not.
files: {"a.zip": "<html>Sign in</html>"}
package: |
  penstock: 1
  tasks:
    work:
      use: unzip
      with: {from: a.zip, to: out}
expect:
  exit: 1
  stderr: ["neither a zip nor a gzip file"]
