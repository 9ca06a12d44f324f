"""Runs an engine on one target. Both go on past a crash, and leave it in the target's findings."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from fuzz.campaign.target import Target, files_in, fuzzer, keep

SECONDS_FOR_ONE_INPUT = 10
LIMITS = [f"-timeout={SECONDS_FOR_ONE_INPUT}", "-rss_limit_mb=2500"]


def logged(target: Target, step: str, argv: Sequence[str | Path], **environment: str) -> str:
    log = target.folder("logs") / f"{step}.log"
    with log.open("w") as output:
        subprocess.run(
            argv,
            env=target.environment | environment,
            cwd=target.folder("scratch", fresh=True),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=False,
        )
    return log.read_text(errors="replace")


def runs_in(log: str, pattern: str, target: Target) -> int:
    counts = re.findall(pattern, log, re.MULTILINE)
    if not counts:
        raise SystemExit(f"{log[-2000:]}\nfuzz: the engine did not run {target.name}")
    return int(counts[-1])


def run_libfuzzer(target: Target, seconds: int, max_size: int) -> int:
    """Gives the number of inputs that were tried."""
    argv: list[str | Path] = [fuzzer("libfuzzer"), target.folder("corpus"), *LIMITS]
    argv += ["-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1"]
    argv += [f"-max_total_time={seconds}", f"-max_len={max_size}"]
    argv += [f"-artifact_prefix={target.folder('findings')}/"]
    if target.dictionary:
        argv.append(f"-dict={target.dictionary}")
    return runs_in(logged(target, "libfuzzer", argv), r"^#(\d+): cov", target)


def run_afl(target: Target, seconds: int, max_size: int) -> int:
    output = target.folder("afl", fresh=True)
    argv: list[str | Path] = ["afl-fuzz", "-i", target.folder("corpus"), "-o", output, "-V", str(seconds)]
    argv += ["-t", str(SECONDS_FOR_ONE_INPUT * 1000), "-G", str(max_size)]
    if target.dictionary:
        argv += ["-x", target.dictionary]
    # With these it asks for no change to the host's settings.
    switches = ["AFL_NO_UI", "AFL_NO_AFFINITY", "AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"]
    log = logged(target, "afl", [*argv, "--", fuzzer("afl")], **dict.fromkeys(switches, "1"))
    for theirs, ours in {"queue": "corpus", "crashes": "findings", "hangs": "findings"}.items():
        for path in output.glob(f"default/{theirs}/id:*"):
            keep(path.read_bytes(), target.folder(ours))
    log += "".join(path.read_text() for path in output.glob("default/fuzzer_stats"))
    shutil.rmtree(output)
    return runs_in(log, r"^execs_done *: (\d+)", target)


def minimise(target: Target) -> None:
    """Keeps only the inputs that add coverage. One that crashes moves to the findings."""
    corpus, smaller = target.folder("corpus"), target.folder("smaller", fresh=True)
    findings = f"-artifact_prefix={target.folder('findings')}/"
    logged(target, "merge", [fuzzer("libfuzzer"), "-merge=1", *LIMITS, findings, smaller, corpus])
    if files_in(smaller):
        shutil.rmtree(corpus)
        smaller.rename(corpus)


ENGINES = {"libfuzzer": run_libfuzzer, "afl": run_afl}
