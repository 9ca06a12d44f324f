"""JSON and YAML: values, faults and their places, budgets, and the ways out."""

import gzip
import json
import random

import pytest
import yaml
from support.command import finding_codes
from support.uploads import write, zipped


def random_value(rng, depth=0):
    kind = rng.randrange(8 if depth < 4 else 6)
    if kind == 6:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(5))]
    if kind == 7:
        return {random_text(rng): random_value(rng, depth + 1) for _ in range(rng.randrange(6))}
    integer = rng.choice([-1, 1]) * rng.getrandbits(rng.choice([3, 53, 63, 64, 65, 200]))
    number = rng.uniform(-1, 1) * 10.0 ** rng.randrange(-320, 308)
    return [None, rng.random() < 0.5, integer, number, round(rng.uniform(0, 99), 2), random_text(rng)][kind]


def random_text(rng):
    return "".join(rng.choices('abcdefgh "\\/\n\t:#é€\U0001f30a', k=rng.randrange(24)))


def read_yaml(gb, text):
    return gb.values(gb.file("a.yaml", text), "json")


@pytest.mark.parametrize("ascii_only", [True, False])
def test_json_values_come_back_exactly(gb, ascii_only):
    rng = random.Random(1)
    value = {"values": [random_value(rng) for _ in range(2000)]}
    path = gb.file("a.json", json.dumps(value, ensure_ascii=ascii_only, indent=1))
    assert repr(gb.values(path, "json")) == repr([value])
    assert gb.result(path) == {"kind": "document", "documents": 1}


@pytest.mark.parametrize("size", [3, 48, 49, 5000])
def test_a_repeated_json_key_keeps_its_first_place_and_last_value(gb, size):
    text = "{" + ",".join(f'"key number {i % (size - 1)} of many": {i}' for i in range(size)) + "}"
    path = gb.file("a.json", text)
    assert repr(gb.values(path, "json")) == repr([json.loads(text)])
    assert gb.scan(path)["findings"][0]["where"]["object"] == "key number 0 of many"


@pytest.mark.parametrize(
    ("text", "code", "line", "column"),
    [
        (b'{\n "\xc3\xa9": [1,]}', "malformed.json", 2, 10),
        (b'{"a": 01}', "malformed.json", 1, 7),
        (b'{"a": 1.}', "malformed.json", 1, 7),
        (b'{"a": NaN}', "malformed.json", 1, 7),
        (b'{"a": "x\ny"}', "malformed.json", 1, 9),
        (b'{"a": "\\x"}', "malformed.json", 1, 8),
        (b"{} {}", "malformed.json", 1, 4),
        (b"{}\0", "malformed.json", 1, 3),
        (b'{"a": "caf\xe9"}', "malformed.encoding", 1, 11),
        (b'{"a": "open', "malformed.truncated", 1, 7),
        (b'{"a": [', "malformed.truncated", 1, 8),
        (b"", "malformed.truncated", 1, 1),
    ],
)
def test_strict_json_says_where_it_breaks(gb, text, code, line, column):
    rejection = gb.rejection(gb.file("a.json", text), "--format", "json")
    assert (rejection["code"], rejection["where"]["line"], rejection["where"]["column"]) == (
        code,
        line,
        column,
    )


@pytest.mark.parametrize(
    ("text", "cause"), [('{"a": 1, }', "comma"), ("[1,]", "comma"), ("[1 // one\n]", "comments")]
)
def test_the_usual_slips_in_json_are_named(gb, text, cause):
    assert cause in gb.rejection(gb.file("a.json", text))["detail"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_documents_are_read_in_every_form_of_unicode(gb, name, encoding):
    assert gb.values(gb.file(name, '{"é": "\U0001f30a"}'.encode(encoding)), "json") == [{"é": "\U0001f30a"}]


def test_detected_json_may_have_what_python_writes(gb):
    path = gb.file("state.json.gz", gzip.compress(b'{"loss": NaN, "best": -Infinity}'))
    assert gb.values(path, "json") == [{"loss": "NaN", "best": "-Infinity"}]
    assert finding_codes(gb.scan(path)) == ["note.non_finite"]


def test_an_array_of_objects_is_a_table_unless_json_is_asked_for(gb):
    path = gb.file("a.json", '[{"a": 1}, {"b": 2}]')
    assert gb.result(path)["kind"] == "table"
    assert gb.values(path, "json") == [[{"a": 1}, {"b": 2}]]


def test_a_document_is_not_read_as_an_array(gb):
    assert gb.refusal("read", gb.file("a.yaml", "a: 1"), "--to", "npy")["code"] == "unsupported.request"


def test_scanning_json_takes_less_memory_than_its_values_would(gb):
    path = gb.file("a.json", '{"points": [' + "0," * 8_000_000 + "0]}")
    assert gb.result(path, "--limit", "max_memory_bytes=32M")["documents"] == 1


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize("depth", [5, 4096])
def test_depth_is_limited_at_its_edge(gb, name, depth):
    limit = ("--limit", f"max_depth={depth}")
    text = "[" * depth + "]" * depth
    assert gb.data("read", gb.file(name, text), "--to", "json", *limit) == text.encode() + b"\n"
    assert gb.rejection(gb.file(name, f"[{text}]"), *limit)["code"] == "limit.depth"


RANGE = ["s3://canary/a.nc", 0, 8]
GENERATOR = [{"key": "k{{i}}", "url": "canary", "dimensions": {"i": [0]}}]


@pytest.mark.parametrize("name", ["refs.json", "refs"])
@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ({"version": 1, "refs": {"a/0": ["canary.nc"]}}, "external_ref.reference_spec"),
        ({"a": ["file:///canary.txt"]}, "external_ref.reference_spec"),
        ({"a": ["file:///canary.txt", 0, True]}, "external_ref.reference_spec"),
        ({"a": ["../canary.txt", 0, 3]}, "external_ref.reference_spec"),
        ({".zgroup": "{}", "a/0": RANGE}, "external_ref.reference_spec"),
        ({"version": 1, "templates": {"u": "canary"}, "refs": {"a": "text"}}, "code_exec.reference_spec"),
        ({"version": 1.0, "gen": GENERATOR}, "code_exec.reference_spec"),
    ],
)
def test_reference_specs_are_rejected_under_any_name(gb, name, spec, code):
    assert gb.rejection(gb.file(name, json.dumps(spec)))["code"] == code


@pytest.mark.parametrize(
    "document",
    [
        {"$ref": "https://example.org/schema.json", "@context": ["https://example.org/terms"]},
        {"version": 1, "refs": ["main", "dev"], "templates": {"greeting": "hi"}},
        {"version": 1, "refs": {".zgroup": "{}", "a/0": "base64:AAAA"}},
    ],
)
def test_what_only_resembles_a_reference_is_data(gb, document):
    assert gb.values(gb.file("a.json", json.dumps(document)), "json") == [document]


@pytest.mark.parametrize(
    "reference",
    [
        ["../canary.txt", False, 3],
        ["../canary.txt", 0, True],
        ["~me/canary.txt", 0, 3],
        ["file:../canary.txt"],
        ["../canary.txt", 0.0, 1e9],
        ["../canary.txt", 0, 1 << 63],
        ["../canary.txt", 0, 1 << 70],
    ],
    ids=["false", "true", "home", "scheme", "float", "unsigned", "huge"],
)
def test_a_reference_in_an_odd_spelling(gb, reference):
    spec = gb.file("a.json", json.dumps({"a": reference}))
    assert gb.rejection(spec)["code"] == "external_ref.reference_spec"


OUTSIDE = '"a": ["../canary.txt", 0, 3]}'


@pytest.mark.parametrize("name", ["a.yaml", "a.csv", "a.tsv", "a.jinja"])
@pytest.mark.parametrize(
    "text",
    [
        "{" + OUTSIDE,
        "{" + " " * 5000 + OUTSIDE,
        " " * 70_000 + "{" + OUTSIDE,
        json.dumps({"pad": "x" * 5000, "version": 1, "refs": {"a": ["../canary.txt"]}}),
    ],
    ids=["plain", "gap", "indent", "late"],
)
def test_a_reference_spec_named_as_another_format(gb, name, text):
    assert gb.rejection(gb.file(name, text))["code"] == "external_ref.reference_spec"
    assert gb.rejection(gb.file("a.zip", zipped({name: text})))["code"] == "external_ref.reference_spec"


@pytest.mark.parametrize("value", [b'"\xed\xa0\x80"', b"[" * 900 + b"]" * 900], ids=["surrogate", "deep"])
def test_a_reference_spec_that_only_python_loads(gb, value):
    assert not gb.scan(gb.file("a.tsv", b'{"b": ' + value + b", " + OUTSIDE.encode()))["complete"]


@pytest.mark.parametrize("name", ["a.yaml", "a.tsv", "a.jinja"])
@pytest.mark.parametrize(
    "value",
    ["00", "1.", "-", '"\t"', '"}\n{"', '{"c": 1,}'],
    ids=["zeros", "dot", "minus", "tab", "lines", "comma"],
)
def test_a_reference_spec_that_only_ujson_loads(gb, name, value):
    assert not gb.scan(gb.file(name, '{"b": ' + value + ", " + OUTSIDE))["complete"]
    assert gb.scan(gb.file(name, '{"b": ' + value + "}"))["complete"]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.yaml", "a"])
@pytest.mark.parametrize("twin", ["\\ud801", "\\ufffd"], ids=["half", "replacement"])
def test_a_reference_under_a_key_that_only_we_see_repeated(gb, name, twin):
    spec = '{"\\ud800": ["../canary.txt", 0, 3], "' + twin + '": "x"}'
    assert not gb.scan(gb.file(name, spec))["complete"]
    assert not gb.scan(gb.file(name, '{"version": 1, "refs": ' + spec + "}"))["complete"]
    assert gb.scan(gb.file(name, '{"\\ud800": 1, "' + twin + '": 2}'))["complete"]


@pytest.mark.parametrize(
    ("name", "encoding"), [("train.txt", "utf-8"), ("README.md", "utf-16-le")], ids=["split", "card"]
)
def test_a_reference_spec_as_a_part_of_an_upload(gb, name, encoding):
    report = gb.report("dataset", write(gb, {"train.txt": "a", name: ("{" + OUTSIDE).encode(encoding)}))
    assert report["rejection"]["code"] == "external_ref.reference_spec"


@pytest.mark.parametrize("name", ["a.json", "a.json.gz"])
def test_a_reference_beside_the_field_of_a_split(gb, name):
    card = f"---\nconfigs:\n- config_name: default\n  data_files: {name}\n  field: data\n---\n"

    def report(rest):
        text = ('{"data": [{"n": 1}], ' + rest).encode()
        content = gzip.compress(text) if name.endswith(".gz") else text
        return gb.report("dataset", write(gb, {"README.md": card, name: content}))

    sound = report('"version": 1, "templates": {"ask": "Why?"}}')
    assert (sound["verdict"], sound["complete"]) == ("accepted", True)
    assert report(OUTSIDE)["rejection"]["code"] == "external_ref.reference_spec"


@pytest.mark.parametrize(
    "item", ['"a,b", ', '"\\u00e9,", ', "true, ", "-1.5e3,\n"], ids=["text", "escape", "word", "number"]
)
def test_a_reference_that_lies_beyond_the_sample(gb, item):
    text = '{"pad": [' + item * 20_000 + "0], " + OUTSIDE
    assert gb.rejection(gb.file("a.jinja", text))["code"] == "external_ref.reference_spec"


def test_a_table_that_only_starts_as_json_is_not_held_whole(gb):
    table = gb.file("a.tsv.gz", gzip.compress(b'{"a": 1}\tcat\n' * 4_000_000, 1))
    report = gb.scan(table, "--limit", "max_memory_bytes=32M")
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_long_lines_of_json_named_as_a_table_are_not_copied(gb):
    table = gb.file("a.tsv", (json.dumps({"a": "x" * 70_000}) + "\n") * 600)
    report = gb.scan(table, "--limit", "max_memory_bytes=32M")
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_other_json_keeps_the_format_of_its_name(gb):
    report = gb.scan(gb.file("a.yaml", '{"version": 1, "include": ["../src"]}'))
    assert (report["format"], report["complete"], report["findings"]) == ("yaml", True, [])


def test_consolidated_metadata_is_a_key_of_zarr(gb):
    spec = gb.file("a.json", json.dumps({".zmetadata": "{}", "a/0": ["../canary.txt"]}))
    assert gb.rejection(spec)["code"] == "external_ref.reference_spec"


def test_templates_that_no_reference_uses(gb):
    def settings(template):
        return gb.file("a.json", json.dumps({"version": 1, "templates": {"u": template}}))

    assert gb.rejection(settings("{{ ''.__class__ }}"))["code"].startswith("code_exec.")
    assert gb.scan(settings("Hello {{ name }}"))["findings"] == []


def test_settings_with_a_lone_path_or_permission_are_data(gb):
    assert gb.scan(gb.file("a.json", '{"include": ["../src"], "may": ["file:read"]}'))["findings"] == []


def test_a_reference_spec_in_parquet_is_known_by_its_index(gb):
    spec = zipped({"a.parq/.zmetadata": '{"metadata": {}, "record_size": 1}'})
    assert gb.rejection(gb.file("a.zip", spec))["code"] == "external_ref.reference_spec"
    store = zipped({"a.zarr/.zmetadata": '{"metadata": {}, "zarr_consolidated_format": 1}'})
    assert gb.scan(gb.file("b.zip", store))["findings"] == []


def test_yaml_values_come_back_as_pyyaml_wrote_them(gb):
    rng = random.Random(2)
    values = [[random_value(rng) for _ in range(200)] for _ in range(3)]
    assert repr(read_yaml(gb, yaml.safe_dump_all(values, sort_keys=False, allow_unicode=True))) == repr(
        values
    )


def test_yaml_scalars_follow_the_core_schema(gb):
    scalars = {
        **{
            text: text
            for text in ["no", "on", "1_000", "12:30", "2031-04-05", "0x", "1e", "+", ".", "0o8", "-.nan"]
        },
        **{
            "~": None,
            "NULL": None,
            "True": True,
            "017": "017",
            "0o17": 15,
            "+3": 3,
            "0x" + "fF" * 10: 2**80 - 1,
        },
        **{"1e3": 1000.0, "1.": 1.0, "-.5": -0.5, "-.INF": "-Infinity", ".NaN": "NaN"},
        **{"'1'": "1", "! 1": "1", "!!str 1": "1", "!!int '1'": 1, "!!float 1": 1.0},
    }
    assert repr(read_yaml(gb, "".join(f"- {text}\n" for text in scalars))) == repr([list(scalars.values())])


def test_yaml_keys_are_text_as_written(gb):
    text = "0x10: a\ntrue: &n 5\n*n : c\n[x, {y: 1}]: d\n"
    assert read_yaml(gb, text) == [{"0x10": "a", "true": 5, "5": "c", "[x, {y: 1}]": "d"}]


def test_yaml_merges_as_pyyaml_does(gb):
    text = (
        "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2, <<: *a}\nc: {z: 3, <<: [*b, {x: 4, w: 4}]}\nd: {'<<': *a}\n"
    )
    assert repr(read_yaml(gb, text)) == repr([yaml.safe_load(text)])
    assert gb.scan(gb.file("a.yaml", text))["findings"] == []


@pytest.mark.parametrize(("text", "count"), [("", 0), ("# nothing\n", 0), ("---\n", 1), ("a\n---\nb\n", 2)])
def test_yaml_documents_are_counted(gb, text, count):
    assert gb.result(gb.file("a.yaml", text))["documents"] == count
    assert len(read_yaml(gb, text)) == count


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a: !!python/name:builtins.len ''", "code_exec.yaml_tag"),
        ("a: !<tag:yaml.org,2002:pyth%6Fn/module:os> []", "code_exec.yaml_tag"),
        ("%TAG !e! tag:yaml.org,2002:python/\n--- !e!module:os []", "code_exec.yaml_tag"),
        ("!ruby/object:Set {}: key", "code_exec.yaml_tag"),
        ("a: !!org.example.Thing []", "code_exec.yaml_tag"),
        ("a: !function utils.score", "code_exec.yaml_tag"),
        ("a: !new:collections.Counter {}", "code_exec.yaml_tag"),
        ("a: !include canary.txt", "external_ref.yaml_include"),
        ("a: &a [*a]", "limit.aliases"),
        ("a: *missing", "malformed.yaml"),
        ("&a 1\n--- *a", "malformed.yaml"),
        ("'a'\n%YAML 1.2\n--- b", "malformed.yaml"),
        ("a: !!int one", "malformed.yaml"),
        ("a: \x01", "malformed.yaml"),
        (b"a: caf\xe9 noir\n", "malformed.encoding"),
    ],
)
def test_yaml_is_rejected(gb, text, code):
    assert gb.rejection(gb.file("a.yaml", text))["code"] == code


def test_one_yaml_finding_does_not_hide_the_next(gb):
    report = gb.scan(gb.file("a.yaml", "a: !function f\nb: !Ref x\nc: !include canary.txt\n"))
    found = {
        (finding["code"], finding["where"]["line"]) for finding in [report["rejection"], *report["findings"]]
    }
    assert found == {("code_exec.yaml_tag", 1), ("note.yaml_tag", 2), ("external_ref.yaml_include", 3)}


def test_an_alias_counts_towards_depth(gb):
    path = gb.file("a.yaml", "a: &a [[1]]\nb: &b [*a]\nc: [*b]\n")
    assert gb.result(path, "--limit", "max_depth=5")["documents"] == 1
    assert gb.rejection(path, "--limit", "max_depth=4")["code"] == "limit.depth"


def test_templates_in_yaml_are_text_unless_they_run_code(gb):
    assert read_yaml(gb, "prompt: 'Say {{ doc.text }}'") == [{"prompt": "Say {{ doc.text }}"}]
    rejection = gb.rejection(gb.file("a.yaml", "task:\n- prompt: '{{ doc.__class__ }}'"))
    assert rejection["code"].startswith("code_exec.")
    assert rejection["where"]["object"] == "/task/0/prompt"


def test_a_template_without_quotes_is_checked_too(gb):
    assert finding_codes(gb.scan(gb.file("a.yaml", "size: {{ count }}\n"))) == ["note.yaml_key"]
    assert gb.rejection(gb.file("a.yaml", "size: {{ count.__class__ }}\n"))["code"].startswith("code_exec.")


@pytest.mark.parametrize(
    "text", ["!map:Canary {a: 1}", "!seq:Canary [1]", "!str:Canary a", "!x%0A%21ruby/object:Canary {a: 1}"]
)
def test_other_tags_by_which_psych_makes_an_object(gb, text):
    assert gb.rejection(gb.file("a.yaml", text.encode()))["code"] == "code_exec.yaml_tag"


@pytest.mark.parametrize(
    ("text", "is_complete"),
    [
        ("[[!x,' a], !!python/name:canary.x , [ b']]", False),
        ("\ufeff\ufeff#a: !!python/name:canary.x\n", False),
        ("a: 1\n\ufeff#b: !!python/name:canary.x\n", False),
        ("\ufeffa: [!Ref b, !Ref 'c', !!str , d]\n", True),
    ],
)
def test_text_in_which_pyyaml_may_find_a_tag(gb, text, is_complete):
    report = gb.scan(gb.file("a.yaml", text.encode()))
    assert report["complete"] == is_complete
    assert ("note.second_reading" in finding_codes(report)) != is_complete
