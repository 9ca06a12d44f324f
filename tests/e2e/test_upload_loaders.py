"""Where features make cells paths, an upload is complete only if `datasets` reads the files as we do."""

import bz2
import gzip
import io
import json
import lzma
import struct
import tarfile
import zipfile
import zlib

import parquet_maker as pq
import pytest
from support import uploads
from support.uploads import PNG, tar, zipped

OUTSIDE = "../canary.png"
ROWS = f"text\n{OUTSIDE}\n".encode()
INSIDE = b"text\nREADME.md\n"
LIST, VIDEO = b"ffconcat version 1.0\nfile ../canary.mkv\n", "m\N{KELVIN SIGN}v"
FEATURES = [{"name": "text", "dtype": "image"}]


def card(*configs):
    info = {"features": FEATURES}
    named = [{"config_name": f"c{i}" if i else "default"} | config for i, config in enumerate(configs)]
    listed = f"configs: {json.dumps(named)}\n" if configs else ""
    return {"README.md": f"---\ndataset_info: {json.dumps(info)}\n{listed}---\n"}


def parquet(path=None, *, declares=False):
    if not declares:
        return pq.Writer().write_column(
            pq.Node("text", pq.BYTE_ARRAY, more=pq.STRING), [path and path.encode()]
        )
    cell = [pq.Node("bytes", pq.BYTE_ARRAY), pq.Node("path", pq.BYTE_ARRAY, more=pq.STRING)]
    info = json.dumps({"info": {"features": {"text": {"_type": "Image"}}}})
    return pq.Writer(properties=[("huggingface", info.encode())]).write_column(pq.Node("text", cell), [None])


def renamed(name, unicode_name, content=INSIDE):
    """A zip with a plain table, and one that has two names."""
    member, out = zipfile.ZipInfo(name), io.BytesIO()
    field = struct.pack("<BL", 1, zlib.crc32(name.encode())) + unicode_name.encode()
    member.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("b.csv", INSIDE)
        archive.writestr(member, content)
    return {"m.zip": out.getvalue()}


def beside(name):
    """A table in a folder, whose cell names the picture next to it."""
    return card({"data_files": "d/a.csv"}) | {"d/a.csv": f'text\n"{name}"\n', f"d/{name}": PNG}


def twins(name):
    """A WebDataset, and a loose file with the name of its member."""
    member, out = tarfile.TarInfo(name), io.BytesIO()
    member.size = len(PNG)
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.addfile(member, io.BytesIO(PNG))
    readme = uploads.card({"config_name": "a", "data_files": "a.tar"})
    return {"README.md": readme, "a.tar": out.getvalue(), name: PNG}


TABLES = {"a.csv": INSIDE, "b.csv": INSIDE}
COLUMNS = {f"{name}.parquet": parquet() for name in "abc"}
GIVER, TAKER = parquet(declares=True), parquet(OUTSIDE)
PICTURES = {f"{name}.png": PNG for name in "abc"}
CHAIN = "file_name\na.png::../canary.zip\n"
TWO_WAYS = f"file_name;x,file_name\na.png;y,a.png::{OUTSIDE}\n"
CHAINED = zipped(TABLES | {"a.csv::..\\canary.zip::b.csv": INSIDE})
CLIMB = "i\\..\\..\\canary.png"
CLIMBS = f"file_name;x,file_name\na.png;y,{CLIMB}\n"
EXCEL = "file_name;text\r\na.png;caf\u00e9, or tea...\r\n"
WIDE = {f"k{i}": "" for i in range(4200)}
NESTED = {"b_file_name": "a.png::../canary.zip"}


def listing(value):
    return json.dumps({"file_name": "a.png", "more": value})


SKIPPED = b"P*M\x18" + struct.pack("<I", len(ROWS)) + ROWS  # a frame that zstd skips, and valid text
WORDS = {"a.txt": "README.md\n"}
MISREAD = {
    "frame named as text": card() | WORDS | {"b.txt": SKIPPED},
    "frame named ZST": card() | WORDS | {"b.txt.ZST": SKIPPED},
    "frame in a zip": card() | {"a.zip": zipped(WORDS | {"b.txt.zst": SKIPPED})},
    "frame in gzip": card() | WORDS | {"b.txt.zst.gz": gzip.compress(SKIPPED)},
    "stray picture": card({"data_files": "*"}) | TABLES | {"c.png.bak": ROWS},
    "index": card({"data_files": "*"}) | TABLES | {"c.idx": ROWS},
    "stray names a split": card() | COLUMNS | {"train/a.txt.bak": OUTSIDE},
    "vote outside data_dir": card({"data_dir": "d"})
    | {"d/a.txt": "", "d/b.idx": ROWS, "a.csv": INSIDE, "b.csv": INSIDE},
    "zip among dots": card() | TABLES | {".../c.zip": zipped({"c.csv": ROWS})},
    "zip of no split": card() | {"train/a.CSV": INSIDE, "b.zip": zipped({"c.csv": ROWS})},
    "tar of no split": card() | {"train/a.CSV": INSIDE, "b.tar": tar({"0.text": OUTSIDE.encode()})},
    "hidden voters": card() | {"a.zip": zipped({"a.csv": OUTSIDE + "\n", ".1.txt": "", ".2.txt": ""})},
    "order of patterns": {"a_train.parquet": TAKER, "train.parquet": GIVER},
    "capitals": {"a.CSV": INSIDE, "b.CSV": INSIDE, "c.CSV": INSIDE, "d.parquet": GIVER, "e.parquet": TAKER},
    "config of strays": card({}, {"data_files": ".h/a.csv"}) | {".h/a.csv": INSIDE, "c.csv.bak": ROWS},
    "stray with options": card(
        {"data_files": "a.csv"}, {"data_files": "d/*", "column_names": ["text"], "features": FEATURES}
    )
    | {"a.csv": INSIDE, "d/a.csv": "README.md\n", "d/b.csv.bak": OUTSIDE + "\n"},
    "set takes a slash": card({"data_files": ["**/d[!x]a.idx", "a.csv"]}) | TABLES | {"d/a.idx": ROWS},
    "range runs backwards": card({"data_files": ["[b-a!z].idx", "a.csv"]}) | TABLES | {"c.idx": ROWS},
    "two slashes": card({"data_files": [".//*.parquet", "*.txt"]}) | COLUMNS | {"a.txt": OUTSIDE},
    "dot after a star": card({"data_files": ["*/./*.parquet", "*.txt"]})
    | {"d/a.parquet": parquet(), "d/b.parquet": parquet(), "a.txt": OUTSIDE},
    "pattern like a URL": card({"data_dir": "d", "data_files": "ab:c.csv"}, {"data_files": "ab:c.csv"})
    | {"d/ab:c.csv": INSIDE, "ab:c.csv": ROWS},
    "Kelvin in a tar": {"a.tar": tar({f"0.{VIDEO}": LIST})},
    "Kelvin in a zip": {"a.zip": zipped({f"0.{VIDEO}": LIST, f"1.{VIDEO}": LIST, "a.csv": INSIDE})},
    "metadata in a stray zip": PICTURES | {"m.zip": zipped({"a.png": PNG, "metadata.csv": CHAIN})},
    "metadata in and out": {"metadata.csv": "file_name\nm.zip/a.png\n"}
    | {"m.zip": zipped(PICTURES | {"metadata.csv": CHAIN})},
    "metadata of no split": {
        "m.zip": zipped(
            {f"{split}/{name}": PNG for split in ("train", "test") for name in PICTURES}
            | {f"{split}/metadata.csv": "file_name\na.png\n" for split in ("train", "test")}
            | {"metadata.csv": CHAIN}
        )
    },
    "options of metadata": card({"sep": ";"}) | PICTURES | {"metadata.csv": TWO_WAYS},
    "options in a zip": {"README.md": uploads.card({"config_name": "a", "sep": ";"})}
    | {"m.zip": zipped(PICTURES | {"metadata.csv": TWO_WAYS})},
    "dialect in a zip": {"m.zip": zipped(PICTURES | {"metadata.csv": TWO_WAYS})},
    "name in a map": {"m.zip": zipped(PICTURES | {"metadata.jsonl": listing(NESTED | WIDE)})},
    "name among text": {
        "m.zip": zipped(PICTURES | {"metadata.jsonl": listing([NESTED]), "z/metadata.jsonl": listing("")})
    },
    "loose dialect": PICTURES | {"metadata.csv": CLIMBS},
    "loose dialect of no split": PICTURES | {".../metadata.csv": CLIMBS},
    "loose dialect among tables": {
        "docs/a.png": PNG,
        "docs/b.png": PNG,
        "t.csv": "file_name;x,file_name\na;b\n",
    }
    | {"metadata.csv": CLIMBS},
    "joined header names files": PICTURES | {"metadata.csv": f"file_name;b_file_name\nx,{CLIMB};a.png\n"},
    "header ends at a null": PICTURES | {"metadata.csv": f"b_file_name\0;file_name\n{CLIMB};a.png\n"},
    "header in quotes": PICTURES | {"metadata.csv": f'"a;\n";file_name;b_file_name\n{CLIMB};a.png;a.png\n'},
    "semicolons climb": PICTURES | {"metadata.csv": f"file_name;x\n{CLIMB};y\n"},
    "joined header is declared": card({"features": [{"name": "file_name;x", "dtype": "audio"}]})
    | PICTURES
    | {"metadata.csv": f"file_name;x\na.png;/../{OUTSIDE}\n"},
    "star finds a hidden table": card() | {"m.zip": zipped({"d/*[.]a.csv": INSIDE, "d/.a.csv": ROWS})},
    "star finds hidden metadata": {
        "m.zip": zipped(PICTURES | {"d/*[.]h/metadata.csv": "file_name\na.png\n", "d/.h/metadata.csv": CHAIN})
    },
    "backslash finds a table": card() | {"m.zip": zipped(TABLES | {"d\\.a.csv": INSIDE, "d/.a.csv": ROWS})},
    "backslash finds a folder": card()
    | {"m.zip": zipped(TABLES | {"d\\__e/a.csv": INSIDE, "d/__e/a.csv": ROWS})},
    "chained member": {"m.zip": CHAINED},
    "chained picture": {"m.zip": zipped(PICTURES | {"a.png::..\\canary.zip::b.png": PNG})},
    "chain in a stray zip": TABLES | {"m.zip": CHAINED},
    "chain after a stub": TABLES | {"m.zip": b"stub" + CHAINED},
    "chain under another name": TABLES | {"m.csv.bak": CHAINED},
    "chain in a Unicode name": renamed("a.csv", "a.csv::..\\canary.zip::b.csv"),
    "chain in the other name": renamed("a.csv::..\\canary.zip::b.csv", "a.csv"),
    "hidden by a Unicode name": card() | renamed("a.csv", ".a.csv", ROWS),
    "star in the other name": card() | renamed("*.csv", "a.csv"),
    "member ends in a colon": {"m.zip": zipped(TABLES | {"c:d:": INSIDE})},
    "member with a scheme": {"m.zip": zipped(TABLES | {"zip:/a.csv": INSIDE})},
    "cell with a scheme": card({"data_files": "a.csv"})
    | {"a.csv": "text\nhttp:/a.png\n", "http:/a.png": PNG},
    "cell is its own content": beside("data:,words.png"),
    "cell with a colon and a star": beside("ab:*.png"),
    "cell is a bare scheme": beside("memory:"),
    "cell is a scheme and a dot": beside("memory:") | {"d/a.csv": "text\n./memory:/.\n"},
    "sample climbs by a scheme": twins("local:../canary.png"),
    "sample has a scheme": twins("memory:/a.png"),
    "sample is its own content": twins("data:,words.png"),
    "file name ends in a colon": {"m.zip": zipped(PICTURES | {"metadata.csv": "file_name\na.png:\n"})}
    | {"a.png:": PNG},
    "folder is a colon": TABLES | {":/a.md": "words"},
    "sample in .git": twins(".git/a.png"),
    "file name in .git": PICTURES | {"metadata.csv": "file_name\na.png\n./.git/a.png\n"},
    "pattern names .git": card({"data_files": ["*.csv", ".git/*.csv"]}) | TABLES,
    "pattern finds .git": card({"data_files": "**/.*/a.csv"}) | {".d/a.csv": INSIDE},
    "loose map": PICTURES | {"metadata.jsonl": listing({"b_file_name": CLIMB} | WIDE)},
    "loose wide row": PICTURES
    | {"metadata.jsonl": json.dumps({"file_name": "a.png"} | WIDE | {"b_file_name": CLIMB})},
    "delimiter of two": card({"sep": "\\t"}) | {"a.csv": f'a\ttext\tb\n"x\t{OUTSIDE}\ty"\t\t\n'},
    "false in quotes": card({"skipinitialspace": "false"}) | {"a.csv": f"a, text\nx,{OUTSIDE}\n"},
    "octal column": {"README.md": card({"usecols": [1]})["README.md"].replace("[1]", "[010]")}
    | {"a.csv": f"010,b,c,d,e,f,g,h,text\n1,1,1,1,1,1,1,1,{OUTSIDE}\n"},
}
PLAIN = {
    "gzip": card() | {"a.csv.gz": gzip.compress(INSIDE)},
    "bzip2": card() | {"a.txt.bz2": bz2.compress(b"README.md\n")},
    "xz": card() | {"a.jsonl.xz": lzma.compress(b'{"text": "README.md"}\n' * 2)},
    "named frame": card() | WORDS | {"b.txt.zst": SKIPPED},
    "usual options": card({"sep": "\t", "names": ["text"], "header": 0, "index_col": False}) | TABLES,
    "Excel": PICTURES | {"metadata.csv": EXCEL.encode("cp1252")},
    "Excel with a mark": PICTURES | {"metadata.csv": EXCEL.encode("utf-8-sig")},
    "Excel in UTF-16": PICTURES | {"metadata.csv": EXCEL.replace(";", "\t").encode("utf-16")},
    "Excel with a sep line": PICTURES | {"metadata.csv": f"sep=;\r\n{EXCEL}".encode()},
    "Excel in a zip": {"m.zip": zipped(PICTURES | {"metadata.csv": EXCEL.encode()})},
    "metadata with tabs": PICTURES | {"metadata.csv": "text\tfile_name\nwords\ta.png\n"},
    "brackets in a zip": card() | {"m.zip": zipped({"a [1].csv": INSIDE, "__MACOSX/.DS_Store": ""})},
    "star in a picture": {"m.zip": zipped(PICTURES | {"d*.png": PNG, "metadata.csv": "file_name\nd*.png\n"})},
    "time in a member": card() | {"m.zip": zipped({"at 12:30:00.csv": INSIDE})},
    "time in a cell": beside("at 12:30:00.png"),
    "region in a cell": beside("chr1:100-200.png"),
    "time in a sample": twins("12:30.png"),
    "hidden folder by name": card({"data_files": ".d/*.csv"}) | {".d/a.csv": INSIDE},
    "Unicode name": card() | renamed("caf_.csv", "caf\u00e9.csv"),
    "zip from Windows": card() | {"m.zip": zipped({"d\\a.csv": INSIDE})},
    "colon in a folder": {"metadata.csv": "file_name\npart 1:/a.png\n", "part 1:/a.png": PNG},
    "metadata beside tables": COLUMNS | {"raw/metadata.csv": "a;b\n1;2\n"},
    "JSON in a caption": PICTURES | {"metadata.jsonl": listing(json.dumps({"a": "b::\\\u00e9"}))},
    "licence": card() | COLUMNS | {"LICENSE.txt": "../words\n", "requirements.txt": "-e ../x\n"},
    "pictures": card() | TABLES | {"a.png": PNG},
    "archive beside columns": card() | COLUMNS | {"raw.zip": zipped({"a.png": PNG})},
    "picture comes first": {"README.md": uploads.card({"config_name": "a", "data_files": "*"}), "0.png": PNG}
    | COLUMNS,
    "finder": card() | {"a.zip": zipped(TABLES | {"__MACOSX/.DS_Store": ""})},
    "two configs": card({"data_dir": "d"}, {"data_dir": "e"}) | {f"{d}/a.zip": zipped(TABLES) for d in "de"},
    "usual patterns": card({"data_files": ["./*.csv", "**/[!_]*[0-9].csv", "a[!b].csv"]}) | TABLES,
    "metadata in its zip": {"m.zip": zipped(PICTURES | {"metadata.csv": "file_name\na.png\n"})},
    "zip beside pictures": PICTURES | {"code.zip": zipped({"a.md": "words"})},
    "colons in a caption": {"m.zip": zipped(PICTURES | {"metadata.jsonl": listing("std::map")})},
}


def is_clean(gb, files):
    report = gb.report("dataset", uploads.write(gb, files))
    return report["verdict"] == "accepted" and report["complete"]


@pytest.mark.parametrize("case", MISREAD)
def test_what_a_loader_reads_otherwise_is_not_clean(gb, case):
    assert not is_clean(gb, MISREAD[case])


@pytest.mark.parametrize("case", PLAIN)
def test_plain_uploads_stay_complete(gb, case):
    assert is_clean(gb, PLAIN[case])


@pytest.mark.parametrize(
    ("spelling", "folder", "is_seen"),
    [
        ("no", "no", False),
        ("0", "0", False),
        ("1.0e-999", "1.0e-999", False),
        ("*word", "off", False),
        ("!!binary _", "_", False),
        ("'no'", "no", True),
        ("!!str 0", "0", True),
        ("v0", "v0", True),
    ],
)
def test_a_folder_must_not_be_false_to_a_loader(gb, spelling, folder, is_seen):
    text = f"---\nx: &word off\nconfigs:\n- config_name: a\n  data_dir: {spelling}\n---\n"
    text = text if "*" in spelling else text.replace("&word ", "")
    assert is_clean(gb, {"README.md": text, f"{folder}/a.csv": INSIDE}) == is_seen


def test_a_broken_zip_beside_pictures_does_not_reject(gb):
    report = gb.report("dataset", uploads.write(gb, PICTURES | {"m.zip": b"PK\3\4junk"}))
    assert (report["verdict"], report["complete"]) == ("accepted", False)


def repeated(*names):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name in names:
            archive.writestr(name, INSIDE)
    return {"m.zip": out.getvalue()}


def in_two_encodings():
    """The first name has no flag for UTF-8, so to Python it is the second."""
    stored = "\u00e9".encode()
    content = repeated("XX.csv.csv", stored.decode("cp437") + ".csv.csv", "a.lance.lance.lance.csv.lance")
    return {"m.zip": content["m.zip"].replace(b"XX.csv", stored + b".csv")}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("make", "is_complete"),
    [
        (lambda: repeated("a.csv", "a.csv", "a.csv", "b.lance", "c.lance"), False),
        (lambda: repeated("a.csv", "a.csv", "b.csv", "c.lance"), True),
        (lambda: renamed("a.lance.lance.lance.csv", "a.csv"), False),
        (lambda: renamed("a.lance.lance::.csv", "a.csv"), False),
        (in_two_encodings, False),
        (lambda: renamed("_.csv", "\u00e9.csv"), True),
    ],
    ids=["repeats win", "repeats aside", "header wins", "header cut", "two encodings", "header agrees"],
)
def test_members_vote_under_the_names_that_python_lists(gb, make, is_complete):
    report = gb.report("dataset", uploads.write(gb, make()))
    assert (report["verdict"], report["complete"]) == ("accepted", is_complete)
