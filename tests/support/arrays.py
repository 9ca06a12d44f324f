"""Reading arrays back from the command, for the tests of every array format."""

import io

import numpy as np


def loaded(gb, path, *args):
    return np.load(io.BytesIO(gb.data("read", path, "--to", "npy", *args)))


def packed(dtype):
    """The type as glovebox gives it: little-endian, with no gaps."""
    if dtype.subdtype:
        return np.dtype((packed(dtype.subdtype[0]), dtype.subdtype[1]))
    if dtype.names:
        return np.dtype([(name, packed(dtype[name])) for name in dtype.names])
    return np.dtype(dtype.str).newbyteorder("<")


def assert_reads_as(gb, path, values, *args):
    """Both raw and npy give exactly these values."""
    expected = values.astype(packed(values.dtype), order="C")
    assert gb.data("read", path, "--to", "raw", *args) == expected.tobytes()
    got = loaded(gb, path, *args)
    assert (got.dtype, got.shape, got.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


def column(gb, path, *args):
    """The cells of a table that has one column."""
    return [cell for row in gb.values(path, "jsonl", *args) for cell in row.values()]


def by_path(entries):
    return {entry["path"]: entry for entry in entries}


def places(report, code):
    """The object and the target of each finding with this code, the rejection's included."""
    findings = [report.get("rejection"), *report["findings"]]
    return sorted({(f["where"].get("object"), f.get("target")) for f in findings if f and f["code"] == code})
