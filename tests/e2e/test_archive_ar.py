"""An ar that is accepted and complete holds nothing more for 7-Zip."""

import pytest
from support.archives import is_doubted


def member(name, content):
    header = b"%-16s%-12d%-6d%-6d%-8d%-10d`\n" % (name, 0, 0, 0, 100644, len(content))
    return header + content + b"\n" * (len(content) % 2)


def bsd_member(name, content):
    return member(b"#1/%d" % len(name), name + content)


FIRST = member(b"a.txt/", b"hi")
CASES = {
    "table-by-bsd-name": (
        bsd_member(b"//", b"b.yaml\n") + member(b"//", b"b.txt/\n\n") + member(b"/0", b"hi"),
        True,
    ),
    "open-table": (member(b"//", b"aa/\nb.txt`") + member(b"/4", b"hi"), True),
    "padded-table": (member(b"//", b"b.txt/\n`") + member(b"/0", b"hi"), False),
    "no-length": (FIRST + member(b"#1/", b"hi"), True),
    "too-long": (FIRST + bsd_member(b"b".ljust(4096, b"\0"), b"hi"), True),
    "long": (FIRST + bsd_member(b"b".ljust(4094, b"\0"), b"hi"), False),
    "header-in-padding": (bsd_member(b"abc", b"hi")[:-1] + member(b"b/", b""), True),
    "odd-name": (bsd_member(b"abc", b"hi") + FIRST, False),
}


@pytest.mark.parametrize("case", CASES)
def test_names_that_7_zip_reads_otherwise(gb, case):
    members, doubted = CASES[case]
    assert is_doubted(gb, "a.a", b"!<arch>\n" + members) == doubted
