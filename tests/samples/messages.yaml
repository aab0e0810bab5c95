penstock: 1
variables: {answer: {type: string}}
connections:
  api: {use: http, with: {url: 'http://127.0.0.1:HTTP_PORT'}}
  mail: {use: smtp, with: {host: 127.0.0.1, port: SMTP_PORT, tls: none, from: etl@a.test}}
tasks:
  ask: {use: http-request, with: {connection: api, method: POST, path: echo, body: hello, variable: answer}}
  fetch: {after: [ask], use: http-download, with: {connection: api, path: bytes/100, to: got.bin}}
  tell: {after: [fetch], use: send-mail, with: {connection: mail, to: ops@b.test, subject: Done, attachments: products.csv}}
