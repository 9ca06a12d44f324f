"""Times a row's commands in turn, so that a change in the machine's load falls on all of them."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.command import PROGRAM

from bench.row import Peer, Row

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ARROW_IO_THREADS", "POLARS_MAX_THREADS", "BLOSC_NTHREADS"],
    "1",
)


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    peak_bytes: int  # resident, in the command's largest process; a mapped input counts


@dataclass(frozen=True)
class Result:
    row: Row
    input_bytes: int
    ours: Timing
    peers: Sequence[tuple[Peer, Timing]]
    tenth: Timing  # on a tenth of the input
    two_jobs: Timing | None

    def ratio(self, peer: Timing) -> float:
        return peer.seconds / self.ours.seconds


def run_once(command: Peer, path: Path) -> Timing:
    # A child of this process would start with our peak as its own. One of GNU time starts small.
    with tempfile.NamedTemporaryFile("r") as usage:
        argv = ["time", "-f", "%M", "-o", usage.name, *map(str, command.argv(path))]
        output = subprocess.PIPE if command.times_itself else subprocess.DEVNULL
        started = time.perf_counter()
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, stdout=output, env=os.environ | ONE_THREAD, check=True
        )
        seconds = time.perf_counter() - started
        peak_bytes = int(usage.read()) * 1024
    if command.times_itself:
        seconds = float(done.stdout.splitlines()[-1])
    return Timing(seconds / command.share, peak_bytes)


def best_of(runs: int, commands: Sequence[tuple[Peer, Path]]) -> list[Timing]:
    rounds = [[run_once(command, path) for command, path in commands] for _ in range(runs)]
    return [min(timings) for timings in zip(*rounds, strict=True)]


def glovebox(row: Row, jobs: int) -> Peer:
    return Peer("glovebox", lambda path: [PROGRAM, *row.arguments(path), "--jobs", str(jobs)])


def size_of(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def measure(row: Row, whole: Path, tenth: Path, runs: int) -> Result:
    commands = [(glovebox(row, 1), whole), (glovebox(row, 1), tenth), *((peer, whole) for peer in row.peers)]
    if row.artifacts > 1:
        commands.append((glovebox(row, 2), whole))
    ours, small, *others = best_of(runs, commands)
    two_jobs = others.pop() if row.artifacts > 1 else None
    return Result(row, size_of(whole), ours, list(zip(row.peers, others, strict=True)), small, two_jobs)
