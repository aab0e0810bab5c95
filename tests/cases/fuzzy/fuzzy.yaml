about: The most alike row is found, whatever its case, accents and order of words.
files:
  in.csv: "who\nJOSE GARCIA\n\"Smith, John\"\nJhon Smith\nzzz\n"
  ref.csv: "id,name\n1,José García\n2,John Smith\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {who: string}}}
  people: {use: flat-file-source, with: {path: ref.csv, columns: {id: int32, name: string}}}
  near: {use: fuzzy-lookup, from: {input: read, reference: people}, with: {keys: {who: name}, add: [id], min_similarity: 0.5}}
  save: {use: flat-file-destination, from: near, with: {path: out.csv, columns: [id, similarity]}}
expect: {files: {out.csv: "id,similarity\n1,1\n2,0.95\n2,0.9\n,0\n"}}
---
about: A tie halves the confidence, exact columns must agree, and misses can be sent apart.
files:
  in.csv: "who,zip\nanna,1\nanna,2\nanna,3\n"
  ref.csv: "id,name,zip\n1,anne,1\n2,anni,1\n3,Anna,2\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {who: string, zip: int32}}}
  people: {use: flat-file-source, with: {path: ref.csv, columns: {id: int32, name: string, zip: int64}}}
  near: {use: fuzzy-lookup, from: {input: read, reference: people}, with: {keys: {who: name}, exact: {zip: zip}, add: [id]}}
  save: {use: flat-file-destination, from: near, with: {path: out.csv, columns: [id, similarity, confidence]}}
  miss: {use: flat-file-destination, from: near.no_match, with: {path: miss.csv, columns: [zip]}}
expect: {files: {out.csv: "id,similarity,confidence\n1,0.75,0.5\n3,1,1\n", miss.csv: "zip\n3\n"}}
---
about: The commonest spelling leads its group, and rows without text stay alone.
files: {in.csv: "id,name\n1,Jon Smith\n2,John Smith\n3,Mary\n4,JOHN SMITH\n5,\n6,\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, name: string}}}
  groups: {use: fuzzy-grouping, from: read, with: {by: [name]}}
  save: {use: flat-file-destination, from: groups, with: {path: out.csv, columns: [key_in, key_out, score, name_clean]}}
expect:
  files: {out.csv: "key_in,key_out,score,name_clean\n1,2,0.9,John Smith\n2,2,1,John Smith\n3,3,1,Mary\n4,2,1,John Smith\n5,5,1,\n6,6,1,\n"}
---
about: Terms are counted in the singular, without function words and exclusions.
files: {in.csv: "note\nThe road bikes are in the shop.\n\"A Road Bike, and two boxes\"\nOne box for the shops\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {note: string}}}
  terms: {use: term-extraction, from: read, with: {column: note, terms: both, exclude: [shops]}}
  rare: {use: term-extraction, from: read, with: {column: note, terms: phrases, score: tfidf}}
  a: {use: flat-file-destination, from: terms, with: {path: terms.csv}}
  b: {use: flat-file-destination, from: rare, with: {path: rare.csv}}
expect: {files: {terms.csv: "term,score\nbike,2\nbox,2\nroad,2\nroad bike,2\n", rare.csv: "term,score\nroad bike,0.8109\n"}}
---
about: Each term that a text has makes a row, the longest where they overlap.
files:
  in.csv: "id,note\n1,Road bikes and a bike; a BIKE's bell\n2,nothing\n"
  terms.csv: "term\nbike\nRoad Bike\n"
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, note: string}}}
  terms: {use: flat-file-source, with: {path: terms.csv, columns: {term: string}}}
  found: {use: term-lookup, from: {input: read, reference: terms}, with: {column: note}}
  save: {use: flat-file-destination, from: found, with: {path: out.csv, columns: [id, term, frequency]}}
  miss: {use: flat-file-destination, from: found.no_match, with: {path: miss.csv, columns: [id]}}
expect: {files: {out.csv: "id,term,frequency\n1,bike,2\n1,Road Bike,1\n", miss.csv: "id\n2\n"}}
