about: The host is not a URL.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: "sftp://127.0.0.1/in", user: etl, password: sesame}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 5
  stderr: ["is a name or address alone"]
---
about: A login needs a password or a key.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: 127.0.0.1, user: etl}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 5
  stderr: ["needs a `password` or a `private_key`"]
---
about: A passphrase is not a password.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: 127.0.0.1, user: etl, password: sesame, passphrase: barley}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 5
  stderr: ["unlocks a `private_key`"]
---
about: An MD5 fingerprint does not pin a key.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: 127.0.0.1, user: etl, password: sesame, host_key: "MD5:1f:2e:3d"}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 5
  stderr: ["neither a SHA256 fingerprint nor a public key", "ssh-keygen -l"]
---
about: Keys are trusted in one way.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: 127.0.0.1, user: etl, password: sesame, host_key: [], known_hosts: known}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 5
  stderr: ["not both"]
---
about: The time limit cannot be turned off.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: 127.0.0.1, user: etl, password: sesame, timeout: 0s}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 5
  stderr: ["more than zero"]
---
about: A key's path in place of its text is explained before any server is called.
package: |
  penstock: 1
  connections:
    far:
      use: sftp
      with: {host: 127.0.0.1, user: etl, private_key: keys/id_ed25519}
  tasks:
    fetch: {use: file-system, with: {operation: copy, from: "far://a.csv", to: a.csv}}
expect:
  exit: 1
  stderr: ["for a key file, write `{file: PATH}`"]
