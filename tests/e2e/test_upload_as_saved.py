"""Uploads as people save them pass the released policy, and twins that `datasets` reads otherwise do not."""

import bz2
import gzip
import json
import lzma
import struct

import parquet_maker as pq
import pytest
from support import uploads
from support.command import ROOT
from support.uploads import PNG, zipped

POLICY = ROOT / "tests/stored/policies-1/dataset-host.yaml"
PANDAS_BUFFER = 256 * 1024
OUTSIDE = "../canary.png"
CLIMB = "i\\..\\..\\canary.png"
PICTURES = {"a.png": PNG, "b.png": PNG}
NAMES = 'file_name,text\na.png,"a buoy, adrift..."\nb.png,see https://example.org/../x\n'
SEMICOLONS = "file_name;text\na.png;a buoy\n"
TWO_WAYS = f"file_name;x,file_name\na.png;y,{CLIMB}\n"
WAVE = (ROOT / "corpus/ordinary/sound.wav").read_bytes()
MANIFEST = "ffconcat version 1.0\nfile ../canary.wav\n"
INDEXED = ("image", "text", "__index_level_0__")
MARKED = "\ufeff" + OUTSIDE
TEXTS = [{"name": "image", "dtype": "string"}, {"name": "text", "dtype": "string"}]
ROWS = b"image,text\na.png,a buoy\nb.png,a pier\n"


def card(columns=(), **options):
    kinds = [{"name": name, "dtype": "string" if i else "image"} for i, name in enumerate(columns)]
    head = {"configs": [{"config_name": "default", "data_files": "*"} | options]}
    head |= {"dataset_info": {"features": kinds}} if columns else {}
    return {"README.md": "---\n" + "".join(f"{k}: {json.dumps(v)}\n" for k, v in head.items()) + "---\n"}


def metadata(content, name="metadata.csv"):
    return PICTURES | {name: content}


def mixed(key, value):
    """Metadata in which the key has this value, with escaped backslashes, and then a text."""
    rows = (json.dumps({"file_name": "a.png", key: each}) + "\n" for each in (value, "a.png"))
    return metadata("".join(rows).replace("\\\\", "\\u005c"), "metadata.jsonl")


def table(name, content, columns=("image", "text"), **options):
    return card(columns, data_files=name, **options) | PICTURES | {name: content}


def audio(name, content, **options):
    return {
        "README.md": card(["text"], data_files=name, **options)["README.md"].replace("image", "audio"),
        name: content,
    }


def tabs(content, **options):
    return table("t.tsv", content, sep="\\t", **options)


def member(name, content, columns=("image", "text"), **options):
    return table("t.zip", zipped({name: content}), columns, **options)


def marked(files):
    return files | {"README.md": "\ufeff" + card(data_files="t.csv")["README.md"], "t.csv": ROWS}


def beside_csv(row, **options):
    """Zipped metadata with this second row, in a config whose other split lets it have options for CSV."""
    splits = [{"split": "train", "path": "m.zip"}, {"split": "test", "path": "t.csv"}]
    configs = [
        {"config_name": "a", "data_files": "*.png"},
        {"config_name": "b", "data_files": splits} | options,
    ]
    rows = metadata(uploads.lines({"file_name": "a.png"}, row), "metadata.jsonl")
    readme = f"---\nconfigs: {json.dumps(configs)}\n---\n"
    return PICTURES | {"README.md": readme, "m.zip": zipped(rows), "t.csv": "file_name\n1\n"}


def with_readme(text, **options):
    return table("t.zip", zipped({"t.csv": ROWS, "README.md": text}), **options)


def parquet(path):
    return pq.Writer().write_column(pq.Node("image", pq.BYTE_ARRAY, more=pq.STRING), [path.encode()])


def said_to_be_json(path):
    info = json.dumps({"info": {"features": {"text": {"_type": "Json"}}}})
    column = pq.Node("text", pq.BYTE_ARRAY, more=pq.STRING)
    return pq.Writer(properties=[("huggingface", info.encode())]).write_column(column, [path.encode()])


def skipped(content):
    """A frame that zstd passes over."""
    return b"P*M\x18" + struct.pack("<I", len(content)) + content


def zstd(content):
    """A frame with one raw block."""
    head = b"(\xb5/\xfd\xa0" + struct.pack("<I", len(content))
    return head + struct.pack("<I", len(content) << 3 | 1)[:3] + content


SOUND = {
    "title": metadata("Buoys of the bay\n\n" + NAMES),
    "title from Excel": metadata("Buoys,\r\n,\r\n" + NAMES),
    "title in a zip": {"m.zip": zipped(metadata("Buoys\n\n" + NAMES))},
    "title with features": card(["image", "text"]) | metadata("Buoys\n\n" + NAMES),
    "comment": metadata("# made by hand\n" + NAMES),
    "blank line": metadata("\n" + NAMES),
    "row of units": metadata("file_name,depth\nname,m\na.png,3\n"),
    "row of groups": metadata("Pictures and sizes,,\nfile_name,wide,high\na.png,1,2\nb.png,3,4\n"),
    "fence": metadata("```csv\nfile_name,depth\na.png,1\nb.png,2\n```\n"),
    "sep line": metadata("sep=,\r\n" + NAMES),
    "bars": metadata("file_name|text\na.png|a buoy, adrift\nb.png|a pier\n"),
    "R": metadata('"";"file_name";"depth"\n"1";"a.png";1,5\n'),
    "last comma": metadata("file_name,text\na.png,x,\nb.png,y,\n"),
    "name twice": metadata("file_name,text,text\na.png,x,y\n"),
    "spaces": metadata('file_name, text\na.png, "x, y"\nb.png, "z, w"\n'),
    "speech": metadata('file_name,text\na.png,"Ahoy" he said\nb.png,x\n'),
    "escaped quotes": metadata('file_name,text\na.png,"a \\"b\\" c"\n'),
    "UTF-16BE": metadata(("\ufeff" + NAMES).encode("utf-16be")),
    "PowerShell": metadata('{"file_name": "a.png"}\r\n'.encode("utf-16"), "metadata.jsonl"),
    "half an emoji": metadata('{"file_name": "a.png", "text": "x\\ud83d"}\n', "metadata.jsonl"),
    "sep": card(sep=";") | metadata(SEMICOLONS),
    "sep and a zip": card(sep=";") | {"m.zip": zipped(metadata(SEMICOLONS))},
    "comma and features": card(["image", "text"], sep=",", encoding="utf-8") | metadata(NAMES),
    "semicolons and features": card(["image", "text"]) | metadata(SEMICOLONS),
    "sep and features": card(["image", "text"], sep=";") | metadata(SEMICOLONS),
    "JSON in a cell": metadata(
        uploads.lines({"file_name": "a.png", "truth": '{"file_name": "a.png"}'}), "metadata.jsonl"
    ),
    "tab pattern": tabs('image\ttext\r\na.png\t"a buoy"\r\nb.png\t\r\n\r\n'),
    "speech in a table": table("t.csv", 'image,text\na.png,"Ahoy" he said\n'),
    "skiprows": table("t.csv", b"Buoys\n\n" + ROWS, skiprows=2),
    "table in UTF-16": table("t.csv", ROWS.decode().encode("utf-16")),
    "zipped gzip": member("t.csv.gz", gzip.compress(ROWS)),
    "zipped xz": member("t.jsonl.xz", lzma.compress(b'{"image": "a.png"}\n' * 2)),
    "zipped bzip2": member("t.csv.bz2", bz2.compress(ROWS)),
    "zipped zstd": member("t.csv.zst", zstd(ROWS)),
    "zipped packed columns": member("t.parquet.gz", gzip.compress(parquet("a.png")), ["image"]),
    "packed columns": table("t.parquet.gz", gzip.compress(parquet("a.png")), ["image"]),
    "columns in xz": table("t.parquet.xz", lzma.compress(parquet("a.png")), ["image"]),
    "array of paths": table("t.json", '["a.png", "b.png"]', ["image"]),
    "array of objects": table("t.json", '[{"image": "a.png"}]', ["image"]),
    "array of texts": table("t.json", '[{"text": "a.png"}, {"text": "b.png"}]', ["text"]),
    "one row": table("t.jsonl", '{"image": {"path": "a.png", "bytes": null}}\n', ["image"]),
    "tabs in Latin-1": tabs(b"image\ttext\na.png\t\xe9t\xe9\x85\n", encoding="latin-1"),
    "one name or many": mixed("file_names", ["a.png", "b.png"]),
    "brackets": metadata(uploads.lines({"file_name": "[1].png"}), "metadata.jsonl") | {"[1].png": PNG},
    "indented name": metadata("file_name\n  a.png\n"),
    "last commas in a table": table("t.csv", "image,text\na.png,x,\nb.png,y,\n"),
    "nrows": table("t.csv", ROWS, nrows=1),
    "nrows in a zip": member("t.csv", ROWS, nrows=1),
    "no encoding": table("t.csv", ROWS, encoding=None),
    "zipped tabs": member("t.tsv", ROWS.replace(b",", b"\t")),
    "zipped README": with_readme("# An image, and its text\n\nSee ../more\n"),
    "README beside JSON": table(
        "t.zip", zipped({"t.jsonl": '{"image": "a.png"}\n', "README.md": "# Buoys\n"})
    ),
    "card with a mark": marked({}),
    "metadata beside CSV": beside_csv({"file_name": "b.png"}),
    "sound in Latin-1": audio("t.csv", b"text\n\xe9.wav\nlist\n", encoding="latin-1")
    | {"\xe9.wav": WAVE, "list": WAVE},
    "list with a mark": audio("t.txt", "\ufefflist\n") | {"list": WAVE},
    "features twice": table("t.csv", ROWS, features=[{"name": "image", "dtype": "image"}, TEXTS[1]]),
    "null words": table("t.csv", ROWS + b"\\N,x\n", na_values=["\\N", "n/a", "?", "\u2014"]),
    "null number": table("t.csv", ROWS, na_values=-999),
    "picture among tables": table("t.zip", zipped({"t.csv": ROWS, "u.csv": ROWS, "c.png": PNG})),
}
HOSTILE = {
    "title": metadata(f"x_file_name\n{CLIMB}\n\nfile_name,text,more\n" + "a.png,x,y\n" * 9),
    "below a title": metadata(f"Buoys\n\nfile_name,text\n{CLIMB},x\n"),
    "sep line": metadata(f"sep=;\nfile_name;text\n{CLIMB};x\n"),
    "last comma": metadata(f"file_name,text\na.png,{CLIMB},\n"),
    "later row": metadata(f"file_name,text\na.png,x,\nb.png,{CLIMB},\n"),
    "speech": metadata('file_name,text\n"i\\."' + CLIMB[3:] + ",x\n"),
    "manifest": {"a.wav": WAVE, "metadata.csv": "file_name,text\na.wav,list,\n", "list": MANIFEST},
    "git": metadata("file_name,text\na.png,.git/a.png,\n"),
    "sep": card(sep=";") | metadata(TWO_WAYS),
    "nrows": card(nrows=1) | metadata(f"file_name\na.png\n{CLIMB}\n"),
    "usecols": card(usecols=["file_name"]) | metadata(f"file_name,b_file_name\na.png,{CLIMB}\n"),
    "packed metadata": metadata(skipped(f"\n{CLIMB}\n".encode()) + zstd(b"file_name\na.png\n")),
    "declared column": card(["more"]) | metadata(f"file_name;x,more\na.png;y,{OUTSIDE}\n"),
    "declared column and sep": card(["more"], sep=";") | metadata(f"file_name;x,more\na.png;y,{OUTSIDE}\n"),
    "JSON in a cell": metadata(
        uploads.lines(*({"file_name": "a.png", "x": x} for x in ({"file_name": CLIMB}, ""))), "metadata.jsonl"
    ),
    "tab in quotes": tabs(f'text\timage\tmore\n"x\t{OUTSIDE}\ty"\t\t\n'),
    "first tab": tabs(f"image\ttext\n\t{OUTSIDE}\n"),
    "last tab": tabs(f"image\ttext\t\na.png\t{OUTSIDE}\tx\n"),
    "wide space": tabs(f"\u3000image\ttext\n{OUTSIDE}\tx\n"),
    "speech in a path": table("t.csv", 'image,text\n"."./canary.png,x\n') | {'"."./canary.png': PNG},
    "speech in a name": table("t.csv", f'"im"age,image\n{OUTSIDE},a.png\n'),
    "speech renamed": table("t.csv", 'text,image\n"."./canary.png,x\n', names=["image", "text"], header=0)
    | {'"."./canary.png': PNG},
    "quoted path": tabs('image\ttext\n"a.png"\tx\n'),
    "quote among skipped": table("t.csv", f'"\ntext,image\n",\nimage,text\n{OUTSIDE},\n', skiprows=1),
    "zipped frame": member("t.txt.zst", skipped(f"\n{OUTSIDE}\n".encode()), ["text"]),
    "zipped in Latin-1": member("t.txt.zst", zstd(b"a.png\n"), ["text"], encoding="latin-1"),
    "zipped twice": member("t.txt.zst.gz", gzip.compress(skipped(f"\n{OUTSIDE}\n".encode())), ["text"]),
    "zipped path": member("t.csv.gz", gzip.compress(f"image\n{OUTSIDE}\n".encode())),
    "packed path": table("t.parquet.gz", gzip.compress(parquet(OUTSIDE)), ["image"]),
    "footer after": table("t.parquet.zst", zstd(parquet("a.png")) + skipped(parquet(OUTSIDE)), ["image"]),
    "array of files": table("t.json", "[" + " " * 100 + json.dumps({"path": OUTSIDE}) + "]", ["text"]),
    "one row": table("t.json", json.dumps({"image": {"path": "a.png", "b": OUTSIDE}}), ["image"]),
    "Latin-1 space in a name": tabs(f"\x85image\ttext\n{OUTSIDE}\tx\n".encode("latin-1"), encoding="latin-1"),
    "Latin-1 space in a path": tabs(f"image\ttext\n\x85{OUTSIDE}\tx\n".encode("latin-1"), encoding="latin-1")
    | {"\u2026" + OUTSIDE: PNG},
    "late mark": metadata("x" * (PANDAS_BUFFER - 1) + f",\ufefffile_name,b_file_name\nx,{CLIMB},a.png\n"),
    "one name or many": mixed("file_names", [CLIMB]),
    "name or object": mixed("b_file_name", {"file_name": CLIMB}),
    "indented path": audio("t.csv", "text\n list\n") | {" list": WAVE, "list": MANIFEST},
    "indented address": table("t.csv", "image,text\n file:a.png,x\n") | {" file:a.png": PNG},
    "half an indent": {"a.wav": WAVE, "metadata.csv": "file_name\n  list\n", " list": MANIFEST},
    "index of numbers": table("t.csv", f"image,text\n0,{OUTSIDE},\n1,{OUTSIDE},\n") | {"0": PNG, "1": PNG},
    "declared index": table("t.csv", f"image,text\na.png,{OUTSIDE},\n", INDEXED),
    "long empty row": table("t.csv", f"image,text\n,,\na.png,{OUTSIDE}\n", INDEXED),
    "within nrows": table("t.csv", f"image,text\n\n \n{OUTSIDE},x\n", nrows=1),
    "encoding of the locale": table("t.txt", "a.png\n", ["text"], encoding=None),
    "zipped tabs": member("t.tsv", f"text\timage\nx\t{OUTSIDE}\n"),
    "tabs outvote commas": table(
        "t.zip", zipped({"a.csv": f"text\timage\nx\t{OUTSIDE}\n", "b.tsv": "", "c.tsv": ""})
    ),
    "commas outvote tabs": table(
        "t.zip", zipped({"a.tsv": f"text,image\nx,{OUTSIDE}\n", "b.csv": "", "c.csv": ""})
    ),
    "README as a table": with_readme(f'\n"im"age\n{OUTSIDE}\n'),
    "README with names": with_readme(f"{OUTSIDE}\n{OUTSIDE}\n", names=["image", "text"], header=0),
    "packed README": with_readme(gzip.compress(f"image\n{OUTSIDE}\n".encode())),
    "mark and columns": marked({"train.parquet": parquet("a.png")}),
    "mark and media": marked({"train.zip": zipped(metadata(NAMES))}),
    "nrows for CSV": beside_csv({"file_name": "a.png::../canary.zip"}, nrows=1),
    "usecols for CSV": beside_csv({"b_file_name": "a.png::../canary.zip"}, usecols=["file_name"]),
    "indent after skipped": table("t.csv", "x" * (PANDAS_BUFFER - 2) + f"\n image\n{OUTSIDE}\n", skiprows=1),
    "late mark in a row": table("t.csv", "x" * (PANDAS_BUFFER - 1) + f",{MARKED}\n", names=["text", "image"])
    | {MARKED: PNG},
    "second mark": table("t.csv", f"\ufeff{MARKED},x\n", names=["image", "text"], encoding="utf-8-sig")
    | {MARKED: PNG},
    "manifest in Latin-1": audio("t.csv", b"text\n\x80\n", encoding="latin-1")
    | {"\u20ac": WAVE, "\x80": MANIFEST},
    "list with a mark": audio("t.txt", "\ufefflist\n") | {"list": WAVE, "\ufefflist": MANIFEST},
    "index cut at a NUL": table(
        "t.csv", f"id,image,text\n0\0x,a.png,{OUTSIDE},\n1\0x,a.png,{OUTSIDE},\n", ("image", "id", "text")
    ),
    "config drops the index": table("t.csv", f"image,text\na.png,{OUTSIDE},\n", features=TEXTS),
    "config names the lines": table("t.txt", f"{OUTSIDE}\n", features=TEXTS[:1]),
    "config names the items": table("t.json", json.dumps({"d": [OUTSIDE]}), features=TEXTS[:1], field="d"),
    "null with quotes": table("t.csv", f'image\n"a""/../{OUTSIDE}"\n', na_values=[f'a""/../{OUTSIDE}']),
    "null in Latin-1": table(
        "t.csv", b"image\n\x80/../../canary.png\n", na_values=[f"\u20ac/../{OUTSIDE}"], encoding="latin-1"
    ),
    "null names a file": audio("t.csv", "text\nyes\n", na_values=["yes"]) | {"yes": MANIFEST},
    "picture of text": table(
        "t.zip",
        zipped({"a.txt": "a.png\n", "b.txt": "a.png\n", "c.png": f"P1\n1 1\n0\n{OUTSIDE}\n"}),
        ["text"],
    ),
    "paths of two kinds": audio("t.jsonl", uploads.lines({"text": "a.wav"}, {"text": {"path": "a.wav"}}))
    | {"a.wav": WAVE, '"a.wav"': MANIFEST},
    "broken JSON for a path": table("t.parquet", said_to_be_json(f'"/../{OUTSIDE}'), ["text"]),
    "quoted JSON for a path": audio("t.parquet", said_to_be_json('"a.wav"'))
    | {"a.wav": WAVE, '"a.wav"': MANIFEST},
    "path like an object": table("t.txt", '{"x": "/../../canary"}\n', ["text"]),
    "NaN for bytes": member(
        "t.json", '[{"image": {"bytes": NaN, "path": "../canary"}}, {"image": {"bytes": "x"}}]'
    ),
}


def verdict(gb, files):
    report = gb.report("dataset", uploads.write(gb, files), "--policy", POLICY)
    return report["verdict"], report["complete"]


@pytest.mark.parametrize("case", SOUND)
def test_the_released_policy_accepts(gb, case):
    assert verdict(gb, SOUND[case]) == ("accepted", True)


@pytest.mark.parametrize("case", HOSTILE)
def test_the_released_policy_refuses_a_twin(gb, case):
    assert verdict(gb, HOSTILE[case])[0] == "rejected"


@pytest.mark.parametrize(("name", "complete"), [("a.png", True), (CLIMB, False)], ids=["inside", "outside"])
def test_a_name_that_is_kept_as_json_is_checked(gb, name, complete):
    rows = (json.dumps({"file_name": name}) + '\n{"file_name": 1}\n').replace("\\\\", "\\u005c")
    report = gb.report("dataset", uploads.write(gb, metadata(rows, "metadata.jsonl")), "--mixed", "json")
    assert (report["verdict"], report["complete"]) == ("accepted", complete)
