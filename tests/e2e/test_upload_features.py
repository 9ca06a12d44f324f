"""Declared features: they type the data and appear in the report."""

import json

import pytest
from support import uploads
from support.command import finding_codes
from support.features import report_on
from support.uploads import PNG, card, declared, lines

LABEL = {"class_label": {"names": {"0": "neg", "1": "pos"}}}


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
