"""The lines that the targets' corpora reach, folder by folder."""

import json
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fuzz.campaign.target import ROOT, WORK, Target, files_in, fuzzer

INPUTS_IN_ONE_RUN = 100  # a run that a library ends leaves no counts


def profile(targets: Sequence[Target]) -> Path:
    counts = WORK / "counts"
    shutil.rmtree(counts, ignore_errors=True)
    for target in targets:
        inputs = files_in(target.folder("corpus"))
        for start in range(0, len(inputs), INPUTS_IN_ONE_RUN):
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    [fuzzer("coverage"), *inputs[start : start + INPUTS_IN_ONE_RUN]],
                    env=target.environment | {"LLVM_PROFILE_FILE": str(counts / "%m.profraw")},
                    capture_output=True,
                    timeout=120,
                    check=False,
                )
    merged = WORK / "coverage.profdata"
    subprocess.run(["llvm-profdata", "merge", "-o", merged, *files_in(counts)], check=True)
    return merged


def coverage_table(targets: Sequence[Target]) -> str:
    """Also writes every source with its counts beneath build/fuzzing/lines/."""
    subject: list[str | Path] = [fuzzer("coverage"), f"-instr-profile={profile(targets)}"]
    subprocess.run(["llvm-cov", "show", *subject, f"-output-dir={WORK / 'lines'}"], check=True)
    summary = subprocess.check_output(["llvm-cov", "export", "-summary-only", *subject])
    total: Counter[str] = Counter()
    reached: Counter[str] = Counter()
    for file in json.loads(summary)["data"][0]["files"]:
        parts = Path(file["filename"]).resolve().parts[len(ROOT.parts) :]
        for folder in {"parsers": ["parsers", "/".join(parts[:2])], "worker": ["/".join(parts[:2])]}.get(
            parts[0] if parts else "", []
        ):
            total[folder] += file["summary"]["lines"]["count"]
            reached[folder] += file["summary"]["lines"]["covered"]
    lines = [
        f"| `{folder}/` | {total[folder]} | {reached[folder] / total[folder]:.1%} |"
        for folder in sorted(total)
        if reached[folder]
    ]
    return "\n".join(["| Folder | Lines | Reached |", "| --- | --- | --- |", *lines])
