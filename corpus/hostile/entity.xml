<!DOCTYPE a [
<!ENTITY token SYSTEM "canary.txt">
]>
<a>&token;</a>
