"""The README's first command, as written."""

import re
import subprocess

from support.command import ROOT, json_lines


def test_the_first_command_scans_the_samples_and_keeps_stdout_for_reports():
    command = re.search(r"```sh\n(.*)", (ROOT / "README.md").read_text())[1]
    done = subprocess.run(["bash", "-c", command], cwd=ROOT, capture_output=True, check=True)
    samples = [path for path in (ROOT / "corpus/ordinary").rglob("*") if path.is_file()]
    assert [report["verdict"] for report in json_lines(done.stdout)] == ["accepted"] * len(samples)
