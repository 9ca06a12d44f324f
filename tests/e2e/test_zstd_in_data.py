"""Pages and chunks whose zstd literals do not fit their bits, on which versions of libzstd differ."""

import struct

import array_maker
import arrow_maker as arrow
import h5py
import numpy as np
import parquet_maker as pq
import pytest
from support.features import report_on
from support.zstd import FITTING, zstd_with_literals

SHORT = FITTING - 1
TAIL = b"\n" * 4 * FITTING
SKIPPABLE = b"\x50\x2a\x4d\x18\1\0\0\0x"


def literals(count):
    return zstd_with_literals([count, FITTING, FITTING, FITTING], True)


def packed(content, count):
    """Its last bytes come from four streams, of which the first has `count` codes."""
    head = pq.compress(pq.ZSTD, content[: -len(TAIL)])
    return head + SKIPPABLE + literals(count)


def is_sound(gb, name, content):
    report = gb.scan(gb.file(name, content))
    return report["verdict"] == "accepted" and report["complete"]


def parquet(member, count):
    writer = pq.Writer(codec=pq.ZSTD, compressor=lambda page: packed(page, count))
    members = [pq.Node(name, pq.BYTE_ARRAY, more=pq.STRING) for name in ("bytes", member)]
    writer.values = pq.sized(b"a.png") + TAIL
    return writer.write_column(pq.Node("image", members), [{"bytes": "a.png", member: "a.png"}])


class ArrowWriter(arrow.Writer):
    count = FITTING

    def _compress(self, content):
        return content and arrow.number("q", len(content + TAIL)) + packed(content + TAIL, self.count)


def stream(member, count, wrap=lambda cells: cells):
    writer = ArrowWriter(codec="zstd")
    writer.count = count
    members = arrow.strings("bytes", [None]), arrow.strings(member, ["a.png"])
    return writer.write(wrap(arrow.nested(arrow.array("image", arrow.STRUCT, {}, [1]), *members)))


def indexed_stream(member, count):
    return stream(member, count, lambda cells: arrow.indexed("image", [0], cells))


@pytest.mark.parametrize("write", [parquet, stream, indexed_stream])
def test_in_a_column_with_paths(gb, write):
    assert is_sound(gb, "a", write("path", FITTING))
    assert not is_sound(gb, "b", write("path", SHORT))
    assert is_sound(gb, "c", write("word", SHORT))


def in_blosc(frames, size):
    return struct.pack("<4B5I", 2, 1, 0x90, 1, size, size, 24 + len(frames), 20, len(frames)) + frames


FILTERS = {"zstd": (32015, lambda frames, size: frames), "blosc": (32001, in_blosc)}


@pytest.mark.parametrize("count", [FITTING, SHORT])
@pytest.mark.parametrize(("number", "wrap"), FILTERS.values(), ids=FILTERS)
def test_in_the_index_of_pickled_rows(gb, number, wrap, count):
    def fill(file):
        form = {"shape": (1,), "dtype": h5py.vlen_dtype("u1"), "chunks": (64,), "maxshape": (None,)}
        plain = file.create_dataset("plain", **form)
        plain[0] = np.frombuffer(b"N.", "u1")
        file.flush()
        _, chunk = plain.id.read_direct_chunk((0,))
        rows = file.create_dataset("rows", **form, compression=number, allow_unknown_filter=True)
        rows.id.write_direct_chunk((0,), wrap(packed(chunk, count), len(chunk)))
        rows.attrs["PSEUDOATOM"] = np.bytes_(b"object")

    assert is_sound(gb, "a.h5", array_maker.hdf5(fill)) == (count == FITTING)


@pytest.mark.parametrize("count", [FITTING, SHORT])
def test_in_text_of_a_fixed_size(gb, count):
    def fill(file):
        cells = file.create_dataset(
            "v", (1,), "S800", chunks=(1,), compression=32015, allow_unknown_filter=True
        )
        cells.id.write_direct_chunk((0,), literals(count))

    report = report_on(gb, {"train.h5": array_maker.hdf5(fill)})
    assert (report["verdict"] == "accepted" and report["complete"]) == (count == FITTING)
