about: Encrypting needs a recipient.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out}
expect:
  exit: 5
  stderr: ["needs `public_keys` or a `passphrase`"]
---
about: A signing key's passphrase does not become a second way in.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out, public_keys: a.asc, passphrase: sesame}
expect:
  exit: 5
  stderr: ["not both", "goes under `sign_with`"]
---
about: A list of recipients is not empty.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out, public_keys: []}
expect:
  exit: 5
  stderr: ["lists no key"]
---
about: Signing needs a key.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out, public_keys: a.asc, sign_with: {passphrase: sesame}}
expect:
  exit: 5
  stderr: ["`sign_with` needs one of"]
---
about: Messages are not appended.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out, passphrase: sesame, if_exists: append}
expect:
  exit: 5
  stderr: ["cannot be appended to"]
---
about: An empty passphrase is refused.
files: {in: "id\n1\n"}
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out, passphrase: ""}
expect:
  exit: 1
  stderr: ["would protect nothing"]
  files: {out: null}
---
about: A file that is no key is named.
files: {in: "id\n1\n"}
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-encrypt
      with: {from: in, to: out, public_keys: in}
expect:
  exit: 1
  stderr: ["in is not an OpenPGP key"]
  files: {out: null}
---
about: Decrypting needs a secret.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-decrypt
      with: {from: in, to: out}
expect:
  exit: 5
  stderr: ["decrypting needs"]
---
about: An empty list of signers does not turn the check off.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-decrypt
      with: {from: in, to: out, passphrase: sesame, signed_by: []}
expect:
  exit: 5
  stderr: ["`signed_by` lists no key"]
---
about: Unchecked content does not go to standard output.
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-decrypt
      with: {from: in, to: "-", passphrase: sesame}
expect:
  exit: 5
  stderr: ["name a file"]
---
about: A key's path in place of its text is explained.
files: {in: "id\n1\n"}
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-decrypt
      with: {from: in, to: out, private_key: keys/ann.asc}
expect:
  exit: 1
  stderr: ["name its file in `private_key_file`"]
  files: {out: null}
---
about: Plain text is not passed on as if it were decrypted.
files: {in: "id\n1\n"}
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-decrypt
      with: {from: in, to: out, passphrase: sesame}
expect:
  exit: 1
  stderr: ["not an OpenPGP message"]
  files: {out: null}
---
about: An empty file is not an empty message.
files: {in: ""}
package: |
  penstock: 1
  tasks:
    work:
      use: pgp-decrypt
      with: {from: in, to: out, passphrase: sesame}
expect:
  exit: 1
  stderr: ["the file is empty"]
  files: {out: null}
