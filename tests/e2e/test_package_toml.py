"""The TOML reader, against tomllib, by way of a crate's dependencies."""

import tomllib

import package_maker as package
import pytest

VALID = [
    r'dependencies.a = "1\t\"\\\u00e9\U0001F600 # not a comment"',
    r"""dependencies = { 'a.b' = 'c:\d', "" = "", "\u0062" . version = "1" }""",
    'dependencies.a = """\nfirst \\\n   second ""quoted"""""',
    "dependencies.a = '''it''s \\ raw''''",
    'x = [ # comment\n [1, 2.5e3], {a = [true]},\n "]", 1979-05-27 07:32:00Z,\n]\ndependencies.a = "1"',
    '[[bin]]\nname = "a"\n[bin.extra]\nb = 1\n[[bin]]\nname = "b"\n[ dependencies . "a" ]\nversion = "1"',
    'text = """\n[dependencies]\nhidden = "1"\n"""\n[dependencies.b]\nversion = "2"\n[dependencies]\na = "1"',
]
INVALID = [
    "a = 1\na = 2",
    'a = "unclosed\nb = 1',
    'a = "\\q"',
    'a = "\\uD800"',
    "a = [1, 2",
    "a = {b = 1 c = 2}",
    "a =",
    "a = 1\n[a.b]",
    "a = []\n[a.b]",
    "[a]\n[[a]]",
    "[a",
]


@pytest.mark.parametrize("text", VALID)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_reads_as_tomllib_does(gb, text, mark, line_end):
    manifest = f"{text}\n{package.CARGO}".replace("\n", line_end)
    found = gb.result(gb.file("a.crate", package.crate(manifest=mark + manifest)))["package"]
    expected = tomllib.loads(manifest)["dependencies"]
    assert {item["name"]: item["requirement"] for item in found["dependencies"]} == {
        name: value if isinstance(value, str) else value["version"]
        for name, value in expected.items()
        if name
    }


@pytest.mark.parametrize("text", INVALID)
def test_refuses_what_tomllib_refuses(gb, text):
    with pytest.raises(tomllib.TOMLDecodeError):
        tomllib.loads(text)
    assert gb.rejection(gb.file("a.crate", package.crate(manifest=text)))["code"] == "malformed.package"


def test_fault_has_its_line_and_depth_is_bounded(gb):
    rejection = gb.rejection(gb.file("a.crate", package.crate(manifest="\n\na = " + "[" * 100_000)))
    assert rejection["where"] == {"member": ["demo-1.0.0/Cargo.toml"], "line": 3}
