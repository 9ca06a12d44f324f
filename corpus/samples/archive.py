"""Archives and compression. A hostile path names a canary, and no sample holds code."""

import bz2
import lzma
import stat
import struct
import zlib
from dataclasses import replace

import archive_maker as make
from archive_maker import ZipEntry, folder, gz, hardlink, pax, symlink, tar, tar_entry, zipped
from sample import Sample

TEXT = b"The quick brown fox jumps over the lazy dog.\n" * 2
A = tar_entry("a", TEXT)
B = tar_entry("b", b"second\n")
TWO = tar(A, B)
LONG = "long/" * 25 + "name"
EXTENTS = [(offset, bytes([65 + offset // 1024]) * 512) for offset in range(1024, 7000, 1024)]
SKIPPABLE = b"\x50\x2a\x4d\x18\4\0\0\0note"
ZIP_A = ZipEntry("a", TEXT)
ZIP_B = ZipEntry("b", b"second\n")
LAYOUT, EXTRA, NAME = "note.archive_layout", "note.extra_bytes", "note.member_name"
HEADER, HIDDEN, SECOND = "ambiguous.member_header", "ambiguous.hidden_member", "ambiguous.second_archive"


def gzip_with_all_fields(data: bytes) -> bytes:
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\4\0AB\0\0" + b"name\0" + b"comment\0"
    return header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + gz(data)[10:]


def compressed() -> list[Sample]:
    return [
        Sample("two.tar.gz", gz(TWO), "tar"),
        Sample("two.tar.bz2", bz2.compress(TWO), "tar"),
        Sample(
            "two.tar.xz",
            lzma.compress(TWO[:700], preset=0) + bytes(8) + lzma.compress(TWO[700:], preset=0),
            "tar",
        ),
        Sample("two.tar.lzma", lzma.compress(TWO, lzma.FORMAT_ALONE, preset=0), "tar"),
        Sample("two.tar.lz", make.lzip(TWO), "tar"),
        Sample("two.tar.lz4", SKIPPABLE + make.lz4(TWO[:700]) + make.legacy_lz4(TWO[700:]), "tar"),
        Sample("two.tar.zst", SKIPPABLE + make.zstd(TWO) + SKIPPABLE, "tar"),
        Sample("two.tar.Z", make.lzw(TWO), "tar"),
        Sample("gzip-header-fields.tgz", gzip_with_all_fields(TWO), "tar"),
        Sample("gzip-members.tgz", gz(TWO[:700]) + gz(TWO[700:]), "tar", None, (LAYOUT,)),
        Sample("gzip-trailer.tgz", gz(TWO) + b"signature", "tar", None, (EXTRA,)),
        Sample("gzip-wrong-crc.tgz", make.flipped(gz(TWO + bytes(70_000)), -8), "tar", "malformed.checksum"),
        Sample("gzip-cut-short.tgz", gz(TWO + bytes(200_000))[:-6], "tar", "malformed.truncated"),
        Sample("gzip-bad-block.tgz", gz(b"")[:10] + b"\x07" + bytes(20), None, "malformed.compression"),
        Sample("gzip-after-zeros.tgz", gz(A) + bytes(4) + gz(tar(B)), "tar", SECOND),
        Sample("gzip-then-zip.tgz", gz(TWO) + zipped(ZIP_A), "tar", SECOND),
        Sample("zstd-huge-window.tar.zst", make.zstd(TWO, 31), None, "limit.memory"),
        Sample("gzip-nine-times.gz", gz(gz(gz(gz(gz(gz(gz(gz(gz(TWO))))))))), None, "limit.nesting"),
    ]


def ordinary_tars() -> list[Sample]:
    links = [
        folder("d/"),
        tar_entry("d/a", TEXT),
        symlink("d/s", "a"),
        symlink("up", "d/.."),
        hardlink("h", "d/a"),
    ]
    names = [
        pax(("comment", "made for a test"), kind="g"),
        make.long_name("gnu/" + LONG) + tar_entry("cut", TEXT, magic=make.GNU),
        pax(("path", "pax/" + LONG), ("mtime", "1.5")) + tar_entry("cut", TEXT),
        make.long_name("gnu/" + LONG, "K") + symlink("gnu-link", "cut"),
        pax(("linkpath", "pax/" + LONG)) + symlink("pax-link", "cut"),
        tar_entry("name", TEXT, prefix=b"ustar/prefix"),
        tar_entry("v7", TEXT, kind="\0", magic=b""),
        tar_entry("base-256", TEXT, size=b"\x80" + len(TEXT).to_bytes(11, "big"), magic=make.GNU),
    ]
    sparse = [make.pax_sparse(f"pax-{version}", 9000, EXTENTS, version) for version in ("0.0", "0.1", "1.0")]
    special = [tar_entry("null", kind="3"), tar_entry("pipe", kind="6"), tar_entry("su", mode=0o4755)]
    odd_names = [tar_entry(name) for name in (b"caf\xe9", b"Icon\r", b"x/../y", b"Perl::Tidy.3pm")]
    nested = {
        "data.json": b'{"a": 1}',
        "inner.zip": make.zip_of({"rows.csv": b"x,y\n1,2\n"}),
        "blob": b"\0\1",
    }
    return [
        Sample("links.tar", tar(*links), "tar"),
        Sample("long-names.tar", tar(*names), "tar"),
        Sample("empty.tar", make.TAR_END, "tar"),
        Sample("nested.tar.gz", gz(make.tar_of(nested)), "tar"),
        Sample(
            "sparse.tar",
            tar(make.old_sparse("gnu", 9000, EXTENTS), *sparse),
            "tar",
            None,
            ("note.sparse_member",),
        ),
        Sample("no-end-blocks.tar", A + B, "tar", None, (LAYOUT,)),
        Sample("folder-with-size.tar", tar(tar_entry("d/", kind="5", size=4096), A), "tar", None, (LAYOUT,)),
        Sample("tar-trailer.tar", TWO + b"signature", "tar", None, (EXTRA,)),
        Sample("special-members.tar", tar(*special), "tar", None, ("note.special_member",)),
        Sample("odd-names.tar", tar(*odd_names), "tar", None, (NAME,)),
        Sample("same-twice.tar", tar(A, tar_entry("./a", TEXT)), "tar", None, ("note.duplicate_member",)),
        Sample(
            "case-twins.tar",
            tar(A, tar_entry("A"), tar_entry("\u00e9"), tar_entry("e\u0301")),
            "tar",
            None,
            ("note.collision",),
        ),
        Sample(
            "dangling.tar",
            tar(symlink("s", "gone"), symlink("loop", "loop")),
            "tar",
            None,
            ("note.dangling_link",),
        ),
        Sample(
            "broken-inside.tar",
            make.tar_of({"x.zip": zipped(ZIP_A)[:40]}),
            "tar",
            None,
            ("malformed.truncated",),
        ),
    ]


def hostile_tars() -> list[Sample]:
    chain = [symlink(f"l{number}", f"l{number + 1}") for number in range(45)]
    cases = {
        "parent-path": (tar(tar_entry("../canary.txt")), "unsafe_path.escape"),
        "absolute-path": (tar(tar_entry("/tmp/canary.txt")), "unsafe_path.absolute"),
        "link-outside": (tar(symlink("d/s", "../../canary.txt")), "unsafe_path.link"),
        "link-through-link": (tar(symlink("d/out", "up/.."), symlink("d/up", "..")), "unsafe_path.link"),
        "file-through-link": (tar(symlink("d", "/tmp"), tar_entry("d/canary.txt")), "unsafe_path.link"),
        "hard-link-outside": (tar(hardlink("h", "../canary.txt")), "unsafe_path.link"),
        "link-chain": (tar(*chain), "unsafe_path.link"),
        "two-contents": (tar(A, tar_entry("a", b"other")), "ambiguous.duplicate_member"),
        "file-and-folder": (tar(A, tar_entry("a/b")), "ambiguous.duplicate_member"),
        "link-twin": (tar(folder("e/"), symlink("D", "e"), tar_entry("d/x")), "ambiguous.collision"),
        "nul-in-name": (tar(pax(("path", "a\0b")), A), "ambiguous.member_name"),
        "pax-size": (tar(pax(("size", "1024")), tar_entry("outer", B, size=0)), HEADER),
        "two-long-names": (tar(make.long_name("one"), pax(("path", "two")), A), HEADER),
        "global-path": (tar(pax(("path", "other"), kind="g"), A), HEADER),
        "link-with-size": (tar(tar_entry("s", B, kind="2", target="b")), HEADER),
        "after-end-block": (A + bytes(512) + tar(B), HIDDEN),
        "tar-then-zip": (TWO + zipped(ZIP_A), SECOND),
        "bad-header-sum": (make.flipped(TWO, 1024 + 101), "malformed.checksum"),
        "bad-pax-record": (tar(tar_entry("PaxHeader", b"99 path=x\n", "x"), A), "malformed.archive"),
        "tar-cut-short": (TWO[:540], "malformed.truncated"),
        "sparse-bomb": (tar(make.pax_sparse("holes", 1 << 50, EXTENTS[:1], "1.0")), "limit.expanded"),
        "escape-inside": (make.tar_of({"x.zip": make.zip_of({"../canary.txt": b""})}), "unsafe_path.escape"),
    }
    return [Sample(f"{name}.tar", content, "tar", code) for name, (content, code) in cases.items()]


def ordinary_zips() -> list[Sample]:
    methods = [
        ZipEntry("stored", TEXT, 0),
        ZipEntry("deflate", TEXT, 8),
        ZipEntry("deflate64", TEXT * 2, 9, packed=make.deflate(TEXT * 2)),
        ZipEntry("bzip2", TEXT, 12, packed=bz2.compress(TEXT)),
        ZipEntry("lzma", TEXT, 14, flags=2, packed=b"\x09\x14\5\0\x5d\0\0\1\0" + make.raw_lzma(TEXT)),
        ZipEntry("zstd", TEXT, 93, packed=make.zstd(TEXT)),
        ZipEntry("xz", TEXT, 95, packed=lzma.compress(TEXT, preset=0)),
    ]
    forms = ["<4s3I", "<3I", "<4sIQQ", "<IQQ"]
    descriptors = [ZipEntry(f"form-{number}", TEXT, descriptor=form) for number, form in enumerate(forms)]
    names = [
        ZipEntry("d/", mode=stat.S_IFDIR | 0o755),
        ZipEntry(b"d/caf\x82", TEXT, extra=make.unicode_path(b"d/caf\x82", "d/caf\u00e9")),
        ZipEntry("dos\\file", TEXT, host=0, mode=0),
        ZipEntry(
            "aligned", TEXT, extra=make.extra_field(0x5455, struct.pack("<BI", 1, make.MTIME)) + bytes(3)
        ),
        make.zip_symlink("link", "aligned"),
    ]
    gap = make.zip_around(ZIP_A.local() + b"a signing block", ZIP_A.central(0))
    return [
        Sample("methods.zip", zipped(*methods), "zip"),
        Sample("descriptors.zip", zipped(*descriptors, comment=b"a comment"), "zip"),
        Sample("zip64.zip", zipped(replace(ZIP_A, zip64=True), ZIP_B, zip64=True), "zip"),
        Sample("names.zip", zipped(*names), "zip"),
        Sample("empty.zip", zipped(), "zip"),
        Sample("self-extracting.zip", b"#!/bin/false\n" + zipped(ZIP_A), "zip", None, (EXTRA,)),
        Sample("zip-trailer.zip", zipped(ZIP_A) + b"signature", "zip", None, (EXTRA,)),
        Sample("zip-gap.zip", gap, "zip", None, (EXTRA,)),
    ]


def hostile_zips() -> list[Sample]:
    body = ZIP_A.local()
    twice = make.unicode_path(b"a", "b") + make.unicode_path(b"a", "c")
    target = ZipEntry("a", b"canary.txt", 0)
    cases = {
        "backslash-parent": (make.zip_of({"..\\canary.txt": b""}), "unsafe_path.escape"),
        "drive-path": (make.zip_of({"C:/canary.txt": b""}), "unsafe_path.absolute"),
        "unicode-path-parent": (
            zipped(ZipEntry("../canary.txt", extra=make.unicode_path(b"../canary.txt", "a"))),
            "unsafe_path.escape",
        ),
        "zip-link-outside": (zipped(make.zip_symlink("s", "/tmp/canary.txt")), "unsafe_path.link"),
        "local-name-differs": (make.two_faced(ZIP_A, replace(ZIP_A, name="b")), HEADER),
        "two-unicode-paths": (zipped(replace(ZIP_A, extra=twice)), HEADER),
        "link-to-libarchive": (
            make.two_faced(replace(target, extra=make.LIBARCHIVE_LINK_FIELD), target),
            "ambiguous.readers",
        ),
        "orphan-entry": (make.zip_around(body + ZIP_B.local(), ZIP_A.central(0)), HIDDEN),
        "entry-after-deflate": (zipped(replace(ZIP_A, packed=make.deflate(TEXT) + ZIP_B.local())), HIDDEN),
        "shared-offset": (
            make.zip_around(body, ZIP_A.central(0), replace(ZIP_A, name="b").central(0)),
            "ambiguous.overlap",
        ),
        "two-zips": (zipped(ZIP_A) + zipped(ZIP_B), SECOND),
        "zip-wrong-crc": (zipped(replace(ZIP_A, crc=1)), "malformed.checksum"),
        "zip-wrong-size": (zipped(replace(ZIP_A, size=1)), "malformed.archive"),
        "zip-cut-short": (zipped(ZIP_A)[:-30], "malformed.truncated"),
        "encrypted": (zipped(replace(ZIP_A, flags=1)), "unsupported.encrypted"),
        "imploded": (zipped(replace(ZIP_A, method=6)), "unsupported.method"),
        "damaged-ppmd": (
            zipped(ZipEntry("a", TEXT, 98, packed=b"\x07\0" + b"\xff" * 20)),
            "malformed.compression",
        ),
    }
    return [Sample(f"{name}.zip", content, "zip", code) for name, (content, code) in cases.items()]


def other_containers() -> list[Sample]:
    file = make.cpio_entry("a", TEXT)
    linked = [make.cpio_entry(name, data, inode=7, links=2) for name, data in (("b", b""), ("c", TEXT))]
    link = make.cpio_entry("s", b"a", stat.S_IFLNK | 0o777)
    return [
        Sample("library.a", make.ar(("/", bytes(4)), ("a.o/", TEXT), ("b.o/", b"odd")), "ar"),
        Sample("links.cpio", make.cpio(file, link, *linked), "cpio"),
        Sample("one.7z", make.seven_zip("caf\u00e9", TEXT), "7z"),
        Sample("one.cab", make.cab("a", TEXT), "cab"),
        Sample("one.rar", make.rar("a", TEXT), "rar"),
        Sample("one.iso", make.iso("A.BIN", TEXT), "iso"),
        Sample("ar-cut-short.a", make.ar(("a.o/", TEXT))[:-10], "ar", "malformed.truncated"),
        Sample("two-cpios.cpio", make.cpio(file) + make.cpio(link), "cpio", HIDDEN),
        Sample("parent-path.7z", make.seven_zip("../canary.txt", TEXT), "7z", "unsafe_path.escape"),
        Sample("wrong-crc.rar", make.flipped(make.rar("a", TEXT), -10), "rar", "malformed.checksum"),
        Sample("encrypted.rar", make.rar("a", TEXT, flags=4), "rar", "unsupported.encrypted"),
    ]


def samples() -> list[Sample]:
    return (
        compressed()
        + ordinary_tars()
        + hostile_tars()
        + ordinary_zips()
        + hostile_zips()
        + other_containers()
    )
