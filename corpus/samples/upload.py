"""A small upload with a card, two configs and shards of two formats. The verdicts are those of its files."""

import json

from sample import Sample

CARD = """\
---
license: cc0-1.0
configs:
- config_name: readings
  default: true
  data_files:
  - split: train
    path: readings/train-*.jsonl
  - split: test
    path: readings/test.jsonl
- config_name: stations
  data_files: stations.csv
---
# Tide readings

Made-up water levels at three made-up stations.
"""
SHARDS: dict[str, list[dict[str, object]]] = {
    "train-0": [{"station": "north", "level": 2}, {"station": "pier", "level": 1}],
    "train-1": [{"station": "south", "level": 1.75, "flags": ["storm"]}],
    "test": [{"station": "pier", "level": 0.5, "flags": ["calm"]}],
}


def samples() -> list[Sample]:
    shards = {name: "".join(json.dumps(row) + "\n" for row in rows) for name, rows in SHARDS.items()}
    return [
        Sample("upload/README.md", CARD.encode(), "card"),
        Sample("upload/stations.csv", b"station,depth\nnorth,12\npier,4\nsouth,9\n", "csv"),
        *(Sample(f"upload/readings/{name}.jsonl", text.encode(), "jsonl") for name, text in shards.items()),
    ]
