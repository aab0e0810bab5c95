penstock: 1
description: Wrote the files of rows.
tasks:
  save:
    flow:
      read:
        use: flat-file-source
        with:
          path: types.csv
          columns: {flag: bool, small: int8, big: uint64, real: float64, money: "decimal(9,2)", wide: "decimal(38,10)",
                    name: string(5), bytes: binary, day: date, clock: time, moment: timestamp, fine: timestamp(7),
                    instant: timestamptz, guid: uuid}
      raw: {use: raw-file-destination, from: read, with: {path: rows.arrow}}
      parquet: {use: parquet-destination, from: read, with: {path: rows.parquet}}
      cache: {use: lookup-cache, from: read, with: {path: rows.cache}}
