about: An address that is not exactly one is refused, with its value.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {mail: {use: smtp, with: {host: mail.invalid, from: etl@example.com}}}
  tasks:
    a: {use: send-mail, with: {connection: mail, to: "a@example.com\r\nBcc: b@example.com"}}
    b: {use: send-mail, with: {connection: mail, to: ["c@example.com, Dee <d@example.com>"]}}
    c: {use: send-mail, with: {connection: mail, cc: "Lee, Ann <ann@example.com>"}}
    d: {use: send-mail, with: {connection: mail, bcc: "e@example.com f@example.com"}}
    e: {use: send-mail, with: {connection: mail, to: "g@bücher.example"}}
    f: {use: send-mail, with: {connection: mail, to: a@example.com, from: "h@example.com; i@example.com"}}
expect:
  exit: 5
  stderr:
    - an address holds a line end
    - this is not one mail address
    - '"c@example.com, Dee <d@example.com>"'
    - '"Lee"'
    - '"e@example.com f@example.com"'
    - a character outside ASCII
    - '"h@example.com; i@example.com"'
---
about: A mail needs a sender and a recipient.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {mail: {use: smtp, with: {host: mail.invalid}}}
  tasks:
    a: {use: send-mail, with: {connection: mail, to: " ; "}}
expect:
  exit: 5
  stderr: [the mail has no recipient, the mail has no sender]
---
about: A mail cannot go through an HTTP connection.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {api: {use: http, with: {url: "http://api.invalid"}}}
  tasks:
    a: {use: send-mail, with: {connection: api, from: a@example.com, to: b@example.com}}
expect:
  exit: 5
  stderr: [api, smtp, "package.yaml:4:"]
