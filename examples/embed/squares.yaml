penstock: 1
tasks:
  squares:
    flow:
      numbers: {use: app/numbers}
      square: {use: derived-column, from: numbers, with: {columns: {square: 'n * n'}}}
