"""The builds of the harnesses, and the folders that a campaign keeps for each target."""

import atexit
import functools
import hashlib
import json
import os
import random
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/fuzzing"
# The harnesses extract here, which is several times as fast in memory.
SCRATCH = tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)
DECODERS = {"values", "batches", "extraction"}
PACKAGE_CONTAINERS = {"tar", "zip", "ar", "rpm"}
SEED_FORMATS = {
    "package": PACKAGE_CONTAINERS,
    "jsonl": {"jsonl", "json"},
    "planner": {"card"},
    "shard": {"tar", "zip", "csv", "jsonl", "json"},
}


@functools.cache
def fuzzer(variant: str) -> Path:
    """Builds the program for libfuzzer, afl or coverage."""
    if subprocess.run([ROOT / "tools/fuzz.sh", f"--build={variant}"], check=False).returncode != 0:
        raise SystemExit(2)
    suffix = "-instrumented" if os.environ.get("GLOVEBOX_FUZZ_LIBRARIES") else ""
    # The engines start it again and again, so they get a link that a later build leaves alone.
    folder = tempfile.mkdtemp(prefix="running-", dir=WORK)
    atexit.register(shutil.rmtree, folder)
    program = Path(folder, "fuzz/fuzzer")
    program.parent.mkdir()
    program.hardlink_to(WORK / (variant + suffix) / "fuzz/fuzzer")
    return program


def target_names() -> list[str]:
    no_target = Target("").environment
    listing = subprocess.run(
        [fuzzer("libfuzzer")], env=no_target, capture_output=True, text=True, check=False
    )
    return listing.stdout.split()


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def keep(content: bytes, folder: Path) -> None:
    (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


def samples_of(formats: set[str]) -> list[Path]:
    corpus = ROOT / "corpus"
    verdicts = [json.loads(path.read_text()) for path in files_in(corpus / "expected")]
    return [corpus / path for family in verdicts for path in family if family[path]["format"] in formats]


@dataclass(frozen=True)
class Target:
    name: str

    def folder(self, purpose: str, fresh: bool = False) -> Path:
        path = WORK / "targets" / self.name / purpose
        if fresh:
            shutil.rmtree(path, ignore_errors=True)
        path.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {
            "GLOVEBOX_FUZZ_TARGET": self.name,
            "TMPDIR": SCRATCH.name,
            "UBSAN_OPTIONS": "print_stacktrace=1",
        }

    @property
    def dictionary(self) -> Path | None:
        path = ROOT / "fuzz/dictionaries" / f"{self.name}.dict"
        return path if path.exists() else None

    def seeds(self) -> list[bytes]:
        """The samples of its format, or all of them if it has no single one. A decoder's input is dice."""
        saved = [path.read_bytes() for path in files_in(ROOT / "fuzz/saved" / self.name)]
        if self.name in DECODERS:
            return saved + [random.Random(size).randbytes(size) for size in range(1, 256)]
        if self.name == "policy":
            return saved + [path.read_bytes() for path in files_in(ROOT / "deploy/policies")]
        formats = SEED_FORMATS.get(self.name, {self.name})
        every_sample = files_in(ROOT / "corpus/ordinary") + files_in(ROOT / "corpus/hostile")
        return saved + [path.read_bytes() for path in samples_of(formats) or every_sample]

    def sow(self) -> Path:
        corpus = self.folder("corpus")
        for seed in self.seeds():
            keep(seed, corpus)
        return corpus
