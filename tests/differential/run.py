"""Scans a batch of mutants, and has the real readers unpack each one that was accepted."""

import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from support.command import json_lines

from differential import compare, mutants

# Deep enough that no mutant can climb out of the scratch folder.
NESTING = "/".join("abcdefgh")
INSTALLERS = {"npm": ["npm"], "sdist": ["pip"], "wheel": ["pip-wheel"], "gem": ["RubyGems"]}


@dataclass
class Tally:
    mutants: int = 0
    accepted: int = 0
    unpacked: Counter = field(default_factory=Counter)
    disagreements: list = field(default_factory=list)  # of (reader, kind, what, number, changes)


def readers_of(mutant):
    """With no ecosystem named, any installer that takes such a file may be the next reader."""
    is_zip = mutant.name.endswith((".zip", ".whl"))
    by_suffix = {"gem": ["RubyGems"], "whl": ["pip-wheel"], "zip": ["pip"]}.get(
        mutant.name[-3:], ["npm", "pip"]
    )
    general = (
        ["zipfile", "bsdtar", "bsdtar from a pipe", "unzip", "7-Zip"]
        if is_zip
        else ["tarfile", "GNU tar", "bsdtar", "node-tar"]
    )
    return general + INSTALLERS.get(mutant.ecosystem, by_suffix)


def scan(command, paths, ecosystem):
    options = ["--ecosystem", ecosystem] if ecosystem else []
    done = subprocess.run([*command, *options, *paths], capture_output=True, check=False)
    reports = json_lines(done.stdout)
    assert len(reports) == len(paths), done.stderr
    return reports


def unpack(readers, mutant, path, report, scratch, tally):
    for reader in filter(readers.by_name.__contains__, readers_of(mutant)):
        # A reader that has given up may still be writing, so no folder is used twice.
        outside = Path(tempfile.mkdtemp(dir=scratch))
        folder = outside / NESTING
        folder.mkdir(parents=True)
        answer = readers.by_name[reader](reader, path, folder)
        tally.unpacked[reader] += "refused" not in answer
        for kind, what in compare.faults(reader, report, answer, folder, outside):
            yield reader, kind, what
        shutil.rmtree(outside, ignore_errors=True)


def run_batch(command, readers, seed, numbers, scratch, tally):
    """`command` is a scan that lacks only its files."""
    groups = {}
    for number in numbers:
        mutant = mutants.mutant(seed, number)
        path = scratch / "in" / str(number) / mutant.name
        path.parent.mkdir(parents=True)
        path.write_bytes(mutant.content)
        groups.setdefault(mutant.ecosystem, []).append((number, mutant, path))
    for ecosystem, group in groups.items():
        reports = scan(command, [path for _, _, path in group], ecosystem)
        for (number, mutant, path), report in zip(group, reports, strict=True):
            tally.mutants += 1
            code = report.get("rejection", {}).get("code", "")
            if code.startswith("worker."):
                tally.disagreements.append(("glovebox", code, "", number, mutant.changes))
            if report["verdict"] == "accepted":
                tally.accepted += 1
                found = unpack(readers, mutant, path, report, scratch, tally)
                tally.disagreements += [(*fault, number, mutant.changes) for fault in found]
    shutil.rmtree(scratch / "in")
