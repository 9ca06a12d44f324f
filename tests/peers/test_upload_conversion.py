"""What `datasets` makes of an upload, it makes of our Arrow and Parquet too. So do the readers of tables."""

import contextlib
import datetime
import json
import os
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from differential.uploads import MAKERS, Canary, Tally, try_mutant
from support import uploads
from support.uploads import PNG, card, declared, lines

os.environ["HF_HUB_OFFLINE"] = "1"
datasets = pytest.importorskip("datasets")

LABEL = datasets.ClassLabel(names=["neg", "pos"])
FILE = {"bytes": PNG, "path": "a.png"}
COLUMNS = {
    "label": (LABEL, [1, 0]),
    "labels": (datasets.List(LABEL), [[1, 1], []]),
    "box": ({"kind": LABEL, "w": datasets.Value("float32")}, [{"kind": 0, "w": 0.5}, {"kind": 1, "w": None}]),
    "pair": (datasets.List(datasets.Value("int8"), length=2), [[1, 2], [3, 4]]),
    "grid": (datasets.Array2D((None, 2), "int16"), [[[1, 2]], [[3, 4], [5, 6]]]),
    "cube": (datasets.Array3D((1, 1, 2), "float32"), [[[[1, 2]]], [[[3, 4]]]]),
    "said": (datasets.Translation(["de", "en"]), [{"de": "ja", "en": "yes"}] * 2),
    "any": (datasets.TranslationVariableLanguages(["de", "en"]), [{"de": ["ja", "doch"]}, {"en": "no"}]),
    "extra": (datasets.Json(), [{"a": [1]}, 3]),
    "image": (datasets.Image(mode="RGB"), [FILE, None]),
    "images": (datasets.List(datasets.Image(decode=False)), [[FILE], []]),
    "when": (datasets.Value("timestamp[ms]"), [datetime.datetime(2024, 1, 31, 10), None]),  # noqa: DTZ001
    "price": (datasets.Value("decimal128(5, 2)"), [Decimal("1.50"), Decimal("-3.00")]),
}


@pytest.fixture(autouse=True)
def private_cache(gb, monkeypatch):
    for setting in ("HF_DATASETS_CACHE", "DOWNLOADED_DATASETS_PATH", "EXTRACTED_DATASETS_PATH"):
        monkeypatch.setattr(datasets.config, setting, gb.folder / "cache" / setting)


def load(gb, *args, **more):
    return datasets.load_dataset(*map(str, args), split="train", cache_dir=str(gb.folder / "cache"), **more)


def converted(gb, folder, form, *args):
    report = gb.report("dataset", folder, "-o", gb.folder / form, "--to", form, *args)
    assert report["verdict"] == "accepted", report["rejection"]
    return sorted(str(path) for path in (gb.folder / form).rglob(f"*.{form}") if "/train" in str(path))


def assert_loads_alike(gb, theirs, folder, form):
    ours = load(gb, form, data_files=converted(gb, folder, form))
    assert list(ours.features.items()) == list(theirs.features.items())
    assert ours.data.to_pylist() == theirs.data.to_pylist()


@pytest.mark.parametrize("form", ["arrow", "parquet"])
@pytest.mark.parametrize("source", ["parquet", "saved", "card"])
def test_every_feature_outlasts_the_conversion(gb, source, form):
    # The library cannot save translations beside images.
    names = [name for name in COLUMNS if source != "saved" or name not in ("said", "any")]
    features = datasets.Features({name: COLUMNS[name][0] for name in names})
    theirs = datasets.Dataset.from_dict({name: COLUMNS[name][1] for name in names}, features)
    folder = gb.folder / "tides"
    if source == "saved":
        theirs.save_to_disk(folder)
    elif source == "parquet":
        pq.write_table(theirs.data.table, gb.file("tides/train.parquet", b""))
    else:
        gb.file(
            "tides/README.md",
            f"---\ndataset_info: {json.dumps({'features': features._to_yaml_list()})}\n---\n",
        )
        pq.write_table(theirs.data.table.replace_schema_metadata(), folder / "train.parquet")
    assert_loads_alike(gb, theirs, folder, form)


def test_one_file_keeps_its_features(gb):
    theirs = datasets.Dataset.from_dict({"label": [1]}, datasets.Features(label=LABEL))
    theirs.to_parquet(gb.folder / "a.parquet")
    ours = gb.file("b.parquet", gb.data("read", gb.folder / "a.parquet", "--to", "parquet"))
    assert load(gb, "parquet", data_files=str(ours)).features == theirs.features


def with_options(text, **options):
    return {"README.md": card({"config_name": "default", "data_files": "a.csv"} | options), "a.csv": text}


CLASSES = {"class_label": {"names": ["neg", "pos"]}}
UPLOADS = {
    "csv": {
        "README.md": declared(zip="string", n="int8", v=CLASSES),
        "a.csv": "zip,n,v\nN1,1,1\n1.50,2,0\n",
    },
    "json": {
        "README.md": declared(x="float32", tags={"list": CLASSES}, lost="bool"),
        "a.jsonl": lines({"x": 1, "tags": ["pos"]}, {"tags": []}),
    },
    "text": {"README.md": declared(text="int16"), "a.txt": "1\n2\n"},
    "names": with_options("1,x\n2,y\n", names=["p", "q"]),
    "choices": with_options(
        "a title\na;b;c\n1;x;-\n2;y;z\n3;z;z\n",
        sep=";",
        skiprows=1,
        usecols=["c", "a"],
        nrows=2,
        na_values="-",
    ),
}


@pytest.mark.parametrize("name", UPLOADS)
def test_declarations_and_options_give_the_same_data(gb, name):
    folder = uploads.write(gb, UPLOADS[name])
    theirs = load(gb, folder)
    ours = load(gb, "parquet", data_files=converted(gb, folder, "parquet"))
    assert ours.to_list() == theirs.to_list()
    assert ours.column_names == theirs.column_names
    assert "dataset_info" not in UPLOADS[name]["README.md"] or ours.features == theirs.features


@pytest.mark.parametrize(
    "files",
    [
        {"dog/a.png": PNG, "cat/b.png": PNG},
        {"metadata.csv": "file_name,mask_file_name,n\na.png,b.png,1\n", "a.png": PNG, "b.png": PNG},
    ],
    ids=["labels", "metadata"],
)
def test_a_folder_of_pictures_becomes_what_the_loader_makes(gb, files):
    folder = uploads.write(gb, files)
    theirs = load(gb, folder)
    ours = load(gb, "parquet", data_files=converted(gb, folder, "parquet"))
    assert ours.features == theirs.features
    with contextlib.chdir(folder):
        assert list(ours) == list(theirs)


def test_readers_of_tables_get_the_rows_of_all_parts(gb):
    table = [
        {"n": i, "word": f"w{i % 7}", "box": {"sides": [i / 2] * (i % 3)}, "v": i % 2} for i in range(900)
    ]
    files = {f"train-{i}.jsonl": lines(*table[i * 300 : i * 300 + 300]) for i in range(3)}
    parts = converted(gb, uploads.write(gb, files), "parquet", "--shard-bytes", "8K")
    assert len(parts) > 3
    assert pq.read_table(parts).to_pylist() == table
    assert pl.read_parquet(parts).to_dicts() == table
    assert pa.table(duckdb.read_parquet(parts)).to_pylist() == table
    assert load(gb, "parquet", data_files=parts).to_list() == table


def tally_of(gb, judge, kind, numbers):
    tally = Tally()
    with contextlib.closing(Canary(gb.folder)) as canary:
        for number in numbers:
            try_mutant(judge, kind, 1, number, gb.folder, canary, tally)
    return tally


@pytest.mark.parametrize("kind", MAKERS)
def test_the_loader_opens_nothing_outside_an_accepted_upload(gb, kind):
    tally = tally_of(gb, lambda folder: gb.report("dataset", folder), kind, range(160))
    assert tally.faults == []
    assert tally.loaded >= 15


@pytest.mark.parametrize("kind", MAKERS)
def test_a_judge_that_accepts_everything_is_found_out(gb, kind):
    assert tally_of(gb, lambda _: {"verdict": "accepted", "complete": True}, kind, range(15)).faults
