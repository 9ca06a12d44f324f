"""`datasets` unpacks any data file that Python takes for a tar, so no such file passes for a table."""

import io
import struct
import tarfile

import pytest
from support.features import report_on


def header(checksum, owner=b""):
    block = (b"a" * 100 + b"0000644 " * 3 + b"00000000000 " * 2 + b" " * 8 + b"0").ljust(345)
    block = (block + owner).ljust(511) + b"\n"
    signed = sum(byte - 256 * (byte > 127) for byte in block)
    return block[:148] + checksum(signed).ljust(8) + block[156:]


HIGH = "\x80".encode() * 83


@pytest.mark.parametrize(
    "block",
    [
        header(lambda total: b"+%o" % total),
        header(lambda total: b"0o%o" % total),
        header(lambda total: b"\t%o\n" % total),
        header(lambda total: b"%o_%o" % divmod(total, 8)),
        header(lambda total: b"%+o" % total, HIGH),
        header(lambda total: b"\x80" + total.to_bytes(7, "big")),
    ],
    ids=["plus", "prefix", "tab", "underscore", "signed", "base 256"],
)
def test_a_text_that_python_unpacks_is_rejected(gb, block):
    assert tarfile.is_tarfile(io.BytesIO(block))
    assert report_on(gb, {"train.txt": block})["verdict"] == "rejected"


def test_a_text_with_another_sum_is_only_text(gb):
    report = report_on(gb, {"train.txt": header(lambda total: b"+%o" % (total + 1))})
    assert (report["verdict"], report["complete"]) == ("accepted", True)


def test_a_picture_that_sums_to_zero_is_only_a_picture(gb):
    sizes = struct.pack("<IIIIiiHH", 54 + 768, 0, 54, 40, 16, 16, 1, 24)
    start = (b"BM" + sizes).ljust(345, b"\0")
    whole, rest = divmod(256 + sum(start), 128)
    picture = (start + b"\x80" * whole + bytes([256 - rest])).ljust(54 + 768, b"\0")
    assert tarfile.is_tarfile(io.BytesIO(picture))
    report = report_on(gb, {"a.bmp": picture})
    assert (report["verdict"], report["complete"]) == ("accepted", True)
