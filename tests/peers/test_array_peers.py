"""Files that other libraries write, read back and compared with what those libraries read."""

import io

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pyarrow as pa
import pytest
import tables
from support.arrays import assert_reads_as, by_path, column, places

VALUES = np.random.default_rng(1).integers(0, 50, (300, 70)).astype("<f4")


def arrow_table(gb, path, *args):
    table = pa.ipc.open_stream(io.BytesIO(gb.data("read", path, "--to", "arrow", *args))).read_all()
    table.validate(full=True)
    return table


@pytest.mark.parametrize("fletcher32", [False, True], ids=["ours", "library"])
@pytest.mark.parametrize(
    "plugin",
    [
        *(hdf5plugin.Blosc(name, 5, 1) for name in ("blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd")),
        hdf5plugin.Blosc("lz4", 5, hdf5plugin.Blosc.BITSHUFFLE),
        hdf5plugin.LZ4(),
        hdf5plugin.LZ4(nbytes=1000),
        hdf5plugin.Zstd(),
    ],
)
def test_plugin_filters(gb, plugin, fletcher32):
    path = gb.folder / "a.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(128, 32), fletcher32=fletcher32, **plugin)
    assert_reads_as(gb, path, VALUES)


def test_netcdf(gb):
    path = gb.folder / "a.nc"
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("site", 70)
        file.createVariable("time", "i4", ("time",))[:] = np.arange(300)
        rain = file.createVariable("rain", "f4", ("time", "site"), zlib=True, shuffle=True)
        rain[:] = VALUES
        rain.units = "mm"
        file.createVariable("name", str, ("site",))[:] = np.array([f"s{i}" for i in range(70)])
    arrays = by_path(gb.result(path)["arrays"])
    assert arrays["/rain"]["attributes"]["units"] == "mm"
    assert arrays["/rain"]["attributes"]["DIMENSION_LIST"] == [["/time"], ["/site"]]
    assert_reads_as(gb, path, VALUES, "--object", "rain")
    assert column(gb, path, "--object", "name", "--rows", "68:") == ["s68", "s69"]


def test_pytables(gb):
    path = gb.folder / "a.h5"
    rows = np.array(
        [(1, b"ab", 0.5, 1j), (2, b"cde", 1.5, 2)], [("n", "i4"), ("s", "S3"), ("x", "f8"), ("z", "c16")]
    )
    with tables.open_file(path, "w") as file:
        table = file.create_table("/", "rows", rows, filters=tables.Filters(5, "blosc"))
        table.attrs.settings = {"a": [1]}
        file.create_vlarray("/", "objects", tables.ObjectAtom()).append([1])
    assert_reads_as(gb, path, rows, "--object", "rows")
    noted = places(gb.scan(path), "note.embedded_pickle")
    assert ("/objects", "PSEUDOATOM") in noted and ("/rows", "settings") in noted


@pytest.mark.parametrize("libver", ["earliest", "v110", "latest"])
def test_arrow_types_and_values(gb, libver):
    path = gb.folder / "a.h5"
    with h5py.File(path, "w", libver=libver) as file:
        file["flag"] = [True, False]
        file["image"] = np.arange(12, dtype=">u2").reshape(2, 3, 2)
        file["point"] = np.array([(1, 2.5), (3, -0.0)], [("x", "i1"), ("y", ">f4")])
        file["text/body"] = ["a", "é"]
        file.create_dataset("tokens", (2,), h5py.vlen_dtype("i4"))[0] = [7, 8]
        file.attrs["checked"] = True
    table = arrow_table(gb, path)
    assert table.schema == pa.schema(
        {
            "flag": pa.bool_(),
            "image": pa.list_(pa.list_(pa.uint16(), 2), 3),
            "point": pa.struct({"x": pa.int8(), "y": pa.float32()}),
            "text": pa.struct({"body": pa.string()}),
            "tokens": pa.list_(pa.int32()),
        }
    )
    assert table.to_pylist()[0] == {
        "flag": True,
        "image": [[0, 1], [2, 3], [4, 5]],
        "point": {"x": 1, "y": 2.5},
        "text": {"body": "a"},
        "tokens": [7, 8],
    }


@pytest.mark.parametrize("dtype", ["M8[D]", "M8[s]", "M8[ms]", "M8[ns]", "m8[us]", "f2", "U3"])
def test_npy_becomes_what_pyarrow_makes_of_it(gb, dtype):
    values = np.arange(-40, 40).astype(dtype)
    np.save(gb.folder / "a.npy", values)
    assert arrow_table(gb, gb.folder / "a.npy")["value"].combine_chunks().equals(pa.array(values))


def test_many_batches_keep_their_order(gb):
    arrays = {"n": np.arange(200_000), "pair": np.arange(400_000, dtype="f4").reshape(-1, 2)}
    np.savez_compressed(gb.folder / "a.npz", **arrays)
    table = arrow_table(gb, gb.folder / "a.npz")
    assert np.array_equal(table["n"], arrays["n"])
    assert np.array_equal(table["pair"].combine_chunks().flatten(), arrays["pair"].ravel())
