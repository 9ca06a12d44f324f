"""Pickles without a signature, and the ordinary text that they must be told from."""

import gzip
import io

import model_maker as make
import numpy as np
import pytest
from support.command import code_of

DATA = ("--pickles", "data")


ODD_MODULES = {"nul": b"os\0 x", "folder": b"site-packages.demo"}


@pytest.mark.parametrize("module", ODD_MODULES.values(), ids=ODD_MODULES)
def test_a_module_need_not_be_an_identifier(gb, module):
    call = b"c" + module + b"\ngetpid\n(tR.!"
    assert gb.rejection(gb.file("a", call))["code"] == "code_exec.pickle"
    hidden = make.joblib_array(make.numpy_dtype("u1"), (len(call),), call, is_padded=False)
    assert gb.rejection(gb.file("a.pkl", b"\x80\4" + hidden + b"."), *DATA)["code"] == "code_exec.pickle"


@pytest.mark.parametrize("rest", [b"(tR.!", b"!"], ids=["called", "named"])
def test_a_late_protocol_lets_a_name_have_any_spelling(gb, rest):
    content = b"N\x80\4cdemo\nanything.a-b c.canary\n" + rest
    assert gb.rejection(gb.file("a", content))["code"] == "code_exec.pickle"


CHANGES = {
    "append": b"csys\npath_hooks\ncos\ngetpid\na",
    "appends": b"csys\npath\n(Vcanary\ne",
    "setitem": b"cos\nenviron\nVCANARY\nV1\ns",
    "builtins": b"cast\n__builtins__\nVcanary\nNs",
    "any-module": b"cdemo\n__builtins__\nVcanary\nNs",
    "build": b"cdemo\nthing\ncsys\nmodules\nb",
    "binary": b"Vdemo\nVhooks\n\x93Na",
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_to_an_import_is_as_good_as_a_call(gb, change):
    assert gb.rejection(gb.file("a", change + b"!"))["code"] == "code_exec.pickle"


BORROWED = {
    "dependency": b"csix\nprint_\ncsix\nstring_types\nR",
    "folder": b"csite-packages.demo\nrun\ncsite-packages.demo\nWORDS\nR",
    "program": b"c__main__\nrun\nc__main__\nWORDS\nR",
    "special": b"cdemo\nrun\ncdemo\n__all__\nR",
    "change": b"cfsspec.config\nconf\nVcanary\nNs",
}


@pytest.mark.parametrize("content", BORROWED.values(), ids=BORROWED)
def test_a_pickle_need_build_no_container(gb, content):
    assert gb.rejection(gb.file("a", content + b"!"))["code"] == "code_exec.pickle"


@pytest.mark.parametrize(
    "words",
    [
        "ctest cmake cpack ccache all",
        "cos sin cosh sinh acos",
        "cast crew Video audio",
        "cat dog cow pig ant",
    ],
)
def test_words_that_spell_a_change_are_words(gb, words):
    assert gb.scan(gb.file("a.txt", words.replace(" ", "\n")))["format"] == "text"


LIKE_WORDS = {
    "call": b"cdemo\nrun\ncdemo\nWORDS\nR!\n",
    "text": b"cdemo\nrun\nVcanary\nR!\n",
    "append": b"cdemo\nhooks\ncdemo\nrun\na!\n",
    "item": b"cdemo\nsettings\nVcanary\nNs!\n",
    "state": b"cdemo\nthing\ncdemo\nsettings\nb!\n",
    "junk": b"cdemo\nrun\n.!\n",
    "program": b"cdemo.__main__\n!\n",
    "script": b"cnumpy.demo.script\n!\n",
    "dot": b"c.numpy.demo.script\n!\n",
    "dot-no-line": b"c.antigravity!",
    "no-mark": b"idemo.__main__\nrun\n",
    "no-line": b"cdemo.__main__!",
    "stack": b"Vdemo.__main__\nVrun\n\x93 and then some words\n",
    "end": b"(Vcanary\nidemo\nrun!",
    "late": b"V" + b"x" * 70_000 + b"\ncdemo\nrun\nVcanary\nR!\n",
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("name", LIKE_WORDS)
def test_a_pickle_that_could_be_words_is_unread(gb, name, pack):
    content = pack(LIKE_WORDS[name])
    for wrapped, member in ((content, []), (make.zipped({"a.csv": content}), ["a.csv"])):
        report = gb.scan(gb.file("a", wrapped))
        assert (code_of(report), report["complete"]) == (None, True)
        assert report["unread"]["first"][0] == {"member": member, "reason": "unknown"}


@pytest.mark.parametrize(
    "text", ["cat\ndog\ncow\npig\nwolf\n", "id\n1\n", "import os.path\n", "city"], ids=range(4)
)
def test_words_that_spell_only_imports_are_read(gb, text):
    assert "unread" not in gb.scan(gb.file("a.txt", text))


def test_a_program_is_imported_before_the_mark_is_missed(gb):
    assert code_of(gb.scan(gb.file("a", b"iunittest.__main__\nrun\n"))) == "code_exec.pickle"


@pytest.mark.parametrize("module", ["antigravity", "idlelib.idle", "venv.__main__"])
def test_a_leading_dot_hides_no_program(gb, module):
    assert code_of(gb.scan(gb.file("a", f"c.{module}\nrun\n!"))) == "code_exec.pickle"


def test_no_words_follow_an_array(gb):
    array = io.BytesIO()
    np.save(array, np.arange(3))
    assert code_of(gb.scan(gb.file("a.npy", array.getvalue() + LIKE_WORDS["call"]))) == "code_exec.pickle"


def test_a_late_protocol_lets_a_module_have_any_spelling(gb):
    assert gb.rejection(gb.file("a", b"N\x80\4cmy model\ncanary\n(tR.!"))["code"] == "code_exec.pickle"


@pytest.mark.parametrize("start", [b"()", b"(\x88"], ids=["tuple", "binary"])
def test_the_end_of_the_file_ends_a_call_of_any_module(gb, start):
    assert gb.rejection(gb.file("a", start + b"idemo\ncanary!"))["code"] == "code_exec.pickle"
