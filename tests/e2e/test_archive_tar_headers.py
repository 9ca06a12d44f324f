"""The headers of a tar, and the maps of its sparse files."""

import subprocess

import archive_maker as make
import pytest
from archive_maker import pax, tar, tar_entry
from support.archives import digests, digests_of, outcome, sha256
from support.command import finding_codes

HEADER, HIDDEN, SECOND = "ambiguous.member_header", "ambiguous.hidden_member", "ambiguous.second_archive"


@pytest.mark.parametrize(
    "options", ["--format=gnu", *(f"--format=pax --sparse-version={v}" for v in ("0.0", "0.1", "1.0"))]
)
def test_holes_of_gnu_tar_are_filled(gb, options):
    with open(gb.folder / "holes", "wb") as file:
        for number in range(1, 40):
            file.seek(number * 20_000)
            file.write(b"%d" % number)
        file.truncate(1_000_000)
    gb.file("after", b"1")
    subprocess.run(["tar", "-czSf", "a.tgz", *options.split(), "holes", "after"], cwd=gb.folder, check=True)
    expected = {"holes": (gb.folder / "holes").read_bytes(), "after": b"1"}
    assert digests(gb.result(gb.folder / "a.tgz")) == digests_of(expected)


TAR_CASES = {
    "pax size that agrees": (tar(pax(("size", "1")), tar_entry("a", b"1")), set()),
    "long name and pax path that agree": (
        tar(make.long_name("n"), pax(("path", "n")), tar_entry("a")),
        set(),
    ),
    "only a global header": (tar(pax(("comment", "x"), kind="g")), set()),
    "hard link with the size of its file": (
        tar(tar_entry("a", b"1"), tar_entry("h", kind="1", target="a", size=1)),
        {"note.archive_layout"},
    ),
    "two long links": (
        tar(make.long_name("a", "K"), make.long_name("b", "K"), make.symlink("s", "c")),
        HEADER,
    ),
    "path twice in one header": (tar(pax(("path", "a"), ("path", "b")), tar_entry("c")), HEADER),
    "empty pax size": (tar(pax(("size", "")), tar_entry("a", tar_entry("hidden"))), HEADER),
    "empty long name": (tar(make.long_name(""), tar_entry("a")), HEADER),
    "second pax header": (tar(pax(("path", "a")), pax(("mtime", "1")), tar_entry("c")), HEADER),
    "record inside a value": (tar(pax(("comment", "x\n9 path=b\n")), tar_entry("a")), HEADER),
    "pax size before a long name": (tar(pax(("size", "0")), make.long_name("n"), tar_entry("a")), HEADER),
    "folder by its slash, with content": (tar(tar_entry("d/", tar_entry("hidden"))), HEADER),
    "prefix without the magic": (tar(tar_entry("a", magic=b"", prefix=b"..")), "unsafe_path.escape"),
    "digit as a prefix": (tar(tar_entry("a", magic=make.GNU, prefix=b"1")), {"note.member_name"}),
    "access time": (tar(tar_entry("a", magic=make.GNU, prefix=make.octal(make.MTIME, 12) * 2)), set()),
    "member after junk": (tar(tar_entry("a")) + b"x" * 512 + tar(tar_entry("b")), HIDDEN),
    "size that is no number": (tar(tar_entry("a", size=b"0000000009x\0")), "malformed.archive"),
    "endless path": (tar(make.long_name("n" * 65536), tar_entry("a")), "malformed.archive"),
    "negative size": (tar(tar_entry("a", size=b"\xff" * 12)), "malformed.archive"),
    "long name and then the end": (tar(tar_entry("a"), make.long_name("n")), "malformed.truncated"),
    "sparse extents that overlap": (
        tar(make.pax_sparse("a", 99, [(0, b"12"), (1, b"3")], "0.1")),
        "malformed.archive",
    ),
    "sparse extent past the end": (tar(make.pax_sparse("a", 9, [(8, b"12")], "1.0")), "malformed.archive"),
}


@pytest.mark.parametrize("case", TAR_CASES)
def test_tar_headers(gb, case):
    content, expected = TAR_CASES[case]
    assert outcome(gb, "a.tar", content) == expected


def sparse_records(**records):
    return pax(*((f"GNU.sparse.{key}", str(value)) for key, value in records.items()))


def old_map(name, pairs, goes_on=False, magic=make.GNU):
    fields = bytes(41) + pairs.ljust(96, b"\0") + bytes([goes_on]) + make.octal(1024, 12)
    return tar_entry(name, kind="S", magic=magic, prefix=fields)


LAST_PAIR = make.octal(1024, 12) + make.octal(0, 12)
ONE_EXTENT = sparse_records(size=1024, numblocks=1, map="512,512")
SPARSE_FORMS = {
    "short last extent": (
        make.old_sparse("a", 1025, [(0, bytes(512)), (1024, b"x")]),
        {"note.sparse_member"},
    ),
    "only a hole": (old_map("a", LAST_PAIR), {"note.sparse_member"}),
    "flag after the map's end": (old_map("a", LAST_PAIR, True) + bytes(512), "malformed.archive"),
    "size without an offset": (old_map("a", bytes(12) + make.octal(512, 12)), "malformed.archive"),
    "old type in ustar": (old_map("a", LAST_PAIR, magic=make.USTAR), HEADER),
    "folder": (old_map("a/", LAST_PAIR), HEADER),
    "records before a GNU header": (ONE_EXTENT + tar_entry("a", bytes(512), magic=make.GNU), HEADER),
    "records before a star header": (
        ONE_EXTENT + tar_entry("a", bytes(512), prefix=bytes(131) + b"00000000001 " * 2),
        HEADER,
    ),
    "no map": (sparse_records(size=1024, numblocks=0) + tar_entry("a"), HEADER),
    "late count": (
        sparse_records(size=1024, map="512,512", numblocks=1) + tar_entry("a", bytes(512)),
        HEADER,
    ),
}


@pytest.mark.parametrize("case", SPARSE_FORMS)
def test_sparse_forms_that_gnu_tar_reads_in_its_own_way(gb, case):
    member, expected = SPARSE_FORMS[case]
    assert outcome(gb, "a.tar", tar(member)) == expected


SHORT_EXTENTS = [(0, b"x"), (1, b"y")]


@pytest.mark.parametrize(
    "member",
    [make.old_sparse("a", 2, SHORT_EXTENTS), make.pax_sparse("a", 2, SHORT_EXTENTS, "1.0")],
    ids=["old", "pax"],
)
def test_extents_that_share_a_block_are_read_and_not_vouched_for(gb, member):
    report = gb.scan(gb.file("a.tar", tar(member)))
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.second_reading" in finding_codes(report)
    assert digests(report["result"]) == {"a": sha256(b"xy")}
