"""The Python package's tables in the hands of pyarrow, polars and DuckDB."""

import doctest
import gc
import subprocess
import sys

import duckdb
import polars
import pyarrow
import pyarrow.parquet
import pytest
from support.command import ROOT

glovebox = pytest.importorskip("glovebox", reason="./dev test builds the package")

CSV = b"id,name\n1,ada\n2,\n3,grace\n"
ROWS = [{"id": 1, "name": "ada"}, {"id": 2, "name": None}, {"id": 3, "name": "grace"}]


def parquet_of(table, **options):
    data = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(table, data, **options)
    return data.getvalue().to_pybytes()


@pytest.fixture(scope="module")
def many_rows():
    return parquet_of(pyarrow.table({"n": range(500_000)}), row_group_size=10_000, write_page_checksum=True)


@pytest.fixture(scope="module")
def damaged_late(many_rows):
    at = len(many_rows) * 9 // 10
    return many_rows[:at] + b"\xff" * 64 + many_rows[at + 64 :]


def test_one_table_serves_all_three():
    people = glovebox.read_table(CSV, name="people.csv")
    assert people.report.result.rows == 3
    assert pyarrow.table(people).to_pylist() == ROWS
    assert polars.DataFrame(people).to_dicts() == ROWS
    assert duckdb.sql("select sum(id), count(name) from people").fetchall() == [(6, 2)]


def test_rows_and_columns():
    part = glovebox.read_table(CSV, format="csv", rows=range(2, 9), columns=["name", "id"])
    assert list(pyarrow.table(part).to_pydict().items()) == [("name", ["grace"]), ("id", [3])]


def test_a_table_with_no_rows_keeps_its_schema():
    empty = pyarrow.table({"x": pyarrow.array([], pyarrow.float32())})
    assert pyarrow.table(glovebox.read_table(parquet_of(empty))).equals(empty)


def test_nested_columns_outlive_their_table_and_pool():
    original = pyarrow.table({"a": [[{"x": 1, "y": ["b"]}], None], "z": [None, None]})
    with glovebox.Pool() as pool:
        column = pyarrow.table(pool.read_table(parquet_of(original)))["a"]
    gc.collect()
    column.validate(full=True)
    assert column.to_pylist() == original["a"].to_pylist()


def test_many_batches(many_rows):
    assert polars.DataFrame(glovebox.read_table(many_rows))["n"].to_list() == list(range(500_000))


def test_a_late_fault_gives_no_table(damaged_late):
    with pytest.raises(glovebox.Malformed):
        glovebox.read_table(damaged_late)


def test_batches_come_one_at_a_time(many_rows):
    tables = [pyarrow.table(batch) for batch in glovebox.read_batches(many_rows)]
    assert len(tables) > 1
    assert pyarrow.concat_tables(tables)["n"].to_pylist() == list(range(500_000))


def test_batches_end_in_their_rejection(damaged_late):
    batches = glovebox.read_batches(damaged_late)
    assert pyarrow.table(next(batches))["n"][0].as_py() == 0
    with pytest.raises(glovebox.Malformed):
        list(batches)


def test_the_example(gb, tmp_path):
    gb.file("uploads/people.csv", CSV)
    gb.file("uploads/tag.yaml", "!!python/name:len ''")
    argv = [sys.executable, ROOT / "examples/ingest.py", tmp_path / "uploads", tmp_path / "out"]
    first, second = subprocess.check_output(argv, text=True).splitlines()
    assert first == "'people.csv': 3 rows"
    assert second.startswith("'tag.yaml': code_exec.yaml_tag")
    assert pyarrow.parquet.read_table(tmp_path / "out/people.csv.parquet").to_pylist() == ROWS


def test_the_manuals_sessions():
    failed, tried = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert (failed, tried > 10) == (0, True)
