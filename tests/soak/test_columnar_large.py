"""Parquet files of 2 GB convert in 256 MiB."""

import subprocess

import parquet_maker as pq
import pytest
from parquet_maker import I64, REQUIRED, Node

PAGE_ROWS = 8000


def write_large(path, columns, pages, repeats):
    """One row group. Each column has `pages` zstd pages, each of `repeats` frames of PAGE_ROWS numbers."""
    frame = pq.compress(pq.ZSTD, pq.plain(pq.INT64, range(PAGE_ROWS)))
    details = {1: PAGE_ROWS * repeats, 2: pq.PLAIN, 3: pq.RLE, 4: pq.RLE}
    page = (
        pq.thrift({1: 0, 2: 8 * PAGE_ROWS * repeats, 3: len(frame) * repeats, 5: details}) + frame * repeats
    )
    rows, size = I64(PAGE_ROWS * repeats * pages), I64(len(page) * pages)
    leaves = [Node(f"c{i}", pq.INT64, REQUIRED) for i in range(columns)]
    column = {1: pq.INT64, 2: [pq.PLAIN], 4: pq.ZSTD, 5: rows, 6: size, 7: size}
    chunks = [
        {2: I64(0), 3: column | {3: [leaf.name], 9: I64(4 + i * size)}} for i, leaf in enumerate(leaves)
    ]
    footer = pq.thrift(
        {1: 1, 2: Node("schema", leaves).elements(), 3: rows, 4: [{1: chunks, 2: I64(0), 3: rows}]}
    )
    with path.open("wb") as out:
        out.write(b"PAR1")
        for _ in range(columns * pages):
            out.write(page)
        out.write(footer + len(footer).to_bytes(4, "little") + b"PAR1")
    return rows


@pytest.mark.parametrize(("columns", "pages"), [(2, 1050), (2100, 1)], ids=["tall", "wide"])
def test_two_gigabytes(gb, columns, pages):
    path = gb.folder / "large.parquet"
    try:
        rows = write_large(path, columns, pages, repeats=16)
        assert path.stat().st_size > 2**31
        options = ("--in-place", "--limit", "max_memory_bytes=256M")
        with subprocess.Popen(
            gb.argv("read", path, "--to", "arrow", *options), stdout=subprocess.PIPE
        ) as running:
            written = sum(map(len, iter(lambda: running.stdout.read(1 << 20), b"")))
        assert running.returncode == 0
        assert written > 8 * rows * columns
        last = gb.values(path, "jsonl", "--rows", f"{rows - 1}:", *options)
        assert last == [{f"c{i}": PAGE_ROWS - 1 for i in range(columns)}]
    finally:
        path.unlink()
