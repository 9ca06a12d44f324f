#!/usr/bin/python3
"""Writes the samples and their expected verdicts: generate.py [FAMILY ...]"""

import importlib
import json
import sys
from pathlib import Path

from sample import Sample

CORPUS = Path(__file__).resolve().parent


def write_family(family: str) -> None:
    samples: list[Sample] = importlib.import_module(f"samples.{family}").samples()
    expected = {}
    for sample in samples:
        path = CORPUS / sample.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sample.content)
        expected[sample.path] = {"format": sample.format, "code": sample.code, "findings": sample.findings}
    lines = [f"  {json.dumps(path)}: {json.dumps(verdict)}" for path, verdict in sorted(expected.items())]
    (CORPUS / "expected").mkdir(exist_ok=True)
    (CORPUS / "expected" / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    for family in sys.argv[1:] or sorted(path.stem for path in (CORPUS / "samples").glob("[a-z]*.py")):
        write_family(family)


if __name__ == "__main__":
    main()
