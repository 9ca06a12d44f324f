"""Archives that ordinary tools write pass the released policy, and their hostile twins do not."""

import lzma
import struct
import subprocess

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.command import ROOT, code_of
from support.uploads import zipped

DATASET_HOST = ROOT / "tests/stored/policies-1/dataset-host.yaml"


def passes(gb, path):
    report = gb.report("scan", path, "--policy", DATASET_HOST)
    return (code_of(report), report["complete"]) == (None, True)


TREE = "mkdir -p d/a d/b && echo 1,2 >d/a/x.csv && ln -s ../a/x.csv d/b/l.csv && ln -s ../a d/b/up"
COMMANDS = {
    "copied": "cp -al d/b d/c && tar -cf a.tar d",
    "copied within": "cp -al d/b d/c && tar -C d -cf a.tar .",
    "labelled": "tar -V 'Backup 1.2, 12:30' -cf a.tar d",
    "long target": f"ln -s ../a/{'n' * 120}.csv d/b/m.csv && bsdtar --format gnutar -cf a.tar d",
    "found": "find d | tar -cf a.tar -T -",
    "dangling": "echo a >d/é.txt && ln -s ../a/gone.json d/b/gone.json && tar -cf a.tar d",
    "annexed": "echo a >d/é.txt && ln -s ../.git/annex/0a.csv d/b/y.csv && tar -cf a.tar d",
}


@pytest.mark.parametrize("case", COMMANDS)
def test_a_tar_of_a_tree_with_links(gb, case):
    subprocess.run(f"{TREE} && {COMMANDS[case]}", shell=True, check=True, cwd=gb.folder)
    assert passes(gb, gb.folder / "a.tar")


@pytest.mark.parametrize(
    ("name", "target"), [("config.json", "_.json"), ("a.yaml", "_.csv"), ("a.npy", "_"), ("a.npy", "_.txt")]
)
def test_a_dangling_link_whose_name_asks_for_more(gb, name, target):
    assert is_doubted(gb, "a.tar", make.tar(make.tar_entry("é.txt", b"x"), make.symlink(name, target)))


@pytest.mark.parametrize("rows", [1, 64])
def test_a_size_after_compressed_data(gb, rows):
    plain = b"1,2\n" * rows
    size = struct.pack("<I", len(plain))
    assert passes(gb, gb.file("a.csv.xz", lzma.compress(plain) + size))
    assert passes(gb, gb.file("a.csv.zst", make.zstd(plain) + size))
    assert is_doubted(gb, "b.csv.xz", lzma.compress(plain) + size + b"\1")
    assert is_doubted(gb, "a.csv.gz", make.gz(plain) + b"\x78\x9c\x4b\x04")


DRIVER = """<?xml version="1.0" encoding="UTF-8"?>
<!-- <!ENTITY % example SYSTEM "https://example.org/a.dtd"> -->
<!ENTITY % on "INCLUDE">
<!ENTITY % inline "#PCDATA | b">
<![%on;[<!ENTITY % pool PUBLIC "-//A//ELEMENTS Pool//EN" "parts/pool.mod">%pool;]]>
<!ENTITY % signs SYSTEM "signs.ent">
%signs;
"""
MODULAR = {
    "a.xml": '<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>',
    "a.dtd": DRIVER,
    "parts/pool.mod": '<!ENTITY % own "#PCDATA">\n<!ELEMENT a (%own;)*><!ATTLIST a width CDATA "50%">',
    "signs.ent": '<!ENTITY e "&#233;"><!ENTITY less "&#38;#60;">',
}
OUTSIDE = '<!ENTITY e SYSTEM "../canary.txt">'
SPELLED = "&#60;!ENTITY e SYSTEM '../canary.txt'&#62;"
INCLUSION = "i:include xmlns:i='http://www.w3.org/2001/XInclude' href='../canary.txt'/>"
OFF = '<!ENTITY % on "IGNORE">'
HOSTILE_MODULES = {
    "section": f"{OFF}<![%on;[{OUTSIDE}]]>",
    "spelled": f'{OFF}<![%on;[<!ENTITY % x "{SPELLED}">%x;]]>',
    "borrowed": "<!ENTITY % inline \"'a'\"><!ENTITY e %inline;>",
    "comment": f"<![%on;[<!-- ]]>{OUTSIDE}<![IGNORE[ -->]]>",
    "literal": '<!ENTITY % x "%pool;">%x;',
    "unnamed": f'{OFF}<![%on;[<!ENTITY % x SYSTEM "a.txt">%x;]]>',
    "above": f'{OFF}<![%on;[<!ENTITY % x SYSTEM "../a.ent">%x;]]>',
    "include": f'{OFF}<![%on;[<!ENTITY e "&#x3c;{INCLUSION}">]]>',
}


@pytest.mark.parametrize("module", ["", "<![%on;[<!ELEMENT b (%inline;)*>]]>"], ids=["whole", "dependent"])
def test_a_dtd_with_its_modules(gb, module):
    assert passes(gb, gb.file("a.zip", zipped(MODULAR | {"signs.ent": MODULAR["signs.ent"] + module})))


def test_modules_that_start_with_a_long_comment(gb):
    banner = "<!-- ========== -->\n" * 500
    files = {name: banner + text.split("?>")[-1] for name, text in MODULAR.items()}
    assert passes(gb, gb.file("a.zip", zipped(files | {"a.xml": MODULAR["a.xml"]})))


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
@pytest.mark.parametrize("case", HOSTILE_MODULES)
def test_a_module_that_may_mean_more_in_its_place(gb, case, order):
    files = list((MODULAR | {"signs.ent": HOSTILE_MODULES[case]}).items())
    report = gb.scan(gb.file("a.zip", zipped(dict(files[::order]))))
    assert report["verdict"] == "rejected" or not report["complete"]
