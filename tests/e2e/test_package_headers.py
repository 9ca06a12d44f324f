"""Headers that an installer reads otherwise than other readers do. Each case has one odd thing."""

import gzip
import lzma
import stat

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import ZipEntry, symlink, tar_entry
from differential.tars import Header, Zeros, pack, pax, record
from support.archives import outcome

HEADER, HIDDEN, NAME = "ambiguous.member_header", "ambiguous.hidden_member", "ambiguous.member_name"
SECOND = "ambiguous.second_archive"
NOTED = {"note.archive_layout"}
BAIT = Header(b"package/b", b"1")
ACCENT = {265: b"\xe9"}
RENAME = pax(record(b"path", b"package/c"))


def file(data=b"1", **fields):
    return Header(b"package/a", data, **fields)


def idle(kind, size):
    target = b"first" if kind == b"1" else b""
    return Header(b"package/d" + kind, kind=kind, target=target, patches={124: make.octal(size, 12)})


def sparse(name, stored, **more):
    numbers = {"major": b"1", "minor": b"0", "name": name, "realsize": b"9", **more}
    records = [record(b"GNU.sparse." + key.encode(), value) for key, value in numbers.items() if value]
    return [pax(*records), Header(stored, make.padded(b"1\n8\n1\n", 512) + b"1")]


def comment_with_bait(kind):
    return Header(b"p", b"1025 comment=".ljust(512, b"a") + Header(b"package/b").pack() + b"\n", kind)


# The headers, and the outcome for a plain archive and for an npm package.
TARS = {
    "long checksum": ([file(checksum="long")], set(), set()),
    "signed checksum": ([file(checksum="signed", patches=ACCENT)], NOTED, HEADER),
    "unterminated checksum": ([file(checksum="unterminated")], NOTED, HEADER),
    "signed checksum over a header": ([file(BAIT.pack(), checksum="signed", patches=ACCENT)], HIDDEN, HIDDEN),
    "signed checksum after a rename": ([RENAME, file(checksum="signed", patches=ACCENT)], HEADER, HEADER),
    "lax checksum after the end": ([Zeros(b""), file(checksum="plus")], HIDDEN, HIDDEN),
    "idle size over a header": (
        [idle(b"5", 512), file(BAIT.pack())],
        HIDDEN,
        HIDDEN,
    ),
    "signed checksum over a header, within an idle size": (
        [idle(b"5", 4096), file(BAIT.pack(), checksum="signed", patches=ACCENT)],
        HIDDEN,
        HIDDEN,
    ),
    "idle size of a link, within that of a folder": (
        [idle(b"5", 4096), idle(b"1", 512), file(BAIT.pack())],
        HIDDEN,
        HIDDEN,
    ),
    "header in a comment": ([comment_with_bait(b"x"), file()], set(), set()),
    "idle size into a comment": ([idle(b"1", 1024), comment_with_bait(b"x"), file()], HIDDEN, HIDDEN),
    "idle size into a last comment": ([idle(b"5", 1024), comment_with_bait(b"g")], HIDDEN, HIDDEN),
    "idle size over a plain comment": (
        [idle(b"5", 1024), pax(record(b"comment", b"a")), file()],
        NOTED,
        NOTED,
    ),
    "large owner": ([file(patches={108: b"\x80\0\0\0\x40\0\0\0"})], set(), set()),
    "owner of minus one": ([file(patches={108: b"\xff" * 8})], set(), set()),
    "owner that is NaN": ([file(patches={108: b"000NaN \0"})], NOTED, NOTED),
    "owner in no base": ([file(patches={108: b"\x81"})], HEADER, HEADER),
    "time beyond JavaScript": ([file(patches={136: b"\x80" + b"\x7f" * 11})], HEADER, HEADER),
    "mode that stops Python": ([file(patches={100: b"9"})], HEADER, HEADER),
    "time of star in no base": ([file(patches={476: b"\x81"})], HEADER, HEADER),
    "size after a NUL": (
        [file(b"", patches={124: b"\x000000001000\0"})],
        "malformed.archive",
        "malformed.archive",
    ),
    "size after two NULs": (
        [file(b"", patches={124: b"\0\x00000001000\0"})],
        "malformed.archive",
        "malformed.archive",
    ),
    "size after a space and a NUL": (
        [file(b"", patches={124: b" \x00000001000\0"})],
        "malformed.archive",
        "malformed.archive",
    ),
    "contiguous file": ([file(kind=b"7")], set(), HEADER),
    "type N": ([file(kind=b"N")], HEADER, HEADER),
    "label amid the members": ([file(b"", kind=b"V"), BAIT], HEADER, HEADER),
    "link name on a file": ([file(target=b"x")], HEADER, HEADER),
    "link name in PAX": ([pax(record(b"linkpath", b"x")), file()], HEADER, HEADER),
    "renamed link with no target": ([RENAME, file(b"", kind=b"2")], HEADER, HEADER),
    "junk after a name": ([Header(b"package/a\0junk", b"1")], set(), set()),
    "new line after a name": ([Header(b"package/a\0\n/b", b"1")], HEADER, HEADER),
    "rename": ([RENAME, file()], set(), set()),
    "rename with a line break": ([pax(record(b"path", b"package/a\nb")), file()], HEADER, HEADER),
    "rename after an empty line": (
        [pax(record(b"comment", b"a\n\nb"), record(b"path", b"package/c")), file()],
        set(),
        HEADER,
    ),
    "rename before an empty line": (
        [pax(record(b"path", b"package/c"), record(b"comment", b"a\n")), file()],
        set(),
        set(),
    ),
    "rename in an old header": (
        [Header(b"package/p", b"package/c\0", b"L", patches={257: bytes(8)}), file()],
        set(),
        HEADER,
    ),
    "rename by old Java tools": (
        [Header(b"././@LongLink", b"package/c\0", b"L", patches={263: bytes(2)}), file()],
        set(),
        set(),
    ),
    "the same after another rename": (
        [RENAME, Header(b"././@LongLink", b"package/c\0", b"L", patches={263: bytes(2)}), file()],
        set(),
        HEADER,
    ),
    "rename after a zero": ([pax(record(b"path", b"package/c", lead=b"0")), file()], HEADER, HEADER),
    "rename after two spaces": ([pax(record(b"path", b"package/c", space=b"  ")), file()], HEADER, HEADER),
    "rename in a comment": (
        [pax(record(b"comment", b"\n" + record(b"path", b"c", space=b"x"))), file()],
        HEADER,
        HEADER,
    ),
    "rename in a huge header": (
        [pax(record(b"path", b"package/c"), record(b"comment", bytes(1 << 20))), file()],
        HEADER,
        HEADER,
    ),
    "rename of a folder to a file": ([RENAME, Header(b"package/a/", b"1", b"\0")], HEADER, HEADER),
    "rename with an accent": (
        [pax(record(b"path", "package/\u00e9".encode())), Header(b"package/?")],
        set(),
        set(),
    ),
    "the same over a manifest": (
        [pax(record(b"path", "package/\u00e9".encode())), Header(b"package/binding.gyp")],
        NAME,
        NAME,
    ),
    "vendor's key": ([pax(record(b"SCHILY.xattr.user.a", b"1")), file()], set(), set()),
    "key of no vendor": ([pax(record(b"type", b"Directory")), file()], NOTED, HEADER),
    "sparse file": (sparse(b"package/a", b"package/GNUSparseFile.0/a"), {"note.sparse_member"}, HEADER),
    "sparse name": (sparse(b"package/a", b"package/b"), HEADER, HEADER),
    "sparse file of no version": (sparse(b"package/a", b"GNUSparseFile.0/a", minor=None), HEADER, HEADER),
    "two times": ([file(patches={257: make.GNU, 345: b"14524770400\0" * 2})], set(), set()),
    "a time and no time": (
        [file(patches={257: make.GNU, 345: b"14524770400\0x"})],
        {"note.member_name"},
        NAME,
    ),
    "times that climb": (
        [file(patches={257: make.GNU, 345: b"14524770400/../../.."})],
        "unsafe_path.escape",
        "unsafe_path.escape",
    ),
    "prefix that Go cuts short": (
        [Header(b"a", b"1", patches={345: b"package/".ljust(140, b"p"), 508: b"tar"})],
        {"note.member_name"},
        NAME,
    ),
    "backslash in the dropped folder": ([Header(b"package\\x/a")], set(), NAME),
    "a parent part": ([Header(b"package/x/../a")], {"note.member_name"}, NAME),
}


@pytest.mark.parametrize("case", TARS)
def test_tar_headers(gb, case):
    headers, plain, npm = TARS[case]
    assert outcome(gb, "a.tar", pack([Header(b"first"), *headers])) == plain
    assert outcome(gb, "a.tgz", package.npm(pack(headers)), "--ecosystem", "npm") == npm


@pytest.mark.parametrize(("key", "value"), [(b"SCHILY.realsize", b"512"), (b"SUN.holesdata", b" 0 1 9")])
def test_holes_that_only_bsdtar_makes_are_not_vouched_for(gb, key, value):
    content = pack([pax(record(key, value)), file()])
    report = gb.scan(gb.file("a.tar", content))
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert outcome(gb, "a.tgz", package.npm(content), "--ecosystem", "npm") == HEADER


LINK_FIELD = make.extra_field(0x756E, bytes(4) + (stat.S_IFLNK | 0o777).to_bytes(2, "little") + bytes(8))
METADATA = ZipEntry("demo-1.0.dist-info/METADATA", package.METADATA)
PACKAGES = {
    "npm: compressed twice": (make.gz(package.npm()), SECOND),
    "npm: compressed with xz": (lzma.compress(gzip.decompress(package.npm()), preset=0), SECOND),
    "apk: a header after one end block": (
        make.gz(tar_entry(".PKGINFO")) + make.gz(bytes(512) + make.flipped(tar_entry("a"), 152)),
        HEADER,
    ),
    "gem: the mark of the oldest format": (tar_entry("MD5SUM =") + package.gem(), SECOND),
    "gem: an extension header": (package.gem(make.pax(("path", "a")), tar_entry("b")), HEADER),
    "gem: a space after a name": (package.gem()[:-1024] + make.tar(tar_entry("metadata.gz ")), HEADER),
    "sdist: an owner that is NaN": (
        package.sdist({}, Header(b"demo-1.0/a", patches={108: b"NaN"}).pack()),
        HEADER,
    ),
    "sdist: a link and a parent part": (
        package.sdist({}, symlink("demo-1.0/d", "e/f"), tar_entry("demo-1.0/d/../a")),
        NAME,
    ),
    "npm: a file behind a link": (package.npm(symlink("package/d", "e"), tar_entry("package/d/a")), NAME),
    "npm: two spellings on Windows": (
        package.npm(tar_entry("package/a/b", b"1"), tar_entry("package/a\\b", b"2")),
        "ambiguous.duplicate_member",
    ),
    "conda: a sparse file": (
        package.old_conda(make.pax_sparse("a", 9, [(8, b"1")], "1.0")),
        {"note.sparse_member"},
    ),
    "wheel: a backslash": (package.wheel({}, ZipEntry("a\\b.pth", b"import a", host=0)), NAME),
    "wheel: a parent part": (package.wheel({"a.data/../b/purelib/a.pth": b"import a"}), NAME),
    "wheel: a folder by its mode": (package.wheel({}, ZipEntry("a", mode=stat.S_IFDIR)), HEADER),
    "wheel: patched data": (package.wheel({}, ZipEntry("a", flags=0x20)), HEADER),
    "wheel: bytes between records": (
        make.zip_around(METADATA.local() + b"gap", METADATA.central(0)),
        "ambiguous.extra_bytes",
    ),
    "jar: a link from BeOS": (package.jar(ZipEntry("a", b"/b", mode=stat.S_IFLNK, host=16)), HEADER),
    "jar: a link by a field": (package.jar(ZipEntry("a", b"/b", mode=0, extra=LINK_FIELD)), HEADER),
}


@pytest.mark.parametrize("case", PACKAGES)
def test_forms_of_an_ecosystem(gb, case):
    content, expected = PACKAGES[case]
    assert outcome(gb, "download", content, "--ecosystem", case.partition(":")[0]) == expected


@pytest.mark.parametrize("outer", [bytes, make.gz])
def test_tar_amid_a_compression_that_npm_does_not_know(gb, outer):
    packed = lzma.compress(gzip.decompress(package.npm()), preset=0)
    hidden = packed.ljust(512, b"\1") + make.tar_of({"package/package.json": b"{}"})
    assert outcome(gb, "download", outer(packed)) == set()
    assert outcome(gb, "download", outer(hidden)) == SECOND


def stored_in_zstd(data):
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


STRAYS = {
    "gyp": (tar_entry("package/binding.gyp"), SECOND),
    "shell": (tar_entry("package/node_modules/.bin/sh"), SECOND),
    "other case": (tar_entry("package/PACKAGE.JSON"), SECOND),
    "folded letter": (tar_entry("package/pac\u212aage.json"), SECOND),
    "long name": (make.long_name("package/" + "./" * 600 + "binding.gyp") + tar_entry("a"), SECOND),
    "size of a later name": (make.pax(("size", "0")) + tar_entry("a"), SECOND),
    "plain file": (tar_entry("package/model.bin"), set()),
    "word in the content": (tar_entry("package/a", b"a" * 99 + b" binding.gyp"), set()),
}


@pytest.mark.parametrize("case", STRAYS)
def test_hook_amid_a_compression_needs_no_manifest(gb, case):
    stray, expected = STRAYS[case]
    filler = b"\1" * (512 - len(stored_in_zstd(b"")))
    assert outcome(gb, "download", stored_in_zstd(make.tar_of({"a": filler + stray}))) == expected


@pytest.mark.parametrize("case", ["gyp", "plain file"])
def test_hook_amid_what_npm_finds_beneath_zstd(gb, case):
    stray, expected = STRAYS[case]
    filler = b"\1" * (512 - len(stored_in_zstd(b"")))
    inner = stored_in_zstd(make.tar_of({"a": filler + stray}))
    assert outcome(gb, "download", stored_in_zstd(inner)) == expected


PLACES = {
    "alone": (bytes, []),
    "beneath gzip": (make.gz, []),
    "member": (lambda data: make.tar_of({"b.tgz": data}), ["b.tgz"]),
    "streamed member": (lambda data: make.gz(make.tar_of({"b.tgz": data})), ["b.tgz"]),
}


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("place", PLACES)
def test_file_that_npm_finds_amid_a_compression_is_unread(gb, place, shift):
    wrap, member = PLACES[place]
    filler = b"\1" * (512 - len(stored_in_zstd(b"")) + shift)
    content = stored_in_zstd(make.tar_of({"a": filler + tar_entry("package/index.js", b"1")}))
    report = gb.scan(gb.file("download", wrap(content)))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    assert (member in [file["member"] for file in report["unread"]["first"]]) == (shift == 0)


@pytest.mark.parametrize(("first", "expected"), [(b"", NOTED), (make.pax(("mtime", "1")), HEADER)])
def test_a_size_on_a_hard_link_is_content_after_a_pax_header(gb, first, expected):
    link = tar_entry("b", kind="1", target="a", size=512)
    assert outcome(gb, "a.tar", make.tar(first + tar_entry("a", b"1"), link, tar_entry("c"))) == expected


@pytest.mark.parametrize("patch", [{263: b"xx"}, {262: b"x"}, {108: b"0000NaN\0"}, {108: b"0001\0xx\0"}])
def test_a_size_on_a_hard_link_is_content_in_a_header_that_libarchive_doubts(gb, patch):
    link = Header(b"b", kind=b"1", target=b"a", patches={124: b"00000000001\0", **patch})
    assert outcome(gb, "a.tar", pack([Header(b"a", b"1"), link])) == HEADER


@pytest.mark.parametrize(
    ("stub", "expected"),
    [(ZipEntry("b", b"1").local(), HIDDEN), (b"PK\3\4" + bytes(40), {"note.extra_bytes"})],
)
def test_a_whole_record_in_the_stub_of_a_zip_is_a_hidden_member(gb, stub, expected):
    assert outcome(gb, "a.zip", b"#!/bin/sh\n" + stub + make.zipped(ZipEntry("a"))) == expected


def test_a_tar_amid_compression_is_found_whatever_is_expected(gb):
    packed = make.padded(lzma.compress(gzip.decompress(package.sdist())) + b"\1", 512)
    content = packed + make.tar_of({"package/package.json": b"{}"})
    assert outcome(gb, "a.tar.xz", content, "--ecosystem", "sdist") == SECOND


@pytest.mark.parametrize("name", ["demo.deb", "download"])
@pytest.mark.parametrize("kind", ["L", "K"])
@pytest.mark.parametrize("is_ended", [True, False])
def test_long_name_for_dpkg(gb, name, kind, is_ended):
    extension = tar_entry("././@LongLink", b"c\0" if is_ended else b"c", kind, magic=make.GNU)
    content = package.deb(tar_entry("b"), extension, symlink("a", "b"))
    assert (outcome(gb, name, content) == HEADER) != is_ended


SECOND_NAME = tar_entry("a", magic=make.GNU, prefix=b"b")
SYSTEM_PACKAGES = {
    "deb": (package.deb(tar_entry("a", kind="7")), HEADER),
    "oci": (package.image(make.tar(SECOND_NAME)), NAME),
}


@pytest.mark.parametrize("case", SYSTEM_PACKAGES)
def test_header_rules_hold_for_an_unexpected_package(gb, case):
    content, expected = SYSTEM_PACKAGES[case]
    assert outcome(gb, "download", content) == expected
