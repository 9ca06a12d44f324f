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
