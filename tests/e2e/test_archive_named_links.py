"""A link whose name asks for checks reaches the same member under every reader, or is doubted."""

import stat
import subprocess

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.rars import member, old_member, rar4, rar5, sized

CALM = b"a: 1\n"
TAGGED = b"a: !!python/name:canary.x\n"


def as_tar(files, link, target):
    return make.tar_of(files, make.symlink(link, target))


def as_zip(files, link, target):
    return make.zip_of(files, make.zip_symlink(link, target))


def as_cpio(files, link, target):
    entries = (make.cpio_entry(*file, inode=index + 2) for index, file in enumerate(files.items()))
    return make.cpio(*entries, make.cpio_entry(link, target.encode(), stat.S_IFLNK | 0o777))


def as_rar4(files, link, target):
    entries = (old_member(name.encode(), data) for name, data in files.items())
    return rar4(*entries, old_member(link.encode(), target.encode(), mode=stat.S_IFLNK))


def as_rar5(files, link, target):
    entries = (member(name.encode(), data) for name, data in files.items())
    return rar5(*entries, member(link.encode(), b"", extra=sized(b"\5\1\0" + sized(target.encode()))))


PACKERS = {"tar": as_tar, "zip": as_zip, "cpio": as_cpio, "rar4": as_rar4, "rar5": as_rar5}
RESPELLED = {
    "tar-parent": ("tar", "k/../y", "k/y"),
    "tar-twin": ("tar", "Y", "y"),
    "cpio-parent": ("cpio", "k/../y", "k/y"),
    "zip-control": ("zip", "y\1", "y"),
    "zip-icon": ("zip", "Icon\r", "Icon"),
    "rar4-dots": ("rar4", ".../y", "y"),
    "rar4-mark": ("rar4", "\ufffey", "y"),
    "rar5-dots": ("rar5", ".../y", "y"),
    "rar5-mark": ("rar5", "\ufffey", "y"),
    "rar5-cut": ("rar5", "yé", "y"),
    "rar5-backslash": ("rar5", "d/e\\y", "d/e_y"),
}


@pytest.mark.parametrize("case", RESPELLED)
def test_a_respelled_member_that_replaces_the_target(gb, case):
    kind, stored, written = RESPELLED[case]
    files = {written: CALM, stored: TAGGED}
    assert is_doubted(gb, "a", PACKERS[kind](files, "x.yaml", written))
    assert not is_doubted(gb, "a", PACKERS[kind](files, "x", written))


@pytest.mark.parametrize("link", ["x.yaml", "x.md", "x.pt2", ".zmetadata", "x.img"])
def test_a_respelled_member_where_a_link_dangles(gb, link):
    assert is_doubted(gb, "a.rar", as_rar5({".../y": TAGGED}, link, "y"))
    assert is_doubted(gb, "a.tar", as_tar({"é": TAGGED}, link, "y"))


@pytest.mark.parametrize(
    ("link", "target", "doubted"),
    [("lé/d/l", "../../y", True), ("x.yamlé/l", "y", True), ("lé/l", "y", False), ("d/lé", "../y", False)],
    ids=["climbs", "named", "sibling", "stays"],
)
def test_a_link_whose_path_unrar_cuts(gb, link, target, doubted):
    assert is_doubted(gb, "a.rar", as_rar5({"y": CALM}, link, target)) == doubted


def test_a_target_that_unrar_respells(gb):
    assert is_doubted(gb, "a.rar", as_rar5({"y": TAGGED}, "x.yaml", "\ufffey"))


@pytest.mark.parametrize("kind", PACKERS)
def test_a_link_among_names_that_people_write(gb, kind):
    files = {"y": CALM, "é.txt": b"x", "__MACOSX/Icon\r": b"x", "a..b": b"x", "n.txt": b"x", "N.txt": b"y"}
    assert not is_doubted(gb, "a", PACKERS[kind](files, "x.yaml", "y"))


def add_piped(gb):
    subprocess.run(["7zz", "a", "-bso0", "-si", "b.7z"], input=TAGGED, cwd=gb.folder, check=True)
    return (gb.folder / "b.7z").read_bytes()


@pytest.mark.parametrize(("link", "doubted"), [("x.yaml.7z", True), ("latest.7z", False)])
def test_a_link_that_names_the_member_of_a_piped_7z(gb, link, doubted):
    assert is_doubted(gb, "a.tar", as_tar({"b.7z": add_piped(gb)}, link, "b.7z")) == doubted


def test_a_link_to_the_member_of_a_piped_7z(gb):
    (gb.folder / "x.yaml").symlink_to("b")
    subprocess.run(["7zz", "a", "-bso0", "-snl", "b.7z", "x.yaml"], cwd=gb.folder, check=True)
    assert not is_doubted(gb, "a.7z", (gb.folder / "b.7z").read_bytes())
    assert is_doubted(gb, "a.7z", add_piped(gb))
