"""Declared features: they type the data, appear in the report, and say which cells are paths."""

import json

import arrow_maker as arrow
import parquet_maker as pq
import pytest
from support import uploads
from support.command import finding_codes
from support.uploads import PNG, card, declared, lines

LABEL = {"class_label": {"names": {"0": "neg", "1": "pos"}}}
IMAGE = {"_type": "Image"}


def report_on(gb, files, *args):
    return gb.report("dataset", uploads.write(gb, files), *args)


def first_split(gb, files, *args):
    report = report_on(gb, files, *args)
    assert report["verdict"] == "accepted", report["rejection"]
    return report["result"]["configs"][0]["splits"][0]


def column_of(gb, dtype, *values):
    split = first_split(gb, {"README.md": declared(v=dtype), "a.jsonl": lines(*({"v": v} for v in values))})
    return split["columns"][0], [row["v"] for row in split["preview"]]


@pytest.mark.parametrize(
    ("dtype", "given", "kind", "expected"),
    [
        ("int8", [-128, 1.0, None], "int8", [-128, 1, None]),
        ("uint64", ["007"], "uint64", [7]),
        ("float32", [1, 0.5], "float", [1.0, 0.5]),
        ("float16", [0.333251953125, -65504, 6e-8], "halffloat", [0.333251953125, -65504.0, 2**-24]),
        ("bool", [0, 1], "bool", [False, True]),
        ("string", [3, 4], "string", ["3", "4"]),
        ("string", ["2024-01-31T10:00:00Z"], "string", ["2024-01-31T10:00:00Z"]),
        ("decimal128(5, 2)", [1.5, -3], "decimal128(5, 2)", ["1.50", "-3.00"]),
        ("date32", ["2024-01-31"], "date32[day]", ["2024-01-31"]),
        ("timestamp[ms]", ["2024-01-31"], "timestamp[ms]", ["2024-01-31T00:00:00"]),
        ({"list": "int16", "length": 2}, [[1, 2], None], "fixed_size_list<item: int16>[2]", [[1, 2], None]),
        (LABEL, ["pos", " neg", "1"], "int64", [1, 0, 1]),
        ("json", [{"a": 1}, "word", "[1]"], "extension<arrow.json>", ['{"a":1}', '"word"', "[1]"]),
    ],
)
def test_declared_types_apply_to_the_data(gb, dtype, given, kind, expected):
    column, values = column_of(gb, dtype, *given)
    assert (column["type"], repr(values)) == (kind, repr(expected))


@pytest.mark.parametrize(
    ("dtype", "sound", "misfit"),
    [
        ("int8", 1, 128),
        ("uint8", 1, -1),
        ("int64", 1, 1.5),
        ("int64", 1, "one"),
        ("float32", 1, 1e300),
        ("bool", 1, 2),
        ("decimal128(3, 1)", 1, 1.25),
        ("decimal128(3, 1)", 1, 100),
        ("date32", "2024-01-31", "2024-01-31T10:00:00"),
        (LABEL, 1, 2),
        (LABEL, "pos", "maybe"),
        ({"list": "int64", "length": 1}, [1], [1, 2]),
        ({"array2_d": {"shape": [None, 2], "dtype": "int8"}}, [[1, 2]], [[1, 2], [3]]),
        ({"translation": {"languages": ["de"]}}, None, {"fr": "oui"}),
    ],
)
def test_a_value_that_does_not_fit_is_named(gb, dtype, sound, misfit):
    files = {"README.md": declared(v=dtype), "a.jsonl": "", "b.jsonl": lines({"v": sound}, {"v": misfit})}
    rejection = report_on(gb, files)["rejection"]
    assert rejection["code"] == "malformed.declared_type"
    assert rejection["where"] == {"member": ["b.jsonl"], "object": "v", "row": 2}


def test_a_declared_zone_that_is_a_path_stays_out_of_the_type(gb):
    column, _ = column_of(gb, "timestamp[us, tz=dateutil//canary]", "2024-01-31T10:00:00Z")
    assert column["type"] == "string"


def test_class_labels_are_counted_by_name(gb):
    column, _ = column_of(gb, LABEL, 1, 0, 1, -1, None)
    assert column["feature"] == {"kind": "class_label", "names": ["neg", "pos"]}
    counts = [(entry["value"], entry["count"]) for entry in column["stats"]["frequencies"]]
    assert (counts, column["nulls"]) == ([("pos", 2), ("neg", 1), (None, 1)], 1)


def test_nested_features_follow_the_type(gb):
    members = [{"name": "n", "dtype": "int8"}, {"name": "tag", "dtype": LABEL}]
    column, values = column_of(gb, {"list": members}, [{"tag": "pos", "more": "x"}])
    assert column["type"] == "list<item: struct<n: int8, tag: int64, more: string>>"
    tag = {"kind": "class_label", "names": ["neg", "pos"]}
    assert column["feature"] == {"kind": "list", "item": {"kind": "struct", "fields": {"tag": tag}}}
    assert values == [[{"n": None, "tag": 1, "more": "x"}]]


def test_a_stale_card_loses_no_column(gb):
    files = {"README.md": declared(gone="int8", zip="string"), "a.csv": "new,zip\n1,1.50\n"}
    report = report_on(gb, files)
    assert report["result"]["configs"][0]["splits"][0]["preview"] == [{"gone": None, "zip": "1.50", "new": 1}]
    assert finding_codes(report) == ["note.features"] * 2


@pytest.mark.parametrize("source", ["dataset_infos.json", "dataset_info.json", "config"])
def test_features_come_from_every_place_that_declares_them(gb, source):
    info = {"features": {"v": {"_type": "ClassLabel", "names": ["neg", "pos"]}}}
    files = {
        "dataset_infos.json": {source: json.dumps({"old_name": info})},
        "dataset_info.json": {source: json.dumps(info)},
        "config": {"README.md": card({"config_name": "a", "features": [{"name": "v", "dtype": LABEL}]})},
    }[source]
    assert first_split(gb, files | {"a.csv": "v\npos\n"})["preview"] == [{"v": 1}]


def test_features_outlast_the_conversion(gb):
    files = {"README.md": declared(v=LABEL, i="image"), "a.csv": "v,i\npos,a.png\n", "a.png": PNG}
    split = first_split(gb, files, "-o", gb.folder / "out")
    assert split["preview"] == [{"v": 1, "i": {"bytes": None, "path": "a.png"}}]
    again = gb.result(gb.folder / "out/default/train.arrow")["columns"]
    assert [column["feature"] for column in again] == [column["feature"] for column in split["columns"]]


@pytest.mark.parametrize(
    "pack", [dict, lambda files: {"all.zip": uploads.zipped(files)}], ids=["loose", "zip"]
)
def test_a_folder_of_media_has_features(gb, pack):
    split = first_split(gb, pack({"dog/a.png": PNG, "dog/b.png": PNG, "cat/c.png": PNG}))
    features = [column["feature"] for column in split["columns"]]
    assert features == [{"kind": "image"}, {"kind": "class_label", "names": ["cat", "dog"]}]
    assert split["columns"][1]["stats"]["frequencies"][0] == {"value": "dog", "count": 2}


@pytest.mark.parametrize(
    ("dtype", "cell"),
    [
        ("image", "/canary.png"),
        ("audio", {"path": "../canary.wav"}),
        ("Pdf", {"path": "zip://a::canary.zip", "bytes": None, "size": 1}),
        ("video", "unlisted.mp4"),
        ({"image": {"decode": False}}, "~/canary.png"),
        ({"anything": IMAGE}, "/canary.png"),
        ({"sequence": "image"}, ["a.png", "/canary.png"]),
        ({"sequence": [{"name": "i", "dtype": "image"}]}, {"i": ["/canary.png"]}),
        ({"list": [{"name": "i", "dtype": "image"}]}, [{"i": {"path": "/canary.png"}}, {"i": "a.png"}]),
    ],
)
def test_a_declared_file_must_be_one_of_the_upload(gb, dtype, cell):
    files = {"README.md": declared(v=dtype), "a.jsonl": lines({"v": None}, {"v": cell}), "a.png": PNG}
    rejection = report_on(gb, files)["rejection"]
    assert rejection["code"] == "external_ref.cell_path"
    assert rejection["where"] == {"member": ["a.jsonl"], "object": "v", "row": 2}


@pytest.mark.parametrize(
    ("path", "code"), [("a.png", None), ("../a.png", "external_ref.cell_path")], ids=["in", "out"]
)
def test_a_partition_that_is_declared_a_file_is_checked(gb, path, code):
    shard = f"data/v={path.replace('/', '%2F')}/train.csv"
    files = {"README.md": declared(v="image", n="int64"), shard: "n\n1\n", "a.png": PNG}
    assert report_on(gb, files).get("rejection", {}).get("code") == code


def test_a_column_that_stands_alone_once_chosen_is_checked(gb):
    config = {"config_name": "a", "usecols": ["text"], "features": [{"name": "v", "dtype": "image"}]}
    files = {"README.md": card(config), "a.csv": "text,n\n../canary.png,1\n"}
    assert report_on(gb, files)["rejection"]["code"] == "external_ref.cell_path"


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "/canary.png\n"},
        {"a.csv": "v\n/canary.png\n\nv,w\na.png,1\na.png,2\n"},
        {"a.csv": "v\na.png\n", "b.csv.md5": "v\n/canary.png\n"},
        {"a.csv": "v\na.png\n", "LICENSE.txt": "/canary.png\n", "NOTICE.txt": ""},
        {"a.zip": uploads.zipped({"a.csv": "v\n/canary.png\n"})},
    ],
    ids=["lines", "title", "checksum", "licence", "zip"],
)
def test_paths_are_found_wherever_a_loader_would_read_them(gb, files):
    report = report_on(gb, {"README.md": declared(v="image"), "a.png": PNG} | files)
    assert report["verdict"] == "rejected"


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("state.json", {"_data_files": [{"filename": "../canary.arrow"}]}),
        ("dataset_dict.json", {"splits": ["/canary"]}),
        ("dataset_dict.json", {"splits": {"/canary": 1}}),
        ("dataset_dict.json", {"splits": "a/"}),
    ],
)
def test_a_saved_dataset_names_nothing_outside(gb, name, state):
    rejection = report_on(gb, {name: json.dumps(state), "a.csv": "n\n1\n"})["rejection"]
    assert (rejection["code"], rejection["where"]["member"]) == ("external_ref.data_files", [name])


CELL = {"bytes": None, "path": "../canary.png"}


@pytest.mark.parametrize(
    "cells",
    [
        [CELL, "x"],
        [[1, {"deep": [CELL]}], 2],
        [{"a": CELL}, {"a": 1}],
        [CELL, {"bytes": 1, "path": 2, "more": 3}],
        [CELL, *({f"key{i}": "x"} for i in range(3000))],
    ],
    ids=["mixed", "deep", "member", "wider", "map"],
)
@pytest.mark.parametrize("options", [(), ("--mixed", "json")])
def test_a_cell_is_found_whatever_type_its_column_has(gb, cells, options):
    rejection = gb.rejection(gb.file("a.jsonl", lines(*({"v": cell} for cell in cells))), *options)
    assert (rejection["code"], rejection["where"]["row"]) == ("external_ref.cell_path", 1)


def test_a_log_with_paths_and_counts_of_bytes_is_data(gb):
    entries = [{"path": "/a", "bytes": None, "status": 304}, {"path": "/b", "bytes": 5, "status": 200}]
    report = gb.scan(gb.file("a.jsonl", lines(*({"request": entry} for entry in entries))))
    assert (report["verdict"], report["findings"]) == ("accepted", [])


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
SOUND, ESCAPING = "v,w\na.png,x\n", "v,w\n/canary.png,x\n"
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


def parquet_with_a_file(uri):
    column = pq.Node("v", [pq.Node("uri", pq.BYTE_ARRAY, more={6: 0})], more={10: {19: {}}})
    return pq.Writer().write_column(column, [None, {"uri": uri.encode()}])


@pytest.mark.parametrize("uri", ["../canary.png", "file:canary.png", "%2e%2e/canary.png", "unlisted.png"])
def test_a_value_of_parquets_type_file_is_a_reference(gb, uri):
    files = {"a.parquet": parquet_with_a_file(uri), "%2e%2e/canary.png": PNG}
    rejection = report_on(gb, files | {"README.md": card({"config_name": "a", "data_files": "a.parquet"})})[
        "rejection"
    ]
    assert (rejection["code"], rejection["target"], rejection["where"]["row"]) == (
        "external_ref.cell_path",
        uri,
        2,
    )


def test_such_a_value_may_name_a_file_of_its_upload_and_no_other(gb):
    report = report_on(gb, {"a.parquet": parquet_with_a_file("a.png"), "a.png": PNG})
    assert (report["verdict"], "note.file_beside" in finding_codes(report)) == ("accepted", True)
    assert gb.rejection(gb.folder / "tides/a.parquet")["code"] == "external_ref.cell_path"


@pytest.mark.parametrize("name", ["b.conll", "b.ply", "b.wav.bak", "zip"])
def test_a_table_under_another_suffix_does_not_look_clean(gb, name):
    sound, escaping = (gb.data("read", gb.file("a.csv", text), "--to", "arrow") for text in (SOUND, ESCAPING))
    files = {"x/a.arrow": sound, "x/b.arrow": sound, f"x/{name}": escaping}
    files = {"x/a.zip": uploads.zipped(files)} if name == "zip" else files
    report = report_on(gb, files | {"README.md": configs("x/*"), "a.png": PNG})
    assert (report["complete"], "note.features" in finding_codes(report)) == (False, True)


PICTURES = declared(v="image")
OUTSIDE = lines({"v": "/canary.png"})
SAMPLE = declared(json={"struct": [{"name": "v", "dtype": "image"}]})


def with_options(name, column="v", **options):
    features = [{"name": column, "dtype": "image"}]
    return card({"config_name": "a", "data_files": name, "features": features} | options)


@pytest.mark.parametrize(
    ("readme", "name", "content"),
    [
        ("---\n" + PICTURES, "a.jsonl", OUTSIDE),
        ("---\n#\n---\r" + PICTURES.removeprefix("---\n"), "a.jsonl", OUTSIDE),
        *((space + PICTURES, "a.jsonl", OUTSIDE) for space in "\f\x1c\x85\xa0\u2003"),
        (declared(v="\u0131mage"), "a.jsonl", OUTSIDE),
        (SAMPLE, "a.tar", uploads.tar({"0.json": b" " + OUTSIDE.encode()})),
        (SAMPLE, "a.tar", uploads.tar({"0.json": OUTSIDE.encode("utf-8-sig")})),
        (declared(**{"Unnamed: 1": "image"}), "a.csv", "w,\nx,/canary.png\n"),
        (with_options("a.json", field="d"), "a.json", '{"d": [{"0": "/canary.png"}]}'),
    ],
    ids=lambda value: value if value in ("a.jsonl", "a.tar", "a.csv", "a.json") else "",
)
def test_features_are_found_and_matched_as_a_loader_does(gb, readme, name, content):
    rejection = report_on(gb, {"README.md": readme, name: content})["rejection"]
    assert (rejection["code"], rejection["target"]) == ("external_ref.cell_path", "/canary.png")


OWNERS = [
    "dataset_info: {features: %s}",
    "dataset_info: [{features: %s}]",
    "configs: [{config_name: default, data_files: a.jsonl, features: %s}]",
]
SHARED_LIST = "&x {list: string, x: {_type: List, feature: {_type: Image}}}"


def report_with_features(gb, owner, features, row):
    return report_on(gb, {"README.md": f"---\n{owner % features}\n---\n", "a.jsonl": lines(row)})


@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize(
    ("features", "cell"),
    [
        ("[{name: v, dtype: {name: {_type: Image}, dtype: string}}]", "/canary.png"),
        (f"[{{name: v, dtype: {SHARED_LIST}}}, {{name: v, dtype: *x}}]", ["/canary.png"]),
        ("[{name: v, x: {_type: {_type: Image}}}]", {"_type": "/canary.png"}),
        ("{sequence: [{name: v, dtype: image}]}", ["/canary.png"]),
    ],
)
def test_an_odd_spelling_may_hide_a_file_feature(gb, owner, features, cell):
    report = report_with_features(gb, owner, features, {"v": cell})
    assert (report["complete"], "note.features" in finding_codes(report)) == (False, True)


@pytest.mark.parametrize("owner", OWNERS)
@pytest.mark.parametrize(
    ("spelling", "cell"),
    [
        ("dtype: string, description: words", "a"),
        ("list: {list: int32, length: 1}", [[1]]),
        ("sequence: [{name: name, dtype: string}]", {"name": ["a"]}),
        ("struct: [{name: feature, dtype: {class_label: {names: {'0': a}}}}]", {"feature": 0}),
    ],
)
def test_the_usual_spellings_are_complete(gb, owner, spelling, cell):
    report = report_with_features(gb, owner, f"[{{name: v, {spelling}}}]", {"v": cell})
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_the_features_as_a_whole_may_be_a_sequence(gb):
    features = {"_type": "Sequence", "feature": {"v": {"_type": "Image"}}}
    infos = json.dumps({"default": {"features": features}})
    rejection = report_on(gb, {"dataset_infos.json": infos, "a.jsonl": lines({"v": ["/canary.png"]})})[
        "rejection"
    ]
    assert (rejection["code"], rejection["target"]) == ("external_ref.cell_path", "/canary.png")


@pytest.mark.parametrize(("depth", "is_complete"), [(32, True), (33, False), (62, False)])
@pytest.mark.parametrize("name", ["dataset_infos.json", "dataset_info.json"])
def test_very_deep_features_may_hide_a_file(gb, name, depth, is_complete):
    features, row = {"_type": "Image"}, None
    for _ in range(depth):
        features, row = {"v": features}, {"v": row}
    info = {"features": features}
    content = json.dumps({"default": info} if name == "dataset_infos.json" else info)
    report = report_on(gb, {name: content, "a.jsonl": lines(row, row)})
    assert (report["verdict"], report["complete"]) == ("accepted", is_complete)


def sample_with_bytes(path):
    member = json.dumps({"v": {"bytes": "x", "path": path}}).encode()
    return {
        "README.md": declared(json={"struct": [{"name": "v", "dtype": "image"}]}),
        "a.tar": uploads.tar({"a.json": member}),
    }


def metadata_with_bytes(path):
    row = {"file_name": "a.png", "v": {"bytes": "x", "path": path}}
    return {"README.md": declared(v="image"), "a.png": PNG, "metadata.jsonl": lines(row)}


@pytest.mark.parametrize("make", [sample_with_bytes, metadata_with_bytes])
def test_some_loaders_prefer_a_path_to_the_bytes(gb, make):
    rejection = report_on(gb, make("/canary.png"))["rejection"]
    assert (rejection["code"], rejection["target"]) == ("external_ref.cell_path", "/canary.png")


@pytest.mark.parametrize(
    ("spelling", "cell"),
    [({"list": "image"}, {"/canary.png": 1}), ({"list": {"list": "image"}}, [{"/canary.png": 1}])],
)
def test_some_loaders_take_keys_for_a_list_of_files(gb, spelling, cell):
    files = {
        "README.md": declared(json=spelling),
        "a.tar": uploads.tar({"a.json": json.dumps(cell).encode()}),
    }
    rejection = report_on(gb, files)["rejection"]
    assert (rejection["code"], rejection["target"]) == ("external_ref.cell_path", "/canary.png")


def test_bytes_may_have_the_name_of_a_file_that_is_not_there(gb):
    assert report_on(gb, sample_with_bytes("gone.png"))["verdict"] == "accepted"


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
