"""A zip that is accepted and complete holds nothing more for a reader that takes it another way."""

import struct
import zlib
from dataclasses import replace

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.command import code_of


def test_zip_links_that_lead_outside_for_some_reader(gb):
    link = make.zip_symlink
    unicode_path = struct.pack("<HHBI", 0x7075, 10, 1, zlib.crc32(b"l")) + b"a/b/l"
    renamed = replace(link("l", "../.."), extra=unicode_path)
    assert is_doubted(gb, "a.zip", make.two_faced(link("l", "../.."), renamed))
    assert is_doubted(gb, "a.zip", make.zipped(link("a\\k", "."), link("m", "a/k/../..")))
    assert is_doubted(gb, "a.zip", make.zipped(link("\1k", "."), link("m", "k/..")))
    assert is_doubted(gb, "a.zip", make.zipped(link("\1/m", "..")))


def test_a_zip_member_is_checked_without_its_version(gb):
    tagged = make.zip_of({"a.yaml;1": b"a: !!python/name:canary.x\n"})
    assert code_of(gb.scan(gb.file("a.zip", tagged))) == "code_exec.yaml_tag"
    twice = make.zip_of({"a": b"1", "a;": b"2"})
    assert code_of(gb.scan(gb.file("a.zip", twice))) == "ambiguous.duplicate_member"
    assert is_doubted(gb, "a.zip", make.zipped(make.zip_symlink("k;1", "."), make.zip_symlink("m", "k/..")))
    assert not is_doubted(gb, "a.zip", make.zip_of({"a;1": b"1", "a;2": b"2", "a;b": b"3"}))


HIDDEN = make.ZipEntry("canary", b"x").local()


@pytest.mark.parametrize(("start", "size"), [(b"", 0), (b"hi", 9)], ids=["first", "crc"])
def test_stored_data_that_a_streaming_reader_ends_early(gb, start, size):
    data = start + struct.pack("<4sIII", b"PK\7\10", zlib.crc32(start), size, size) + HIDDEN
    entry = make.ZipEntry("a", data, method=0, flags=8, descriptor="<4sIII")
    assert code_of(gb.scan(gb.file("a.zip", make.zipped(entry)))) == "ambiguous.hidden_member"


@pytest.mark.parametrize(
    ("method", "zip64", "descriptor", "expected"),
    [
        (0, False, "<III", True),
        (8, True, "<4sIII", True),
        (8, False, "<III", False),
        (0, True, "<4sIQQ", False),
    ],
)
def test_a_descriptor_that_a_streaming_reader_overruns(gb, method, zip64, descriptor, expected):
    first = make.ZipEntry("a", b"x", method=method, flags=8, descriptor=descriptor, zip64=zip64)
    content = make.zipped(first, make.ZipEntry("b", b"xx" + HIDDEN, method=0))
    assert is_doubted(gb, "a.zip", content) == expected


@pytest.mark.parametrize(
    ("name", "target", "doubted"),
    [
        ("a.yaml", "!!python/name:canary.x", True),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "canary">]><a>&e;</a>', True),
        ("a.pkl", "ccanary\nx\n.", True),
        ("a.yaml", "donn\u00e9es/[id] (2).yaml", False),
    ],
    ids=["yaml", "xml", "pickle", "path"],
)
def test_a_zip_link_that_is_written_as_a_file(gb, name, target, doubted):
    assert is_doubted(gb, "a.zip", make.zipped(make.zip_symlink(name, target))) == doubted


def test_a_local_header_that_starts_in_unused_data(gb):
    hidden = make.ZipEntry("canary", b"x").local()
    first = make.ZipEntry("a", b"hi", packed=zlib.compress(b"hi", wbits=-15) + hidden[:2])
    content = make.zip_around(first.local() + hidden[2:], first.central(0))
    assert gb.rejection(gb.file("a.zip", content))["code"] == "ambiguous.hidden_member"


def test_a_local_header_that_starts_in_a_descriptor(gb):
    hidden = make.ZipEntry("canary", b"x").local()
    size = int.from_bytes(hidden[:4], "little")
    first = make.ZipEntry("a", bytes(size), flags=8, descriptor="<4sIQQ")
    assert is_doubted(gb, "a.zip", make.zip_around(first.local() + hidden[8:], first.central(0)))


def zip_with_both_ends(entries, data=b""):
    """Its plain end record has the true numbers too, and its zip64 record holds `data`."""
    plain = make.zipped(*entries)
    wide = make.zipped(*entries, zip64=True)[-98:-22]
    record = wide[:4] + struct.pack("<Q", 44 + len(data)) + wide[12:56] + data
    return plain[:-22] + record + wide[56:] + plain[-22:]


def test_a_directory_in_the_data_of_a_zip64_end_record(gb):
    entries = [make.ZipEntry("a" * 40, b"x")]
    hidden = make.ZipEntry("b" * 20, b"x").central(0)
    content = zip_with_both_ends(entries, hidden)
    assert gb.rejection(gb.file("a.zip", content))["code"] == "ambiguous.second_archive"
    assert not is_doubted(gb, "a.zip", zip_with_both_ends(entries, bytes(len(hidden))))


def test_a_zip64_end_record_that_unzip_drops(gb):
    """The first central header is as long as the zip64 records, so the second seems to start a directory."""
    sound = zip_with_both_ends([make.ZipEntry("a" * 30, b"x"), make.ZipEntry("b", b"x")])
    assert not is_doubted(gb, "a.zip", sound)
    no_count_here = sound[:-14] + bytes(2) + sound[-12:]
    assert gb.rejection(gb.file("a.zip", no_count_here))["code"] == "ambiguous.second_archive"


@pytest.mark.parametrize(("name", "doubted"), [("k\1/t", True), ("q/t", False)], ids=["control", "plain"])
def test_a_respelled_folder_that_takes_the_place_of_a_link(gb, name, doubted):
    targets = {"a/b/s": "../..", "k": "d/e/f", "l": "k/../a/b/s/.."}
    links = (make.zip_symlink(*link) for link in targets.items())
    content = make.zipped(make.ZipEntry(name, b"x"), make.ZipEntry("d/e/f/x", b"x"), *links)
    assert is_doubted(gb, "a.zip", content) == doubted


@pytest.mark.parametrize(
    ("name", "target", "doubted"),
    [
        ("y\1", "y", True),
        ("y;1", "y", True),
        ("k/../y", "k/y", True),
        ("k/.", "k/_", True),
        ("z", "y", False),
    ],
    ids=["control", "version", "parent", "dot", "plain"],
)
def test_a_dangling_link_that_may_reach_a_respelled_member(gb, name, target, doubted):
    content = make.zipped(make.ZipEntry(name, b"x"), make.zip_symlink("c.yaml", target))
    assert is_doubted(gb, "a.zip", content) == doubted


def attributes_field(attributes, host=3):
    return make.extra_field(0x6C78, struct.pack("<BBBI", 5, 20, host, attributes))


FALSE_END = b"xxPK\7\10" + b"\1" * 12 + HIDDEN
STREAMED = make.ZipEntry("a", FALSE_END, method=0, flags=8, descriptor="<4sIII")
FOLDER = replace(STREAMED, name="a/", data=b"", method=93)
SKIPPABLE = b"P*M\x18" + struct.pack("<I", len(FALSE_END)) + FALSE_END


@pytest.mark.parametrize(
    ("entry", "doubted"),
    [
        (STREAMED, False),
        (replace(STREAMED, name="a\\"), True),
        (replace(STREAMED, mode=0o40755, extra=attributes_field(0o40755 << 16)), True),
        (replace(FOLDER, packed=make.zstd(b"")), False),
        (replace(FOLDER, packed=SKIPPABLE + make.zstd(b"")), True),
        (replace(FOLDER, packed=b"", descriptor="<III"), True),
    ],
    ids=["file", "backslash", "field", "folder", "frame", "unsigned"],
)
def test_data_that_a_streaming_reader_skips_to_a_signature(gb, entry, doubted):
    assert is_doubted(gb, "a.zip", make.zipped(entry)) == doubted


@pytest.mark.parametrize("mode", [0o40755, 0o60644, 0o104755], ids=["folder", "device", "setuid"])
def test_an_extra_field_that_gives_another_mode(gb, mode):
    plain = make.zip_symlink("k", "d")
    changed = replace(plain, extra=attributes_field(mode << 16))
    assert is_doubted(gb, "a.zip", make.two_faced(plain, changed))
    assert is_doubted(gb, "a.zip", make.two_faced(changed, plain))


def test_an_extra_field_that_repeats_the_mode(gb):
    entry = make.ZipEntry("a", b"x", mode=0o100755, extra=attributes_field(0o100755 << 16))
    assert not is_doubted(gb, "a.zip", make.zipped(entry))
    assert is_doubted(gb, "a.zip", make.zipped(replace(entry, extra=attributes_field(0o100755 << 16, 0))))


def test_a_local_size_that_a_streaming_reader_fills_up(gb):
    sound = make.zipped(make.ZipEntry("a", b"x", flags=8, descriptor="<4sIII"))
    assert not is_doubted(gb, "a.zip", sound)
    assert is_doubted(gb, "a.zip", sound[:22] + b"\xff" * 4 + sound[26:])


@pytest.mark.parametrize("shared", [b"P", b"PK"], ids=["one", "two"])
def test_data_that_takes_in_the_start_of_the_next_signature(gb, shared):
    first = make.ZipEntry("a", b"hi" + shared, method=0)
    second = make.ZipEntry("b", b"xx" + HIDDEN, method=0)
    start = first.local()[: -len(shared)]
    content = make.zip_around(start + second.local(), first.central(0), second.central(len(start)))
    assert is_doubted(gb, "a.zip", content)
    assert is_doubted(gb, "a.zip", make.zip_around(start, first.central(0)))


def test_a_local_packed_size_that_a_streaming_reader_skips(gb):
    sound = make.zipped(make.ZipEntry("a/", descriptor="<4sIII"))
    assert not is_doubted(gb, "a.zip", sound)
    assert is_doubted(gb, "a.zip", sound[:18] + b"\xff" * 4 + sound[22:])


@pytest.mark.parametrize(("method", "doubted"), [(0, False), (8, True)], ids=["stored", "deflated"])
def test_a_link_that_a_streaming_reader_skips_twice(gb, method, doubted):
    link = replace(make.zip_symlink("k", "d"), method=method, extra=make.LIBARCHIVE_LINK_FIELD)
    assert is_doubted(gb, "a.zip", make.zipped(link, make.ZipEntry("b", b"xx" + HIDDEN, method=0))) == doubted


@pytest.mark.parametrize(
    ("targets", "doubted"),
    [
        ({"k": "..x"}, True),
        ({"k": "d/e", "m": "k/../.."}, True),
        ({"c.yaml": "d/ab"}, True),
        ({"d/c.yaml": "ab"}, True),
        ({"k": "d/e", "c.yaml": "k/f"}, True),
        ({"k": "d/ab", "m": "k", "d/n": "../d/e"}, False),
        ({"c.yaml": "d/e/f"}, False),
    ],
    ids=["parent", "through", "file", "beside", "folder", "plain", "named"],
)
def test_a_compressed_link_that_bsdtar_may_cut_short(gb, targets, doubted):
    def zipped(method):
        links = (replace(make.zip_symlink(*link), method=method) for link in targets.items())
        return make.zip_of(dict.fromkeys(["d/a", "d/ab", "d/e/f"], b"a: 1\n"), *links)

    assert not is_doubted(gb, "a.zip", zipped(0))
    assert is_doubted(gb, "a.zip", zipped(8)) == doubted


def zip_on_disk(plain_disk, wide_disk=None):
    content = bytearray(make.zipped(make.ZipEntry("a", b"x"), zip64=wide_disk is not None))
    struct.pack_into("<H", content, len(content) - 18, plain_disk)
    if wide_disk is not None:
        struct.pack_into("<I", content, len(content) - 82, wide_disk)
    return bytes(content)


@pytest.mark.parametrize(
    ("name", "disks", "doubted"),
    [
        ("a.zip", (0xFFFF,), True),
        ("a.zip", (1, 0), True),
        ("a.zip", (0, 0xFFFF), True),
        ("a.z01", (0,), True),
        ("a.ZX01", (0,), True),
        ("a.zip", (0xFFFF, 0), False),
        ("a.zip", (0, 0), False),
    ],
    ids=["full", "plain", "wide", "z01", "zx01", "deferred", "usual"],
)
def test_a_zip_that_7_zip_takes_for_a_volume(gb, name, disks, doubted):
    assert is_doubted(gb, name, zip_on_disk(*disks)) == doubted


@pytest.mark.parametrize(
    ("name", "stale", "is_link", "doubted"),
    [
        ("a/e\u0301", "l", True, True),
        ("a/e\u0301", "./\xe8", True, True),
        ("e\u0301.txt", "\xe8.yaml", False, True),
        ("e\u0301/a.txt", "\xe8/b.txt", False, True),
        ("a/e\u0301", "\xe8/", False, True),
        ("e\u0301.py", "\xe8\\setup.py", False, True),
        ("e\u0301.txt", "a.yaml\0\xe8.txt", False, True),
        ("e\u0301.txt", "e\u0301.txt", False, False),
        ("\u255a\u2550.txt", "\u4e2d.txt", False, False),
        ("\u255a\u2550/a.txt", "\u4e2d/a.txt", False, False),
    ],
    ids=["link", "risen", "suffix", "word", "folder", "backslash", "nul", "same", "copied", "copied-folder"],
)
def test_a_unicode_path_that_only_bsdtar_heeds(gb, name, stale, is_link, doubted):
    entry = make.zip_symlink(name, "../b") if is_link else make.ZipEntry(name, b"x")
    extra = make.unicode_path(name.replace("e\u0301", "\xe9").encode() if doubted else b"old", stale)
    assert is_doubted(gb, "a.zip", make.zipped(replace(entry, flags=0x800, extra=extra))) == doubted


def test_a_stale_path_that_only_looks_respelled(gb):
    def renamed(suffix, stale, content):
        extra = make.unicode_path(f"\xe9{suffix}".encode(), stale)
        return replace(make.ZipEntry(f"e\u0301{suffix}", content), flags=0x800, extra=extra)

    assert is_doubted(gb, "a.zip", make.zipped(renamed(".txt.gz", "\xe8.yaml.gz", make.gz(b"x"))))
    linked = (
        replace(make.ZipEntry("\xe8.txt", b"a: 1\n"), flags=0x800),
        make.zip_symlink("a.yaml", "\xe8.txt"),
    )
    assert is_doubted(gb, "b.zip", make.zipped(*linked, renamed(".txt", "\xe8.txt", b"x")))
