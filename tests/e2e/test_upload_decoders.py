"""A loader hands files to decoders that follow manifests, so only what is known for media is vouched for."""

import gzip
import json
import struct

import media_maker as make
import parquet_maker as pq
import pytest
from support import uploads
from support.command import ROOT
from support.uploads import PNG, declared, lines, tar, zipped

DASH = b'<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"><BaseURL>../canary.mp4</BaseURL></MPD>'
LATE = b"<!--" + b"x" * 5000 + b"-->" + DASH
TAG = b"ID3\3\0\0\0\0\0\4name"
SOUND = make.wav(make.tone(400))
SOUNDS = {"a.wav": SOUND, "b.wav": SOUND}
MOVIE = (ROOT / "corpus/ordinary/movie.mp4").read_bytes()
NUT = b"nut/multimedia container\0" + bytes(40)
STREAM = (b"G" + bytes(187)) * 3
SCAN = b"\x5c\1\0\0" + bytes(348)


def named(name, content, feature="video"):
    return {"README.md": declared(a=feature), "train.jsonl": lines({"a": name}), name: content}


def listed(name, content):
    return {"a.wav": SOUND, "metadata.jsonl": lines({"file_name": name}), name: content}


def embedded(text):
    return {"README.md": declared(a="video"), "train.jsonl": lines({"a": {"bytes": text, "path": None}})}


def is_complete(gb, files, *args):
    report = gb.report("dataset", uploads.write(gb, files), *args)
    assert report["verdict"] == "accepted", report["rejection"]
    return report["complete"]


DOUBTED = {
    "markdown": named("b.md", LATE),
    "audio": named("b", b"anything", "audio"),
    "gifti": named("b.gii", b'<GIFTI><DataArray ExternalFileName="../canary.bin"/></GIFTI>', "nifti"),
    "pdf": named("b.dat", b"anything", "pdf"),
    "playlist": named("b.m3u8", b"#EXTM3U\n../canary.mp4\n"),
    "unsigned": named("b.mpeg", DASH + b"\0"),
    "mesh": named("b.stl", DASH + b"\0"),
    "late pdf": named("b.pdf", b"<!--%PDF-1.4-->" + DASH),
    "picture": named("b.xbm", DASH),
    "like json": named("[1]", DASH) | {"train.jsonl": lines({"a": "[1]"})},
    "number": named("b.mp4", MOVIE) | {"c.jsonl": lines({"a": {"path": 7}}), "7": DASH},
    "left out": named("b.mp4", MOVIE) | {"c.jsonl": lines({"a": "c.md"}), "c.md": DASH},
    "like a date": named("b.mp4", MOVIE) | {"c.csv": "a\n2020-01-02\n", "2020-01-02": DASH},
    "bytes": embedded(DASH.decode()),
    "tagged bytes": embedded((TAG + DASH).decode()),
    "folder": {"a.wav": SOUND, "b.asf": b"anything"},
    "second suffix": {"a.wav": SOUND, "b.wav.md": LATE},
    "outvoted": {"a.wav": SOUND, "b.wav.txt": LATE, "c.wav.txt": LATE},
    "metadata": listed("b.md", LATE),
    "zip": {"all.zip": zipped({"a.wav": SOUND, "b.asf": DASH})},
    "zip beside": {"a.wav": SOUND, "b.wav": SOUND, "all.zip": zipped({"b.asf": DASH})},
    "zip metadata": {"all.zip": zipped(listed("b.md", LATE))},
    "zip of any suffix": {"all.zip": zipped(SOUNDS | {"c.md": LATE})},
    "stray zip of any suffix": SOUNDS | {"all.zip": zipped({"c": DASH})},
    "zip drops metadata": {"README.md": uploads.card({"config_name": "a", "drop_metadata": True})}
    | {"all.zip": zipped(SOUNDS | listed("b.wav", SOUND) | {"c.md": LATE})},
    "zip with unseen metadata": {
        "all.zip": zipped(SOUNDS | {"./metadata.csv": "file_name\na.wav\n", "c.md": LATE})
    },
    "star in metadata": {"all.zip": zipped(SOUNDS | {"metadata.csv": "file_name\nc*\n", "c.md": LATE})},
    "star in a member": {"all.zip": zipped(SOUNDS | {"d/*[.]c": SOUND, "d/.c": LATE})},
    "zip hidden": {"all.zip": zipped(listed(".b", LATE))},
    "glob": named("%{..,a%}/canary.png", PNG),
    "glob in a folder": SOUNDS | {"%{..,a%}/canary.wav.png": PNG},
    "glob in a zip": {"all.zip": zipped(SOUNDS | {"%{..,a%}/canary.png": PNG})},
    "webdataset": {"train.tar": tar({"a.nut": DASH})},
    "declared member": {"README.md": declared(xbm="video"), "train.tar": tar({"a.xbm": DASH})},
}
SOUND_UPLOADS = {
    "video": named("b.mp4", MOVIE),
    "percent": named("50%/b%20c 5%[1].mp4", MOVIE),
    "no suffix": named("b", MOVIE),
    "stream": named("b.ts", STREAM),
    "scan": named("b.nii.gz", gzip.compress(SCAN), "nifti"),
    "pdf": named("b", b"%PDF-1.4\n", "pdf"),
    "image": named("b.dat", b"anything", "image"),
    "numbers left out": named("b.mp4", MOVIE) | {"c.csv": "a\n1\n\\N\n2\n"},
    "folder": {"a.wav": SOUND, "b.nut": NUT, "a.wav.md5": "00"},
    "rare picture": {"a.png": PNG, "b.xbm": b"#define b_width 1\n", "a.png.xml": "<annotation/>"},
    "metadata": listed("b", SOUND),
    "zip": {"all.zip": zipped({"a.wav": SOUND, "b.nut": NUT})},
    "zip metadata": {"all.zip": zipped(listed("b", SOUND))},
    "zip with words": {"all.zip": zipped(SOUNDS | {"a.txt": "Some words"})},
    "zip with unnamed XML": {"all.zip": zipped(SOUNDS | listed("b.wav", SOUND) | {"a.xml": "<annotation/>"})},
    "zip of pictures": {"all.zip": zipped({"a.png": PNG, "b.png": PNG, "a.xml": "<annotation/>"})},
    "webdataset": {"train.tar": tar({"a.nut": NUT, "a.json": json.dumps({}).encode()})},
    "raw text": {"a.csv": "n\n1\n", "b.csv": "n\n1\n", "wiki.raw": "Some words"},
}


@pytest.mark.parametrize("case", DOUBTED)
def test_what_goes_to_a_decoder_must_be_media(gb, case):
    assert not is_complete(gb, DOUBTED[case])


@pytest.mark.parametrize("case", SOUND_UPLOADS)
def test_media_stay_complete(gb, case):
    assert is_complete(gb, SOUND_UPLOADS[case])


APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(60)
GIFTI = b'<GIFTI><DataArray ExternalFileName="%s"/></GIFTI>'
PLY = "ply\nformat ascii 1.0\ncomment TextureFile %s\nend_header\n"


def glb(uri):
    text = json.dumps({"buffers": [{"uri": uri}]}).encode()
    return b"glTF\2\0\0\0" + struct.pack("<II", 20 + len(text), len(text)) + b"JSON" + text


BESIDE = {
    "ply": ({".c.ply": PLY % "../canary.png"}, False),
    "glb": ({".c.glb": glb("../canary.bin")}, False),
    "ply with a query": ({".c.ply?.stl": PLY % "../canary.png"}, False),
    "glb with a query": ({".c.glb?/d": glb("../canary.bin")}, False),
    "zipped glb": ({".c.zip": zipped({"c.glb": glb(" ../canary.bin")})}, False),
    "meshes": ({".c.ply": PLY % "d/e.png", ".c.glb": glb("data:application/x;base64,AA==")}, True),
    "dash": ({"c.mpd": DASH}, False),
    "3gpp": ({"c.mpd": '<MPD profiles="urn:3GPP:PSS:profile:DASH10"/>'}, False),
    "ebcdic": ({"c.md": '<?xml version="1.0" encoding="ISO-8859-1"'.encode("cp037") + b"?>" + DASH}, False),
    "late": ({"c": b"<!--" + b"x" * 200_000 + b"-->" + DASH.upper()}, False),
    "tagged": ({".c": TAG + DASH}, False),
    "hls": ({"c.md": "#EXTM3U\n#EXT-X-TARGETDURATION:1\nb.mp4\n"}, False),
    "concat": ({"c.md": "ffconcat version 1.0\nfile b.mp4\n"}, False),
    "imf": ({"c.md": "<CompositionPlaylist/>"}, False),
    "zipped": ({".c.zip": zipped({".d/e": DASH})}, False),
    "gifti": ({"c.gii": GIFTI % b"d.bin"}, False),
    "packed gifti": ({"c.GII.gz": gzip.compress(GIFTI % b"d.bin")}, False),
    "wide gifti": ({"c.gii": (GIFTI % b"d.bin").decode().encode("utf-16")}, False),
    "whole gifti": ({"c.gii": GIFTI % b"", "d.gii.gz": gzip.compress(GIFTI % b"")}, True),
    "attributes": ({f"._c.{suffix}": APPLE_DOUBLE for suffix in ["zip", "gii", "glb", "ply"]}, True),
    "annotation": ({"c.eaf": "<annotation/>", "c.md": "<div>Words</div>"}, True),
    "zipped annotation": ({".c.zip": zipped({"d.eaf": "<annotation/>"})}, True),
}


@pytest.mark.parametrize("case", BESIDE)
@pytest.mark.parametrize("base", ["declared", "folder"])
def test_no_file_beside_a_decoder_is_a_manifest(gb, base, case):
    files, complete = BESIDE[case]
    assert is_complete(gb, (SOUNDS if base == "folder" else named("b.mp4", MOVIE)) | files) == complete


def test_a_shard_may_be_a_manifest(gb):
    assert not is_complete(gb, {"README.md": declared(a="video"), "train.csv": DASH.replace(b'"', b"'")})


def test_a_manifest_is_harmless_beside_pictures(gb):
    assert is_complete(gb, named("b.png", PNG, "image") | {"c.mpd": DASH})


@pytest.mark.parametrize(("content", "complete"), [(SOUND, True), (LATE, False)], ids=["sound", "manifest"])
def test_thumbnails_change_nothing(gb, content, complete):
    assert (
        is_complete(gb, named("b", content, "audio"), "-o", gb.folder / "out", "--thumbnails", "8")
        == complete
    )


def test_a_path_of_fixed_size_is_a_path(gb):
    path = pq.Node("path", pq.FIXED, more={2: 13})
    content = pq.Writer().write_column(pq.Node("a", [path]), [{"path": b"../canary.png"}])
    files = named("b.mp4", MOVIE) | {"b.parquet.bak": content}
    rejection = gb.report("dataset", uploads.write(gb, files))["rejection"]
    assert (rejection["code"], rejection["target"]) == ("external_ref.cell_path", "../canary.png")


def with_bytes(content):
    return pq.Writer().write_column(pq.Node("a", [pq.Node("bytes", pq.BYTE_ARRAY)]), [{"bytes": content}])


@pytest.mark.parametrize("place", ["loose", "zipped", "left out"])
@pytest.mark.parametrize("content", [PNG, b"%!PS-Adobe-3.0 EPSF-3.0\n"], ids=["png", "postscript"])
def test_embedded_pictures_are_scanned_wherever_their_table_is(gb, place, content):
    files = {
        "loose": {"train.parquet": with_bytes(content)},
        "zipped": {"train.zip": zipped({"a.parquet": with_bytes(content)})},
        "left out": {"train.parquet": with_bytes(PNG), "train.parquet.md5": with_bytes(content)},
    }[place]
    assert is_complete(gb, {"README.md": declared(a="image")} | files) == (content == PNG)


EPS = b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n%%EndComments\n%%Page: 1 1\n%%EOF\n"
DOS_EPS = b"\xc5\xd0\xd3\xc6" + struct.pack("<II", 30, len(EPS)) + bytes(18) + EPS
IPTC = b"".join(
    struct.pack(">BBBH", 0x1C, record, tag, len(value)) + value
    for record, tag, value in [
        (3, 60, b"\1\0"),
        (3, 20, b"\1"),
        (3, 30, b"\1"),
        (3, 120, b"\5"),
        (8, 10, EPS),
    ]
)
PICTURES = {"a.png": PNG, "b.png": PNG}
WIDE = [{"bytes": EPS.decode(), f"k{i}": 1} for i in range(3000)]
POSTSCRIPT = {
    "eps": named("a.eps", EPS, "image"),
    "dot": named("a.eps", EPS, "image") | {"train.jsonl": lines({"a": "./a.eps/."})},
    "dat": named("a.dat", EPS, "image"),
    "dos": named("a.tga", DOS_EPS, "image"),
    "pdf": named("a.pdf", EPS + b"%PDF-1.4\n", "image"),
    "iptc": named("a.dat", IPTC, "image"),
    "iptc as tga": named("a.tga", IPTC, "image"),
    "card": {"README.md": EPS, ".huggingface.yaml": declared(a="image")[4:-4]}
    | {"train.jsonl": lines({"a": "README.md"})},
    "bytes": embedded(EPS.decode()) | {"README.md": declared(a="image")},
    "map": {"README.md": declared(a="image"), "train.jsonl": lines(*({"a": cell} for cell in WIDE))},
    "maps in a list": {"README.md": declared(a={"list": "image"}), "train.jsonl": lines({"a": WIDE})},
    "folder": PICTURES | {"c.eps": EPS},
    "packed": PICTURES | {"c.eps.gz": gzip.compress(EPS)},
    "metadata": PICTURES | {"metadata.jsonl": lines({"file_name": "c.ps"}), "c.ps": EPS},
    "zip": {"all.zip": zipped(PICTURES | {"c": EPS})},
    "webdataset": {"train.tar": tar({"a.eps": EPS})},
    "packed member": {
        "README.md": declared(**{"x.gz": "image"}),
        "train.tar": tar({"a.x.gz": gzip.compress(EPS)}),
    },
}
NO_POSTSCRIPT = {
    "figure": named("b.png", PNG, "image") | {"figure.eps": EPS, ".paper.zip": zipped({"a.eps": EPS})},
    "no pictures": {"a.csv": "n\n1\n", "b.csv": "n\n1\n", "a.dat": EPS},
    "sounds": SOUNDS | {"figure.eps": EPS},
    "tga": named("a.tga", b"\x1c\0\2" + bytes(60), "image"),
}


@pytest.mark.parametrize("case", POSTSCRIPT)
def test_pillow_gets_no_postscript(gb, case):
    assert not is_complete(gb, POSTSCRIPT[case])


@pytest.mark.parametrize("case", NO_POSTSCRIPT)
def test_postscript_that_pillow_does_not_get_is_harmless(gb, case):
    assert is_complete(gb, NO_POSTSCRIPT[case])


def test_bytes_among_other_kinds_are_checked_without_their_quotes(gb):
    table = lines({"a": {"bytes": EPS.decode()}}, {"a": {"bytes": 1}})
    assert not is_complete(gb, named("b.png", PNG, "image") | {"train.jsonl.md5": table}, "--mixed", "json")


TEXTS = {
    "alone": {"train.txt": EPS},
    "second": {"a.txt": "Some words", "b.txt": EPS},
    "packed": {"train.txt.gz": gzip.compress(EPS)},
    "zipped": {"train.zip": zipped({"a.txt": EPS})},
}


@pytest.mark.parametrize("case", TEXTS)
def test_a_text_that_starts_as_postscript_gives_rows_and_counts_as_unread(gb, case):
    report = gb.report("dataset", uploads.write(gb, TEXTS[case]))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    assert uploads.row_counts(report["result"]) == uploads.default(train=5 + (case == "second"))
    assert (report["unread"]["files"], report["unread"]["bytes"]) == (1, len(EPS))


@pytest.mark.parametrize("texts", [0, 12])
def test_pillow_gets_no_text_of_another_config(gb, texts):
    card = uploads.card(
        {"config_name": "a", "data_files": "a.jsonl", "features": [{"name": "a", "dtype": "image"}]},
        {"config_name": "b", "data_files": "*.txt"},
    )
    files = {"README.md": card, "a.jsonl": lines({"a": "z.txt"}), "z.txt": EPS}
    assert not is_complete(gb, files | {f"b{i}.txt": "Some words" for i in range(texts)})
