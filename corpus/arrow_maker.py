"""Writes small Arrow streams and files, buffer by buffer, so that any part of one can be wrong."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

from parquet_maker import ZSTD, compress, lz4_frame, pack_bits

NULL, INT, FLOAT, BINARY, UTF8, BOOL, DECIMAL, DATE, TIME, TIMESTAMP, INTERVAL, LIST, STRUCT = range(1, 14)
UNION, FIXED_BINARY, FIXED_LIST, MAP, DURATION, LARGE_BINARY, LARGE_UTF8, LARGE_LIST = range(14, 22)
RUN_ENDS, BINARY_VIEW, UTF8_VIEW, LIST_VIEW, LARGE_LIST_VIEW = range(22, 27)
SCHEMA, DICTIONARY_BATCH, RECORD_BATCH, TENSOR = range(1, 5)
V4, V5 = 3, 4
END = b"\xff\xff\xff\xff\0\0\0\0"

# A FlatBuffers table, by slot. Bytes are a scalar, a list holds tables, and None leaves a field out.
Table = dict[int, Any]


@dataclass(frozen=True)
class Vector:
    """Scalars or structs, already packed."""

    items: Sequence[bytes]


def number(letter: str, value: int) -> bytes:
    return struct.pack("<" + letter, value)


def _place(out: bytearray, value: Any) -> int:
    """Appends a table, a string or a vector, and then all that it points at. Gives its position."""
    links: list[tuple[int, Any]] = []
    if isinstance(value, dict):
        slots = [slot for slot in sorted(value) if value[slot] is not None]
        offsets = [
            8 + 8 * slots.index(slot) if slot in slots else 0 for slot in range(max(slots, default=-1) + 1)
        ]
        out += bytes(-(len(out) + 4 + 2 * len(offsets)) % 8)
        out += struct.pack(f"<{2 + len(offsets)}H", 4 + 2 * len(offsets), 8 + 8 * len(slots), *offsets)
        position = len(out)
        out += number("q", 4 + 2 * len(offsets))
        for item in (value[slot] for slot in slots):
            links += [] if isinstance(item, bytes) else [(len(out), item)]
            out += item.ljust(8, b"\0") if isinstance(item, bytes) else bytes(8)
    else:
        out += bytes(-(len(out) + 4) % 8)
        position = len(out)
        if isinstance(value, list):
            links = [(position + 4 + 4 * i, item) for i, item in enumerate(value)]
            value = Vector([bytes(4)] * len(value))
        parts = [bytes([byte]) for byte in value.encode()] if isinstance(value, str) else value.items
        out += number("I", len(parts)) + b"".join(parts) + b"\0"
    for link, item in links:
        out[link : link + 4] = number("I", _place(out, item) - link)
    return position


def padded(content: bytes) -> bytes:
    return content + bytes(-len(content) % 8)


def flatbuffer(root: Table) -> bytes:
    out = bytearray(4)
    out[:4] = number("I", _place(out, root))
    return padded(bytes(out))


@dataclass(frozen=True)
class Array:
    """A field, with its data in one batch. With a `dictionary`, the type is that of the indices."""

    name: str
    tag: int
    details: Table
    length: int
    buffers: Sequence[bytes]
    children: "Sequence[Array]" = ()
    nulls: int = 0
    properties: Sequence[tuple[str, str]] = ()
    dictionary: "tuple[int, Array] | None" = None

    def field(self) -> Table:
        properties = [{0: key, 1: value} for key, value in self.properties] or None
        own = {0: self.name, 1: None if self.name in ("key", "entries", "run_ends") else b"\1", 6: properties}
        if self.dictionary:
            return (
                self.dictionary[1].field() | own | {4: {0: number("q", self.dictionary[0]), 1: self.details}}
            )
        return own | {2: bytes([self.tag]), 3: self.details, 5: [child.field() for child in self.children]}

    def walk(self) -> "Iterator[Array]":
        yield self
        for child in self.children:
            yield from child.walk()


def pack(letter: str, values: Sequence[Any], order: str = "<") -> bytes:
    return struct.pack(f"{order}{len(values)}{letter}", *values)


def bits(values: Sequence[Any]) -> bytes:
    return pack_bits([bool(value) for value in values], 1, len(values) + 7)


def array(name: str, tag: int, details: Table, values: Sequence[Any], *buffers: bytes) -> Array:
    """`values` give the length, and the validity: None is a null."""
    validity = bits([value is not None for value in values]) if None in values else b""
    return Array(name, tag, details, len(values), [validity, *buffers], nulls=values.count(None))


def numbers(
    name: str, tag: int, details: Table, letter: str, values: Sequence[Any], order: str = "<"
) -> Array:
    return array(name, tag, details, values, pack(letter, [value or 0 for value in values], order))


def integers(name: str, values: Sequence[int | None], letter: str = "i", order: str = "<") -> Array:
    details = {0: number("i", 8 * struct.calcsize(letter)), 1: bytes([letter.islower()])}
    return numbers(name, INT, details, letter, values, order)


def offsets(values: Sequence[Any], letter: str = "i", order: str = "<") -> bytes:
    return pack(letter, [0, *accumulate(len(value or ()) for value in values)], order)


def strings(name: str, values: Sequence[str | None], letter: str = "i", order: str = "<") -> Array:
    encoded = [(value or "").encode() for value in values]
    tag = UTF8 if letter == "i" else LARGE_UTF8
    return array(name, tag, {}, values, offsets(encoded, letter, order), b"".join(encoded))


def views(name: str, values: Sequence[str | None], order: str = "<") -> Array:
    slots, data = b"", b""
    for content in ((value or "").encode() for value in values):
        if len(content) <= 12:
            slots += struct.pack(order + "i12s", len(content), content)
        else:
            slots += struct.pack(order + "i4sii", len(content), content, 0, len(data))
            data += content
    return array(name, UTF8_VIEW, {}, values, slots, data)


def nested(parent: Array, *children: Array) -> Array:
    return replace(parent, children=children)


def lists(
    name: str, values: Sequence[Sequence[int | None] | None], letter: str = "i", order: str = "<"
) -> Array:
    own = array(name, LIST if letter == "i" else LARGE_LIST, {}, values, offsets(values, letter, order))
    return nested(own, integers("item", [item for value in values for item in value or ()], order=order))


def record(name: str, *children: Array) -> Array:
    return Array(name, STRUCT, {}, children[0].length, [b""], children)


def union(
    name: str, tags: Sequence[int], chosen: Sequence[int], places: bytes | None, *members: Array
) -> Array:
    """Dense if it has `places`, which are its offsets."""
    details = {0: number("h", places is not None), 1: Vector([number("i", tag) for tag in tags])}
    return Array(
        name, UNION, details, len(chosen), [bytes(chosen), *([] if places is None else [places])], members
    )


def run_ends(name: str, length: int, ends: Sequence[int], values: Array, letter: str = "i") -> Array:
    return Array(name, RUN_ENDS, {}, length, [], [integers("run_ends", ends, letter), values])


def indexed(
    name: str, indices: Sequence[int | None], values: Array, key: int = 0, letter: str = "b"
) -> Array:
    return replace(integers(name, indices, letter), dictionary=(key, values))


def extension(column: Array, name: str, metadata: str = "") -> Array:
    return replace(
        column, properties=[("ARROW:extension:name", name), ("ARROW:extension:metadata", metadata)]
    )


@dataclass(frozen=True)
class Message:
    kind: int
    header: Table
    body: bytes = b""


@dataclass
class Writer:
    """How to write. `batch_fields` override those of every RecordBatch table."""

    version: int = V5
    big_endian: bool = False
    codec: str | None = None  # "lz4", "zstd", or "stored": lz4 with every buffer left as it is
    marker: bytes = b"\xff\xff\xff\xff"
    batch_fields: Table = field(default_factory=dict)

    def schema(self, columns: Sequence[Array]) -> Message:
        return Message(SCHEMA, {0: number("h", self.big_endian), 1: [column.field() for column in columns]})

    def _compress(self, content: bytes) -> bytes:
        if not self.codec or not content:
            return content
        if self.codec == "stored":
            return number("q", -1) + content
        return number("q", len(content)) + (
            lz4_frame(content) if self.codec == "lz4" else compress(ZSTD, content)
        )

    def batch(self, *columns: Array) -> Message:
        arrays = [part for column in columns for part in column.walk()]
        body, places = b"", []
        for content in (self._compress(buffer) for part in arrays for buffer in part.buffers):
            places.append(pack("q", [len(body), len(content)]))
            body += padded(content)
        viewed = [number("q", len(a.buffers) - 2) for a in arrays if a.tag in (BINARY_VIEW, UTF8_VIEW)]
        header = {
            0: number("q", columns[0].length if columns else 0),
            1: Vector([pack("q", [part.length, part.nulls]) for part in arrays]),
            2: Vector(places),
            3: {0: bytes([self.codec == "zstd"])} if self.codec and self.version == V5 else None,
            4: Vector(viewed) if viewed else None,
        }
        return Message(RECORD_BATCH, header | self.batch_fields, body)

    def dictionary(self, key: int, values: Array, is_delta: bool = False) -> Message:
        data = self.batch(values)
        return Message(
            DICTIONARY_BATCH, {0: number("q", key), 1: data.header, 2: bytes([is_delta])}, data.body
        )

    def dictionaries(self, columns: Sequence[Array]) -> Iterator[Message]:
        for part in (part for column in columns for part in column.walk()):
            if part.dictionary:
                yield from self.dictionaries([part.dictionary[1]])
                yield self.dictionary(*part.dictionary)

    def messages(self, *columns: Array) -> list[Message]:
        return [self.schema(columns), *self.dictionaries(columns), self.batch(*columns)]

    def frame(self, message: Message) -> bytes:
        root: Table = {0: number("h", self.version), 1: bytes([message.kind]), 2: message.header}
        root |= {3: number("q", len(message.body))}
        if self.codec and self.version == V4:
            root[4] = [{0: "ARROW:experimental_compression", 1: self.codec}]
        metadata = flatbuffer(root) + bytes(4 - len(self.marker))
        return self.marker + number("i", len(metadata)) + metadata + message.body

    def stream(self, messages: Sequence[Message]) -> bytes:
        return b"".join(map(self.frame, messages)) + self.marker + bytes(4)

    def file(self, messages: Sequence[Message], schema: Message | None = None, repeat: int = 1) -> bytes:
        """The footer has `schema` if one is given, and lists each batch `repeat` times."""
        blocks: dict[int, list[bytes]] = {SCHEMA: [], DICTIONARY_BATCH: [], RECORD_BATCH: []}
        position = 8
        for message in messages:
            size = len(self.frame(message))
            blocks[message.kind].append(pack("q", [position, size - len(message.body), len(message.body)]))
            position += size
        footer: Table = {0: number("h", self.version), 1: (schema or messages[0]).header}
        footer |= {2: Vector(blocks[DICTIONARY_BATCH]), 3: Vector(blocks[RECORD_BATCH] * repeat)}
        tail = flatbuffer(footer)
        return padded(b"ARROW1\0\0" + self.stream(messages)) + tail + number("i", len(tail)) + b"ARROW1"

    def write(self, *columns: Array) -> bytes:
        """A stream of one batch."""
        return self.stream(self.messages(*columns))
