"""A file from which 7-Zip or bsdtar unpacks a container is counted as unread, or is incomplete."""

import struct
import subprocess
import zlib

import archive_maker as make
import pytest
from support.archives import is_doubted

LINK = b"a type=link link=canary\n"
PROSE = b"one line.\n" * 1000
DMG_END = b"koly\0\0\0\4\0\0\2\0".ljust(512, b"\0")


def is_unread(gb, name, content):
    report = gb.scan(gb.file(name, content))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    return bool(report.get("unread"))


def array(data):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({len(data)},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def arj(name, data):
    def header(kind, size, crc, text):
        body = struct.pack("<8B4I3H", 30, 11, 1, 2, 0, 0, kind, 0, 0, size, size, crc, 0, 0o644, 0) + text
        return b"\x60\xea" + struct.pack("<H", len(body)) + body + struct.pack("<IH", zlib.crc32(body), 0)

    file = header(0, len(data), zlib.crc32(data), name + b"\0\0") + data
    return header(2, 0, 0, b"\0\0") + file + b"\x60\xea\0\0"


CONTAINERS = {
    "arj": arj(b"canary", b"x"),
    "cab": make.cab("canary", b"x"),
    "rar": make.rar("canary", b"x"),
    "tar": make.tar_of({"canary": b"x"}),
    "cpio": make.cpio(make.cpio_entry("canary", b"x")),
    "iso": make.iso("CANARY", b"x"),
    "zip": make.zip_of({"canary": b"x"}) + bytes(70_000),
}
LISTS = {
    "first line": LINK,
    "no type": b"a link=canary\n",
    "path last": b"type=link link=canary ./a\n",
    "late": b"a,b\n" * 3_000_000 + LINK,
    "after comments": b"# a\n" * 50_000 + LINK,
    "split keyword": b"a\nb\nc\nd li\\\nnk=canary\n",
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_container_within_data(gb, kind):
    assert is_unread(gb, "a.dat", PROSE + CONTAINERS[kind])


@pytest.mark.parametrize("before", [0, 120_940, 3_000_000])
def test_a_container_within_a_stream(gb, before):
    assert is_unread(gb, "a.dat.gz", make.gz(PROSE + b" " * before + CONTAINERS["arj"] + PROSE * 20))


@pytest.mark.parametrize("kind", LISTS)
def test_an_mtree_list_without_its_signature(gb, kind):
    assert is_unread(gb, "a", LISTS[kind])
    assert is_unread(gb, "a.gz", make.gz(LISTS[kind]))


@pytest.mark.parametrize("name", ["a.npy", "a"])
def test_data_that_shows_its_format_may_hold_containers_as_values(gb, name):
    assert not is_unread(gb, name, array(b"abc" + CONTAINERS["tar"]))


def test_text_that_7_zip_decodes(gb):
    assert is_unread(gb, "a.txt", b":010000007887\n:00000001FF\n")
    assert is_unread(gb, "a.b64", b"Y2FuYXJ5\n")


def test_ordinary_files_hold_no_container(gb):
    assert not is_unread(gb, "a", PROSE)
    assert not is_unread(gb, "a", b"name,url\na,/b?type=c\nd,/e?f=g&size=1\n")
    assert not is_unread(gb, "a", b"Give it type=file, or ustar, MZ, hsqs or -lh5- instead.\n")
    for name in "CWS/a", "MZ", "ERRATA", "VZ/a":
        assert not is_doubted(gb, "a.bin", make.tar_of({name: b"x"}))


def test_an_archive_that_is_also_a_foreign_container(gb):
    assert is_doubted(gb, "a.arj", make.tar(make.tar_entry(b"MSWIM\0\0\0\1", b"x")))
    assert is_doubted(gb, "a.arj", CONTAINERS["arj"] + CONTAINERS["iso"][len(CONTAINERS["arj"]) :])
    assert is_doubted(gb, "a.bin", CONTAINERS["tar"] + DMG_END)
    assert is_doubted(gb, "a.npy", array(DMG_END))


def test_what_7_zip_writes_besides_the_members_is_unread(gb):
    table = b"/".ljust(16) + b"0".ljust(12) + b"0     0     0       4         `\n" + bytes(4)
    assert is_unread(gb, "a.a", b"!<arch>\n" + table)
    gb.file("boot", bytes(2048))
    options = "boot=boot,boot-type=no-emulation"
    command = ["bsdtar", "-cf", "a.iso", "--format", "iso9660", "--options", options, "boot"]
    subprocess.run(command, cwd=gb.folder, check=True)
    assert ["[BOOT]"] in [file["member"] for file in gb.scan(gb.folder / "a.iso")["unread"]["first"]]
