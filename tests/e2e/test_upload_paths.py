"""Which cells are paths, wherever their features are declared and however those are spelled."""

import json

import parquet_maker as pq
import pytest
from support import uploads
from support.command import finding_codes
from support.features import OUTSIDE, PICTURES, SAMPLE, report_on, with_options
from support.uploads import PNG, card, declared, lines

IMAGE = {"_type": "Image"}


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


@pytest.mark.parametrize(
    ("name", "state", "is_complete"),
    [
        ("dataset_dict.json", {"splits": [".git"]}, False),
        ("dataset_dict.json", {"splits": {".//.git/a": 1}}, False),
        ("state.json", {"_data_files": [{"filename": ".git/a.arrow"}]}, False),
        ("dataset_dict.json", {"splits": ["train", ".github"]}, True),
    ],
    ids=["split", "key", "file", "elsewhere"],
)
def test_a_saved_dataset_that_leads_into_git_is_incomplete(gb, name, state, is_complete):
    report = report_on(gb, {name: json.dumps(state), "dataset_info.json": "{}", "a.csv": "n\n1\n"})
    assert (report["verdict"], report["complete"]) == ("accepted", is_complete)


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
