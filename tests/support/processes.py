"""Looks at the processes of a command that a test started."""

import contextlib
import subprocess
import time
from pathlib import Path


def status_of(pid):
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def is_alive(pid):
    return not status_of(pid).get("State", "Z").startswith(("Z", "X"))


def descendants(root):
    parents = {
        int(path.name): int(status_of(path.name).get("PPid", 0)) for path in Path("/proc").glob("[0-9]*")
    }
    found = [root]
    for pid in found:
        found += [child for child, parent in parents.items() if parent == pid]
    return found[1:]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def sealed_workers(root):
    """The workers with a job. An inherited filter leaves a count of filters that is the caller's."""
    own = status_of(root)

    def is_sealed(status):
        return status.get("Seccomp") == "1" or status.get("Seccomp_filters", "0") > own.get(
            "Seccomp_filters", "0"
        )

    return [pid for pid in descendants(root) if is_alive(pid) and is_sealed(status_of(pid))]


def await_sealed(root):
    """The zygote tries the seal once in a child that exits at once, so a worker must be seen twice."""

    def seen_twice():
        first = sealed_workers(root)
        time.sleep(0.1)
        return [pid for pid in sealed_workers(root) if pid in first]

    return eventually(seen_twice)[0]


@contextlib.contextmanager
def started(argv, **more):
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **more) as process:
        try:
            yield process
        finally:
            process.kill()
