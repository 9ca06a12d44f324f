"""Tables of paths that a loader may read otherwise than glovebox does."""

import json

import arrow_maker as arrow
import pytest
from support import uploads
from support.command import finding_codes
from support.features import OUTSIDE, PICTURES, SAMPLE, report_on, with_options
from support.uploads import PNG, card, declared, lines

WIDE = {"features": [{"name": "v", "dtype": "image"}, {"name": "w", "dtype": "string"}]}
RARE_PICTURES = (
    "blp",
    "bufr",
    "bw",
    "cur",
    "dcx",
    "dds",
    "dib",
    "emf",
    "eps",
    "fit",
    "flc",
    "fli",
    "ftc",
    "ftu",
    "gbr",
    "grib",
)
SOUND = "v,w\na.png,x\n"
ESCAPING = "v,w\n/canary.png,x\n"
EVAL_LOG = uploads.zipped({"samples/1_epoch_1.json": lines({"v": "../canary.png"})})


def configs(*patterns):
    return card(*({"config_name": f"c{i}", "data_files": each} | WIDE for i, each in enumerate(patterns)))


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": configs("a.csv", "b.txt"), "a.csv": SOUND, "b.txt": ESCAPING},
        {"README.md": configs("x/*"), "x/a.csv": SOUND, "x/b.csv": SOUND, "x/c.xml": ESCAPING},
        {"README.md": configs("a.zip"), "a.zip": uploads.zipped({"a.csv": SOUND, "b.dat": ESCAPING})},
        {"README.md": declared(tokens={"list": "image"}), "b.conll": "/canary.png\n", "c.conll": ""},
        {
            "README.md": configs("a.zip"),
            "a.zip": uploads.zipped({"a.csv": SOUND, "b.csv": SOUND, "c.ply": ESCAPING}),
        },
        {"README.md": declared(tokens={"list": "image"})}
        | dict.fromkeys(["a.conll", "b.conll"], "/canary.png\n")
        | {f"a.{suffix}": b"\0\1" for suffix in RARE_PICTURES},
        {"README.md": declared(txt="image"), "b.tar.md5": uploads.tar({"0.txt": b"/canary.png"})},
        {"README.md": declared(msg="image"), "b.tar": uploads.tar({"0.msg": b"\xab/canary.png"})},
        {"README.md": declared(v="image"), "b.jsonl.txt": lines({"v": "/canary.png"})},
        {"README.md": declared(v="image")} | dict.fromkeys(["a.eval", "b.eval"], EVAL_LOG),
        {"README.md": declared(v="image")} | dict.fromkeys(["a.lance", "b.lance"], b"\0\1"),
    ],
    ids=[
        "config",
        "pattern",
        "zip",
        "conll",
        "mesh",
        "spread",
        "stray tar",
        "msgpack",
        "two suffixes",
        "eval",
        "lance",
    ],
)
def test_a_file_that_a_loader_reads_otherwise_does_not_look_clean(gb, files):
    report = report_on(gb, files | {"a.png": PNG})
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.features" in finding_codes(report)


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": configs("a.csv", "b.csv"), "a.csv": SOUND, "b.csv": SOUND, "LICENSE": "MIT"},
        {
            "README.md": configs("a.zip"),
            "a.zip": uploads.zipped({"a.csv": SOUND, "b.csv": SOUND, "b.png": PNG}),
        },
        {
            "README.md": declared(image="image"),
            "metadata.csv": "file_name\na.png\n",
            "notes.json": "{}",
            "b.png": PNG,
        },
    ],
    ids=["configs", "zip", "folder"],
)
def test_declared_files_in_one_format_are_complete(gb, files):
    report = report_on(gb, files | {"a.png": PNG})
    assert (report["verdict"], report["complete"]) == ("accepted", True)


LANCE = b"\0\1LANC"
AS_LANCE = {
    "loose": {"a.lance": LANCE, "b.csv": SOUND},
    "saved": {
        "a.lance/data/0.lance": LANCE,
        "a.lance/_versions/1.manifest": LANCE,
        "a.lance/_versions/latest_version_hint.json": '{"version": 1}',
    },
    "two suffixes": {"a.lance.csv": SOUND},
    "capitals": {"a.LANCE.csv": SOUND},
    "zipped": {"_versions/a.zip": uploads.zipped({"a.lance": LANCE, "b.lance": LANCE, "c.csv": SOUND})},
    "listed": {
        "README.md": card({"config_name": "a", "data_files": "x/*"}),
        "x/a.lance": LANCE,
        "x/b.csv": SOUND,
    },
}


@pytest.mark.parametrize("case", AS_LANCE)
def test_an_upload_that_loads_as_lance_does_not_look_clean(gb, case):
    report = report_on(gb, AS_LANCE[case])
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.second_reading" in finding_codes(report)


def test_lance_that_loses_the_vote_is_only_unread(gb):
    report = report_on(gb, {"a.lance": LANCE, "b.csv": SOUND, "c.csv": SOUND})
    assert (report["verdict"], report["complete"], report["unread"]["files"]) == ("accepted", True, 1)


def test_features_in_a_file_that_only_a_loader_takes_count(gb):
    first = uploads.write(gb, {"README.md": declared(v="image"), "a.csv": "v\n\n"})
    declaring = gb.data("read", first, "--split", "train", "--to", "parquet")
    gb.file("other/0.parquet.bak", declaring)
    gb.file("other/1.parquet", gb.data("read", gb.file("a.csv", "v\n/canary.png\n"), "--to", "parquet"))
    assert gb.report("dataset", gb.folder / "other")["rejection"]["code"] == "external_ref.cell_path"


@pytest.mark.parametrize("name", ["b.conll", "b.ply", "b.wav.bak", "zip"])
def test_a_table_under_another_suffix_does_not_look_clean(gb, name):
    sound, escaping = (gb.data("read", gb.file("a.csv", text), "--to", "arrow") for text in (SOUND, ESCAPING))
    files = {"x/a.arrow": sound, "x/b.arrow": sound, f"x/{name}": escaping}
    files = {"x/a.zip": uploads.zipped(files)} if name == "zip" else files
    report = report_on(gb, files | {"README.md": configs("x/*"), "a.png": PNG})
    assert (report["complete"], "note.features" in finding_codes(report)) == (False, True)


MISREAD = {
    "a repeated name": (declared(**{"v.1": "image"}), "a.csv", "v,v\nx,/canary.png\n"),
    "a repeated stand-in": (declared(**{"Unnamed: 0.1": "image"}), "a.csv", ",Unnamed: 0\n/canary.png,x\n"),
    "a NUL in a name": (PICTURES, "a.csv", "v\0x\n/canary.png\n"),
    "an empty header": (declared(**{"Unnamed: 0": "image"}), "a.csv", ",\n/canary.png,x\n"),
    "a long row": (declared(v="image", __index_level_0__="string"), "a.csv", "v,w\na.png,/canary.png,\n"),
    "a blank line above": (with_options("a.csv", header=1), "a.csv", "\nx\nv\n/canary.png\n"),
    "a quoted line above": (with_options("a.csv", skiprows=1), "a.csv", '"a\nx"\nv\n/canary.png\n'),
    "no separator": (with_options("a.csv", sep=None), "a.csv", "v;w\n/canary.png;x\n"),
    "a line's end": (with_options("a.csv", lineterminator="\n"), "a.csv", "a,b\rc,v\n1,2\r3,/canary.png\n"),
    "names twice": (
        with_options("a.csv", names=["v", "w"], column_names=["w", "v"]),
        "a.csv",
        "a.png,/canary.png\n",
    ),
    "no filter": (with_options("a.csv", na_values=["/c.png"], na_filter=None), "a.csv", "v\n/c.png\n"),
    "cells by index": (with_options("a.json", field="d"), "a.json", '{"d": {"v": {"0": "/canary.png"}}}'),
    "half a pair": (PICTURES, "a.json", '[{"\\ud800v": "/canary.png"}]'),
    "a bare return": (PICTURES, "a.csv", "v,w\n\r,/canary.png\n"),
    "an indented quote": (PICTURES, "a.csv", 'w,x,v\n "x,y",a.png\n'),
    "rows of each member": (
        with_options("a.zip", nrows=1),
        "a.zip",
        uploads.zipped({"a.csv": "v\na.png\n", "b.csv": "v\n/canary.png\n"}),
    ),
    "a name that is true": (
        with_options("a.csv", "True", names=["NAME"]).replace("NAME", "yes"),
        "a.csv",
        "/canary.png\n",
    ),
    "Latin-1": (with_options("a.csv", "\x80", encoding="latin-1"), "a.csv", b"\x80\n/canary.png\n"),
    "a contrary mark": (with_options("a.csv", encoding="latin-1"), "a.csv", "v\na.png\n".encode("utf-16")),
    "two marks": (with_options("a.csv", encoding="utf-8-sig"), "a.csv", "\ufeff\ufeffv\n/canary.png\n"),
    "texts for one of two": (declared(text="image", w="string"), "a.json", '["/canary.png"]'),
    "a far brace": (declared(text="image"), "a.json", "[" + " " * 100 + '{"path": "/canary.png", "w": 1}]'),
    "rows as lists": (declared(text={"list": "image"}, w="string"), "a.json", '[["/canary.png"]]'),
    "a key as a number": (
        with_options("a.json", "1", field="d"),
        "a.json",
        '{"d": [{"01": "/canary.png", "2": "x"}]}',
    ),
    "a sole key": (PICTURES, "a.json", '{"0": {"a": "x", "b": [1]}, "0": {"a": "/canary.png"}}'),
    "a line of rows": (with_options("a.jsonl", chunksize=4), "a.jsonl", 'null\n[{"v": "/canary.png"}]\n'),
    "an empty key": (declared(**{"": "image"}), "a.jsonl", '{"": "/canary.png"}'),
    "a member in no split": (
        PICTURES,
        "a.zip",
        uploads.zipped({"train.csv": SOUND, "test.csv": SOUND, "x.csv": ESCAPING}),
    ),
    "a licence in a zip": (
        PICTURES,
        "a.zip",
        uploads.zipped({"a.txt": "a.png\n", "license.txt": "/canary.png\n"}),
    ),
    "UTF-16": (SAMPLE, "a.tar", uploads.tar({"0.json": OUTSIDE.encode("utf-16-le")})),
}


@pytest.mark.parametrize("case", MISREAD)
def test_cells_that_a_loader_may_find_elsewhere_do_not_look_clean(gb, case):
    readme, name, content = MISREAD[case]
    report = report_on(gb, {"README.md": readme, name: content, "a.png": PNG})
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.features" in finding_codes(report)


@pytest.mark.parametrize("opening", ["--- ", "\ufeff---"])
def test_configs_that_a_loader_does_not_see_do_not_look_clean(gb, opening):
    readme = opening + card({"config_name": "a", "data_files": "a.csv"}).removeprefix("---")
    report = report_on(gb, {"README.md": readme, "a.csv": SOUND, "dataset_infos.json": "{}"})
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.card" in finding_codes(report)


def test_the_index_that_pandas_writes_leaves_declared_files_complete(gb):
    report = report_on(gb, {"README.md": PICTURES, "a.csv": ",v\n0,a.png\n", "a.png": PNG})
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_a_zip_that_tables_outvote_does_not_look_clean(gb):
    files = {"a.csv": SOUND, "b.csv": SOUND, "c.zip": uploads.zipped({"c.csv": ESCAPING})}
    report = report_on(gb, files | {"README.md": PICTURES, "a.png": PNG})
    assert (report["verdict"], report["complete"]) == ("accepted", False)


def test_a_saved_state_is_a_table_to_a_loader(gb):
    files = {"a.jsonl": lines({"v": None}), "x/state.json": OUTSIDE, "x/dataset_info.json": "{}"}
    assert report_on(gb, files | {"README.md": PICTURES})["rejection"]["code"] == "external_ref.cell_path"


@pytest.mark.parametrize(
    ("name", "options", "content"),
    [
        ("a.csv", {"encoding": "latin-1"}, b"v,w\r\r\na.png,\xe9\r\r\n"),
        ("a.csv", {"encoding": "gbk"}, "v,w\na.png,\u732b\n".encode("gbk")),
        ("a.csv", {"encoding": "utf-16"}, "v\na.png\n".encode("utf-16")),
        ("a.csv", {}, "\ufeffw,v\r\n a cat,a.png\r\n"),
        ("a.csv", {}, "v\ra.png\r"),
        ("a.csv", {"names": ["v"]}, "a.png\n"),
        ("a.json", {}, '[{"v": "a.png", "text": "a cat"}, {"text": "none"}]'),
        ("a.json", {}, '["a.png"]'),
        ("a.jsonl", {}, '{"caption": "none"}\n'),
    ],
)
def test_tables_as_people_save_them_stay_complete(gb, name, options, content):
    report = report_on(gb, {"README.md": with_options(name, **options), name: content, "a.png": PNG})
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_a_list_of_classes_beside_the_data_stays_complete(gb):
    files = {"train.jsonl": lines({"v": "a.png", "w": "x"}), "classes.json": '["cat", "dog"]', "a.png": PNG}
    report = report_on(gb, files | {"README.md": declared(v="image", w="string")})
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def null_above(tag, details, text):
    buffers = [arrow.pack("i", [0, 0, 1, 1])] if tag == arrow.LIST else []
    cells = [text] if tag == arrow.LIST else [None, text, None]
    return arrow.nested(arrow.array("v", tag, details, [1, None, 1], *buffers), arrow.strings("w", cells))


@pytest.mark.parametrize(("text", "complete"), [("/canary.png", False), ("", True), (None, True)])
@pytest.mark.parametrize(
    ("tag", "details", "spelling"),
    [
        (arrow.STRUCT, {}, {"struct": [{"name": "w", "dtype": "image"}]}),
        (arrow.LIST, {}, {"list": "image"}),
        (arrow.FIXED_LIST, {0: arrow.number("i", 1)}, {"list": "image", "length": 1}),
    ],
)
def test_text_beneath_a_null_does_not_look_clean(gb, tag, details, spelling, text, complete):
    content = arrow.Writer().write(null_above(tag, details, text))
    report = report_on(gb, {"README.md": declared(v=spelling), "a.arrow": content})
    assert (report["verdict"], report["complete"]) == ("accepted", complete)


@pytest.mark.parametrize(("kind", "complete"), [("Image", False), ("Json", True)])
def test_a_files_own_features_count_beneath_a_null(gb, kind, complete):
    features = {"v": {"_type": "List", "feature": {"_type": kind}}}
    metadata = [{0: "huggingface", 1: json.dumps({"info": {"features": features}})}]

    class Declarer(arrow.Writer):
        def schema(self, columns):
            return arrow.Message(arrow.SCHEMA, super().schema(columns).header | {2: metadata})

    report = report_on(gb, {"a.arrow": Declarer().write(null_above(arrow.LIST, {}, "/canary.png"))})
    assert (report["verdict"], report["complete"]) == ("accepted", complete)


def one_list(start, *cells):
    own = arrow.array("v", arrow.LIST, {}, [1], arrow.pack("i", [start, start + 1]))
    return arrow.nested(own, arrow.strings("w", cells))


@pytest.mark.parametrize(("text", "complete"), [("/canary.png", False), (None, True)])
@pytest.mark.parametrize("place", ["before", "after", "past a struct"])
def test_text_in_no_row_does_not_look_clean(gb, place, text, complete):
    column = one_list(1, text, None) if place == "before" else one_list(0, None, text)
    spelling = {"list": "image"}
    if place == "past a struct":
        own = arrow.array("w", arrow.LIST, {}, [1, 1], arrow.pack("i", [0, 1, 2]))
        column = arrow.nested(arrow.array("v", arrow.STRUCT, {}, [1]), arrow.nested(own, *column.children))
        spelling = {"struct": [{"name": "w", "list": "image"}]}
    report = report_on(gb, {"README.md": declared(v=spelling), "a.arrow": arrow.Writer().write(column)})
    assert (report["verdict"], report["complete"]) == ("accepted", complete)
