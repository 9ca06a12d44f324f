"""Makes HDF5, npy, npz and safetensors files in memory, the same bytes every time."""

import ctypes
import io
import json
import struct
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

LZF, BLOSC, LZ4, ZSTD = 32000, 32001, 32004, 32015


def hdf5(fill: Callable[[Any], object], **options: Any) -> bytes:
    """The file that `fill` makes of an empty h5py.File."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "made.h5"
        with h5py.File(path, "w", **options) as file:
            fill(file)
        return path.read_bytes()


def datasets(arrays: dict[str, Any], **options: Any) -> bytes:
    return hdf5(
        lambda file: [file.create_dataset(name, data=data, **options) for name, data in arrays.items()]
    )


def virtual(file: Any, name: str, length: int, *sources: tuple[str, str]) -> None:
    """A dataset with one row of int64 from each file and path."""
    layout = h5py.VirtualLayout((len(sources), length), "<i8")
    for row, (source_file, path) in enumerate(sources):
        layout[row] = h5py.VirtualSource(source_file, path, shape=(length,))
    layout.dcpl.set_obj_track_times(False)
    file.create_virtual_dataset(name, layout, fillvalue=-1)


def typed(file: Any, name: str, stored_type: Any, values: Any, creation: Any = None) -> None:
    """A dataset of a type that NumPy lacks. The library converts `values` to it."""
    creation = creation or h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    dataset = h5py.h5d.create(
        file.id, name.encode(), stored_type, h5py.h5s.create_simple(values.shape), creation
    )
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values, stored_type if values.dtype.kind in "VS" else None)


def narrow_integer(bits: int, offset: int) -> Any:
    stored_type = h5py.h5t.STD_I32BE.copy()
    stored_type.set_precision(bits)
    stored_type.set_offset(offset)
    return stored_type


def with_nbit(chunk: tuple[int, ...]) -> Any:
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk(chunk)
    creation.set_filter(h5py.h5z.FILTER_NBIT)
    return creation


def compress(filter_id: int, data: bytes) -> bytes:
    """One chunk as the filter's plugin would store it."""
    out = ctypes.create_string_buffer(2 * len(data) + 512)
    size, room = ctypes.c_size_t(len(data)), ctypes.c_size_t(len(out))
    if filter_id == ZSTD:
        used = ctypes.CDLL("libzstd.so.1").ZSTD_compress(out, room, data, size, 3)
        return ctypes.string_at(out, used)
    if filter_id == BLOSC:
        width, block = ctypes.c_size_t(4), ctypes.c_size_t(0)
        used = ctypes.CDLL("libblosc.so.1").blosc_compress_ctx(
            5, 1, width, size, data, out, room, b"lz4", block, 1
        )
        return ctypes.string_at(out, used)
    packed = struct.pack(">QI", len(data), 256)
    for start in range(0, len(data), 256):
        plain = data[start : start + 256]
        used = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(plain, out, len(plain), len(out))
        stored = ctypes.string_at(out, used) if used < len(plain) else plain
        packed += struct.pack(">I", len(stored)) + stored
    return packed


def filtered(file: Any, name: str, values: Any, filter_id: int, chunk: bytes | None = None) -> None:
    """A dataset of one chunk, behind a filter that this h5py need not have."""
    dataset = file.create_dataset(
        name,
        values.shape,
        values.dtype,
        chunks=values.shape,
        compression=filter_id,
        allow_unknown_filter=True,
    )
    dataset.id.write_direct_chunk((0,) * values.ndim, chunk or compress(filter_id, values.tobytes()))


def first_of_family() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        with h5py.File(f"{folder}/part%d.h5", "w", driver="family", memb_size=1024) as file:
            file["x"] = np.arange(500)
        return (Path(folder) / "part0.h5").read_bytes()


def user_link() -> bytes:
    """An external link, with its class changed to the first that is left to users."""
    content = hdf5(lambda file: file.__setitem__("door", h5py.ExternalLink("canary.h5", "/x")))
    return replaced(content, b"\x40\x04door", b"\x41\x04door")


def replaced(content: bytes, old: bytes, new: bytes) -> bytes:
    assert content.count(old) == 1 and len(old) == len(new)
    return content.replace(old, new)


def npy(values: Any, version: tuple[int, int] | None = None) -> bytes:
    out = io.BytesIO()
    write: Any = np.lib.format.write_array
    write(out, np.asanyarray(values), version)
    return out.getvalue()


def npy_by_hand(header: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header) + 1) + header.encode("latin-1") + b"\n" + data


def object_npy(descr: str = "'|O'") -> bytes:
    """The pickle is that of None."""
    return npy_by_hand(f"{{'descr': {descr}, 'fortran_order': False, 'shape': (1,), }}", b"N.")


def npz(members: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def safetensors_by_hand(header: object, data: bytes) -> bytes:
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + data


def safetensors(
    tensors: dict[str, tuple[str, list[int], bytes]], metadata: dict[str, str] | None = None
) -> bytes:
    header: dict[str, object] = {"__metadata__": metadata} if metadata else {}
    data = b""
    for name, (dtype, shape, values) in tensors.items():
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
        data += values
    return safetensors_by_hand(header, data)


def netcdf(
    variables: dict[str, tuple[Any, dict[str, Any]]], version: int = 1, records: tuple[str, ...] = ()
) -> bytes:
    """A classic netCDF file of arrays with their attributes. `records` share an unlimited first axis."""
    types = ["i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"]

    def count(number: int) -> bytes:
        return number.to_bytes(8 if version == 5 else 4, "big")

    def pad(data: bytes) -> bytes:
        return data + bytes(-len(data) % 4)

    def listing(tag: int, items: list[bytes]) -> bytes:
        return (tag if items else 0).to_bytes(4, "big") + count(len(items)) + b"".join(items)

    def name(text: str) -> bytes:
        return count(len(text.encode())) + pad(text.encode())

    def kind(values: Any) -> bytes:
        return (types.index(values.dtype.str[1:]) + 1).to_bytes(4, "big")

    def stored(values: Any) -> bytes:
        return bytes(values.astype(values.dtype.newbyteorder(">")).tobytes())

    def attribute(key: str, value: Any) -> bytes:
        values = np.frombuffer(value.encode(), "S1") if isinstance(value, str) else np.atleast_1d(value)
        return name(key) + kind(values) + count(values.size) + pad(stored(values))

    arrays = {key: values for key, (values, _) in variables.items()}
    shapes = {key: (0, *a.shape[1:]) if key in records else a.shape for key, a in arrays.items()}
    lengths = sorted({length for shape in shapes.values() for length in shape})
    rows = len(arrays[records[0]]) if records else 0
    pieces = [(key, pad(stored(a))) for key, a in arrays.items() if key not in records]
    slabs = [(key, stored(arrays[key][row : row + 1])) for row in range(rows) for key in records]
    pieces += [(key, pad(slab) if len(records) > 1 else slab) for key, slab in slabs]

    def header(start: int) -> bytes:
        entries = []
        for key, (values, attributes) in variables.items():
            at = [owner for owner, _ in pieces].index(key)
            offset = start + sum(len(data) for _, data in pieces[:at])
            entry = name(key) + count(values.ndim) + b"".join(count(lengths.index(n)) for n in shapes[key])
            entry += listing(12, [attribute(*pair) for pair in attributes.items()]) + kind(values)
            entries.append(entry + count(len(pieces[at][1])) + offset.to_bytes(4 + 4 * (version > 1), "big"))
        front = b"CDF" + bytes([version]) + count(rows)
        front += listing(10, [name(f"n{length}") + count(length) for length in lengths])
        return front + listing(12, [attribute("title", "Stations")]) + listing(11, entries)

    return header(len(header(0))) + b"".join(data for _, data in pieces)


def metadata_checksum(data: bytes) -> int:
    """Jenkins's lookup3, as HDF5 has it."""
    mask = 0xFFFFFFFF
    a = b = c = 0xDEADBEEF + len(data)
    for start in range(0, len(data), 12):
        words = struct.unpack("<3I", data[start : start + 12].ljust(12, b"\0"))
        a, b, c = ((old + word) & mask for old, word in zip((a, b, c), words, strict=True))
        for turn in (4, 6, 8, 16, 19, 4) if start + 12 < len(data) else ():
            a, b, c = b, (c + b) & mask, ((a - c) ^ (c << turn | c >> 32 - turn)) & mask
    for turn in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, ((c ^ b) - (b << turn | b >> 32 - turn)) & mask, a
    return b
