about: A value is read as its variable's type.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {n: {type: int32}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: n, xpath: "sum(//p:item/@id)", namespaces: {p: "urn:o"}}
expect:
  variables: {"n": "3"}
---
about: Values are joined, and nodes carry their namespaces.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: //p:item, result: values, separator: "|", namespaces: {p: "urn:o"}}
    b:
      use: xml
      with: {operation: xpath, document: in.xml, to: out.xml, xpath: "//p:item[1] | //@id", result: nodes, namespaces: {p: "urn:o"}}
expect:
  files:
    out.xml: "<o:item xmlns:o=\"urn:o\" id=\"1\">a &amp; b</o:item>\n1\n2"
  variables: {"v": "a & b|c"}
---
about: A parameter stays text, whatever it holds.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}, w: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: "//*[@by = $who]/@id", parameters: {who: "O'Neil \"Jr\""}}
    b:
      use: xml
      with: {operation: xpath, document: in.xml, variable: w, xpath: "count(//*[@by = $who])", parameters: {who: "' or '1'='1"}}
expect:
  variables: {"v": "2", "w": "0"}
---
about: An XPath may come from a variable that an earlier task sets.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}, path: {type: string}}
  tasks:
    first: {use: expression, with: {set: '@path = "count(/*/*)"'}}
    second: {after: [first], use: xml, with: {operation: xpath, document: in.xml, variable: v, xpath: {expr: '@path'}}}
expect:
  variables: {"v": "2"}
---
about: Finding nothing because of a namespace is pointed out.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: //item}
expect:
  stderr: ["selects nothing", "`urn:o`"]
  variables: {"v": ""}
---
about: Finding nothing can be a failure.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: //p:none, fail_if_none: true, namespaces: {p: "urn:o"}}
expect:
  exit: 1
  stderr: ["xml.no_match"]
---
about: A function of XPath 2.0 is refused.
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xpath, document: in.xml, variable: v, xpath: "upper-case(/a)"}
expect:
  exit: 5
  stderr: ["`upper-case` is not supported"]
---
about: The enumerator gives each hit's text, XML and fields.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}, t: {type: string}, x: {type: string}, id: {type: string}, last: {type: string}}
  tasks:
    each:
      foreach:
        use: xpath
        with: {document: in.xml, xpath: //p:item, fields: {id: "@id", place: "position() = last()"}, namespaces: {p: "urn:o"}}
        into: [t, x, id, last]
      tasks:
        note: {use: expression, with: {set: '@v = @v + @id + @last + " " + @t + " " + LEFT(@x, 23) + ";"'}}
expect:
  variables: {"v": "1false a & b <o:item xmlns:o=\"urn:o\";2true c <o:item xmlns:o=\"urn:o\";"}
---
about: A field that selects nothing is NULL.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}, by: {type: string}}
  tasks:
    each:
      foreach:
        use: xpath
        with: {document: in.xml, xpath: "/*/*", fields: {by: "@by"}}
        into: {by: by}
      tasks:
        note: {use: expression, with: {set: '@v = @v + (ISNULL(@by) ? "none" : "some") + ";"'}}
expect:
  variables: {"v": "none;some;"}
---
about: The enumerator needs nodes.
files:
  in.xml: |
    <o:list xmlns:o="urn:o">
      <o:item id="1">a &amp; b</o:item>
      <o:item id="2" by="O'Neil &quot;Jr&quot;">c</o:item>
    </o:list>
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    each:
      foreach:
        use: xpath
        with: {document: in.xml, xpath: "count(/*)"}
        into: [v]
      tasks:
        note: {use: expression, with: {set: '@v = @v + ""'}}
expect:
  exit: 1
  stderr: ["where nodes are needed"]
