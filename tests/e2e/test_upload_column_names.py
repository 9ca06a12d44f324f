"""A loader finds cells under names that our table lacks."""

import io
import json

import h5py
import numpy as np
import parquet_maker as pq
import pytest
from support.features import report_on
from support.uploads import PNG

IMAGE = {"_type": "Image"}
TEXT = {"_type": "Value", "dtype": "string"}
OUTSIDE = "../canary.png"
REFUSED = "external_ref.cell_path"
ROWS = {"train.csv": "n\n1\n"}


def outcome(gb, files):
    """The code of the rejection, or else whether the report is complete."""
    report = report_on(gb, files)
    return report.get("rejection", {}).get("code", report["complete"])


def infos(features):
    return {"dataset_infos.json": json.dumps({"default": {"features": features}})}


def parquet(row, features=None):
    columns = [pq.Node(name, pq.BYTE_ARRAY, more=pq.STRING) for name in row]
    properties = [("huggingface", json.dumps({"info": {"features": features}}).encode())] if features else []
    return pq.Writer(properties=properties).write(columns, [{name: row[name].encode() for name in row}])


@pytest.mark.parametrize("is_own", [False, True], ids=["infos", "own"])
@pytest.mark.parametrize(
    ("features", "is_complete"),
    [({"": IMAGE, "v": TEXT}, False), ({"": TEXT, "v": IMAGE}, True)],
    ids=["files", "beside files"],
)
def test_a_column_of_files_needs_a_name(gb, is_own, features, is_complete):
    table = parquet({"": OUTSIDE, "v": "a.png"}, features if is_own else None)
    files = {"train.parquet": table, "a.png": PNG} | ({} if is_own else infos(features))
    assert outcome(gb, files) is is_complete


@pytest.mark.parametrize(
    ("members", "is_complete"),
    [
        ({"a\0": IMAGE}, False),
        ({"a\ufffd": IMAGE, "a\0": TEXT}, False),
        ({"a\ufffd": IMAGE, "a" + chr(0xD800): TEXT}, False),
        ({"a\ufffd": TEXT, "b": IMAGE}, True),
        ({"\U0001f600": IMAGE}, True),
    ],
    ids=["nul", "hidden by nul", "hidden by surrogate", "beside files", "whole pair"],
)
def test_files_under_a_mended_name_are_doubted(gb, members, is_complete):
    assert outcome(gb, ROWS | infos({"json": members})) is is_complete


@pytest.mark.parametrize(("first", "is_complete"), [("image", False), ("int64", True)])
def test_a_number_in_a_card_does_not_hide_files_under_its_spelling(gb, first, is_complete):
    members = [{"name": "1", "dtype": first}, {"name": 1, "dtype": "string"}]
    info = {"dataset_info": {"features": [{"name": "json", "struct": members}]}}
    assert outcome(gb, ROWS | {"README.md": f"---\n{json.dumps(info)}\n---\n"}) is is_complete


@pytest.mark.parametrize("is_own", [False, True], ids=["infos", "own"])
@pytest.mark.parametrize(
    ("name", "is_complete"),
    [("caf\ufffd", True), ("\ufeffid", True), ("v\0", False), ("file_name\0", False)],
    ids=["misdecoded", "mark", "cut to files", "cut to file_name"],
)
def test_a_header_that_was_decoded_badly_may_lie_beside_files(gb, is_own, name, is_complete):
    features = {name: TEXT, "v": IMAGE}
    table = parquet({name: "a.png", "v": "a.png"}, features if is_own else None)
    files = {"train.parquet": table, "a.png": PNG} | ({} if is_own else infos(features))
    assert outcome(gb, files) is is_complete


def linked_hdf5():
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for name in ("a/v", "bare", "plain"):
            file[name] = np.array([(OUTSIDE.encode(),)], [("path", "S20")])
        file["bare"].make_scale("This is a netCDF dimension but not a netCDF variable.")
        file["hard"] = file["a"]
        file["soft"] = h5py.SoftLink("/a/v")
        file["soft_group"] = h5py.SoftLink("/a")
        file["inner/v"] = h5py.SoftLink("/a/v")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ({"plain": IMAGE}, REFUSED),
        ({"a": {"v": IMAGE}}, REFUSED),
        ({"soft": IMAGE}, False),
        ({"soft_group": {"v": IMAGE}}, False),
        ({"hard": {"v": IMAGE}}, False),
        ({"inner": {"v": IMAGE}}, False),
        ({"bare": IMAGE}, False),
        ({"soft": TEXT, "absent": IMAGE}, True),
    ],
    ids=["plain", "group", "soft", "soft group", "hard group", "inner", "bare", "no files behind"],
)
def test_files_in_what_an_hdf5_table_leaves_out_are_doubted(gb, features, expected):
    assert outcome(gb, {"train.h5": linked_hdf5()} | infos(features)) == expected


def config(features, options="", files='"t*"'):
    card = f"---\nconfigs:\n- {{config_name: default, data_files: {files}, {options}}}\n---\n"
    return {"README.md": card, "a.png": PNG} | infos(features)


@pytest.mark.parametrize(
    ("options", "column", "second", "is_complete"),
    [
        ("header: 0, names: [v, w]", "v", f"q,p\n{OUTSIDE},a.png\n", False),
        ("header: 0, names: [v, w]", "v", "p,q\na.png,x\n", True),
        ("usecols: [0]", "q", f"q,p\n{OUTSIDE},a.png\n", False),
        ("usecols: [p]", "p", "q,p\nx,a.png\n", True),
        ("", "Unnamed: 0", f",p\n{OUTSIDE},a.png\n", False),
        ("", "p", ",p\n0,a.png\n", True),
    ],
    ids=["names", "same order", "picked by place", "picked by name", "unnamed", "beside unnamed"],
)
def test_a_loader_counts_the_columns_of_each_file_anew(gb, options, column, second, is_complete):
    files = {"t1.csv": "p,q\na.png,a.png\n", "t2.csv": second}
    assert outcome(gb, files | config({column: IMAGE}, options)) is is_complete


@pytest.mark.parametrize("count", [1, 20], ids=["merged", "guessed"])
@pytest.mark.parametrize(
    ("rows", "is_complete"), [([OUTSIDE], False), ([{"text": "a.png"}], True)], ids=["bare", "named"]
)
def test_a_lone_column_takes_the_lone_feature_beside_other_files(gb, count, rows, is_complete):
    files = {f"t{i}.json": json.dumps([{"text": "a.png"}]) for i in range(count)}
    assert outcome(gb, files | {"tz.json": json.dumps(rows)} | config({"text": IMAGE})) is is_complete


@pytest.mark.parametrize(
    ("options", "column"),
    [
        ("names: []", "__index_level_0__"),
        ("column_names: []", "__index_level_0__"),
        ("names: [!!binary WVdKag==, !!binary YWJj]", "YWJj"),
        ("names: [yes, 'True'], usecols: [0]", "True"),
    ],
    ids=["no names", "no column names", "binary", "truth"],
)
def test_names_that_python_reads_otherwise_are_doubted(gb, options, column):
    assert outcome(gb, {"t.csv": f"{OUTSIDE},a.png\n"} | config({column: IMAGE}, options)) is False


@pytest.mark.parametrize(
    "options", ["names: [w, v]", "usecols: [w]", "columns: [w]"], ids=["names", "use", "pick"]
)
def test_the_options_of_another_format_hide_no_files(gb, options):
    is_csv = "columns" not in options
    other = {"u.csv": "w,v\na.png,a.png\n"} if is_csv else {"u.parquet": parquet({"w": "a.png"})}
    if "names" in options:
        other = {"u.csv": "a.png,a.png\n"}
    splits = f"[{{split: train, path: t.jsonl}}, {{split: test, path: {next(iter(other))}}}]"
    files = {"t.jsonl": json.dumps({"v": OUTSIDE, "w": "a.png"}) + "\n"} | other
    assert outcome(gb, files | config({"v": IMAGE, "w": TEXT}, options, splits)) is False


@pytest.mark.parametrize(
    "options", ["field: data", "encoding: latin-1", "skiprows: 1"], ids=["field", "encoding", "skip"]
)
@pytest.mark.parametrize(("feature", "is_complete"), [(IMAGE, False), (TEXT, True)], ids=["files", "text"])
def test_every_table_of_files_must_take_all_options(gb, options, feature, is_complete):
    other = {"u.json": json.dumps({"data": [{"v": "a.png"}]})} if "field" in options else {"u.csv": "v\nv\n"}
    splits = f"[{{split: train, path: t.parquet}}, {{split: test, path: {next(iter(other))}}}]"
    files = {"t.parquet": parquet({"v": "a.png"}), "v": PNG} | other
    assert outcome(gb, files | config({"v": feature}, options, splits)) is is_complete


@pytest.mark.parametrize(
    ("rows", "is_complete"),
    [
        ({"0": [OUTSIDE]}, False),
        ({"0e0": [OUTSIDE]}, False),
        ({"0": {"a": OUTSIDE}}, False),
        ([{"0": OUTSIDE}], False),
        ([{"w": OUTSIDE}], True),
    ],
    ids=["column", "float", "indexed", "records", "word"],
)
def test_a_sole_key_that_reads_as_zero_becomes_text(gb, rows, is_complete):
    files = {"t.json": json.dumps({"data": rows})}
    assert outcome(gb, files | config({"text": IMAGE, "w": TEXT}, "field: data")) is is_complete
