<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output encoding="ISO-8859-1" standalone="yes" indent="yes" doctype-system="out.dtd" cdata-section-elements="note"/>
  <xsl:strip-space elements="*"/>
  <xsl:attribute-set name="stamp" use-attribute-sets="base"><xsl:attribute name="day"><xsl:value-of select="/*/@day"/></xsl:attribute></xsl:attribute-set>
  <xsl:attribute-set name="base"><xsl:attribute name="v">1</xsl:attribute></xsl:attribute-set>
  <xsl:template match="/">
    <out xsl:use-attribute-sets="stamp" v="2" text="a&#10;&quot;b&quot;&#9;&lt;">
      <xsl:comment> made </xsl:comment>
      <xsl:processing-instruction name="load">mode="full"</xsl:processing-instruction>
      <note><xsl:value-of select="//note"/>]]&gt;</note>
      <xsl:copy-of select="//order[position() &gt; 1]"/>
    </out>
  </xsl:template>
</xsl:stylesheet>
