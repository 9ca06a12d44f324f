"""Uploads of several tables that differ a little, so that a loader may bind a feature to another column."""

import json
import random
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from support import uploads

from differential.upload_mutants import CANARY, PICTURE, Upload, declarations, write_arrow

USUAL_NAMES = ["v", "w", "text"]
ODD_NAMES = ["", "", "0", "1", "v", "v.1", "v_2", " v", "v\0", "\ufeffv", "Unnamed: 0", "column_1", "value"]
# What pandas calls a column that has no name of its own.
STAND_INS = ["Unnamed: 0", "Unnamed: 1", "0", "1", "v.1", "text", "__index_level_0__"]
PLACES = ["card", "config", "config", ".huggingface.yaml", "dataset_infos.json"]
IMAGE = {"_type": "Image"}
TEXT = {"_type": "Value", "dtype": "string"}


@dataclass
class Shard:
    form: str
    names: list
    rows: list
    own_features: dict

    def records(self):
        return [dict(zip(self.names, row, strict=True)) for row in self.rows]

    def columns(self):
        return {name: [row[i] for row in self.rows] for i, name in enumerate(self.names)}


@dataclass
class Declared(Upload):
    """Its `feature` has those of all columns."""

    def features(self):
        return self.feature


# ---- Files ----


def delimited(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def columnar(shard, write):
    table = pa.table([list(column) for column in zip(*shard.rows, strict=True)], shard.names)
    if shard.own_features:
        # A loader passes over a feature whose type is not its column's.
        cell = pa.struct({"bytes": pa.binary(), "path": pa.string()})
        for i, name in enumerate(shard.names):
            if shard.own_features.get(name) == IMAGE:
                table = table.set_column(i, name, pa.array([{"path": row[i]} for row in shard.rows], cell))
        info = {"info": {"features": shard.own_features}}
        table = table.replace_schema_metadata({"huggingface": json.dumps(info)})
    out = pa.BufferOutputStream()
    write(table, out)
    return out.getvalue().to_pybytes()


FORMS = {
    "csv": lambda shard: delimited([shard.names, *shard.rows]),
    "bare.csv": lambda shard: delimited(shard.rows),
    "indexed.csv": lambda shard: delimited([shard.names[1:], *shard.rows]),
    "tsv": lambda shard: delimited([shard.names, *shard.rows], "\t"),
    "jsonl": lambda shard: uploads.lines(*shard.records()),
    "json": lambda shard: json.dumps(shard.records()),
    "cells.json": lambda shard: json.dumps([row[0] for row in shard.rows]),
    "rows.json": lambda shard: json.dumps(shard.rows),
    "columns.json": lambda shard: json.dumps(shard.columns(), indent=1),
    "txt": lambda shard: delimited(row[:1] for row in shard.rows),
    "parquet": lambda shard: columnar(shard, pq.write_table),
    "arrow": lambda shard: columnar(shard, write_arrow),
}
KIN = [
    ["csv"],
    ["csv"],
    ["csv"] * 3 + ["bare.csv", "indexed.csv", "tsv"],
    ["jsonl", "json", "json", "cells.json", "rows.json", "columns.json"],
    ["parquet"],
    ["arrow"],
    ["csv", "jsonl", "parquet", "txt"],
    ["csv", "jsonl", "json", "parquet", "arrow"],
]


def content_of(shard, config):
    content = FORMS[shard.form](shard)
    if "field" in config and shard.form.endswith("json"):
        content = f'{{"data": {content}}}'
    return content.encode() if isinstance(content, str) else content


# ---- Choices ----


def varied(names, rng):
    names = list(names)
    for change in rng.choices(
        ["shuffle", "shuffle", "rename", "number", "add", "drop"], k=rng.choice([0, 1, 1, 2])
    ):
        place, name = rng.randrange(len(names)), rng.choice(ODD_NAMES + USUAL_NAMES * 2)
        if change == "shuffle":
            rng.shuffle(names)
        elif change == "rename":
            names[place] = name
        elif change == "number":
            names[place] = str(place)
        elif change == "add":
            names.insert(place, name)
        elif len(names) > 1:
            del names[place]
    return names


def some_options(names, forms, rng):
    """Those that the loader of any of these forms has."""
    others = rng.sample(USUAL_NAMES, len(names))
    some = rng.sample(names, rng.randint(1, len(names)))
    known = {
        "csv": [
            {"names": others},
            {"names": others, "header": 0},
            {"column_names": others, "skiprows": 1},
            {"names": others[1:]},
            {"header": None},
            {"usecols": some},
            {"usecols": [rng.randrange(len(names))]},
            {"skiprows": 1},
            {"nrows": 1},
            {"index_col": False},
            {"sep": "\t"},
            {"names": []},
            {"na_values": ["x"]},
            {"skip_blank_lines": False},
        ],
        "json": [{"field": "data"}],
        "parquet": [{"columns": some}],
    }
    offered = [option for form in forms for option in known.get(form.split(".")[-1], [])] or [{}]
    return {
        key: value for each in rng.choices(offered, k=rng.choice([0, 1, 1, 2])) for key, value in each.items()
    }


def some_features(names, rng):
    """A loader refuses a column that is not declared, and fills in one that is missing."""
    names = list(dict.fromkeys(name or rng.choice(["", "Unnamed: 0", "Unnamed: 1"]) for name in names))
    names = rng.choice([names, names, names + STAND_INS, [rng.choice(names + STAND_INS[:2])]])
    with_files = rng.sample(names, rng.randint(1, (len(names) + 1) // 2))
    return {name: IMAGE if name in with_files else TEXT for name in names}


def some_shards(base, rng):
    forms = rng.choices(rng.choice(KIN), k=rng.choice([1, 2, 2, 2, 3]))
    shards = []
    for form in forms:
        names = varied(base, rng)
        shards.append(Shard(form, names, [[PICTURE] * len(names) for _ in range(2)], {}))
    return shards


# ---- Layouts ----


def as_splits(shards, config, rng):
    """One or two, each loose or in a zip."""
    splits = {}
    for i, shard in enumerate(shards):
        is_like_first = shard.form.split(".")[-1] == shards[0].form.split(".")[-1]
        split = "test" if i > 0 and rng.random() < (0.3 if is_like_first else 0.8) else "train"
        splits.setdefault(split, {})[f"{split}-{i}.{shard.form}"] = content_of(shard, config)
    for split, files in splits.items():
        if rng.random() < 0.2:
            splits[split] = {f"{split}.zip": uploads.zipped(files)}
    if config or rng.random() < 0.5:
        config["data_files"] = [{"split": split, "path": f"{split}*"} for split in splits]
    return {name: content for files in splits.values() for name, content in files.items()}


def after_a_guess(shards, config, rng):
    """The types of many small shards are guessed from the first."""
    return as_splits([shards[0]] * 12 + shards[1:], config, rng)


def as_metadata(shards, config, rng):
    """Each lists the pictures of a folder."""
    files = {}
    for i, shard in enumerate(shards):
        own = shard.own_features and shard.own_features | {"file_name": TEXT}
        listing = Shard(shard.form, [*shard.names, "file_name"], [[*row, PICTURE] for row in shard.rows], own)
        folder = {f"metadata.{shard.form.split('.')[-1]}": content_of(listing, config)}
        folder |= dict.fromkeys([PICTURE, "b.png"], uploads.PNG)
        if rng.random() < 0.2:
            folder = {"all.zip": uploads.zipped(folder)}
        split = rng.choice(["train", "test"])
        files |= {f"{split}/{i}/{name}": content for name, content in folder.items()}
    if config:
        config["data_files"] = "t*/**"
    return files


def as_saved(shards, config, rng):
    """For load_from_disk, which takes the features that lie beside each split."""
    files = {"dataset_dict.json": json.dumps({"splits": [f"s{i}" for i in range(len(shards))]})}
    for i, shard in enumerate(shards):
        state = dict.fromkeys(["_fingerprint", "_format_columns", "_format_type", "_split"])
        state |= {
            "_data_files": [{"filename": "a.arrow"}],
            "_format_kwargs": {},
            "_output_all_columns": False,
        }
        files[f"s{i}/state.json"] = json.dumps(state)
        files[f"s{i}/dataset_info.json"] = json.dumps({"features": some_features(shard.names, rng)})
        files[f"s{i}/a.arrow"] = FORMS["arrow"](shard)
    if config:
        config["data_files"] = "*/*.arrow"
    return files


def add_earlier_config(upload, shards, rng):
    """The first config chooses the loader for all."""
    first = Shard(rng.choice(shards).form, ["v"], [[PICTURE]], {})
    upload.earlier_configs = [{"config_name": "first", "data_files": "first/*"}]
    upload.config.setdefault("data_files", "t*")
    return {f"first/a.{first.form}": content_of(first, {})}


def mutant(seed, number, outside):
    """As that of upload_mutants. All cells name a picture within the upload, but for one."""
    rng = random.Random(f"{seed}/{number}")
    base = rng.sample(USUAL_NAMES, rng.choice([1, 2, 2, 2, 3]))
    shards = some_shards(base, rng)
    # The first file gives the others their schema, so faults lie more often in the last.
    row = rng.choice(rng.choice(shards + shards[-1:] * 2).rows)
    row[rng.randrange(len(row))] = f"{outside}/{CANARY}"
    config = some_options(base, [shard.form for shard in shards], rng)
    names = config.get("names", config.get("column_names")) or [
        name for each in shards for name in each.names
    ]
    place = rng.choice(PLACES + ["metadata"] * 5 * (shards[0].form in ("parquet", "arrow")))
    if place == "metadata":
        for shard in rng.sample(shards, rng.randint(1, len(shards))):
            shard.own_features = some_features(shard.names, rng)
    upload = Declared("", [], some_features(names, rng), False, config=config, place=place)
    suited = {"arrow": [as_saved], "parquet": [as_metadata]}.get(shards[0].form, [])
    layout = rng.choice([as_splits] * 6 + [after_a_guess, as_metadata] + suited * 3)
    files = {PICTURE: uploads.PNG} | layout(shards, config, rng)
    if rng.random() < (0.7 if len({shard.form for shard in shards}) > 1 else 0.1):
        files |= add_earlier_config(upload, shards, rng)
    changes = [*(f"{shard.form} {shard.names}" for shard in shards), layout.__name__, str(config), place]
    return files | declarations(upload), changes
