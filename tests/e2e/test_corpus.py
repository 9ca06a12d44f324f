"""Replays corpus/, and holds its reports to the published schema."""

import json
import subprocess

import jsonschema
import pytest
from support.command import PROGRAM, ROOT, code_of, finding_codes, json_lines

CORPUS = ROOT / "corpus"
FAMILIES = sorted((CORPUS / "expected").glob("*.json"))


def scan_all(gb, paths):
    return json_lines(gb.run("scan", *paths, cwd=CORPUS).stdout)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda path: path.stem)
def test_each_sample_gets_its_verdict(gb, family):
    expected = json.loads(family.read_text())
    reports = scan_all(gb, expected)
    assert [report["name"] for report in reports] == list(expected)
    for report, want in zip(reports, expected.values(), strict=True):
        assert (report["format"], code_of(report)) == (want["format"], want["code"]), report["name"]
        assert set(want["findings"]) <= set(finding_codes(report)), report["name"]


def test_every_sample_has_an_expected_verdict():
    expected = {path for family in FAMILIES for path in json.loads(family.read_text())}
    files = [
        path for folder in ("ordinary", "hostile") for path in (CORPUS / folder).rglob("*") if path.is_file()
    ]
    assert {str(path.relative_to(CORPUS)) for path in files} == expected


def test_reports_fit_the_published_schema(gb):
    schema = json.loads(subprocess.run([PROGRAM, "schema"], capture_output=True, check=True).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    reports = scan_all(gb, ["ordinary", "hostile", "missing"])
    reports.append(gb.report("dataset", CORPUS / "ordinary/upload"))
    for report in reports:
        validator.validate(report)
    assert not validator.is_valid({**reports[0], "result": {"kind": "table"}})


def test_the_same_bytes_give_the_same_report(gb):
    first, second = (
        [{**report, "usage": None} for report in scan_all(gb, ["ordinary", "hostile"])] for _ in "12"
    )
    assert first == second
