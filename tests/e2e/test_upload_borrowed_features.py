"""A loader applies the features of one file to the cells of another."""

import json

import arrow_maker as arrow
import media_maker as make
import parquet_maker as pq
import pytest
from support.features import report_on
from support.uploads import PNG, card, zipped

IMAGE = {"_type": "Image"}
EPS = b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n%%EndComments\n"
REFUSED = "external_ref.cell_path"


def outcome(gb, files):
    """The code of the rejection, or else whether the report is complete."""
    report = report_on(gb, files)
    return report.get("rejection", {}).get("code", report["complete"])


def text(name):
    return pq.Node(name, pq.BYTE_ARRAY, more=pq.STRING)


CELL = pq.Node("v", [pq.Node("bytes", pq.BYTE_ARRAY), text("path")])


def parquet(columns, row, *declarations):
    infos = [json.dumps({"info": {"features": features}}).encode() for features in declarations]
    return pq.Writer(properties=[("huggingface", info) for info in infos]).write(columns, [row])


def saved(path, folder="x", shard="a.arrow", features=None):
    cell = arrow.record("v", arrow.strings("bytes", [None]), arrow.strings("path", [path]))
    return {
        f"{folder}/state.json": json.dumps({"_data_files": [{"filename": shard}]}),
        f"{folder}/dataset_info.json": json.dumps(
            {"features": {"v": IMAGE} if features is None else features}
        ),
        f"{folder}/{shard}": arrow.Writer().write(cell),
    }


@pytest.mark.parametrize("other", ["train", "a"], ids=["in no split", "second"])
@pytest.mark.parametrize(
    ("path", "files", "is_complete"),
    [("a.png", {"a.png": PNG}, True), ("a.dat", {"a.dat": EPS}, False), (".git/a.png", {}, False)],
    ids=["picture", "postscript", "git"],
)
def test_a_saved_dataset_is_held_to_its_own_info(gb, other, path, files, is_complete):
    first = saved(None, other, features={})
    assert outcome(gb, first | saved(path) | files) is is_complete


@pytest.mark.parametrize(
    ("details", "is_complete"),
    [
        ({}, True),
        ({"shard": "a.bin"}, False),
        ({"shard": "b/a.arrow"}, False),
        ({"shard": "a.bin", "features": {}}, True),
        ({"features": False}, False),
    ],
    ids=["usual", "suffix", "folder", "no media", "no features"],
)
def test_a_saved_dataset_in_an_unusual_form_is_incomplete(gb, details, is_complete):
    assert outcome(gb, {"train.csv": "n\n1\n"} | saved(None, **details)) is is_complete


@pytest.mark.parametrize("is_zipped", [False, True], ids=["loose", "zipped"])
@pytest.mark.parametrize("declarers", ["", "a", "b", "ab"], ids=["none", "first", "second", "both"])
def test_metadata_must_agree_on_which_cells_are_files(gb, is_zipped, declarers):
    files = {"c.png": PNG}
    for name in "ab":
        own = [{"v": {"_type": "Pdf"}}] if name in declarers else []
        metadata = parquet([text("file_name"), CELL], {"file_name": b"a.png", "v": None}, *own)
        files |= {f"{name}/metadata.parquet": metadata, f"{name}/a.png": PNG}
    assert outcome(gb, {"a.zip": zipped(files)} if is_zipped else files) is (len(declarers) != 1)


OUTSIDE = parquet([text("v")], {"v": b"../canary.png"})
DECLARER = parquet([CELL], {"v": None}, {"v": IMAGE})


def test_every_declaration_of_the_first_file_counts_for_the_others(gb):
    first = parquet([CELL], {"v": None}, {}, {"v": IMAGE})
    assert outcome(gb, {"train.parquet": first, "test.parquet": OUTSIDE}) == REFUSED


def test_a_declaration_counts_beside_a_type_that_is_spelled_otherwise(gb):
    features = {"s": {"v": IMAGE, "w": {"_type": "Value", "dtype": "utf8"}}}
    first = parquet([pq.Node("s", [CELL, text("w")])], {"s": None}, features)
    second = parquet([pq.Node("s", [text("v")])], {"s": {"v": b"../canary.png"}})
    assert outcome(gb, {"train.parquet": first, "test.parquet": second}) == REFUSED


def test_every_declaration_of_a_lone_file_brings_its_decoder(gb):
    table = parquet([CELL], {"v": {"bytes": None, "path": b"a.dat"}}, {}, {"v": IMAGE})
    assert outcome(gb, {"a.parquet": table, "a.dat": EPS}) is False


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"b.parquet.bak": OUTSIDE}, REFUSED),
        ({"b.idx": OUTSIDE, "README.md": card({"config_name": "a", "data_files": "*"})}, False),
        ({"a.parquet.md5": "0" * 32 + "  a.parquet\n"}, True),
        ({"a.parquet.md5": "0" * 32 + "  a.parquet\n", "b.parquet": DECLARER}, True),
    ],
    ids=["copy", "listed", "checksum", "checksum of two"],
)
def test_a_lone_shard_gives_its_features_to_files_that_only_a_loader_reads(gb, files, expected):
    assert outcome(gb, {"a.parquet": DECLARER} | files) == expected


def test_metadata_that_only_a_loader_reads_brings_its_decoder(gb):
    row = {"file_name": b"a.wav", "v": {"bytes": None, "path": b"a.dat"}}
    files = {
        "README.md": card(
            {"config_name": "a", "data_files": "a.wav"}, {"config_name": "b", "data_files": "x/*"}
        ),
        "a.wav": make.wav(make.tone(400)),
        "x/a.csv": "n\n1\n",
        "x/b.csv": "n\n1\n",
        "x/metadata.parquet": parquet([text("file_name"), CELL], row, {"v": IMAGE}),
    }
    assert [outcome(gb, files | {"a.dat": content}) for content in (PNG, EPS)] == [True, False]


LABEL_IS_FILE = """configs:
- config_name: default
  data_files: d/**
  drop_labels: false
  features:
  - {name: image, dtype: image}
  - {name: label, dtype: image}
"""
MASKS = {"a.png": PNG, "metadata.csv": "file_name,label_file_name\na.png,a.png\n"}


def labelled(form, label):
    declared = {"README.md": f"---\n{LABEL_IS_FILE}---\n"}
    return {
        "lone folder": declared | {f"d/{label}/a.png": PNG},
        "uneven depths": declared | {f"d/{label}/a.png": PNG, "d/x/y/a.png": PNG},
        "zip": declared | {f"d/{label}/a.zip": zipped({"a.png": PNG})},
        "metadata": {f"train/{label}/a.png": PNG, "train/x/a.png": PNG}
        | {f"test/{name}": content for name, content in MASKS.items()},
    }[form]


@pytest.mark.parametrize("form", ["lone folder", "uneven depths", "zip", "metadata"])
@pytest.mark.parametrize(
    ("label", "is_complete"),
    [("data:,abc", False), ("notes", False), ("C: major", True)],
    ids=["address", "file", "word"],
)
def test_a_label_may_be_opened(gb, form, label, is_complete):
    assert outcome(gb, labelled(form, label) | {"notes": "abc\n"}) is is_complete


def test_a_label_is_only_text_without_features_or_metadata(gb):
    assert outcome(gb, {"train/data:/a.png": PNG, "train/x/a.png": PNG}) is True
