"""The containers: what is listed, and what readers would disagree on."""

import base64
import gzip
import io
import random
import stat
import struct
import subprocess
import tarfile
import zipfile
import zlib
from dataclasses import replace

import archive_maker as make
import pytest
from archive_maker import ZipEntry, tar, tar_entry, zipped
from support.archives import digests, digests_of, has_new_libarchive, outcome, paths, sha256
from support.command import finding_codes

HEADER, HIDDEN, SECOND = "ambiguous.member_header", "ambiguous.hidden_member", "ambiguous.second_archive"
A = ZipEntry("a", b"first " * 20)
B = ZipEntry("b", b"second")


def random_files(seed):
    rng = random.Random(seed)
    sizes = [0, 1, 511, 512, 513, 70_000, 300_000]
    parts = ["a", "caf\u00e9", "\u65e5\u672c", "with space", "x" * 40]
    return {
        "/".join([*rng.choices(parts, k=rng.randint(0, 3)), f"f{number}"]): rng.randbytes(rng.choice(sizes))
        for number in range(12)
    }


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        *((form, "tar") for form in ("ustar", "pax", "gnutar")),
        *((form, "cpio") for form in ("newc", "odc", "bin")),
        ("zip", "zip"),
        ("7zip", "7z"),
        ("iso9660", "iso"),
    ],
)
@pytest.mark.parametrize("compress", [bytes, make.gz])
def test_reads_what_libarchive_wrote(gb, form, expected, compress):
    files = random_files(form)
    for name, data in files.items():
        gb.file(f"in/{name}", data)
    command = ["bsdtar", "-cf", gb.folder / "made", "--format", form, *files]
    subprocess.run(command, cwd=gb.folder / "in", env={"LC_ALL": "C.UTF-8", "PATH": "/usr/bin"}, check=True)
    path = gb.file("upload", compress((gb.folder / "made").read_bytes()))
    report = gb.scan(path)
    assert (report["format"], report["findings"]) == (expected, [])
    listed = digests(report["result"])
    assert {name: listed.get(name) for name in files if files[name]} == digests_of(
        {n: d for n, d in files.items() if d}
    )
    largest = max(files, key=lambda name: len(files[name]))
    assert gb.data("read", path, "--member", largest) == files[largest]


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_reads_what_tarfile_wrote(gb, form):
    files = random_files(form)
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=form) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime, member.uid = len(data), 1.5, 1 << 30
            archive.addfile(member, io.BytesIO(data))
    assert digests(gb.result(gb.file("a", content.getvalue()))) == digests_of(files)


class Unseekable(io.BytesIO):
    def seek(self, *_):
        raise OSError


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
@pytest.mark.parametrize(("output", "zip64"), [(io.BytesIO, False), (Unseekable, False), (Unseekable, True)])
def test_reads_what_zipfile_wrote(gb, method, output, zip64):
    files = {name: data[:70_000] for name, data in random_files(method).items()}
    content = output()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    report = gb.scan(gb.file("a", content.getvalue()))
    assert (digests(report["result"]), report["findings"]) == (digests_of(files), [])


def test_members_are_described_in_full(gb):
    entries = [make.folder("d/"), tar_entry(b"d/caf\xe9", b"1", mode=0o750), make.symlink("s", "d")]
    assert gb.result(gb.file("a.tar", tar(*entries)))["members"] == [
        {"path": "d/", "type": "dir", "size": 0, "mode": 0o755, "sha256": None, "target": None},
        {
            "path": "d/caf\ufffd",
            "path_bytes": {"base64": base64.b64encode(b"d/caf\xe9").decode()},
            **{"type": "file", "size": 1, "mode": 0o750, "sha256": sha256(b"1"), "target": None},
        },
        {"path": "s", "type": "symlink", "size": 0, "mode": 0o777, "sha256": None, "target": "d"},
    ]


def with_count(content, count):
    return content[:-14] + struct.pack("<HH", count, count) + content[-10:]


STREAMED = replace(A, descriptor="<4s3I")
FILLER = ZipEntry("", method=0, extra=bytes(20)).local()
EARLY_END = b"data" + struct.pack("<4s3I", b"PK\7\x08", 0, 4, 4) + B.local()
ZIP_CASES = {
    "directory in another order": (
        make.zip_around(A.local() + B.local(), B.central(len(A.local())), A.central(0)),
        set(),
    ),
    "stored zip inside": (zipped(ZipEntry("inner", zipped(STREAMED), 0, descriptor="<4s3I")), set()),
    "longest comment": (zipped(A, comment=b"c" * 65535), set()),
    "empty file with a method and no data": (zipped(ZipEntry("a", packed=b"")), set()),
    "offsets that count the prefix": (
        make.zip_around(b"stub" + A.local(), A.central(4)),
        {"note.extra_bytes"},
    ),
    "prefix before zip64": (b"stub" + zipped(A, zip64=True), {"note.extra_bytes"}),
    "many zeros after": (zipped(A) + bytes(300_000), {"note.extra_bytes"}),
    "filler from Android's tools": (
        make.zip_around(FILLER + A.local(), A.central(len(FILLER))),
        {"note.extra_bytes"},
    ),
    "orphan after a filler": (make.zip_around(A.local() + FILLER + B.local(), A.central(0)), HIDDEN),
    "local method": (make.two_faced(replace(A, method=0, packed=A.stored()), A), HEADER),
    "local crc": (make.two_faced(replace(A, crc=5), A), HEADER),
    "local size": (make.two_faced(replace(A, size=5), A), HEADER),
    "local encryption": (make.two_faced(replace(A, flags=1), A), HEADER),
    "local unicode path": (make.two_faced(replace(A, extra=make.unicode_path(b"a", "b")), A), HEADER),
    "descriptor": (make.two_faced(replace(STREAMED, crc=5), STREAMED), HEADER),
    "two zip64 fields": (zipped(replace(A, zip64=True, extra=make.extra_field(1, bytes(16)))), HEADER),
    "stored with two sizes": (zipped(replace(A, method=0, size=3)), HEADER),
    "folder with content": (zipped(replace(A, name="A.class/")), HEADER),
    "link to libarchive alone, behind a long comment": (
        make.zip_around(
            replace(B, extra=make.LIBARCHIVE_LINK_FIELD).local(), B.central(0), comment=b"c" * 20_000
        ),
        "ambiguous.readers",
    ),
    "root as a member": (zipped(ZipEntry("/"), A), {"note.absolute_path"}),
    "count too low": (with_count(zipped(A, B), 1), HIDDEN),
    "orphan first": (make.zip_around(B.local() + A.local(), A.central(len(B.local()))), HIDDEN),
    "descriptor inside stored data": (zipped(ZipEntry("a", EARLY_END, 0, descriptor="<4s3I")), HIDDEN),
    "zip in the comment": (zipped(A, comment=zipped(B)), SECOND),
    "end record in the comment": (zipped(A, comment=make.zip_end(1, 46, 0)), SECOND),
    "second directory": (
        make.zip_around(zipped(A) + B.local(), A.central(0), B.central(len(zipped(A)))),
        SECOND,
    ),
    "entry inside an entry": (
        make.zip_around(
            ZipEntry("o", B.local(), 0).local(), ZipEntry("o", B.local(), 0).central(0), B.central(31)
        ),
        "ambiguous.overlap",
    ),
    "offset past the end": (
        make.zip_around(A.local(), A.central(0), B.central(1 << 30)),
        "malformed.archive",
    ),
    "shorter than it says": (zipped(replace(A, size=999)), "malformed.archive"),
    "stored crc": (zipped(replace(A, method=0, crc=5)), "malformed.checksum"),
    "impossible size": (zipped(replace(A, size=1 << 50, zip64=True)), "malformed.archive"),
}


@pytest.mark.parametrize("case", ZIP_CASES)
def test_zip_records(gb, case):
    content, expected = ZIP_CASES[case]
    assert outcome(gb, "a.zip", content) == expected


def test_unicode_path_wins_unless_it_is_stale(gb):
    entries = [
        ZipEntry(name, extra=make.unicode_path(b"caf\x82", "caf\u00e9")) for name in (b"caf\x82", b"renamed")
    ]
    assert paths(gb.result(gb.file("a.zip", zipped(*entries)))) == ["caf\u00e9", "renamed"]


def test_a_second_name_may_not_overwrite_another_member(gb):
    renamed = ZipEntry("a", b"other", extra=make.unicode_path(b"a", "\u00e4"))
    assert outcome(gb, "a.zip", zipped(A, renamed)) == "ambiguous.duplicate_member"


def test_count_may_wrap_in_a_zip_without_zip64(gb):
    entries = [ZipEntry(f"{number:x}", method=0) for number in range(65_540)]
    content = zipped(*entries, zip64=True)[: -22 - 20 - 56]
    size = sum(len(entry.central(0)) for entry in entries)
    assert (
        len(gb.result(gb.file("a.zip", content + make.zip_end(4, size, len(content) - size)))["members"])
        == 65_540
    )


def test_one_finding_does_not_hide_the_next(gb):
    report = gb.scan(gb.file("a.zip", zipped(replace(A, flags=1), replace(B, name="../canary.txt"))))
    assert {report["rejection"]["code"], *finding_codes(report)} == {
        "unsupported.encrypted",
        "unsafe_path.escape",
    }
    assert report["complete"] is False


def test_cpio_content_belongs_to_all_its_links(gb):
    entries = [
        make.cpio_entry(name, data, inode=7, links=3) for name, data in (("a", b""), ("b", b""), ("c", b"1"))
    ]
    path = gb.file("a.cpio", make.cpio(*entries))
    assert [member["type"] for member in gb.result(path)["members"]] == ["hardlink", "hardlink", "file"]
    assert [gb.data("read", path, "--member", name) for name in "abc"] == [b"1"] * 3


def test_cpio_trailer_and_device_are_noted(gb):
    content = make.cpio(make.cpio_entry("null", mode=stat.S_IFCHR)) + b"more"
    assert outcome(gb, "a.cpio", content) == {"note.extra_bytes", "note.special_member"}


@pytest.mark.parametrize("content", [zipped(A, B), make.gz(make.tar_of({"a": b"1"}))], ids=["zip", "tgz"])
def test_no_truncation_is_accepted(gb, content):
    for size in range(1, len(content)):
        gb.file(f"cuts/{size}.zip", content[:size])
    done = gb.run("scan", gb.folder / "cuts")
    assert done.stdout.count(b"\n") == len(content) - 1
    accepted = [line for line in done.stdout.splitlines() if b'"members"' in line or b'"worker.' in line]
    assert accepted == []


@pytest.mark.parametrize("kind", [stat.S_IFDIR, stat.S_IFCHR])
def test_content_under_a_mode_that_is_no_files(gb, kind):
    assert outcome(gb, "a.7z", make.seven_zip("a", b"canary", kind << 16 | 0x8000)) == HEADER
    assert outcome(gb, "a.cpio", make.cpio(make.cpio_entry("a", b"canary", mode=kind))) == HEADER


@pytest.mark.parametrize("mode", [b"40755 ", b"120755"])
def test_a_member_of_an_ar_is_a_file_whatever_its_mode(gb, mode):
    content = make.ar(("a/", b"canary")).replace(b"100644", mode)
    if has_new_libarchive(gb):
        assert digests(gb.result(gb.file("a.a", content))) == {"a": sha256(b"canary")}
    else:
        assert outcome(gb, "a.a", content) == HEADER


def test_only_the_exact_name_makes_a_symbol_table(gb):
    content = make.ar(("__.SYMDEF", bytes(8)), ("__.SYMDEF.py", b"canary"))
    assert paths(gb.result(gb.file("a.a", content))) == ["__.SYMDEF.py"]


def test_a_symbol_table_comes_before_the_members(gb):
    content = make.ar(("a/", b"first"), ("__.SYMDEF", b"canary"))
    assert paths(gb.result(gb.file("a.a", content))) == ["a", "__.SYMDEF"]
    assert gb.rejection(gb.file("b.a", make.ar(("a/", b"first"), ("/", b"canary"))))


@pytest.mark.parametrize("name", ["a/b.txt", "a b.txt", " 0", "ARFILENAMES/", "a/\0b"])
def test_a_name_that_gnu_ar_reads_in_its_own_way(gb, name):
    content = make.ar(("first/", b"odd"), (name, b"canary"))
    assert outcome(gb, "a.a", content) == HEADER
    assert outcome(gb, "a.a.gz", gzip.compress(content)) == HEADER


def test_the_names_that_gnu_ar_writes(gb):
    names = ["a b.txt", "a/b.txt", "the long name of a file.txt"]
    for name in names:
        gb.file(name, b"odd")
    subprocess.run(["ar", "rcP", "a.a", *names], cwd=gb.folder, check=True)
    report = gb.scan(gb.folder / "a.a")
    assert (paths(report["result"]), finding_codes(report)) == (names, ["note.member_name"])


def test_a_reparse_point_is_a_link_to_7zip_alone(gb):
    target = "canary".encode("utf-16-le")
    body = struct.pack("<4HI", 0, len(target), 0, len(target), 1) + target
    link = struct.pack("<IHH", 0xA000000C, len(body), 0) + body

    def marked(data):
        content = bytearray(zipped(ZipEntry("a", data, host=0)))
        struct.pack_into("<I", content, content.index(b"PK\1\2") + 38, 0x420)
        return bytes(content)

    assert outcome(gb, "a.7z", make.seven_zip("a", link, 0x420)) == HEADER
    assert outcome(gb, "a.zip", marked(link)) == HEADER
    assert outcome(gb, "a.zip", marked(b"a file of a synchronised folder")) == set()
    assert outcome(gb, "a.zip", zipped(ZipEntry("a", link))) == set()


def rar5(*records):
    """A file with content, and an empty one with these extra records."""

    def block(body):
        body = bytes([len(body)]) + body
        return struct.pack("<I", zlib.crc32(body)) + body

    def file(name, data, extra):
        fields = bytes([2, 3, len(extra), len(data), 4, len(data), 0x20])
        return block(fields + struct.pack("<I3B", zlib.crc32(data), 0, 0, len(name)) + name + extra) + data

    extra = b"".join(bytes([len(record)]) + record for record in records)
    files = file(b"canary", b"inert", b"\6\3\3\0\0\0\1") + file(b"a", b"", extra)
    return b"Rar!\x1a\7\1\0" + block(b"\1\0\0") + files + block(b"\5\0\0")


def redirection(kind, target=b"canary"):
    return bytes([5, kind, 0, len(target)]) + target


@pytest.mark.parametrize(("kind", "expected"), [(1, "symlink"), (2, "symlink"), (4, "hardlink")])
def test_the_links_of_rar_5(gb, kind, expected):
    for name, pack in ("a.rar", bytes), ("a.rar.gz", gzip.compress):
        link = gb.result(gb.file(name, pack(rar5(redirection(kind)))))["members"][1]
        assert (link["type"], link["target"]) == (expected, "canary")


@pytest.mark.parametrize(
    "records",
    [
        [redirection(3, b"../canary")],
        [redirection(5, b"../canary")],
        [b"\x63", redirection(1, b"../canary")],
        [redirection(1, b"../canary"), redirection(1)],
    ],
    ids=["junction", "copy", "after an unknown record", "twice"],
)
def test_a_link_of_rar_5_that_libarchive_misses(gb, records):
    is_seen = records[0] == b"\x63" and has_new_libarchive(gb)
    assert outcome(gb, "a.rar", rar5(*records)) == ("unsafe_path.link" if is_seen else HEADER)


@pytest.mark.parametrize("size", [1, 255, 256, 257, 512, 5000])
def test_a_descriptor_is_found_anywhere_in_stored_data(gb, size):
    def stored(stated):
        content = bytes(size) + struct.pack("<4s3I", b"PK\7\x08", 0, stated, stated) + bytes(600)
        return gb.file("a.zip", zipped(ZipEntry("a", content, 0, descriptor="<4s3I")))

    assert gb.rejection(stored(size))["code"] == "ambiguous.hidden_member"
    assert gb.result(stored(size + 1))["members"][0]["size"] == size + 616


@pytest.mark.parametrize("version", [0, 2])
def test_a_unicode_path_counts_in_any_version(gb, version):
    field = make.extra_field(0x7075, struct.pack("<BI", version, zlib.crc32(b"a")) + b"../b")
    renamed = replace(A, extra=field)
    assert outcome(gb, "a.zip", make.two_faced(A, renamed)) == "unsafe_path.escape"
    assert outcome(gb, "a.zip", make.two_faced(renamed, A)) == HEADER


@pytest.mark.parametrize("start", [b"\5\x14\3", b"\x87\0\x14\3\0\0"])
def test_a_link_by_libarchives_field_alone(gb, start):
    field = make.extra_field(0x6C78, start + struct.pack("<I", (stat.S_IFLNK | 0o777) << 16))
    file = ZipEntry("a", b"../canary", 0)
    content = make.two_faced(replace(file, extra=field), file)
    # With the directory on another disk, libarchive goes by the local headers alone.
    assert outcome(gb, "a.zip", content[:-16] + b"\1" + content[-15:]) == "ambiguous.readers"
    assert outcome(gb, "a.zip", zipped(replace(make.zip_symlink("l", "b"), extra=field), B)) == set()


SCRIPT = b'#!/bin/sh\nexec java -jar "$0"\n'
UUENCODED = b"begin 644 x\n#86)C\n`\nend\n"
PREFIXES = {
    "script": (SCRIPT, {"note.extra_bytes"}),
    "constants": (b"MZ\0\0MSCF\0\0\0\0!<arch>\n\0ustar\0\x1f\x8b\x08" + bytes(600), {"note.extra_bytes"}),
    "7z in a program": (b"MZ" + bytes(99) + make.seven_zip("b", b"x"), SECOND),
    "7z": (SCRIPT + make.seven_zip("b", b"x"), SECOND),
    "tar": (SCRIPT + tar(tar_entry("b", b"x")), SECOND),
    "cab": (SCRIPT + make.cab("b", b"x"), SECOND),
    "rar": (SCRIPT + make.rar("b", b"x"), SECOND),
    "ar": (SCRIPT + make.ar(("b/", b"x")), SECOND),
    "cpio": (SCRIPT + make.cpio(make.cpio_entry("b", b"x")), SECOND),
    "gzip": (SCRIPT + make.gz(b"x"), SECOND),
    "mtree": (b"#mtree\nb type=file\n", SECOND),
    "mtree with no signature": (b"b type=file\nc type=file\nd type=file\n", SECOND),
    "warc": (b"WARC/1.0\r\nWARC-Type: resource\r\n", SECOND),
    "uuencoded": (UUENCODED, SECOND),
}


@pytest.mark.parametrize("case", PREFIXES)
def test_an_archive_within_what_comes_before_a_zip(gb, case):
    prefix, expected = PREFIXES[case]
    assert outcome(gb, "a.zip", prefix + zipped(A)) == expected


def test_what_comes_before_a_zip_is_unread(gb):
    unread = gb.scan(gb.file("a.zip", SCRIPT + zipped(ZipEntry("a.json", b"{}"))))["unread"]
    assert unread == {"files": 1, "bytes": len(SCRIPT), "first": [{"member": [], "reason": "unknown"}]}


@pytest.mark.parametrize("name", [b"WARC/1.0\r\nX: ", UUENCODED])
def test_a_first_name_that_starts_another_archive(gb, name):
    assert outcome(gb, "a.tar", tar(tar_entry(name, b"x", magic=b""))) == SECOND


@pytest.mark.parametrize(("kind", "data"), [(stat.S_IFLNK, b"b"), (stat.S_IFIFO, b""), (stat.S_IFDIR, b"")])
def test_cpio_members_that_share_an_inode_must_be_alike(gb, kind, data):
    file = make.cpio_entry("b", b"x")
    link = make.cpio_entry("d/l", b"../b", stat.S_IFLNK | 0o777, 5, 2)
    first, second = (make.cpio_entry(name, data, kind | 0o755, 5, 2) for name in "mn")
    assert outcome(gb, "a.cpio", make.cpio(file, link, second)) == HEADER
    # A new libarchive drops the second link's own target, so that cannot be compared.
    verdict = "rejected" if kind == stat.S_IFLNK and has_new_libarchive(gb) else "accepted"
    assert gb.scan(gb.file("a.cpio", make.cpio(file, first, second)))["verdict"] == verdict


@pytest.mark.parametrize(
    ("rest", "expected"), [(b"", set()), (b"\0", set()), (b"\0\0\0" + make.cpio_entry("c", b"x"), HEADER)]
)
def test_bytes_after_the_target_of_a_cpio_link(gb, rest, expected):
    link = make.cpio_entry("l", b"b" + rest, stat.S_IFLNK | 0o777)
    assert outcome(gb, "a.cpio", make.cpio(make.cpio_entry("b", b"x"), link)) == expected


def name_property(name):
    body = b"\0" + (name + "\0").encode("utf-16-le")
    return bytes([17, len(body)]) + body


def seven_zip_with(properties):
    plain = make.seven_zip("a", b"data")
    offset = int.from_bytes(plain[12:20], "little")
    header = plain[32 + offset :].replace(name_property("a"), properties)
    start = struct.pack("<QQI", offset, len(header), zlib.crc32(header))
    return plain[:8] + struct.pack("<I", zlib.crc32(start)) + start + plain[32 : 32 + offset] + header


@pytest.mark.parametrize(
    "properties",
    [
        # libarchive takes the attributes for padding that covers b. To 7-Zip, a lies in an unknown property.
        b"\x15\7\0\x80\0\x19\0\x19\x09" + name_property("b") + b"\x30\7" + name_property("a"),
        # The type of the names is spelled in two bytes.
        name_property("a") + b"\x80" + name_property("bcdefg") + b"\0",
    ],
)
def test_a_7z_header_that_libarchive_misreads(gb, properties):
    report = gb.scan(gb.file("a.7z", seven_zip_with(properties)))
    assert (finding_codes(report), report["complete"]) == (["note.second_reading"], False)
