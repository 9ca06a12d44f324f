"""A package may have only those extension headers that packers write, in their order."""

import itertools
import subprocess

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import symlink, tar_entry
from support.archives import is_doubted, outcome

HEADER, TRUNCATED = "ambiguous.member_header", "malformed.truncated"
COMMENT = make.pax_record("comment", "a")
EXTENSIONS = {
    "g": tar_entry("pax_global_header", COMMENT, "g"),
    "x": make.pax(("mtime", "1")),
    "L": make.long_name("b"),
    "K": make.long_name("a", "K"),
}
USUAL = {first + rest for first in ("", "g") for rest in ("", "x", "L", "K", "LK", "KL", "Lx", "Kx", "LKx")}
FILE = tar_entry("a", b"1")


def as_layer(gb, *entries):
    return outcome(gb, "layer", make.tar(*entries), "--ecosystem", "oci")


def is_accepted_in_order(gb, order):
    return as_layer(gb, FILE, *(EXTENSIONS[kind] for kind in order), symlink("b", "a")) == set()


def test_every_order(gb):
    orders = {"".join(kinds) for size in range(4) for kinds in itertools.product(EXTENSIONS, repeat=size)}
    orders |= {order + kind for order in USUAL for kind in EXTENSIONS}
    assert {order for order in orders if is_accepted_in_order(gb, order)} == USUAL


ODD_HEADERS = {
    "no records": tar_entry("PaxHeader", b"", "x"),
    "zeros after records": tar_entry("PaxHeader", COMMENT + b"\0", "x"),
    "records with no magic": tar_entry("./PaxHeader", COMMENT, "x", magic=bytes(8)),
    "text after a name": tar_entry("././@LongLink", b"a\0b\0", "L"),
    "empty target": tar_entry("././@LongLink", b"\0", "K"),
    "global whiteout": tar_entry("etc/.wh.a", COMMENT, "g"),
    "global prefix": tar_entry("pax_global_header", COMMENT, "g", prefix=b"etc"),
}


@pytest.mark.parametrize("case", ODD_HEADERS)
def test_odd_header(gb, case):
    assert outcome(gb, "a.tar", make.tar(ODD_HEADERS[case], FILE)) == set()
    assert as_layer(gb, ODD_HEADERS[case], FILE) == HEADER


@pytest.mark.parametrize("name", ["pax_global_header", "././@PaxHeader", "/tmp/GlobalHead.1", ".wh.a"])
@pytest.mark.parametrize("place", ["first", "last", "alone"])
def test_name_of_a_global_header(gb, name, place):
    header = tar_entry(name, COMMENT, "g")
    entries = {"first": [header, FILE], "last": [FILE, header], "alone": [header]}[place]
    assert as_layer(gb, *entries) == (HEADER if name == ".wh.a" else set())


@pytest.mark.parametrize("kind", "xLK")
def test_a_global_header_is_no_member(gb, kind):
    assert outcome(gb, "a.tar", make.tar(FILE, EXTENSIONS[kind], EXTENSIONS["g"])) == TRUNCATED


def test_a_gem_has_no_global_header_at_its_end(gb):
    assert outcome(gb, "a.gem", package.gem(FILE, EXTENSIONS["g"])) == HEADER


@pytest.mark.parametrize(
    "options",
    [["--format=gnu"], ["--format=posix"], ["--pax-option=comment=a"]],
    ids=["gnu", "pax", "global"],
)
def test_what_gnu_tar_writes(gb, tmp_path, options):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / ("a" * 120)).write_text("1")
    (tmp_path / "in" / ("b" * 120)).symlink_to("a" * 120)
    packed = subprocess.check_output(["tar", "-cC", tmp_path, *options, "in"])
    assert outcome(gb, "layer", packed, "--ecosystem", "oci") == set()


def long_link_of_bsdtar(root):
    target = "a" * 120
    fields = {"target": target[:100], "magic": make.GNU}
    long_target = tar_entry("././@LongLink", target.encode() + b"\0", "K", **fields)
    file = make.long_name(root + target) + tar_entry(root + "a", b"1")
    return file + long_target + tar_entry(root + "b", kind="2", **fields)


LONG_LINKS = {
    "deb": package.deb(long_link_of_bsdtar("./")),
    "conda": package.old_conda(long_link_of_bsdtar("")),
    "oci": make.tar(long_link_of_bsdtar("")),
    "sdist": package.sdist({}, long_link_of_bsdtar("demo-1.0/")),
    "npm": package.npm(long_link_of_bsdtar("package/")),
}


@pytest.mark.parametrize("ecosystem", LONG_LINKS)
def test_long_link_of_bsdtar(gb, ecosystem):
    expected = HEADER if ecosystem == "npm" else set()
    assert outcome(gb, "download", LONG_LINKS[ecosystem], "--ecosystem", ecosystem) == expected


def link_of_bsdtar(name, target, kind="2"):
    fields = {"target": target[:100], "magic": make.GNU}
    long_texts = [(text, flag) for text, flag in [(target, "K"), (name, "L")] if len(text) > 100]
    headers = [tar_entry("././@LongLink", text.encode() + b"\0", flag, **fields) for text, flag in long_texts]
    return b"".join(headers) + tar_entry(name[:100], kind=kind, **fields)


LONG = "n" * 120
LONG_FILE = make.long_name(LONG) + tar_entry(LONG[:100], b"1")
CUT_NAMES = {
    "short target": (link_of_bsdtar("m" * 120, "a"), False),
    "long target": (link_of_bsdtar("m" * 120, LONG), False),
    "hard link": (link_of_bsdtar("m" * 120, "a", "1"), False),
    "climbs": (link_of_bsdtar("d/" + "m" * 120, "../a"), False),
    "climbs from higher": (link_of_bsdtar("m" * 120 + "/b", "../a"), True),
    "replaces": (tar_entry("m" * 100) + link_of_bsdtar("m" * 120, "a"), True),
    "brings a reader": (link_of_bsdtar("m" * 95 + ".yaml.txt", "a"), True),
    "cut hard link": (link_of_bsdtar("b", LONG, "1"), True),
    "leaned on": (link_of_bsdtar("m" * 120, ".") + symlink("b", "d/../a"), True),
}


@pytest.mark.parametrize("case", CUT_NAMES)
def test_link_with_a_long_name_of_bsdtar(gb, case):
    entries, expected = CUT_NAMES[case]
    assert is_doubted(gb, "a.tar", make.tar(FILE, LONG_FILE, entries)) == expected
    assert not is_doubted(gb, "a.deb", package.deb(FILE, LONG_FILE, entries))


@pytest.mark.parametrize("member", [symlink("b", "a"), tar_entry(LONG[:100])], ids=["other name", "no link"])
def test_long_name_with_a_target_that_bsdtar_does_not_write(gb, member):
    long_name = tar_entry("././@LongLink", LONG.encode() + b"\0", "L", "a", magic=make.GNU)
    assert is_doubted(gb, "a.tar", make.tar(FILE, long_name, member))
