about: A new text log gets a header, even with no entries.
package: |
  penstock: 1
  logs: [{use: text-log, with: {path: run.log}, events: [OnError]}]
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  files: {run.log: "time,event,source,code,message,data,computer,operator,execution_id,span,parent_span\n"}
---
about: Appending adds no second header, and ends a line that was cut short.
files: {whole.log: "old\n", cut.log: "old", cut.jsonl: '{"time'}
package: |
  penstock: 1
  logs:
    - {name: a, use: text-log, with: {path: whole.log}, events: [OnError]}
    - {name: b, use: text-log, with: {path: cut.log}, events: [OnError]}
    - {name: c, use: json-log, with: {path: cut.jsonl}, events: [OnError]}
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  files: {whole.log: "old\n", cut.log: "old\n", cut.jsonl: "{\"time\n"}
---
about: With `replace` the old log is gone, and with `fail` it is kept while the run goes on.
files: {a.jsonl: "old\n", b.jsonl: "old\n"}
package: |
  penstock: 1
  logs:
    - {name: a, use: json-log, with: {path: a.jsonl, if_exists: replace}, events: [OnError]}
    - {name: b, use: json-log, with: {path: b.jsonl, if_exists: fail}}
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  files: {a.jsonl: "", b.jsonl: "old\n"}
  stderr: [warning, b.jsonl exists already]
---
about: The flat file source reads a text log, whose messages stay on one line and are no formulas.
files:
  child.yaml: |
    penstock: 1
    name: child
    logs: [{use: text-log, with: {path: run.log}, events: [custom]}]
    tasks:
      a: {use: raise-event, with: {event: acme/Note, message: "=1+1"}}
      b: {after: [a], use: raise-event, with: {event: acme/Note, message: "two\r\nlines, \"quoted\" C:\\new"}}
      c: {after: [b], use: raise-event, with: {event: acme/Note, message: "a; b;@SUM(A1)", data: {k: "x\ny"}}}
package: |
  penstock: 1
  tasks:
    child: {use: execute-package, with: {path: child.yaml}}
    copy:
      after: [child]
      flow:
        read: {use: flat-file-source, with: {path: run.log, columns: {event: string, message: string, data: string}}}
        save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect:
  files:
    out.csv: |
      event,message,data
      acme/Note,'=1+1,
      acme/Note,"two\r\nlines, ""quoted"" C:\\new",
      acme/Note,a; b\u003b@SUM(A1),"{""k"":""x\ny""}"
---
about: A path of `-` is standard output.
package: |
  penstock: 1
  logs: [{use: xml-log, with: {path: "-"}, events: [OnError]}]
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  stdout: |
    <?xml version="1.0" encoding="UTF-8"?>
    <penstock-log>
    </penstock-log>
---
about: An XML log is closed again whether it was closed, left open, cut short or saved by an editor.
files:
  closed.xml: "<penstock-log>\n<entry a=''></entry>\n</penstock-log>\n"
  open.xml: "<penstock-log>\n<entry a=''></entry>\n"
  cut.xml: "<penstock-log>\n<entry a=''></entry>\n<entry a=''><mess"
  bare.xml: "<penstock-log>\n</pens"
  saved.xml: "\uFEFF<penstock-log>\r\n<entry a=''></entry>\r\n</penstock-log>\r\n\r\n"
package: |
  penstock: 1
  logs:
    - {name: a, use: xml-log, with: {path: closed.xml}, events: [OnError]}
    - {name: b, use: xml-log, with: {path: open.xml}, events: [OnError]}
    - {name: c, use: xml-log, with: {path: cut.xml}, events: [OnError]}
    - {name: d, use: xml-log, with: {path: bare.xml}, events: [OnError]}
    - {name: e, use: xml-log, with: {path: saved.xml}, events: [OnError]}
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  files:
    closed.xml: "<penstock-log>\n<entry a=''></entry>\n</penstock-log>\n"
    open.xml: "<penstock-log>\n<entry a=''></entry>\n</penstock-log>\n"
    cut.xml: "<penstock-log>\n<entry a=''></entry>\n</penstock-log>\n"
    bare.xml: "<penstock-log>\n</penstock-log>\n"
    saved.xml: "\uFEFF<penstock-log>\r\n<entry a=''></entry>\n</penstock-log>\n"
---
about: Another XML file, or a log with someone's notes at its end, is left alone.
files:
  feed.xml: "<feed><entry></entry></feed>"
  noted.xml: "<penstock-log>\n<!-- checked -->\n</penstock-log>\n"
package: |
  penstock: 1
  logs:
    - {name: a, use: xml-log, with: {path: feed.xml}}
    - {name: b, use: xml-log, with: {path: noted.xml}}
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  files:
    feed.xml: "<feed><entry></entry></feed>"
    noted.xml: "<penstock-log>\n<!-- checked -->\n</penstock-log>\n"
  stderr: [cannot add to feed.xml, cannot add to noted.xml]
---
about: A trace with no events is still a JSON array, and replaces the last one.
files: {run.json: old}
package: |
  penstock: 1
  logs: [{use: trace-log, with: {path: run.json}, events: [OnError]}]
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  files:
    run.json: |
      [{"ph":"M","pid":1,"tid":1,"name":"process_name","args":{"name":"penstock"}}]
---
about: A log in a folder that does not exist is a warning.
package: |
  penstock: 1
  logs: [{use: text-log, with: {path: absent/run.log}}]
  tasks: {a: {use: raise-event, with: {event: acme/Note, message: hello}}}
expect:
  stderr: [warning, absent/run.log, its folder does not exist]
