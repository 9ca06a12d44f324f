"""Counts the results in a folder, names what failed, and ends on `N passed, N failed`: tally.py FOLDER"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

Outcome = tuple[str, str]  # passed, failed or skipped; then the test's name


def pytest_outcomes(path: Path) -> Iterator[Outcome]:
    for case in ElementTree.parse(path).iter("testcase"):
        name = f"{path.stem}: {case.get('classname')}.{case.get('name')}"
        skipped = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            yield "failed", name
        elif skipped is not None:
            yield "skipped", f"{name}: {skipped.get('message')}"
        else:
            yield "passed", name


def meson_outcomes(path: Path) -> Iterator[Outcome]:
    """A cmocka program counts once for each of its cases, and any other program once."""
    for line in path.read_text().splitlines():
        program = json.loads(line)
        name = f"{path.stem}: {program['name']}"
        cases = re.findall(r"^\[ +(OK|FAILED) +\] (\S+)$", program.get("stdout", ""), re.MULTILINE)
        for word, case in cases:
            yield "passed" if word == "OK" else "failed", f"{name}: {case}"
        ended = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}.get(program["result"], "failed")
        if not cases or (ended == "failed" and all(word == "OK" for word, _ in cases)):
            yield ended, name


def check_outcomes(path: Path) -> Iterator[Outcome]:
    for line in path.read_text().splitlines():
        outcome, _, name = line.partition(" ")
        yield outcome, name


def main() -> int:
    readers = {".xml": pytest_outcomes, ".json": meson_outcomes, ".txt": check_outcomes}
    names: dict[str, list[str]] = {"passed": [], "skipped": [], "failed": []}
    for path in sorted(Path(sys.argv[1]).iterdir()):
        for outcome, name in readers[path.suffix](path):
            names[outcome].append(name)
    for outcome in ("skipped", "failed"):
        for name in names[outcome]:
            print(outcome.upper(), name)
    print(f"{len(names['passed'])} passed, {len(names['failed'])} failed")
    return 1 if names["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
