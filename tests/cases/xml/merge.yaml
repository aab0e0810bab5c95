about: The other document goes under the first hit, and keeps its own namespace.
files:
  in.xml: '<a xmlns="urn:a"><!-- c --><b k="1">t</b><b/></a>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: merge, document: in.xml, other: {text: "<?xml version='1.0'?><new>x</new>"}, to: out.xml, xpath: //p:b, namespaces: {p: "urn:a"}}
expect:
  files:
    out.xml: |
      <?xml version="1.0" encoding="UTF-8"?>
      <a xmlns="urn:a"><!-- c --><b k="1">t<new xmlns="">x</new></b><b/></a>
---
about: By default it goes under the top element, and the file may be replaced.
files:
  in.xml: '<!DOCTYPE a SYSTEM "a.dtd"><a><b/></a>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: merge, document: in.xml, other: {text: "<?xml version='1.0'?><new>x</new>"}, to: in.xml}
expect:
  files:
    in.xml: |
      <?xml version="1.0" encoding="UTF-8"?>
      <!DOCTYPE a SYSTEM "a.dtd">
      <a><b/><new>x</new></a>
---
about: No hit is an error.
files:
  in.xml: '<a/>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: merge, document: in.xml, other: {text: "<?xml version='1.0'?><new>x</new>"}, to: out.xml, xpath: //c}
expect:
  exit: 1
  files:
    out.xml: null
  stderr: ["selects nothing"]
---
about: A hit must be an element.
files:
  in.xml: '<a k="1"/>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: merge, document: in.xml, other: {text: "<?xml version='1.0'?><new>x</new>"}, to: out.xml, xpath: //@k}
expect:
  exit: 1
  stderr: ["must select an element"]
