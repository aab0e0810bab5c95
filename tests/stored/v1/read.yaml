penstock: 1
description: Reads the files of rows.
tasks:
  read:
    flow:
      raw: {use: raw-file-source, with: {path: rows.arrow}}
      parquet: {use: parquet-source, with: {path: rows.parquet}}
      flags: {use: select, from: raw, with: {columns: [flag]}}
      cache:
        use: lookup
        from: flags
        with:
          cache_file: rows.cache
          keys: {flag: flag}
          add: [small, big, real, money, wide, name, bytes, day, clock, moment, fine, instant, guid]
      a: {use: flat-file-destination, from: raw, with: {path: raw.csv}}
      b: {use: flat-file-destination, from: parquet, with: {path: parquet.csv}}
      c: {use: flat-file-destination, from: cache, with: {path: cache.csv}}
