<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:template match="/">
    <xsl:for-each select="//line">
      <xsl:number/> <xsl:number level="any" format=" 001"/> <xsl:number level="multiple" count="order|line" format=" (I.a)"/>
      <xsl:number level="any" count="line" from="order" format=" A "/>
      <xsl:number value="position() * 1999" grouping-separator="," grouping-size="3"/>
      <xsl:number value="position() * 14" format=" i"/> <xsl:number value="position() * 13" format=" a&#10;"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
