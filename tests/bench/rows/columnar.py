"""Parquet to Arrow, on the table that the text formats convert."""

from importlib import import_module
from pathlib import Path

from bench.row import Row, python_peer
from bench.rows.table import make_csv, to_arrow


def make_parquet(folder: Path, scale: float) -> Path:
    """As pyarrow writes it by default: snappy, and dictionaries until they reach a megabyte."""
    text = make_csv(folder, scale)
    path = folder / "mixed.parquet"
    import_module("pyarrow.parquet").write_table(import_module("pyarrow.csv").read_csv(text), path)
    text.unlink()
    return path


def rows() -> list[Row]:
    arrow = "reader.ParquetFile(path).read(use_threads=False)"
    peers = [
        python_peer("pyarrow", "import pyarrow.parquet as reader", arrow, goal=0.7),
        python_peer("polars", "import polars", "polars.read_parquet(path)"),
    ]
    return [
        Row("parquet", "The same 100 MB of mixed columns, Parquet to Arrow", make_parquet, to_arrow, peers)
    ]
