"""npy and npz."""

import gzip
import random
import zipfile

import array_maker as make
import numpy as np
import pytest
from samples import array as samples
from support.arrays import assert_reads_as, column, loaded
from support.command import code_of, finding_codes


def by_hand(descr="'<i2'", shape="(1,)", data=b"\x05\0"):
    return make.npy_by_hand(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", data)


def test_the_result(gb):
    assert gb.result(gb.file("a.bin", make.npy(np.zeros((2, 3), ">f4", "F")))) == {
        "kind": "arrays",
        "arrays": [
            {
                "path": "",
                "dtype": "float32",
                "shape": [2, 3],
                "layout": "fortran",
                "readable": True,
                "attributes": {},
            }
        ],
        "groups": [],
        "links": [],
    }


@pytest.mark.parametrize(
    "dtype", ["?", "i1", ">u2", ">i4", "<u8", ">f2", ">f8", ">c8", "<c16", "S4", ">U3", ">M8[25ms]", "<m8"]
)
def test_plain_types(gb, dtype):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    assert_reads_as(gb, gb.file("a.npy", make.npy(values)), values)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_structures_lose_their_gaps(gb, version):
    values = np.zeros(2, np.dtype([("é'\"\\\n", "u1"), ("inner", samples.RECORDS.dtype, (2,))], align=True))
    values["inner"] = samples.RECORDS
    assert_reads_as(gb, gb.file("a.npy", make.npy(values, version)), values)


@pytest.mark.parametrize("seed", range(10))
def test_fortran_order_becomes_c_order(gb, seed):
    rng = random.Random(seed)
    shape = [
        rng.randint(1, side) for side in rng.choice([[900, 900], [3, 100_000], [70, 9, 200], [4, 5, 6, 7]])
    ]
    values = (
        np.random.default_rng(seed)
        .integers(0, 999, shape)
        .astype(rng.choice([">i2", "<f4", "<i8", "S3"]), "F")
    )
    path = (
        gb.file("a.npy.gz", gzip.compress(make.npy(values), 1))
        if seed % 2
        else gb.file("a.npy", make.npy(values))
    )
    assert_reads_as(gb, path, values)
    assert_reads_as(gb, path, values[1:3], "--rows", "1:3")


def test_a_compressed_array_larger_than_memory_streams(gb):
    values = np.arange(5 << 20, dtype="<i8") >> 12
    path = gb.file("a.npz", make.npz({"x.npy": make.npy(values)}, zipfile.ZIP_DEFLATED))
    limits = ("--limit", "max_memory_bytes=16M", "--limit", "max_expanded_bytes=41M")
    assert gb.data("read", path, "--to", "raw", *limits) == values.tobytes()


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (np.array(["1969", "2024", "NaT"], "M8[Y]"), ["1969-01-01", "2024-01-01", None]),
        (np.array(["1900-03", "2000-03", "0001-02"], "M8[M]"), ["1900-03-01", "2000-03-01", "0001-02-01"]),
        (np.array([1], ">M8[W]"), ["1970-01-08"]),
        (np.array(["2024-02-29T10"], "M8[h]"), ["2024-02-29T10:00:00"]),
        (np.array([3], "M8[ps]"), [3]),
        (np.array(["été", "", "a\0😀"], ">U4"), ["été", "", "a\0😀"]),
        (np.array(["\ud800"]), ["\ufffd"]),
        (np.zeros((2, 0, 3)), [[], []]),
        (np.zeros((1, 2, 0)), [[[], []]]),
        (np.array(2.5), [2.5]),
    ],
)
def test_as_a_column(gb, values, cells):
    assert gb.values(gb.file("a.npy", make.npy(values)), "jsonl") == [{"value": cell} for cell in cells]


def test_a_long_double_is_kept_in_raw_and_rounded_in_a_table(gb):
    one_and_a_bit = bytes.fromhex("0100000000000080ff3f000000000000")
    path = gb.file("a.npy", by_hand("'<f16'", data=one_and_a_bit))
    assert gb.data("read", path, "--to", "raw") == one_and_a_bit
    assert column(gb, path) == [1.0]


@pytest.mark.parametrize("unit", ["Y", "D", "h"])
def test_a_time_never_wraps(gb, unit):
    path = gb.file("a.npy", make.npy(np.array([1 << 60], f"M8[{unit}]")))
    assert gb.refusal("read", path, "--to", "arrow")["code"] == "unsupported.array"


@pytest.mark.parametrize(
    "header",
    [
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (1L,), }   ",
        '{"shape":(1,),"fortran_order":True,"descr":"int16"}',
        "{ 'descr' : '=h' ,\n 'fortran_order' : False , 'shape' : ( 1 , ) }",
        "{'descr': [(('title', 'value'), 'i2')], 'fortran_order': False, 'shape': (1,)}",
    ],
)
def test_headers_of_other_writers(gb, header):
    assert gb.values(gb.file("a.npy", make.npy_by_hand(header, b"\x05\0")), "jsonl") == [{"value": 5}]


@pytest.mark.parametrize(
    "descr", ["'|O'", "'O8'", "'object'", "'i4,O'", "'\\x4f'", "[('a', [('b', '|O', (2,))])]", "('|O', (1,))"]
)
def test_objects_however_they_are_spelled(gb, descr):
    assert gb.rejection(gb.file("a.npy", make.object_npy(descr)))["code"] == "code_exec.object_array"


@pytest.mark.parametrize(
    "descr",
    ["[('', '|O', (1,))]", "[('', '(1,)O')]", "[('', [('a', 'O')], 1)]", "[('a', [('', ('O', 1))])]"],
    ids=["shape", "spelled", "fields", "nested"],
)
def test_objects_that_numpy_takes_for_a_gap(gb, descr):
    """It reads 8 bytes, and a second load finds the array that lies within the pickle's string."""
    hidden = b"\0" + make.object_npy()
    content = by_hand(descr, data=b"\x80\x03B" + len(hidden).to_bytes(4, "little") + hidden + b".")
    assert gb.rejection(gb.file("a.npy", content), "--pickles", "data")["code"] == "code_exec.object_array"


@pytest.mark.parametrize(
    "descr", ["('S0', 4)", "[('a', 'U0', (1))]", "(('i1', (0,)), 4)"], ids=["bytes", "field", "empty"]
)
def test_a_length_that_numpy_takes_for_a_size(gb, descr):
    content = by_hand(descr, data=bytes(4) + make.object_npy())
    assert gb.rejection(gb.file("a.npy", content))["code"] == "unsupported.array"


def test_objects_in_an_array_that_was_appended(gb):
    assert (
        gb.rejection(gb.file("a.npy", make.npy([1]) + make.object_npy()))["code"] == "code_exec.object_array"
    )


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (by_hand(data=b"\x05"), "malformed.truncated"),
        (by_hand()[:30], "malformed.truncated"),
        (by_hand()[:7], "malformed.truncated"),
        (by_hand(shape=f"({1 << 62}, {1 << 62})"), "malformed.truncated"),
        (by_hand(shape="(-1,)"), "malformed.npy"),
        (by_hand(shape="(" + "1," * 65 + ")"), "malformed.npy"),
        (by_hand(shape="(1,), 'descr': '|O'"), "malformed.npy"),
        (by_hand("'<i2' 'O'"), "malformed.npy"),
        (by_hand("[('a', 'u1'), ('a', 'u1')]"), "malformed.npy"),
        (by_hand("[('a', " * 2000 + "'u1'" + ")]" * 2000), "unsupported.array"),
        (by_hand("[('a', 'u1', (65536, 65536))]"), "unsupported.array"),
        (by_hand().replace(b"\x01\0", b"\x04\0", 1), "unsupported.array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults(gb, content, code):
    assert gb.rejection(gb.file("a.npy", content))["code"] == code


@pytest.mark.parametrize(("descr", "shape"), [("'<i2'", f"({1 << 60}, 0)"), ("'|S0'", f"({1 << 60},)")])
def test_rows_with_no_bytes_are_not_free(gb, descr, shape):
    path = gb.file("a.npy", by_hand(descr, shape, b""))
    assert gb.result(path)["arrays"][0]["shape"][0] == 1 << 60
    assert gb.refusal("read", path, "--to", "jsonl")["code"] == "limit.expanded"


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_npz(gb, method):
    members = {
        "x.npy": make.npy(np.array([[1, 2], [3, 4]], order="F")),
        "a/y.npy": make.npy(["p", "q"]),
        "n.npy": make.npy(2),
    }
    path = gb.file("a.npz", make.npz(members, method))
    assert [array["path"] for array in gb.result(path)["arrays"]] == ["x", "a/y", "n"]
    assert loaded(gb, path, "--object", "a/y").tolist() == ["p", "q"]
    assert gb.values(path, "jsonl") == [{"x": [1, 2], "a/y": "p"}, {"x": [3, 4], "a/y": "q"}]
    assert gb.refusal("read", path, "--object", "x.npy")["code"] == "unsupported.selection"
    assert gb.refusal("read", path)["code"] == "unsupported.request"


@pytest.mark.parametrize(
    ("name", "member", "found"),
    [("a.bin", "x.npy", "npz"), ("a.zip", "x.npy", "zip"), ("a.bin", "d/x.npy", "zip")],
)
def test_npz_or_zip(gb, name, member, found):
    assert gb.scan(gb.file(name, make.npz({member: make.npy([1])})))["format"] == found


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("x", make.npy([2]), "ambiguous.array_name"),
        ("../y.npy", make.npy([2]), "unsafe_path.escape"),
        ("y.txt", make.object_npy(), "code_exec.object_array"),
        ("y.npy", b"\x80\x04\x95\x06\0\0\0\0\0\0\0]\x94K\x01a.", "code_exec.pickle"),
    ],
    ids=["twice", "above", "objects", "pickle"],
)
def test_a_second_member_of_an_npz(gb, name, content, code):
    assert gb.rejection(gb.file("a.npz", make.npz({"x.npy": make.npy([1]), name: content})))["code"] == code


def test_the_checksum_of_a_stored_member(gb):
    content = make.replaced(make.npz({"x.npy": make.npy([b"original"])}), b"original", b"modified")
    assert gb.rejection(gb.file("a.npz", content))["code"] == "malformed.checksum"


@pytest.mark.parametrize(
    ("rest", "mode", "code"),
    [
        (b"cos\ngetpid\n(tR.", "reject", "code_exec.pickle"),
        (b"cos\ngetpid\n(tR.", "data", "code_exec.pickle_import"),
        (b"\x80\x02]K\x01a.", "data", None),
        (b"Measured at noon.", "reject", None),
        (b"N.B. at noon", "reject", None),
        pytest.param(b"N." + make.npy([1]), "reject", "code_exec.pickle", id="array-reject"),
        pytest.param(b"N." + make.npy([1]), "data", "malformed.pickle", id="array-data"),
    ],
)
def test_a_pickle_after_the_values(gb, rest, mode, code):
    assert code_of(gb.scan(gb.file("a.npy", make.npy([1]) * 2 + rest), "--pickles", mode)) == code


def test_bytes_after_the_values_are_noted(gb):
    assert finding_codes(gb.scan(gb.file("a.npy", make.npy([1]) + b"more"))) == ["note.after_array"]
