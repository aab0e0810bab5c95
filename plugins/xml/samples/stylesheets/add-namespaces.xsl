<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns="urn:example:out" xmlns:s="urn:example:ship" xmlns:x="urn:example:extra" exclude-result-prefixes="s">
  <xsl:template match="/">
    <batch x:day="{*/@day}" note="{{literal}} {'}'}">
      <xsl:copy-of select="//s:ship | //line[1]"/>
      <xsl:element name="x:made"><xsl:attribute name="y:a" namespace="urn:example:y">1</xsl:attribute></xsl:element>
      <xsl:element name="plain" namespace=""><xsl:copy-of select="//@*[namespace-uri() = 'urn:example:tax']"/></xsl:element>
      <xsl:element name="{local-name(//s:via)}"/>
    </batch>
  </xsl:template>
</xsl:stylesheet>
