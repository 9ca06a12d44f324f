"""safetensors."""

import gzip
import json
import struct

import array_maker as make
import numpy as np
import pytest
from support.arrays import assert_reads_as, column, loaded

PAIR = {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]}
TYPES = {
    "BOOL": "?",
    "I8": "i1",
    "I16": "<i2",
    "I32": "<i4",
    "I64": "<i8",
    "U8": "u1",
    "U16": "<u2",
    "U32": "<u4",
    "U64": "<u8",
    "F16": "<f2",
    "F32": "<f4",
    "F64": "<f8",
    "C64": "<c8",
}


def test_tensors_are_listed_in_the_order_of_their_bytes(gb):
    header = {
        "late": {"dtype": "I16", "shape": [], "data_offsets": [2, 4]},
        "none": {"dtype": "F32", "shape": [0, 5], "data_offsets": [2, 2]},
        "__metadata__": {"format": "pt"},
        "early": PAIR,
    }
    result = gb.result(gb.file("a.bin", make.safetensors_by_hand(header, b"1234")))
    assert [(a["path"], a["dtype"], a["shape"]) for a in result["arrays"]] == [
        ("early", "uint8", [2]),
        ("none", "float32", [0, 5]),
        ("late", "int16", []),
    ]
    assert result["metadata"] == {"format": "pt"}


def test_types_that_numpy_has(gb):
    arrays = {name: np.arange(6).reshape(3, 2).astype(dtype) for name, dtype in TYPES.items()}
    content = make.safetensors({name: (name, [3, 2], values.tobytes()) for name, values in arrays.items()})
    path = gb.file("a.safetensors.gz", gzip.compress(content))
    for name, values in arrays.items():
        assert_reads_as(gb, path, values, "--object", name)
    assert gb.values(path, "jsonl", "--columns", "U8,F16", "--rows", "2:") == [
        {"U8": [4, 5], "F16": [4.0, 5.0]}
    ]


@pytest.mark.parametrize(
    ("dtype", "stored", "values"),
    [
        ("BF16", "803f 49c0 0100 80ff", [1.0, -3.140625, 2.0**-133, "-Infinity"]),
        ("F8_E5M2", "3c 7b 01 7c 7d", [1.0, 57344.0, 2.0**-16, "Infinity", "NaN"]),
        ("F8_E4M3", "38 7e 01 f8 7f", [1.0, 448.0, 2.0**-9, -256.0, "NaN"]),
        ("F8_E4M3FNUZ", "40 7f 80", [1.0, 240.0, "NaN"]),
        ("F8_E5M2FNUZ", "40 7f 80", [1.0, 57344.0, "NaN"]),
        ("F8_E8M0", "7f 00 fe ff", [1.0, 2.0**-127, 2.0**127, "NaN"]),
    ],
)
def test_small_floats_are_raw_as_stored_and_otherwise_float32(gb, dtype, stored, values):
    path = gb.file("a.safetensors", make.safetensors({"w": (dtype, [len(values)], bytes.fromhex(stored))}))
    expected = np.array([float(value) for value in values], "<f4")
    assert gb.data("read", path, "--to", "raw") == bytes.fromhex(stored)
    assert loaded(gb, path).dtype == expected.dtype
    np.testing.assert_array_equal(loaded(gb, path), expected)
    np.testing.assert_array_equal(np.array([float(cell) for cell in column(gb, path)], "<f4"), expected)


def test_values_smaller_than_a_byte_are_raw_only(gb):
    path = gb.file("a.safetensors", make.safetensors({"w": ("F6_E2M3", [2, 2], b"abc")}))
    assert [(a["dtype"], a["shape"]) for a in gb.result(path)["arrays"]] == [("float6_e2m3", [2, 2])]
    assert gb.data("read", path, "--to", "raw") == b"abc"
    assert gb.refusal("read", path, "--to", "npy")["code"] == "unsupported.request"


@pytest.mark.parametrize("size", [0x280, 0x480, 0x5D, 0x7B, 0x4B50, 0x8B1F, 0x9D1F, 0xFEFF])
def test_a_header_length_that_looks_like_another_signature(gb, size):
    content = struct.pack("<Q", size) + json.dumps({"a": PAIR}).encode().ljust(size) + b"12"
    assert gb.data("read", gb.file("model.safetensors", content), "--to", "raw") == b"12"


@pytest.mark.parametrize(
    ("header", "data", "code"),
    [
        ({"a": PAIR, "b": {**PAIR, "data_offsets": [1, 3]}}, b"123", "malformed.safetensors"),
        ({"a": PAIR, "b": {**PAIR, "data_offsets": [3, 5]}}, b"12345", "malformed.safetensors"),
        ({"a": PAIR}, b"123", "malformed.safetensors"),
        ({"a": PAIR}, b"1", "malformed.truncated"),
        ({"a": {**PAIR, "shape": [3]}}, b"12", "malformed.safetensors"),
        ({"a": {**PAIR, "shape": [2.0]}}, b"12", "malformed.safetensors"),
        ({"a": {**PAIR, "shape": [1 << 61, 8], "data_offsets": [0, 0]}}, b"", "malformed.safetensors"),
        ({"a": {**PAIR, "data_offsets": [2, 0]}}, b"12", "malformed.safetensors"),
        ({"a": {**PAIR, "dtype": "F4", "shape": [5]}}, b"12", "malformed.safetensors"),
        ({"a": {**PAIR, "dtype": "Q7"}}, b"12", "unsupported.array"),
        ({"a": "text"}, b"", "malformed.safetensors"),
        ({"__metadata__": {"step": 1}}, b"", "malformed.safetensors"),
        (f'{{"a": {json.dumps(PAIR)}, "a": {json.dumps(PAIR)}}}', b"12", "ambiguous.array_name"),
        ('{"a": }', b"", "malformed.json"),
    ],
)
def test_faults(gb, header, data, code):
    assert gb.rejection(gb.file("a.safetensors", make.safetensors_by_hand(header, data)))["code"] == code


def test_a_header_that_claims_too_much(gb):
    assert (
        gb.rejection(gb.file("a.safetensors", struct.pack("<Q", 1 << 40) + b"{}"))["code"]
        == "malformed.safetensors"
    )
    assert (
        gb.rejection(gb.file("a.safetensors", struct.pack("<Q", 1 << 26) + b"{}"))["code"]
        == "malformed.truncated"
    )
