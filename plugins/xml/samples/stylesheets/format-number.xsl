<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:decimal-format name="de" decimal-separator="," grouping-separator="." NaN="none"/>
  <xsl:template match="/">
    <xsl:for-each select="//line">
      <xsl:variable name="n" select="@qty * @price"/>
      <xsl:value-of select="concat(format-number($n, '#,##0.00'), ' ', format-number($n, '000000'), ' ', format-number($n, '0.###'))"/>
      <xsl:value-of select="concat(' ', format-number($n, '#.##0,00 €', 'de'), ' ', format-number($n, '$#,##0.0;($#,##0.0)'))"/>
      <xsl:value-of select="concat(' ', format-number(@qty div 8, '0.0%'), ' ', format-number(@price, '#.00'), '&#10;')"/>
    </xsl:for-each>
    <xsl:value-of select="concat(format-number(0, '#'), ' ', format-number(1 div 0, '0'), ' ', format-number(999.999, '#,##0.##'))"/>
  </xsl:template>
</xsl:stylesheet>
