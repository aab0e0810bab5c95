about: Every problem is listed with its line, and the list is kept although the task fails.
files:
  in.xml: |
    <rows>
      <n>x</n>
      <n>1</n>
      <n>y</n>
    </rows>
  rows.xsd: |
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:element name="rows">
        <xs:complexType><xs:sequence><xs:element name="n" type="xs:int" maxOccurs="unbounded"/></xs:sequence></xs:complexType>
      </xs:element>
    </xs:schema>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: rows.xsd, to: problems.txt}
expect:
  exit: 1
  files:
    problems.txt: |
      line 2: n: 'x' is not a valid int
      line 4: n: 'y' is not a valid int
  stderr: ["xml.invalid", "in.xml is not valid", "line 2: ", "line 4: "]
---
about: A misplaced element says what was expected, and those after it are still checked.
files:
  in.xml: |
    <rows>
    <m/>
    <n>y</n>
    </rows>
  rows.xsd: |
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:element name="rows">
        <xs:complexType><xs:sequence><xs:element name="n" type="xs:int" maxOccurs="unbounded"/></xs:sequence></xs:complexType>
      </xs:element>
    </xs:schema>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: rows.xsd}
expect:
  exit: 1
  stderr: ["line 2: m: it is not allowed here; expected n", "line 3: n: "]
---
about: A verdict variable takes the place of failure.
files:
  in.xml: |
    <rows>
      <n>x</n>
      <n>1</n>
      <n>y</n>
    </rows>
  rows.xsd: |
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:element name="rows">
        <xs:complexType><xs:sequence><xs:element name="n" type="xs:int" maxOccurs="unbounded"/></xs:sequence></xs:complexType>
      </xs:element>
    </xs:schema>
package: |
  penstock: 1
  variables: {first: {type: bool, value: true}, second: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: rows.xsd, verdict_variable: first}
    b:
      use: xml
      with: {operation: validate, document: {text: "<rows><n>1</n></rows>"}, schema: rows.xsd, verdict_variable: second}
expect:
  variables: {"first": "false", "second": "true"}
---
about: A document that is not well-formed is invalid, at its line.
files:
  in.xml: |
    <a>
    <b>
    R&D</b></a>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml}
expect:
  exit: 1
  stderr: ["line 3: ", "not well-formed"]
---
about: An empty file is invalid.
files:
  in.xml: ''
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml}
expect:
  exit: 1
  stderr: ["not well-formed"]
---
about: A missing file has no verdict.
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, verdict_variable: ok}
expect:
  exit: 1
  stderr: ["in.xml"]
---
about: A DOCTYPE is checked when asked, with its external part if that is named.
files:
  in.xml: |
    <!DOCTYPE a SYSTEM "a.dtd" [<!ELEMENT b EMPTY>]>
    <a>
    <b x="1"/>
    <b/>
    </a>
  a.dtd: '<!ELEMENT a (b)>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, doctype: true, references: [a.dtd], to: problems.txt, fail_on_invalid: false}
expect:
  files:
    problems.txt: |
      line 2: the content of `a` does not fit `b`
      line 3: the attribute `x` of `b` is not declared
---
about: A DOCTYPE cannot bring in a file that is not named.
files:
  in.xml: '<!DOCTYPE a SYSTEM "a.dtd"><a/>'
  a.dtd: '<!ELEMENT a EMPTY>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, doctype: true}
expect:
  exit: 1
  stderr: ["`a.dtd`, which is not in `references`"]
---
about: Parameter entities are refused, not skipped.
files:
  in.xml: '<a/>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, dtd: {text: '<!ENTITY % c "EMPTY"><!ELEMENT a %c;>'}}
expect:
  exit: 1
  stderr: ["parameter entities"]
---
about: A schema cannot include a file that is not named.
files:
  in.xml: |
    <rows>
      <n>x</n>
      <n>1</n>
      <n>y</n>
    </rows>
  rows.xsd: |
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:element name="rows">
        <xs:complexType><xs:sequence><xs:element name="n" type="xs:int" maxOccurs="unbounded"/></xs:sequence></xs:complexType>
      </xs:element>
    </xs:schema>
  a.xsd: '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:include schemaLocation="rows.xsd"/></xs:schema>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: a.xsd}
expect:
  exit: 1
  stderr: ["xml.reference"]
---
about: A rule of XML Schema 1.1 is refused, not skipped.
files:
  in.xml: '<a/>'
  a.xsd: '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:complexType name="t"><xs:assert test="a"/></xs:complexType></xs:schema>'
package: |
  penstock: 1
  variables: {ok: {type: bool}}
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: a.xsd, verdict_variable: ok}
expect:
  exit: 1
  stderr: ["xs:assert is not supported"]
---
about: A schema that names a missing group is unusable.
files:
  in.xml: '<a/>'
  a.xsd: '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="a"><xs:complexType><xs:group ref="g"/></xs:complexType></xs:element></xs:schema>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: a.xsd}
expect:
  exit: 1
  stderr: ["the schema has no group `g`"]
---
about: A type derived from itself is refused.
files:
  in.xml: '<a/>'
  a.xsd: '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="a" type="t"/><xs:simpleType name="t"><xs:restriction base="t"/></xs:simpleType></xs:schema>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: validate, document: in.xml, schema: a.xsd}
expect:
  exit: 1
  stderr: ["form a circle"]
