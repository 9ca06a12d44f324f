"""Zips as pairs of a local and a central record, and changes to one of them or to the layout."""

import stat
import struct
from dataclasses import dataclass, replace

import archive_maker as make
from archive_maker import ZipEntry


@dataclass
class Pair:
    local: ZipEntry
    central: ZipEntry | None
    gap: bytes = b""


def added(pairs, entry):
    pairs.append(Pair(entry, entry))


def set_fields(rng, pair, **fields):
    side = rng.choice(["both", "both", "local", "central"])
    if side != "central":
        pair.local = replace(pair.local, **fields)
    if side != "local" and pair.central:
        pair.central = replace(pair.central, **fields)


# Each change takes the random source, the pairs, one of them, and an entry that would run code.


def add_bait(rng, pairs, pair, bait):
    added(pairs, bait)


def respell_bait(rng, pairs, pair, bait):
    starts = [
        "./",
        "x/../",
        "a\\",
        "a.data/purelib/",
        "a.data/../b/purelib/",
        "a.data/data/lib/site-packages/",
    ]
    ends = ["/", "/.", " ", "\0.txt", "\\"]
    name = rng.choice([rng.choice(starts) + bait.name, bait.name + rng.choice(ends), bait.name.upper()])
    added(pairs, replace(bait, name=name, host=rng.choice([0, 3])))


def second_name(rng, pairs, pair, bait):
    if rng.random() < 0.3:
        added(pairs, bait)
        bait = replace(bait, name=pair.local.name + ".other")
    folder, slash, name = bait.name.rpartition("/")
    other = rng.choice(
        [bait.name + ".txt", f"{folder}{slash}\u00e9{name}", "\u00e9/" + bait.name, "\u00e9" + bait.name]
    )
    stored, path = rng.sample([bait.name, other], 2)
    added(pairs, replace(bait, name=stored, flags=0x800))
    set_fields(rng, pairs[-1], extra=make.unicode_path(stored.encode(), path))


def odd_mode(rng, pairs, pair, bait):
    added(pairs, replace(bait, data=rng.choice([bait.data, b""])))
    mode = rng.choice([stat.S_IFLNK, stat.S_IFDIR, stat.S_IFIFO, 0]) | 0o755
    set_fields(rng, rng.choice([pair, pairs[-1]]), mode=mode, host=rng.choice([0, 3, 3, 16, 19]))


def odd_field(rng, pairs, pair, bait):
    fields = [
        {"flags": 1 << rng.randrange(16)},
        {"method": 0},
        {"size": rng.choice([0, 1, len(pair.local.data) + 1])},
        {"crc": 0},
        {"zip64": True},
        {"descriptor": rng.choice(["<4s3I", "<3I", "<4sI2Q"])},
        {"extra": make.extra_field(1, struct.pack("<QQ", 1, 1))},
        {"extra": rng.choice([b"\0", b"up\xff\0", make.LIBARCHIVE_LINK_FIELD])},
        {"packed": pair.local.stored() + rng.choice([b"\0", bait.local()])},
        {"name": bait.name},
    ]
    set_fields(rng, pair, **rng.choice(fields))


def streamed(rng, pairs, pair, bait):
    """A member that a streaming reader may take otherwise, and then one whose data holds a header."""
    mode = rng.choice([stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR]) | 0o755
    field = make.extra_field(0x6C78, struct.pack("<BBBI", 5, 20, 3, mode << 16))
    entry = ZipEntry(
        "k" + rng.choice(["", "", "/", "\\"]),
        rng.choice([b"", b"d"]),
        method=rng.choice([0, 8]),
        mode=mode,
        extra=rng.choice([b"", field]),
        descriptor=rng.choice(["", "", "<4s3I", "<3I", "<4sI2Q"]),
    )
    added(pairs, entry)
    added(pairs, ZipEntry("s", bytes(8) + bait.local(), method=0))


def orphan(rng, pairs, pair, bait):
    pairs.insert(rng.randrange(len(pairs)), Pair(bait, None))


def gap(rng, pairs, pair, bait):
    pair.gap = rng.choice([bytes(7), b"#!/bin/sh\n", make.zipped(bait)])


def repeat(rng, pairs, pair, bait):
    added(pairs, replace(pair.local, data=rng.choice([pair.local.data, bait.data])))


CHANGES = [
    add_bait,
    add_bait,
    respell_bait,
    respell_bait,
    second_name,
    odd_mode,
    odd_field,
    odd_field,
    streamed,
    orphan,
    gap,
    repeat,
]


def pack(rng, pairs, bait):
    body, centrals = b"", []
    for pair in pairs:
        body += pair.gap
        centrals += [pair.central.central(len(body))] if pair.central else []
        body += pair.local.local()
    comment = rng.choice([b""] * 12 + [b"c", make.zipped(bait)])
    whole = bytearray(make.zip_around(body, *centrals, comment=comment, zip64=rng.random() < 0.1))
    if rng.random() < 0.15:
        whole[rng.randrange(len(body), len(whole))] = rng.choice([0, 1, 8, 0xFF])
    return bytes(whole)


def mutate(rng, files, baits):
    """Gives the zip, and the names of the changes."""
    pairs = [Pair(ZipEntry(name, data), ZipEntry(name, data)) for name, data in files.items()]
    changes = rng.choices(CHANGES, k=rng.choice([1, 1, 2, 3]))
    for change in changes:
        bait = ZipEntry(*rng.choice(list(baits.items())))
        change(rng, pairs, rng.choice(pairs), bait)
    return pack(rng, pairs, bait), [change.__name__ for change in changes]
