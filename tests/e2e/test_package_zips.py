"""The zip libraries of Java, .NET, Go and libarchive find no members in a package but those listed."""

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


def padded_with_inner_comment():
    def outer(comment_size):
        inner = make.zipped(HIDDEN)[:-2] + struct.pack("<H", comment_size)
        return make.zipped(ZipEntry("a", inner, method=0)) + bytes(8)

    return outer(len(outer(0)) - outer(0).index(b"PK\5\6") - 22)


def header_after_the_directory():
    listed = CARRIER.central(0)
    start = BODY + listed + HIDDEN.central(HIDDEN_AT)
    records = zip64_record(len(listed), len(BODY)) + locator(len(start))
    return start + records + make.zip_end(1, FULL, len(BODY))


def zip64_record_without_signature():
    listed, hidden = with_comment_size(CARRIER.central(0), 20), HIDDEN.central(HIDDEN_AT)
    comment_at = len(BODY + listed) + 20 + 22
    comment = bytes(4) + zip64_record(len(hidden), comment_at + 56)[4:] + hidden + b"PK\6\6" + bytes(42)
    return BODY + listed + locator(comment_at) + make.zip_end(1, len(listed) + 20, len(BODY), comment)


def offset_before_a_later_directory():
    shift = len(CARRIER.central(0)) + 56 + 20 + 22
    listed = CARRIER.central(shift)
    records = zip64_record(len(listed), len(BODY) + shift) + locator(len(BODY + listed))
    comment = b" " + HIDDEN.central(HIDDEN_AT - 1) + b"PK\6\6" + bytes(42)
    return BODY + listed + records + make.zip_end(1, FULL, FULL, comment)


def stray_locator():
    hidden = HIDDEN.central(HIDDEN_AT)
    hidden_at = len(BODY + CARRIER.central(0))
    comment = hidden + zip64_record(len(hidden), hidden_at) + locator(hidden_at + len(hidden)) + b" "
    listed = with_comment_size(CARRIER.central(FULL - len(BODY)), len(comment)) + comment
    return BODY + listed + make.zip_end(1, len(listed), FULL)


def twin_before_the_directory():
    """libarchive searches on from the stored offset, and finds a member of the same name and size."""
    shift = 200
    twin = ZipEntry("a", b"t" * shift)
    data = twin.local() + twin.central(shift + HIDDEN_AT - len(twin.local())) + b"PK\6\6"
    carrier = replace(CARRIER, data=data.ljust(shift, b"\0"))
    body, listed = carrier.local(), carrier.central(0)
    start = b"#" * shift + body + listed
    return start + zip64_record(len(listed), len(body)) + locator(len(start)) + make.zip_end(1, FULL, FULL)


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
    "inner comment ends the file": (padded_with_inner_comment(), SECOND),
    "header after the directory": (header_after_the_directory(), "ambiguous.readers"),
    "unsigned zip64 record": (zip64_record_without_signature(), "ambiguous.readers"),
    "before a later directory": (offset_before_a_later_directory(), "ambiguous.readers"),
    "twin before the directory": (twin_before_the_directory(), "ambiguous.readers"),
    "stray locator": (stray_locator(), SECOND),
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
    "long s": ("build/demo.target\u017f".encode(), "build/demo.targeté", NAME),
    "parent": (b"\x95\\../tools/init.ps1", "é../tools/init.ps1", NAME),
    "escaped parent": (b"\x95\\%2e%2e/lib/a.dll", "é%2e%2e/lib/a.dll", NAME),
    "half a letter": ("lib/表.txt".encode("shift_jis"), "lib/表.txt", set()),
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


def hook_kinds(gb, name, content):
    return [hook["kind"] for hook in gb.result(gb.file(name, content))["package"]["hooks"]]


def renamed(stored, name):
    return ZipEntry(stored, b"a.B", extra=make.unicode_path(stored, name))


def test_hook_by_the_stored_name(gb):
    script = renamed(b"\x95\\chocolateyInstall.ps1", "表chocolateyInstall.ps1")
    assert hook_kinds(gb, "a.nupkg", package.nupkg(script)) == ["powershell"]
    setup = renamed("a/\u017fetup.py".encode(), "a/other.py")
    assert hook_kinds(gb, "a.zip", make.zipped(setup)) == ["setup.py"]


MOVED = {
    "processor": "META-INF/services/javax.annotation.processing.Processor",
    "agent": "META-INF/MANIFEST.MF",
    "nuspec": "a.nuspec",
}


@pytest.mark.parametrize("case", MOVED)
def test_manifest_moved_by_a_unicode_path(gb, case):
    content = make.zipped(renamed(MOVED[case].encode(), "other/" + MOVED[case]))
    assert outcome(gb, "a.zip", content) == NAME


def test_project_in_a_folder_with_plain_stand_ins(gb):
    content = make.zipped(renamed(b"Lodz/pyproject.toml", "Łódź/pyproject.toml"))
    assert outcome(gb, "a.zip", content) == {"note.member_name"}
