"""What is accepted and complete holds nothing more for a reader that takes it another way."""

import binascii
import bz2
import gzip
import lzma
import struct
import subprocess
import zlib

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.command import ROOT, code_of, finding_codes

INNER = make.tar_entry("canary", b"x") + bytes(1024)


@pytest.mark.parametrize("first", [make.gz, make.zstd, lzma.compress], ids=["gzip", "zstd", "xz"])
def test_compressed_data_that_goes_on_in_another_form(gb, first):
    more = b"b: !!python/name:canary.x\n"
    old_gzip = b"\x1f\x9e" + make.gz(more)[2:]
    for rest in make.lzw(more), make.lz4(more), lzma.compress(more, lzma.FORMAT_ALONE), old_gzip:
        assert is_doubted(gb, "a.yaml", first(b"a: 1\n") + rest)
    assert not is_doubted(gb, "a.yaml", first(b"a: 1\n") + b"a signature")


@pytest.mark.parametrize(
    "rest",
    [make.ZipEntry("z", INNER).local(), b"\x1f\x9d\x88" + make.lzw(b"x")[3:], zlib.compress(INNER)],
    ids=["zip", "narrow", "zlib"],
)
def test_what_readers_of_gzip_take_for_a_further_member(gb, rest):
    first = make.gz(make.tar_entry("a", b"x"))
    assert not is_doubted(gb, "a.tar.gz", first)
    assert is_doubted(gb, "a.tar.gz", first + rest)


PACKERS = {
    "gzip": make.gz,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "lzip": make.lzip,
    "lz4": make.lz4,
    "old lz4": make.legacy_lz4,
    "zstd": make.zstd,
}


@pytest.mark.parametrize("codec", PACKERS)
def test_only_zeros_or_brief_text_may_follow_compressed_data(gb, codec):
    packed = PACKERS[codec](b"a: some sound text\n")
    for rest in bytes(10_000), b"\n", b"\r\n", b"-----BEGIN PGP SIGNATURE-----\n", b"a" * 4096:
        assert not is_doubted(gb, "a.yaml", packed + rest)
    for rest in b"\xfe" * 9, b"text\1", b"text\0", bytes(4) + b"text", b"x^text", b"a" * 4097:
        report = gb.scan(gb.file("a.yaml", packed + rest))
        assert (report["verdict"], report["complete"]) == ("accepted", False)
        assert "note.second_reading" in finding_codes(report)


def test_a_tar_whose_first_name_starts_compress_with_narrow_codes(gb):
    assert is_doubted(gb, "a.tar", make.tar(make.tar_entry(b"\x1f\x9d\x88a", b"x")))


UUENCODED = b"begin 644 -\n" + binascii.b2a_uu(bytes(range(45))) * 2 + b"`\nend\n"
WARC = (
    b"WARC/1.0\r\nWARC-Type: resource\r\nWARC-Target-URI: file://canary\r\nContent-Length: 1\r\n\r\nx\r\n\r\n"
)
MTREE = b"#mtree\ncanary type=file\n"


@pytest.mark.parametrize(
    "start",
    [UUENCODED, WARC, MTREE, b"xar!\0\x1c\0\1", b"MZx" + make.cab("canary", b"x")],
    ids=["uu", "warc", "mtree", "xar", "cab"],
)
def test_a_disc_that_starts_as_another_archive(gb, start):
    assert is_doubted(gb, "a.iso", start + make.iso("A", b"x")[len(start) :])


def test_an_archive_that_bsdtar_would_uudecode(gb):
    assert is_doubted(gb, "a.a", make.ar(("a.txt", UUENCODED)))
    assert is_doubted(gb, "a.a.gz", make.gz(make.ar(("a.txt", b"a line\n" * 15000 + UUENCODED))))
    assert is_doubted(gb, "a.cpio", make.cpio(make.cpio_entry("a\n" + UUENCODED.decode(), b"x")))
    assert not is_doubted(gb, "a.a", make.ar(("a.txt", b"begin here\n")))


@pytest.mark.parametrize("text", [UUENCODED, WARC, MTREE], ids=["uu", "warc", "mtree"])
def test_text_that_bsdtar_unpacks_is_counted_as_unread(gb, text):
    report = gb.scan(gb.file("a.txt", text))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    assert (report["unread"]["files"], report["unread"]["bytes"]) == (1, len(text))


def seven_zip(packs, chains, sizes, counts, names):
    header = bytes([1, 4, 6, 0, len(packs), 9, *map(len, packs), 0, 7, 11, len(chains), 0]) + b"".join(chains)
    header += bytes([12, *sizes, 0, 8, 13, *counts, 0, 0, 5, len(names), 17, 1 + 4 * len(names), 0])
    header += "".join(name + "\0" for name in names).encode("utf-16-le") + bytes(2)
    data = b"".join(packs)
    start = struct.pack("<QQI", len(data), len(header), zlib.crc32(header))
    return b"7z\xbc\xaf\x27\x1c\0\4" + struct.pack("<I", zlib.crc32(start)) + start + data + header


@pytest.mark.parametrize(("counts", "expected"), [([1, 0, 1], "ambiguous.readers"), ([1, 1, 0], None)])
def test_a_7z_with_a_stream_that_no_member_owns(gb, counts, expected):
    content = seven_zip([b"1", b"2", b"3"], [b"\1\1\0"] * 3, [1] * 3, counts, "ab")
    assert code_of(gb.scan(gb.file("a.7z", content))) == expected


@pytest.mark.parametrize(("wiring", "expected"), [([0, 1], True), ([1, 0], False)])
def test_a_7z_whose_filter_comes_before_its_decoder(gb, wiring, expected):
    lzma2_and_bcj = b"\2\x21\x21\1\0\4\3\3\1\3" + bytes(wiring)
    content = seven_zip([b"\1\0\7AA\xe8AAA\0B\0"], [lzma2_and_bcj], [8, 8], [1], "a")
    assert is_doubted(gb, "a.7z", content) == expected


INDEX = b'{"weight_map": {"a": "../canary"}}'


@pytest.mark.parametrize(
    ("own", "name", "content", "options"),
    [
        ("b.json", "a.index.json", INDEX, []),
        ("b.json", "config.json", b'{"_target_": "canary.x"}', ["--custom-code", "reject"]),
    ],
    ids=["index", "config"],
)
def test_json_is_checked_under_its_other_names(gb, own, name, content, options):
    expected = code_of(gb.scan(gb.file(name, content), *options))
    assert expected.startswith(("external_ref.", "code_exec."))
    assert gb.scan(gb.file(own, content), *options)["verdict"] == "accepted"
    linked = make.tar_of({own: content}, make.symlink(name, own))
    assert code_of(gb.scan(gb.file("a.tar", linked), *options)) == expected
    plain = make.gz(content)
    renamed = plain[:3] + b"\x08" + plain[4:10] + name.encode() + b"\0" + plain[10:]
    assert not gb.scan(gb.file(own + ".gz", renamed), *options)["complete"]


def test_a_link_does_not_hide_front_matter(gb):
    card = b"---\na: !!python/name:canary.x\n---\n"
    linked = make.tar_of({"x.md": card}, make.symlink("a.csv", "x.md"))
    assert code_of(gb.scan(gb.file("a.tar", linked))) == "code_exec.yaml_tag"
    assert gb.scan(gb.file("a.tar", make.tar_of({"x.md": b"text\n"}, make.symlink("a.txt", "x.md"))))[
        "complete"
    ]


def test_zstd_that_goes_on_in_an_early_version(gb):
    early = b"\x27\xb5\x2f\xfd\0\0\x40\0\5b: 2\n\xc0\0\0"
    assert is_doubted(gb, "a.yaml.zst", make.zstd(b"a: 1\n") + early)


def codes(width, *values):
    return sum(value << width * i for i, value in enumerate(values)).to_bytes(
        len(values) * width // 8, "little"
    )


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (b"\x90" + codes(9, 97, 97, 97, 256, 0, 0, 0, 0, *[99] * 8), True),
        (b"\x89" + codes(9, *[97] * 264), True),
        (b"\x10" + codes(9, *[97] * 264) + codes(10, *[99] * 8), True),
        (b"\x89" + codes(9, *[97] * 256), False),
        (b"\x8a" + codes(9, *[97] * 256) + codes(10, *[97] * 519, 256) + codes(9, *[99] * 8), False),
    ],
    ids=["early", "narrow", "unclearable", "short", "full"],
)
def test_lzw_whose_codes_programs_cut_otherwise(gb, stream, expected):
    assert is_doubted(gb, "a.txt.Z", b"\x1f\x9d" + stream) == expected


@pytest.mark.parametrize(("sizes", "expected"), [([8, 4], True), ([12], False), ([8, 65536], False)], ids=str)
def test_lz4_that_copies_from_before_a_short_block(gb, sizes, expected):
    stored = b"".join(struct.pack("<I", size | 1 << 31) + b"a" * size for size in sizes)
    copying = struct.pack("<I", 16) + b"\x04\x0c\0\xc0" + b"x" * 12
    frame = b"\x04\x22\x4d\x18\x40\x40\xc0" + stored + copying + bytes(4)
    assert is_doubted(gb, "a.txt.lz4", frame) == expected


def with_marks(content, marks):
    content = bytearray(content)
    for offset, mark in marks.items():
        content[offset : offset + len(mark)] = mark
    return bytes(content)


EXT = {1080: b"\x53\xef"}
ANCHOR = {256 * 2048: b"\2\0\2\0\5\0\0\0\0\0\0\0\0\1\0\0"}
BLANK = bytes(600_000)


@pytest.mark.parametrize(
    ("name", "marks", "expected"),
    [
        ("a.img", EXT, True),
        ("a.ext4", EXT, True),
        ("a.IMG", ANCHOR, True),
        ("a.udf", ANCHOR, True),
        ("a.vhd", {}, True),
        ("a.img", {}, False),
        ("a.tar", EXT | ANCHOR, False),
    ],
    ids=["img", "ext4", "anchor", "udf", "vhd", "unmarked", "tar"],
)
def test_a_tar_that_7_zip_takes_for_a_disk(gb, name, marks, expected):
    assert is_doubted(gb, name, with_marks(make.tar_of({"x": BLANK}), marks)) == expected


def test_other_files_that_7_zip_takes_for_a_disk(gb):
    assert is_doubted(gb, "a.bin", with_marks(make.ar(("x", BLANK)), EXT))
    assert is_doubted(gb, "a.img", with_marks(make.iso("A", b"x"), EXT))
    assert is_doubted(gb, "a.img", with_marks(make.gz(b"a line\n") + BLANK, EXT))
    assert not is_doubted(gb, "a.img", with_marks(make.iso("A", b"x"), {510: b"\x55\xaa"}))
    assert not is_doubted(gb, "a.vhd", b"entity a is end;\n")
    assert not is_doubted(gb, "a.vhd.gz", make.gz(b"entity a is end;\n"))


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ([(b"", 1, 1), (b"x", 1, 1)], True),
        ([(b"", 1, 2), (b"", 1, 2), (b"x", 1, 1)], True),
        ([(b"", 1, 1), (b"", 1, 2), (b"x", 1, 2)], True),
        ([(b"", 1, 3), (b"", 1, 3), (b"x", 1, 3)], False),
        ([(b"", 1, 1), (b"x", 2, 1)], False),
        ([(b"x", 0, 1), (b"y", 0, 1), (b"", 0, 1)], False),
    ],
    ids=["no links", "after links", "before links", "links", "two inodes", "empty last"],
)
def test_an_empty_cpio_member_that_7_zip_fills(gb, members, expected):
    entries = (
        make.cpio_entry(f"m{i}", data, inode=inode, links=links)
        for i, (data, inode, links) in enumerate(members)
    )
    assert is_doubted(gb, "a.cpio", make.cpio(*entries)) == expected


def test_long_paths_in_an_ar(gb):
    names = ["a folder/with/a long name.json", "short", "another long name.json"]
    for name in names:
        gb.file(name, b"{}")
    subprocess.run(["ar", "rcP", "a.a", *names], cwd=gb.folder, check=True)
    for path in gb.folder / "a.a", gb.file("a.a.gz", gzip.compress((gb.folder / "a.a").read_bytes())):
        report = gb.scan(path)
        assert (report["complete"], report["findings"]) == (True, [])
        assert [each["path"] for each in report["result"]["members"]] == names


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (b"a/../../canary/\n", "unsafe_path.escape"),
        (b"c.yaml\nblob/\n", "ambiguous.member_header"),
        (b"c.yaml\n\n", "ambiguous.member_header"),
    ],
    ids=["path", "line feed", "last line feed"],
)
def test_a_hostile_long_name_in_an_ar(gb, table, code):
    assert gb.rejection(gb.file("a.a", make.ar(("//", table), ("/0", b"x"))))["code"] == code


@pytest.mark.parametrize("name", ["/0.yaml/", "#1/4.yaml/"])
def test_an_ar_name_that_only_starts_as_a_reference(gb, name):
    content = make.ar(("//", b"blob/\n"), (name, b'"bb": !!python/name:canary.x\n'))
    assert gb.rejection(gb.file("a.a", content))["code"] == "ambiguous.member_header"


@pytest.mark.parametrize("name", ["c.yaml.bz", "c.yaml.old", "c.yaml.txt", "c.yaml-gz", "c.yaml_z"])
def test_a_suffix_that_unpacking_uncovers(gb, name):
    report = gb.scan(gb.file(name, make.gz(b'"b": !!python/name:canary.x\n')))
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert finding_codes(report) == ["note.false_suffix"]


def test_sound_files_with_a_suffix_beneath_the_last(gb):
    for name, content in ("model.pkl.tgz", INNER), ("a.json.1", b'{"a": 1}'), ("a.log.1", b"calm\n"):
        report = gb.scan(gb.file(name, make.gz(content)))
        assert (report["complete"], report["findings"]) == (True, [])


def test_a_7z_name_with_half_a_surrogate_pair(gb):
    gb.file("é.yaml", b"a: 1\n")
    subprocess.run(
        ["7zz", "a", "-mhc=off", "sound.7z", "é.yaml"], cwd=gb.folder, check=True, capture_output=True
    )
    content = bytearray((gb.folder / "sound.7z").read_bytes())
    assert not is_doubted(gb, "a.7z", bytes(content))
    name = content.index(".yaml".encode("utf-16-le"))
    content[name - 2 : name] = b"\0\xd8"
    (offset,) = struct.unpack_from("<Q", content, 12)
    struct.pack_into("<I", content, 28, zlib.crc32(content[32 + offset :]))
    struct.pack_into("<I", content, 8, zlib.crc32(content[12:32]))
    assert is_doubted(gb, "a.7z", bytes(content))


def test_text_that_unpacking_names_as_json(gb):
    spec = b" " * 5000 + b'{"version": 1, "refs": {"a": ["canary"]}}'
    report = gb.scan(gb.file("a.json.old", make.gz(spec)))
    assert (report["complete"], finding_codes(report)) == (False, ["note.false_suffix"])
    for sound in b'{"a": 1}', b'[{"a": 1}]', b'{"a": 1}\n{"a": 2}\n':
        assert not is_doubted(gb, "a.json.old", make.gz(sound))


def test_a_numbered_copy_of_a_compressed_document(gb):
    for name, content, expected in ("a.yaml.gz.1", b"a: 1\n", "yaml"), ("a.xml.2", b"<a/>", "xml"):
        report = gb.scan(gb.file(name, make.gz(content)))
        assert (report["format"], report["complete"], report["findings"]) == (expected, True, [])
    hostile = make.gz(b"a: !!python/name:canary.x\n")
    assert gb.rejection(gb.file("a.yaml.1", hostile))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize("name", ["a.dtd", "a.ent", "a.mod"])
def test_a_dtd_in_ebcdic(gb, name):
    dtd = '<?xml version="1.0" encoding="IBM037"?><!ENTITY e SYSTEM "canary.txt">'.encode("cp037")
    report = gb.scan(gb.file("a.zip", make.zip_of({name: dtd})))
    assert (report["complete"], finding_codes(report)) == (False, ["unsupported.encoding"])


def test_a_dtd_whose_suffix_unpacking_uncovers(gb):
    packed = make.gz(b'%x;<!ENTITY e SYSTEM "canary.txt">\n')
    assert is_doubted(gb, "c.dtd-gz", packed)
    assert is_doubted(gb, "c.dtd.txt", packed)
    assert gb.rejection(gb.file("c.dtd.1", packed))["code"] == "external_ref.xml_entity"
    assert not is_doubted(gb, "notes.md.1", make.gz(b"# Title\n"))
    assert not is_doubted(gb, "notes.md.gz", make.gz(b"# Title\n"))


@pytest.mark.parametrize(
    ("start", "end"),
    [(b"<!--" + b"x" * 5000 + b"-->", b"\0"), (b" " * 70000 + b"%x;", b"")],
    ids=["nul", "spaces"],
)
def test_a_dtd_with_a_late_entity_that_cannot_be_checked(gb, start, end):
    assert is_doubted(gb, "d.dtd", start + b'<!ENTITY e SYSTEM "canary.txt">\n' + end)
    assert not is_doubted(gb, "m.mod", b"% model\n" + b"var x;\n" * 900)


PACKED_TAG = make.gz(b"a: !!python/name:canary.x\n")
TWO_NAMES = {
    "copy": ("a.yaml.1", "b.csv", PACKED_TAG),
    "dash": ("a.yaml-gz", "b.csv", PACKED_TAG),
    "spec": (".zmetadata", "b.csv", b'{"metadata":{"a":"b"},"record_size":10}'),
    "base64": ("a.b64", "b.csv", b"aGVsbG8=\n"),
    "disk": ("a.vhd", "b.tar", make.tar_of({"a.json": b"{}"})),
    "program": ("a.pt2", "b.zip", make.zip_of({"a.json": b"{}"})),
    "volume": ("a.z01", "b.zip", make.zip_of({"a.json": b"{}"})),
}
DANGERS = {"copy": "code_exec.yaml_tag", "dash": "code_exec.yaml_tag", "spec": "external_ref.reference_spec"}


@pytest.mark.parametrize("case", TWO_NAMES)
def test_a_link_takes_no_check_from_a_name(gb, case):
    name, other, content = TWO_NAMES[case]
    for file, link in (name, make.symlink(other, name)), (other, make.hardlink(name, other)):
        report = gb.scan(gb.file("a.tar", make.tar_of({file: content}, link)))
        assert not report["complete"]
        assert report["verdict"] == "accepted" or code_of(report) == DANGERS[case]


def test_a_link_that_names_a_document_as_a_table(gb):
    files = {"a.json": b'{"image": {"bytes": null, "path": "../canary"}}'}
    assert is_doubted(gb, "a.tar", make.tar_of(files, make.symlink("b.jsonl", "a.json")))


def test_usual_links_to_files_that_are_opened(gb):
    files = {"initrd.img-6": make.gz(make.cpio()), "a.yaml.gz": make.gz(b"a: 1\n"), "blob": b'{"a": 1}\n'}
    links = {"initrd.img": "initrd.img-6", "b.yaml.1": "a.yaml.gz", "c.jsonl": "blob", "d.jsonl": "blob"}
    assert not is_doubted(gb, "a.tar", make.tar_of(files, *map(make.symlink, links, links.values())))


def scan_with_link(gb, name, stored, content, *options):
    return gb.scan(gb.file("a.tar", make.tar_of({stored: content}, make.symlink(name, stored))), *options)


def test_a_document_is_read_again_under_the_name_of_a_link(gb):
    content = b'{"font": "../canary"}'
    report = scan_with_link(gb, "processor_config.json", "config.json", content, "--custom-code", "reject")
    assert code_of(report) == "external_ref.model_file"


def test_a_link_that_names_a_table_as_a_checkpoint(gb):
    report = scan_with_link(gb, "a.pt", "b.csv", b"ccanary\nx y\n(tR\n", "--pickles", "inert")
    assert "note.pickle_import" in finding_codes(report)
    assert not report["complete"]


def test_a_link_that_names_an_archive_as_a_card(gb):
    assert not scan_with_link(gb, "README.md", "x.md", make.tar_of({"a.json": b"{}"}))["complete"]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".json", b'{"a": 1}\n{"a": 2}\n'),
        (".json", b'[{"a": 1}]'),
        (".json", b'{"a": 1}'),
        (".md", b"---\na: 1\n---\n"),
        (".svg", b"<svg>" + b"<g/>" * 20000 + b"</svg>"),
    ],
    ids=["lines", "table", "document", "card", "icon"],
)
def test_a_sound_file_with_many_names(gb, suffix, content):
    links = [make.symlink(name + suffix, "a" + suffix) for name in ["README", *"bcdefghijklm"]]
    assert not is_doubted(gb, "a.tar", make.tar_of({"a" + suffix: content}, *links))


def test_a_large_document_with_too_many_names(gb):
    links = [make.symlink(f"{i}.yaml", "a.yaml") for i in range(9)]
    files = {"a.yaml": b"- 1\n" * 20000}
    assert is_doubted(gb, "a.tar", make.tar_of(files, *links))
    assert not is_doubted(gb, "a.tar", make.tar_of(files, *links[1:]))


def test_code_that_only_a_second_reading_runs_is_named(gb):
    report = gb.scan(gb.file("a.jinja", b"ccanary\nx\n(tR."), "--pickles", "inert")
    assert "note.pickle_import" in finding_codes(report)


@pytest.mark.parametrize(
    ("time", "doubted"), [(400_000, True), (64, False), (0, False), (1_700_000_000, False)]
)
def test_compressed_bytes_that_may_be_an_old_arrow_stream(gb, time, doubted):
    """To pyarrow, gzip's signature is the length of a message, and its time the offset of the root."""
    stream = (ROOT / "corpus/ordinary/big-endian-flat.arrows").read_bytes()
    padding = gzip.compress(b"", mtime=0) * 30_000
    for name in "a.arrow", "a.arrow.gz":
        assert is_doubted(gb, name, gzip.compress(stream, mtime=time) + padding) == doubted
        assert not is_doubted(gb, name, gzip.compress(stream, mtime=time))


def test_sound_json_under_two_names_that_each_have_rules(gb):
    report = scan_with_link(gb, "config.json", "modules.json", b'{"a": 1}', "--custom-code", "reject")
    assert (report["verdict"], report["complete"]) == ("accepted", True)


@pytest.mark.parametrize(("mode", "doubted"), [(0o120777, True), (0o100644, False)], ids=["link", "file"])
def test_a_cpio_end_mark_that_bsdtar_may_miss(gb, mode, doubted):
    mark = make.cpio_entry("TRAILER!!!", b"../b", mode=mode, inode=2)
    assert is_doubted(gb, "a.cpio", make.cpio_entry("a", b"x") + mark) == doubted
