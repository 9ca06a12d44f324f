"""Has Hugging Face's `datasets` load each upload that glovebox accepts, and watches a canary outside it.

Run it as `python -m differential.uploads`, in an environment that has `datasets` and Pillow.
"""

import argparse
import contextlib
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from support.command import PROGRAM
from support.uploads import PNG

from differential import upload_mutants, upload_shards
from differential.upload_mutants import CANARY

os.environ["HF_HUB_OFFLINE"] = "1"
IN_OPEN = 0x20
MAKERS = {"cells": upload_mutants.mutant, "shards": upload_shards.mutant}


class Canary:
    """The kernel tells when it is opened, whichever library does so."""

    def __init__(self, outside):
        libc = ctypes.CDLL(None)
        (outside / CANARY).write_bytes(PNG)
        self.events = libc.inotify_init1(os.O_NONBLOCK)
        assert libc.inotify_add_watch(self.events, bytes(outside / CANARY), IN_OPEN) >= 0

    def was_opened(self):
        with contextlib.suppress(BlockingIOError):
            return bool(os.read(self.events, 1 << 20))
        return False

    def close(self):
        os.close(self.events)


@dataclass
class Tally:
    mutants: int = 0
    accepted: int = 0
    loaded: int = 0
    faults: list = field(default_factory=list)  # of (what happened, number, changes)


def open_every_file(split):
    """As a viewer does to show the rows, and as an export does to embed their files."""
    from datasets.table import embed_table_storage

    for row in range(split.num_rows):
        with contextlib.suppress(Exception):
            split[row]
        with contextlib.suppress(Exception):
            embed_table_storage(split.data.table.slice(row, 1))


def load(folder, cache):
    """Whether any config loaded. A refusal is no fault, unless the canary was opened first."""
    import datasets

    datasets.disable_progress_bars()
    datasets.logging.set_verbosity(datasets.logging.CRITICAL)
    for setting in ("HF_DATASETS_CACHE", "DOWNLOADED_DATASETS_PATH", "EXTRACTED_DATASETS_PATH"):
        setattr(datasets.config, setting, cache / setting)
    # tests/torch passes for that package.
    datasets.config.TORCH_AVAILABLE = False
    loaded = False
    with contextlib.chdir(folder), contextlib.suppress(Exception):
        for split in datasets.load_from_disk(folder).values():
            open_every_file(split)
            loaded = True
    for name in ("default", "first") if (folder / "first").exists() else ("default",):
        with (
            contextlib.chdir(folder),
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(Exception),
        ):
            for split in datasets.load_dataset(str(folder), name, streaming=True).values():
                # A stream opens the files of a sound shard before it comes to one that it refuses.
                with contextlib.suppress(Exception):
                    list(split)
            for split in datasets.load_dataset(str(folder), name, cache_dir=str(cache)).values():
                open_every_file(split)
                loaded = True
    return loaded


def write(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def try_mutant(judge, kind, seed, number, outside, canary, tally):
    """`judge` gives the report on a folder. A canary lies in `outside` already."""
    files, changes = MAKERS[kind](seed, number, outside)
    folder = outside / f"upload{number}"
    write(files, folder)
    report = judge(folder)
    tally.mutants += 1
    code = report.get("rejection", {}).get("code", "")
    if canary.was_opened() or code.startswith("worker."):
        tally.faults.append((code or "glovebox opened the canary", number, changes))
    if report["verdict"] == "accepted" and report["complete"]:
        tally.accepted += 1
        tally.loaded += load(folder, outside / "cache")
        if canary.was_opened():
            tally.faults.append(("datasets opened the canary", number, changes))
    shutil.rmtree(folder)
    shutil.rmtree(outside / "cache", ignore_errors=True)


def main():
    parser = argparse.ArgumentParser(prog="differential.uploads", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kind", choices=MAKERS, default="cells", help="what the mutants differ in")
    parser.add_argument("--program", default=PROGRAM, help="the glovebox to test")
    parser.add_argument("--write", type=int, metavar="NUMBER", help="only write that mutant to ./upload")
    args = parser.parse_args()
    if args.write is not None:
        write(MAKERS[args.kind](args.seed, args.write, Path.cwd())[0], Path("upload"))
        return 0

    def judge(folder):
        done = subprocess.run([args.program, "dataset", "--json", folder], capture_output=True, check=False)
        return json.loads(done.stdout)

    tally, end = Tally(), time.monotonic() + args.seconds
    with tempfile.TemporaryDirectory() as outside, contextlib.closing(Canary(Path(outside))) as canary:
        while time.monotonic() < end:
            known = len(tally.faults)
            try_mutant(judge, args.kind, args.seed, tally.mutants, Path(outside), canary, tally)
            for what, number, changes in tally.faults[known:]:
                print(f"{number}: {what}: {', '.join(changes)}", flush=True)
    print(f"{tally.mutants} mutants, {tally.accepted} accepted and complete, {tally.loaded} loaded")
    print(f"{len(tally.faults)} faults")
    return int(bool(tally.faults))


if __name__ == "__main__":
    sys.exit(main())
