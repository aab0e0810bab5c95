<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html" indent="no" encoding="UTF-8" doctype-system="about:legacy-compat"/>
  <xsl:template match="/">
    <html>
      <head><title>Orders</title><script>if (a &lt; b &amp;&amp; c) go();</script></head>
      <body>
        <table border="1">
          <xsl:for-each select="//order">
            <tr>
              <xsl:if test="position() mod 2 = 0"><xsl:attribute name="class">even</xsl:attribute></xsl:if>
              <td><a href="orders?id={@id}&amp;c={customer}"><xsl:value-of select="customer"/></a><br/></td>
              <td><input type="checkbox" checked="checked"/></td>
              <td/>
            </tr>
          </xsl:for-each>
        </table>
        <xsl:text disable-output-escaping="yes">&amp;nbsp;</xsl:text>
      </body>
    </html>
  </xsl:template>
</xsl:stylesheet>
