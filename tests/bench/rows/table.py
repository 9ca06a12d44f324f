"""Text tables to Arrow. `records` is the table that every format's row converts."""

import csv
import datetime
import json
import random
from collections.abc import Iterator
from pathlib import Path

from bench.row import Row, python_peer

FILE_BYTES = 100_000_000
CITIES = ["Lisbon", "Oslo", "Kraków", "Nairobi", "Osaka", "Lima", "Perth", "Washington, D.C."]
PHRASE = "late parcel arrived well packed would order again box was damaged but fine quick reply thanks"
WORDS = PHRASE.split()
START = datetime.datetime(2020, 1, 1)

Record = dict[str, int | float | bool | str | None]


def records() -> Iterator[Record]:
    """An endless table: integers with and without gaps, short and long floats, booleans, times and text."""
    rng = random.Random(1)
    number = 0
    while True:
        number += 1
        yield {
            "id": number,
            "account": rng.randrange(10**9, 10**10),
            "quantity": rng.randrange(1000) if rng.random() < 0.95 else None,
            "price": rng.randrange(100_000) / 100,
            "score": rng.gauss(0, 1),
            "paid": rng.random() < 0.7,
            "ordered": (START + datetime.timedelta(seconds=rng.randrange(10**8))).isoformat(" "),
            "city": rng.choice(CITIES),
            "comment": " ".join(rng.choices(WORDS, k=rng.randrange(2, 13))),
        }


def make_csv(folder: Path, scale: float) -> Path:
    path = folder / "mixed.csv"
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        size = writer.writerow(next(records()).keys())
        for record in records():
            size += writer.writerow(record.values())
            if size >= FILE_BYTES * scale:
                break
    return path


def make_json_lines(folder: Path, scale: float) -> Path:
    path = folder / "mixed.jsonl"
    with path.open("w", encoding="utf-8") as out:
        size = 0
        for record in records():
            size += out.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
            if size >= FILE_BYTES * scale:
                break
    return path


def to_arrow(path: Path) -> list[str | Path]:
    return ["read", "--in-place", "--to", "arrow", path]


def rows() -> list[Row]:
    arrow_csv = "reader.read_csv(path, reader.ReadOptions(use_threads=False))"
    arrow_json = "reader.read_json(path, reader.ReadOptions(use_threads=False))"
    return [
        Row(
            "csv",
            "100 MB of mixed columns, CSV to Arrow",
            make_csv,
            to_arrow,
            [
                python_peer("pyarrow", "import pyarrow.csv as reader", arrow_csv, goal=0.7),
                python_peer("polars", "import polars", "polars.read_csv(path, try_parse_dates=True)"),
            ],
        ),
        Row(
            "jsonl",
            "100 MB of mixed columns, JSON Lines to Arrow",
            make_json_lines,
            to_arrow,
            [
                python_peer("pyarrow", "import pyarrow.json as reader", arrow_json, goal=1.0),
                python_peer("polars", "import polars", "polars.read_ndjson(path)"),
            ],
        ),
    ]
