"""The zip libraries of Java, .NET and Go find no other members in a package than those that are listed."""

import struct
from dataclasses import replace

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import ZipEntry
from support.archives import outcome

SECOND, NAME = "ambiguous.second_archive", "ambiguous.member_name"
FULL = 0xFFFFFFFF
HIDDEN = ZipEntry("hidden", b"tides", method=0)
CARRIER = ZipEntry("a", HIDDEN.local(), method=0)
HIDDEN_AT = len(CARRIER.local()) - len(HIDDEN.local())
BODY = CARRIER.local()


def zip64_record(size, offset):
    return make.zip_end(1, size, offset, zip64=True)[:56]


def locator(position):
    return struct.pack("<4sIQI", b"PK\6\7", 0, position, 1)


def with_comment_size(central, size):
    return central[:32] + struct.pack("<H", size) + central[34:]


def later_zip64_record():
    listed, hidden = CARRIER.central(0), HIDDEN.central(HIDDEN_AT)
    start = BODY + listed + zip64_record(len(listed), len(BODY))
    comment_at = len(start) + 20 + 22
    comment = hidden + zip64_record(len(hidden), comment_at)
    return start + locator(comment_at + len(hidden)) + make.zip_end(0xFFFF, FULL, FULL, comment)


def missed_zip64_record():
    """The second directory starts as far into the first as the zip64 records are long."""
    hidden = replace(HIDDEN, name="h")
    carrier = replace(CARRIER, data=bytes(76 - HIDDEN_AT) + hidden.local())
    body, comment = carrier.local(), bytes(76 - 47) + with_comment_size(hidden.central(0), 76)
    listed = with_comment_size(carrier.central(0), len(comment)) + comment
    records = zip64_record(len(listed), len(body)) + locator(0)
    return body + listed + records + make.zip_end(1, len(listed), len(body))


def later_directory():
    shift = len(CARRIER.central(0)) + 22
    listed = CARRIER.central(shift)
    return (
        BODY + listed + make.zip_end(1, len(listed), len(BODY) + shift, HIDDEN.central(HIDDEN_AT) + bytes(4))
    )


def directory_at_the_low_half():
    listed = replace(CARRIER, extra=make.extra_field(1, struct.pack("<Q", 1 << 32))).central(FULL)
    hidden = HIDDEN.central(HIDDEN_AT) + bytes(4)
    end_at = len(BODY + listed)
    shift = len(listed) + 56 + 20 + 22
    listed = listed[:-8] + struct.pack("<Q", (1 << 32) + shift)
    records = zip64_record(len(listed), (1 << 32) + len(BODY) + shift) + locator(end_at)
    return BODY + listed + records + make.zip_end(1, len(listed), len(BODY) + shift, hidden)


def padded_with_inner_zip(zip64):
    return make.zipped(ZipEntry("a", make.zipped(HIDDEN), method=0), zip64=zip64) + bytes(8)


def full_zip64_field(third):
    field = make.extra_field(1, struct.pack("<3QI", 0, 0, third, 0))
    return make.zip_around(BODY, replace(CARRIER, extra=field).central(FULL))


def filler_with_a_size():
    skipped = BODY[:HIDDEN_AT]
    filler = ZipEntry("", skipped, method=0, packed=b"").local()
    return make.zip_around(filler + BODY, CARRIER.central(len(filler)))


CASES = {
    "later zip64 record": (later_zip64_record(), SECOND),
    "missed zip64 record": (missed_zip64_record(), SECOND),
    "later directory": (later_directory(), SECOND),
    "low half of the offset": (directory_at_the_low_half(), SECOND),
    "padded zip64": (padded_with_inner_zip(True), SECOND),
    "padded": (padded_with_inner_zip(False), {"note.extra_bytes"}),
    "second header at 76": (make.zipped(ZipEntry("a" * 30), ZipEntry("b"), zip64=True), set()),
    "two offsets": (full_zip64_field(HIDDEN_AT), "ambiguous.member_header"),
    "one offset": (full_zip64_field(0), set()),
    "filler with a size": (filler_with_a_size(), "ambiguous.hidden_member"),
}


@pytest.mark.parametrize("case", CASES)
def test_records(gb, case):
    content, expected = CASES[case]
    assert outcome(gb, "a.jar", content) == expected


NAMES = {
    "other folder": ("analyzers/é.dll".encode(), "lib/é.dll", NAME),
    "broken word": ("analyzers/é.dll".encode(), "anaélyzers/é.dll", NAME),
    "one byte": ("lib/éa.dll".encode("cp437"), "lib/éa.dll", set()),
    "two bytes": ("lib/アa.dll".encode("shift_jis"), "lib/アa.dll", set()),
    "question mark": (b"lib/?.dll", "lib/é.dll", set()),
}


@pytest.mark.parametrize("case", NAMES)
def test_unicode_path(gb, case):
    stored, name, expected = NAMES[case]
    content = package.nupkg(ZipEntry(stored, b"1", extra=make.unicode_path(stored, name)))
    assert outcome(gb, "a.nupkg", content) == expected


def test_runtime_graph_with_the_mode_of_a_link(gb):
    content = package.nupkg(make.zip_symlink("runtime.json", "{}"))
    hooks = gb.result(gb.file("a.nupkg", content))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == ["unknown"]
