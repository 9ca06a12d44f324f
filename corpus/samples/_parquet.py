"""Parquet samples: every encoding, codec and form of nesting, and then one defect at a time."""

import base64
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import arrow_maker as arrow
import parquet_maker as pq
from parquet_maker import I8, I64, REPEATED, REQUIRED, Node, Writer, items, list_of
from sample import Sample

NUMBER = Node("n", pq.INT32)
WORD = Node("word", pq.BYTE_ARRAY, more=pq.STRING)
NUMBERS = list_of("numbers", Node("element", pq.INT32))
CITIES = [
    Node("city", pq.BYTE_ARRAY, more=pq.STRING, encoding=pq.DICTIONARY),
    Node("people", pq.INT64),
    list_of("rivers", Node("element", pq.BYTE_ARRAY, more=pq.STRING)),
]
CITY_ROWS: list[dict[str, Any]] = [
    {"city": "Lyon", "people": 520774, "rivers": items("Rhône", "Saône")},
    {"city": "Graz", "people": 302749, "rivers": items("Mur")},
    {"city": "Leeds", "people": None, "rivers": items()},
]
CODECS = {"snappy": pq.SNAPPY, "gzip": pq.GZIP, "brotli": pq.BROTLI, "zstd": pq.ZSTD, "lz4-raw": pq.LZ4_RAW}

# A physical type, the encodings that it can have beside PLAIN and a dictionary, and its value in row i.
PHYSICAL: list[tuple[int, list[int], Any]] = [
    (pq.BOOLEAN, [pq.RLE], lambda i: i % 3 == 0),
    (pq.INT32, [pq.DELTA, pq.SPLIT], lambda i: i * i - 90),
    (pq.INT64, [pq.DELTA, pq.SPLIT], lambda i: (-7) ** (i % 23)),
    (pq.INT96, [], lambda i: pq.int96(19000 + i % 5, 1_000_000_007)),
    (pq.FLOAT, [pq.SPLIT], lambda i: i / 4),
    (pq.DOUBLE, [pq.SPLIT], lambda i: -i / 3),
    (pq.BYTE_ARRAY, [pq.DELTA_LENGTH, pq.DELTA_BYTES], lambda i: b"ab" * (i % 20)),
    (pq.FIXED, [pq.DELTA_BYTES, pq.SPLIT], lambda i: b"k%02d" % i),
]


def encodings(writer: Writer) -> bytes:
    columns, rows = [], [dict[str, Any]() for _ in range(40)]
    for physical, others, value in PHYSICAL:
        for encoding in [pq.PLAIN, *([pq.DICTIONARY] if physical != pq.BOOLEAN else []), *others]:
            more = {2: 3} if physical == pq.FIXED else {}
            columns.append(Node(f"t{physical}e{encoding}", physical, more=more, encoding=encoding))
            for i, row in enumerate(rows):
                row[columns[-1].name] = None if i in (2, 3, 9) else value(i)
    return writer.write(columns, rows)


def logical_types() -> bytes:
    cells: list[tuple[Node, Any]] = [
        (Node("int8", pq.INT32, more={6: 15}), -128),
        (Node("uint16", pq.INT32, more={10: {10: {1: I8(16), 2: False}}}), 65535),
        (Node("uint64", pq.INT64, more={6: 14}), -1),
        (Node("date", pq.INT32, more={6: 6}), 19000),
        (Node("time_ms", pq.INT32, more={6: 7}), 1000),
        (Node("time_ns", pq.INT64, more={10: {7: {1: False, 2: {3: {}}}}}), 5),
        (Node("instant", pq.INT64, more={6: 9}), 1500),
        (Node("local", pq.INT64, more={10: {8: {1: False, 2: {2: {}}}}}), 1500),
        (Node("small", pq.INT32, more={6: 5, 7: 2, 8: 5}), -12345),
        (Node("medium", pq.INT64, more={10: {5: {1: 0, 2: 18}}}, encoding=pq.DICTIONARY), 10**17),
        (Node("fixed", pq.FIXED, more={2: 3, 6: 5, 7: 1, 8: 6}), b"\xff\xff\x00"),
        (Node("wide", pq.BYTE_ARRAY, more={6: 5, 7: 0, 8: 50}), (10**45).to_bytes(20)),
        (Node("half", pq.FIXED, more={2: 2, 10: {15: {}}}), struct.pack("<e", 1.5)),
        (Node("json", pq.BYTE_ARRAY, more={6: 19}), "[1]"),
        (Node("enum", pq.BYTE_ARRAY, more={6: 4}), "RED"),
        (Node("uuid", pq.FIXED, more={2: 16, 10: {14: {}}}), bytes(range(16))),
        (Node("nothing", pq.INT32, more={10: {11: {}}}), None),
    ]
    return Writer().write([node for node, _ in cells], [{node.name: value for node, value in cells}, {}])


def nested(writer: Writer, repeats: int = 2) -> bytes:
    pair = Node(
        "key_value",
        [Node("key", pq.BYTE_ARRAY, REQUIRED, pq.STRING), replace(NUMBERS, name="value")],
        REPEATED,
    )
    columns = [
        list_of("grid", replace(NUMBERS, name="element")),
        Node("point", [NUMBER, Node("label", [WORD], REQUIRED)]),
        Node("index", [pair], more=pq.MAP),
    ]
    rows: list[dict[str, Any]] = [
        {"grid": items(items(1, None), None, items()), "point": {"n": 1, "label": {"word": "a"}}},
        {"grid": items(), "index": {"key_value": [{"key": "x", "value": items(2, 3)}, {"key": "y"}]}},
        {"point": {"label": {}}, "index": {}},
    ]
    return writer.write(columns, rows * repeats)


def legacy_forms() -> bytes:
    """The forms of lists and maps that the specification's rules of backward compatibility describe."""
    one, two = Node("a", pq.INT32, REQUIRED), Node("b", pq.INT32, REQUIRED)
    array = Node("array", pq.INT32, REPEATED)
    cells: list[tuple[Node, Any]] = [
        (Node("bare", pq.INT32, REPEATED), [1, 2]),
        (Node("bare_group", [one], REPEATED), [{"a": 1}]),
        (Node("two_level", [array], more=pq.LIST), {"array": [1, 2]}),
        (Node("pairs", [Node("e", [one, two], REPEATED)], more=pq.LIST), {"e": [{"a": 1, "b": 2}]}),
        (Node("avro", [Node("array", [one], REPEATED)], more=pq.LIST), {"array": [{"a": 1}]}),
        (Node("thrift", [Node("thrift_tuple", [one], REPEATED)], more=pq.LIST), {"thrift_tuple": [{"a": 1}]}),
        (Node("hive", [Node("bag", [one], REPEATED)], more=pq.LIST), {"bag": [{"a": 1}]}),
        (
            Node("deep", [Node("array", [array], REPEATED, pq.LIST)], more=pq.LIST),
            {"array": [{"array": [1]}]},
        ),
        (Node("set", [Node("key_value", [one], REPEATED)], more=pq.MAP), {"key_value": [{"a": 1}]}),
        (
            Node("old_map", [Node("map", [one, two], REPEATED)], more=pq.MAP_KEY_VALUE),
            {"map": [{"a": 1, "b": 2}]},
        ),
    ]
    return Writer().write([node for node, _ in cells], [{node.name: value for node, value in cells}, {}])


def arrow_schema(*columns: arrow.Array) -> tuple[str, bytes]:
    writer = arrow.Writer()
    return "ARROW:schema", base64.b64encode(writer.frame(writer.schema(columns)))


def pairs_schema(name: str) -> arrow.Array:
    return arrow.nested(
        arrow.array(name, arrow.FIXED_LIST, {0: arrow.number("i", 2)}, []), arrow.integers("element", [])
    )


def restored_types() -> bytes:
    origin = arrow_schema(
        arrow.array("at", arrow.TIMESTAMP, {0: arrow.number("h", 1), 1: "Asia/Tokyo"}, []),
        arrow.array("took", arrow.DURATION, {0: arrow.number("h", 0)}, []),
        pairs_schema("numbers"),
        arrow.record(
            "box", arrow.nested(arrow.array("corners", arrow.LIST, {}, []), pairs_schema("element"))
        ),
    )
    box = Node("box", [list_of("corners", replace(NUMBERS, name="element"))])
    columns = [Node("at", pq.INT64, more={6: 9}), Node("took", pq.INT64), NUMBERS, box]
    row = {
        "at": 0,
        "took": 90,
        "numbers": items(1, 2),
        "box": {"corners": items(items(3, 4), items(5, None))},
    }
    return Writer(properties=[origin]).write(columns, [row, row])


def short_chunk(writer_name: str) -> bytes:
    """The chunk's size leaves out the header of its dictionary page."""
    column = replace(WORD, encoding=pq.DICTIONARY)
    return Writer(column={7: I64(40)}, footer={6: writer_name}).write_column(column, ["one", "two", "one"])


def sample(name: str, content: bytes, code: str | None = None, *findings: str) -> Sample:
    return Sample(f"{name}.parquet", content, "parquet", code, findings)


def ordinary() -> Iterator[Sample]:
    yield sample("cities", Writer(codec=pq.SNAPPY, checksums=True).write(CITIES, CITY_ROWS))
    yield sample("no-rows", Writer().write(CITIES, []))
    yield sample("encodings-v1", encodings(Writer()))
    yield sample("encodings-v2", encodings(Writer(version=2, page_entries=25, codec=pq.SNAPPY)))
    for name, codec in CODECS.items():
        yield sample(f"codec-{name}", Writer(version=2, codec=codec).write(CITIES, CITY_ROWS))
    yield sample("codec-lz4-hadoop", Writer(codec=pq.LZ4).write(CITIES, CITY_ROWS))
    floats = [Node("f", pq.FLOAT, encoding=pq.ALP), Node("d", pq.DOUBLE, encoding=pq.ALP)]
    yield sample("alp", Writer(codec=pq.ZSTD).write(floats, [{"f": i / 2, "d": -i / 3} for i in range(20)]))
    yield sample("logical-types", logical_types(), None, "note.logical_type")
    yield sample("nested", nested(Writer(page_entries=3, group_rows=4)))
    yield sample("nested-long", nested(Writer(page_entries=20, codec=pq.ZSTD), repeats=12))
    tokens = list_of("tokens", Node("element", [replace(NUMBER, encoding=pq.DICTIONARY)]))
    long_lists = [items(*({"n": i % 3} for i in range(size))) for size in (85, 0, 90, 1)]
    yield sample("long-lists", Writer(codec=pq.SNAPPY).write_column(tokens, long_lists))
    yield sample("bit-packed-levels", nested(Writer(level_encoding=pq.BIT_PACKED)))
    yield sample("legacy-lists", legacy_forms())
    yield sample("restored-types", restored_types())
    yield sample("short-chunk", short_chunk("parquet-mr version 1.2.8"))
    never = Writer().write_column(Node("until", pq.INT96), [pq.int96(19000, 1000), pq.int96(2932896), None])
    yield sample("year-9999", never, None, "note.timestamp_unit")
    yield sample("no-row-count", Writer(footer={3: I64(0)}).write(CITIES, CITY_ROWS), None, "note.row_count")


def numbers(writer: Writer, encoding: int = pq.PLAIN) -> bytes:
    return writer.write_column(replace(NUMBER, encoding=encoding), [7, None, 8])


def malformed() -> Iterator[tuple[str, bytes]]:
    yield "huge-footer", numbers(Writer())[:-8] + b"\xff\xff\xff\x7fPAR1"
    yield "unknown-type", Writer().write_column(replace(NUMBER, more={1: 9}), [1])
    yield "missing-field", numbers(Writer(footer={2: [{4: "schema", 5: 2}, *NUMBER.elements()]}))
    yield "chunk-outside", numbers(Writer(column={9: I64(1 << 40)}))
    yield "cut-chunk", short_chunk("parquet-mr version 1.12.0")
    yield "long-page", numbers(Writer(page={3: 1 << 30}))
    yield "wrong-page-size", numbers(Writer(codec=pq.SNAPPY, page={2: 15}))
    yield "few-levels", numbers(Writer(levels=pq.run(1, 2, 1)))
    yield "high-level", Writer(levels=pq.run(2, 1, 1)).write_column(NUMBER, [1])
    yield "few-values", numbers(Writer(values=bytes(7)))
    yield "bad-index", numbers(Writer(values=b"\2" + pq.run(2, 2, 2)), pq.DICTIONARY)
    yield "negative-dictionary", numbers(Writer(dictionary_header={1: -1}), pq.DICTIONARY)
    yield "unsuited-encoding", numbers(Writer(data_header={2: pq.DELTA_BYTES}))
    yield "starts-within-row", Writer(entries={"element": [(1, 3, 5), (0, 3, 6)]}).write_column(NUMBERS, [{}])
    yield "extra-row", Writer(entries={"element": [(0, 3, 5), (0, 3, 6)]}).write_column(NUMBERS, [{}])
    yield "not-utf8", Writer().write_column(WORD, [b"\xc3\x28"])
    yield (
        "wrong-list-size",
        Writer(properties=[arrow_schema(pairs_schema("numbers"))]).write_column(NUMBERS, [items(1)]),
    )


def hostile() -> Iterator[Sample]:
    for name, content in malformed():
        yield sample(name, content, "malformed.parquet")
    yield sample("cut-short", numbers(Writer())[:-9], "malformed.truncated")
    yield sample("wrong-checksum", numbers(Writer(page={4: 1})), "malformed.checksum")
    yield sample("elsewhere", numbers(Writer(chunk={1: "../canary.parquet"})), "external_ref.parquet_file")
    pickled = arrow_schema(arrow.extension(arrow.integers("n", []), "arrow.py_extension_type", "Vcanary\n."))
    yield sample("pickled-type", numbers(Writer(properties=[pickled])), "code_exec.arrow_extension")
    yield sample(
        "encrypted-columns", numbers(Writer(footer={8: {1: {}}}, chunk={8: {1: {}}})), "unsupported.encrypted"
    )
    yield sample("encrypted-footer", b"PARE" + bytes(36) + b"\x20\0\0\0PARE", "unsupported.encrypted")
    yield sample("lzo", numbers(Writer(codec=pq.LZO)), "unsupported.method")
    yield sample("future-encoding", numbers(Writer(data_header={2: 77})), "unsupported.parquet")
    rows = I64(1 << 50)
    yield sample(
        "many-rows", numbers(Writer(footer={3: rows}, group={3: rows}, column={5: rows})), "limit.expanded"
    )
    deep = NUMBER
    for _ in range(70):
        deep = Node("a", [deep])
    yield sample("deep-schema", Writer().write([deep], []), "limit.depth")
