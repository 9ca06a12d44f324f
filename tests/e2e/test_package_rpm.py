"""rpm installs what its header describes, so the header must say the same as the payload."""

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import cpio_entry
from support.archives import is_doubted, outcome

NAME, HEADER = "ambiguous.member_name", "ambiguous.member_header"
FILE, FOLDER = 0o100644, 0o40755


def one_file(folder, name, changes=None, mode=FILE):
    """`changes` replaces or drops tags."""
    data = b"tides" if mode == FILE else b""
    tags = {1028: [len(data)], 1030: [mode], 1116: [0], 1117: [name], 1118: [folder], **(changes or {})}
    path = ("." if folder.startswith("/") else "") + folder + name
    return package.rpm(cpio_entry(path, data, mode), tags=[item for item in tags.items() if item[1]])


CASES = {
    "plain": (one_file("/opt/", "a"), set()),
    "the root": (one_file("/", "", mode=FOLDER), set()),
    "folder without its slash": (one_file("/et", "c"), NAME),
    "relative folder": (one_file("opt/", "a"), NAME),
    "absolute name": (one_file("/opt/", "/a"), NAME),
    "names beside whole paths": (one_file("/opt/", "a", {1027: ["/opt/a"], 1118: None}), NAME),
    "whole paths": (one_file("/opt/", "a", {1027: ["/opt/a"], 1116: None, 1117: None, 1118: None}), set()),
    "source": (one_file("", "a", {1106: [1]}), set()),
    "source in a folder": (one_file("/opt/", "a", {1106: [1]}), NAME),
    "source with a path for a name": (one_file("", "a/b", {1106: [1]}), NAME),
    "source with a command in a name": (one_file("", "%(true).spec", {1106: [1]}), NAME),
    "source with a macro in a name": (one_file("", "a%20%_prefix", {1106: [1]}), NAME),
    "unmarked source with a macro": (one_file("", "%{name}.spec"), NAME),
    "source with an escape in a name": (one_file("", "a%2Bb.tar", {1106: [1]}), set()),
    "binary with a percent sign": (one_file("/opt/", "%{a}", {1044: "a.src.rpm"}), set()),
    "long sizes": (one_file("/opt/", "a", {1028: None, 5008: [5]}), set()),
    "two lists of sizes": (one_file("/opt/", "a", {1028: [0], 5008: [5]}), HEADER),
    "setuid in the header": (one_file("/opt/", "a", {1030: [0o104755]}), {"note.special_member"}),
    "setgid in the header": (one_file("/opt/", "a", {1030: [0o102755]}), {"note.special_member"}),
    "setgid on a folder": (one_file("/opt/", "a", {1030: [0o42755]}, FOLDER), set()),
    "flags as text": (one_file("/opt/", "a", {1037: ["a"]}), HEADER),
    "one text for the targets": (one_file("/opt/", "a", {1036: "a"}), HEADER),
}


@pytest.mark.parametrize("case", CASES)
def test_header_and_payload(gb, case):
    content, expected = CASES[case]
    assert outcome(gb, "a.rpm", content) == expected


@pytest.mark.parametrize("tag", [1024, 1086])
def test_scriptlet_that_is_no_text(gb, tag):
    report = gb.scan(gb.file("a.rpm", package.rpm(tags=[(tag, [1])])))
    assert [hook["kind"] for hook in report["result"]["package"]["hooks"]] == ["unknown"]


@pytest.mark.parametrize("tag", [1000, 1001, 1002])
def test_source_package_may_have_no_macro_in_its_identity(gb, tag):
    tags = {1000: "demo", 1001: "1.0", 1002: "1", 1106: [1], tag: "%(true)"}
    content = make.rpm(list(tags.items()), make.gz(make.cpio()))
    assert outcome(gb, "a.rpm", content) == "ambiguous.manifest"


@pytest.mark.parametrize(
    ("folder", "kinds"),
    [("/var/lib/rpm/", ["unknown"]), ("/var/lib/rpm-state/", [])],
    ids=["database", "beside"],
)
def test_file_in_the_database_is_a_hook(gb, folder, kinds):
    hooks = gb.result(gb.file("a.rpm", one_file(folder, "rpmdb.sqlite")))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == kinds


def with_compressor(name, payload):
    return make.rpm([(1000, "demo"), (1001, "1.0"), (1002, "1"), (1125, name)], payload)


PLAIN = make.cpio(cpio_entry("./a", b"tides"))
USUAL = with_compressor("gzip", make.gz(PLAIN))
DISC = (bytes(32768 - PLAIN.index(b"tides")) + b"\1CD001\1".ljust(2048, b"\0") + b"\xffCD001\1").ljust(
    40000, b"\0"
)
PAYLOADS = {
    "gzip": (USUAL, False),
    "plain": (with_compressor("none", PLAIN), False),
    "other-codec": (with_compressor("xz", make.gz(PLAIN)), True),
    "suffix": (with_compressor("iso", PLAIN), True),
    "no-signature": (USUAL[:79] + b"\0" + USUAL[80:], True),
    "disc": (with_compressor("none", make.cpio(cpio_entry("./a", DISC))), True),
}


@pytest.mark.parametrize("case", PAYLOADS)
def test_a_payload_that_7_zip_opens_as_something_else(gb, case):
    content, doubted = PAYLOADS[case]
    assert is_doubted(gb, "a.rpm", content) == doubted


def with_gzip_name(name):
    packed = make.gz(PLAIN)
    return with_compressor("gzip", packed[:3] + b"\x08" + packed[4:10] + name + b"\0" + packed[10:])


def with_format(name):
    return make.rpm([(1000, "demo"), (1001, "1.0"), (1002, "1"), (1124, name)], make.gz(PLAIN))


def with_signed_sizes(*changes):
    signed = USUAL[USUAL.index(b"\x8e\xad\xe8\1", 100) :]
    signature = make.rpm_header([(1000, [len(signed) + change]) for change in changes])
    return USUAL[:96] + make.padded(signature, 8) + signed


WRITTEN = {
    "gzip-name": (with_gzip_name(b"a.pth"), True),
    "usual-name": (with_gzip_name(b"a.cpio"), False),
    "format": (with_format("pth"), True),
    "usual-format": (with_format("cpio"), False),
    "size": (with_signed_sizes(-20), True),
    "second-size": (with_signed_sizes(0, -20), True),
    "usual-size": (with_signed_sizes(0), False),
}


@pytest.mark.parametrize("case", WRITTEN)
def test_a_payload_that_7_zip_renames_or_cuts(gb, case):
    content, doubted = WRITTEN[case]
    assert is_doubted(gb, "a.rpm", content) == doubted
