"""Cards' front matter."""

import json

import pytest
import yaml
from support.command import finding_codes


def metadata(gb, text):
    return gb.result(gb.file("README.md", text))["metadata"]


def rejection_of(gb, text):
    return gb.rejection(gb.file("README.md", text))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff", "\n"])
def test_front_matter_keeps_its_order(gb, start, ending):
    text = start + "---\nz: 1\na: x---y\n--- \nbody: text\n---\n".replace("\n", ending)
    assert list(metadata(gb, text).items()) == [("z", 1), ("a", "x---y")]


@pytest.mark.parametrize("text", ["", "# Title\n---\na: 1\n---\n", "---\n---\n", "---\n# comment\n---"])
def test_no_front_matter_is_empty_metadata(gb, text):
    assert metadata(gb, text) == {}


def test_front_matter_that_never_ends_is_noted(gb):
    report = gb.scan(gb.file("README.md", "---\nlicense: mit\n"))
    assert (report["result"]["metadata"], finding_codes(report)) == ({}, ["note.card"])


def test_names_stay_text(gb):
    entry = "{config_name: 007, default: true, data_files: [{split: 1e3, path: 2}]}"
    text = f"---\nconfigs:\n- 1.10\n- {entry}\n---\n"
    config = {"config_name": "007", "default": True, "data_files": [{"split": "1e3", "path": "2"}]}
    assert metadata(gb, text) == {"configs": ["1.10", config]}


@pytest.mark.parametrize(
    "path",
    [
        "../canary",
        "a/../../canary",
        "/canary",
        "~/canary",
        "C:/canary",
        "a\\canary",
        "hf://canary",
        "file:/canary*",
        "file:../canary",
        "local:/canary",
        "http:/canary",
        ".//./hf:/canary",
        "./file:../canary",
        "subfile,,start,0,end,0,,:/canary",
        "a::b",
        "a\0",
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        "data_dir: {}",
        "data_files: {{split: {}}}",
        "data_files: [{}]",
        "data_files: [{{split: a, path: [{}]}}]",
        "<<: {{data_files: {}}}",
    ],
)
def test_paths_that_leave_the_upload_are_rejected(gb, form, path):
    rejection = rejection_of(gb, f"---\nconfigs:\n- config_name: a\n  {form.format(json.dumps(path))}\n---\n")
    assert (rejection["code"], rejection["target"]) == ("external_ref.data_files", path)
    assert rejection["where"]["object"].startswith("/configs/0/data_")


@pytest.mark.parametrize(
    "key", ["! <<", "! '<<'", '! "<<\\n"', "&m <<: {}\n*m ", "&m !!merge x: {}\n*m ", "&m ! '<<': {}\n*m "]
)
def test_every_spelling_of_a_merge_is_followed(gb, key):
    text = key + ": {configs: [{data_files: /canary}]}\n"
    assert "configs" in yaml.safe_load(text)
    assert rejection_of(gb, f"---\n{text}---\n")["code"] == "external_ref.data_files"


def test_an_alias_of_a_quoted_key_does_not_merge(gb):
    text = "a: &m '<<'\n*m : {b: 1}\n"
    assert metadata(gb, f"---\n{text}---\n") == yaml.safe_load(text)


@pytest.mark.parametrize("value", ["!!str {=: image}", "!!int {=: 1}", "!!null {=: a}", "!!bool {=: yes}"])
def test_a_mapping_cannot_stand_for_a_scalar(gb, value):
    assert not isinstance(yaml.safe_load(value), dict)
    assert rejection_of(gb, f"---\ndtype: {value}\n---\n")["code"] == "malformed.yaml"


@pytest.mark.parametrize(
    ("text", "theirs"),
    [
        ("{<<: {dtype: image}, !!null dtype: string}", {"dtype": "image", None: "string"}),
        ("!!binary features: 1", {b"}\xe6\xad\xba\xb7\xac": 1}),
        ("a: &k !!binary aW1n\n*k : 1", {"a": b"img", b"img": 1}),
        ("{<<: !,x: {dtype: image}}", {"dtype": "image"}),
        ("%TAG !e! tag:yaml.or\n--- {name: !e!g,2002:str img}", {"name": "img"}),
        ("delimiter: ! ~", {"delimiter": None}),
        ("&k ~: 1\ndelimiter: *k", {None: 1, "delimiter": None}),
    ],
)
def test_tags_and_anchors_that_pyyaml_reads_otherwise_are_malformed(gb, text, theirs):
    assert yaml.safe_load(text) == theirs
    assert rejection_of(gb, f"---\n{text}\n---\n")["code"] == "malformed.yaml"


@pytest.mark.parametrize("start", ["\ufeff", *(f"a: 1{ending}" for ending in "\n\r\x85\u2028\u2029")])
def test_a_byte_order_mark_cannot_hide_keys(gb, start):
    text = start + "\ufeff#: \"\nx: '\"\nconfigs: [{data_files: /canary}]\n#'\n"
    assert "configs" in yaml.safe_load(text)
    assert rejection_of(gb, f"---\n{text}---\n")["code"] == "malformed.card"


def test_tags_and_marks_in_ordinary_places_are_read(gb):
    text = "---\na: !!binary aW1n\nb: !!null ''\n!!str c: \ufeffid\n---\n"
    assert metadata(gb, text) == {"a": "aW1n", "b": None, "c": "\ufeffid"}


def test_lines_count_from_the_top_of_the_file(gb):
    rejection = rejection_of(gb, "\n---\na: 1\nb: !!python/module:os []\n---\n")
    assert (rejection["code"], rejection["where"]["line"]) == ("code_exec.yaml_tag", 4)


def test_a_template_is_text_unless_it_runs_code(gb):
    assert metadata(gb, "---\ntitle: '{{ 6 * 7 }}'\n---\n") == {"title": "{{ 6 * 7 }}"}
    assert rejection_of(gb, "---\ntitle: '{{ x.__class__ }}'\n---\n")["code"].startswith("code_exec.")


def test_a_template_without_quotes_is_rejected_for_the_worse_reason(gb):
    assert rejection_of(gb, "---\ntitle: {{ year }}\n---\n")["code"] == "malformed.card"
    assert rejection_of(gb, "---\ntitle: {{ x.__class__ }}\n---\n")["code"].startswith("code_exec.")


@pytest.mark.parametrize("name", ["README.md", "a.md"])
@pytest.mark.parametrize(
    ("language", "complete"),
    [("js", False), ("\u00a0JavaScript\r", False), (" " * 2000 + "js", False), ("json", True)],
    ids=["js", "spaced", "far", "json"],
)
def test_front_matter_that_site_builders_run(gb, name, language, complete):
    report = gb.scan(gb.file(name, f"---{language}\n{{}}\n---\n"))
    assert (report["verdict"], report["complete"]) == ("accepted", complete)


@pytest.mark.parametrize(
    ("config", "outcome"),
    [
        ("config_name: a, version: ../canary", "unsafe_path.upload_name"),
        ("config_name: a, version: [/../canary]", "unsafe_path.upload_name"),
        ("config_name: ..", "unsafe_path.upload_name"),
        ("config_name: a, version: !!binary Ly4uL3gv", False),
        ("config_name: en/fr, version: 1.0.0", True),
        ("name: a, version: ~1.2", True),
    ],
    ids=["version", "list", "name", "binary", "usual", "no config"],
)
def test_a_config_cannot_lead_out_of_its_folder_in_the_cache(gb, config, outcome):
    report = gb.report("scan", gb.file("README.md", f"---\nconfigs:\n- {{{config}}}\n---\n"))
    assert report.get("rejection", {}).get("code", report["complete"]) == outcome
