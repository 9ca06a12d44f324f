"""Runs each finding again alone, groups them by where they fail, and asks the sealed command about each."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from fuzz.campaign.engines import LIMITS
from fuzz.campaign.target import ROOT, Target, files_in, fuzzer

OUR_SOURCE = re.compile(r"(?:^|/)((?:parsers|worker|fuzz)/[\w/]+\.[ch](?::\d+)?)")
NOT_A_CULPRIT = re.compile(
    r"fuzz/(fuzzer\+|heap\.c|entry\.c)|/libc[.-]|/sysdeps/|/stdlib/|/nptl/|/string/|signal"
)


@dataclass(frozen=True)
class Finding:
    path: Path
    problem: str
    place: str
    ours: bool
    request: list[str]


def culprit(log: str) -> tuple[str, bool]:
    """The innermost frame that is neither the sanitizers' nor libc's, and whether it is our code."""
    for frame in re.findall(r"^ +#\d+ 0x\w+ +(.*)$", log, re.MULTILINE):
        if NOT_A_CULPRIT.search(frame):
            continue
        source = OUR_SOURCE.search(frame)
        return (source[1], True) if source else (re.sub(r" \(BuildId.*|/[^ ]*/", "", frame), False)
    return "an unknown place", True


def last_request(log: str) -> list[str]:
    requests = re.findall(r"^request: (.*)\n(?:selection: (.*)\n)?", log, re.MULTILINE)
    line, selection = requests[-1] if requests else ("", "")
    return [selection if word == "*" else word for word in line.split()]


def reproduce(target: Target, path: Path) -> Finding | None:
    done = subprocess.run(
        [fuzzer("libfuzzer"), *LIMITS, path],
        env=target.environment | {"GLOVEBOX_FUZZ_THOROUGH": "1"},
        capture_output=True,
        check=False,
    )
    if done.returncode == 0:
        return None
    log = done.stderr.decode(errors="replace")
    (target.folder("logs") / f"{path.name}.log").write_text(log)
    problem = re.search(
        r"(?:broken promise|runtime error|ERROR: \w+): (.*?)(?: on | after |:| \(|$)", log, re.M
    )
    kind = re.sub(r"-?\b\d\w*", "N", problem[1]) if problem else "a crash"
    return Finding(path, kind, *culprit(log), last_request(log))


def sealed_outcome(finding: Finding) -> str:
    """What the same request on the same bytes ends in, for a user."""
    subprocess.run([ROOT / "dev", "build"], check=True)
    argv = [str(ROOT / "build/glovebox"), *finding.request, str(finding.path), "--json"]
    argv += ["--limit", "timeout_ms=5000"]
    done = subprocess.run(argv, capture_output=True, check=False)
    if done.returncode != 1:
        return "accepted" if done.returncode == 0 else f"exit status {done.returncode}"
    return str(
        json.loads((done.stdout if argv[1] == "scan" else done.stderr).splitlines()[-1])["rejection"]["code"]
    )


def triage(target: Target) -> list[Finding]:
    """Keeps the smallest input of each group, and deletes the others and those that no longer fail."""
    groups: dict[tuple[str, str], Finding] = {}
    for path in sorted(files_in(target.folder("findings")), key=lambda path: path.stat().st_size):
        finding = reproduce(target, path)
        if finding and (finding.problem, finding.place) not in groups:
            groups[finding.problem, finding.place] = finding
        else:
            path.unlink()
            (target.folder("logs") / f"{path.name}.log").unlink(missing_ok=True)
    return list(groups.values())


def describe(target: Target, finding: Finding) -> str:
    lines = [
        f"  {'FAULT' if finding.ours else 'in a library'}: {finding.problem} at {finding.place}",
        f"    input: {finding.path.relative_to(ROOT)}",
        f"    trace: {target.folder('logs').relative_to(ROOT)}/{finding.path.name}.log",
    ]
    if not finding.ours and finding.request[:1] in (["scan"], ["read"]):
        lines.append(f"    glovebox {' '.join(finding.request)}: {sealed_outcome(finding)}")
    return "\n".join(lines)
