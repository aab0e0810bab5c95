about: Properties that cannot work are refused before the run.
args: [validate, package.yaml, --offline]
package: |
  penstock: 1
  connections: {collector: {use: http, with: {url: "http://collector.invalid"}}}
  logs:
    - {name: a, use: json-log, with: {path: ""}}
    - {name: b, use: otlp-log, with: {connection: collector, signals: []}}
    - {name: c, use: syslog, with: {protocol: udp}}
    - {name: d, use: syslog, with: {path: log.socket, host: logs.invalid}}
    - {name: e, use: syslog, with: {protocol: tcp, path: log.socket}}
    - {name: f, use: syslog, with: {path: log.socket, tag: "two words"}}
    - {name: g, use: syslog, with: {path: log.socket, facility: locl3}}
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  exit: 5
  stderr:
    - the path is empty
    - there is nothing to send
    - this protocol needs a `host`
    - "`host` needs `protocol: udp`"
    - "`path` needs `protocol: unix`"
    - a tag is 1 to 48
    - local3
