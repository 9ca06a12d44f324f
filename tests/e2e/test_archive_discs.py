"""A disc image has up to three trees, and a reader may take any of them."""

import gzip
import stat
import struct
import subprocess

import archive_maker as make
import pytest
from support.archives import digests, digests_of, extracted
from support.command import ROOT, finding_codes

FILES = {"tides.csv": b"a,b\n1,2\n", "deep/folder/notes.parquet.txt": b"calm\n"}
UDF_ANCHOR = 256 * 2048


def image(gb, files, *options):
    for path, content in files.items():
        gb.file(f"disc/{path}", content)
    argv = ["genisoimage", "-quiet", *options, gb.folder / "disc"]
    return subprocess.run(argv, capture_output=True, check=True).stdout


def renamed(disc, old, new):
    assert old in disc and len(old) == len(new)
    return disc.replace(old, new)


@pytest.mark.parametrize("options", [["-J"], ["-R"], ["-R", "-J", "-udf"], ["-J", "-udf"]], ids=" ".join)
def test_trees_that_agree_are_one_listing(gb, options):
    disc = image(gb, FILES, *options)
    for path in gb.file("a.iso", disc), gb.file("a.iso.gz", gzip.compress(disc, 1)):
        report = gb.scan(path)
        assert (report["complete"], report["findings"]) == (True, [])
        assert digests(report["result"]) == digests_of(FILES)


@pytest.mark.parametrize("tree", ["-J", "-udf"])
def test_a_file_that_only_one_tree_has_is_listed_and_opened(gb, tree):
    path = gb.file("a.iso", image(gb, FILES, "-R", tree, "-hide", "tides.csv"))
    report = gb.scan(path)
    assert (report["complete"], finding_codes(report)) == (True, ["note.second_reading"])
    assert digests(report["result"]) == digests_of(FILES)
    assert (extracted(gb, path) / "tides.csv").read_bytes() == FILES["tides.csv"]
    hostile = {"x.h5": (ROOT / "corpus/hostile/external-link.h5").read_bytes()}
    rejection = gb.rejection(gb.file("b.iso", image(gb, hostile, "-R", tree, "-hide", "x.h5")))
    assert (rejection["code"], rejection["where"]["member"]) == ("external_ref.hdf5_link", ["x.h5"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"TIDES.CSV;1", b"../ES.CSV;1"),
        ("tides.csv".encode("utf-16-be"), "../es.csv".encode("utf-16-be")),
        (b"\x08tides.csv", b"\x08../es.csv"),
    ],
    ids=["plain", "Joliet", "UDF"],
)
def test_a_path_that_leaves_in_any_tree_rejects(gb, old, new):
    disc = renamed(image(gb, FILES, "-R", "-J", "-udf"), old, new)
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "unsafe_path.escape"


def test_a_file_is_read_by_its_name_in_another_tree(gb):
    disc = image(gb, {"config.blob": '"b": !!python/name:os.path.exists\n'}, "-R", "-udf")
    disc = renamed(disc, b"\x08config.blob", b"\x08config.yaml")
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


def test_a_tree_that_cannot_be_read_is_not_clean(gb):
    disc = bytearray(image(gb, FILES, "-R", "-udf"))
    disc[UDF_ANCHOR] = 0
    report = gb.scan(gb.file("a.iso", bytes(disc)))
    assert (report["complete"], finding_codes(report)) == (False, ["note.second_reading"])


def test_a_disc_with_no_tree_but_udf(gb):
    disc = image(gb, FILES, "-udf")
    start = disc.index(b"\0BEA01")
    disc = disc[: 16 * 2048] + disc[start:UDF_ANCHOR].ljust(UDF_ANCHOR - 16 * 2048, b"\0") + disc[UDF_ANCHOR:]
    report = gb.scan(gb.file("a.iso", disc))
    assert (report["complete"], report["findings"]) == (True, [])
    assert digests(report["result"]) == digests_of(FILES)


def test_content_under_the_mode_of_a_link(gb):
    """7-Zip takes the content for the link's target."""
    disc = bytearray(image(gb, {"a-b": b"canary"}, "-R"))
    mode = disc.index(b"PX", disc.index(b"A_B.;1")) + 4
    struct.pack_into("<I", disc, mode, stat.S_IFLNK | 0o777)
    assert gb.rejection(gb.file("a.iso", bytes(disc)))["code"] == "ambiguous.member_header"


TAGGED = b'"b": !!python/name:canary.x\n'


def wide(text):
    return text.encode("utf-16-be", "surrogatepass")


def assert_doubted(gb, disc):
    report = gb.scan(gb.file("a.iso", bytes(disc)))
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.second_reading" in finding_codes(report)


def test_a_folder_that_ends_within_a_record(gb):
    disc = bytearray(image(gb, {"last": b"calm"}, "-R", "-J"))
    size = (disc.index(wide("last")) - 33) % 2048 + 1
    disc[17 * 2048 + 166 : 17 * 2048 + 174] = struct.pack("<I", size) + struct.pack(">I", size)
    assert_doubted(gb, disc)


def test_a_joliet_name_ends_at_a_nul(gb):
    disc = renamed(image(gb, {"config.blob": TAGGED}, "-R", "-J"), wide("config.blob"), wide("c.yaml\0blob"))
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


def name_field(name, flags=0):
    return b"NM" + bytes([5 + len(name), 1, flags]) + name


@pytest.mark.parametrize(
    "fields",
    [
        name_field(b"c.yaml") + name_field(b"c"),
        name_field(b"c.yaml", flags=1) + name_field(b"c"),
        b"ST\4\1" + name_field(b"ccc.yaml"),
    ],
    ids=["twice", "continued", "late"],
)
def test_a_file_is_read_by_its_first_rock_ridge_name(gb, fields):
    disc = renamed(image(gb, {"configs.blob": TAGGED}, "-R"), name_field(b"configs.blob"), fields)
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


def test_a_link_whose_first_rock_ridge_name_is_another(gb):
    gb.file("disc/deep/data", TAGGED)
    (gb.folder / "disc/deep/configs.link").symlink_to("../deep/./data")
    disc = image(gb, {"long" * 50: b"calm"}, "-R")
    report = gb.scan(gb.file("a.iso", disc))
    assert (report["complete"], report["findings"]) == (True, [])
    assert_doubted(gb, renamed(disc, name_field(b"configs.link"), name_field(b"c.yaml") + name_field(b"c")))


def test_a_udf_tree_needs_only_its_anchor(gb):
    disc = renamed(image(gb, {"x.yaml": TAGGED}, "-R", "-udf", "-hide", "x.yaml"), b"BEA01", b"BEA02")
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


def test_a_disc_with_an_anchor_for_smaller_sectors(gb):
    disc = bytearray(image(gb, FILES, "-R", "-udf"))
    disc[256 * 512 : 257 * 512] = disc[UDF_ANCHOR : UDF_ANCHOR + 512]
    assert gb.scan(gb.file("a.iso", bytes(disc)))["complete"]
    disc[UDF_ANCHOR + 100] ^= 1
    assert_doubted(gb, disc)


def test_an_anchor_that_states_another_sector(gb):
    disc = bytearray(image(gb, FILES, "-R", "-udf"))
    disc[256 * 512 : 257 * 512] = disc[UDF_ANCHOR : UDF_ANCHOR + 512]
    disc[UDF_ANCHOR + 12 : UDF_ANCHOR + 14] = b"\1\0"
    assert_doubted(gb, disc)


def test_a_joliet_name_goes_on_after_half_a_pair(gb):
    disc = renamed(image(gb, {"a.blob": TAGGED}, "-R", "-J"), wide("a.blob"), wide("\ud800.yaml"))
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize("name", [b"\x08c.yaml\0blobs", b"\x10" + wide("\ud800.yaml")], ids=["NUL", "half"])
def test_a_udf_name_ends_where_7_zip_ends_it(gb, name):
    disc = renamed(image(gb, {"configs.blob": TAGGED}, "-R", "-udf"), b"\x08configs.blob", name)
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize(("offset", "byte"), [(7, 1), (90, ord("X"))], ids=["flags", "level"])
def test_a_tree_that_is_only_nearly_joliet(gb, offset, byte):
    """7-Zip takes the first descriptor then, and its names for bytes."""
    disc = bytearray(renamed(image(gb, {"a.blob": TAGGED}, "-R", "-J"), wide("a.blob"), b"configs.yaml"))
    disc[17 * 2048 + offset] = byte
    disc[16 * 2048 : 18 * 2048] = disc[17 * 2048 : 18 * 2048] + disc[16 * 2048 : 17 * 2048]
    assert_doubted(gb, disc)


def test_a_link_in_the_joliet_tree(gb):
    disc = bytearray(image(gb, {"last": b""}, "-R", "-J"))
    root = (disc.index(wide("last")) - 33) // 2048 * 2048
    own, parent, last = disc[root : root + 34], disc[root + 34 : root + 68], disc[root + 68 : root + 110]
    records = own + b"SP\7\1\xbe\xef\0\0", parent, last + b"SL\x0e\1\0\0\7/canary"
    disc[root : root + 2048] = b"".join(bytes([len(each)]) + each[1:] for each in records).ljust(2048, b"\0")
    assert_doubted(gb, disc)


def test_a_target_whose_part_goes_on(gb):
    gb.file("disc/d/data", TAGGED)
    (gb.folder / "disc/c.yaml").symlink_to("dd/ata")
    disc = image(gb, {"ddata": b"a: 1\n"}, "-R")
    assert_doubted(gb, renamed(disc, b"\0\2dd\0\3ata", b"\1\1d\0\4data"))


@pytest.mark.parametrize("target", [".", "deep/..", "/".join(["long" * 10] * 6)], ids=["dot", "dots", "long"])
def test_links_as_a_packer_writes_them(gb, target):
    gb.file("disc/deep/data", b"calm")
    (gb.folder / "disc/link").symlink_to(target)
    report = gb.scan(gb.file("a.iso", image(gb, {}, "-R")))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    assert [each["target"] for each in report["result"]["members"] if each["target"]] == [target]


def test_json_is_checked_under_a_name_that_asks_for_more(gb):
    index = b'{"a": "/canary/a.bin"}'
    code = gb.rejection(gb.file("a.bin.index.json", index))["code"]
    disc = image(gb, {"a.bin.plain.json": index}, "-R", "-J")
    assert gb.scan(gb.file("a.iso", disc))["complete"]
    assert gb.rejection(gb.file("a.iso", renamed(disc, wide("plain"), wide("index"))))["code"] == code


def test_a_file_whose_first_mode_is_a_links(gb):
    """7-Zip takes the content for a target, and libarchive takes the last mode."""
    mode = struct.pack("<I", stat.S_IFLNK | 0o777)
    fields = name_field(b"a") + (b"PX\x24\1" + mode + mode[::-1]).ljust(36, b"\0")
    assert_doubted(gb, renamed(image(gb, {"a" * 37: b"canary"}, "-R"), name_field(b"a" * 37), fields))


def test_a_false_mark_of_rock_ridge_hides_no_name(gb):
    """It lies in the date of the root's record, and says to skip every field."""
    disc = image(gb, {"configs.blob": TAGGED}, "-R")
    disc = bytearray(renamed(disc, name_field(b"configs.blob"), name_field(b"c.yaml") + name_field(b"c")))
    date = disc.index(b"SP\7\1") - 16
    disc[date : date + 7] = b"SP\7\1\xbe\xef\xf0"
    assert gb.rejection(gb.file("a.iso", bytes(disc)))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize(
    "fields",
    [
        name_field(b"c") + name_field(b"config"),
        name_field(b"config") + b"QQ\6\1\0\0",
        name_field(b"config") + b"ES\6\2\0\0",
        name_field(b"confi") + b"SP\7\1\xbe\xef\0",
        name_field(b"config") + b"ST\4\1\0\0",
    ],
    ids=["repeated", "unknown", "version", "mark", "stop"],
)
def test_fields_that_no_packer_writes(gb, fields):
    assert_doubted(
        gb, renamed(image(gb, {"configs.blob": b"calm"}, "-R"), name_field(b"configs.blob"), fields)
    )


@pytest.mark.parametrize("offset", [6, 14, 25, 26], ids=["block", "size", "flags", "interleaved"])
def test_a_record_that_no_packer_writes(gb, offset):
    disc = bytearray(image(gb, {"last": b"calm"}, "-R", "-J"))
    disc[disc.index(wide("last")) - 33 + offset] = 0x40
    assert_doubted(gb, disc)


@pytest.mark.parametrize(
    "options", ["-R", "-R -XA", "-R -apple", "-R -iso-level 4", "-R -J -joliet-long", "bsdtar"]
)
def test_the_forms_that_packers_write(gb, options):
    files = {"a/b/c/d/e/f/g/h/i/moved": b"calm", "long" * 50: b"calmer"}
    disc = image(gb, files, *options.replace("bsdtar", "-R").split())
    if options == "bsdtar":
        argv = ["bsdtar", "cf", "-", "--format", "iso9660", "-C", gb.folder / "disc", "."]
        disc = subprocess.run(argv, capture_output=True, check=True).stdout
    report = gb.scan(gb.file("a.iso", disc))
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_a_folder_that_has_a_target(gb):
    """bsdtar makes a link of it."""
    fields = name_field(b"folder") + b"SL\x0e\1\0\0\7/canary"
    disc = renamed(image(gb, {"a" * 20 + "/x": b"calm"}, "-R"), name_field(b"a" * 20), fields)
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "ambiguous.member_header"


NAMED_READINGS = {
    "dtd": ("a.csv", "a.dtd", b'%x;<!ENTITY e SYSTEM "canary.txt">\n'),
    "packed": ("aaaaaa.csv", "a.yaml.csv", gzip.compress(TAGGED)),
    "spec": ("aaaaaa.csv", ".zmetadata", b'{"metadata":{"a":"b"},"record_size":10}'),
    "program": ("a.zip", "a.pt2", make.zip_of({"a.json": b"{}"})),
    "disk": ("a.tar", "a.vhd", make.tar_of({"a.json": b"{}"})),
}


@pytest.mark.parametrize("case", NAMED_READINGS)
def test_a_name_in_another_tree_that_brings_a_reading_and_no_promise(gb, case):
    name, other, content = NAMED_READINGS[case]
    disc = image(gb, {name: content}, "-R", "-J")
    assert gb.scan(gb.file("a.iso", disc))["complete"]
    report = gb.scan(gb.file("a.iso", renamed(disc, wide(name), wide(other))))
    alone = gb.scan(gb.file("a.tar", make.tar_of({other: content})))
    assert (report["verdict"], report["complete"]) == (alone["verdict"], False)


def test_a_name_in_another_tree_that_leaves_a_model_unread(gb):
    disc = image(gb, {"a.csv": b"a,b\n1,2\n"}, "-R", "-J")
    report = gb.scan(gb.file("a.iso", renamed(disc, wide("a.csv"), wide("a.pth"))))
    assert ["a.pth"] in [entry["member"] for entry in report["unread"]["first"]]


def test_names_that_the_plain_tree_cuts_to_another_suffix(gb):
    files = {"a.entitlements": b'<?xml version="1.0"?><a/>', "b.module": b"<?php\n", "c.markdown": b"# c\n"}
    files |= {"README.Debian": b"calm\n", "d.cabal": b"name: d\n", "e.gemspec": b"# e\n"}
    report = gb.scan(gb.file("a.iso", image(gb, files, "-R", "-J", "-udf")))
    assert (report["verdict"], report["complete"]) == ("accepted", True)


@pytest.mark.parametrize("target", ["b", "B"], ids=["exact", "twin"])
def test_a_link_to_a_name_that_only_7_zip_gives(gb, target):
    gb.file("disc/bbbbbbbb.csv", TAGGED)
    (gb.folder / "disc/x.yaml").symlink_to(target)
    fields = name_field(b"b", flags=1) + name_field(b"bb.csv")
    disc = renamed(image(gb, {}, "-R"), name_field(b"bbbbbbbb.csv"), fields)
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize("options", [["-R"], ["-R", "-J", "-udf"]], ids=" ".join)
def test_links_to_files_that_share_their_bytes(gb, options):
    gb.file("disc/a", b"calm: 1\n")
    (gb.folder / "disc/b").hardlink_to(gb.folder / "disc/a")
    for name in "ab":
        (gb.folder / f"disc/{name}.yaml").symlink_to(name)
    report = gb.scan(gb.file("a.iso", image(gb, {}, *options)))
    assert (report["complete"], report["findings"]) == (True, [])


def test_a_cut_suffix_that_names_a_tar_behind_junk(gb):
    content = b"junk".ljust(512) + make.tar_of({"../a": b"calm"})
    disc = image(gb, {"a.targets": content}, "-R")
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "unsafe_path.escape"


ODD_NAMES = {"empty": "", "dot": ".", "slash": "b/", "slash-dot": "b/.", "parent": ".."}


@pytest.mark.parametrize("tree", ["Joliet", "RockRidge"])
@pytest.mark.parametrize("case", ODD_NAMES)
def test_a_name_that_7_zip_respells(gb, tree, case):
    name, odd = "bbbbbbbbbb.csv", ODD_NAMES[case]
    if tree == "Joliet":
        disc = renamed(image(gb, {name: TAGGED}, "-R", "-J"), wide(name), wide(odd.ljust(len(name), "\0")))
    else:
        fields = name_field(odd.encode(), flags=1) + name_field(name[len(odd) + 5 :].encode())
        disc = renamed(image(gb, {name: TAGGED}, "-R"), name_field(name.encode()), fields)
    assert not gb.scan(gb.file("a.yaml.iso", disc))["complete"]


@pytest.mark.parametrize(("name", "target"), [("b..", "b."), ("b..;1", "b."), ("...", "_")])
def test_a_link_to_a_name_that_7_zip_trims(gb, name, target):
    assert gb.scan(gb.file("a.iso", image(gb, {name: TAGGED}, "-R")))["complete"]
    (gb.folder / "disc/x.yaml").symlink_to(target)
    assert gb.rejection(gb.file("a.iso", image(gb, {}, "-R")))["code"] == "code_exec.yaml_tag"


def test_a_link_through_a_folder_whose_dot_7_zip_keeps(gb):
    gb.file("disc/dddddddd/b", TAGGED)
    (gb.folder / "disc/x.yaml").symlink_to("d./b")
    fields = name_field(b"d.", flags=1) + name_field(b"d")
    disc = renamed(image(gb, {}, "-R"), name_field(b"dddddddd"), fields)
    assert gb.rejection(gb.file("a.iso", disc))["code"] == "code_exec.yaml_tag"
