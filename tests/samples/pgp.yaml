penstock: 1
tasks:
  seal: {use: pgp-encrypt, with: {from: products.csv, to: products.pgp, public_keys: ann.asc}}
  open: {after: [seal], use: pgp-decrypt, with: {from: products.pgp, to: opened.csv, private_key_file: ann.key, passphrase: open sesame}}
  # The suite compares files by lines, and random bytes have another number of those in each run.
  tidy: {after: [open], use: file-system, with: {operation: delete, path: products.pgp}}
