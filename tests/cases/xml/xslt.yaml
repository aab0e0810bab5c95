about: A parameter is text, and is escaped in the result.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:param name="who" select="'nobody'"/>
    <xsl:output omit-xml-declaration="yes"/>
    <xsl:template match="/"><p by="{$who}"/><xsl:message>done</xsl:message></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  variables: {v: {type: string}}
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt, variable: v, parameters: {who: "'\"<&"}}
expect:
  files:
    out.txt: "<p by=\"'&quot;&lt;&amp;\"/>\n"
  variables: {"v": "<p by=\"'&quot;&lt;&amp;\"/>\n"}
---
about: A parameter that the stylesheet lacks is an error.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:param name="who" select="'nobody'"/>
    <xsl:output omit-xml-declaration="yes"/>
    <xsl:template match="/"><p by="{$who}"/><xsl:message>done</xsl:message></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt, parameters: {whom: x}}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["no xsl:param `whom`"]
---
about: A character that XML cannot hold is an error.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:param name="who" select="'nobody'"/>
    <xsl:output omit-xml-declaration="yes"/>
    <xsl:template match="/"><p by="{$who}"/><xsl:message>done</xsl:message></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt, parameters: {who: "\x01"}}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["U+0001"]
---
about: A message can stop the transformation.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:message terminate="yes">no total in <xsl:value-of select="name(*)"/></xsl:message></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["no total in a", "a.xsl"]
---
about: Endless recursion is stopped.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:template match="/" name="again">
      <xsl:param name="p" select="0"/>
      <xsl:call-template name="again"><xsl:with-param name="p" select="$p + 1"/></xsl:call-template>
    </xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["xml.limit", "100000 deep"]
---
about: A string that keeps doubling is stopped.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:template match="/" name="again">
      <xsl:param name="p" select="'x'"/>
      <xsl:call-template name="again"><xsl:with-param name="p" select="concat($p, $p)"/></xsl:call-template>
    </xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["xml.limit"]
---
about: Variables in a circle are an error.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:variable name="a" select="$b"/><xsl:variable name="b" select="$a"/>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["`$a` depends on itself"]
---
about: A stylesheet that includes itself is stopped.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:include href="a.xsl"/>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt, references: [a.xsl]}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["circle"]
---
about: A file that is not named cannot be read.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:value-of select="document('private.xml')"/></xsl:template>
    </xsl:stylesheet>
  private.xml: '<a>private</a>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["`private.xml`, which is not in `references`"]
---
about: A reference starts at the file that holds it.
files:
  styles/a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:include href="../shared/b.xsl"/>
    </xsl:stylesheet>
  shared/b.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:value-of select="document('./c.xml')"/></xsl:template>
    </xsl:stylesheet>
  shared/c.xml: '<c>found</c>'
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a/>"}, stylesheet: styles/a.xsl, to: out.txt, references: [shared/b.xsl, shared/c.xml]}
expect:
  files:
    out.txt: 'found'
---
about: XSLT 2.0 is refused.
files:
  a.xsl: |
    <xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">

    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["XSLT 2.0 is not supported"]
---
about: An unknown instruction is refused even if it is never reached.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:if test="false()"><xsl:for-each-group/></xsl:if></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["xsl:for-each-group is not supported"]
---
about: Sorting by language is refused.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:for-each select="//b"><xsl:sort lang="sv"/></xsl:for-each></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["`lang` on xsl:sort is not supported"]
---
about: An extension function is refused.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:value-of xmlns:u="urn:user" select="u:now()"/></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["`u:now` is not supported"]
---
about: An attribute after a child is an error, not dropped.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><p>x<xsl:attribute name="a"/></p></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["before its children"]
---
about: Text that the output encoding lacks is an error.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text" encoding="ISO-8859-1"/><xsl:template match="/">€</xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  exit: 1
  files:
    out.txt: null
  stderr: ["xml.encoding", "`€`"]
---
about: Numbers round as they are written, and print in full.
files:
  a.xsl: |
    <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:output method="text"/>
    <xsl:template match="/"><xsl:value-of select="concat(format-number(2.675, '0.00'), ' ', 0.1 + 0.2, ' ', 1000000 * 1000000)"/></xsl:template>
    </xsl:stylesheet>
package: |
  penstock: 1
  tasks:
    a:
      use: xml
      with: {operation: xslt, document: {text: "<a><b>1</b></a>"}, stylesheet: a.xsl, to: out.txt}
expect:
  files:
    out.txt: '2.68 0.30000000000000004 1000000000000'
