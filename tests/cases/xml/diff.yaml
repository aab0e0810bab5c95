about: Differences are listed by path.
files:
  a.xml: |
    <rows v="1">
      <row id="1"><n>5</n></row>
      <row id="2"><n>6</n></row>
      <row id="3" old="y"><n>7</n></row>
    </rows>
  b.xml: |
    <rows v="2">
      <row id="2"><n>60</n></row>
      <row id="3" old="y"><n>7</n></row>
      <total/>
    </rows>
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt, fail_on_difference: true}
expect:
  exit: 1
  files:
    diff.txt: |
      /rows/@v: "1" became "2"
      /rows/row[1]: removed
      /rows/row[2]/n/text(): "6" became "60"
      /rows/total: added
  stderr: ["xml.different", "/rows/@v"]
---
about: The way that XML is spelt makes no difference.
files:
  a.xml: '<?xml version="1.0"?><a x="1" y="&#65;"><b></b><![CDATA[<]]></a>'
  b.xml: "<a y='A' x='1'><b/>&lt;</a>"
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
expect:
  files:
    diff.txt: ''
  variables: {"ok": "true"}
---
about: A difference counts unless `whitespace` is ignored.
files:
  a.xml: '<a> <b>x  y</b></a>'
  b.xml: '<a><b>x y</b></a>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
    b:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, ignore: [whitespace], fail_on_difference: true}
expect:
  files:
    diff.txt: |
      /a/text(): removed " "
      /a/b/text(): "x  y" became "x y"
  variables: {"ok": "false"}
---
about: A difference counts unless `comments` is ignored.
files:
  a.xml: '<a><!--one--></a>'
  b.xml: '<a><!--two--></a>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
    b:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, ignore: [comments], fail_on_difference: true}
expect:
  files:
    diff.txt: "/a/comment(): \"one\" became \"two\"\n"
  variables: {"ok": "false"}
---
about: A difference counts unless `processing_instructions` is ignored.
files:
  a.xml: '<?p x?><a/>'
  b.xml: '<a/>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
    b:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, ignore: [processing_instructions], fail_on_difference: true}
expect:
  files:
    diff.txt: "/processing-instruction('p'): removed \"x\"\n"
  variables: {"ok": "false"}
---
about: A difference counts unless `child_order` is ignored.
files:
  a.xml: '<a><b>1</b><b>2</b></a>'
  b.xml: '<a><b>2</b><b>1</b></a>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
    b:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, ignore: [child_order], fail_on_difference: true}
expect:
  files:
    diff.txt: "/a: the children are in another order\n"
  variables: {"ok": "false"}
---
about: A difference counts unless `prefixes` is ignored.
files:
  a.xml: '<p:a xmlns:p="urn:a"/>'
  b.xml: '<a xmlns="urn:a"/>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
    b:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, ignore: [prefixes], fail_on_difference: true}
expect:
  files:
    diff.txt: "/p:a: the prefix \"p\" became \"\"\n"
  variables: {"ok": "false"}
---
about: A difference counts unless `namespaces` is ignored.
files:
  a.xml: '<a xmlns="urn:a"/>'
  b.xml: '<a/>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt}
    b:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, ignore: [namespaces], fail_on_difference: true}
expect:
  files:
    diff.txt: |
      /a: removed (in urn:a)
      /a: added
  variables: {"ok": "false"}
---
about: Repeats count when order does not.
files:
  a.xml: '<a><b/><b/><c/></a>'
  b.xml: '<a><c/><b/></a>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: diff, document: a.xml, other: b.xml, verdict_variable: ok, to: diff.txt, ignore: [child_order]}
expect:
  files:
    diff.txt: "/a/b[2]: removed\n"
