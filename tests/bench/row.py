"""What each module in rows/ gives: `def rows() -> list[Row]`."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# The peers' start-up and imports are left out of their time. Ours is always the whole command.
TIMED_PYTHON = """\
import sys, time
path = sys.argv[1]
{setup}
started = time.perf_counter()
{work}
print(time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Peer:
    """Another way to do a row's work. `goal` is the least that its time over ours should be."""

    name: str
    argv: Callable[[Path], Sequence[str | Path]]
    goal: float | None = None
    times_itself: bool = False  # it prints its seconds as its last line
    share: float = 1.0  # the part of the input that it works through, if all would take too long


def shell_peer(name: str, script: str, goal: float | None = None, share: float = 1.0) -> Peer:
    """A bash script, with the input as $1."""
    return Peer(name, lambda path: ["bash", "-eo", "pipefail", "-c", script, name, path], goal, share=share)


def python_peer(name: str, setup: str, work: str, goal: float | None = None) -> Peer:
    """Python statements, with the input as `path`. Only `work` is timed. Thread pools are set to one."""
    script = TIMED_PYTHON.format(setup=setup, work=work)
    return Peer(name, lambda path: [sys.executable, "-c", script, path], goal, times_itself=True)


@dataclass(frozen=True)
class Row:
    """One piece of work.

    `make(folder, scale)` writes a deterministic input into an empty folder and gives its path, a file or a
    folder. The scale is 1 for the size that the title names, and 0.1 for the run that shows growth.
    `arguments(path)` follow `glovebox`; the harness adds --jobs and discards the output.
    """

    name: str
    title: str
    make: Callable[[Path, float], Path]
    arguments: Callable[[Path], Sequence[str | Path]]
    peers: Sequence[Peer]
    artifacts: int = 1  # at scale 1; with more than one, time is shown for each, and two jobs are tried
