"""The tree shows the trust boundary, and the programs keep to it."""

import re
import subprocess

import pytest
from support.command import BUILD, ROOT

PARSERS = re.compile(r"hdf5|archive|xml|yaml|zstd|isal|lz4|lzma|bz2|libz\.|snappy|brotli|blosc|utf8proc")
MAY_INCLUDE = {
    "worker/wire": ("worker/wire/",),
    "sandbox": ("sandbox/", "worker/wire/"),
    "parsers": ("parsers/", "worker/wire/"),
    "worker/host": ("worker/host/", "worker/wire/", "sandbox/probe.h"),
    "worker/cli": ("worker/cli/",),
    "worker/serve": ("worker/serve/", "worker/cli/"),
    "worker/icap": ("worker/icap/", "worker/serve/await.h", "worker/serve/spool.h", "worker/serve/text.h"),
}


def output_of(*argv):
    return subprocess.run(argv, capture_output=True, check=True, text=True).stdout


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_point_one_way(folder):
    sources = list((ROOT / folder).rglob("*.[ch]"))
    included = {name for path in sources for name in re.findall(r'#include "(.*)"', path.read_text())}
    assert included
    assert [name for name in included if not name.startswith(("glovebox.h", *MAY_INCLUDE[folder]))] == []


@pytest.mark.parametrize("program", ["libglovebox.so", "glovebox"])
def test_trusted_programs_link_no_parser(program):
    needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", BUILD / program))
    assert "libc.so.6" in needed
    assert list(filter(PARSERS.search, needed)) == []
    parser_symbols = r" (H5|archive_read|xml[A-Z]|yaml_|ZSTD_|inflate|gb_run_task)"
    assert not re.search(parser_symbols, output_of("nm", BUILD / program))
    assert re.search(parser_symbols, output_of("nm", BUILD / "glovebox-worker"))


def test_the_library_exports_its_header_and_no_more():
    header = (ROOT / "worker/include/glovebox.h").read_text()
    exported = output_of("nm", "-D", "--defined-only", "-j", BUILD / "libglovebox.so").split()
    assert set(exported) == set(re.findall(r"^GB_PUBLIC [^(]*?(gb_\w+)\(", header, re.MULTILINE))


def test_the_installed_worker_cannot_be_told_to_misbehave():
    assert b"MISBEHAVE" not in (BUILD / "glovebox-worker").read_bytes()


@pytest.mark.parametrize("program", ["glovebox", "glovebox-serve", "glovebox-worker", "libglovebox.so"])
def test_no_library_is_sought_in_the_working_folder(program):
    dynamic = subprocess.check_output(["readelf", "-d", BUILD / program], text=True)
    folders = [folder for path in re.findall(r"PATH\).*\[(.*)\]", dynamic) for folder in path.split(":")]
    assert [folder for folder in folders if not folder.startswith(("/", "$ORIGIN"))] == []
