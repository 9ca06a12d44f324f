"""Blosc2 starts Python to find a codec that it lacks, so chunks that could name one are incomplete."""

import struct

import array_maker as make
import h5py
import pytest
from support.command import finding_codes

BLOSC2 = 32026
ZSTD = 5
PLUGIN = 37
RUN_OF_ZEROS = 0x81 << 56


def piece(values, codec=ZSTD, last_filter=1, flags=7, item_size=8, special=0):
    sizes = struct.pack("<3I", len(values), len(values), 32 + len(values))
    pipeline = bytes(5) + bytes([last_filter, codec]) + bytes(8)
    return bytes([5, 1, flags, item_size]) + sizes + pipeline + bytes([special]) + values


def index(*entries, **options):
    return piece(struct.pack(f"<{len(entries)}Q", *entries), **options)


PLAIN = piece(bytes(8))
FOREIGN = piece(bytes(8), codec=PLUGIN, flags=0xC5)
FIRST = index(0)


def frame(pieces=PLAIN, offsets=FIRST, kind=0, codec=ZSTD):
    header = b"\x9e\xa8b2frame\0" + struct.pack(">BIBQ", 0xD2, 97, 0xCF, 97 + len(pieces + offsets))
    header += bytes([0xA4, 0x12, kind, 0x55, 3]) + struct.pack(">BQBQ", 0xD3, 8, 0xD3, len(pieces))
    return (header.ljust(77, b"\0") + bytes([codec])).ljust(97, b"\0") + pieces + offsets


def stored(last, shape=(3, 3), filter_id=BLOSC2, mask=0, parameters=None, **options):
    def fill(file):
        dataset = file.create_dataset(
            "a",
            shape,
            "i8",
            chunks=(1, 1),
            compression=filter_id,
            compression_opts=parameters,
            allow_unknown_filter=True,
        )
        dataset.id.write_direct_chunk((0, 0), frame())
        dataset.id.write_direct_chunk((shape[0] - 1, shape[1] - 1), last, mask)

    return make.hdf5(fill, **options)


def with_filter_name(name):
    return stored(frame(FOREIGN), filter_id="gzip").replace(b"deflate\0", name)


def with_packed_links(filter_id, count=0):
    def fill(file):
        creation = h5py.h5p.create(h5py.h5p.GROUP_CREATE)
        creation.set_link_creation_order(h5py.h5p.CRT_ORDER_TRACKED)
        # h5py offers this call only for datasets.
        h5py.h5i.inc_ref(creation)
        h5py.h5p.PropDCID(creation.id).set_filter(filter_id, h5py.h5z.FLAG_OPTIONAL, (1,))
        h5py.h5g.create(file.id, b"g", gcpl=creation)
        for number in range(count):
            file[f"g/{number}"] = h5py.SoftLink("/")

    return make.hdf5(fill)


def with_heap_filter(filter_id):
    """The group names another filter than its heap, whose blocks have skipped it."""
    content = bytearray(with_packed_links(32999, 12))
    start = content.index(b"FRHP")
    filters = start + 154
    stop = filters + struct.unpack_from("<H", content, start + 7)[0]
    struct.pack_into("<H", content, content.index(struct.pack("<H", 32999), filters), filter_id)
    struct.pack_into("<I", content, stop, make.metadata_checksum(content[start:stop]))
    return bytes(content)


SOUND = {
    "deflated-links": lambda: with_packed_links(h5py.h5z.FILTER_DEFLATE),
    "other-heap": lambda: with_heap_filter(32998),
    "plain": lambda: stored(frame()),
    "run": lambda: stored(frame(b"", index(RUN_OF_ZEROS))),
    "own-codec": lambda: stored(frame(piece(bytes(8), codec=33, last_filter=35))),
    "own-parameters": lambda: stored(frame(), parameters=(1, 0, 8, 8, 5, 36, ZSTD, 2, 100, 100)),
    "sparse": lambda: stored(frame(), (300, 300)),
    "other-filter": lambda: stored(frame(FOREIGN), filter_id=32999),
}
DOUBTED = {
    "codec": lambda: stored(frame(FOREIGN)),
    "filter": lambda: stored(frame(piece(bytes(8), last_filter=PLUGIN))),
    "codec-to-write": lambda: stored(frame(), parameters=(1, 0, 8, 8, 5, 1, PLUGIN)),
    "filter-to-write": lambda: stored(frame(), parameters=(1, 0, 8, 8, 5, PLUGIN)),
    "links": lambda: with_packed_links(BLOSC2),
    "heap": lambda: with_heap_filter(BLOSC2),
    "header": lambda: stored(frame(codec=PLUGIN)),
    "in-index": lambda: stored(frame(offsets=index(0, codec=PLUGIN))),
    "packed-index": lambda: stored(frame(offsets=index(0, flags=5))),
    "special-index": lambda: stored(frame(offsets=index(0, special=0x40))),
    "narrow-index": lambda: stored(frame(PLAIN + FOREIGN, index(RUN_OF_ZEROS + len(PLAIN), item_size=4))),
    "later-piece": lambda: stored(frame(PLAIN + FOREIGN, index(len(PLAIN)))),
    "two-pieces": lambda: stored(frame(PLAIN + FOREIGN, index(0, len(PLAIN)))),
    "folder": lambda: stored(frame(kind=1)),
    "cut": lambda: stored(frame()[:100]),
    "skipped": lambda: stored(frame(FOREIGN), mask=1),
    "user-block": lambda: stored(frame(), userblock_size=512),
    "beyond-largest": lambda: stored(frame()).replace(
        struct.pack("<4Q", 3, 3, 3, 3), struct.pack("<4Q", 3, 3, 3, 2)
    ),
    "name": lambda: with_filter_name(b"blosc2\0\0"),
    "longer-name": lambda: with_filter_name(b"blosc2:\0"),
}


@pytest.mark.parametrize("name", SOUND)
def test_frames_as_writers_make_them_are_complete(gb, name):
    report = gb.scan(gb.file("a.h5", SOUND[name]()))
    assert (report["verdict"], report["complete"]) == ("accepted", True)


@pytest.mark.parametrize("name", DOUBTED)
def test_a_frame_that_could_need_a_plugin_is_incomplete(gb, name):
    report = gb.scan(gb.file("a.h5", DOUBTED[name]()))
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.second_reading" in finding_codes(report)
