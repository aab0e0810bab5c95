about: Groups come out in order, and NULL is a group but no value.
files: {in.csv: "city,qty,price\nYork,1,1.10\n,5,\nHull,,2.00\nYork,2,0.15\nYork,2,\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {city: string, qty: int8, price: "decimal(5,2)"}}}
  total:
    use: aggregate
    from: read
    with:
      group_by: [city]
      columns:
        rows: {count: "*"}
        priced: {count: price}
        sizes: {count_distinct: qty}
        qty: {sum: qty}
        price: {sum: price}
        mean: {average: qty}
        least: {min: price}
        most: {max: price}
  save: {use: flat-file-destination, from: total, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      city,rows,priced,sizes,qty,price,mean,least,most
      ,1,0,1,5,,5.000000,,
      Hull,1,1,0,,2.00,,2.00,2.00
      York,3,2,2,5,1.25,1.666667,0.15,1.10
---
about: Without rows there are no groups, but there is a grand total.
files: {in.csv: "id\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32}}}
  total:
    use: aggregate
    from: read
    with: {groupings: {each: {group_by: [id]}, all: {columns: {n: {count: "*"}, sum: {sum: id}}}}}
  a: {use: flat-file-destination, from: total.each, with: {path: each.csv}}
  b: {use: flat-file-destination, from: total.all, with: {path: all.csv}}
expect: {files: {each.csv: "id\n", all.csv: "n,sum\n0,\n"}}
---
about: Both zeros are one group and so is NaN, and floats are added up exactly.
files: {in.csv: "k,x\n-0,1e16\nNaN,0.1\n0,1\n0,-1e16\nNaN,0.2\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {k: float64, x: float64}}}
  total: {use: aggregate, from: read, with: {group_by: [k], columns: {x: {sum: x}}}}
  save: {use: flat-file-destination, from: total, with: {path: out.csv}}
expect: {files: {out.csv: "k,x\n0,1\nNaN,0.30000000000000004\n"}}
---
about: A sum that overflows names its group, and writes nothing.
files: {in.csv: "k,n\na,1\nb,9223372036854775807\nb,1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {k: string, n: int64}}}
  total: {use: aggregate, from: read, with: {group_by: [k], columns: {all: {sum: n}}}}
  save: {use: flat-file-destination, from: total, with: {path: out.csv}}
expect: {exit: 1, files: {out.csv: null}, stderr: ["the total for k `b` is too large for int64", "decimal(38,0)"]}
---
about: Calculations that cannot be made are all reported.
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {k: string, n: int64}}}
  total: {use: aggregate, from: read, with: {columns: {a: {sum: k}, b: {sum: n, max: n}, c: {min: m}}}}
expect: {exit: 5, stderr: ["`k` is string, which cannot be added up", exactly one function, "no column `m`"]}
---
about: Window columns start afresh in each partition.
files: {in.csv: "account,day,amount\nb,2,5\na,2,\na,1,10\na,2,1\nb,1,7\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {account: string, day: int32, amount: float32}}}
  run:
    use: window
    from: read
    with:
      partition_by: [account]
      order_by: [day]
      columns: {n: row_number, rank: rank, balance: {running_total: amount}, before: {previous: amount}}
  save: {use: flat-file-destination, from: run, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      account,day,amount,n,rank,balance,before
      a,1,10,1,1,10,
      a,2,,2,2,10,10
      a,2,1,3,2,11,
      b,1,7,1,1,7,
      b,2,5,2,2,12,7
---
about: A running total that overflows fails.
files: {in.csv: "n\n9223372036854775807\n1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {n: int64}}}
  run: {use: window, from: read, with: {columns: {total: {running_total: n}}}}
expect: {exit: 1, stderr: [the total is too large for int64]}
---
about: A pivot needs no sorted input, and rejects the values that it has no column for.
files: {in.csv: "who,what,qty,cost\nKate,Ham,2,5\nFred,milk,3,1\nKate,Soda,6,2\nKate,Milk,1,4\nJo,Tea,1,1\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {who: string, what: string, qty: int32, cost: int32}}}
  wide:
    use: pivot
    from: read
    with: {names_from: what, values_from: [qty, cost], columns: [Ham, Milk], ignore_case: true}
    on_error: redirect
  save: {use: flat-file-destination, from: wide, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: wide.error, with: {path: bad.csv, columns: [what, error_code]}}
expect:
  files:
    out.csv: "who,Ham_qty,Ham_cost,Milk_qty,Milk_cost\nFred,,,3,1\nKate,2,5,1,4\n"
    bad.csv: "what,error_code\nSoda,pivot.unlisted\nTea,pivot.unlisted\n"
---
about: Two rows for one cell of a pivot fail, even if one is NULL.
files: {in.csv: "who,year,qty\nKate,2024,2\nKate,2024,\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {who: string, year: int32, qty: int32}}}
  wide: {use: pivot, from: read, with: {names_from: year, values_from: qty, columns: {this_year: 2024}}}
expect: {exit: 1, stderr: ["2 rows have `2024` for who `Kate`", "set `combine`"]}
---
about: An average fits although its sum would not.
files: {in.csv: "d\n90000000\n90000002\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {d: 'decimal(38,30)'}}}
  step: {use: aggregate, from: read, with: {columns: {d: {average: d}}}}
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "d\n90000001.000000000000000000000000000000\n"}
---
about: A running total of floats is exact, as a sum is.
files: {in.csv: "f\n1e16\n1\n-1e16\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {f: float64}}}
  step: {use: window, from: read, with: {columns: {f2: {running_total: f}}}}
  save: {use: flat-file-destination, from: step, with: {path: "-"}}
expect: {stdout: "f,f2\n10000000000000000,10000000000000000\n1,10000000000000000\n-10000000000000000,1\n"}
