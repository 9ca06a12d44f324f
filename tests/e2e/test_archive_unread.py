"""What an unpacker may write otherwise than the report says is counted as unread, and stays complete."""

import stat
import zlib

import archive_maker as make
import pytest
from support.rars import compressed, member, old_compressed, old_member, rar4, rar5

JSON = b'{"a": 1}'
ZIP = make.zipped()
PDF = b"%PDF-1.4\n"
HOLED = make.tar_of({"b.json": JSON})
EXTENTS = [(0, HOLED[:1024]), (len(HOLED), b"")]


def unread_of(gb, name, content):
    report = gb.scan(gb.file(name, content))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    return [(*file["member"], file["reason"]) for file in report.get("unread", {}).get("first", [])]


FRAIL = {
    "rar 5": ("a.rar", compressed(ZIP, zlib.crc32(ZIP))),
    "rar 4": ("a.rar", old_compressed(ZIP)),
    "counted once": ("a.rar", compressed(PDF, zlib.crc32(PDF))),
    "old sparse": ("a.tar", make.tar(make.folder("d/"), make.old_sparse("a", len(HOLED), EXTENTS))),
    "PAX sparse": ("a.tar", make.tar(make.pax_sparse("a", len(HOLED), EXTENTS, "1.0"))),
    "odd mode": ("a.zip", make.zipped(make.ZipEntry("a", ZIP, mode=stat.S_IFSOCK | 0o644))),
}


@pytest.mark.parametrize("case", FRAIL)
def test_content_that_a_reader_may_write_otherwise(gb, case):
    assert unread_of(gb, *FRAIL[case]) == [("a", "unsupported")]


def test_such_a_member_is_still_opened(gb):
    result = gb.result(gb.file(*FRAIL["PAX sparse"]))
    assert result["members"][0]["nested"]["format"] == "tar"


def test_a_stored_member_of_a_rar_is_vouched_for(gb):
    assert unread_of(gb, "a.rar", rar5(member(b"a.json", JSON))) == []
    assert unread_of(gb, "b.rar", rar4(old_member(b"a.json", JSON))) == []
