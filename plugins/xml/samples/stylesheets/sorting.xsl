<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:variable name="way">descending</xsl:variable>
  <xsl:template match="/">
    <xsl:for-each select="//line">
      <xsl:sort select="@sku" order="{$way}"/>
      <xsl:sort select="@qty" data-type="number"/>
      <xsl:value-of select="concat(position(), '/', last(), ' ', @sku, ' ', @qty, '&#10;')"/>
    </xsl:for-each>
    <xsl:apply-templates select="//customer"><xsl:sort select="normalize-space()"/></xsl:apply-templates>
    <xsl:for-each select="//order"><xsl:sort select="position()" data-type="number" order="descending"/><xsl:value-of select="@id"/></xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
