"""What every table gets: selection, quick mode, statistics, the preview, the path rule and merging."""

import gzip
import json
import random
import statistics

import pytest
from support.tables import Table, notes, types

ROWS = [{"n": i, "a,b": f"row {i}", "half": i / 2} for i in range(80_000)]
FILES = {
    "a.csv": 'n,"a,b",half\n' + "".join(f"{row['n']},{row['a,b']},{row['half']}\n" for row in ROWS),
    "a.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS),
}


def stats_of(gb, values):
    path = gb.file("a.jsonl", "".join(json.dumps({"v": value}) + "\n" for value in values))
    return gb.result(path)["columns"][0]["stats"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("start", "stop"), [(0, 3), (5, 5), (40_000, 70_001), (79_999, None), (90_000, None)]
)
def test_rows(gb, name, start, stop):
    table = Table(gb, name, FILES[name], "--rows", f"{start}:{'' if stop is None else stop}")
    assert table.rows == ROWS[start:stop]
    assert (table.result["partial"], table.report["complete"]) == (True, False)


@pytest.mark.parametrize("name", FILES)
def test_columns(gb, name):
    table = Table(gb, name, FILES[name], "--columns", r"half,a\,b", "--rows", "3:4")
    assert [list(row.items()) for row in table.rows] == [[("half", 1.5), ("a,b", "row 3")]]
    rejection = gb.rejection(gb.folder / name, "--columns", "n,other")
    assert (rejection["code"], rejection["where"]) == ("unsupported.selection", {"object": "other"})


def test_asking_for_everything_is_complete(gb):
    assert gb.scan(gb.file("a.csv", "a,b\n1,2\n"), "--rows", ":1", "--columns", "b,a")["complete"]


@pytest.mark.parametrize("name", FILES)
def test_quick_mode_reads_only_the_start(gb, name):
    path = gb.file(name + ".gz", gzip.compress((FILES[name] + '"broken').encode(), 1)[:-4])
    report = gb.scan(path, "--quick")
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert report["result"]["preview"] == ROWS[:100]
    assert types(report["result"]) == {"n": "int64", "a,b": "string", "half": "double"}
    assert gb.rejection(path)["code"].startswith("malformed.")


def test_figures_of_numbers(gb):
    values = [4, 8, 15, 16, 23, 42]
    stats = stats_of(gb, [*values, None])
    assert stats.pop("std") == pytest.approx(statistics.stdev(values))
    histogram = {
        "edges": [4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 42],
        "counts": [1, 1, 1, 1, 1, 0, 0, 0, 0, 1],
    }
    assert stats == {"min": 4, "max": 42, "mean": 18.0, "median": 15.5, "histogram": histogram}


def test_undefined_figures_are_null(gb):
    assert stats_of(gb, [1.5, None])["std"] is None
    stats = stats_of(gb, [float("nan"), float("inf")])
    assert stats == dict.fromkeys(["min", "max", "mean", "std", "median", "histogram"]) | {"non_finite": 2}


def test_extremes_are_exact(gb):
    stats = stats_of(gb, [2**64 - 1, 2**64 - 2])
    assert (stats["min"], stats["max"]) == (2**64 - 2, 2**64 - 1)
    assert sum(stats_of(gb, [-1.7e308, 1.7e308])["histogram"]["counts"]) == 2
    assert stats_of(gb, [1e9 + 0.5, 1e9 + 1.5, 1e9 + 2.5])["std"] == 1


def test_figures_from_a_sample_are_marked(gb):
    rng = random.Random(1)
    values = [rng.random() + i % 2 for i in range(200_000)]
    stats = stats_of(gb, values)
    assert stats["approximate"] == ["median", "histogram"]
    assert stats["mean"] == pytest.approx(statistics.fmean(values))
    assert stats["median"] == pytest.approx(1, abs=0.02)
    assert stats["histogram"]["counts"] == pytest.approx([20_000] * 10, rel=0.05)
    assert sum(stats["histogram"]["counts"]) == len(values)


def test_small_whole_numbers_are_always_exact(gb):
    stats = stats_of(gb, [0, 1, 1, 2] * 50_000)
    assert stats["histogram"] == {"edges": [0, 1, 2, 2], "counts": [50_000, 100_000, 50_000]}
    assert (stats["median"], "approximate" in stats) == (1, False)


def test_frequencies_and_lengths(gb):
    assert stats_of(gb, ["b", "a", "a"]) == {
        "frequencies": [{"value": "a", "count": 2}, {"value": "b", "count": 1}]
    }
    assert stats_of(gb, [False, True, False])["frequencies"][0] == {"value": False, "count": 2}
    texts = stats_of(gb, ["é" * size for size in range(1, 22)])
    assert (texts["of"], texts["min"], texts["max"], texts["median"]) == ("length", 1, 21, 11)
    assert stats_of(gb, [[1], [1, 2, 3]])["mean"] == 2


def test_figures_of_dates(gb):
    stats = gb.result(gb.file("a.csv", "d\n2024-01-01\n2024-01-05\n"))["columns"][0]["stats"]
    assert (stats["min"], stats["median"], stats["max"]) == ("2024-01-01", "2024-01-03", "2024-01-05")


@pytest.mark.parametrize("piece", ["é", "\x01", "😀"])
def test_the_preview_cuts_long_cells_and_marks_them(gb, piece):
    row = {"short": "kept", "long": piece * 30_000, "list": list(range(5000))}
    result = gb.result(gb.file("a.jsonl", (json.dumps(row) + "\n") * 101))
    assert len(result["preview"]) == 100
    assert len(json.dumps(result["preview"], ensure_ascii=False).encode()) <= 1_000_000
    first = result["preview"][0]
    assert (first["short"], first["long"].lstrip(piece)) == ("kept", "…")
    assert first["list"] == row["list"][: len(first["list"])]
    assert result["preview_cut"][:2] == [{"row": 0, "column": 1}, {"row": 0, "column": 2}]


@pytest.mark.parametrize(
    "path",
    ["../canary", "a/../../canary", "/canary", "~/canary", "c:canary", "a\\b", "zip://a", "a::b", "a\n"],
)
def test_a_cell_may_not_point_outside(gb, path):
    rows = [
        {"files": [{"bytes": None, "path": "a..b/ok.png"}] * 2},
        {"files": [{"bytes": None, "path": path}]},
    ]
    file = gb.file("a.json", json.dumps(rows))
    for rejection in gb.rejection(file), gb.refusal("read", file, "--to", "arrow"):
        assert (rejection["code"], rejection["target"]) == ("external_ref.cell_path", path)
        assert rejection["where"] == {"object": "files", "row": 2}


def test_a_path_beside_its_bytes_or_its_size_is_data(gb):
    assert notes(gb.scan(gb.file("a.json", '[{"f": {"bytes": "eA==", "path": "/a"}}]'))) == {"cell_path"}
    assert Table(gb, "a.json", '[{"f": {"bytes": 12, "path": "/a"}}]').notes == set()


def test_memory_does_not_grow_with_the_file(gb):
    path = gb.file(
        "a.csv.gz", gzip.compress(b"n,text\n") + gzip.compress(b"12345,some words\n" * 500_000) * 10
    )
    assert gb.result(path, "--limit", "max_memory_bytes=32M")["rows"] == 5_000_000


def test_memory_does_not_grow_with_long_rows(gb):
    row = gzip.compress(json.dumps({"image": "x" * 1_000_000}).encode() + b"\n")
    assert gb.result(gb.file("a.jsonl.gz", row * 60), "--limit", "max_memory_bytes=32M")["rows"] == 60
