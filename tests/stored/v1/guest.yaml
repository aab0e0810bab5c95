penstock: 1
description: Uses the installed bundle.
variables: {item: {type: int64}, sum: {type: int64}}
tasks:
  each:
    foreach: {use: v1/enumerator, into: [item]}
    tasks:
      add: {use: expression, with: {set: '@sum = @sum + @item'}}
