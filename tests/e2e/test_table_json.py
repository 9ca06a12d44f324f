"""JSON Lines, JSON arrays and plain text as tables."""

import gzip
import json
import random

import pytest
from support.tables import Table


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "null", "-2"], "int64", [1, None, -2]),
        (["3.0", "8"], "double", [3.0, 8.0]),
        (["1E2", "-0.0", "0.000123456789012345678"], "double", [100.0, -0.0, 0.000123456789012345678]),
        (["NaN", "-Infinity", "1"], "double", ["NaN", "-Infinity", 1.0]),
        (["12345678901234567891", "7"], "uint64", [12345678901234567891, 7]),
        (["1" + "0" * 30], "decimal128(38, 0)", ["1" + "0" * 30]),
        (["9007199254740993", "0.5"], "string", ["9007199254740993", "0.5"]),
        (['"2024-01-01"', '"12"', '""'], "string", ["2024-01-01", "12", ""]),
        (['"\\u00e9\\n\\ud83d\\ude00"'], "string", ["é\n😀"]),
        (["true", "false", "null"], "bool", [True, False, None]),
        (["[]", "[1]", "[2.5, null]"], "list<item: double>", [[], [1.0], [2.5, None]]),
        (
            ['{"a": 1}', '{"b": "x"}'],
            "struct<a: int64, b: string>",
            [{"a": 1, "b": None}, {"a": None, "b": "x"}],
        ),
        (["{}", "null"], "struct<>", [{}, None]),
        (
            ['"x"', "1.50", '{"a": [1, " \\" "]}', "true"],
            "string",
            ["x", "1.50", '{"a":[1," \\" "]}', "true"],
        ),
        (['[1, "a"]'], "list<item: string>", [["1", "a"]]),
    ],
)
def test_types_hold_every_value(gb, cells, kind, values):
    table = Table(gb, "a.jsonl", "".join(f'{{"n": 0, "v": {cell}}}\n' for cell in cells))
    assert table.types["v"] == kind
    assert repr(table.column("v")) == repr(values)


def random_row(rng):
    row = {
        "id": rng.randrange(-(10**18), 10**18),
        'a long key, with "quotes"': rng.random() * 10 ** rng.randrange(-9, 9),
        "quite_a_long_plain_key": rng.random() < 0.5,
        "text": "".join(rng.choices(["é", "😀", "\n", "\\", '"', "plain " * 12], k=rng.randrange(5))),
        "turns": [
            {"who": rng.choice(["a", None]), "ok": [rng.random() < 0.5]} for _ in range(rng.randrange(3))
        ],
    }
    keys = rng.sample(list(row), len(row)) if rng.random() < 0.2 else list(row)
    return {key: row[key] for key in keys if rng.random() < 0.9}


@pytest.mark.parametrize("layout", ["lines", "array", "indented", "field"])
def test_random_rows_survive_block_boundaries(gb, layout):
    rng = random.Random(layout)
    rows = [random_row(rng) for _ in range(6000)]
    rows[3000]["text"] = "long " * 100_000
    text = {
        "lines": lines(rows),
        "array": json.dumps(rows, separators=(",", ":"), ensure_ascii=False),
        "indented": json.dumps(rows, indent=2),
        "field": json.dumps({"other": rows, "data": rows, "last": 1}),
    }[layout]
    options = ["--field", "data"] if layout == "field" else []
    table = Table(gb, "a.json.gz", gzip.compress(text.encode(), 1), *options)
    assert table.rows == [dict.fromkeys(table.types) | row for row in rows]
    assert table.notes == set()


def test_a_number_cut_by_a_block_leaves_no_evidence(gb):
    table = Table(gb, "a.jsonl", '{"v":12345678901234568.0e-3}\n' * 70_000)
    assert (table.types, table.notes) == ({"v": "double"}, set())


def test_the_last_of_a_repeated_key_counts(gb):
    table = Table(gb, "a.jsonl", '{"a": null}\n{"a": [{"b": null}, {"b": true}], "a": [{"b": false}]}\n')
    assert (table.column("a"), table.line_of("duplicate_key")) == ([None, [{"b": False}]], 2)


def test_odd_keys_become_names(gb):
    table = Table(gb, "a.jsonl", '{"": 1, "a\\u0000": 2, "s": {"": 3, "\\u0000": 4}}\n' * 2)
    assert table.rows[1] == {"column_1": 1, "a\ufffd": 2, "s": {"": 3, "\ufffd": 4}}


def test_rows_that_are_not_objects_make_one_column(gb):
    assert Table(gb, "a.jsonl", "[1, 2]\n[3]\n").rows == [{"value": [1, 2]}, {"value": [3]}]
    assert Table(gb, "a.jsonl", '[{"a": 1}]\n[]\n').rows == [{"value": [{"a": 1}]}, {"value": []}]
    assert Table(gb, "a.jsonl", '{"a": 1}\nnull\n').rows == [{"a": 1}, {"a": None}]


def test_objects_with_ever_new_keys_become_maps(gb):
    table = Table(gb, "a.jsonl", lines({"m": {f"k{i}": i, "all": 0.5}} for i in range(3000)))
    assert (table.types["m"], table.notes) == ("map<string, double>", {"map_column"})
    assert table.rows[7]["m"] == [{"key": "k7", "value": 7.0}, {"key": "all", "value": 0.5}]


def test_wide_objects_with_steady_keys_stay_structs(gb):
    table = Table(gb, "a.jsonl", lines([{"m": {f"k{i}": i for i in range(600)}}] * 40))
    assert table.types["m"].startswith("struct<k0: int64")


def test_ever_new_columns_count_as_expansion(gb):
    path = gb.file("a.jsonl", lines({f"k{i % 1000}": i} for i in range(9000)))
    assert gb.rejection(path, "--limit", "max_expanded_bytes=4M")["code"] == "limit.expanded"


def test_what_arrow_cannot_nest_is_kept_as_text(gb):
    table = Table(gb, "a.jsonl", ('{"v":' + "[" * 100 + "]" * 100 + "}\n") * 2)
    value = table.rows[0]["v"]
    for _ in range(table.types["v"].count("list")):
        (value,) = value
    assert value == "[" * 39 + "]" * 39
    assert table.notes == {"mixed_types"}


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ('{"a": 1,}\n{}', "malformed.json"),
        ('{"a": 01}\n{}', "malformed.json"),
        ('{"a": "open}\n{}', "malformed.json"),
        ('{"a": "\\x"}\n{}', "malformed.json"),
        ('{"a": tru}\n{}', "malformed.json"),
        ('{"a" 1}\n{}', "malformed.json"),
        ('{"a": 1}junk\n{}', "malformed.json"),
        ('{"a": 1},\n{}', "malformed.json"),
        ("\0\0\0\n{}", "malformed.json"),
        ('{"a": [1, ', "malformed.truncated"),
        ('{"a": "cut', "malformed.truncated"),
        ("[" * 257 + "]" * 257, "limit.depth"),
    ],
)
def test_a_broken_row_is_named_by_its_line(gb, bad, code):
    rejection = gb.rejection(gb.file("a.jsonl", '{"a": 1}\r\n' * 20_000 + bad))
    assert (rejection["code"], rejection["where"]) == (code, {"line": 20_001})


def test_a_named_format_is_strict(gb):
    path = gb.file("a.jsonl", '{"a": 1}\n{"a": NaN}\n')
    assert gb.rejection(path, "--format", "jsonl")["code"] == "malformed.json"
    assert Table(gb, "a.jsonl", path.read_bytes()).line_of("non_finite") == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('\ufeff{"a": "é"}\r\n\r\n  \r{"a": "b"}', set()),
        ('{"a": "é"}\n{"a": "b"}\n'.encode("utf-16"), {"table_encoding"}),
        ('{"a": "é"}\n{"a": "b"}\n'.encode("cp1252"), {"table_encoding"}),
        ('{"a": "é"} {"a": "b"}', {"json_layout"}),
        ('{\n "a": "é"\n}\n{\n "a": "b"\n}\n', {"json_layout"}),
        ('[{"a": "é"}, {"a": "b"}]', {"json_layout"}),
    ],
)
def test_files_as_people_save_them(gb, content, expected):
    table = Table(gb, "a.jsonl", content)
    assert (table.column("a"), table.notes) == (["é", "b"], expected)


def test_rows_under_a_field(gb):
    columns = Table(gb, "a.json", '{"d": {"x": [1, 2], "y": ["a", null]}}', "--field", "d")
    assert columns.rows == [{"x": 1, "y": "a"}, {"x": 2, "y": None}]
    assert Table(gb, "a.json", '{"d": {"x": [1], "y": 2}}', "--field", "d").rows == [{"x": [1], "y": 2}]
    assert gb.rejection(gb.file("a.json", '{"d": []}'), "--field", "e")["code"] == "unsupported.selection"
    assert gb.rejection(gb.file("a.json", '{"d": [], "d": []}'), "--field", "d")["code"] == "malformed.json"


@pytest.mark.parametrize(
    ("name", "content", "form", "kind"),
    [
        ("a.json", '[{"a": 1}]', "json", "table"),
        ("a.json", '[{"a": 1}, 2]', "json", "document"),
        ("a.json", '{"a": 1}\n', "json", "document"),
        ("a.json", '{"a": 1}\n{"a": 2}\n', "jsonl", "table"),
        ("a.json", lines([{"a": "x" * 100_000}] * 2), "jsonl", "table"),
        ("data", '{"a": 1}\n{"a": 2}\n', "jsonl", "table"),
        ("a.jsonl", "", "jsonl", "table"),
    ],
    ids=range(7),
)
def test_detection(gb, name, content, form, kind):
    report = gb.scan(gb.file(name, content))
    assert (report["format"], report["result"]["kind"]) == (form, kind)


def test_a_reference_spec_does_not_pass_as_one_row(gb):
    spec = {"pad": "x" * 10_000, "version": 1, "templates": {"u": "canary"}, "refs": {}}
    assert gb.rejection(gb.file("a.jsonl", json.dumps(spec)))["code"] == "code_exec.reference_spec"


@pytest.mark.parametrize("key", ["path", r"p\u0061th"], ids=["plain", "escaped"])
def test_cells_are_checked_when_a_table_is_read_as_a_document(gb, key):
    text = '[{"v": {"bytes": null, "%s": "%s"}}]'
    outside = gb.file("a.json", text % (key, "../canary.png"))
    assert gb.rejection(outside)["code"] == "external_ref.cell_path"
    assert gb.rejection(outside, "--format", "json")["code"] == "external_ref.cell_path"
    assert gb.refusal("read", outside, "--to", "json")["code"] == "external_ref.cell_path"
    inside = text % (key, "a.png")
    assert gb.values(gb.file("b.json", inside), "json") == [json.loads(inside)]


def test_text_has_a_row_for_each_line(gb):
    table = Table(gb, "a.txt", "one\r\n\r\n 2 \rthré\n" * 20_000 + "last")
    assert table.column("text") == ["one", "", " 2 ", "thré"] * 20_000 + ["last"]


@pytest.mark.parametrize("count", [40, 63, 100, 200])
def test_a_struct_whose_rows_each_have_another_key(gb, count):
    text = "".join(f'{{"a": {{"{key}": {key}}}}}\n' for key in range(count))
    result = gb.result(gb.file("a.jsonl", text))
    assert (result["rows"], result["preview"][1]["a"]["1"]) == (count, 1)
