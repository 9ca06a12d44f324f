"""Whatever damage glovebox accepts, Python's readers must see the same files."""

import io
import random
import stat
import tarfile
import zipfile
import zlib

import archive_maker as make
import pytest
from support.archives import digests, sha256
from support.command import ROOT, code_of, json_lines

MUTANTS = 250
TAR_FIELDS = [0, 1, 99, 124, 125, 133, 134, 135, 156, 156, 156, 157, 257, 262, 263, 345, 346, 386, 482, 494]


def mutate_tar(rng, content):
    """Changes a field or an extension, and mends the header's checksum."""
    data = bytearray(content)
    start = rng.choice([at for at in range(0, len(data), 512) if data[at + 257 : at + 262] == b"ustar"])
    at = start + (rng.choice(TAR_FIELDS) if rng.random() < 0.7 else 512 + rng.randrange(90))
    data[at] = rng.choice(b"\0\0 /.\n=01245789xgLKS")
    data[start + 148 : start + 156] = b" " * 8
    data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
    return bytes(data)


def mutate_zip(rng, content):
    data = bytearray(content)
    at = rng.randrange(len(data))
    data[at] = rng.choice([0, 8, 0xFF, data[at] ^ 1, (data[at] + 4) % 256])
    return bytes(data)


def files_of_tar(content):
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:", errors="replace") as archive:
        files = [member for member in archive if member.isreg() or member.type not in tarfile.SUPPORTED_TYPES]
        # An empty file whose name ends in a slash is how v7 wrote a folder.
        files = [member for member in files if not member.name.endswith("/")]
        return {member.name: sha256(archive.extractfile(member).read()) for member in files}


def files_of_zip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [member for member in archive.infolist() if not stat.S_ISLNK(member.external_attr >> 16)]
        return {member.filename: sha256(archive.read(member)) for member in members if not member.is_dir()}


def sample(name):
    return (ROOT / "corpus/ordinary" / name).read_bytes()


@pytest.mark.parametrize(
    ("content", "mutate", "read"),
    [
        (sample("long-names.tar"), mutate_tar, files_of_tar),
        (sample("links.tar"), mutate_tar, files_of_tar),
        (sample("descriptors.zip"), mutate_zip, files_of_zip),
        (sample("zip64.zip"), mutate_zip, files_of_zip),
        (make.zipped(make.ZipEntry("a", b"1", 0), make.ZipEntry("b", b"2" * 30)), mutate_zip, files_of_zip),
    ],
    ids=["long names", "links", "descriptors", "zip64", "plain zip"],
)
def test_what_is_accepted_is_read_alike(gb, content, mutate, read):
    rng = random.Random(1)
    mutants = [mutate(rng, content) for _ in range(MUTANTS)]
    for number, mutant in enumerate(mutants):
        gb.file(f"mutants/{number}", mutant)
    compared = 0
    for report in json_lines(gb.run("scan", gb.folder / "mutants").stdout):
        assert not (code_of(report) or "").startswith("worker."), report
        if code_of(report) or any(finding["code"] == "note.member_name" for finding in report["findings"]):
            continue
        try:
            theirs = read(mutants[int(report["name"].rpartition("/")[2])])
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, NotImplementedError, ValueError):
            continue  # a reader that refuses the file installs nothing
        assert digests(report["result"]) == theirs, report["name"]
        compared += 1
    assert compared > MUTANTS // 10
