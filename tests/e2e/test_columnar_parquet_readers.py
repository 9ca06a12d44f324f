"""Parquet files in which pyarrow finds other metadata or values than the specification gives."""

import pytest
from parquet_maker import I8, I64, Writer
from samples._parquet import NUMBER
from support.command import code_of


def scan(gb, content):
    return gb.scan(gb.file("t.parquet", content))


def is_sound(report):
    return (report["verdict"], report["complete"]) == ("accepted", True)


LISTS = {
    "orders": lambda items: {"footer": {7: items}},
    "sorting": lambda items: {"group": {4: items}},
    "encodings": lambda items: {"column": {2: items}},
    "path": lambda items: {"column": {3: items}},
    "properties": lambda items: {"column": {8: items}},
    "page-counts": lambda items: {"column": {13: items}},
    "repetitions": lambda items: {"column": {16: {2: items}}},
    "definitions": lambda items: {"column": {16: {3: items}}},
    "geospatial": lambda items: {"column": {17: {2: items}}},
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_of_another_type_could_hide_fields(gb, name):
    assert code_of(scan(gb, Writer(**LISTS[name]([I8(0)])).write_column(NUMBER, [1]))) == "malformed.parquet"
    assert is_sound(scan(gb, Writer(**LISTS[name]([])).write_column(NUMBER, [1])))


def test_a_list_of_wider_integers(gb):
    assert is_sound(scan(gb, Writer(column={2: [I64(0)]}).write_column(NUMBER, [1])))
