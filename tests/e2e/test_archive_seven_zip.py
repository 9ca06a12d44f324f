"""7-Zip writes no more from an archive than a complete report lists, or counts as unread."""

import bz2
import lzma
import stat
import struct
import zlib

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.command import code_of

DATA = b'{"a": 1}'
TAR = make.tar_of({"a.json": DATA})
HIDDEN = make.seven_zip("canary", b"inert")


def changed(content, offset, new):
    return content[:offset] + new + content[offset + len(new) :]


def with_odd_device(tar):
    header = changed(changed(tar[:512], 329, b" " * 8), 148, b" " * 8)
    return changed(header, 148, b"%06o\0" % sum(header)) + tar[512:]


def cpio_header(name, size, check=0):
    header = b"070701" + b"%08x" * 13 % (1, 0o100644, 0, 0, 1, 0, size, 0, 0, 0, 0, len(name) + 1, check)
    return header + name + bytes(4 - (110 + len(name)) % 4)


def cpio(check):
    return cpio_header(b"a.json", len(DATA), check) + DATA + cpio_header(b"TRAILER!!!", 0)


def is_unread(gb, name, content, complete=True):
    report = gb.scan(gb.file(name, content))
    assert (report["verdict"], report["complete"]) == ("accepted", complete)
    return bool(report.get("unread"))


SEVEN = make.seven_zip("a.json", DATA)
CAB = make.cab("a.json", DATA)
STARTS = {
    "gzip": ("a", make.gz(TAR), changed(make.gz(TAR), 8, b"\1")),
    "zstd": ("a", make.zstd(TAR), b"\x50\x2a\x4d\x18" + bytes(4) + make.zstd(TAR)),
    "tar": ("a.tar", TAR, with_odd_device(TAR)),
    "cpio": ("a.cpio", cpio(0), cpio(1)),
    "cab": ("a.cab", CAB, changed(CAB, 12, b"\1")),
    "7z": ("a.7z", SEVEN, changed(SEVEN, 6, b"\1")),
}


@pytest.mark.parametrize("kind", STARTS)
def test_7_zip_searches_a_file_that_it_cannot_open(gb, kind):
    name, usual, odd = STARTS[kind]
    complete = kind not in ("gzip", "zstd")
    assert not is_unread(gb, name, usual + HIDDEN, complete)
    assert is_unread(gb, name, odd + HIDDEN, complete)


@pytest.mark.parametrize(
    "pack", [make.gz, bz2.compress, lzma.compress, make.zstd], ids=["gz", "bz", "xz", "zst"]
)
def test_7_zip_searches_for_compressed_data_too(gb, pack):
    assert not is_unread(gb, "download", SEVEN)
    assert is_unread(gb, "download", SEVEN + pack(b"inert"))


@pytest.mark.parametrize("kind", ["cab", "rar"])
def test_a_reparse_point(gb, kind):
    target = "canary".encode("utf-16-le")
    point = struct.pack("<I6HI", 0xA000000C, 36, 0, 0, 12, 12, 12, 1) + 2 * target
    assert (
        code_of(gb.scan(gb.file(f"a.{kind}", getattr(make, kind)("a", point)))) == "ambiguous.member_header"
    )


@pytest.mark.parametrize(("target", "expected"), [(b"b", False), (b"b\0more", True)], ids=["plain", "NUL"])
def test_a_7z_with_bytes_after_a_target(gb, target, expected):
    link = make.seven_zip("a", target, (stat.S_IFLNK | 0o777) << 16 | 0x8020)
    assert is_doubted(gb, "a.7z", link) == expected


@pytest.mark.parametrize(("reach", "is_sound"), [(12_000_000, True), (1 << 31, False)])
def test_a_cab_that_translates_calls(gb, reach, is_sound):
    data = b"ab\xe8\5" + bytes(24)
    bits = f"1{reach:032b}011{len(data):024b}0000"
    packed = struct.pack("<4H3I", *(int(bits[i : i + 16], 2) for i in range(0, 64, 16)), 1, 1, 1) + data
    start = changed(make.cab("a", data)[:62], 42, b"\3\x0f")
    report = gb.scan(gb.file("a.cab", start + struct.pack("<IHH", 0, len(packed), len(data)) + packed))
    # libarchive 3.8 refuses the size that older versions misread.
    assert (report["verdict"] == "accepted" and report["complete"]) == is_sound


@pytest.mark.parametrize(("parts", "expected"), [([b"ab"], False), ([b"a", b"b"], True)], ids=["one", "two"])
def test_a_zip_member_in_several_bzip2_streams(gb, parts, expected):
    packed = b"".join(map(bz2.compress, parts))
    fields = struct.pack("<3H4I2H", 46, 0, 12, 0x210000, zlib.crc32(b"ab"), len(packed), 2, 1, 0)
    local = b"PK\3\4" + fields + b"a" + packed
    central = b"PK\1\2\x2e\3" + fields + bytes(14) + b"a"
    end = b"PK\5\6" + struct.pack("<4H2IH", 0, 0, 1, 1, len(central), len(local), 0)
    assert is_doubted(gb, "a.zip", local + central + end) == expected


def in_lzma(kind, data):
    return lzma.compress(data, lzma.FORMAT_RAW, filters=[{"id": kind, "dict_size": 4096}])


METHODS = {
    "copy": (b"\1\0", bytes),
    "deflate": (b"\3\4\1\x08", make.deflate),
    "bzip2": (b"\3\4\2\2", bz2.compress),
    "lzma": (b"\x23\3\1\1\5\x5d\0\x10\0\0", lambda data: in_lzma(lzma.FILTER_LZMA1, data)),
    "lzma2": (b"\x21\x21\1\0", lambda data: in_lzma(lzma.FILTER_LZMA2, data)),
}
X86 = b"\4\3\3\1\3"
CALL = b"\xe8aa\0\0"


def numbers(*values):
    return b"".join(b"\xff" + struct.pack("<Q", value) for value in values)


def filtered(method, data, coder=X86, cut=0):
    """Two members without a CRC, in one stream."""
    packed = METHODS[method][1](data)
    header = b"\1\4\6\0\1\x09" + numbers(len(packed)) + b"\0\7\x0b\1\0\2" + METHODS[method][0] + coder
    header += b"\1\0\x0c" + numbers(len(data), len(data) - cut) + b"\0\x08\x0d\2\x09\3\0\0"
    header += b"\5\2\x11\x09\0" + "a\0b\0".encode("utf-16-le") + bytes(2)
    start = struct.pack("<QQI", len(packed), len(header), zlib.crc32(header))
    return SEVEN[:8] + struct.pack("<I", zlib.crc32(start)) + start + packed + header


@pytest.mark.parametrize("method", METHODS)
def test_calls_at_the_edge_of_a_buffer(gb, method):
    assert not is_doubted(gb, "a.7z", filtered(method, b"a" + CALL + b"a" * 70_000 + CALL))
    at_edge = filtered(method, b"a" * 65531 + b"\xe8\xe8aa\1\0" + b"a" * 99)
    assert is_doubted(gb, "b.7z", at_edge) == (method != "lzma2")


def test_a_filter_in_a_form_that_no_packer_writes(gb):
    assert is_doubted(gb, "a.7z", filtered("copy", b"a" * 9 + CALL, cut=2))
    assert is_doubted(gb, "b.7z", filtered("lzma2", b"a" * 9, b"\x24\3\3\5\1\4\0\1\0\0"))


def test_7_zip_opens_what_pzstd_writes_by_its_suffix(gb):
    frame = make.zstd(TAR)
    content = b"\x50\x2a\x4d\x18" + struct.pack("<II", 4, len(frame)) + frame
    assert not is_unread(gb, "a.tar.zst", content)
    for name in ("a.tar.gz", "a.tar.zst.", "a.tar.zst ", "a.tar.zst::$DATA"):
        assert is_unread(gb, name, content)
