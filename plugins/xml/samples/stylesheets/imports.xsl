<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:import href="csv.xsl"/>
  <xsl:param name="separator" select="';'"/>
  <xsl:template match="line[@qty &lt; 0]">refund: <xsl:apply-imports/></xsl:template>
</xsl:stylesheet>
