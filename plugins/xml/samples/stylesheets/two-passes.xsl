<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common" extension-element-prefixes="exsl">
  <xsl:variable name="totals"><xsl:for-each select="//order"><t id="{@id}"><xsl:value-of select="sum(line/@price)"/></t></xsl:for-each></xsl:variable>
  <xsl:template match="/">
    <out>
      <xsl:if test="function-available('exsl:node-set') and not(function-available('exsl:other'))">
        <xsl:for-each select="exsl:node-set($totals)/t"><xsl:sort data-type="number"/><xsl:copy-of select="."/></xsl:for-each>
      </xsl:if>
      <xsl:copy-of select="$totals"/>
    </out>
  </xsl:template>
</xsl:stylesheet>
