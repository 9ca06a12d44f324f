"""A tar that is accepted and complete holds nothing more for a reader that takes it another way."""

import lzma
import struct

import archive_maker as make
import pytest
from support.archives import is_doubted

INNER = make.tar_entry("canary", b"x") + bytes(1024)


def test_a_tar_whose_first_name_starts_the_old_form_of_gzip(gb):
    assert is_doubted(gb, "a.tgz", make.tar(make.tar_entry(b"\x1f\x9e\x08\x04", b"x")))
    assert not is_doubted(gb, "a.tar", make.tar_of({"WARC/a": b"x"}))


def test_a_tar_whose_first_name_is_bare_lzma(gb):
    settings = {"id": lzma.FILTER_LZMA1, "dict_size": 4096, "lc": 0, "lp": 0, "pb": 1}
    packed = lzma.compress(INNER, lzma.FORMAT_ALONE, filters=[settings])
    name = packed[:5] + struct.pack("<Q", len(INNER)) + packed[13:]
    assert is_doubted(gb, "a.tar", make.tar(make.tar_entry(name[:100], b"x")))
    assert not is_doubted(gb, "a.tar", make.tar_of({"a0": b"x"}))


DEEP = make.symlink("a/b/s", "../..")
FOLDERS = make.folder("d/e/f/")
CLIMBER = make.symlink("l/m", "../../..")
LONG_TARGET = make.tar_entry("././@LongLink", b"a/b/" + b"./" * 2100 + b"s\0", kind="K")
TIMED = make.tar_entry("k/m", kind="2", target="..", magic=b"ustar  \0", prefix=b"00000000001")
UNSURE_TARS = {
    "long": [DEEP, LONG_TARGET, make.symlink("l", "a/b/" + "./" * 48)],
    "empty": [DEEP, make.symlink("a/b/s/l", "")],
    "hard": [DEEP, make.hardlink("h", "x/y/../a/b/s")],
    "parent": [FOLDERS, make.symlink("d/../l", "d/e/f"), CLIMBER],
    "behind": [FOLDERS, make.symlink("k", "d/.."), make.symlink("k/l", "d/e/f"), CLIMBER],
    "backslash": [make.symlink("z2/e/d", ".."), make.tar_entry("z2\\e/d/a", b"x")],
    "time": [make.symlink("00000000001/k", ".."), TIMED],
}


@pytest.mark.parametrize("case", UNSURE_TARS)
def test_tar_links_that_lead_outside_for_some_reader(gb, case):
    assert is_doubted(gb, "a.tar", make.tar_of({"z": b"x"}, *UNSURE_TARS[case]))


def test_links_that_stay_inside_for_every_reader(gb):
    assert not is_doubted(gb, "a.tar", make.tar(DEEP, TIMED, make.symlink("d/\u00e9", "../a")))
    assert not is_doubted(gb, "a.tar", make.tar(FOLDERS, make.symlink("l", "d/e/f"), CLIMBER))
    assert not is_doubted(gb, "a.tar", make.tar(FOLDERS, DEEP, make.symlink("l", "d/e/../e/f")))


@pytest.mark.parametrize(
    ("kind", "body", "padding"),
    [
        ("x", make.pax_record("mtime", "1"), make.pax_record("path", "../canary")),
        ("g", make.pax_record("mtime", "1"), make.pax_record("path", "../canary")),
        ("L", b"a", b".yaml"),
        ("K", b".", b"./canary"),
    ],
    ids=["pax", "global", "name", "target"],
)
def test_an_extension_that_runs_into_its_padding(gb, kind, body, padding):
    content = make.tar(make.tar_entry("x", body + padding, kind, size=len(body)), make.symlink("a", "."))
    assert gb.rejection(gb.file("a.tar", content))["code"] == "ambiguous.member_header"


def test_stray_bytes_after_a_long_name_that_has_ended(gb):
    name = make.tar_entry("x", b"a\0stray", "L", size=2)
    assert not is_doubted(gb, "a.tar", make.tar(name, make.tar_entry("a")))


@pytest.mark.parametrize(
    "extension",
    [make.pax(("linkpath", "")), make.pax(("linkpath", ""), kind="g"), make.tar_entry("x", b"\0", "K")],
    ids=["pax", "global", "gnu"],
)
def test_an_extension_that_empties_a_target(gb, extension):
    content = make.tar(make.tar_entry("a"), extension, make.symlink("b", "a"))
    assert gb.rejection(gb.file("a.tar", content))["code"] == "ambiguous.member_header"


def test_a_volume_label(gb):
    for name in ("setup.py", "a/b", "a\\b", ".npmrc"):
        assert is_doubted(gb, "a.tar", make.tar(make.tar_entry(name, kind="V"), make.tar_entry("a")))
    label = make.pax(("GNU.volume.label", "canary"), kind="g")
    assert not is_doubted(gb, "a.tar", make.tar(label, make.tar_entry("a")))


def test_a_sparse_member_with_a_pax_size(gb):
    sparse = {"size": "1024", "numblocks": "1", "map": "512,512"}
    records = [(f"GNU.sparse.{key}", value) for key, value in sparse.items()]
    member = make.tar_entry("a", bytes(512))
    assert is_doubted(gb, "a.tar", make.tar(make.pax(("size", "512"), *records), member))
    assert not is_doubted(gb, "a.tar", make.tar(make.pax(*records), member))


def test_sparse_maps_that_readers_fill_otherwise(gb):
    first = (0, b"x" * 512)
    assert is_doubted(gb, "a.tar", make.tar(make.old_sparse("a", 1024, [first])))
    assert is_doubted(gb, "a.tar", make.tar(make.old_sparse("a", 512, [(0, b"")] * 4 + [first])))
    assert not is_doubted(gb, "a.tar", make.tar(make.old_sparse("a", 1024, [first, (1024, b"")])))


def test_a_hard_link_to_a_later_member(gb):
    later = make.tar_entry("a", b"b: !!python/name:canary.x\n")
    assert is_doubted(gb, "a.tar", make.tar(make.hardlink("a.yaml", "a"), later))
    assert not is_doubted(gb, "a.tar", make.tar(make.hardlink("a.yaml", "absent"), later))


def test_a_long_target_as_bsdtar_writes_it_in_the_form_of_gnu(gb):
    target = "n" * 150
    extension = make.tar_entry("././@LongLink", target.encode() + b"\0", "K", target[:100], magic=make.GNU)
    link = make.tar_entry("package/a", kind="2", target=target[:100], magic=make.GNU)
    assert not is_doubted(gb, "a.tar", make.tar(extension, link))
    manifest = make.tar_entry("package/package.json", b'{"name": "a", "version": "1.0.0"}')
    package = gb.file("a-1.0.0.tgz", make.gz(make.tar(manifest, extension, link)))
    assert gb.rejection(package)["code"] == "ambiguous.member_header"


@pytest.mark.parametrize("stand_in", ["d/", ""], ids=["folder", "empty"])
def test_a_stand_in_that_names_no_file(gb, stand_in):
    path = make.pax(("path", "d/\u20ac"))
    assert is_doubted(gb, "a.tar", make.tar(path, make.tar_entry(stand_in, INNER)))
    assert not is_doubted(gb, "a.tar", make.tar(path, make.tar_entry(stand_in, b"text")))
    assert not is_doubted(gb, "a.tar", make.tar(path, make.tar_entry("d/_", INNER)))


def test_a_sparse_member_whose_stand_in_is_a_folder(gb):
    size = len(INNER)
    records = {"size": str(size), "numblocks": "1", "name": "a", "map": f"0,{size}"}
    header = make.pax(*((f"GNU.sparse.{key}", value) for key, value in records.items()))
    assert is_doubted(gb, "a.tar", make.tar(header, make.tar_entry("GNUSparseFile.0/", INNER)))
    assert not is_doubted(gb, "a.tar", make.tar(header, make.tar_entry("GNUSparseFile.0/a", INNER)))


def test_a_link_that_leaves_its_extensions_to_the_next_member(gb):
    link = make.tar_entry("s", kind="2")
    sized = make.tar(make.pax(("linkpath", "t"), ("size", "0")), link, make.tar_entry("t", INNER))
    assert gb.rejection(gb.file("a.tar", sized))["code"] == "ambiguous.member_header"
    first = make.pax(("linkpath", "t")) + link
    file = make.tar_entry("t", b"x")
    assert is_doubted(gb, "a.tar", make.tar(file, first, make.symlink("a.yaml", "u")))
    assert not is_doubted(gb, "a.tar", make.tar(first, file, make.symlink("a.yaml", "u")))


def test_a_prefix_that_is_empty_and_ends_in_a_byte(gb):
    manifest = make.tar_entry("package/package.json", b'{"name": "a", "version": "1.0.0"}')
    stray = make.tar_entry("binding.gyp", b"{}", prefix=bytes(130) + b"x")
    package = gb.file("a-1.0.0.tgz", make.gz(make.tar(manifest, stray)))
    assert gb.rejection(package)["code"] == "ambiguous.member_header"
    assert not is_doubted(gb, "a.tar", make.tar(stray))


@pytest.mark.parametrize("pack", [bytes, make.gz], ids=["plain", "gzip"])
def test_a_header_at_the_end_of_a_member_with_a_long_sparse_map(gb, pack):
    header = make.tar_entry("canary")
    extents = [(1024 * i, b"a" * 512) for i in range(4)]
    for last, doubted in (header, True), (header + b"a" * 512, False):
        member = make.old_sparse("a", 4097 + len(last), [*extents, (4097, last)])
        assert is_doubted(gb, "a.tgz", pack(make.tar(member))) == doubted


@pytest.mark.parametrize(("name", "doubted"), [("a/.", True), ("a/.//", True), ("./a", False)])
def test_a_link_whose_name_ends_in_a_dot(gb, name, doubted):
    links = make.symlink(name, "d/e") + make.symlink("l", "a/../..")
    content = make.tar(make.folder("d/e/"), links, make.tar_entry("l/canary", b"x"))
    assert is_doubted(gb, "a.tar", content) == doubted


def test_a_link_that_dangles_only_by_case(gb):
    content = make.tar(make.tar_entry("y", b"a: !!python/name:canary.x\n"), make.symlink("c.yaml", "Y"))
    assert gb.rejection(gb.file("a.tar", content))["code"] == "code_exec.yaml_tag"


def test_a_hard_link_to_a_symlink_in_another_folder(gb):
    links = make.symlink("d/s", "t") + make.hardlink("a.yaml", "d/s")
    hostile = make.tar(make.tar_entry("d/t", b"a: !!python/name:canary.x\n"), links)
    assert gb.rejection(gb.file("a.tar", hostile))["code"] == "code_exec.yaml_tag"
    assert not is_doubted(gb, "a.tar", make.tar(make.tar_entry("d/t", b"a: 1\n"), links))


@pytest.mark.parametrize(
    ("name", "target", "doubted"),
    [
        ("l", "j/../a/b/s/..", True),
        ("j/m", "../a/b/s/..", True),
        ("l", "d/../j/x", False),
        ("d/l", "../j", False),
    ],
    ids=["through", "behind", "before", "chain"],
)
def test_a_link_that_climbs_from_a_chain_of_links(gb, name, target, doubted):
    start = FOLDERS + DEEP + make.symlink("k", "d/e/f")
    end = make.tar_entry("j/x", b"x") + make.symlink(name, target)
    assert is_doubted(gb, "a.tar", make.tar(start, make.symlink("j", "k"), end)) == doubted


SPARSE = {"size": "1", "numblocks": "1", "name": "z", "map": "0,1"}
RENAMED = {
    "prefix": make.tar_entry("t", magic=make.GNU, prefix=b"k"),
    "sparse": make.pax(*((f"GNU.sparse.{key}", value) for key, value in SPARSE.items()))
    + make.tar_entry("k/GNUSparseFile.0/z", b"x"),
}


@pytest.mark.parametrize("case", RENAMED)
def test_a_renamed_member_whose_folder_takes_the_place_of_a_link(gb, case):
    links = FOLDERS + DEEP + make.symlink("k", "d/e/f")
    climber = make.symlink("l", "k/../a/b/s/..")
    assert is_doubted(gb, "a.tar", make.tar(RENAMED[case], links, climber))
    assert not is_doubted(gb, "a.tar", make.tar(RENAMED[case], links, make.symlink("l", "k")))
    assert not is_doubted(gb, "a.tar", make.tar(links, climber))


def test_a_dangling_link_that_may_reach_a_renamed_member(gb):
    renamed = RENAMED["prefix"]
    link = make.symlink("c.yaml", "k/t")
    assert is_doubted(gb, "a.tar", make.tar(renamed, link))
    assert is_doubted(gb, "a.tar", make.tar(renamed, make.tar_entry("K/T", b"a: 1"), link))
    assert is_doubted(gb, "a.tar", make.tar(renamed, make.hardlink("c.yaml", "k/t")))
    assert not is_doubted(gb, "a.tar", make.tar(make.tar_entry("t", b"x"), link))
    assert not is_doubted(gb, "a.tar", make.tar(renamed, make.symlink("c", "k/t")))
    assert not is_doubted(gb, "a.tar", make.tar(renamed, make.symlink("c.yaml", "t")))


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("c.md", b'---\na: !!python/name:canary.x ""\n---\n', "code_exec.yaml_tag"),
        ("c.dtd", b'%x;<!ENTITY e SYSTEM "canary.txt">', "external_ref.xml_entity"),
    ],
    ids=["card", "dtd"],
)
def test_a_link_whose_name_counts_only_with_the_right_start(gb, name, content, code):
    link = make.symlink(name, "y.txt")
    assert gb.rejection(gb.file("a.tar", make.tar_of({"y.txt": content}, link)))["code"] == code
    assert not is_doubted(gb, "a.tar", make.tar_of({"y.txt": b"# Title\n"}, link))
    assert is_doubted(gb, "a.tar", make.tar_of({"y.csv": b"a,b\n1,2\n"}, make.symlink(name, "y.csv")))


CARD = b'---\na: !!python/name:canary.x ""\n---\n'


@pytest.mark.parametrize("link", ["c.txt", "c.csv", "c.jinja"])
@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("y.dtd", b'%x;<!ENTITY e SYSTEM "canary.txt">', "external_ref.xml_entity"),
        ("y.md.gz", make.gz(CARD), "code_exec.yaml_tag"),
        ("y.md.", CARD, "code_exec.yaml_tag"),
    ],
    ids=["dtd", "packed", "dot"],
)
def test_a_link_takes_no_check_from_a_card_or_dtd(gb, name, content, code, link):
    archive = make.tar_of({name: content}, make.symlink(link, name))
    assert gb.rejection(gb.file("a.tar", archive))["code"] == code


@pytest.mark.parametrize(
    ("name", "links"),
    [("README.txt", ["README.md"]), ("README.md", ["README.txt"]), ("y.md", ["c.md", "c.txt"])],
    ids=["to-text", "to-card", "both"],
)
def test_a_readme_that_is_also_named_as_text(gb, name, links):
    entries = [make.symlink(link, name) for link in links]
    assert not is_doubted(gb, "a.tar", make.tar_of({name: b"# Title\n"}, *entries))
    assert gb.rejection(gb.file("a.tar", make.tar_of({name: CARD}, *entries)))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize(
    ("target", "stand_in", "expected"),
    [
        ("é", "other", True),
        ("é/x", "/x", True),
        ("d/é/../../x", "d//../../x", True),
        ("é", "é", False),
        ("aé", "a?", False),
        ("aé", "a", False),
        ("é" + "a" * 120, "?" + "a" * 99, False),
        ("é" * 60, "././@LongSymLink", False),
    ],
    ids=["another", "absolute", "climbs", "kept", "marked", "dropped", "cut", "bsdtar"],
)
def test_a_target_on_which_node_tar_falls_back(gb, target, stand_in, expected):
    link = make.pax(("linkpath", target)), make.tar_entry("link", kind="2", target=stand_in)
    assert is_doubted(gb, "a.tar", make.tar(*link)) == expected


@pytest.mark.parametrize(("target", "expected"), [("l/../x", True), ("../x", False)], ids=["leans", "plain"])
def test_a_link_under_its_stand_in(gb, target, expected):
    link = make.pax(("path", "d/e/\u20ac")), make.symlink("m", target)
    assert is_doubted(gb, "a.tar", make.tar(*link, make.symlink("l", "."))) == expected


BINARY = ("SCHILY.xattr.user.a", "a\0b")
TAGGED = b"!!python/object/apply:os.getcwd []\n"
LOST_PATH = make.pax(("path", "a.txt"), BINARY)
LOST_TARGET = make.pax(("linkpath", "b"), BINARY)
PLAIN = make.tar_entry("b", b"a: 1\n")
LOST_ON_7_ZIP = {
    "symlink": [PLAIN, LOST_TARGET, make.symlink("c", "other")],
    "hardlink": [PLAIN, LOST_TARGET, make.hardlink("c", "other")],
    "moved": [PLAIN, LOST_PATH, make.symlink("c.yaml", "b")],
    "nameless": [LOST_PATH, make.tar_entry("", TAGGED)],
    "climbs": [LOST_PATH, make.tar_entry("../b", TAGGED)],
    "gap": [LOST_PATH, make.tar_entry("b", TAGGED), make.symlink("c.yaml", "b")],
    "place": [LOST_PATH, make.tar_entry("b", TAGGED), PLAIN, make.symlink("c.yaml", "b")],
}


@pytest.mark.parametrize("header", [LOST_PATH, make.long_name("./" * 8200 + "a.txt")], ids=["nul", "long"])
def test_a_file_is_checked_under_the_name_that_7_zip_falls_back_on(gb, header):
    data = make.tar(header, make.tar_entry("a.yaml", TAGGED))
    assert gb.rejection(gb.file("a.tar", data))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize("case", LOST_ON_7_ZIP)
def test_a_header_that_misleads_7_zip(gb, case):
    assert is_doubted(gb, "a.tar", make.tar(*LOST_ON_7_ZIP[case]))


def test_binary_attributes_as_packers_write_them(gb):
    name = "d/" + "a" * 120 + ".txt"
    file = make.pax(("path", name), BINARY), make.tar_entry(name[:100], b"text")
    assert not is_doubted(gb, "a.tar", make.tar(*file, PLAIN, LOST_TARGET, make.symlink("c.yaml", "b")))


LONG = "n" * 100


def cut_link(name, target, kind="2", own=None):
    body = target.encode() + b"\0"
    extension = make.tar_entry("././@LongLink", body, "K", target[:100], magic=make.GNU)
    return extension + make.tar_entry(name, kind=kind, target=own or target[:100], magic=make.GNU)


SPARE_TARGET = make.tar_entry("././@LongLink", b"x\0", "K") + make.tar_entry("s", kind="2")
CUT_LINKS = {
    "sound": ([make.tar_entry(LONG, b"a"), cut_link("a", LONG + "n")], False),
    "another file": ([make.tar_entry(LONG, b"a"), cut_link("a.yaml", LONG + "n")], True),
    "a parent": ([cut_link("a", "./" * 49 + "..n")], True),
    "another target": ([cut_link("a", LONG + "n", own="m" * 100)], True),
    "climbed from": ([cut_link("a", LONG + "/b/c"), make.symlink("b", "a/../..")], True),
    "copied": ([cut_link("a", LONG + "n"), make.tar_entry("b.yaml", kind="1", target="a")], True),
    "led through": (
        [make.symlink("s", "l/f"), make.tar_entry("a.yaml", kind="1", target="s"), cut_link("l", LONG + "n")],
        True,
    ),
    "led through by a copy": (
        [
            make.symlink("b/s", "l/../f"),
            make.tar_entry("s", kind="1", target="b/s"),
            cut_link("l", LONG + "n"),
        ],
        True,
    ),
    "hard": ([cut_link("a", LONG + "n", "1")], True),
    "renamed": ([make.tar_entry("é"), cut_link("a.npy", LONG + ".npy")], True),
    "spare target": ([SPARE_TARGET, cut_link("a", LONG + "n")], True),
}


@pytest.mark.parametrize("case", CUT_LINKS)
def test_a_long_target_that_node_tar_cuts(gb, case):
    entries, is_unsure = CUT_LINKS[case]
    assert is_doubted(gb, "a.tar", make.tar(*entries)) == is_unsure


@pytest.mark.parametrize(("link", "doubted"), [(".zmetadata", True), ("m.textproto", True), ("m", False)])
def test_a_cut_target_under_a_name_that_promises_no_format(gb, link, doubted):
    cut = "./" * 47 + "a.json"
    long_target = make.tar_entry("././@LongLink", cut.encode() + b"x\0", "K", cut, magic=make.GNU)
    content = make.tar_of({"a.json": b"{}", "a.jsonx": b"x"}, long_target, make.symlink(link, cut))
    assert is_doubted(gb, "a.tar", content) == doubted
