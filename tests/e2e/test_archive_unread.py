"""What an unpacker may write otherwise than the report says is counted as unread, and stays complete."""

import stat
import struct
import subprocess
import zlib

import archive_maker as make
import pytest
from support.archives import is_doubted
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


def test_what_tar_writes_for_an_incremental_backup(gb):
    tree = gb.folder / "d"
    (tree / "old").mkdir(parents=True)
    (tree / "Icon\r").touch()
    (tree / "é.json").write_bytes(JSON)
    command = ["tar", "-g", gb.folder / "snapshot", "-C", gb.folder, "-cz", "d"]
    full = subprocess.check_output(command)
    assert unread_of(gb, "a.tgz", full) == [("d/", "unsupported"), ("d/old/", "unsupported")]
    (tree / "old").rename(tree / "new")
    later = subprocess.check_output(command)
    assert unread_of(gb, "b.tgz", later) == [("d/", "unsupported"), ("d/new/", "unsupported")]


NO_LISTS = {
    "no letter": b"a\0\0",
    "no end": b"Ya\0",
    "more after the end": b"Ya\0\0Yb\0\0",
    "lines": b"Nccanary\nx\n.\0\0",
    "lines by returns": b"Ya\rb\0\0",
}


@pytest.mark.parametrize("case", NO_LISTS)
def test_a_folder_whose_content_is_no_list_of_names(gb, case):
    assert is_doubted(gb, "a.tar", make.tar(make.tar_entry("d/", NO_LISTS[case], "D", magic=make.GNU)))


@pytest.mark.parametrize(
    ("name", "stored", "content", "is_unread"),
    [
        ("a.txt.gz", b"notes.md", b"text\n", True),
        ("a.txt.gz", b"d/a.textproto", b"ir_version: 8\n", True),
        ("a.txt.gz", b"a.pt", b"text\n", True),
        ("a.json.gz", b".zmetadata", JSON, True),
        ("a.json.gz", b"a.json", JSON, False),
        ("a.jsonl.gz", b"b.jsonl", JSON + b"\n" + JSON, False),
        ("a.csv.gz", b"export.tmp", b"a,b\n1,2\n", False),
        ("a.tgz", b"b.tar", HOLED, False),
    ],
    ids=range(8),
)
def test_the_name_that_7_zip_takes_from_a_gzip_header(gb, name, stored, content, is_unread):
    plain = make.gz(content)
    named = plain[:3] + b"\x08" + plain[4:10] + stored + b"\0" + plain[10:]
    assert unread_of(gb, name, named) == ([("unsupported",)] if is_unread else [])


def test_a_list_that_python_writes_over_an_empty_file(gb):
    listed = make.tar_entry("a/", b"Yx\0\0", "D", magic=make.GNU)
    assert is_doubted(gb, "a.tar", make.tar_of({"a": b""}, make.hardlink("b", "a"), listed))


def test_an_empty_member_that_has_stored_bytes(gb):
    sparse = make.tar(make.pax_sparse("a", 0, [], "1.0"))
    assert unread_of(gb, "a.tar", sparse) == [("a", "unknown")]
    assert unread_of(gb, "a.rar", old_compressed(b"")) == [("a", "unknown")]
    assert unread_of(gb, "b.rar", rar5(member(b"a", b""))) == []


def test_a_cab_is_vouched_for_unless_it_has_lzx(gb):
    usual = make.cab("a.json", JSON)
    start = usual[: usual.index(b"a.json") + 7]
    block = struct.pack("<2H3I", 0x3000, len(JSON) << 4, 1, 1, 1) + JSON
    lzx = start[:42] + b"\3\x0f" + start[44:] + struct.pack("<IHH", 0, len(block), len(JSON)) + block
    assert unread_of(gb, "a.cab", usual) == []
    assert unread_of(gb, "b.cab", lzx) == [("a.json", "unsupported")]
