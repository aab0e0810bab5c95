<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:strip-space elements="*"/>
  <xsl:preserve-space elements="note"/>
  <xsl:template match="/"><xsl:apply-templates mode="list"/>|<xsl:apply-templates/></xsl:template>
  <xsl:template match="order" mode="list"><xsl:apply-templates select="*" mode="list"><xsl:with-param name="of" select="@id"/></xsl:apply-templates></xsl:template>
  <xsl:template match="order/line[2]" mode="list">second </xsl:template>
  <xsl:template match="line" mode="list"><xsl:param name="of"/><xsl:value-of select="$of"/>, </xsl:template>
  <xsl:template match="*" mode="list" priority="-1"><xsl:apply-templates mode="list"/></xsl:template>
  <xsl:template match="id('o2')/customer">[second customer]</xsl:template>
</xsl:stylesheet>
