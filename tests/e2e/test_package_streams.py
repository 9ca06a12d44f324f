"""What surrounds a package's compressed data, and what a proxy makes of a reading that was not checked."""

import json
import zlib

import package_maker as package
import pytest
from archive_maker import ar, gz, hardlink, symlink, tar, tar_entry, tar_of
from support.archives import is_doubted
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


PAYLOAD = tar_of({"a": b"x"})
CONTROL = tar_of({"control": package.CONTROL.encode()})


def gz_named(name, data):
    packed = gz(data)
    return packed[:3] + b"\x08" + packed[4:10] + name + b"\0" + packed[10:]


def deb_of(control, data):
    return "a.deb", ar(("debian-binary", b"2.0\n"), ("control.tar.gz", control), ("data.tar.gz", data))


def gem_of(metadata, data):
    return "a.gem", tar_of({"metadata.gz": metadata, "data.tar.gz": data})


def image_of(path, layer):
    config = {"rootfs": {"type": "layers", "diff_ids": [package.digest_of(PAYLOAD)]}}
    listed = [{"Config": "c.json", "Layers": [path]}]
    files = {"c.json": json.dumps(config).encode(), "manifest.json": json.dumps(listed).encode()}
    return "a.tar", tar_of({**files, path: layer})


NAMED = {
    "deb-data": lambda name: deb_of(gz(CONTROL), gz_named(name, PAYLOAD)),
    "deb-control": lambda name: deb_of(gz_named(name, CONTROL), gz(PAYLOAD)),
    "gem-data": lambda name: gem_of(gz(package.GEM_SPECIFICATION.encode()), gz_named(name, PAYLOAD)),
    "image-header": lambda name: image_of("layer.tar.gz", gz_named(name, PAYLOAD)),
    "image-path": lambda name: image_of(name.decode() + ".1x", gz(PAYLOAD)),
}


@pytest.mark.parametrize("case", NAMED)
def test_the_name_under_which_7_zip_writes_a_layer(gb, case):
    for name, complete in (b"data.tar", True), (b"tmp4f2a", True), (b"a.yaml", False):
        report = gb.scan(gb.file(*NAMED[case](name)))
        assert (report["verdict"], report["complete"]) == ("accepted", complete)


def test_the_name_under_which_7_zip_writes_a_specification(gb):
    for name, doubted in (b"", False), (b"metadata", False), (b"a.pth", True):
        metadata = gz_named(name, package.GEM_SPECIFICATION.encode())
        assert is_doubted(gb, *gem_of(metadata, gz(PAYLOAD))) == doubted
