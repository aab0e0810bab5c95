<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:tax="urn:example:tax">
  <xsl:template match="@*|node()"><xsl:copy><xsl:apply-templates select="@*|node()"/></xsl:copy></xsl:template>
  <xsl:template match="comment()|processing-instruction()|tax:*|@tax:rate"/>
  <xsl:template match="customer"><client><xsl:value-of select="normalize-space()"/></client></xsl:template>
  <xsl:template match="line/@price"><xsl:attribute name="cents"><xsl:value-of select="round(. * 100)"/></xsl:attribute></xsl:template>
  <xsl:template match="order[last()]/line[position() &gt; 1]"/>
  <xsl:template match="order[@region = 'south']//text()[normalize-space()]" priority="2">hidden</xsl:template>
</xsl:stylesheet>
