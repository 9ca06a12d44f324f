<?xml version="1.0" encoding="UTF-7"?>
<?xml-stylesheet href="feed.css"?>
<!DOCTYPE rss SYSTEM "rss.dtd" [<!ENTITY % common "<!ENTITY site 'Tides'>"> %common;]>
<rss xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="rss.xsd">
  <title kind="&site;">&site; noon</title><![CDATA[<raw>]]>
</rss>
