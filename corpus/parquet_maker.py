"""Writes small Parquet files, including forms that no current writer produces, and damaged ones."""

import struct
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from os.path import commonprefix
from typing import Any

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)
PLAIN, RLE, BIT_PACKED, DELTA, DELTA_LENGTH, DELTA_BYTES, DICTIONARY, SPLIT, ALP = 0, *range(3, 11)
UNCOMPRESSED, SNAPPY, GZIP, LZO, BROTLI, LZ4, ZSTD, LZ4_RAW = range(8)

# A Thrift struct, by field id. None leaves a field out, and a plain int is an i32.
Fields = dict[int, Any]
# A repetition level, a definition level, and a value or None.
Entry = tuple[int, int, Any]

STRING: Fields = {6: 0}
MAP: Fields = {6: 1}
MAP_KEY_VALUE: Fields = {6: 2}
LIST: Fields = {6: 3}


class I8(int):
    """A Thrift byte."""


class I64(int):
    """A Thrift i64."""


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def zigzag(number: int) -> bytes:
    return varint(2 * number if number >= 0 else -2 * number - 1)


def thrift_type(value: Any) -> int:
    if isinstance(value, bool):
        return 1 if value else 2
    return {I8: 3, int: 5, I64: 6, bytes: 8, str: 8, list: 9, dict: 12}[type(value)]


def thrift(value: Any) -> bytes:
    """The compact protocol."""
    if isinstance(value, dict):
        out, last = b"", 0
        for number, item in sorted(value.items()):
            if item is not None:
                step, kind, last = number - last, thrift_type(item), number
                out += bytes([step << 4 | kind]) if step < 16 else bytes([kind]) + zigzag(number)
                out += b"" if isinstance(item, bool) else thrift(item)
        return out + b"\0"
    if isinstance(value, list):
        header = bytes([min(len(value), 15) << 4 | thrift_type(value[0] if value else {})])
        return header + (varint(len(value)) if len(value) >= 15 else b"") + b"".join(map(thrift, value))
    if isinstance(value, int):
        return bytes([value]) if isinstance(value, I8) else zigzag(value)
    content: bytes = value.encode() if isinstance(value, str) else value
    return varint(len(content)) + content


def pack_bits(values: Sequence[int], width: int, count: int) -> bytes:
    return sum(value << (i * width) for i, value in enumerate(values)).to_bytes(count * width // 8, "little")


def run(value: int, count: int, width: int) -> bytes:
    return varint(count << 1) + value.to_bytes((width + 7) // 8, "little")


def runs(values: Sequence[int], width: int) -> bytes:
    """The RLE encoding: each eight values are a repeated run if they can be, and otherwise packed."""
    eights = [values[i : i + 8] for i in range(0, len(values), 8)]
    out = b""
    for repeated, stretch in groupby(eights, lambda eight: eight[0] if len(set(eight)) == 1 else None):
        parts = list(stretch)
        if repeated is None:
            out += varint(len(parts) << 1 | 1) + b"".join(pack_bits(part, width, 8) for part in parts)
        else:
            out += run(repeated, sum(map(len, parts)), width)
    return out


def sized(content: bytes) -> bytes:
    return struct.pack("<I", len(content)) + content


def deltas(values: Sequence[int], bits: int = 32) -> bytes:
    half = 1 << (bits - 1)
    steps = [(b - a + half) % (2 * half) - half for a, b in zip(values, values[1:], strict=False)]
    out = varint(128) + varint(4) + varint(len(values)) + zigzag(values[0] if values else 0)
    for block in (steps[i : i + 128] for i in range(0, len(steps), 128)):
        parts = [[step - min(block) for step in block[i : i + 32]] for i in range(0, 128, 32)]
        widths = [max(part, default=0).bit_length() for part in parts]
        out += zigzag(min(block)) + bytes(widths)
        out += b"".join(pack_bits(part, width, 32) for part, width in zip(parts, widths, strict=True))
    return out


def plain(physical: int, values: Sequence[Any]) -> bytes:
    if physical == BOOLEAN:
        return pack_bits(values, 1, len(values) + 7)
    if physical in (INT96, FIXED):
        return b"".join(values)
    if physical == BYTE_ARRAY:
        return b"".join(map(sized, values))
    letter = {INT32: "i", INT64: "q", FLOAT: "f", DOUBLE: "d"}[physical]
    return struct.pack(f"<{len(values)}{letter}", *values)


def alp(physical: int, values: Sequence[float]) -> bytes:
    """Vectors of eight. Whole numbers are packed, and the others are exceptions."""
    vectors = []
    for part in (values[i : i + 8] for i in range(0, len(values), 8)):
        digits = [int(value) for value in part]
        odd = [i for i, value in enumerate(part) if value != digits[i] or str(value) == "-0.0"]
        width = (max(digits) - min(digits)).bit_length()
        vector = struct.pack(
            "<BBH" + ("iB" if physical == FLOAT else "qB"), 0, 0, len(odd), min(digits), width
        )
        vector += pack_bits([d - min(digits) for d in digits], width, 8)[: (len(part) * width + 7) // 8]
        vectors.append(vector + struct.pack(f"<{len(odd)}H", *odd) + plain(physical, [part[i] for i in odd]))
    offsets = list(accumulate(map(len, vectors), initial=4 * len(vectors)))[:-1]
    return b"\0\0\3" + struct.pack(f"<{1 + len(offsets)}I", len(values), *offsets) + b"".join(vectors)


def encode(physical: int, encoding: int, values: Sequence[Any], dictionary: dict[Any, int]) -> bytes:
    if encoding == DICTIONARY:
        width = (len(dictionary) - 1).bit_length()
        return bytes([width]) + runs([dictionary[value] for value in values], width)
    if encoding == ALP:
        return alp(physical, values)
    if encoding == RLE:
        return sized(runs(values, 1))
    if encoding == DELTA:
        return deltas(values, 32 if physical == INT32 else 64)
    if encoding == DELTA_LENGTH:
        return deltas([len(value) for value in values]) + b"".join(values)
    if encoding == DELTA_BYTES:
        shared = [len(commonprefix(pair)) for pair in zip([b"", *values], values, strict=False)]
        suffixes = [value[size:] for value, size in zip(values, shared, strict=True)]
        return deltas(shared) + encode(physical, DELTA_LENGTH, suffixes, dictionary)
    content = plain(physical, values)
    width = len(content) // len(values) if encoding == SPLIT and values else 1
    return b"".join(content[i::width] for i in range(width))


def lz4_block(content: bytes) -> bytes:
    more = len(content) - 15
    return (
        bytes([len(content) << 4]) if more < 0 else b"\xf0" + b"\xff" * (more // 255) + bytes([more % 255])
    ) + content


def lz4_frame(content: bytes) -> bytes:
    block = sized(lz4_block(content)) if content else b""
    return b"\x04\x22\x4d\x18\x60\x70\x73" + block + bytes(4)


def hadoop_lz4(*blocks: bytes) -> bytes:
    parts = (struct.pack(">I", len(lz4_block(block))) + lz4_block(block) for block in blocks)
    return struct.pack(">I", sum(map(len, blocks))) + b"".join(parts)


def compress(codec: int, content: bytes) -> bytes:
    """Literals alone, up to 64 KiB of them, so that the bytes do not depend on a library's version."""
    size = len(content)
    if codec == SNAPPY:
        return varint(size) + (b"\xf4" + struct.pack("<H", size - 1) + content if content else b"")
    if codec == GZIP:
        block = struct.pack("<BHH", 1, size, size ^ 0xFFFF) + content
        return b"\x1f\x8b\x08" + bytes(7) + block + struct.pack("<II", zlib.crc32(content), size)
    if codec == BROTLI:
        return ((size - 1) << 4 | 1 << 20).to_bytes(3, "little") + content + b"\x03" if content else b"\x06"
    if codec == ZSTD:
        return (
            b"\x28\xb5\x2f\xfd\xa0"
            + struct.pack("<I", size)
            + (size << 3 | 1).to_bytes(3, "little")
            + content
        )
    if codec == LZ4:
        return hadoop_lz4(content)
    return lz4_block(content) if codec == LZ4_RAW else content


@dataclass(frozen=True)
class Node:
    """A field of the schema: a leaf with a physical type, or a group. `more` joins its SchemaElement."""

    name: str
    content: "int | Sequence[Node]"
    repetition: int = OPTIONAL
    more: Fields = field(default_factory=dict)
    encoding: int = PLAIN

    def elements(self) -> list[Fields]:
        own = {3: self.repetition, 4: self.name}
        if isinstance(self.content, int):
            return [own | {1: self.content} | self.more]
        return [own | {5: len(self.content)} | self.more, *(e for c in self.content for e in c.elements())]

    def paths(self) -> "list[tuple[Node, ...]]":
        if isinstance(self.content, int):
            return [(self,)]
        return [(self, *path) for child in self.content for path in child.paths()]


def list_of(name: str, item: Node, repetition: int = OPTIONAL) -> Node:
    """The standard form. Its value is written as `items(...)` gives it."""
    return Node(name, [Node("list", [item], REPEATED)], repetition, LIST)


def items(*values: Any) -> dict[str, Any]:
    return {"list": [{"element": value} for value in values]}


def shred(
    path: Sequence[Node], value: Any, start: int = 0, defined: int = 0, depth: int = 0
) -> Iterator[Entry]:
    """The entries of one leaf in a record, where a group is a dict and a repeated field a list."""
    if not path:
        yield start, defined, value.encode() if isinstance(value, str) else value
        return
    node, inner = path[0], value.get(path[0].name)
    if inner is None or inner == []:
        yield start, defined, None
    elif node.repetition == REPEATED:
        for i, item in enumerate(inner):
            yield from shred(path[1:], item, depth + 1 if i else start, defined + 1, depth + 1)
    else:
        yield from shred(path[1:], inner, start, defined + node.repetition, depth)


@dataclass
class Writer:
    """How to write a file. Each set of Fields overrides those of every structure of its name."""

    version: int = 1
    codec: int = UNCOMPRESSED
    page_entries: int = 1000
    group_rows: int = 1 << 30
    checksums: bool = False
    level_encoding: int = RLE
    properties: Sequence[tuple[str, bytes]] = ()
    footer: Fields = field(default_factory=dict)
    group: Fields = field(default_factory=dict)
    chunk: Fields = field(default_factory=dict)
    column: Fields = field(default_factory=dict)
    page: Fields = field(default_factory=dict)
    data_header: Fields = field(default_factory=dict)
    dictionary_header: Fields = field(default_factory=dict)
    # In place of what would be written: a leaf's entries by its name, a page's levels or values, a codec.
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    levels: bytes | None = None
    values: bytes | None = None
    compressor: Callable[[bytes], bytes] | None = None
    before_pages: bytes = b""

    def _page(self, header: Fields, uncompressed: bytes, content: bytes) -> bytes:
        stored = uncompressed + (
            self.compressor(content) if self.compressor else compress(self.codec, content)
        )
        checksum = struct.unpack("<i", struct.pack("<I", zlib.crc32(stored)))[0] if self.checksums else None
        return thrift({2: len(uncompressed + content), 3: len(stored), 4: checksum} | header) + stored

    def _levels(self, levels: Sequence[int], largest: int) -> bytes:
        width = largest.bit_length()
        if not width:
            return b""
        if self.level_encoding == BIT_PACKED:
            digits = "".join(f"{level:0{width}b}" for level in levels)
            return bytes(int(digits[i : i + 8].ljust(8, "0"), 2) for i in range(0, len(digits), 8))
        content = runs(levels, width) if self.levels is None else self.levels
        return sized(content) if self.version == 1 else content

    def _data_page(self, path: Sequence[Node], entries: Sequence[Entry], content: bytes) -> bytes:
        repetitions = self._levels([e[0] for e in entries], sum(n.repetition == REPEATED for n in path))
        definitions = self._levels([e[1] for e in entries], sum(n.repetition != REQUIRED for n in path))
        if self.version == 1:
            header = {1: len(entries), 2: path[-1].encoding, 3: self.level_encoding, 4: self.level_encoding}
            return self._page(
                {1: 0, 5: header | self.data_header} | self.page, b"", repetitions + definitions + content
            )
        header = {1: len(entries), 2: sum(e[2] is None for e in entries), 3: sum(e[0] == 0 for e in entries)}
        header |= {4: path[-1].encoding, 5: len(definitions), 6: len(repetitions)}
        return self._page(
            {1: 3, 8: header | self.data_header} | self.page, repetitions + definitions, content
        )

    def _chunk(self, path: Sequence[Node], rows: Sequence[Any], out: bytearray) -> Fields:
        leaf, start = path[-1], len(out)
        assert isinstance(leaf.content, int)
        entries = self.entries.get(leaf.name) or [entry for row in rows for entry in shred(path, row)]
        distinct = dict.fromkeys(entry[2] for entry in entries if entry[2] is not None)
        dictionary = {value: i for i, value in enumerate(distinct)}
        if leaf.encoding == DICTIONARY:
            header = {1: 2, 7: {1: len(dictionary), 2: PLAIN} | self.dictionary_header}
            out += self._page(header, b"", plain(leaf.content, list(dictionary)))
        places = {9: I64(len(out)), 11: I64(start) if len(out) > start else None}
        out += self.before_pages
        for page in (entries[i : i + self.page_entries] for i in range(0, len(entries), self.page_entries)):
            content = encode(
                leaf.content, leaf.encoding, [e[2] for e in page if e[2] is not None], dictionary
            )
            out += self._data_page(path, page, content if self.values is None else self.values)
        column = {1: leaf.content, 2: [leaf.encoding], 3: [node.name for node in path], 4: self.codec}
        column |= {5: I64(len(entries)), 6: I64(len(out) - start), 7: I64(len(out) - start)}
        return {2: I64(0), 3: column | places | self.column} | self.chunk

    def write(self, columns: Sequence[Node], rows: Sequence[dict[str, Any]]) -> bytes:
        out, groups = bytearray(b"PAR1"), []
        for part in (rows[i : i + self.group_rows] for i in range(0, len(rows), self.group_rows)):
            chunks = [self._chunk(path, part, out) for column in columns for path in column.paths()]
            groups.append({1: chunks, 2: I64(0), 3: I64(len(part))} | self.group)
        properties = [{1: key, 2: value} for key, value in self.properties]
        schema = Node("schema", columns, REQUIRED).elements()
        footer = thrift({1: 1, 2: schema, 3: I64(len(rows)), 4: groups, 5: properties or None} | self.footer)
        return bytes(out) + footer + struct.pack("<I", len(footer)) + b"PAR1"

    def write_column(self, column: Node, values: Sequence[Any]) -> bytes:
        return self.write([column], [{column.name: value} for value in values])


def int96(days_from_1970: int, nanoseconds: int = 0) -> bytes:
    return struct.pack("<qi", nanoseconds, days_from_1970 + 2440588)
