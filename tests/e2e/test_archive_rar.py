"""unrar and 7-Zip find in a rar what libarchive finds, or it is not accepted and complete."""

import stat
import struct
import zlib

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.command import code_of
from support.rars import (
    END,
    block,
    compressed,
    header,
    member,
    number,
    old_block,
    old_member,
    rar4,
    rar5,
    sized,
)

HEADER = "ambiguous.member_header"


def with_copy(copy):
    file = member(b"a")
    record = block(b"\0" + number(len(file)) + sized(copy))
    main = b"\1\1\4\0\3\1\1"
    return rar5(file, member(b"QO", record, kind=3), main=main + number(len(block(main)) + 1 + len(file)))


HIDDEN = member(b"canary")
FORGED_5 = {
    "quick open": with_copy(header(b"b", b"inert")),
    "end in the main block": rar5(HIDDEN, main=b"\1\0\0" + END),
    "member in the main block": rar5(HIDDEN, main=b"\1\0\0" + member(b"a") + END),
    "end in an unknown block": rar5(member(b"a"), block(b"\x63\4" + END), HIDDEN),
    "block of type 0": rar5(member(b"a"), block(b"\0\4\0"), HIDDEN),
    "content after the name": rar5(header(b"a", b"inert", slack=b"inert" + END) + b"inert", HIDDEN),
    "folder by its attributes": rar5(member(b"canary", attributes=0x10)),
}
DOUBTED_5 = {
    "stream": rar5(member(b"a"), member(b"STM", kind=3, extra=sized(b"\7:canary"))),
    "version": rar5(member(b"a.pkl", extra=sized(b"\4\0\1"))),
}


def two_names(plain, packed):
    return rar4(old_member(plain + b"\0\0" + packed, flags=0x8200))


def summed_with(kind, inner):
    """libarchive takes a block's data into its CRC."""
    body = old_block(kind, 0x8000, struct.pack("<I", len(inner)) + bytes(2))[2:] + inner
    return struct.pack("<H", zlib.crc32(body) & 0xFFFF) + body


FORGED_4 = {
    # The run fills libarchive's buffer, and unrar goes on to the suffix.
    "long Unicode name": two_names(b"a" * 13, b"\xc0\x93\x41.py"),
    "member in a comment": rar4(old_member(b"a"), summed_with(0x75, old_member(b"canary"))),
    "member in a service": rar4(old_member(b"a"), old_member(b"CMT", old_member(b"canary"), 0, 0x7A)),
    "link from BeOS": rar4(old_member(b"a"), old_member(b"canary", b"a", mode=stat.S_IFLNK, system=5)),
}


@pytest.mark.parametrize("name", FORGED_5)
def test_a_rar_5_in_which_others_find_more(gb, name):
    assert code_of(gb.scan(gb.file("a.rar", FORGED_5[name]))) in (HEADER, "malformed.archive")


@pytest.mark.parametrize("name", FORGED_4)
def test_a_rar_4_in_which_others_find_more(gb, name):
    assert code_of(gb.scan(gb.file("a.rar", FORGED_4[name]))) == HEADER


@pytest.mark.parametrize("name", DOUBTED_5)
def test_what_7_zip_writes_besides_the_members(gb, name):
    assert is_doubted(gb, "a.rar", DOUBTED_5[name])


def test_a_member_that_starts_in_another_volume(gb):
    body = member(b"a")[5:-5]
    content = rar5(block(b"\2\x0b" + body[2:]) + b"inert")
    assert code_of(gb.scan(gb.file("a.rar", content))) == "malformed.truncated"
    assert code_of(gb.scan(gb.file("a.part2.rar", content))) == "unsupported.format"


def test_whole_members_in_a_volume_that_has_a_next(gb):
    new = rar5(member(b"a"), block(b"\5\0\1"), main=b"\1\0\1")
    old = rar4(old_member(b"a"), old_block(0x7B, 1, b""))
    for content in new, old:
        assert code_of(gb.scan(gb.file("a.rar", content))) == "malformed.truncated"


def test_what_rar_writes_is_complete(gb):
    assert not is_doubted(gb, "a.rar", with_copy(header(b"a", b"inert")))
    assert not is_doubted(gb, "a.rar", rar5(member(b"CMT", kind=3), member(b"a")))
    assert not is_doubted(gb, "a.rar", rar4(old_member(b"a"), old_member(b"b", b"a", mode=stat.S_IFLNK)))


def test_the_unicode_name_of_rar_4_is_the_one_that_readers_use(gb):
    content = two_names(b"_.txt", b"\x30\xe9\2")
    assert not is_doubted(gb, "a.rar", content)
    assert gb.result(gb.file("a.rar", content))["members"][0]["path"] == "é.txt"


def test_a_mode_among_the_attributes_of_windows(gb):
    attributes = (stat.S_IFLNK | 0o777) << 16 | 0x8020
    assert code_of(gb.scan(gb.file("a.rar", rar5(member(b"a", attributes=attributes))))) == HEADER
    old = bytearray(make.rar("a", b"inert"))
    old[35] = 2  # made on Windows
    old[48:52] = struct.pack("<I", attributes)
    old[20:22] = struct.pack("<H", zlib.crc32(old[22:53]) & 0xFFFF)
    assert code_of(gb.scan(gb.file("b.rar", bytes(old)))) == HEADER


@pytest.mark.parametrize("crc", [None, 0], ids=["none", "zero"])
def test_a_compressed_member_with_no_checksum(gb, crc):
    assert not is_doubted(gb, "a.rar", compressed(b"inert", zlib.crc32(b"inert")))
    assert is_doubted(gb, "b.rar", compressed(b"inert", crc))


@pytest.mark.parametrize(
    ("kind", "expected"), [(1, False), (2, True), (4, True)], ids=["unix", "windows", "hard"]
)
def test_a_target_whose_backslash_unrar_turns(gb, kind, expected):
    def linked(target):
        link = member(b"b", b"", extra=sized(bytes([5, kind, 0]) + sized(target)))
        return rar5(member(b"d/a"), link)

    assert is_doubted(gb, "a.rar", linked(b"d\\a")) == expected
    assert not is_doubted(gb, "a.rar", linked(b"d/a"))


def test_a_comment_that_goes_on_in_another_volume(gb):
    content = rar4(old_member(b"CMT", flags=0x8002, kind=0x7A), old_member(b"a"))
    assert code_of(gb.scan(gb.file("a.rar", content))) == "malformed.truncated"


@pytest.mark.parametrize("name", ["a.yaml", "\xe9.yaml"], ids=["ascii", "foreign"])
def test_a_version_that_only_libarchive_finds(gb, name):
    time = sized(b"\3\3\0\0\0\1" + sized(b"\4\0\1"))
    assert code_of(gb.scan(gb.file("a.rar", rar5(member(name.encode(), extra=time))))) == HEADER


def test_a_number_that_is_too_long_for_libarchive(gb):
    def with_system(system, name_size):
        name = "\xe9".encode().ljust(67, b"a")
        return rar5(block(b"\2\2\5\0\5\x20\0" + system + name_size + name) + b"inert")

    # libarchive takes the last byte for the size of the name, and that size for the name.
    assert code_of(gb.scan(gb.file("a.rar", with_system(b"\x80" * 9 + b"\x46", b"\xc3\x80\0")))) == HEADER
    assert not is_doubted(gb, "b.rar", with_system(b"\x80" * 8 + b"\0", b"\x43"))


def test_a_name_that_unrar_cuts_before_its_accent(gb):
    code = b"a: !!python/name:os.getcwd\n"
    units = "a.yaml\u0301".encode("utf-16le")
    packed = b"a.yaml_\0\0\xaa" + units[:8] + b"\xaa" + units[8:]
    for content in rar5(member("a.yaml\u0301".encode(), code)), rar4(old_member(packed, code, flags=0x8200)):
        assert code_of(gb.scan(gb.file("a.rar", content))) == "code_exec.yaml_tag"
    assert not is_doubted(gb, "a.rar", rar5(member("cafe\u0301.txt".encode())))


def link(name, target, kind=1):
    return member(name, b"", extra=sized(bytes([5, kind, 0]) + sized(target.encode())))


MEANT = member("b\xe9".encode(), b"a: 1\n")
CUT_TARGETS = {
    "symlink": ([member(b"b"), link(b"a.yaml", "b\xe9")], True),
    "hard": ([member(b"b"), link(b"a.yaml", "b\xe9", 4)], True),
    "chain": ([member(b"b"), link(b"l", "b\xe9"), link(b"a.yaml", "l")], True),
    "folder": ([member(b"d/b"), link(b"l", "d\xe9"), link(b"a.yaml", "l/b")], True),
    "both-cut": ([member("b\xfc".encode()), MEANT, link(b"a.yaml", "b\xe9")], True),
    "usual": ([MEANT, member(b"c"), link(b"a.yaml", "b\xe9")], False),
    "usual-hard": ([MEANT, link(b"a.yaml", "b\xe9", 4)], False),
    "accent": ([member("be\u0301".encode(), b"a: 1\n"), link(b"a.yaml", "be\u0301")], False),
    "accent-hard": ([member("be\u0301".encode(), b"a: 1\n"), link(b"a.yaml", "be\u0301", 4)], False),
    "before-accent": ([member(b"be"), link(b"a.yaml", "be\u0301")], True),
    "unnamed": ([member(b"b"), MEANT, link(b"l", "b\xe9")], False),
}


@pytest.mark.parametrize("case", CUT_TARGETS)
def test_a_target_that_unrar_cuts(gb, case):
    members, doubted = CUT_TARGETS[case]
    assert is_doubted(gb, "a.rar", rar5(*members)) == doubted
