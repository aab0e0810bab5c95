<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output indent="yes" encoding="utf-8"/>
  <xsl:template match="orders">
    <rows>
      <xsl:for-each select="//line[not(@sku = preceding::line/@sku)]">
        <row next="{following::line[1]/@sku}" before="{name(preceding-sibling::*[1])}" depth="{count(ancestor::*)}">
          <xsl:for-each select="@*[not(namespace-uri())]"><xsl:element name="{name()}"><xsl:value-of select="translate(., 'ABC-', 'abc')"/></xsl:element></xsl:for-each>
        </row>
      </xsl:for-each>
    </rows>
  </xsl:template>
</xsl:stylesheet>
