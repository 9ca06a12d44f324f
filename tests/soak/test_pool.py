"""A long run with crashes in it."""

import hashlib
import os

from support.command import code_of, strict_json
from support.processes import descendants, is_alive, started, status_of
from support.wire import LIAR, script

FOLDERS, FILES = 100, 1000


def content_of(number):
    return script("abort") if number % 100 == 37 else b'{"n": %d}' % number


def test_100000_artifacts_get_right_reports_with_flat_memory_and_descriptors(gb):
    for number in range(FOLDERS * FILES):
        gb.file(f"all/{number // FILES:03}/{number:06}.json", content_of(number))
    samples, family = [], set()
    with started(gb.argv("scan", *LIAR, "--jobs=2", gb.folder / "all")) as caller:
        for number, line in enumerate(caller.stdout):
            report = strict_json(line)
            assert report["sha256"] == hashlib.sha256(content_of(number)).hexdigest()
            assert code_of(report) == ("worker.crash" if number % 100 == 37 else None)
            if number % 10_000 == 5000:
                kilobytes = int(status_of(caller.pid)["VmRSS"].split()[0])
                samples.append((kilobytes, len(os.listdir(f"/proc/{caller.pid}/fd"))))
                family |= set(descendants(caller.pid))
        assert caller.wait() == 1
    assert number + 1 == FOLDERS * FILES
    assert samples[-1][0] - samples[0][0] < 1024, samples
    assert max(descriptors for _, descriptors in samples) < 300, samples
    assert not any(map(is_alive, family))
