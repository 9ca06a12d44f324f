<a xmlns:i="http://www.w3.org/2001/XInclude"><i:include href="canary.txt"/></a>
