"""What the pickle machine makes of data, of imports, and of pickles that lie. None is ever loaded."""

import argparse
import collections
import gzip
import io
import lzma
import pathlib
import pickle
import zlib

import model_maker as make
import numpy as np
import pytest
from support.command import code_of, finding_codes

DATA = ("--pickles", "data")
INERT = ("--pickles", "inert")
F4 = make.numpy_dtype("f4")


def refused_imports(report):
    findings = [report.get("rejection", {}), *report["findings"]]
    return {finding["target"] for finding in findings if finding.get("code") == "code_exec.pickle_import"}


@pytest.mark.parametrize("protocol", range(6))
def test_plain_data_is_accepted(gb, protocol):
    value = [
        *(None, True, -(2**70), 1.5, 2j, "é\n\\u\U0001f30a", b"\0\xff", bytearray(b"x"), {1}, frozenset("a")),
        *(collections.OrderedDict(a=1), collections.Counter("aab"), collections.defaultdict(list, a=[1])),
        pathlib.PosixPath("a/b"),
        argparse.Namespace(rate=0.1) if protocol >= 2 else None,
    ]
    result = gb.result(gb.file("a.pkl", pickle.dumps(value, protocol)), *DATA)
    assert {"module": "collections", "name": "Counter", "called": True, "allowed": True} in result["imports"]


@pytest.mark.parametrize("protocol", range(6))
def test_numpy_arrays_come_back(gb, protocol):
    grid = np.arange(24).reshape(2, 3, 4)
    arrays = {
        "big": grid.astype(">i2"),
        "fortran": np.asfortranarray(grid.astype("f8")),
        "dates": np.array(["2024-02-29"], "M8[D]"),
        "text": np.array(["é", "tide"]),
        "records": np.array([(1, (2, 3))], [("a", "i4"), ("b", "f4", (2,))]),
        "scalar": np.array(2.5),
    }
    ragged = np.array([np.arange(2), "word", np.float32(1)], object)
    path = gb.file("a.pkl", pickle.dumps({**arrays, "ragged": ragged}, protocol))
    assert [array["path"] for array in gb.result(path, *DATA)["arrays"]] == [*arrays, "ragged/0"]
    for name, want in arrays.items():
        got = np.load(io.BytesIO(gb.data("read", path, *DATA, "--object", name, "--to", "npy")))
        assert (got.shape, got.tobytes()) == (want.shape, want.astype(got.dtype).tobytes()), name


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"cos\nsystem\n.", "os.system"),
        (b"c__builtin__\neval\n.", "builtins.eval"),
        (b"\x80\3c__builtin__\nset\n.", "__builtin__.set"),
        (b"ccommands\ngetoutput\n.", "subprocess.getoutput"),
        (b"\x80\4\x8c\x0bcollections\x8c\x13OrderedDict.__new__\x93.", "collections.OrderedDict.__new__"),
        (b"\x80\4V\\u006fs\n\x940S'\\x73ystem'\n\x940h\0h\1\x93.", "os.system"),
        (b"(Vcanary\nios.path\nexists\n.", "os.path.exists"),
        (b"\x80\2N.\x80\2cos\nsystem\n.", "os.system"),
        (b"cos\nsystem\n0N.", "os.system"),
        (b"cos\nsystem\n\xff", "os.system"),
        (b"c_codecs\nencode\n(Vx\nVrot13\ntR.", "_codecs.encode"),
        (b"c__builtin__\nbytearray\n(I99999999999\ntR.", "builtins.bytearray"),
        (b"cnumpy\nndarray\n((I1\ntVO\nC\x08AAAAAAAAtR.", "numpy.ndarray"),
        (b"cnumpy\ndtype\n(Vf4\nI00\nI00\ntR.", "numpy.dtype"),
        (b"ccollections\nOrderedDict\nN}Vget\nNs\x86b.", "collections.OrderedDict"),
        (b"ctorch._tensor\n_rebuild_from_type_v2\n(cos\ngetpid\nctorch\nTensor\n)}tR.", "os.getpid"),
    ],
)
def test_what_is_not_data_is_named(gb, content, name):
    assert refused_imports(gb.scan(gb.file("a.pkl", content), *DATA)) == {name}


def test_an_inert_pickle_has_notes_and_a_caller_may_allow_more(gb):
    path = gb.file("a.pkl", b"\x80\2](" + make.CALL + b"cdemo\nNet\ne.")
    report = gb.scan(path, *INERT)
    assert finding_codes(report) == ["note.pickle_import"] * 2
    assert report["result"]["imports"] == [
        {"module": "os.path", "name": "exists", "called": True, "allowed": False},
        {"module": "demo", "name": "Net", "called": False, "allowed": False},
    ]
    assert refused_imports(gb.scan(path, *DATA, "--allow-imports", "os.path,demo.Net")) == {"os.path.exists"}


def test_a_policy_decides_and_a_request_can_only_be_stricter(gb):
    policy = (
        "--policy",
        gb.file("policy.yaml", "version: 1\npickles: data\nallow_imports: [a.B, demo.Net]\n"),
    )
    known = gb.file("known.pkl", b"\x80\2cdemo\nNet\n.")
    other = gb.file("other.pkl", b"\x80\2" + make.CALL + b".")
    assert code_of(gb.scan(known, *policy)) is None
    assert code_of(gb.scan(known, *policy, "--pickles", "reject")) == "code_exec.pickle"
    assert refused_imports(gb.scan(other, *policy, *INERT, "--allow-imports", "os.path.exists"))


def test_many_allowed_imports_do_not_hide_one_more(gb):
    names = [f"demo.C{number}" for number in range(100)]
    content = b"\x80\2(" + b"".join(b"c%s\n" % name.replace(".", "\n").encode() for name in names) + b"t."
    report = gb.scan(gb.file("a.pkl", content), *DATA, "--allow-imports", ",".join(names[:-1]))
    assert refused_imports(report) == {"demo.C99"}


def doubled(times):
    value = []
    for _ in range(times):
        value = [value, value]
    return pickle.dumps(value, 2)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"\x80\2]K\1", "malformed.truncated"),
        (b"\x80\2N.junk that is no pickle", "malformed.pickle"),
        (b"\x80\2]h\5a.", "malformed.pickle"),
        (b"\x80\2]K\1K\2s.", "malformed.pickle"),
        (b"\x80\2]I010\na.", "malformed.pickle"),
        (b"\x80\4\x95\2\0\0\0\0\0\0\0C\3abc.", "malformed.pickle"),
        (b"\x80\4C\2osC\6system\x93.", "malformed.pickle"),
        (b"\x80\2cargparse\nNamespace\n)\x81}V__setstate__\nNsb.", "malformed.pickle"),
        (b"\x80\2" + make.numpy_dtype("O8", flags=0) + b".", "malformed.pickle"),
        (b"\x80\2" + make.numpy_array(make.numpy_dtype("O8", 63), (9,), b"]") + b".", "malformed.pickle"),
        (b"\x80\3" + make.numpy_array(F4, (9,), b"C\4abcd") + b".", "malformed.tensor"),
        (b"\x80\2\x82\1.", "code_exec.pickle"),
        (b"\x80\2]r\xff\xff\xff\x7f.", "limit.pickle"),
        (b"\x80\2]q\0h\0a.", "limit.pickle"),
        (doubled(60), "limit.pickle"),
        (b"\x80\2N" + b"\x85" * 100_000 + b".", "limit.depth"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_pickle_that_cannot_be_followed_is_never_clean(gb, content, code):
    assert gb.rejection(gb.file("a.pkl", content), *INERT, "--format", "pickle")["code"] == code


def test_a_damaged_pickle_rejects_its_archive(gb):
    path = gb.file("a.zip", make.zipped({"a.pkl": b"\x80\2I010\n0" + make.CALL + b"."}))
    assert gb.rejection(path, *DATA)["code"] == "code_exec.pickle"


def test_an_array_of_an_unknown_type_costs_none_of_the_others(gb):
    odd = make.numpy_array(b"cdemo\nType\n)R", (1,), b"C\2ab")
    content = b"\x80\3" + make.entries(odd=odd, plain=make.numpy_array(F4, (1,), b"C\4abcd")) + b"."
    assert [array["path"] for array in gb.result(gb.file("a.pkl", content), *INERT)["arrays"]] == ["plain"]


def test_objects_may_point_at_one_another(gb):
    child = b"cdemo\nChild\n)\x81" + make.entries(
        parent=b"h\0", values=make.numpy_array(F4, (1,), b"C\4abcd")
    )
    content = b"\x80\3cdemo\nParent\n)\x81q\0" + make.entries(child=child + b"b") + b"b."
    assert [array["path"] for array in gb.result(gb.file("a.pkl", content), *INERT)["arrays"]] == [
        "child/values"
    ]


@pytest.mark.parametrize("pack", [bytes, zlib.compress, gzip.compress])
@pytest.mark.parametrize("is_padded", [True, False])
def test_joblibs_arrays_lie_in_the_stream(gb, pack, is_padded):
    first, second = (make.joblib_array(F4, (count,), make.floats(count), is_padded) for count in (3, 5))
    path = gb.file("a.joblib", pack(b"\x80\3" + make.entries(first=first, second=second) + b"."))
    assert gb.data("read", path, *DATA, "--object", "second", "--to", "raw") == make.floats(5)


def test_joblibs_arrays_hide_nothing_from_pickle_load(gb):
    hidden = make.joblib_array(make.numpy_dtype("u1"), (len(make.CALL),), make.CALL, is_padded=False)
    # The inner pickle takes from the memo what it has put there, or else what the outer one did.
    inner = b"\x80\4\x8c\x0bcollections\x94\x8c\7Counter\x9400h\0h\1\x93."
    outer = b"\x8c\2os\x94\x8c\6getpid\x9400" + make.joblib_array(
        make.numpy_dtype("O8", 63), (), inner, False
    )
    for content in (hidden, outer):
        assert gb.rejection(gb.file("a.pkl", b"\x80\4" + content + b"."), *DATA)["code"] == "code_exec.pickle"


def test_joblibs_arrays_hide_nothing_from_torch_load(gb):
    call = b"c\0\nFloatStorage\n" + make.CALL
    hidden = make.joblib_array(make.numpy_dtype("u1"), (len(call),), call, is_padded=False)
    assert gb.rejection(gb.file("a.pkl", b"\x80\2" + hidden + b"."), *DATA)["code"] == "code_exec.pickle"


@pytest.mark.parametrize("raw", [b"s.", b"u.", b"0NNs."], ids=["one", "many", "later"])
@pytest.mark.parametrize(("spelling", "code"), [("u1", None), ("u1,u1", "code_exec.pickle")])
def test_joblibs_arrays_hide_no_change_to_a_type(gb, raw, spelling, code):
    dtype = pickle.dumps(np.dtype(spelling), 3)[2:-1]
    hidden = make.joblib_array(make.numpy_dtype("u1"), (len(raw),), raw, is_padded=False)
    assert code_of(gb.scan(gb.file("a.pkl", b"\x80\3" + dtype + hidden + b"\x86."), *DATA)) == code


WRAPPER = b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81"
OBJECTS = make.joblib_array(make.numpy_dtype("O8", 63), (), b"", False)
BYTE = make.joblib_array(make.numpy_dtype("u1"), (1,), b"\0", False)
BYTE_STATE = BYTE[len(WRAPPER) : -2]


@pytest.mark.parametrize(
    "content",
    [
        WRAPPER + b"q\0" + BYTE_STATE + b"b\0h\0" + BYTE_STATE + b"b\0",
        WRAPPER + b"ccollections\nCounter\n)R" + BYTE_STATE[1:] + b"b\0",
        BYTE.replace(make.plain(3), make.plain(2)),
    ],
    ids=["two states", "a subclass of dict", "an old version of a type"],
)
def test_joblib_takes_no_array_to_end_elsewhere(gb, content):
    assert code_of(gb.scan(gb.file("a.pkl", b"\x80\2" + BYTE + b"."), *DATA)) is None
    assert code_of(gb.scan(gb.file("b.pkl", b"\x80\2" + content + b"."), *DATA)) == "malformed.pickle"


@pytest.mark.parametrize(
    "content",
    [
        b"(c_codecs\nencode\n" + BYTE[:-1] + b"o1N",
        b"Nq\x09" + OBJECTS + b"Vcollections\nq\2Vcanary\n\x94h\2VOrderedDict\n\x93.",
        b"(Vmodule\nc_codecs\nencode\nNNtQVx\nVcanary\n\x86R",
    ],
    ids=["the wrapper as an argument", "a place that is overwritten", "a persistent id"],
)
def test_what_another_loader_would_call_is_not_data(gb, content):
    assert code_of(gb.scan(gb.file("a.pkl", b"\x80\4" + content + b"."), *DATA)) == "code_exec.pickle"


def test_a_last_line_needs_no_end(gb):
    call = b"(Vcanary\nios.path\nexists"
    array = make.joblib_array(make.numpy_dtype("u1"), (len(call),), call, False)
    assert code_of(gb.scan(gb.file("a.pkl", b"\x80\2" + array + b"."), *DATA)) == "code_exec.pickle"
    assert code_of(gb.scan(gb.file("a.txt", call + b"."))) == "code_exec.pickle"


def test_the_load_after_joblibs_array_of_objects_has_a_memo_of_its_own(gb):
    start = b"\x80\4Vcollections\n\x94VOrderedDict\n\x94" + OBJECTS + b"N."
    hostile = start + b"Vcanary\n\x94Vcall\n\x94h\0h\1\x93."
    assert refused_imports(gb.scan(gb.file("a.pkl", hostile), *DATA)) == {"canary.call"}
    report = gb.scan(gb.file("b.pkl", start + b"h\0h\1\x93."), *DATA)
    assert (code_of(report), report["complete"]) == (None, True)


def test_an_npy_file_of_objects_is_judged_by_its_imports(gb):
    def saved(*items):
        out = io.BytesIO()
        np.save(out, np.array([{}, *items], object))
        return gb.file("a.npy", out.getvalue())

    assert gb.rejection(saved("word"))["code"] == "code_exec.object_array"
    assert gb.result(saved("word"), *DATA)["arrays"][0]["readable"] is False
    assert refused_imports(gb.scan(saved(len), *DATA)) == {"builtins.len"}


@pytest.mark.parametrize("pack", [zlib.compress, gzip.compress])
def test_a_long_stream_is_walked_to_its_end(gb, pack):
    content = pack(b"N0" * 300_000 + b"cbuiltins\nlen\n(]tR.")
    assert gb.rejection(gb.file("a.zip", make.zipped({"a.dat": content})))["code"] == "code_exec.pickle"


def test_a_memo_that_is_kept_between_pickles_could_import_other_names(gb):
    def texts(*words):
        return b"\x80\4" + b"".join(b"\x8c" + bytes([len(word)]) + word + b"\x940" for word in words)

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            return module, name

    both = texts(b"canary", b"call") + b"N." + texts(b"collections", b"OrderedDict") + b"h\0h\1\x93."
    loader = Recorder(io.BytesIO(both))
    assert [loader.load(), loader.load()] == [None, ("canary", "call")]
    report = gb.scan(gb.file("a.pkl", both), *DATA)
    assert (finding_codes(report), report["complete"]) == (["note.second_reading"], False)
    assert gb.scan(gb.file("b.pkl", pickle.dumps(np.arange(3), 4) * 3), *DATA)["complete"]


@pytest.mark.parametrize(("key", "code"), [("factory", None), ("__setstate__", "malformed.pickle")])
def test_an_attribute_dict_cannot_choose_what_takes_its_state(gb, key, code):
    empty = b"\x80\2clightning_fabric.utilities.data\nAttributeDict\n)R"
    content = empty + make.plain(key) + b"cbuiltins\nlist\ns}b."
    assert code_of(gb.scan(gb.file("a.pkl", content), *DATA)) == code


NAMESPACE = b"cargparse\nNamespace\n)\x81"


@pytest.mark.parametrize(("is_name", "code"), [(False, None), (True, "malformed.pickle")])
def test_a_scalar_of_numpy_names_no_attribute(gb, is_name, code):
    scalar = pickle.dumps(np.str_("__class__"), 3)[2:-1]
    entry = scalar + b"cargparse\nNamespace\n" if is_name else make.plain("label") + scalar
    content = b"\x80\3" + NAMESPACE + b"N}" + entry + b"s\x86b."
    assert code_of(gb.scan(gb.file("a.pkl", content), *DATA)) == code


@pytest.mark.parametrize("name", ["add", "append", "extend", "items", "keys", "utcoffset", "type"])
def test_an_import_stands_in_for_no_method(gb, name):
    state = make.entries(**{name: b"cbuiltins\nint\n"})
    report = gb.scan(gb.file("a.pkl", b"\x80\3" + make.ORDERED_DICT + state + b"b."), *DATA)
    assert refused_imports(report) == (set() if name == "type" else {"builtins.int"})


@pytest.mark.parametrize(
    ("spelling", "sound", "flag"), [("O8", 63, 8), ("O8", 63, 16), *(("f4", 0, flag) for flag in (4, 32, 64))]
)
def test_the_flags_of_a_type_agree_with_what_it_holds(gb, spelling, sound, flag):
    for flags, code in ((sound, None), (sound ^ flag, "malformed.pickle")):
        content = b"\x80\2" + make.numpy_dtype(spelling, flags) + b"."
        assert code_of(gb.scan(gb.file("a.pkl", content), *DATA)) == code


ATTRIBUTE_DICT = b"clightning_fabric.utilities.data\nAttributeDict\n"
SPECIAL_ITEM = make.plain("__array_interface__") + b"}s"
ATTRIBUTE_DICTS = {
    "plain": (b")R" + make.plain("rate") + b"}s", None),
    "set": (b")R" + SPECIAL_ITEM, "malformed.pickle"),
    "copied": (b"}" + SPECIAL_ITEM + b"\x85R", "code_exec.pickle_import"),
    "scalar": (b")R" + pickle.dumps(np.str_("__setstate__"), 3)[2:-1] + b"Ns", "malformed.pickle"),
    "slots": (b")RN" + make.entries(data=b"N") + b"\x86b", "malformed.pickle"),
    "raw": (b")R" + make.joblib_array(F4, (1,), b"0Ns.", is_padded=False) + b"\x86", "code_exec.pickle"),
}


@pytest.mark.parametrize(("use", "code"), ATTRIBUTE_DICTS.values(), ids=ATTRIBUTE_DICTS)
def test_the_items_of_an_attribute_dict_are_judged_as_attributes(gb, use, code):
    assert code_of(gb.scan(gb.file("a.pkl", b"\x80\3" + ATTRIBUTE_DICT + use + b"."), *DATA)) == code


HOOK = b"K\0cbuiltins\nint\ns"
PARAMETERS = {
    "plain": (b"}" + make.entries(kind=b"ctorch\nfloat32\n") + b"tR", None),
    "hook": (b"}" + HOOK + b"}tR", "code_exec.pickle_import"),
    "late_hook": (b"}q\1}tRh\1" + HOOK + b"0", "malformed.pickle"),
    "set_hook": (b"}" + make.entries(_backward_hooks=b"}" + HOOK) + b"tR", "code_exec.pickle_import"),
    "method": (b"}" + make.entries(as_subclass=b"cbuiltins\nint\n") + b"tR", "code_exec.pickle_import"),
    "values": (b"}" + make.entries(real=make.plain(7)) + b"tR", "code_exec.pickle_import"),
}


@pytest.mark.parametrize(("rest", "code"), PARAMETERS.values(), ids=PARAMETERS)
def test_a_tensor_gets_no_import_that_torch_would_call(gb, rest, code):
    start = b"ctorch._utils\n_rebuild_parameter_with_state\n(" + make.tensor(make.storage(1), (1,), (1,))
    content = make.checkpoint(start + b"\x88" + rest, make.floats(1))
    assert code_of(gb.scan(gb.file("a.pt", content), *DATA)) == code


@pytest.mark.parametrize(
    ("name", "refused"),
    [("__builtin__\nset", set()), ("UserDict\nCounter", {"collections.Counter"})],
    ids=["sound", "odd"],
)
def test_an_allowed_import_comes_from_its_own_module(gb, name, refused):
    report = gb.scan(gb.file("a.pkl", b"\x80\2c" + name.encode() + b"\n)R."), *DATA)
    assert refused_imports(report) == refused


KEY = "_instantiator"
CALLED = "os.path.exists"
IMPORT = "code_exec.pickle_import"
SETTINGS = {
    "own": ({"hyper_parameters": {KEY: "lightning.pytorch.cli.instantiate_module"}}, None),
    "own_alone": ({"hyper_parameters": {KEY: "pytorch_lightning.cli.instantiate_module"}}, None),
    "none": ({"hyper_parameters": {KEY: None}}, None),
    "words": ({"words": {KEY: 1}, "hyper_parameters": {"words": {KEY: 1}}}, None),
    "numbers": ({"hparams": np.arange(4), np.float32(1): {np.float32(2): CALLED}}, None),
    "model": ({"hyper_parameters": {KEY: CALLED}}, IMPORT),
    "data": ({"datamodule_hyper_parameters": collections.OrderedDict({KEY: CALLED})}, IMPORT),
    "old": ({"module_arguments": {KEY: CALLED}}, IMPORT),
    "allowed": ({"hparams": {KEY: "collections.OrderedDict"}}, IMPORT),
    "scalar_keys": ({np.str_("hparams"): {np.str_(KEY): CALLED}}, "code_exec.pickle"),
    "scalar_name": ({"hparams": {KEY: np.str_(CALLED)}}, "code_exec.pickle"),
    "pairs": ({"hparams": [(KEY, CALLED)]}, "code_exec.pickle"),
    "two_keys": ({"hparams": [{KEY: None, CALLED: None}]}, "code_exec.pickle"),
    "pair_as_key": ({"hparams": {(KEY, CALLED): 0}, "hparams_type": list}, "code_exec.pickle"),
    "array": ({"hparams": np.array([[KEY, CALLED]], ">U20")}, "code_exec.pickle"),
    "records": ({"hparams": np.array([(KEY, CALLED)], "U13,O")}, "code_exec.pickle"),
    "trials": ({"hparams": np.array([{"rate": 0.1}], object)}, None),
    "objects": ({"hparams": np.array([[KEY, CALLED]], object)}, "code_exec.pickle"),
}


@pytest.mark.parametrize(("value", "code"), SETTINGS.values(), ids=SETTINGS)
def test_lightning_is_given_no_other_instantiator(gb, value, code):
    assert code_of(gb.scan(gb.file("a.ckpt", pickle.dumps(value, 2)), *DATA)) == code


def test_an_instantiator_is_judged_as_any_import(gb):
    root = make.entries(hyper_parameters=make.entries(_instantiator=make.plain(CALLED)))
    path = gb.file("a.ckpt", make.checkpoint(root, make.floats(1)))
    assert refused_imports(gb.scan(path, *DATA)) == {CALLED}
    assert "note.pickle_import" in finding_codes(gb.scan(path, *INERT))
    imports = gb.result(path, *DATA, "--allow-imports", CALLED)["imports"]
    assert imports == [{"module": "os.path", "name": "exists", "called": True, "allowed": True}]


@pytest.mark.parametrize(("names", "code"), [(("a", "b"), None), (("a", "a"), "malformed.pickle")])
def test_every_field_of_a_type_is_checked(gb, names, code):
    def void(*state):
        return b"cnumpy\ndtype\n" + make.plain(("V0", False, True)) + b"R(" + b"".join(state) + b"tb"

    start = make.plain(3) + make.plain("|") + b"N"
    end = make.plain(0) + make.plain(1) + make.plain(0)
    field = void(start, b"NN", end) + make.plain(0) + b"\x86"
    content = b"\x80\2" + void(start, make.plain(names), make.entries(a=field, b=field), end) + b"."
    assert code_of(gb.scan(gb.file("a.pkl", content), *DATA)) == code


@pytest.mark.parametrize(
    "first, zeros, second",
    [
        (lzma.FORMAT_XZ, 0, lzma.FORMAT_ALONE),
        (lzma.FORMAT_ALONE, 0, lzma.FORMAT_XZ),
        (lzma.FORMAT_XZ, 18, lzma.FORMAT_ALONE),
    ],
)
def test_a_pickle_that_goes_on_in_another_form_of_lzma_is_not_complete(gb, first, zeros, second):
    start = pickle.dumps([1], 2)
    rest = b"cos.path\nexists\n(Vcanary\ntR."
    data = lzma.compress(start, first) + bytes(zeros) + lzma.compress(rest, second)
    assert lzma.decompress(data) == start + rest
    report = gb.scan(gb.file("a.bin", data), *DATA)
    assert not report["complete"]
    assert "note.second_reading" in finding_codes(report)


@pytest.mark.parametrize("form", [lzma.FORMAT_XZ, lzma.FORMAT_ALONE])
@pytest.mark.parametrize("tail", [bytes(40), b"a signature that follows the data"])
def test_other_bytes_after_lzma_leave_a_pickle_complete(gb, form, tail):
    report = gb.scan(gb.file("a.bin", lzma.compress(pickle.dumps([1], 2), form) + tail), *DATA)
    assert (report["verdict"], report["complete"]) == ("accepted", True)


@pytest.mark.parametrize(
    ("empty_frames", "code"), [(1, "code_exec.pickle_import"), (1000, "ambiguous.second_archive")]
)
def test_a_pickle_behind_empty_frames_of_lzma_is_rejected(gb, empty_frames, code):
    call = b"cos.path\nexists\n(Vcanary\ntR."
    data = b"\x5d".ljust(18 * empty_frames, b"\0") + lzma.compress(call, lzma.FORMAT_ALONE)
    assert lzma.decompress(data) == call
    assert gb.rejection(gb.file("a.bin", data), *DATA)["code"] == code
