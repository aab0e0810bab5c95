about: The first true case wins, and the other rows go to default.
files:
  in.csv: |
    a,b
    1,1
    50,2
    500,3
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        large: 'a > 100'
        medium: 'a > 10'
  save-large: {use: flat-file-destination, from: route.large, with: {path: large.csv}}
  save-medium: {use: flat-file-destination, from: route.medium, with: {path: medium.csv}}
  save-default: {use: flat-file-destination, from: route.default, with: {path: default.csv}}
expect:
  files:
    large.csv: |
      a,b
      500,3
    medium.csv: |
      a,b
      50,2
    default.csv: |
      a,b
      1,1
---
about: A case cannot fail a row that an earlier one took.
files:
  in.csv: |
    a,b
    7,0
    ,1
    8,2
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        odd: 'b == 0 || ISNULL(a)'
        high: 'a / b > 3'
  save-odd: {use: flat-file-destination, from: route.odd, with: {path: odd.csv}}
  save-high: {use: flat-file-destination, from: route.high, with: {path: high.csv}}
expect:
  files:
    odd.csv: |
      a,b
      7,0
      ,1
    high.csv: |
      a,b
      8,2
---
about: A NULL condition is an error that says what to do.
files:
  in.csv: |
    a,b
    ,1
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        large: 'a > 100'
  save-large: {use: flat-file-destination, from: route.large, with: {path: large.csv}}
expect:
  exit: 1
  stderr: [large, "a = NULL", ISNULL, REPLACENULL]
---
about: A redirected row goes to the error output alone.
files:
  in.csv: |
    a,b
    ,1
    5,1
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        large: 'a > 100'
        first: 'b == 1'
    on_error: redirect
  save-first: {use: flat-file-destination, from: route.first, with: {path: first.csv}}
  save-error: {use: flat-file-destination, from: route.error, with: {path: error.csv}}
expect:
  files:
    first.csv: |
      a,b
      5,1
    error.csv: |
      a,b,error_code,error_column,error_reason
      ,1,expression.null,large,"the condition is NULL, which is neither true nor false"
---
about: An ignored condition counts as false, and the row goes on to later cases.
files:
  in.csv: |
    a,b
    ,1
    5,0
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        high: 'a / b > 3'
        first: 'b == 1'
    on_error: ignore
  save-high: {use: flat-file-destination, from: route.high, with: {path: high.csv}}
  save-first: {use: flat-file-destination, from: route.first, with: {path: first.csv}}
  save-default: {use: flat-file-destination, from: route.default, with: {path: default.csv}}
expect:
  files:
    high.csv: |
      a,b
    first.csv: |
      a,b
      ,1
    default.csv: |
      a,b
      5,0
---
about: With null_is_false a NULL condition is no error.
files:
  in.csv: |
    a,b
    ,1
    500,2
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        large: 'a > 100'
      null_is_false: true
  save-large: {use: flat-file-destination, from: route.large, with: {path: large.csv}}
  save-default: {use: flat-file-destination, from: route.default, with: {path: default.csv}}
expect:
  files:
    large.csv: |
      a,b
      500,2
    default.csv: |
      a,b
      ,1
---
about: Reserved names and conditions that are not true or false are refused together.
files:
  in.csv: |
    a,b
    1,1
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {a: int32, b: int32}}}
  route:
    use: conditional-split
    from: read
    with:
      cases:
        default: 'a > 1'
        error: 'a > 2'
        some: 'a + b'
  save-some: {use: flat-file-destination, from: route.some, with: {path: some.csv}}
expect:
  exit: 5
  stderr: ["cannot be named `default`", "cannot be named `error`", must be true or false]
