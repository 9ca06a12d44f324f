"""Compression, against the tools that define it."""

import random
import struct
import subprocess
import zlib

import archive_maker as make
import pytest
from support.archives import digests, digests_of, is_doubted, outcome, sha256
from support.zstd import FITTING, zstd_with_literals

RNG = random.Random(5)
WORDS = [RNG.randbytes(RNG.randint(1, 9)) for _ in range(3000)]
# Large and varied enough to fill LZW's table, and to take every codec through many reads.
FILES = {"words": b"".join(RNG.choices(WORDS, k=120_000)), "noise": RNG.randbytes(150_000), "empty": b""}
TAR = make.tar_of(FILES)
TOOLS = {
    "gzip": "gzip",
    "bzip2 -1": "bzip2",
    "xz -0": "xz",
    "xz -0 --check=sha256 --block-size=100000": "xz",
    "xz --x86 --lzma2=preset=0": "xz",
    "xz -0 --format=lzma": "lzma",
    "lzip -0": "lzip",
    "lz4": "lz4",
    "lz4 -B4 -BD -BX": "lz4",
    "lz4 -l": "lz4",
    "zstd": "zstd",
    "zstd --long=28": "zstd",
    "zstd --zstd=wlog=10": "zstd",
    "zstd -19 --zstd=wlog=14": "zstd",
    "compress -f": "compress",
    "compress -f -b 10": "compress",
    "compress -f -b 13": "compress",
}


def packed(tool, data):
    return subprocess.run([*tool.split(), "-c"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("tool", TOOLS)
def test_reads_what_the_tool_wrote(gb, tool):
    path = gb.file("upload", packed(tool, TAR))
    report = gb.scan(path)
    assert (report["format"], report["compression"], report["findings"]) == ("tar", [TOOLS[tool]], [])
    assert digests(report["result"]) == digests_of(FILES)
    assert gb.data("read", path, "--member", "noise", "--to", "raw") == FILES["noise"]


@pytest.mark.parametrize("tool", ["gzip", "bzip2 -1", "xz -0", "lzip -0", "lz4", "lz4 -l", "zstd"])
def test_frames_are_joined(gb, tool):
    content = b"".join(packed(tool, part) for part in (TAR[:100], b"", TAR[100:9000], TAR[9000:]))
    assert digests(gb.result(gb.file("upload", content))) == digests_of(FILES)


@pytest.mark.parametrize("tool", ["gzip", "bzip2 -1", "xz -0", "lzip -0", "lz4", "zstd"])
def test_damage_after_the_last_member_is_found(gb, tool):
    content = packed(tool, make.tar_of({"a": b"1"}) + bytes(1 << 20))
    assert outcome(gb, "cut", content[:-1]) == "malformed.truncated"
    assert outcome(gb, "flipped", make.flipped(content, -3)).startswith("malformed.")


def test_layers_are_listed_outermost_first(gb):
    assert gb.scan(gb.file("a", make.zstd(make.gz(TAR))))["compression"] == ["zstd", "gzip"]


def test_window_is_bounded_by_the_memory_budget(gb):
    content = make.zstd(TAR, window_log=26)
    assert outcome(gb, "a", content, "--limit", "max_memory_bytes=128M") == set()
    assert outcome(gb, "a", content, "--limit", "max_memory_bytes=32M") == "limit.memory"


def test_gzip_header_crc_and_flags_are_checked(gb):
    body = make.gz(TAR)[10:]
    assert outcome(gb, "a", b"\x1f\x8b\x08\x02" + bytes(8) + body) == "malformed.checksum"
    assert outcome(gb, "a", b"\x1f\x8b\x08\x20" + bytes(6) + body) == "malformed.compression"
    assert outcome(gb, "a", b"\x1f\x8b\x08\x08" + bytes(6) + b"endless name") == "malformed.truncated"


def test_expansion_is_counted_once_though_the_stream_is_read_twice(gb):
    archive = make.tar_of({"pad": bytes(1 << 20), "a.json": b"{}"})
    assert outcome(gb, "a", make.gz(archive), "--limit", f"max_expanded_bytes={len(archive)}") == set()
    assert (
        outcome(gb, "a", make.gz(archive), "--limit", f"max_expanded_bytes={len(archive) - 1}")
        == "limit.expanded"
    )


def deflate64_zip(stream, data):
    return make.zipped(make.ZipEntry("a", data, 9, packed=stream))


def test_deflate64_reads_dynamic_blocks(gb):
    """Without a match of 258 bytes, deflate is also Deflate64."""
    stream = zlib.compress(FILES["words"], wbits=-15)
    assert digests(gb.result(gb.file("a.zip", deflate64_zip(stream, FILES["words"])))) == {
        "a": sha256(FILES["words"])
    }


def test_deflate64_reaches_further_than_deflate(gb):
    history = FILES["noise"][:60_000]
    stored = b"\0" + struct.pack("<HH", len(history), len(history) ^ 0xFFFF) + history

    def extra(number, count):
        return f"{number:0{count}b}"[::-1]

    # A last, fixed block: length 3 + 997 by symbol 285, distance 49153 + 10847 by symbol 31, and its end.
    bits = "110" + "11000101" + extra(997, 16) + "11111" + extra(10_847, 14) + "0000000"
    stream = stored + int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
    data = history + history[:1000]
    assert gb.data("read", gb.file("a.zip", deflate64_zip(stream, data)), "--member", "a") == data
    assert outcome(gb, "b.zip", deflate64_zip(stream[len(stored) :], data)) == "malformed.compression"


@pytest.mark.parametrize(
    ("name", "stored", "content", "expected"),
    [
        ("notes.txt.gz", b"conf.yaml", b"a: !!python/name:canary.x\n", {"note.false_suffix"}),
        ("notes.gz", b"conf.yaml", b"a: !!python/name:canary.x\n", {"note.false_suffix"}),
        ("notes.txt.gz", b"export.csv", b"a,b\n1,2\n", set()),
        ("a.jsonl.gz", b"b.json", b'{"a": 1}\n{"a": 2}\n', set()),
        ("a.yml.gz", b"b.yaml", b"a: 1\n", set()),
        ("upload", b"b.tar", make.tar_of({"a": b"x"}), set()),
    ],
    ids=range(6),
)
def test_the_name_in_a_gzip_header_is_a_promise(gb, name, stored, content, expected):
    plain = make.gz(content)
    assert outcome(gb, name, plain[:3] + b"\x08" + plain[4:10] + stored + b"\0" + plain[10:]) == expected


def zstd_with_match(offset, is_last):
    """The window is 1 KiB, and one match of 32 bytes follows 2 KiB of text."""

    def block(kind, body, is_last=False):
        return (len(body) << 3 | kind << 1 | is_last).to_bytes(3, "little") + body

    code = (offset + 3).bit_length() - 1
    sequence = bytes([0, 1, 0x54, 0, code, 29]) + (offset + 3).to_bytes(code // 8 + 1, "little")
    end = b"" if is_last else block(0, b"", True)
    return b"\x28\xb5\x2f\xfd\0\0" + block(0, b"one\n" * 256) * 2 + block(2, sequence, is_last) + end


@pytest.mark.parametrize("is_last", [False, True], ids=["amid", "last"])
def test_a_match_of_zstd_from_before_its_window(gb, is_last):
    assert not is_doubted(gb, "a.txt.zst", zstd_with_match(1024, is_last))
    assert is_doubted(gb, "b.txt.zst", zstd_with_match(1025, is_last))
    assert is_doubted(gb, "c.txt.zst", make.zstd(b"one\n") + zstd_with_match(2000, is_last))


@pytest.mark.parametrize("is_one_segment", [False, True], ids=["window", "segment"])
@pytest.mark.parametrize("stream", range(4))
def test_literals_of_zstd_that_do_not_fit_their_bits(gb, stream, is_one_segment):
    for count in (FITTING - 1, FITTING, FITTING + 1):
        counts = [count if i == stream else FITTING for i in range(4)]
        report = gb.scan(gb.file(f"{count}.txt.zst", zstd_with_literals(counts, is_one_segment)))
        assert (report["verdict"] == "accepted" and report["complete"]) == (count == FITTING)
