<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output omit-xml-declaration="yes"/>
  <xsl:template match="/">
    <out>
      <xsl:call-template name="split"><xsl:with-param name="text" select="//tags"/></xsl:call-template>
      <xsl:call-template name="add"><xsl:with-param name="n">500</xsl:with-param></xsl:call-template>
    </out>
  </xsl:template>
  <xsl:template name="split">
    <xsl:param name="text"/>
    <xsl:param name="mark" select="','"/>
    <tag><xsl:value-of select="substring-before(concat($text, $mark), $mark)"/></tag>
    <xsl:if test="contains($text, $mark)">
      <xsl:call-template name="split"><xsl:with-param name="text" select="substring-after($text, $mark)"/></xsl:call-template>
    </xsl:if>
  </xsl:template>
  <xsl:template name="add">
    <xsl:param name="n"/>
    <xsl:choose>
      <xsl:when test="$n = 0">0</xsl:when>
      <xsl:otherwise>
        <xsl:variable name="rest"><xsl:call-template name="add"><xsl:with-param name="n" select="$n - 1"/></xsl:call-template></xsl:variable>
        <xsl:value-of select="$n + $rest"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
