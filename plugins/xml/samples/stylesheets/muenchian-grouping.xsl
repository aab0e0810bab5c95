<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output indent="yes" encoding="UTF-8"/>
  <xsl:key name="by-sku" match="line" use="@sku"/>
  <xsl:key name="by-both" match="line" use="concat(../@region, '|', @sku)"/>
  <xsl:template match="/orders">
    <products>
      <xsl:for-each select="//line[generate-id() = generate-id(key('by-sku', @sku)[1])]">
        <product sku="{@sku}" lines="{count(key('by-sku', @sku))}" price="{sum(key('by-sku', @sku)/@price)}">
          <xsl:for-each select="key('by-sku', @sku)[count(. | key('by-both', concat(../@region, '|', @sku))[1]) = 1]">
            <region><xsl:value-of select="../@region"/></region>
          </xsl:for-each>
        </product>
      </xsl:for-each>
      <shared><xsl:value-of select="count(key('by-sku', order[1]/line/@sku))"/></shared>
    </products>
  </xsl:template>
</xsl:stylesheet>
