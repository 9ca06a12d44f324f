"""A file that PyTables would write to as it closes is unread: the writes could land on an attribute."""

import ctypes

import array_maker as make
import h5py
import numpy as np
import pytest
from support.command import finding_codes

INDEX = "g/_i_t/c"


def indexed_table(file):
    """Nine rows, in two slices of four and a last one."""
    file["g/t"] = np.zeros(9, [("c", "i4")])
    index = file.create_group(INDEX)
    index.attrs.update(CLASS=np.bytes_("INDEX"), VERSION=np.bytes_("2.1"), DIRTY=0, slicesize=4)
    index["sorted"] = np.zeros((2, 4), "i4")
    index["indicesLR"] = np.zeros(4, "u4")
    index["indicesLR"].attrs["nelements"] = 1


def setting(path, **attributes):
    return lambda file: file[path].attrs.update(attributes)


def linked(path):
    def change(file):
        file.move(path, "elsewhere")
        file[path] = h5py.SoftLink("/elsewhere")

    return change


def with_other_axis(file):
    del file[f"{INDEX}/sorted"]
    file.create_dataset(f"{INDEX}/sorted", (2, 0), "i4", maxshape=(2, None), chunks=(1, 1))


def scan(gb, change):
    def fill(file):
        indexed_table(file)
        change(file)

    report = gb.scan(gb.file("a.h5", make.hdf5(fill)))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    return report


AT_REST = {
    "current": lambda file: None,
    "no-table": lambda file: file.create_group("_i_x/c"),
    "inner-log": lambda file: file.create_group("g/_p_transactions"),
}
REWRITTEN = {
    "undo-log": lambda file: file.create_group("_p_transactions"),
    "dirty": setting(INDEX, DIRTY=1),
    "dirty-fraction": setting(INDEX, DIRTY=0.5),
    "behind": setting(f"{INDEX}/indicesLR", nelements=0),
    "negative": setting(f"{INDEX}/indicesLR", nelements=np.int8(-1)),
    "old-version": setting(INDEX, VERSION=np.bytes_("2.0")),
    "other-class": setting(INDEX, CLASS=np.bytes_("GROUP")),
    "other-axis": with_other_axis,
    "nested": lambda file: file.create_group(f"{INDEX}/d"),
    "linked-indexes": linked("g/_i_t"),
    "linked-index": linked(INDEX),
    "linked-part": linked(f"{INDEX}/indicesLR"),
}


@pytest.mark.parametrize("name", AT_REST)
def test_a_file_at_rest_is_read(gb, name):
    report = scan(gb, AT_REST[name])
    assert (finding_codes(report), report.get("unread")) == ([], None)


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_file_that_would_be_rewritten_is_unread(gb, name):
    report = scan(gb, REWRITTEN[name])
    assert report["unread"]["files"] == 1
    assert "note.unread_format" in finding_codes(report)


def with_free_space(path):
    return h5py.File(path, "w", fs_strategy="fsm", fs_persist=True)


def with_cache_image(path):
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_V110, h5py.h5f.LIBVER_V110)
    # h5py does not offer this call. The settings are a version, two flags and an age.
    set_image = ctypes.CDLL(h5py.h5p.__file__).H5Pset_mdc_image_config
    assert set_image(ctypes.c_int64(access.id), (ctypes.c_int * 3)(1, 1, -1)) == 0
    return h5py.File(h5py.h5f.create(bytes(path), fapl=access))


@pytest.mark.parametrize("create", [with_free_space, with_cache_image], ids=["free-space", "cache-image"])
def test_a_file_whose_records_the_library_would_renew_is_unread(gb, tmp_path, create):
    with create(tmp_path / "a.h5") as file:
        file["a"] = [1]
    report = gb.scan(tmp_path / "a.h5")
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    assert report["unread"]["files"] == 1
