penstock: 1
tasks:
  seal: {use: pgp-encrypt, with: {from: products.csv, to: products.pgp, public_keys: ann.asc}}
  open: {after: [seal], use: pgp-decrypt, with: {from: products.pgp, to: opened.csv, private_key_file: ann.key, passphrase: open sesame}}
