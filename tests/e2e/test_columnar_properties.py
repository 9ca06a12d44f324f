"""Properties of Parquet and Arrow that make a particular reader open or run something."""

import json

import arrow_maker as arrow
import pytest
from parquet_maker import Writer
from samples._parquet import NUMBER, arrow_schema
from support.command import ROOT, code_of

SOUND = (None, True)
DOUBTED = (None, False)
REJECTED = ("code_exec.arrow_extension", True)
CALL = "cbuiltins\nlen\n(Vx\ntR."
TENSOR = "ray.data.arrow_tensor_v2"


def extension(name, metadata):
    return arrow_schema(arrow.extension(arrow.array("n", arrow.TIMESTAMP, {}, [], b""), name, metadata))


def spark(**details):
    schema = {"fields": [{"type": {"type": "array", "elementType": {"type": "udt", **details}}}]}
    return "org.apache.spark.sql.parquet.row.metadata", json.dumps(schema).encode()


def geo(crs):
    return "geo", json.dumps({"columns": {"n": {"crs": crs}}}).encode()


CASES = {
    "ray call": (extension(TENSOR, CALL), REJECTED),
    "ray call after a shape": (extension(TENSOR, "K." + CALL), REJECTED),
    "ray objects": (extension("ray.data.arrow_pickled_object", ""), REJECTED),
    "ray shape": (extension(TENSOR, "(KcM,\x01Nt."), SOUND),
    "ray json": (extension(TENSOR, "[2, 3]"), SOUND),
    "other pickle": (extension("other", CALL), DOUBTED),
    "spark pickle": (spark(pyClass="a.B", serializedClass=""), REJECTED),
    "spark class": (spark(**{"class": "a.B"}), SOUND),
    "spark damaged": ((spark()[0], spark()[1][:-1]), DOUBTED),
    "spark vector": (spark(**{"class": "org.apache.spark.ml.linalg.VectorUDT"}), SOUND),
    "crs text": (geo("+init=../canary:k"), DOUBTED),
    "crs map": (geo({"init": "../canary:k"}), DOUBTED),
    "crs map as text": (geo(json.dumps({"init": "../canary:k"})), DOUBTED),
    "crs of a column": (extension("geoarrow.wkb", '{"crs": "+init=../canary:k"}'), DOUBTED),
    "crs by code": (geo("+init=epsg:4326"), SOUND),
    "crs in full": (geo({"$schema": "https://proj.org/schemas/", "name": "WGS 84 / UTM zone 32N"}), SOUND),
}


@pytest.mark.parametrize("case", CASES)
def test_what_a_property_asks_of_its_reader(gb, case):
    pair, expected = CASES[case]
    report = gb.scan(gb.file("t.parquet", Writer(properties=[pair]).write_column(NUMBER, [1])))
    assert (code_of(report), report["complete"]) == expected


def test_the_released_policy_accepts_a_class_that_spark_names(gb):
    content = Writer(properties=[spark(**{"class": "a.B", "pyClass": "a.B"})]).write_column(NUMBER, [1])
    report = gb.scan(
        gb.file("t.parquet", content), "--policy", ROOT / "tests/stored/policies-1/dataset-host.yaml"
    )
    assert (code_of(report), report["complete"]) == SOUND
