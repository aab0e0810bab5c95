about: The declaration gives the encoding.
files:
  in.xml: {hex: "3c3f786d6c2076657273696f6e3d22312e302220656e636f64696e673d2277696e646f77732d31323532223f3e3c613e5a6feb20803c2f613e"}
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: /a}
expect:
  variables: {"v": "Zoë €"}
---
about: A byte order mark gives the encoding, and CRLF is a line feed.
files:
  in.xml: {hex: "fffe3c003f0078006d006c002000760065007200730069006f006e003d00220031002e0030002200200065006e0063006f00640069006e0067003d0022005500540046002d003100360022003f003e003c0061003e00eb000d000a00ac203c002f0061003e00"}
  bom.xml: {hex: "efbbbf3c613ec3ab3c2f613e"}
package: |
  penstock: 1
  variables: {v: {type: string}, w: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: /a}
    b:
      use: xml
      with: {operation: xpath, document: bom.xml, variable: w, xpath: /a}
expect:
  variables: {"v": "ë\n€", "w": "ë"}
---
about: Bytes that are not in the encoding are an error.
files:
  in.xml: {hex: "3c613e5a6feb3c2f613e"}
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: /a}
expect:
  exit: 1
  stderr: ["xml.encoding", "in.xml"]
---
about: Text from a variable is read whatever encoding it declares.
package: |
  penstock: 1
  variables: {v: {type: string}, source: {type: string, value: '<?xml version="1.0" encoding="utf-16"?><a>ë</a>'}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: {text: {expr: "@source"}}, variable: v, xpath: /a}
expect:
  variables: {"v": "ë"}
---
about: XML in the place of a path gets a hint.
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: "<a/>"}
expect:
  exit: 1
  stderr: ["is XML, not a path", "{text: …}"]
---
about: An external entity is never read.
files:
  in.xml: '<!DOCTYPE a [<!ENTITY e SYSTEM "private.txt">]><a>&e;</a>'
  private.txt: 'private'
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: /a}
expect:
  exit: 1
  stderr: ["&e;", "never external"]
  variables: {"v": ""}
---
about: An external DTD is not read.
files:
  in.xml: '<!DOCTYPE a SYSTEM "a.dtd"><a/>'
  a.dtd: '<!ATTLIST a b CDATA "c">'
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: "count(/a/@*)"}
expect:
  variables: {"v": "0"}
---
about: An entity bomb is refused.
files:
  in.xml: |
    <!DOCTYPE a [
    <!ENTITY e0 "0123456789">
    <!ENTITY e1 "&e0;&e0;&e0;&e0;&e0;&e0;&e0;&e0;&e0;&e0;">
    <!ENTITY e2 "&e1;&e1;&e1;&e1;&e1;&e1;&e1;&e1;&e1;&e1;">
    <!ENTITY e3 "&e2;&e2;&e2;&e2;&e2;&e2;&e2;&e2;&e2;&e2;">
    <!ENTITY e4 "&e3;&e3;&e3;&e3;&e3;&e3;&e3;&e3;&e3;&e3;">
    <!ENTITY e5 "&e4;&e4;&e4;&e4;&e4;&e4;&e4;&e4;&e4;&e4;">
    <!ENTITY e6 "&e5;&e5;&e5;&e5;&e5;&e5;&e5;&e5;&e5;&e5;">
    <!ENTITY e7 "&e6;&e6;&e6;&e6;&e6;&e6;&e6;&e6;&e6;&e6;">
    <!ENTITY e8 "&e7;&e7;&e7;&e7;&e7;&e7;&e7;&e7;&e7;&e7;">
    <!ENTITY e9 "&e8;&e8;&e8;&e8;&e8;&e8;&e8;&e8;&e8;&e8;">
    ]>
    <a>&e9;</a>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml}
expect:
  exit: 1
  stderr: ["xml.limit"]
---
about: An entity bomb in a DTD is harmless.
files:
  in.xml: '<a/>'
  a.dtd: |
    <!ENTITY e0 "0123456789">
    <!ENTITY e1 "&e0;&e0;&e0;&e0;&e0;&e0;&e0;&e0;&e0;&e0;">
    <!ENTITY e2 "&e1;&e1;&e1;&e1;&e1;&e1;&e1;&e1;&e1;&e1;">
    <!ENTITY e3 "&e2;&e2;&e2;&e2;&e2;&e2;&e2;&e2;&e2;&e2;">
    <!ENTITY e4 "&e3;&e3;&e3;&e3;&e3;&e3;&e3;&e3;&e3;&e3;">
    <!ENTITY e5 "&e4;&e4;&e4;&e4;&e4;&e4;&e4;&e4;&e4;&e4;">
    <!ENTITY e6 "&e5;&e5;&e5;&e5;&e5;&e5;&e5;&e5;&e5;&e5;">
    <!ENTITY e7 "&e6;&e6;&e6;&e6;&e6;&e6;&e6;&e6;&e6;&e6;">
    <!ENTITY e8 "&e7;&e7;&e7;&e7;&e7;&e7;&e7;&e7;&e7;&e7;">
    <!ENTITY e9 "&e8;&e8;&e8;&e8;&e8;&e8;&e8;&e8;&e8;&e8;">
    <!ELEMENT a EMPTY>
    <!ATTLIST a b CDATA "&e9;">
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, dtd: a.dtd}
expect: {exit: 0}
---
about: An entity with markup is refused, not turned into text.
files:
  in.xml: '<!DOCTYPE a [<!ENTITY e "<b/>">]><a>&e;</a>'
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: /a}
expect:
  exit: 1
  stderr: ["the entity `e` holds markup"]
---
about: Every wrong property is reported before the run.
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {}, xpath: "/a["}
    b:
      use: xml
      with: {operation: xpath, document: in.xml, xpath: /p:a, variable: nothing}
expect:
  exit: 5
  stderr: ["needs `stylesheet`", "`xpath` does not apply", "either `file` or `text`", "not XPath 1.0", "the result goes nowhere", "the prefix `p` is not declared", "nothing"]
