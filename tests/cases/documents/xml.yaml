about: Nested elements are outputs that are linked by number, across namespaces.
files:
  in.xml: |
    <orders xmlns="urn:o" xmlns:s="urn:s" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" batch="7">
      <order id="1"><name>A &amp; <![CDATA[<B>]]></name><s:name>ship</s:name><line n="1">5</line><line n="2"/></order>
      <order id="2"><name/><s:name xsi:nil="true"/><line n="1">6</line></order>
    </orders>
flow:
  read:
    use: xml-source
    with:
      path: in.xml
      namespaces: {o: "urn:o", ship: "urn:s"}
      records: orders/order
      columns:
        key: {type: int64, path: "#"}
        id: int32
        name: {type: string, path: "o:name"}
        to: {type: string, path: "ship:name"}
        batch: {type: int32, path: ../@batch}
      outputs:
        lines: {records: orders/order/line, columns: {key: {type: int64, path: "../#"}, n: int32, qty: {type: int32, path: .}}}
  a: {use: flat-file-destination, from: read, with: {path: orders.csv}}
  b: {use: flat-file-destination, from: read.lines, with: {path: lines.csv}}
expect:
  files:
    orders.csv: "key,id,name,to,batch\n1,1,A & <B>,ship,7\n2,2,\"\",,7\n"
    lines.csv: "key,n,qty\n1,1,5\n1,2,\n2,1,6\n"
---
about: A document of one level is one row, in the encoding that it declares.
files: {in.xml: {hex: "3c3f786d6c2076657273696f6e3d22312e302220656e636f64696e673d2249534f2d383835392d31223f3e3c613e3c623ee93c2f623e3c2f613e"}}
args: [copy, in.xml, out.csv]
expect: {files: {out.csv: "b\né\n"}}
---
about: A repeated element and a bad value are errors of their rows.
files: {in.xml: "<r>\n<i><n>1</n><n>2</n></i>\n<i><n>x</n></i>\n<i><N> 3 </N></i></r>"}
flow:
  read: {use: xml-source, with: {path: in.xml, records: r/i, columns: {n: int32}}, on_error: redirect}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
  bad: {use: flat-file-destination, from: read.error, with: {path: bad.csv, columns: [error_line, error_code]}}
expect: {files: {out.csv: "n\n3\n", bad.csv: "error_line,error_code\n2,xml.repeated\n3,convert.invalid\n"}}
---
about: A parent's value that comes after its records is not taken for NULL.
files: {in.xml: "<r><i/><day>2024-02-29</day></r>"}
flow:
  read: {use: xml-source, with: {path: in.xml, records: r/i, columns: {day: {type: date, path: ../day}}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [xml.order], files: {out.csv: null}}
---
about: An external entity is not read.
files:
  secret.txt: hunter2
  in.xml: '<!DOCTYPE r [<!ENTITY e SYSTEM "secret.txt">]><r><n>&e;</n></r>'
flow:
  read: {use: xml-source, with: {path: in.xml, records: r, columns: {n: string}}, on_error: ignore}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [xml.entity], nowhere: [hunter2], files: {out.csv: null}}
---
about: An entity bomb is not expanded, in an attribute either.
files: {in.xml: '<!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;"><!ENTITY c "&b;&b;&b;&b;">]><r n="&c;"/>'}
flow:
  read: {use: xml-source, with: {path: in.xml, records: r, columns: {n: string}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [xml.entity], files: {out.csv: null}}
---
about: A document that was cut short fails the flow.
files: {in.xml: "<r><i n='1'/>"}
flow:
  read: {use: xml-source, with: {path: in.xml, records: r/i, columns: {n: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {exit: 1, stderr: [cut short], files: {out.csv: null}}
---
about: Records that match nothing are pointed out.
files: {in.xml: "<r><item n='1'/></r>"}
flow:
  read: {use: xml-source, with: {path: in.xml, records: r/iten, columns: {n: int32}}}
  save: {use: flat-file-destination, from: read, with: {path: out.csv}}
expect: {stderr: ["matches `records`; it has `item`"], files: {out.csv: "n\n"}}
---
about: A schema gives the outputs, their links and their types.
files:
  in.xsd: |
    <xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
      <xs:simpleType name="money"><xs:restriction base="xs:decimal"><xs:fractionDigits value="2"/></xs:restriction></xs:simpleType>
      <xs:element name="line"><xs:complexType><xs:simpleContent>
        <xs:extension base="money"><xs:attribute name="sku" type="xs:string"/></xs:extension>
      </xs:simpleContent></xs:complexType></xs:element>
      <xs:element name="orders"><xs:complexType><xs:sequence>
        <xs:element name="order" maxOccurs="unbounded"><xs:complexType>
          <xs:sequence><xs:element name="day" type="xs:date"/><xs:element ref="line" maxOccurs="9"/></xs:sequence>
        </xs:complexType></xs:element>
      </xs:sequence></xs:complexType></xs:element>
    </xs:schema>
  in.xml: <orders><order><day>2024-02-29</day><line sku="007">1.5</line></order></orders>
flow:
  read: {use: xml-source, with: {path: in.xml, schema: in.xsd}}
  a: {use: flat-file-destination, from: read, with: {path: orders.csv}}
  b: {use: flat-file-destination, from: read.line, with: {path: lines.csv}}
expect: {files: {orders.csv: "day,order_key\n2024-02-29,1\n", lines.csv: "order_key,line,sku\n1,1.50,007\n"}}
---
about: A recursive schema is refused.
files:
  in.xsd: |
    <schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t"><element name="a" type="t:t"/>
    <complexType name="t"><sequence><element name="b" type="t:t"/><element name="c" type="t:t"/></sequence></complexType></schema>
args: [guess, in.xsd]
expect: {exit: 1, stderr: [recursive]}
---
about: Guess gives each repeating element an output.
files: {in.xml: '<orders><order id="1"><to><zip>01</zip></to><line>2</line><line>3</line></order><order id="2"/></orders>'}
args: [guess, in.xml]
expect:
  stdout: |
    # An element that repeats in other files, and not in this one, needs an output of its own.
    # `orders/order/line` is an output of its own, and not among the main one's rows.
    use: xml-source
    with:
      path: in.xml
      records: orders/order
      columns:
        id: int64
        to_zip: {type: string, path: to/zip}
        order_key: {type: int64, path: "#"}
      outputs:
        line: {records: orders/order/line, columns: {order_key: {type: int64, path: "../#"}, line: {type: int64, path: "."}}}
---
about: Written text stays text, NULL is left out, and a character that XML lacks rejects its row.
files: {in.csv: "id,a,b\n1,\"\"\"x\n\",</b>&\n2,,\n3,\x01,c\n"}
flow:
  read: {use: flat-file-source, with: {path: in.csv, columns: {id: int32, a: string, b: string}}}
  save: {use: xml-destination, from: read, with: {path: out.xml, records: list/item, attributes: [a]}, on_error: redirect}
  bad: {use: flat-file-destination, from: save.error, with: {path: bad.csv, columns: [id, error_code]}}
expect:
  files:
    bad.csv: "id,error_code\n3,xml.character\n"
    out.xml: |
      <?xml version="1.0" encoding="UTF-8"?>
      <list>
        <item a="&quot;x&#10;"><id>1</id><b>&lt;/b&gt;&amp;</b></item>
        <item><id>2</id></item>
      </list>
