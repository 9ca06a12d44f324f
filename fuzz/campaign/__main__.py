"""Fuzzes targets in turn, keeps a minimised corpus of each in build/fuzzing/targets/, and reports the
findings and the coverage. The exit status is 1 if a finding lies in our own code."""

import argparse
import sys

from fuzz.campaign.coverage import coverage_table
from fuzz.campaign.engines import ENGINES, minimise
from fuzz.campaign.target import Target, files_in, target_names
from fuzz.campaign.triage import describe, triage


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="TARGET", help="a target, all, or list to name them")
    parser.add_argument("--engine", choices=ENGINES, default="libfuzzer")
    parser.add_argument(
        "--seconds", type=int, default=60, metavar="N", help="for each target (60); 0 only reports again"
    )
    parser.add_argument("--max-size", type=int, default=16384, metavar="N", help="bytes in an input (16384)")
    parser.add_argument("--no-coverage", action="store_true", help="save the build that coverage needs")
    options = parser.parse_args()
    names = target_names()
    if options.targets == ["list"]:
        print(*names)
        parser.exit()
    if options.targets == ["all"]:
        options.targets = names
    if unknown := set(options.targets) - set(names):
        parser.error(f"there is no target {min(unknown)}; there are: {' '.join(names)}")
    return options


def campaign(target: Target, options: argparse.Namespace) -> bool:
    """Whether our own code held."""
    corpus = target.sow()
    runs = 0
    if options.seconds > 0:
        print(f"fuzz: {target.name} for {options.seconds} s", file=sys.stderr)
        runs = ENGINES[options.engine](target, options.seconds, options.max_size)
        minimise(target)
    findings = triage(target)
    print(f"{target.name}: {runs} runs, {len(files_in(corpus))} inputs kept, {len(findings)} findings")
    for finding in findings:
        print(describe(target, finding))
    sys.stdout.flush()
    return not any(finding.ours for finding in findings)


def main() -> int:
    options = read_options()
    targets = [Target(name) for name in options.targets]
    held = [campaign(target, options) for target in targets]
    if not options.no_coverage:
        print("\n" + coverage_table(targets))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
