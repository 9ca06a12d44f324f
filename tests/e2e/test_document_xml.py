"""XML: well-formedness, encodings, entities and the ways out."""

import gzip

import pytest
from support.archives import is_doubted
from support.command import finding_codes
from support.uploads import zipped

XINCLUDE = "http://www.w3.org/2001/XInclude"


def summary(gb, content, *args):
    result = gb.result(gb.file("a.xml", content), *args)
    return result["root"], result["elements"]


def code(gb, content, *args):
    return gb.rejection(gb.file("a.xml", content), *args)["code"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(
            (encoding, "été")
            for encoding in ["UTF-8", "UTF-16", "UTF-16BE", "UTF-32", "ISO-8859-1", "macintosh"]
        ),
        *((encoding, "шторм") for encoding in ["windows-1251", "KOI8-R", "ISO-8859-5", "IBM866"]),
        *((encoding, "表") for encoding in ["Shift_JIS", "EUC-JP", "GB2312", "GB18030", "Big5", "EUC-KR"]),
    ],
)
def test_declared_encodings_are_read(gb, encoding, name):
    text = f"<?xml version='1.0' encoding = '{encoding}'?><{name}>{f'<b>{name}</b>' * 9000}</{name}>"
    assert summary(gb, text.encode(encoding)) == (name, 9001)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"<?xml version='1.0' encoding='UTF-7'?><a/>", "unsupported.encoding"),
        ("<?xml version='1.0' encoding='cp037'?><a/>".encode("cp037"), "unsupported.encoding"),
        (b"<?xml version='1.0' encoding='UTF-16'?><a/>", "malformed.encoding"),
        (b"<?xml version='1.0' encoding='us-ascii'?><a>\xc3\xa9</a>", "malformed.encoding"),
        (b"<a>caf\xe9 noir</a>", "malformed.encoding"),
        (b"<?xml version='1.0'" + b" " * 2000 + b"encoding='UTF-7'?><a/>", "malformed.xml"),
        (b"", "malformed.xml"),
        (b"<a><b>", "malformed.xml"),
        (b"<a/><b/>", "malformed.xml"),
        (b"<a/>\0<b/>", "malformed.xml"),
        (b"<a>&nbsp;</a>", "malformed.xml"),
        (b"<x:a/>", "malformed.xml"),
        (b"<a xmlns:x='u:1' xmlns:y='u:1' x:k='' y:k=''/>", "malformed.xml"),
    ],
)
def test_broken_xml_is_rejected(gb, content, expected):
    assert code(gb, content) == expected


def test_a_fault_has_its_line(gb):
    assert gb.rejection(gb.file("a.xml", "<a>\n<b>\n</a>"))["where"]["line"] == 3


def test_elements_from_internal_entities_count_at_each_use(gb):
    text = "<!DOCTYPE a [<!ENTITY b '<n:b/>'><!ENTITY c '&b;&b;'>]><n:a xmlns:n='urn:n'>&c;&c;&b;</n:a>"
    assert summary(gb, text) == ("{urn:n}a", 6)


@pytest.mark.parametrize(
    "subset",
    [
        "<!ENTITY e SYSTEM 'canary.txt'>",
        "<!ENTITY e PUBLIC '-//x//y' 'canary.txt'>",
        "<!ENTITY % p SYSTEM 'canary.txt'>%p;<!ENTITY e ''>",
        "<!ENTITY % p \"<!ENTITY e SYSTEM 'canary.txt'>\">%p;",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_external_entities_are_named_and_not_read(gb, subset, encoding):
    rejection = gb.rejection(gb.file("notes.txt", f"<!DOCTYPE a [{subset}]><a>&e;</a>".encode(encoding)))
    assert (rejection["code"], rejection["target"]) == ("external_ref.xml_entity", "canary.txt")


@pytest.mark.parametrize(
    "text",
    [
        f"<include xmlns='{XINCLUDE}' href='canary.txt'/>",
        f"<!DOCTYPE a [<!ENTITY e '<i:include href=\"canary.txt\"/>'>]><a xmlns:i='{XINCLUDE}'>&e;</a>",
        f"<!DOCTYPE a [<!ATTLIST include xmlns CDATA '{XINCLUDE}'>]><a><include href='canary.txt'/></a>",
        f"<!DOCTYPE a [<!ENTITY n '{XINCLUDE}'>]><a xmlns:i='&n;'><i:include href='canary.txt'/></a>",
    ],
)
def test_xinclude_is_found_however_it_is_written(gb, text):
    rejection = gb.rejection(gb.file("a.xml", text))
    assert (rejection["code"], rejection["target"]) == ("external_ref.xinclude", "canary.txt")


@pytest.mark.parametrize(("bound", "default"), [("u:1", XINCLUDE), (XINCLUDE, "u:1")], ids=["new", "old"])
def test_an_xinclude_for_another_version_of_libxml2_does_not_pass(gb, bound, default):
    subset = f"<!ATTLIST i:include a CDATA '{bound}' xmlns:i CDATA '{default}'>"
    report = gb.scan(gb.file("a.xml", f"<!DOCTYPE a [{subset}]><a xmlns:i='{bound}'><i:include/></a>"))
    assert report["complete"] is False


def test_a_default_for_another_namespace_leaves_an_include_complete(gb):
    text = "<!DOCTYPE a [<!ATTLIST a xmlns:s CDATA 'u:1'>]><a><s:include/></a>"
    report = gb.scan(gb.file("a.xml", text))
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def declared(label, text, codec=None):
    return f"<?xml version='1.0' encoding='{label}'?>{text}".encode(codec or label)


def spelled_twice(letter, reference):
    inner = f"<c xmlns:{letter}='{XINCLUDE}'><{reference}:include href='c' parse='text'/></c>"
    return f"<!DOCTYPE a [<!ENTITY e \"<b xmlns:{reference}='u:1'>{inner}</b>\">]><a>&e;</a>"


JOINED = "e\u0301"
DECODED_OTHERWISE = {
    "prefix": declared(
        "cp1258", f"<a xmlns:{JOINED}='u:1'><b xmlns:é='{XINCLUDE}'><{JOINED}:include href='c'/></b></a>"
    ),
    "entity": declared(
        "cp1258",
        f"<!DOCTYPE a [<!ENTITY é '{XINCLUDE}'><!ENTITY {JOINED} 'u:1'>]><include xmlns='&{JOINED};'/>",
    ),
    "default": declared(
        "cp1258", f"<!DOCTYPE a [<!ATTLIST é xmlns CDATA '{XINCLUDE}'>]><{JOINED}><include/></{JOINED}>"
    ),
    "parameter": declared(
        "cp1258",
        f"<!DOCTYPE a [<!ENTITY % é '<!ENTITY x SYSTEM \"c\">'><!ENTITY % {JOINED} ''>%{JOINED};]><a/>",
    ),
    "bracket": declared("euc_cn", "<a><![CDATA[乚]><b/><![CDATA[]]></a>", "gbk"),
    "shifted": declared("euc_cn", "<a><![CDATA[伆癩]><b/><![CDATA[]]></a>", "gbk"),
    "merged": b"\xef\xbb\xbf"
    + declared(
        "cp-874",
        f"<a xmlns:衠\u06e1='u:1'><b xmlns:\u06e1蠡='{XINCLUDE}'>"
        "<衠\u06e1:include href='c' parse='text'/></b></a>",
        "utf-8",
    ),
    "spelled": declared("Shift_JIS", spelled_twice("～", "&#x301C;"), "cp932"),
    "spelled-marked": b"\xef\xbb\xbf" + declared("cp1251", spelled_twice("и", "&#x420;&#x451;"), "utf-8"),
    "spelled-parameter": declared(
        "Shift_JIS",
        "<!DOCTYPE a [<!ENTITY % ～ '<!ENTITY x SYSTEM \"c\">'>"
        "<!ENTITY % p '<!ENTITY &#37; &#x301C; \"\">&#37;&#x301C;;'>%p;<!ENTITY x ''>]><a>&x;</a>",
        "cp932",
    ),
    "narrowed": declared("utf_8", "<a/>", "utf-16"),
    "swapped": declared("UCS-2", "<a>\u3c00\u6200\u2f00\u3e00</a>", "utf-16be"),
}
DECODED_ALIKE = {
    "names": declared("Shift_JIS", "<!DOCTYPE 表 [<!ENTITY % 名 ''>%名;]><表:include xmlns:表='u:1'/>"),
    "include": declared("cp1258", "<é><include>é</include></é>"),
    "bracket": declared("gb2312", "<a>[首页]><![CDATA[乚]]></a>", "gbk"),
    "big5": declared("Big5", "<a>[包]></a>"),
    "percent": declared("IBM864", "<a>5%</a>", "ascii"),
    "parameter": declared("cp1255", "<!DOCTYPE a [<!ENTITY % p ''>%p;]><a/>"),
    "reference": declared("latin1", "<!DOCTYPE a [<!ENTITY é '&#233;'>]><include>&é;</include>"),
    "unicode": declared("utf-8", spelled_twice("～", "&#x301C;")),
    "relabelled": declared("utf-8", "<a>\u3e00</a>", "utf-16"),
    "ucs2": declared("UCS-2", "<a>表</a>", "utf-16be"),
}


@pytest.mark.parametrize("case", DECODED_OTHERWISE)
def test_markup_that_depends_on_the_decoder_is_doubted(gb, case):
    assert is_doubted(gb, "a.xml", DECODED_OTHERWISE[case])


@pytest.mark.parametrize("start", ["", "<!ELEMENT b (%b)>"], ids=["first", "after-fault"])
def test_a_parameter_entity_is_doubted_where_its_sign_is_a_letter(gb, start):
    dtd = declared("IBM864", start + "<!ENTITY % SYSTEM 'c'>", "ascii")
    assert is_doubted(
        gb, "a.zip", zipped({"a.dtd": dtd, "a.xml": "<!DOCTYPE a SYSTEM 'a.dtd'><a>&\u066a;</a>"})
    )


def test_a_module_is_searched_for_such_markup_beyond_its_first_fault(gb):
    module = declared("UCS-2", f"<!ELEMENT a %b;><!--{' ' * 20000}\u3e00-->", "utf-16be")
    assert is_doubted(gb, "a.zip", zipped({"a.mod": module}))


@pytest.mark.parametrize("case", DECODED_ALIKE)
def test_markup_that_decoders_agree_on_is_complete(gb, case):
    report = gb.scan(gb.file("a.xml", DECODED_ALIKE[case]))
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_an_external_dtd_is_a_note_and_excuses_its_entities(gb):
    report = gb.scan(gb.file("a.xml", "<!DOCTYPE a SYSTEM 'canary.dtd'><a>&nbsp;<include href='b'/></a>"))
    assert (report["verdict"], finding_codes(report)) == ("accepted", ["note.xml_reference"])


LEVELS = "<!ENTITY e0 ''>" + "".join(f"<!ENTITY e{i} '{f'&e{i - 1};' * 10}'>" for i in range(1, 12))


@pytest.mark.parametrize(
    "text",
    [
        f"<!DOCTYPE a [{LEVELS}]><a>&e11;</a>",
        f"<!DOCTYPE a [{LEVELS}]><a b='&e11;'/>",
        f"<!DOCTYPE a [<!ENTITY e '{'x' * 50_000}'>]><a>{'&e;' * 50_000}</a>",
        "<!DOCTYPE a [<!ENTITY e '&e;&e;'>]><a>&e;</a>",
    ],
    ids=["content", "attribute", "wide", "loop"],
)
def test_entities_cannot_grow_without_bound(gb, text):
    assert code(gb, text) == "limit.aliases"


@pytest.mark.parametrize(("defaults", "expected"), [(1025, "limit.markup"), (200, "limit.aliases")])
def test_default_attributes_cannot_multiply_without_bound(gb, defaults, expected):
    declared = "".join(f" a{i} (x|y) 'x'" for i in range(defaults))
    assert code(gb, f"<!DOCTYPE a [<!ATTLIST b{declared}>]><a>{'<b/>' * 9000}</a>") == expected


def test_depth_is_limited_at_its_edge(gb):
    limit = ("--limit", "max_depth=1000")
    assert summary(gb, "<a>" * 1000 + "</a>" * 1000, *limit) == ("a", 1000)
    assert code(gb, "<a>" * 1001 + "</a>" * 1001, *limit) == "limit.depth"


def test_a_large_attribute_is_ordinary(gb):
    assert summary(gb, f"<svg><image href='{'A' * 11_000_000}'/></svg>") == ("svg", 2)


def test_xml_larger_than_memory_streams(gb):
    path = gb.file("a.xml.gz", gzip.compress(b"<a>" + (b"<b>" + b"x" * 993 + b"</b>") * 60_000 + b"</a>", 1))
    assert gb.result(path, "--limit", "max_memory_bytes=32M")["elements"] == 60_001


def test_html_is_not_held_to_the_rules_of_xml(gb):
    assert gb.scan(gb.file("page", '<html xmlns="http://www.w3.org/1999/xhtml"><br>\n'))["format"] == "text"


def test_a_compressed_drawing_is_opened_as_a_member(gb):
    drawing = gzip.compress((SVG % "<script/>").encode())
    assert "note.xml_script" in finding_codes(gb.scan(gb.file("a.zip", zipped({"a.svgz": drawing}))))


SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink">%s</svg>'
REFERENCE, SCRIPT = ("note.xml_reference", "canary.txt"), ("note.xml_script", None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SVG % '<use href="#a"/><image x:href="data:,"/><a href="canary.txt"/>', []),
        (SVG % '<image x:href="canary.txt"/>', [REFERENCE]),
        ('<svg><image href="canary.txt"/></svg>', [REFERENCE]),
        (SVG % '<script>1</script><g onload="1"/>', [SCRIPT]),
        (SVG % '<g onload="1"/>', [SCRIPT]),
        (SVG % '<a href=" Java&#9;Script:1"/>', [SCRIPT]),
        ('<iframe xmlns="http://www.w3.org/1999/xhtml" src="canary.txt"/>', [REFERENCE]),
        ('<import xmlns="http://www.w3.org/1999/XSL/Transform" href="canary.txt"/>', [REFERENCE, SCRIPT]),
        ('<include xmlns="http://www.w3.org/2001/XMLSchema" schemaLocation="canary.txt"/>', [REFERENCE]),
        ('<script href="canary.txt" once="1"/>', []),
    ],
)
def test_what_a_vocabulary_opens_or_runs_is_noted(gb, text, expected):
    report = gb.scan(gb.file("a.xml", text))
    assert [(found["code"], found.get("target")) for found in report["findings"]] == expected


@pytest.mark.parametrize("root", ["MPD", "VRTDataset"])
def test_a_list_of_files_that_a_reader_knows_by_its_root_is_noted(gb, root):
    report = gb.scan(gb.file("a.dat", f"<{root}><Source>canary.txt</Source></{root}>"))
    assert (report["format"], finding_codes(report)) == ("xml", ["note.xml_reference"])


@pytest.mark.parametrize(
    ("actual", "declared", "expected"),
    [
        ("utf-8", "Shift_JIS", "malformed.encoding"),
        ("utf-16-le", "ISO-8859-1", "malformed.encoding"),
        ("utf-16-le", "UTF-16BE", "malformed.encoding"),
        ("utf-16-le", "UTF-7", "unsupported.encoding"),
        ("utf-8", "ISO-8859-1", None),
        ("utf-8", "UTF-16", None),
        ("utf-16-le", "UTF-8", None),
        ("utf-16-be", "UTF-16", None),
    ],
)
def test_a_declaration_may_not_change_the_markup_after_a_mark(gb, actual, declared, expected):
    content = f"\ufeff<?xml version='1.0' encoding='{declared}'?><a/>".encode(actual)
    if expected:
        assert code(gb, content) == expected
    else:
        assert summary(gb, content) == ("a", 1)


@pytest.mark.parametrize("start", ["%x;", " %x;"], ids=["first", "spaced"])
def test_a_dtd_that_starts_with_a_parameter_entity(gb, start):
    outside = gb.file("a.dtd", start + '<!ENTITY e SYSTEM "canary.txt">')
    assert gb.rejection(outside)["code"] == "external_ref.xml_entity"
    assert gb.scan(gb.file("b.dtd", start + '<!ENTITY e "text">'))["verdict"] == "accepted"
    assert gb.scan(gb.file("a.mod", "% a comment\nvar x;\n"))["format"] == "text"


def with_dtd(target, subset="", body="&e;"):
    return f'<!DOCTYPE a SYSTEM "{target}" [{subset}]><a>{body}</a>'


OUTSIDE = '<!ENTITY e SYSTEM "../canary.txt">'
SWITCHED = f'<!ENTITY % on "IGNORE"><![%on;[{OUTSIDE}]]>'
SWITCH = '<!ENTITY % on "INCLUDE">'
INCLUSION = f'<i:include xmlns:i="{XINCLUDE}" href="../canary.txt"/>'
TIED = {
    "section": {"a.xml": with_dtd("b.dtd", SWITCH), "b.dtd": SWITCHED},
    "module": {"b.dtd": SWITCH + '<!ENTITY % m SYSTEM "c.ent">%m;', "c.ent": SWITCHED},
    "default": {
        "a.xml": with_dtd("b.dtd", body='<include href="../canary.txt"/>'),
        "b.dtd": f'<!ATTLIST include xmlns CDATA "{XINCLUDE}">',
    },
    "entity": {"a.xml": with_dtd("b.dtd"), "b.dtd": f"<!ENTITY e '{INCLUSION}'>"},
    "own entity": {"a.xml": with_dtd("b.dtd", f"<!ENTITY f '{INCLUSION}'>"), "b.dtd": "<!ENTITY e '&f;'>"},
    "name": {"a.xml": with_dtd("b.txt"), "b.txt": "%x;" + OUTSIDE},
    "query": {"a.xml": with_dtd("b.txt?.dtd"), "b.txt": "%x;" + OUTSIDE},
    "catalog": {"a.xml": '<?oasis-xml-catalog catalog="c.xml"?>' + with_dtd("urn:b.dtd")},
}
UNTIED = {
    "beside": {"a.xml": with_dtd("../b.dtd", '<!ENTITY f "<b/>">'), "b.dtd": SWITCH + '<!ENTITY e "text">'},
    "remote": {"a.xml": with_dtd("https://example.org/b", SWITCH, "<include/>")},
    "no dtd": {"a.xml": f"<!DOCTYPE a [{SWITCH}]><a><include/></a>"},
}


@pytest.mark.parametrize("case", TIED | UNTIED)
def test_xml_whose_meaning_depends_on_a_file_beside_it(gb, case):
    assert is_doubted(gb, "a.zip", zipped((TIED | UNTIED)[case])) == (case in TIED)


@pytest.mark.parametrize("padding", [0, 70_000])
def test_a_default_namespace_is_found_under_any_name(gb, padding):
    spelled = XINCLUDE.replace("X", "&#88;")
    subset = f"<!--{' ' * padding}--><!ATTLIST include xmlns CDATA '{spelled}' href CDATA 'canary.txt'>"
    rejection = gb.rejection(gb.file("a.dat", f"<!DOCTYPE a [{subset}]><a><include/></a>"))
    assert (rejection["code"], rejection["target"]) == ("external_ref.xinclude", "canary.txt")
