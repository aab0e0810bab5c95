about: An unpivot fills several value columns at once.
files: {in.csv: "id,Question1_Answer1,Question1_Answer2,Question2_Answer1,Question2_Answer2\n9,1,2,3,4\n"}
flow:
  read:
    use: flat-file-source
    with: {path: in.csv, columns: {id: int32, Question1_Answer1: int8, Question1_Answer2: int32, Question2_Answer1: int32, Question2_Answer2: int32}}
  long:
    use: unpivot
    from: read
    with:
      rows: {Q1: [Question1_Answer1, Question1_Answer2], Q2: [Question2_Answer1, Question2_Answer2]}
      names_to: question
      values_to: [first, second]
  save: {use: flat-file-destination, from: long, with: {path: out.csv}}
expect: {files: {out.csv: "id,question,first,second\n9,Q1,1,2\n9,Q2,3,4\n"}}
---
about: NULLs make no rows unless they are kept, and a row of nothing else is not lost.
files: {in.csv: "id,jan,feb\n1,,5\n2,,\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, jan: int32, feb: int32}}}
  some: {use: unpivot, from: read, with: {columns: [jan, feb], names_to: month, values_to: n}}
  all: {use: unpivot, from: read, with: {columns: [jan, feb], names_to: month, values_to: n, keep_nulls: true}}
  a: {use: flat-file-destination, from: some, with: {path: some.csv}}
  b: {use: flat-file-destination, from: all, with: {path: all.csv}}
expect: {files: {some.csv: "id,month,n\n1,feb,5\n2,,\n", all.csv: "id,month,n\n1,jan,\n1,feb,5\n2,jan,\n2,feb,\n"}}
---
about: Values of types that share none are refused.
files: {in.csv: "a,b\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: date}}}
  long: {use: unpivot, from: read, with: {columns: [a, b], names_to: name, values_to: value}}
expect: {exit: 5, stderr: ["`b` is date"]}
---
about: Text is copied and mapped, in place or into a new column.
files: {in.csv: "id,t\n1,iß ｶﾞひ\n2,\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, t: string}}}
  copy: {use: copy-column, from: read, with: {columns: {was: t}}}
  wide: {use: character-map, from: copy, with: {columns: {wide: t}, map: [full_width, hiragana]}}
  half: {use: character-map, from: wide, with: {columns: {half: wide}, map: [katakana, half_width]}}
  loud: {use: character-map, from: half, with: {columns: [t], map: turkic_upper}}
  save: {use: flat-file-destination, from: loud, with: {path: out.csv}}
expect: {files: {out.csv: "id,t,was,wide,half\n1,İSS ｶﾞひ,iß ｶﾞひ,ｉß　がひ,iß ｶﾞﾋ\n2,,,,\n"}}
---
about: A mapped text that outgrows its column is a truncation.
files: {in.csv: "t\naß\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {t: string(2)}}}
  loud: {use: character-map, from: read, with: {columns: [t], map: upper}}
  save: {use: flat-file-destination, from: loud, with: {path: out.csv}}
expect: {exit: 1, stderr: [convert.truncation, aß]}
---
about: A seed gives the same samples in every release, at any memory limit.
files: {in.csv: "n\n1\n2\n3\n4\n5\n6\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int32}}}
  half: {use: percentage-sampling, from: read, with: {percent: 50, seed: 0}}
  two: {use: row-sampling, from: read, with: {rows: 2, seed: 0}}
  a: {use: flat-file-destination, from: half, with: {path: half.csv}}
  b: {use: flat-file-destination, from: two, with: {path: two.csv}}
  c: {use: flat-file-destination, from: two.unselected, with: {path: rest.csv}}
args: [run, package.yaml, --memory-limit, "1"]
expect: {files: {half.csv: "n\n2\n3\n5\n6\n", two.csv: "n\n3\n5\n", rest.csv: "n\n1\n2\n4\n6\n"}}
---
about: Files become values, and a path that is missing or leaves the folder rejects its row.
files: {in.csv: "id,file\n1,a.txt\n2,\n3,gone.txt\n4,../in.csv\n", docs/a.txt: {hex: "fffee900"}}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, file: string}}}
  text: {use: import-column, from: read, with: {folder: docs, paths_from: file, column: text, encoding: utf-8}, on_error: redirect}
  bytes: {use: import-column, from: text, with: {folder: docs, paths_from: file, column: bytes}}
  save: {use: flat-file-destination, from: bytes, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: text.error, with: {path: bad.csv, columns: [id, error_code]}}
expect:
  files: {out.csv: "id,file,text,bytes\n1,a.txt,é,fffee900\n2,,,\n", bad.csv: "id,error_code\n3,file.not_found\n4,file.path\n"}
---
about: Values become files, and none is overwritten or put outside the folder.
files: {in.csv: "file,text\nnew/a.txt,é\nold.txt,x\n../b.txt,y\nnone.txt,\n", docs/old.txt: kept}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {file: string, text: string}}}
  export: {use: export-column, from: read, with: {folder: docs, paths_from: file, column: text, bom: true}, on_error: redirect}
  bad: {use: flat-file-destination, from: export.error, with: {path: bad.csv, columns: [file]}}
expect:
  files: {docs/new/a.txt: "\uFEFFé", docs/old.txt: kept, b.txt: null, docs/none.txt: null, bad.csv: "file\nold.txt\n../b.txt\n"}
