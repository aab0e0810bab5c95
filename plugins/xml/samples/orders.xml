<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE orders [
  <!ENTITY firm "Smith &amp; Sons">
  <!ATTLIST order id ID #REQUIRED currency CDATA "EUR">
]>
<?export run="7"?>
<orders xmlns:tax="urn:example:tax" day="2024-02-29">
  <!-- nightly export -->
  <order id="o1" region="north" xml:lang="en-GB">
    <customer>&firm;</customer>
    <line sku="A-1" qty="2" price="10.50" tax:rate="20"/>
    <line sku="B-2" qty="1" price="1234.125"/>
    <note>Leave at "gate", <b>not</b> <![CDATA[<door>]]> &amp; ring</note>
  </order>
  <order id="o2" region="south" currency="USD">
    <customer>Zoë Müller</customer>
    <line sku="A-1" qty="10" price="9.75"/>
    <tax:exempt reason="export"/>
    <tags>red,green,,blue</tags>
  </order>
  <order id="o3" region="north" xml:lang="de">
    <customer>  adams,   Ltd </customer>
    <line sku="C-3" qty="-3" price="0.5"/>
    <line sku="A-1" qty="n/a" price="10.50"/>
    <line sku="B-2" qty="100" price="1000"/>
    <ship xmlns="urn:example:ship"><via>rail €</via><free xmlns=""/></ship>
  </order>
</orders>
