"""Parquet through the command, on files from corpus/parquet_maker.py."""

import base64
import gzip
import io
import json
import struct
import tarfile
import zlib
from dataclasses import replace

import arrow_maker as arrow
import parquet_maker as pq
import pytest
from parquet_maker import I8, I64, REPEATED, REQUIRED, Node, Writer, items
from samples._parquet import CITIES, CITY_ROWS, NUMBER, NUMBERS, PHYSICAL, WORD, arrow_schema, pairs_schema
from support.command import ROOT, code_of, finding_codes

ORDINARY = ROOT / "corpus/ordinary"
CITY_VALUES = [
    {"city": "Lyon", "people": 520774, "rivers": ["Rhône", "Saône"]},
    {"city": "Graz", "people": 302749, "rivers": ["Mur"]},
    {"city": "Leeds", "people": None, "rivers": []},
]
PICKLED = arrow.extension(arrow.integers("n", []), "arrow.py_extension_type")


def rows(gb, content, *args):
    return gb.values(gb.file("t.parquet", content), "jsonl", *args)


def cells(gb, column, values, /, **options):
    return [row[column.name] for row in rows(gb, Writer(**options).write_column(column, values))]


def rejection(gb, content, *args):
    return gb.rejection(gb.file("t.parquet", content), *args)


def types(gb, path):
    return {column["name"]: column["type"] for column in gb.result(path)["columns"]}


@pytest.mark.parametrize("path", sorted(ORDINARY.glob("codec-*.parquet")), ids=lambda path: path.stem)
def test_codecs(gb, path):
    assert gb.values(path, "jsonl") == CITY_VALUES


def halves(content):
    return content[: len(content) // 2], content[len(content) // 2 :]


FRAMINGS = {
    "gzip members": (pq.GZIP, lambda content: b"".join(map(gzip.compress, halves(content)))),
    "zlib as gzip": (pq.GZIP, zlib.compress),
    "zstd frames": (
        pq.ZSTD,
        lambda content: b"".join(pq.compress(pq.ZSTD, half) for half in halves(content)),
    ),
    "hadoop frames": (pq.LZ4, lambda content: b"".join(map(pq.hadoop_lz4, halves(content)))),
    "hadoop blocks": (pq.LZ4, lambda content: pq.hadoop_lz4(*halves(content))),
    "raw block as lz4": (pq.LZ4, pq.lz4_block),
    "frame as lz4": (pq.LZ4, pq.lz4_frame),
}


@pytest.mark.parametrize("name", FRAMINGS)
def test_framings_that_writers_have_used(gb, name):
    codec, compressor = FRAMINGS[name]
    assert rows(gb, Writer(codec=codec, compressor=compressor).write(CITIES, CITY_ROWS)) == CITY_VALUES


@pytest.mark.parametrize("change", [-1, 1])
@pytest.mark.parametrize("codec", [pq.SNAPPY, pq.GZIP, pq.BROTLI, pq.LZ4, pq.ZSTD, pq.LZ4_RAW])
def test_a_page_is_exactly_its_declared_size(gb, codec, change):
    content = Writer(codec=codec, page={2: 8 + change}).write_column(
        replace(NUMBER, repetition=REQUIRED), [1, 2]
    )
    assert "does not decompress" in rejection(gb, content)["detail"]


def test_an_impossible_size_is_damage_and_not_a_limit(gb):
    content = Writer(codec=pq.ZSTD, page={2: 2**31 - 1}).write_column(NUMBER, [1])
    assert rejection(gb, content)["code"] == "malformed.parquet"


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_every_encoding_of_every_physical_type(gb, version):
    got = gb.values(ORDINARY / f"encodings-{version}.parquet", "jsonl")
    assert len(got[0]) == 26
    for i, row in enumerate(got):
        for name, cell in row.items():
            value = PHYSICAL[int(name[1])][2](i)
            if int(name[1]) == pq.INT96:
                value = f"2022-01-{8 + i % 5:02}T00:00:01.000000007"
            elif isinstance(value, bytes):
                value = {"base64": base64.b64encode(value).decode()}
            assert cell == (None if i in (2, 3, 9) else value), (name, i)


def test_alp(gb):
    assert gb.values(ORDINARY / "alp.parquet", "jsonl") == [{"f": i / 2, "d": -i / 3} for i in range(20)]


def test_alp_example_of_the_specification(gb):
    vector = struct.pack("<BBHqB", 4, 3, 1, 3335, 15) + pq.pack_bits([11665, 11665, 21665, 0], 15, 5)[:8]
    page = struct.pack("<BBBII", 0, 0, 10, 4, 4) + vector + struct.pack("<Hd", 1, float("nan"))
    column = Node("d", pq.DOUBLE, encoding=pq.ALP)
    assert cells(gb, column, [0.0] * 4, values=page) == [1500.0, "NaN", 2500.0, 333.5]


def test_logical_types(gb):
    path = ORDINARY / "logical-types.parquet"
    first, second = gb.values(path, "jsonl")
    assert {name: (kind, first[name]) for name, kind in types(gb, path).items()} == {
        "int8": ("int8", -128),
        "uint16": ("uint16", 65535),
        "uint64": ("uint64", 2**64 - 1),
        "date": ("date32[day]", "2022-01-08"),
        "time_ms": ("time32[ms]", "00:00:01"),
        "time_ns": ("time64[ns]", "00:00:00.000000005"),
        "instant": ("timestamp[ms, tz=UTC]", "1970-01-01T00:00:01.500Z"),
        "local": ("timestamp[us]", "1970-01-01T00:00:00.001500"),
        "small": ("decimal128(5, 2)", "-123.45"),
        "medium": ("decimal128(18, 0)", str(10**17)),
        "fixed": ("decimal128(6, 1)", "-25.6"),
        "wide": ("decimal256(50, 0)", str(10**45)),
        "half": ("halffloat", 1.5),
        "json": ("string", "[1]"),
        "enum": ("string", "RED"),
        "uuid": ("fixed_size_binary[16]", {"base64": "AAECAwQFBgcICQoLDA0ODw=="}),
        "nothing": ("null", None),
    }
    assert set(second.values()) == {None}


@pytest.mark.parametrize(
    "more", [{10: {99: {}}}, {6: 99}, pq.STRING, {10: {10: {1: I8(64), 2: True}}}], ids=str
)
def test_an_unknown_or_unsuited_annotation_leaves_the_stored_type(gb, more):
    report = gb.scan(gb.file("t.parquet", Writer().write_column(replace(NUMBER, more=more), [5])))
    assert (report["result"]["preview"], finding_codes(report)) == ([{"n": 5}], ["note.logical_type"])


def test_small_integers_with_either_sign_extension(gb):
    assert cells(gb, replace(NUMBER, more={6: 11}), [255, -1, -128]) == [255, 255, 128]


@pytest.mark.parametrize(
    ("column", "value"),
    [
        (replace(NUMBER, more={6: 11}), 256),
        (replace(NUMBER, more={6: 16}), -32769),
        (replace(NUMBER, more={6: 5, 8: 2}), 100),
        (replace(NUMBER, more={6: 7}), 86_400_001),
        (replace(NUMBER, more={10: {11: {}}}), 1),
        (Node("n", pq.BYTE_ARRAY, more={6: 5, 8: 38}), b"\0\x80" + bytes(15)),
        (Node("n", pq.BYTE_ARRAY, more={6: 5, 8: 38}), b"\1" + bytes(16)),
        (Node("n", pq.BYTE_ARRAY, more={6: 5, 8: 38}), b""),
    ],
)
def test_a_value_that_its_type_cannot_hold(gb, column, value):
    found = rejection(gb, Writer().write_column(column, [value]))
    assert (found["code"], found["where"]["object"]) == ("malformed.parquet", "n")


def spark_int96(microseconds):
    """As Spark writes it, with its overflow."""
    julian = (microseconds + 2440588 * 86400 * 10**6 + 2**63) % 2**64 - 2**63
    days, rest = divmod(abs(julian), 86400 * 10**6)
    sign = -1 if julian < 0 else 1
    return struct.pack("<qi", sign * rest * 1000, sign * days)


@pytest.mark.parametrize(
    ("far", "unit", "text"),
    [
        (pq.int96(106751, 85636854775807), "ns", "2262-04-11T23:47:16.854775807"),
        (pq.int96(106751, 85636854775808), "us", "2262-04-11T23:47:16.854775"),
        (pq.int96(-719162), "us", "0001-01-01T00:00:00"),
        (spark_int96(720 * 146097 * 86400 * 10**6 + 5), "us", "+289970-01-01T00:00:00.000005"),
        (pq.int96(1000 * 146097), "ms", "+401970-01-01T00:00:00"),
    ],
)
def test_int96_never_wraps(gb, far, unit, text):
    content = Writer(group_rows=1).write_column(Node("t", pq.INT96), [pq.int96(1), None, far])
    assert types(gb, gb.file("t.parquet", content)) == {"t": f"timestamp[{unit}]"}
    assert [row["t"] for row in rows(gb, content)] == ["1970-01-02T00:00:00", None, text]


@pytest.mark.parametrize("name", ["nested", "bit-packed-levels"])
def test_nesting_across_pages_and_row_groups(gb, name):
    index = [{"key": "x", "value": [2, 3]}, {"key": "y", "value": None}]
    assert gb.values(ORDINARY / f"{name}.parquet", "jsonl") == 2 * [
        {"grid": [[1, None], None, []], "point": {"n": 1, "label": {"word": "a"}}, "index": None},
        {"grid": [], "point": None, "index": index},
        {"grid": None, "point": {"n": None, "label": {"word": None}}, "index": []},
    ]


def test_legacy_lists_and_maps(gb):
    assert gb.values(ORDINARY / "legacy-lists.parquet", "jsonl")[0] == {
        "bare": [1, 2],
        "bare_group": [{"a": 1}],
        "two_level": [1, 2],
        "pairs": [{"a": 1, "b": 2}],
        "avro": [{"a": 1}],
        "thrift": [{"a": 1}],
        "hive": [1],
        "deep": [[1]],
        "set": [1],
        "old_map": [{"key": 1, "value": 2}],
    }


def test_a_row_that_is_longer_than_its_pages(gb):
    assert cells(gb, NUMBERS, [items(*range(5000)), None], page_entries=1500) == [list(range(5000)), None]


def test_a_long_run_cannot_continue_an_empty_list(gb):
    writer = Writer(entries={"element": [(0, 1, None)] * 64 + [(1, 3, 5)] * 64}, page_entries=64)
    assert "has not begun" in rejection(gb, writer.write_column(NUMBERS, [{}] * 64))["detail"]


def test_optional_map_keys_are_read_until_one_is_null(gb):
    column = Node("m", [Node("key_value", [WORD, NUMBER], REPEATED)], more=pq.MAP)
    assert cells(gb, column, [{"key_value": [{"word": "a", "n": 1}]}]) == [[{"key": "a", "value": 1}]]
    assert (
        rejection(gb, Writer().write_column(column, [{"key_value": [{"n": 1}]}]))["code"]
        == "malformed.parquet"
    )


def test_leaves_that_disagree_on_a_list(gb):
    column = Node("pairs", [NUMBER, WORD], REPEATED)
    content = Writer(entries={"n": [(0, 2, 1), (1, 2, 2)]}).write_column(column, [[{"word": "a"}]])
    assert "disagree" in rejection(gb, content)["detail"]


def test_types_restored_from_the_arrow_schema(gb):
    path = ORDINARY / "restored-types.parquet"
    assert list(types(gb, path).values())[:3] == [
        "timestamp[ms, tz=Asia/Tokyo]",
        "duration[s]",
        "fixed_size_list<element: int32>[2]",
    ]
    assert gb.values(path, "jsonl")[1]["box"] == {"corners": [[3, 4], [5, None]]}


def test_null_fixed_size_lists(gb):
    values = cells(gb, NUMBERS, [None, items(1, 2), None], properties=[arrow_schema(pairs_schema("numbers"))])
    assert values == [None, [1, 2], None]


@pytest.mark.parametrize(
    "properties",
    [
        [arrow_schema(arrow.integers("n", [])), arrow_schema(PICKLED)],
        [arrow_schema(arrow.integers("n", []), PICKLED)],
        [arrow_schema(arrow.record("n", arrow.record("deep", PICKLED)))],
    ],
    ids=["second schema", "extra column", "nested"],
)
def test_a_pickled_type_is_found_wherever_it_is(gb, properties):
    assert (
        rejection(gb, Writer(properties=properties).write_column(NUMBER, [1]))["code"]
        == "code_exec.arrow_extension"
    )


@pytest.mark.parametrize(
    ("zone", "code"),
    [
        ("dateutil//canary", "external_ref.file_name"),
        ("dateutil/../canary", "external_ref.file_name"),
        ("dateutil//usr/share/zoneinfo/Europe/Oslo", None),
        ("Europe/Oslo", None),
    ],
)
def test_a_time_zone_that_pandas_takes_for_a_path(gb, zone, code):
    typed = [{"name": "n", "numpy_type": f"datetime64[ns, {zone}]"}]
    zoned = [{"name": "n", "metadata": {"timezone": zone}}]
    texts = [json.dumps(m) for m in ({"columns": typed}, {"column_indexes": typed}, {"columns": zoned})]
    texts.append(texts[0].replace("dateutil", "\\u0064ateutil"))
    stamps = arrow.array("n", arrow.TIMESTAMP, {1: zone}, [], b"")
    for pair in [arrow_schema(stamps), *(("pandas", text.encode()) for text in texts)]:
        content = Writer(properties=[pair]).write_column(NUMBER, [1])
        assert code_of(gb.scan(gb.file("t.parquet", content))) == code


R_HEAD = "A 3 262658 197888 5 UTF-8 "
R_NAMES = "1026 1 262153 5 names 16 1 262153 3 a\\040b 254"
R_RANGE = "238 2 1 262153 14 compact_intseq 2 {} 2 13 1 13 254 14 3 9 1 1 254"


@pytest.mark.parametrize(
    ("words", "is_plain"),
    [
        (f"{R_HEAD}531 1 16 3 262153 0  9 -1 262153 1 x {R_NAMES}", True),
        (f"{R_HEAD}19 2 {R_RANGE.format('1 262153 4 base')} {R_RANGE.format(767)}", True),
        (f"{R_HEAD}19 1 22 254 254", True),
        ("Any words", True),
        (f"{R_HEAD}19 1 {R_RANGE.format('1 262153 6 canary')}", False),
        (f"{R_HEAD}531 1 1029 253 252 6 1 262153 6 canary 254 {R_NAMES}", False),
        (f"{R_HEAD}19 2 16 1 262153 1 x5 254", False),
        (
            R_HEAD + "19 1 " + R_RANGE.format("1 262153 4 base").replace("14 compact_intseq", "9 mmap_real"),
            False,
        ),
        (f"{R_HEAD}24 2 78 9c", False),
    ],
    ids=["names", "ranges", "pointer", "prose", "package", "promise", "long string", "mapped", "compressed"],
)
def test_metadata_that_r_unserializes(gb, words, is_plain):
    text = words.replace(" ", "\n") + "\n"
    typed = arrow.extension(arrow.array("n", arrow.TIMESTAMP, {}, [], b""), "arrow.r.vctrs", text)
    for pair in [("r", text.encode()), arrow_schema(typed)]:
        report = gb.scan(gb.file("t.parquet", Writer(properties=[pair]).write_column(NUMBER, [1])))
        assert (code_of(report), report["complete"]) == (None, is_plain)


def test_pandas_metadata_that_cannot_be_read_is_not_passed_over(gb):
    content = Writer(properties=[("pandas", b"[" * 5000 + b'"dateutil"')]).write_column(NUMBER, [1])
    assert not gb.scan(gb.file("t.parquet", content))["complete"]


def test_an_arrow_schema_that_cannot_be_read_is_not_passed_over(gb):
    content = Writer(properties=[("ARROW:schema", b"/////wgAAAD//////////w==")]).write_column(NUMBER, [1])
    found = rejection(gb, content)
    assert (found["code"], found["detail"]) == (
        "malformed.arrow",
        "the property ARROW:schema holds no schema",
    )


def test_no_waiver_gives_the_rows_of_another_file(gb):
    policy = gb.file("policy.yaml", 'version: "1"\ncodes: {external_ref: note}\n')
    path = ROOT / "corpus/hostile/elsewhere.parquet"
    report = gb.scan(path, "--policy", policy)
    assert (report["verdict"], report["complete"], report["result"]["rows"]) == ("accepted", False, 0)
    assert (
        gb.refusal("read", path, "--to", "jsonl", "--policy", policy)["code"] == "external_ref.parquet_file"
    )


def test_one_finding_does_not_hide_the_next(gb):
    writer = Writer(properties=[arrow_schema(PICKLED)], chunk={1: "s3://canary/x"})
    report = gb.scan(gb.file("t.parquet", writer.write_column(NUMBER, [1])))
    found = {entry["code"]: entry for entry in [report["rejection"], *report["findings"]]}
    assert set(found) == {"code_exec.arrow_extension", "external_ref.parquet_file"}
    assert found["external_ref.parquet_file"]["target"] == "s3://canary/x"


QUIRKS = {
    "empty file path": {"chunk": {1: ""}},
    "dictionary offset of zero": {"column": {9: I64(4), 11: I64(0)}},
    "dictionary offset left out": {"column": {9: I64(4), 11: None}},
    "field of another type": {"column": {15: [{1: 1}], 300: "later"}},
    "index page": {"before_pages": pq.thrift({1: 1, 2: 1, 3: 1, 6: {}}) + b"x"},
    "page of no values": {"before_pages": pq.thrift({1: 0, 2: 0, 3: 0, 5: {1: 0, 2: 0, 3: 3, 4: 3}})},
    "compressed, and marked as not": {
        "version": 2,
        "codec": pq.SNAPPY,
        "data_header": {7: False},
        "footer": {6: "parquet-cpp version 1.5.1-SNAPSHOT"},
    },
    "padding after the values": {"values": b"\1\3\2" + bytes(8)},
    "last run cut short": {"values": b"\1\5\2"},
}


@pytest.mark.parametrize("name", QUIRKS)
def test_what_real_writers_get_wrong(gb, name):
    assert cells(gb, replace(NUMBER, encoding=pq.DICTIONARY), [7, None, 8], **QUIRKS[name]) == [7, None, 8]


@pytest.mark.parametrize("encoding", [pq.PLAIN, pq.DELTA, pq.DICTIONARY])
def test_a_page_of_nulls_may_store_nothing(gb, encoding):
    options = {"version": 2, "codec": pq.SNAPPY, "values": b"", "compressor": bytes}
    assert cells(gb, replace(NUMBER, encoding=encoding), [None, None], **options) == [None, None]


def test_a_fault_is_named_by_column_and_offset(gb):
    found = rejection(gb, Writer(page={4: 0}).write_column(Node("outer", [NUMBER]), [{"n": 1}]))
    assert (found["code"], found["where"]) == ("malformed.checksum", {"object": "outer.n", "offset": 4})


def test_row_groups_that_share_their_pages(gb):
    content = Writer(group_rows=1, column={9: I64(4)}).write_column(WORD, ["x" * 100, "", ""])
    assert rejection(gb, content)["code"] == "malformed.parquet"
    column = {9: I64(4), 7: I64(200)}
    assert (
        "overlap"
        in rejection(gb, Writer(group_rows=1, column=column).write_column(WORD, ["x" * 100, "", ""]))[
            "detail"
        ]
    )


def test_unwanted_columns_and_row_groups_are_not_decoded(gb):
    content = Writer(group_rows=1).write([NUMBER, WORD], [{"n": 1, "word": b"\xff"}, {"n": 2, "word": "b"}])
    assert rows(gb, content, "--columns", "n") == [{"n": 1}, {"n": 2}]
    assert rows(gb, content, "--rows", "1:") == [{"n": 2, "word": "b"}]
    assert rejection(gb, content)["where"] == {"object": "word", "row": 1}


def repeated_word(size, count):
    total = I64(count)
    writer = Writer(
        values=b"\0" + pq.run(0, count, 0),
        data_header={1: count},
        column={5: total},
        group={3: total},
        footer={3: total},
    )
    return writer.write_column(replace(WORD, repetition=REQUIRED, encoding=pq.DICTIONARY), ["x" * size])


def test_a_dictionary_expands_within_the_budgets(gb):
    path = gb.file("t.parquet", repeated_word(100_000, 1000))
    assert gb.result(path, "--limit", "max_memory_bytes=32M")["rows"] == 1000
    assert gb.rejection(path, "--limit", "max_expanded_bytes=50M")["code"] == "limit.expanded"


def test_one_row_that_is_larger_than_memory(gb):
    count = 2**31 - 1
    levels = pq.sized(pq.run(0, 1, 1) + pq.run(1, count - 1, 1)) + pq.sized(pq.run(2, count, 2))
    page = pq.thrift({1: 0, 2: len(levels), 3: len(levels), 5: {1: count, 2: 0, 3: 3, 4: 3}}) + levels
    content = Writer(before_pages=page, column={5: I64(count)}).write_column(NUMBERS, [None])
    assert rejection(gb, content, "--limit", "max_memory_bytes=32M")["code"] == "limit.memory"


def test_text_that_starts_with_the_magic(gb):
    assert gb.scan(gb.file("t.csv", "PARENT,CHILD\nann,PARE"))["format"] == "csv"


def test_inside_compression_and_archives(gb):
    content = (ORDINARY / "cities.parquet").read_bytes()
    assert gb.values(gb.file("t.parquet.gz", gzip.compress(content)), "jsonl") == CITY_VALUES
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(ROOT / "corpus/hostile/elsewhere.parquet", "data/part")
    found = gb.rejection(gb.file("t.tar", packed.getvalue()))
    assert (found["code"], found["where"]["member"]) == ("external_ref.parquet_file", ["data/part"])
