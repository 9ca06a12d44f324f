"""Arrow IPC through the command, on files from corpus/arrow_maker.py."""

import gzip
import struct
from dataclasses import replace

import arrow_maker as arrow
import pytest
from arrow_maker import Array, Writer, array, indexed, integers, nested, number, pack, strings
from samples._arrow import COLOURS, NUMBERS, WORDS, nested_dictionary, with_buffer
from support.command import ROOT, code_of, finding_codes

ORDINARY = ROOT / "corpus/ordinary"
PLAIN = Writer()
PICKLED = arrow.extension(NUMBERS, "arrow.py_extension_type")


def columns(gb, path, *args):
    rows = gb.values(path, "jsonl", *args)
    return {name: [row[name] for row in rows] for name in rows[0]}


def read(gb, content, *args):
    return columns(gb, gb.file("t.arrows", content), *args)


def rejection(gb, content, *args):
    return gb.rejection(gb.file("t.arrows", content), *args)


@pytest.mark.parametrize("name", ["flat-types.arrows", "big-endian-flat.arrows"])
def test_flat_types(gb, name):
    span = {"months": 1, "days": 2, "nanoseconds": 3}
    assert columns(gb, ORDINARY / name) == {
        "nothing": [None] * 3,
        "flag": [True, None, False],
        "int16": [-2, None, 300],
        "uint64": [2**64 - 1, 0, None],
        "half": [1.5, None, -2.0],
        "double": [0.1, None, 3.0],
        **{f"decimal{bits}": ["-1.25", None, "9.99"] for bits in (32, 128, 256)},
        "date": ["2022-01-08", None, "1969-12-31"],
        "time": ["00:00:00.000001", None, "00:16:40"],
        "at": ["1970-01-02T00:00:00Z", None, "1970-01-01T00:00:00Z"],
        "took": [1500, None, -1],
        "span": [span, None, span],
        "code": [{"base64": "YWI="}, None, {"base64": "ZWY="}],
        "text": ["tea", None, "café"],
        "large_text": ["", "x", None],
        "view": ["short", None, "longer than twelve bytes"],
    }


@pytest.mark.parametrize("name", ["nested-types.arrows", "big-endian-nested.arrow"])
def test_nested_types(gb, name):
    assert columns(gb, ORDINARY / name) == {
        "list": [[1, None], None, []],
        "large_list": [[], [5], None],
        "list_view": [[3, 4], None, [2, 3, 4]],
        "pairs": [[1, 2], None, [None, 6]],
        "struct": [{"s": "a"}, None, {"s": None}],
        "map": [[{"key": "k", "value": 1}, {"key": "l", "value": None}], None, []],
        "sparse": ["a", 4, None],
        "dense": ["a", 6, "b"],
        "runs": ["x", "x", None],
    }


@pytest.mark.parametrize(
    "name",
    [
        "drinks.arrow",
        "legacy-framing.arrows",
        "arrow-0.17.feather",
        "body-lz4.arrows",
        "body-zstd.arrows",
        "body-stored.arrows",
    ],
)
def test_framings_are_found_by_content(gb, name):
    path = gb.file("upload", (ORDINARY / name).read_bytes())
    assert columns(gb, path) == {
        "n": [7, None, 8],
        "word": ["tea", None, "café"],
        "colour": ["green", None, "red"],
    }


def test_a_stream_needs_no_end_marker_and_may_be_padded(gb):
    for content in (PLAIN.write(NUMBERS)[:-8], PLAIN.write(NUMBERS) + bytes(100)):
        report = gb.scan(gb.file("t.arrows", content))
        assert (report["result"]["rows"], report["complete"], report["findings"]) == (3, True, [])


def test_a_second_stream_is_not_passed_over_in_silence(gb):
    report = gb.scan(ORDINARY / "two-streams.arrows")
    assert (report["complete"], finding_codes(report)) == (False, ["note.arrow_trailer"])


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_dictionary_delta_and_replacement(gb, wrap):
    content = wrap((ORDINARY / "changing-dictionary.arrows").read_bytes())
    assert read(gb, content) == {"colour": ["green", None, "red", "blue", "red", "black"]}


def test_nested_dictionaries_in_either_order(gb):
    schema, inner, outer, batch = PLAIN.messages(nested_dictionary())
    for content in (PLAIN.stream([schema, inner, outer, batch]), PLAIN.file([schema, batch, outer, inner])):
        assert read(gb, content) == {"palette": [[None, "red"], ["green"], [None, "red"]]}


@pytest.mark.parametrize(("member", "is_complete"), [("path", False), ("word", True)], ids=["path", "word"])
def test_a_replaced_inner_dictionary_could_change_earlier_paths(gb, member, is_complete):
    def messages(texts, index):
        inner = indexed(member, [0, 1], strings("", texts), key=1)
        cells = nested(array("", arrow.STRUCT, {}, [1, 1]), strings("bytes", [None, None]), inner)
        return PLAIN.messages(indexed("image", [index], cells))

    first = messages(["a.png", "a.png"], 0)
    _, inner, _, batch = messages(["../canary.png", "a.png"], 1)
    assert gb.scan(gb.file("t.arrows", PLAIN.stream(first)))["complete"]
    assert gb.scan(gb.file("t.arrows", PLAIN.stream([*first, inner, batch])))["complete"] == is_complete


def test_a_shared_dictionary(gb):
    assert read(gb, PLAIN.write(COLOURS, replace(COLOURS, name="again")), "--columns", "again") == {
        "again": ["green", None, "red"]
    }


def test_nulls_need_no_dictionary(gb):
    column = indexed("c", [None, None], WORDS)
    assert read(gb, PLAIN.stream(PLAIN.messages(column)[::2])) == {"c": [None, None]}


def test_what_lies_beneath_a_null_is_dropped(gb):
    hidden = array("s", arrow.UTF8, {}, ["a", None], pack("i", [2, 3, 9]), b"..asecret")
    parent = nested(array("p", arrow.STRUCT, {}, [1, None]), strings("s", ["b", "secret"]))
    path = gb.file("t.arrows", PLAIN.write(hidden, parent))
    assert columns(gb, path) == {"s": ["a", None], "p": [{"s": "b"}, None]}
    assert b"secret" not in gb.data("read", path, "--to", "arrow")


def test_a_union_of_metadata_v4_has_validity(gb):
    column = arrow.union("u", [0], [0, 0], None, integers("i", [1, 2]))
    column = replace(column, buffers=[b"\2", *column.buffers], nulls=1)
    assert read(gb, Writer(version=arrow.V4).write(column)) == {"u": [None, 2]}


def view(size, prefix, buffer, offset):
    return array(
        "v", arrow.UTF8_VIEW, {}, [1], struct.pack("<i4sii", size, prefix, buffer, offset), b"x" * 20
    )


def typed(tag, details, *children):
    return Array("t", tag, details, 0, [b"", b""], children)


DEFECTS = {
    "negative offset": with_buffer(WORDS, 1, pack("i", [-1, 3, 3, 8])),
    "too few offsets": with_buffer(WORDS, 1, pack("i", [0, 3, 3])),
    "offset past 32 bits": with_buffer(strings("s", ["a"], "q"), 1, pack("q", [0, 2**32 + 1])),
    "offset within a character": with_buffer(strings("s", ["é", ""]), 1, pack("i", [0, 1, 2])),
    "short bitmap": replace(integers("n", [None] * 9), buffers=[b"\0", bytes(36)]),
    "negative length": replace(NUMBERS, length=-1),
    "view of no buffer": view(13, b"xxxx", 1, 0),
    "view of buffer -1": view(13, b"xxxx", -1, 0),
    "view one past the end": view(13, b"xxxx", 0, 8),
    "view of negative size": view(-1, b"xxxx", 0, 0),
    "view with another prefix": view(13, b"xxxy", 0, 0),
    "negative index": with_buffer(COLOURS, 1, b"\xff\0\0"),
    "negative tag": arrow.union("u", [0], [0x80], None, NUMBERS),
    "repeated tag": arrow.union("u", [1, 1], [1], None, NUMBERS, WORDS),
    "negative member offset": arrow.union("u", [0], [0], pack("i", [-1]), NUMBERS),
    "null run end": nested(arrow.run_ends("r", 1, [], NUMBERS), integers("e", [1, None]), NUMBERS),
    "run with no value": arrow.run_ends("r", 2, [1, 2], integers("v", [1])),
    "unsigned run ends": arrow.run_ends("r", 1, [1], NUMBERS, "I"),
    "short fixed list": nested(array("f", arrow.FIXED_LIST, {0: number("i", 2)}, [1, 1]), NUMBERS),
    "null map key": nested(
        array("m", arrow.MAP, {}, [1], pack("i", [0, 2])), arrow.record("e", NUMBERS, WORDS)
    ),
    "dictionary within itself": indexed("d", [0], arrow.record("", COLOURS)),
    "integer of 24 bits": typed(arrow.INT, {0: number("i", 24)}),
    "decimal of no digits": typed(arrow.DECIMAL, {}),
    "negative width": typed(arrow.FIXED_BINARY, {0: number("i", -1)}),
    "unknown unit": typed(arrow.DURATION, {0: number("h", 4)}),
    "narrow nanoseconds": typed(arrow.TIME, {0: number("h", 3)}),
    "list of nothing": typed(arrow.LIST, {}),
    "map of numbers": typed(arrow.MAP, {}, NUMBERS),
}


@pytest.mark.parametrize("name", DEFECTS)
def test_one_defect(gb, name):
    assert rejection(gb, PLAIN.write(DEFECTS[name]))["code"] == "malformed.arrow"


def test_a_view_may_end_where_its_buffer_does(gb):
    assert read(gb, PLAIN.write(view(13, b"xxxx", 0, 7))) == {"v": ["x" * 13]}


def test_messages_out_of_place(gb):
    schema, dictionary, batch = PLAIN.messages(COLOURS)
    for content, problem in [
        (PLAIN.stream([schema, schema]), "second schema"),
        (PLAIN.stream([batch]), "does not start with a schema"),
        (PLAIN.stream([schema, PLAIN.dictionary(9, WORDS)]), "belongs to no field"),
        (PLAIN.file([schema, dictionary, dictionary, batch]), "replaces a dictionary"),
        (PLAIN.stream([schema, dictionary, PLAIN.batch(COLOURS, NUMBERS)]), "more arrays"),
        (PLAIN.write(NUMBERS, integers("m", [1])), "not as long as its batch"),
    ]:
        assert problem in rejection(gb, content)["detail"]


def test_what_is_not_read_says_so(gb):
    assert rejection(gb, PLAIN.write(typed(60, {})))["code"] == "unsupported.arrow"
    assert rejection(gb, Writer(version=2).write(NUMBERS))["code"] == "unsupported.arrow"
    assert rejection(gb, Writer(batch_fields={3: {0: b"\2"}}).write(NUMBERS))["code"] == "unsupported.method"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (PLAIN.write(arrow.record("a", arrow.record("b", PICKLED))), "a.b.n"),
        (PLAIN.write(replace(PICKLED, properties=[("ARROW:extension:name", "x"), *PICKLED.properties])), "n"),
        (PLAIN.write(arrow.extension(COLOURS, "arrow.py_extension_type")), "colour"),
        (PLAIN.file(PLAIN.messages(PICKLED), schema=PLAIN.schema([NUMBERS])), "n"),
        (PLAIN.file(PLAIN.messages(NUMBERS), schema=PLAIN.schema([PICKLED])), "n"),
    ],
    ids=["nested", "second key", "dictionary", "only at the start", "only in the footer"],
)
def test_a_pickled_type_is_found_wherever_it_is(gb, content, name):
    found = rejection(gb, content)
    assert (found["code"], found["where"]["object"]) == ("code_exec.arrow_extension", name)


def test_a_time_zone_that_pandas_takes_for_a_path(gb):
    text = '{"columns": [{"name": "n", "numpy_type": "datetime64[ns, dateutil//canary]"}]}'
    schema = arrow.Message(arrow.SCHEMA, {1: [NUMBERS.field()], 2: [{0: "pandas", 1: text}]})
    found = rejection(gb, PLAIN.stream([schema]))
    assert (found["code"], found["where"]["object"]) == ("external_ref.file_name", "n")


@pytest.mark.parametrize(("item", "is_plain"), [([13, 1, 7], True), ([5, 1, 7], False)])
def test_metadata_that_r_unserializes(gb, item, is_plain):
    numbers = [2, 1, 1, 19, 1, *item]
    value = b"X\n" + b"".join(number.to_bytes(4, "big") for number in numbers)
    schema = arrow.Message(arrow.SCHEMA, {1: [NUMBERS.field()], 2: [{0: "r", 1: value.decode("latin-1")}]})
    report = gb.scan(gb.file("t.arrows", PLAIN.stream([schema])))
    assert (code_of(report), report["complete"]) == (None, is_plain)


def test_extension_metadata_is_not_passed_on(gb):
    path = gb.file("t.arrows", PLAIN.write(arrow.extension(WORDS, "example.label", "canary")))
    output = gb.data("read", path, "--to", "arrow")
    assert b"canary" not in output and b"example.label" not in output


def test_runs_expand_within_the_budgets(gb):
    path = gb.file("t.arrows", PLAIN.write(arrow.run_ends("r", 1000, [1000], strings("v", ["x" * 100_000]))))
    assert gb.result(path, "--limit", "max_memory_bytes=32M")["rows"] == 1000
    assert gb.rejection(path, "--limit", "max_expanded_bytes=50M")["code"] == "limit.expanded"


def test_some_rows_of_an_endless_run(gb):
    assert columns(gb, ROOT / "corpus/hostile/endless-run.arrows", "--rows", "5000:5002") == {"n": [1, 1]}


@pytest.mark.parametrize(
    "column",
    [
        nested(
            array("l", arrow.LARGE_LIST, {}, [1], pack("q", [0, 2**40])),
            Array("i", arrow.NULL, {}, 2**40, []),
        ),
        indexed("d", [None], nested(array("", arrow.FIXED_LIST, {0: number("i", 2**31 - 1)}, []), NUMBERS)),
    ],
    ids=["list of nulls", "null of a wide type"],
)
def test_one_row_that_is_larger_than_memory(gb, column):
    path = gb.file("a.arrow", PLAIN.write(column))
    assert gb.rejection(path, "--limit", "max_expanded_bytes=32G")["code"] == "limit.memory"


def test_fixed_lists_as_deep_as_a_table_goes(gb):
    column, value = integers("item", [5]), 5
    for _ in range(62):
        column, value = nested(array("item", arrow.FIXED_LIST, {0: number("i", 1)}, [1]), column), [value]
    assert read(gb, PLAIN.write(column)) == {"item": [value]}
    assert rejection(gb, PLAIN.write(arrow.record("deeper", column)))["code"] == "limit.depth"


def test_a_schema_that_shares_its_fields_cannot_explode(gb):
    """Each struct's second child is made to point at its first, which doubles the tree at every level."""
    column = NUMBERS
    for _ in range(40):
        column = arrow.record("s", column, Array("x", arrow.NULL, {}, 3, []))
    content = bytearray(PLAIN.stream([PLAIN.schema([column])]))
    for at in range(4, len(content) - 12, 8):
        count, first, _ = struct.unpack_from("<III", content, at)
        if count == 2 and 8 < first < 64:
            struct.pack_into("<I", content, at + 8, first - 4)
    assert "more fields than it has room for" in rejection(gb, bytes(content))["detail"]
