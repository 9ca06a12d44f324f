"""Parquet files in which pyarrow finds other metadata or values than the specification gives."""

import base64
import struct
import zlib

import arrow_maker as arrow
import parquet_maker as pq
import pytest
from parquet_maker import I8, I64, Node, Writer
from samples._parquet import NUMBER
from support import uploads
from support.command import code_of, finding_codes

BYTES = Node("bytes", pq.BYTE_ARRAY)
PATH = Node("path", pq.BYTE_ARRAY, more=pq.STRING)
IMAGE = Node("image", [BYTES, PATH])
DECLARED = [("huggingface", b'{"info": {"features": {"path": {"_type": "Image"}}}}')]
EMBEDDED = {"bytes": uploads.PNG, "path": "../canary"}
OUTSIDE = [{"path": "../canary"}]


def scan(gb, content):
    return gb.scan(gb.file("t.parquet", content))


def is_sound(report):
    return (report["verdict"], report["complete"]) == ("accepted", True)


def is_doubted(report):
    return not report["complete"] and "note.second_reading" in finding_codes(report)


LISTS = {
    "orders": lambda items: {"footer": {7: items}},
    "sorting": lambda items: {"group": {4: items}},
    "encodings": lambda items: {"column": {2: items}},
    "path": lambda items: {"column": {3: items}},
    "properties": lambda items: {"column": {8: items}},
    "page-counts": lambda items: {"column": {13: items}},
    "repetitions": lambda items: {"column": {16: {2: items}}},
    "definitions": lambda items: {"column": {16: {3: items}}},
    "geospatial": lambda items: {"column": {17: {2: items}}},
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_of_another_type_could_hide_fields(gb, name):
    assert code_of(scan(gb, Writer(**LISTS[name]([I8(0)])).write_column(NUMBER, [1]))) == "malformed.parquet"
    assert is_sound(scan(gb, Writer(**LISTS[name]([])).write_column(NUMBER, [1])))


def test_a_list_of_wider_integers(gb):
    assert is_sound(scan(gb, Writer(column={2: [I64(0)]}).write_column(NUMBER, [1])))


@pytest.mark.parametrize("repetition", [pq.REPEATED, pq.OPTIONAL], ids=["list", "plain"])
def test_a_value_beneath_what_another_column_calls_null(gb, repetition):
    image = Node("image", [Node("a", pq.INT32, repetition), BYTES, PATH])
    assert is_doubted(scan(gb, Writer(entries={"a": [(0, 0, None)]}).write_column(image, OUTSIDE)))
    many = Writer(entries={"a": [(0, 0, None)] * 8}).write_column(image, [None] * 7 + OUTSIDE)
    assert is_doubted(scan(gb, many))
    assert is_sound(scan(gb, Writer().write_column(image, [None, {"path": "a.png"}, {}])))


def test_levels_that_depend_on_the_order_of_bits(gb):
    writer = Writer(level_encoding=pq.BIT_PACKED)
    assert is_doubted(scan(gb, writer.write_column(IMAGE, [None] * 7 + [{"path": "a.png"}])))
    assert is_sound(scan(gb, writer.write_column(IMAGE, [None] * 8)))
    assert is_sound(scan(gb, writer.write([NUMBER, PATH], [{}] * 7 + [{"n": 1, "path": "a.png"}])))


def test_such_levels_in_a_declared_column(gb):
    writer = Writer(level_encoding=pq.BIT_PACKED, properties=DECLARED)
    assert is_doubted(scan(gb, writer.write_column(PATH, [None] * 7 + ["a.png"])))


def test_such_levels_in_a_table_of_metadata(gb):
    names = Node("file_name", pq.BYTE_ARRAY, more=pq.STRING)
    content = Writer(level_encoding=pq.BIT_PACKED).write_column(names, ["a.png"])
    folder = uploads.write(gb, {"a.png": uploads.PNG, "metadata.parquet": content})
    assert is_doubted(gb.report("dataset", folder))


def marked_as_plain(name, **options):
    return Writer(version=2, codec=pq.SNAPPY, data_header={7: False}, footer={6: name}, **options)


def test_a_compressed_page_that_denies_it(gb):
    assert is_doubted(scan(gb, marked_as_plain("other").write_column(IMAGE, [{"path": "a.png"}])))
    assert is_sound(scan(gb, marked_as_plain("other").write_column(NUMBER, [1])))


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("parquet-cpp-arrow version 25.0.0", (None, True)),
        ("parquet-cpp version 1.5.1-SNAPSHOT", ("malformed.parquet", False)),
        (" parquet-cpp version 0.1", (None, False)),
    ],
    ids=["new", "old", "odd"],
)
def test_a_plain_page_that_pyarrow_may_decompress(gb, name, outcome):
    report = scan(gb, marked_as_plain(name, compressor=bytes).write_column(IMAGE, [{"path": "a.png"}]))
    assert (report.get("rejection", {}).get("code"), report["complete"]) == outcome


ANNOTATIONS = {
    "two": {10: {1: {}, 30: {}}},
    "wide": {6: 1 << 31},
    "no-struct": {10: {1: 0}},
}


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_an_annotation_that_may_be_text_to_pyarrow(gb, name):
    content = Writer().write_column(Node("path", pq.BYTE_ARRAY, more=ANNOTATIONS[name]), ["a"])
    assert code_of(scan(gb, content)) == "malformed.parquet"


def test_a_codec_that_is_negative_to_pyarrow(gb):
    writer = Writer(codec=pq.SNAPPY, column={4: pq.SNAPPY - (1 << 32)})
    assert code_of(scan(gb, writer.write_column(NUMBER, [1]))) == "malformed.parquet"


def hadoop_block(size, block):
    return struct.pack(">II", size, len(block)) + block


def test_lz4_that_is_sound_in_two_forms(gb):
    """As Hadoop's blocks, the dictionary's fifth value is "a". The zeros at the end make it one raw block to
    pyarrow, whose literals hold another."""
    rest = bytes(207) + pq.sized(b"../canary") + bytes(21) + pq.sized(b"a") * 4
    page = hadoop_block(19, pq.lz4_block(b"\0\1\0\0\xf0\xff\x2b" + bytes(12)))
    page += hadoop_block(len(rest), pq.lz4_block(rest))
    page += hadoop_block(60, b"\x1f\0\1\0\x1c\xc0" + bytes(12)) + bytes(4)
    writer = Writer(
        codec=pq.LZ4,
        properties=DECLARED,
        before_pages=pq.thrift({1: 2, 2: 340, 3: len(page), 7: {1: 5, 2: pq.PLAIN}}) + page,
        data_header={2: pq.DICTIONARY},
        values=b"\3\2\4",
    )
    content = writer.write_column(Node("path", pq.BYTE_ARRAY, pq.REQUIRED, pq.STRING), ["a"])
    assert code_of(scan(gb, content)) == "external_ref.cell_path"


def test_pages_of_a_chunk_that_is_said_to_lie_elsewhere(gb):
    files = {
        "train.parquet": Writer().write_column(IMAGE, [None]),
        "other.parquet": Writer(chunk={1: "train.parquet"}).write_column(IMAGE, OUTSIDE),
    }
    assert not gb.report("dataset", uploads.write(gb, files))["complete"]


def test_a_checksum_without_a_sign(gb):
    column = Node("n", pq.INT32, pq.REQUIRED)
    checksum = zlib.crc32(struct.pack("<i", 1))
    assert checksum >= 1 << 31
    assert is_sound(scan(gb, Writer(page={4: checksum}).write_column(column, [1])))
    assert code_of(scan(gb, Writer(page={4: checksum}).write_column(column, [2]))) == "malformed.checksum"


EMPTY_PAGE = pq.thrift({1: 0, 2: 4, 3: 4, 5: {1: 0, 2: pq.PLAIN, 3: pq.RLE, 4: pq.RLE}}) + bytes(4)


def test_an_empty_page_before_values(gb):
    writer = Writer(before_pages=EMPTY_PAGE)
    assert is_sound(scan(gb, writer.write_column(NUMBER, [1])))
    rows = [{"bytes": uploads.PNG, "path": path} for path in ("cats/a.png", None)]
    assert is_sound(scan(gb, writer.write_column(IMAGE, rows)))
    assert is_sound(
        scan(gb, Writer(before_pages=EMPTY_PAGE, properties=DECLARED).write_column(PATH, ["a.png"]))
    )


@pytest.mark.parametrize(
    "path",
    ["../a.png", ".git/a.png", "data:,a.png", "%*/a.png", "a.m3u8"],
    ids=["outside", "git", "address", "pattern", "manifest"],
)
def test_an_empty_page_could_part_a_path_from_its_bytes(gb, path):
    rows = [{"bytes": uploads.PNG, "path": path}]
    assert is_doubted(scan(gb, Writer(before_pages=EMPTY_PAGE).write_column(IMAGE, rows)))


IMAGES = Node("images", [BYTES, PATH], pq.REPEATED)


def test_columns_that_disagree_on_where_lists_start(gb):
    paths = [(0, 1, None), (1, 1, None), (0, 2, b"../canary"), (0, 1, None)]
    rows = [[{}], [{}], [EMBEDDED, {}]]
    assert is_doubted(scan(gb, Writer(entries={"path": paths}).write_column(IMAGES, rows)))


def test_columns_that_agree_on_long_and_nested_lists(gb):
    rows = [[{"bytes": b"a", "path": "a.png"}] * size for size in (3, 0, 5000, 1, 90)]
    assert is_sound(scan(gb, Writer().write_column(IMAGES, rows)))
    albums = Node("albums", [NUMBER, IMAGES], pq.REPEATED)
    assert is_sound(scan(gb, Writer().write_column(albums, [[{"images": row} for row in rows], []] * 2)))


@pytest.mark.parametrize(
    ("column", "complete"),
    [({}, True), ({9: I64(90)}, False), ({7: I64(0)}, False)],
    ids=["real", "within", "no-size"],
)
def test_a_summary_whose_footer_may_hold_pages(gb, column, complete):
    whole = Writer(chunk={1: "train.parquet"}, column=column).write_column(NUMBER, [1])
    (size,) = struct.unpack("<I", whole[-8:-4])
    files = {"train.parquet": Writer().write_column(NUMBER, [1]), "_metadata": b"PAR1" + whole[-8 - size :]}
    assert gb.report("dataset", uploads.write(gb, files))["complete"] == complete


def test_bytes_in_a_column_of_old_arrow_s_nulls(gb):
    image = Node("image", [Node("bytes", pq.BYTE_ARRAY, more={6: 24}), PATH])
    assert code_of(scan(gb, Writer().write_column(image, [EMBEDDED]))) == "malformed.parquet"
    assert is_sound(scan(gb, Writer().write_column(image, [{"path": "a.png"}])))


def test_a_repeat_in_a_dictionary_moves_pyarrow_s_indices(gb):
    paths = arrow.indexed("path", [], arrow.strings("path", []))
    origin = arrow.Writer().schema([arrow.record("image", arrow.strings("bytes", []), paths)])
    indexed = Writer(properties=[("ARROW:schema", base64.b64encode(arrow.Writer().frame(origin)))])
    image = Node("image", [BYTES, Node("path", pq.BYTE_ARRAY, more=pq.STRING, encoding=pq.DICTIONARY)])
    rows = [{"path": "a.png"}, {"path": "b.png"}, EMBEDDED]
    assert is_sound(scan(gb, indexed.write_column(image, rows)))
    assert is_doubted(scan(gb, indexed.write_column(image, rows).replace(b"b.png", b"a.png")))
    assert is_sound(scan(gb, Writer().write_column(image, rows).replace(b"b.png", b"a.png")))


@pytest.mark.parametrize("name", ["parquet-mr version 1.2.9", "parquet-mrx"], ids=["later", "other"])
def test_a_page_after_the_declared_end_of_its_chunk(gb, name):
    def write(rows, **options):
        return Writer(page_entries=1, footer={6: name}, **options).write_column(IMAGE, rows)

    rows = [{"path": "a.png"}, {"bytes": b"a", "path": "../canary"}]
    assert is_sound(scan(gb, write(rows)))
    assert is_doubted(scan(gb, write(rows, column={7: I64(10)})))
