"""What follows a package's compressed data, and what a proxy makes of a reading that was not checked."""

import zlib

from archive_maker import gz, hardlink, symlink, tar, tar_entry, tar_of
from support.command import ROOT, code_of

MANIFEST = b'{"name": "demo", "version": "1.0.0"}'


def test_a_further_stream_rejects_a_package(gb):
    start = gz(tar_entry("package/package.json", MANIFEST))
    more = zlib.compress(tar_of({"package/binding.gyp": b"{}"}))
    assert code_of(gb.scan(gb.file("a.tgz", start + b"a signature"), "--ecosystem", "npm")) is None
    report = gb.scan(gb.file("b.tgz", start + more), "--ecosystem", "npm")
    assert code_of(report) == "ambiguous.second_archive"


def test_the_proxy_blocks_a_reading_that_was_not_checked(gb):
    entries = tar_entry("top/f", b"x"), symlink("top/a/l", "../f"), hardlink("top/h", "top/a/l")
    path = gb.file("a.tar", tar(*entries))
    assert code_of(gb.scan(path)) is None
    report = gb.scan(path, "--policy", ROOT / "deploy/policies/package-proxy.yaml")
    assert code_of(report) == "note.second_reading"
