"""Blocks of rar 5 and rar 4, for archives that no packer at hand can write."""

import stat
import struct
import zlib


def number(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def sized(body):
    return number(len(body)) + body


def block(body):
    return struct.pack("<I", zlib.crc32(sized(body))) + sized(body)


END = block(b"\5\0\0")


def header(name, data, kind=2, attributes=0x20, extra=b"", slack=b""):
    sizes = number(len(extra)) + number(len(data)) + b"\4" + number(len(data))
    fields = number(attributes) + struct.pack("<I", zlib.crc32(data)) + b"\0\0" + sized(name)
    return block(bytes([kind, 3]) + sizes + fields + slack + extra)


def member(name, data=b"inert", **options):
    return header(name, data, **options) + data


def rar5(*blocks, main=b"\1\0\0"):
    return b"Rar!\x1a\7\1\0" + block(main) + b"".join(blocks) + END


def compressed(data, crc):
    """Only literals, each of nine bits."""
    lengths = [9] * 306 + [6] * 64 + [4] * 16 + [6] * 44
    bits = "0101" * 20 + "".join(f"{n:05b}" for n in lengths) + "".join(f"{byte:09b}" for byte in data)
    size = (len(bits) + 7) // 8
    flags = 0xC8 | (len(bits) - 1) % 8
    packed = struct.pack("<BBH", flags, 0x5A ^ flags ^ size & 0xFF ^ size >> 8, size)
    packed += int(bits.ljust(8 * size, "0"), 2).to_bytes(size, "big")
    fields = bytes([0, len(data), 0x20]) if crc is None else struct.pack("<3BI", 4, len(data), 0x20, crc)
    return rar5(block(b"\2\2" + number(len(packed)) + fields + number(3 << 7) + b"\0\1a") + packed)


def old_block(kind, flags, body):
    body = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
    return struct.pack("<H", zlib.crc32(body) & 0xFFFF) + body


def old_member(name, data=b"inert", flags=0x8000, kind=0x74, mode=stat.S_IFREG, system=3):
    fields = (len(data), len(data), system, zlib.crc32(data), 0x576E0000, 20, 0x30, len(name), mode | 0o644)
    return old_block(kind, flags, struct.pack("<IIBIIBBHI", *fields) + name) + data


def old_compressed(data):
    """Only literals, each of nine bits, and then the end of the file."""
    lengths = [9] * 256 + [1] + [0] * 42 + [1, 1] + [0] * 58 + [1, 1] + [0] * 15 + [1, 1] + [0] * 26
    bits = "00" + "0100" * 16 + "0000" * 4 + "".join(f"{n:04b}" for n in lengths)
    bits += "".join(f"1{byte:08b}" for byte in data) + "000"
    size = len(bits) // 8 + 8
    packed = int(bits.ljust(8 * size, "0"), 2).to_bytes(size, "big")
    fields = (size, len(data), 3, zlib.crc32(data), 0x576E0000, 29, 0x33, 1, stat.S_IFREG | 0o644)
    return rar4(old_block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + b"a") + packed)


def rar4(*blocks):
    return b"Rar!\x1a\7\0" + old_block(0x73, 0, bytes(6)) + b"".join(blocks) + old_block(0x7B, 0x4000, b"")
