"""A member is also checked under the name that a reader makes of its own."""

import archive_maker as make
import pytest
from support.archives import is_doubted, outcome
from support.rars import member, old_member, rar4, rar5, sized

# XML by its first bytes, so that it is not counted as unread, and YAML with a tag.
TWO_FACED = b'<?xml version="1.0"?><a>: !!python/name:canary.x #</a>\n'


def as_zip(name, data, host=3):
    return make.zipped(make.ZipEntry(name, data, host=host))


PACKERS = {
    "zip": as_zip,
    "dos": lambda name, data: as_zip(name, data, host=0),
    "ar": lambda name, data: make.ar((name.decode(), data)),
    "rar4": lambda name, data: rar4(old_member(name, data)),
    "rar5": lambda name, data: rar5(member(name, data)),
}
RESPELLED = {
    "control": ("zip", b"x.ya\1ml"),
    "return": ("zip", b"x.yaml\r"),
    "last-byte": ("zip", b"x.yaml\xff"),
    "version": ("zip", b"x.yaml;1\1"),
    "backslash": ("zip", b"x.yaml\\."),
    "ar": ("ar", b"x.yaml/z/"),
    "dos": ("dos", b"x.ya\x98ml"),
    "rar4-mark": ("rar4", "x.ya\ufffeml".encode()),
    "rar5-mark": ("rar5", "x.ya\ufffeml".encode()),
    "rar4-cut": ("rar4", "x.yamlé".encode()),
    "rar5-cut": ("rar5", "x.yamlé".encode()),
    "rar5-cut-folder": ("rar5", "x.yamlé/z".encode()),
}


@pytest.mark.parametrize("case", RESPELLED)
def test_a_name_that_is_respelled_to_a_suffix(gb, case):
    kind, name = RESPELLED[case]
    assert outcome(gb, "a", PACKERS[kind](name, TWO_FACED)) == "code_exec.yaml_tag"
    assert not is_doubted(gb, "a", PACKERS[kind](name, b"a: 1\n"))


def test_a_letter_that_unzip_makes_of_a_name_from_dos(gb):
    assert outcome(gb, "a", PACKERS["dos"](b"x.p\xd5ckle", b"cos\nsystem\n.")).startswith("code_exec.")


def test_a_link_whose_name_is_respelled(gb):
    link = member("x.ya\ufffeml".encode(), b"", extra=sized(b"\5\1\0" + sized(b"y")))
    assert outcome(gb, "a", rar5(member(b"y", TWO_FACED), link)) == "code_exec.yaml_tag"
    for name in "x.ya\1ml", "x.yaml\\.":
        archive = make.zip_of({"y": TWO_FACED}, make.zip_symlink(name, "y"))
        assert outcome(gb, "a", archive) == "code_exec.yaml_tag"
    assert is_doubted(gb, "a", make.zip_of({"y\1": TWO_FACED}, make.zip_symlink("x.ya\1ml", "y")))


@pytest.mark.parametrize("kind", ["zip", "dos", "rar4", "rar5"])
@pytest.mark.parametrize("name", ["Ę.json", "И.json", "d\\a.json", "a.json\r"], ids=["pl", "ru", "dir", "cr"])
def test_names_that_people_write(gb, kind, name):
    assert not is_doubted(gb, "a", PACKERS[kind](name.encode(), b'{"a": 1}'))


@pytest.mark.parametrize(("folder", "count"), [("./", 2044), ("é" * 40 + "/", 17)], ids=["plain", "escaped"])
def test_a_path_that_unzip_cuts(gb, folder, count):
    assert is_doubted(gb, "a", as_zip(folder * count + "xx.yamlzz", TWO_FACED))
    assert not is_doubted(gb, "a", as_zip(folder * (count - 1) + "xx.yamlzz", TWO_FACED))


REPLACING = {
    "dos": (b"y\x98", 0, "y"),
    "dot": (b"d/.\x98", 0, "d/_"),
    "hpfs": (b"\xd5", 6, "i"),
    "escape": ("é".encode(), 3, "#U00e9"),
}


@pytest.mark.parametrize("case", REPLACING)
def test_a_member_of_a_zip_that_is_respelled_onto_a_target(gb, case):
    stored, host, written = REPLACING[case]
    files = make.ZipEntry(written, b"a: 1\n"), make.ZipEntry(stored, TWO_FACED, host=host)
    assert is_doubted(gb, "a", make.zipped(*files, make.zip_symlink("x.yaml", written)))
    assert not is_doubted(gb, "a", make.zipped(*files, make.zip_symlink("x", written)))


def test_a_member_of_a_zip_that_is_respelled_onto_a_link_on_the_way(gb):
    links = make.zip_symlink("#U00e9", "y"), make.zip_symlink("x.yaml", "#U00e9")
    assert is_doubted(gb, "a", make.zip_of({"é": TWO_FACED, "y": b"a: 1\n"}, *links))


def test_a_name_from_dos_that_becomes_utf_8(gb):
    files = make.ZipEntry("é", b"a: 1\n"), make.ZipEntry(b"\xc7\xb8", TWO_FACED, host=0)
    assert is_doubted(gb, "a", make.zipped(*files, make.zip_symlink("x.yaml", "é")))


def test_links_in_a_zip_as_git_writes_it(gb):
    names = "docs/index.md", "docs/café.txt", "été/données.json", "Привет.txt", "Ę.txt"
    files = (make.ZipEntry(name, b"{}", host=0, flags=0x800) for name in names)
    links = make.zip_symlink("README.md", "docs/index.md"), make.zip_symlink("été/a.json", "données.json")
    assert not is_doubted(gb, "a", make.zipped(*files, *links))


def hard_link(name, target):
    return make.tar_entry(name, kind="1", target=target)


@pytest.mark.parametrize("link", [make.symlink, hard_link], ids=["symbolic", "hard"])
@pytest.mark.parametrize("rest", ["", "/y"], ids=["file", "folder"])
def test_names_that_node_tar_reads_as_one(gb, link, rest):
    files = {"\ufffd" + rest: b"a: 1\n", b"\xff" + rest.encode(): TWO_FACED, "z": b"a: 1\n"}
    assert is_doubted(gb, "a", make.tar_of(files, link("h", "\ufffd" + rest), link("x.yaml", "h")))
    assert not is_doubted(gb, "a", make.tar_of(files, link("x.yaml", "z")))


@pytest.mark.parametrize(("target", "doubted"), [("y", True), ("z", False)])
def test_a_stand_in_that_node_tar_may_write_over_a_target(gb, target, doubted):
    renamed = make.tar_entry("P", "11 path=é\n".encode(), kind="x"), make.tar_entry("y", TWO_FACED)
    archive = make.tar_of({"y": b"a: 1\n", "z": b"a: 1\n"}, *renamed, make.symlink("x.yaml", target))
    assert is_doubted(gb, "a", archive) == doubted


@pytest.mark.parametrize("name", ["a.zip解压/b.json", "a.pdf的说明.txt"], ids=["folder", "file"])
def test_a_name_in_a_rar_that_goes_on_after_a_suffix(gb, name):
    assert not is_doubted(gb, "a", rar5(member(name.encode(), b'{"a": 1}')))
