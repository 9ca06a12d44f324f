"""Frames of zstd that no compressor writes."""

import struct

# libzstd checks short streams by itself, and takes its fast way only for longer ones.
FITTING = 200


def zstd_with_literals(counts, is_one_segment):
    """Four streams hold these numbers of one-bit codes, where the header asks each for FITTING."""
    streams = [(1 << count).to_bytes(count // 8 + 1, "little") for count in counts]
    packed = b"\x8a" + bytes(5) + b"\x10" + struct.pack("<3H", *map(len, streams[:3])) + b"".join(streams)
    block = (2 | 1 << 2 | 4 * FITTING << 4 | len(packed) << 14).to_bytes(3, "little") + packed + b"\0"
    header = b"\x60" + struct.pack("<H", 4 * FITTING - 256) if is_one_segment else b"\0\0"
    return b"\x28\xb5\x2f\xfd" + header + (len(block) << 3 | 5).to_bytes(3, "little") + block
