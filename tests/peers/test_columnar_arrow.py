"""Arrow IPC as pyarrow and polars write it."""

import random

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support.command import ROOT, finding_codes
from support.random_columns import (
    FLAT,
    INTEGERS,
    NESTED,
    POINT,
    assert_same,
    counting,
    random_array,
    random_table,
    read_table,
)

ONLY_ARROW = [
    pa.month_day_nano_interval(),
    pa.binary(0),
    pa.list_(pa.int16(), 3),
    pa.list_(POINT, 0),
    pa.list_view(pa.string()),
    pa.large_list_view(pa.list_(pa.string_view(), 2)),
]


def encoded_columns(seed, rows):
    """Dictionaries, run ends, unions and list views, over and under other types."""
    rng = random.Random(seed)

    def some(kind, count=rows):
        return random_array(rng, kind, count)

    def indices(kind, count=rows):
        return pa.array([rng.choice([None, *range(9)]) for _ in range(count)], kind)

    for kind, values in zip(
        INTEGERS, [pa.string(), pa.bool_(), POINT, pa.list_(pa.int8()), *FLAT[-4:]], strict=True
    ):
        yield pa.DictionaryArray.from_arrays(indices(kind), some(values, 9))
    inner = pa.DictionaryArray.from_arrays(indices(pa.int8(), 9), some(pa.string(), 9))
    yield pa.DictionaryArray.from_arrays(indices(pa.int32()), pa.StructArray.from_arrays([inner], ["inner"]))
    for kind, values in [
        (pa.int16(), pa.float64()),
        (pa.int32(), pa.string()),
        (pa.int64(), pa.list_(POINT)),
    ]:
        ends = [*sorted(rng.sample(range(1, rows), 8)), rows]
        yield pa.RunEndEncodedArray.from_arrays(pa.array(ends, kind), some(values, 9))
    tags = pa.array([rng.choice([3, 70, 127]) for _ in range(rows)], pa.int8())
    members = [some(pa.int32()), some(pa.string_view()), some(pa.list_(pa.bool_()))]
    yield pa.UnionArray.from_sparse(tags, members, ["i", "s", "l"], [3, 70, 127])
    yield pa.UnionArray.from_dense(
        tags, counting(rows).cast(pa.int32()), members, ["i", "s", "l"], [3, 70, 127]
    )
    starts = pa.array([rng.randrange(5) for _ in range(rows)], pa.int32())
    yield pa.ListViewArray.from_arrays(starts, starts[::-1], some(POINT, 9))


def everything(seed, rows=100):
    table = random_table(seed, FLAT + NESTED + ONLY_ARROW, rows)
    for i, column in enumerate(encoded_columns(seed, rows)):
        table = table.append_column(f"encoded {i}", column)
    return table


def written(gb, batches, writer=pa.ipc.new_stream, **options):
    path = gb.folder / "table.arrow"
    with writer(path, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as out:
        for batch in batches:
            out.write(batch)
    return path


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_every_type(gb, writer, codec):
    table = everything(f"{writer.__name__} {codec}")
    assert_same(read_table(gb, written(gb, table.to_batches(37), writer, compression=codec)), table)


def test_legacy_framing_and_metadata_v4(gb):
    table = everything(1)
    table = table.select(
        [i for i, kind in enumerate(table.schema.types) if not pa.types.is_run_end_encoded(kind)]
    )
    path = written(gb, table.to_batches(), use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
    assert_same(read_table(gb, path), table)


def test_batches_longer_than_ours(gb):
    table = random_table(
        2, [pa.bool_(), pa.string(), pa.list_(pa.int8()), POINT, pa.decimal32(5, 0)], rows=3000
    )
    assert_same(read_table(gb, written(gb, table.to_batches())), table)


@pytest.mark.parametrize(("start", "stop"), [(0, 1), (36, 38), (41, 90), (99, 500)])
def test_rows_and_columns(gb, start, stop):
    table = everything(3)
    table = table.rename_columns([f"c{i}" for i in range(table.num_columns)])
    chosen = table.column_names[::-4]
    path = written(gb, table.to_batches(37), pa.ipc.new_file, compression="zstd")
    got = read_table(gb, path, "--rows", f"{start}:{stop}", "--columns", ",".join(chosen))
    assert_same(got, table.select(chosen).slice(start, stop - start))


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_dictionary_deltas(gb, writer):
    words = pa.array([f"word {i}" for i in range(40)])
    batches = [
        pa.record_batch({"w": pa.DictionaryArray.from_arrays(counting(size)[::-1], words[:size])})
        for size in range(1, 40, 3)
    ]
    path = written(gb, batches, writer, emit_dictionary_deltas=True)
    assert_same(read_table(gb, path), pa.Table.from_batches(batches))


def test_compressed_stream_larger_than_memory(gb):
    batches = [
        pa.record_batch(
            {"n": counting(100_000), "w": pc.cast(counting(100_000, 3 + i), pa.string()).dictionary_encode()}
        )
        for i in range(50)
    ]
    path = gb.folder / "large.arrows.zst"
    with (
        pa.output_stream(path, compression="zstd") as packed,
        pa.ipc.new_stream(packed, batches[0].schema) as out,
    ):
        for batch in batches:
            out.write(batch)
    got = read_table(gb, path, "--limit", "max_memory_bytes=24M")
    assert got.equals(pa.Table.from_batches(batches).cast(got.schema))


@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("method", ["write_ipc", "write_ipc_stream"])
def test_polars(gb, method, codec):
    kinds = [
        t
        for t in [*FLAT, *NESTED, pa.list_(pa.int8(), 2)]
        if not any(w in str(t) for w in ("decimal256", "+05:30"))
    ]
    frame = pl.from_arrow(random_table(len(codec), kinds, rows=100))
    path = gb.folder / "polars.arrow"
    getattr(frame, method)(path, compression=codec)
    assert_same(read_table(gb, path), frame.to_arrow())


def test_extension_types_give_their_storage(gb):
    storage = pa.array([[1, 2, 3, 4], None], pa.list_(pa.int32(), 4))
    tensors = pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int32(), [2, 2]), storage)
    path = written(gb, [pa.record_batch({"t": tensors})])
    assert read_table(gb, path).equals(pa.table({"t": storage}), check_metadata=True)
    assert finding_codes(gb.scan(path)) == ["note.extension_type"]


# pyarrow does not turn views or run ends from big-endian.
SAMPLES = [
    path
    for path in sorted(ROOT.glob("corpus/ordinary/*"))
    if path.suffix in (".arrow", ".arrows", ".feather")
    and not path.stem.startswith(("big-endian", "odd-zone"))
]


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_corpus_reads_as_in_pyarrow(gb, path):
    opener = pa.ipc.open_stream if path.suffix == ".arrows" else pa.ipc.open_file
    assert_same(read_table(gb, path), opener(str(path)).read_all())
