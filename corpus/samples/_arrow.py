"""Arrow samples: every layout in both byte orders, and then one defect at a time."""

import struct
from collections.abc import Iterator
from dataclasses import replace

import arrow_maker as arrow
from arrow_maker import (
    Array,
    Message,
    Writer,
    array,
    indexed,
    integers,
    nested,
    number,
    numbers,
    pack,
    strings,
)
from sample import Sample

NUMBERS = integers("n", [7, None, 8])
WORDS = strings("word", ["tea", None, "café"])
COLOURS = indexed("colour", [1, None, 0], strings("", ["red", "green"]))


def flat_columns(order: str = "<") -> list[Array]:
    three = [1, None, 1]

    def decimal(bits: int, digits: int) -> Array:
        values = b"".join(
            v.to_bytes(bits // 8, "big" if order == ">" else "little", signed=True) for v in (-125, 0, 999)
        )
        details = {0: number("i", digits), 1: number("i", 2), 2: number("i", bits)}
        return array(f"decimal{bits}", arrow.DECIMAL, details, three, values)

    return [
        Array("nothing", arrow.NULL, {}, 3, [], nulls=3),
        array("flag", arrow.BOOL, {}, three, arrow.bits([True, False, False])),
        integers("int16", [-2, None, 300], "h", order),
        integers("uint64", [2**64 - 1, 0, None], "Q", order),
        numbers("half", arrow.FLOAT, {}, "e", [1.5, None, -2.0], order),
        numbers("double", arrow.FLOAT, {0: number("h", 2)}, "d", [0.1, None, 3.0], order),
        decimal(32, 5),
        decimal(128, 20),
        decimal(256, 50),
        numbers("date", arrow.DATE, {0: number("h", 0)}, "i", [19000, None, -1], order),
        numbers("time", arrow.TIME, {0: number("h", 2), 1: number("i", 64)}, "q", [1, None, 10**9], order),
        numbers("at", arrow.TIMESTAMP, {1: "Europe/Oslo"}, "q", [86400, None, 0], order),
        numbers("took", arrow.DURATION, {}, "q", [1500, None, -1], order),
        array("span", arrow.INTERVAL, {0: number("h", 2)}, three, struct.pack(order + "iiq", 1, 2, 3) * 3),
        array("code", arrow.FIXED_BINARY, {0: number("i", 2)}, three, b"abcdef"),
        strings("text", ["tea", None, "café"], "i", order),
        strings("large_text", ["", "x", None], "q", order),
        arrow.views("view", ["short", None, "longer than twelve bytes"], order),
    ]


def nested_columns(order: str = "<") -> list[Array]:
    three = [1, None, 1]
    items = integers("item", [1, 2, 3, 4, None, 6], "i", order)
    words = strings("s", ["a", "b", None], "i", order)
    entries = arrow.record(
        "entries", strings("key", ["k", "l"], "i", order), integers("value", [1, None], "b")
    )
    return [
        arrow.lists("list", [[1, None], None, []], "i", order),
        arrow.lists("large_list", [[], [5], None], "q", order),
        nested(
            array(
                "list_view",
                arrow.LIST_VIEW,
                {},
                three,
                pack("i", [2, 0, 1], order),
                pack("i", [2, 0, 3], order),
            ),
            items,
        ),
        nested(array("pairs", arrow.FIXED_LIST, {0: number("i", 2)}, three), items),
        nested(array("struct", arrow.STRUCT, {}, three), words),
        nested(array("map", arrow.MAP, {}, three, pack("i", [0, 2, 2, 2], order)), entries),
        arrow.union("sparse", [5, 9], [9, 5, 9], None, integers("i", [0, 4, 0], "b"), words),
        arrow.union("dense", [0, 1], [1, 0, 1], pack("i", [0, 5, 1], order), items, words),
        nested(
            arrow.run_ends("runs", 3, [], words),
            integers("run_ends", [2, 3], "h", order),
            strings("values", ["x", None], "i", order),
        ),
    ]


def changing_dictionary() -> bytes:
    """It grows by a delta, and is then replaced."""
    writer = Writer()
    return writer.stream(
        [
            *writer.messages(COLOURS),
            writer.dictionary(0, strings("", ["blue"]), is_delta=True),
            writer.batch(integers("", [2, 0], "b")),
            writer.dictionary(0, strings("", ["black"])),
            writer.batch(integers("", [0], "b")),
        ]
    )


def nested_dictionary() -> Array:
    lists = nested(array("", arrow.LIST, {}, [1, 1], pack("i", [0, 1, 3])), replace(COLOURS, name="item"))
    return indexed("palette", [1, 0, 1], lists, key=4, letter="H")


def sample(name: str, content: bytes, code: str | None = None, *findings: str) -> Sample:
    return Sample(name, content, "arrow", code, findings)


def ordinary() -> Iterator[Sample]:
    plain, big = Writer(), Writer(big_endian=True)
    small = (NUMBERS, WORDS, COLOURS)
    yield sample("drinks.arrow", plain.file(plain.messages(*small)))
    yield sample("no-batches.arrows", plain.stream([plain.schema(small)]))
    yield sample("flat-types.arrows", plain.write(*flat_columns()))
    yield sample("nested-types.arrows", plain.write(*nested_columns()))
    yield sample("big-endian-flat.arrows", big.write(*flat_columns(">")))
    yield sample("big-endian-nested.arrow", big.file(big.messages(*nested_columns(">"))))
    yield sample("changing-dictionary.arrows", changing_dictionary())
    yield sample("nested-dictionary.arrows", plain.write(nested_dictionary()))
    for codec in ("lz4", "zstd", "stored"):
        yield sample(f"body-{codec}.arrows", Writer(codec=codec).write(*small))
    yield sample("legacy-framing.arrows", Writer(version=arrow.V4, marker=b"").write(*small))
    old = Writer(version=arrow.V4, codec="zstd")
    yield sample("arrow-0.17.feather", old.file(old.messages(*small)))
    yield sample(
        "extension.arrows", plain.write(arrow.extension(WORDS, "example.label")), None, "note.extension_type"
    )
    odd_zone = numbers("at", arrow.TIMESTAMP, {1: "../zone"}, "q", [0])
    yield sample("odd-zone.arrows", plain.write(odd_zone), None, "note.time_zone")
    yield sample("two-streams.arrows", plain.write(NUMBERS) + plain.write(WORDS), None, "note.arrow_trailer")


def with_buffer(column: Array, index: int, content: bytes) -> Array:
    return replace(column, buffers=[content if i == index else old for i, old in enumerate(column.buffers)])


def malformed_columns() -> Iterator[tuple[str, Array]]:
    by_name = {column.name: column for column in [*flat_columns(), *nested_columns()]}
    yield "short-buffer", with_buffer(NUMBERS, 1, bytes(11))
    yield "wrong-null-count", replace(NUMBERS, nulls=2)
    yield "falling-offsets", with_buffer(WORDS, 1, pack("i", [0, 3, 2, 8]))
    yield "far-offset", with_buffer(by_name["list"], 1, pack("i", [0, 2, 2, 3]))
    yield "bad-text", with_buffer(WORDS, 2, b"teacaf\xe9\xe9")
    yield "far-view", with_buffer(by_name["view"], 2, b"longer than")
    yield "far-list-view", with_buffer(by_name["list_view"], 2, pack("i", [2, 0, 6]))
    yield "short-child", replace(by_name["struct"], children=[strings("s", ["a"])])
    yield "far-index", with_buffer(COLOURS, 1, bytes([2, 0, 0]))
    yield "unknown-tag", with_buffer(by_name["sparse"], 0, bytes([9, 6, 9]))
    yield "far-member", with_buffer(by_name["dense"], 1, pack("i", [0, 6, 1]))
    yield "short-runs", arrow.run_ends("runs", 4, [2, 3], integers("values", [1, 2]))
    yield "falling-runs", arrow.run_ends("runs", 3, [3, 3], integers("values", [1, 2]))


def hostile() -> Iterator[Sample]:
    plain = Writer()
    for name, column in malformed_columns():
        yield sample(f"{name}.arrows", plain.write(column), "malformed.arrow")
    outside = Writer(batch_fields={2: arrow.Vector([pack("q", [0, 1]), pack("q", [1 << 40, 12])])})
    yield sample("buffer-outside.arrows", outside.write(NUMBERS), "malformed.arrow")
    yield sample("no-dictionary.arrows", plain.stream(plain.messages(COLOURS)[::2]), "malformed.arrow")
    yield sample("repeated-block.arrow", plain.file(plain.messages(NUMBERS), repeat=9), "malformed.arrow")
    yield sample("cut-short.arrows", plain.write(NUMBERS)[:-20], "malformed.truncated")
    pickled = arrow.extension(NUMBERS, "arrow.py_extension_type", "Vcanary\n.")
    yield sample("pickled-type.arrows", plain.write(pickled), "code_exec.arrow_extension")
    two_schemas = plain.file(plain.messages(NUMBERS), schema=plain.schema([replace(NUMBERS, name="m")]))
    yield sample("two-schemas.arrow", two_schemas, "ambiguous.arrow_schema")
    yield sample("version-1.feather", b"FEA1" + bytes(24) + b"FEA1", "unsupported.feather_v1")
    yield sample(
        "tensor.arrows",
        plain.stream([plain.schema([NUMBERS]), Message(arrow.TENSOR, {})]),
        "unsupported.arrow",
    )
    endless = arrow.run_ends("n", 1 << 60, [1 << 60], integers("values", [1]), "q")
    yield sample("endless-run.arrows", plain.write(endless), "limit.expanded")
