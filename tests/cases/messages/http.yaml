about: A path that would climb, or add a parameter, is refused.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {api: {use: http, with: {url: "http://api.invalid"}}}
  tasks:
    a: {use: http-request, with: {connection: api, path: items/../admin}}
    b: {use: http-request, with: {connection: api, path: [items, '..\admin']}}
    c: {use: http-request, with: {connection: api, path: "items?all=1"}}
    d: {use: http-request, with: {connection: api, path: "https://other.invalid/items"}}
    e: {use: http-request, with: {connection: api, method: DELETE, path: [items, ""]}}
    f: {use: http-request, with: {connection: api, path: "items\r\nX: 1"}}
expect:
  exit: 5
  stderr:
    - a path cannot have `.` or `..` as a part
    - package.yaml:4:56
    - package.yaml:5:56
    - put parameters in `query`
    - the path is a whole URL
    - a part of the path is empty
    - the path holds a line end
---
about: Headers and methods that would change a request's structure are refused.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {api: {use: http, with: {url: "http://api.invalid"}}}
  tasks:
    a: {use: http-request, with: {connection: api, headers: {X-Note: "a\r\nX-Admin: 1"}, method: "GET /"}}
    b: {use: http-request, with: {connection: api, headers: {"X Note": a}}}
    c: {use: http-request, with: {connection: api, headers: {content-length: 0}}}
expect:
  exit: 5
  stderr:
    - the header "X-Note" holds a line end
    - a method is one word
    - the header "X Note" has a name that HTTP does not allow
    - the header "content-length" is set by the connection
---
about: A request's other mistakes are all reported at once.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {api: {use: http, with: {url: "http://api.invalid"}}}
  tasks:
    a:
      use: http-request
      with:
        connection: api
        body: x
        body_file: x.txt
        success_statuses: [2xx, 40]
        variable: answer
        header_variables: {tag: ETag}
expect:
  exit: 5
  stderr: ["give `body` or `body_file`, not both", "`40` is not a status", "package.yaml:11:", "package.yaml:12:"]
---
about: A download's path must name a file.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {api: {use: http, with: {url: "http://api.invalid"}}}
  tasks:
    a: {use: http-download, with: {connection: api, path: exports/, to: in/}}
    b: {use: http-download, with: {connection: api, path: [exports, "a?b=1"], to: in/}}
expect:
  exit: 5
  stderr: [the path does not end in a name, "a part of a download's path cannot hold `/` or `?`"]
---
about: A variable that has no value yet does not fail the checks.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  variables: {name: {type: string}}
  connections:
    api: {use: http, with: {url: "http://api.invalid"}}
    mail: {use: smtp, with: {host: mail.invalid}}
  tasks:
    set: {use: expression, with: {set: '@name = "a@example.com"'}}
    a: {after: [set], use: http-request, with: {connection: api, path: [items, {expr: "@name"}]}}
    b: {after: [set], use: http-download, with: {connection: api, path: {expr: "@name"}, to: in/}}
    c: {after: [set], use: send-mail, with: {connection: mail, from: {expr: "@name"}, bcc: {expr: "@name"}}}
expect: {exit: 0}
