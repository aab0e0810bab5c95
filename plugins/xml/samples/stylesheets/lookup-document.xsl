<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:my="urn:example:my" exclude-result-prefixes="my">
  <my:rates><my:rate of="EUR">1</my:rate><my:rate of="USD">0.5</my:rate></my:rates>
  <xsl:variable name="regions" select="document($file)/regions"/>
  <xsl:variable name="file" select="'regions.xml'"/>
  <xsl:template match="/">
    <out>
      <xsl:for-each select="//order">
        <o region="{$regions/region[@code = current()/@region]}" rate="{document('')/*/my:rates/*[@of = current()/@currency]}"/>
      </xsl:for-each>
    </out>
  </xsl:template>
</xsl:stylesheet>
