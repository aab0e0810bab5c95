about: A web address must be whole, and hold no password.
package: |
  penstock: 1
  connections:
    c1: {use: http, with: {url: 127.0.0.1/api}}
    c2: {use: http, with: {url: "http://etl:pw@127.0.0.1"}}
    c3: {use: http, with: {url: "http://127.0.0.1", proxy: "socks5://127.0.0.1"}}
  tasks:
    t1: {flow: {read: {use: flat-file-source, with: {path: "c1://a.csv", columns: {id: int32}}}}}
    t2: {flow: {read: {use: flat-file-source, with: {path: "c2://a.csv", columns: {id: int32}}}}}
    t3: {flow: {read: {use: flat-file-source, with: {path: "c3://a.csv", columns: {id: int32}}}}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - '`url` is not an http or https address'
    - '`url` holds a user or a password'
    - '`proxy` is not an http or https address'
---
about: A header or token cannot add a line to a request.
package: |
  penstock: 1
  connections:
    c1: {use: http, with: {url: "http://127.0.0.1", headers: {X-A: "1\r\nX-B: 2"}}}
    c2: {use: http, with: {url: "http://127.0.0.1", headers: {"X-C\nX-D": a}}}
    c3: {use: http, with: {url: "http://127.0.0.1", token: "abc\nX-B: 2"}}
    c4: {use: http, with: {url: "http://127.0.0.1", headers: {Content-Length: "1"}}}
  tasks:
    t1: {flow: {read: {use: flat-file-source, with: {path: "c1://a.csv", columns: {id: int32}}}}}
    t2: {flow: {read: {use: flat-file-source, with: {path: "c2://a.csv", columns: {id: int32}}}}}
    t3: {flow: {read: {use: flat-file-source, with: {path: "c3://a.csv", columns: {id: int32}}}}}
    t4: {flow: {read: {use: flat-file-source, with: {path: "c4://a.csv", columns: {id: int32}}}}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - 'the header "X-A" holds a line end'
    - 'has a name that HTTP does not allow'
    - '`token` holds a line end'
    - 'follows from the body'
---
about: There is one way to log in at a time.
package: |
  penstock: 1
  connections:
    c1: {use: http, with: {url: "http://127.0.0.1", user: etl, token: sesame}}
    c2: {use: http, with: {url: "http://127.0.0.1", password: sesame}}
    c3: {use: http, with: {url: "http://127.0.0.1", token: sesame, headers: {Authorization: x}}}
    c4: {use: http, with: {url: "http://127.0.0.1", client_key: sesame}}
  tasks:
    t1: {flow: {read: {use: flat-file-source, with: {path: "c1://a.csv", columns: {id: int32}}}}}
    t2: {flow: {read: {use: flat-file-source, with: {path: "c2://a.csv", columns: {id: int32}}}}}
    t3: {flow: {read: {use: flat-file-source, with: {path: "c3://a.csv", columns: {id: int32}}}}}
    t4: {flow: {read: {use: flat-file-source, with: {path: "c4://a.csv", columns: {id: int32}}}}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - 'give either `token`, or `user` and `password`'
    - '`password` needs a `user`'
    - 'an Authorization header cannot go with'
    - '`client_key` needs a `client_certificate`'
---
about: A mail login needs a user and one secret.
package: |
  penstock: 1
  connections:
    c1: {use: smtp, with: {host: 127.0.0.1, user: etl}}
    c2: {use: smtp, with: {host: 127.0.0.1, token: sesame}}
    c3: {use: smtp, with: {host: 127.0.0.1, user: etl, password: sesame, token: sesame}}
  tasks:
    t1: {use: send-mail, with: {connection: c1, from: a@a.test, to: b@b.test, subject: s}}
    t2: {use: send-mail, with: {connection: c2, from: a@a.test, to: b@b.test, subject: s}}
    t3: {use: send-mail, with: {connection: c3, from: a@a.test, to: b@b.test, subject: s}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - '`user` needs a `password` or a `token`'
    - '`token` needs a `user`'
    - 'give either `password` or `token`'
---
about: An FTP property cannot add a command, and a host is only a name.
package: |
  penstock: 1
  connections:
    c1: {use: ftp, with: {host: "ftp://127.0.0.1"}}
    c2: {use: ftp, with: {host: 127.0.0.1, user: "etl\r\nDELE a"}}
    c3: {use: ftp, with: {host: 127.0.0.1, timeout: 0s}}
  tasks:
    t1: {flow: {read: {use: flat-file-source, with: {path: "c1://a.csv", columns: {id: int32}}}}}
    t2: {flow: {read: {use: flat-file-source, with: {path: "c2://a.csv", columns: {id: int32}}}}}
    t3: {flow: {read: {use: flat-file-source, with: {path: "c3://a.csv", columns: {id: int32}}}}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - '`host` is not a host name or an address'
    - '`user` holds a line end'
    - '`timeout` must be more than zero'
---
about: A bucket is a name alone, and keys come in pairs.
package: |
  penstock: 1
  connections:
    c1: {use: s3, with: {endpoint: "http://127.0.0.1", bucket: "s3://data/in"}}
    c2: {use: s3, with: {endpoint: "http://127.0.0.1", bucket: data, access_key: sesame}}
    c3: {use: s3, with: {endpoint: "http://127.0.0.1", bucket: data, prefix: ../other}}
    c4: {use: s3, with: {endpoint: "http://127.0.0.1", bucket: data, path_style: false}}
    c5: {use: s3, with: {endpoint: "http://127.0.0.1", bucket: data, region: EU (Ireland)}}
  tasks:
    t1: {flow: {read: {use: flat-file-source, with: {path: "c1://a.csv", columns: {id: int32}}}}}
    t2: {flow: {read: {use: flat-file-source, with: {path: "c2://a.csv", columns: {id: int32}}}}}
    t3: {flow: {read: {use: flat-file-source, with: {path: "c3://a.csv", columns: {id: int32}}}}}
    t4: {flow: {read: {use: flat-file-source, with: {path: "c4://a.csv", columns: {id: int32}}}}}
    t5: {flow: {read: {use: flat-file-source, with: {path: "c5://a.csv", columns: {id: int32}}}}}
args: [validate, --offline, package.yaml]
expect:
  exit: 5
  stderr:
    - 'and any folder in `prefix`'
    - '`access_key` needs a `secret_key`'
    - '`prefix` cannot have `.` or `..`'
    - 'write `path_style: true`'
    - 'write it as eu-west-1'
