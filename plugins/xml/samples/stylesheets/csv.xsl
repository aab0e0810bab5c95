<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:param name="separator" select="','"/>
  <xsl:template match="/"><xsl:text>order,customer,sku,total&#10;</xsl:text><xsl:apply-templates select="//line"/></xsl:template>
  <xsl:template match="line">
    <xsl:value-of select="concat(../@id, $separator, '&quot;', normalize-space(../customer), '&quot;', $separator, @sku, $separator, @qty * @price)"/>
    <xsl:text>&#10;</xsl:text>
  </xsl:template>
</xsl:stylesheet>
