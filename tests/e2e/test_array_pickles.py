"""The pickles that PyTables would load from an HDF5 file: a note, and incomplete unless they are harmless."""

import collections
import datetime
import decimal
import pathlib
import pickle
import uuid
import zoneinfo

import array_maker as make
import h5py
import numpy as np
import pytest
from support.command import ROOT, finding_codes

GETATTR = b"c__builtin__\ngetattr\n(czoneinfo\nZoneInfo\n"
ZONE_FILE = b"cdateutil.tz.tz\ntzfile\n"
TIMESTAMP = b"cpandas._libs.tslibs.timestamps\nTimestamp\n"
RECONSTRUCT = b"ccopy_reg\n_reconstructor\n("
OBJECT = b"c__builtin__\nobject\nNtR"
CALL = b"cos\ngetpid\n(tR."
# Python makes (4,) of this shape.
DROPPING_SHAPE = b"ctorch\nSize\n(ccollections\ndeque\n()I1\ntR(I0\nI4\netR"
OUTSIDE = "dateutil/../canary"
RANGE = b"cpandas\nRangeIndex\n(dVstart\nI0\nsVstop\nI1\ns"
RECORD = np.rec.array([(1, "a")], "i8,O")


def spelled(value):
    return pickle.dumps(value, 0)[:-1]


def labels(values, more=b""):
    return b"cpandas\nIndex\n(dVdata\n" + spelled(values) + b"s" + more


def series(values, index=RANGE, more=b""):
    """As pandas pickles one, but for the parts that it does not load."""
    axes = b"Vaxes\n(cpandas.core.indexes.base\n_new_Index\n(" + index + b"tRl"
    blocks = b"Vblocks\n((Vvalues\n" + spelled(values) + b"Vmgr_locs\n" + spelled(slice(0, 1)) + b"dl"
    manager = RECONSTRUCT + b"cpandas.core.internals.managers\nSingleBlockManager\n" + OBJECT
    manager += b"(NNN(V0.14.1\n(" + axes + blocks + b"ddtb"
    return (
        RECONSTRUCT
        + b"cpandas\nSeries\n"
        + OBJECT
        + b"(V_mgr\n"
        + manager
        + b"V_typ\nVseries\n"
        + more
        + b"db."
    )


class EmptyRecord:
    def __reduce__(self):
        maker, (dtype, _) = RECORD[0].__reduce__()
        return maker, (dtype, np.zeros(0, dtype))


NUMBER = np.ones(1)
WORD = np.array(["a"], object)
SOUND = {
    "series": series(NUMBER),
    "series-of-objects": series(WORD, labels(NUMBER)),
    "series-with-labels": series(NUMBER, labels(WORD)),
    "record-of-objects": pickle.dumps(RECORD[0], 0),
    "dates": pickle.dumps([datetime.datetime.now(datetime.UTC), datetime.time(1)], 0),
    "numbers": pickle.dumps([decimal.Decimal("1.5"), uuid.UUID(int=1), np.float32(1)], 0),
    "zoneinfo": pickle.dumps(zoneinfo.ZoneInfo("UTC"), 0),
    "column": pickle.dumps(np.array(["a", None, 1.5] * 2000, object), 4),
    "recarray": pickle.dumps(np.rec.array([(1, "a")], names="n,s"), 0),
    "record": pickle.dumps(np.rec.array([(1, "a")], names="n,s")[0], 0),
    "masked": pickle.dumps(np.ma.array([1.5, 2], mask=[0, 1], fill_value=-1), 0),
    "masked-objects": pickle.dumps(np.ma.array(["a", 2], object, mask=[0, 1]), 0),
    "masked-text": pickle.dumps(np.ma.array(["a", "b"], mask=[0, 1]), 0),
    "masked-text-filled": pickle.dumps(np.ma.array(["a", "b"], mask=[0, 1], fill_value="-"), 0),
    "masked-fields": pickle.dumps(np.ma.array(np.zeros(2, "i4,U2"), fill_value=(1, "-")), 0),
    "records-of-objects": pickle.dumps(np.rec.array([(1, "a")], "i8,O"), 0),
    "zone-name": pickle.dumps({"a": {"tz": "dateutil//usr/share/zoneinfo/UTC"}}, 0),
    "zone-file": ZONE_FILE + b"(NVUTC\ntR(dV_filename\nVUTC\nsb.",
    "timestamp": TIMESTAMP + b"(I1\nNcpytz\n_p\n(VAsia/Tokyo\ntRtR.",
    "frequency": b"cpandas._libs.tslibs.offsets\nDay\n(I1\nI00\ntR.",
    "old-frequency": RECONSTRUCT + b"cpandas.tseries.offsets\nDay\n" + OBJECT + b"(dVn\nI1\nsb.",
}
DOUBTFUL = {
    "call": (CALL, "os.getpid: the pickle calls it"),
    "late-call": (b"(lp0\n" + b"Na" * 2000 + CALL[:-1] + b"a.", "os.getpid"),
    "name": (b"(lp0\ncdemo\nCanary\na.", "demo.Canary: the pickle names it"),
    "broken-call": (b"cdemo\nrun\ncdemo\nWORDS\nR!.", "demo.run: the pickle calls it"),
    "call-at-end": (b"(Vcanary\nidemo\nrun.", "cannot be read to its end"),
    "program-at-end": (b"cdemo.__main__.", "cannot be read to its end"),
    "script-at-end": (b"cnumpy.demo.script.", "cannot be read to its end"),
    "damaged": (b"(lp0\ng7\na.", "cannot be read to its end"),
    "getattr": (GETATTR + b"V__init__\ntR.", "builtins.getattr"),
    "zone-key": (GETATTR + b"V_unpickle\ntR(V../canary\nI1\ntR.", "ZoneInfo._unpickle"),
    "zone-file": (ZONE_FILE + b"(Vcanary\nNtR.", "tzfile"),
    "timestamp": (TIMESTAMP + b"(I1\nNV" + OUTSIDE.encode() + b"\ntR.", "Timestamp"),
    "base": (RECONSTRUCT + ZONE_FILE * 2 + b"Vcanary\ntR.", "_reconstructor"),
    "method": (b"(dp0\nVconvert\n" + ZONE_FILE + b"s.", "keeps it as a value"),
    "pair": (b"(lp0\n(Vconvert\n" + ZONE_FILE + b"ta.", "keeps it as a value"),
    "class": (ZONE_FILE + b".", "keeps it as a value"),
    "deque": (b"ccollections\ndeque\n)R" + ZONE_FILE + b"a.", "keeps it as a value"),
    "matrix": (b"cnumpy\nmatrix\n(V1\ntR.", "numpy.matrix"),
    "masked": (
        b"cnumpy.ma.core\n_mareconstruct\n(" + ZONE_FILE + b"cnumpy\nndarray\n(I0\ntVb\ntR.",
        "_marec",
    ),
    "deque-as-shape": (DROPPING_SHAPE + b".", "torch.Size"),
    "kept-recarray": (b"(dVconvert\ncnumpy\nrecarray\ns.", "keeps it as a value"),
    "kept-matrix": (b"(dVconvert\ncnumpy\nmatrix\ns.", "keeps it as a value"),
    "short-record": (SOUND["record"].replace(b"I12\n", b"I11\n"), "cannot be read to its end"),
    "empty-record": (pickle.dumps(EmptyRecord(), 0), "multiarray.scalar"),
    "series-method": (series(NUMBER, more=b"Vkeys\nN"), "a state that is not its kind's"),
    "series-attribute": (series(WORD, labels(WORD)), "a state that is not its kind's"),
    "index-type": (series(NUMBER, labels(NUMBER, b"Vdtype\nVM8[ns, UTC]\ns")), "_new_Index"),
    "index-class": (series(NUMBER, ZONE_FILE + b"(d"), "_new_Index"),
    "changed": (b"czoneinfo\nZoneInfo\n(dp0\nb.", "changes it"),
    "shared": (b"cpytz\n_UTC\n(tR(dp0\nb.", "cannot be read to its end"),
}


def in_attribute(gb, content, name="info"):
    return gb.scan(gb.file("a.h5", make.hdf5(lambda file: file.attrs.create(name, np.bytes_(content)))))


def in_rows(gb, content, name="PSEUDOATOM", word=b"object", item="u1", count=3):
    def fill(file):
        rows = file.create_dataset("rows", (count,), h5py.vlen_dtype(item), chunks=(2,), compression="gzip")
        rows[0] = np.frombuffer(b"N.", "u1")
        rows[2] = np.frombuffer(content, "u1")
        rows.attrs[name] = np.bytes_(word)

    return gb.scan(gb.file("a.h5", make.hdf5(fill)))


def assert_noted(report, doubt=None):
    assert (report["verdict"], report["complete"]) == ("accepted", doubt is None)
    assert set(finding_codes(report)) == {"note.embedded_pickle"}
    assert doubt is None or doubt in report["findings"][-1]["detail"]


@pytest.mark.parametrize("scan", [in_attribute, in_rows])
@pytest.mark.parametrize("name", SOUND)
def test_what_pandas_writes_is_complete(gb, scan, name):
    assert_noted(scan(gb, SOUND[name]))


@pytest.mark.parametrize("scan", [in_attribute, in_rows])
@pytest.mark.parametrize("name", DOUBTFUL)
def test_anything_else_is_incomplete(gb, scan, name):
    content, doubt = DOUBTFUL[name]
    assert_noted(scan(gb, content), doubt)


@pytest.mark.parametrize(
    "text", [b"(in metres)\nSee above.", b"cos. of the angle.", b"cast.", b"i.e. none."], ids=range(4)
)
def test_prose_is_no_pickle(gb, text):
    report = in_attribute(gb, text, "comment")
    assert (report["complete"], finding_codes(report)) == (True, [])


@pytest.mark.parametrize("protocol", [0, 4])
@pytest.mark.parametrize(
    "zone", [OUTSIDE, np.str_(OUTSIDE), np.array([["tz", OUTSIDE]], ">U20")], ids=["text", "scalar", "array"]
)
def test_a_zone_that_leaves_counts_only_in_an_attribute(gb, zone, protocol):
    content = pickle.dumps({"a": {"tz": zone}}, protocol)
    assert_noted(in_attribute(gb, content), "time zone")
    assert_noted(in_rows(gb, content))


@pytest.mark.parametrize(
    "gap",
    [pathlib.PosixPath(OUTSIDE), np.array(pathlib.PosixPath(OUTSIDE)), np.array(b"a")],
    ids=["path", "objects", "bytes"],
)
def test_a_zone_that_a_masked_array_would_spell(gb, gap):
    class Masked:
        def __reduce__(self):
            maker, arguments, state = np.ma.zeros(1, "U20").__reduce__()
            return maker, arguments, (*state[:6], gap)

    assert_noted(in_attribute(gb, pickle.dumps(Masked(), 0)), "time zone")


@pytest.mark.parametrize("field", ["U20", "(1,)U20", [("a", "U20")]], ids=["text", "axis", "nested"])
def test_a_zone_that_numpy_would_spell(gb, field):
    class Pairs:
        def __reduce__(self):
            maker, arguments, state = np.zeros(1, [("key", "O"), ("value", field)]).__reduce__()
            return maker, arguments, (*state[:4], [("tz", pathlib.PosixPath(OUTSIDE))])

    assert_noted(in_attribute(gb, pickle.dumps({"a": Pairs()}, 0)), "time zone")


@pytest.mark.parametrize(
    ("name", "word"),
    [("FLAVOR", b"Object"), ("FLAVOR", b"VObject\n.x."), ("PSEUDOATOM", b"Vobject\n.")],
    ids=["old", "old-pickled", "pickled"],
)
def test_rows_are_examined_however_they_are_announced(gb, name, word):
    assert_noted(in_rows(gb, CALL, name, word), "os.getpid")


@pytest.mark.parametrize(("name", "is_complete"), [("_v__nodepath", False), ("_version", True)])
def test_rows_that_another_object_announces(gb, name, is_complete):
    """PyTables reads the attributes that follow "_v__nodepath" from the object that it names."""

    def fill(file):
        rows = file.create_dataset("rows", (1,), h5py.vlen_dtype("u1"), chunks=(1,), track_order=True)
        rows[0] = np.frombuffer(CALL, "u1")
        rows.attrs[name] = "/other"
        rows.attrs["PSEUDOATOM"] = np.bytes_(b"vlstring")
        file.create_group("other").attrs["PSEUDOATOM"] = np.bytes_(b"object")

    report = gb.scan(gb.file("a.h5", make.hdf5(fill)))
    assert (report["verdict"], report["complete"]) == ("accepted", is_complete)
    assert ("note.second_reading" in finding_codes(report)) != is_complete


def test_rows_that_cannot_be_examined(gb):
    assert_noted(in_rows(gb, b"N.", item="u2"), "not bytes")
    assert_noted(in_rows(gb, b"N.", count=1 << 20), "larger than the file")


def test_rows_whose_bytes_a_conversion_would_change(gb):
    """PyTables keeps the unused bit, with which the string is longer and the call is reached."""
    row = b"U\x80" + b"." * 128 + CALL
    byte = b"\x10\0\0\0\1\0\0\0\0\0\x08\0"
    seven_bits = b"\x14\0\0\0\1\0\0\0\0\0\x07\0"

    def fill(file):
        rows = file.create_dataset("rows", (1,), h5py.vlen_dtype("u1"))
        rows[0] = np.frombuffer(row, "u1")
        rows.attrs["PSEUDOATOM"] = np.bytes_(b"object")

    assert_noted(gb.scan(gb.file("a.h5", make.hdf5(fill).replace(byte, seven_bits))), "not bytes")
    assert_noted(in_rows(gb, b"N.", item=h5py.enum_dtype({"a": 1}, "u1")), "not bytes")


def test_a_string_in_an_array_type_of_no_axes(gb):
    content = make.hdf5(lambda file: file.attrs.create("x", [CALL], dtype=np.dtype(("S15", (1,)))))
    at = content.index(b"\x2a\0\0\0\x0f\0\0\0") + 8
    no_axes = bytes(4) + content[at + 12 : at + 20] + bytes(8)
    assert not gb.scan(gb.file("a.h5", content[:at] + no_axes + content[at + 20 :]))["complete"]


SMALL_MEMORY = ("--limit", "max_memory_bytes=32M")
DATASET_HOST = ("--policy", ROOT / "tests/stored/policies-1/dataset-host.yaml")
COLUMNS = {
    "long-text": lambda: [f"{i}" + "x" * 1000 for i in range(40_000)],
    "strings": lambda: [f"s{i}" for i in range(600_000)],
    "repeats": lambda: [f"s{i}" for i in range(20_000)] * 20,
    "dates": lambda: [datetime.date.fromordinal(i + 1) for i in range(300_000)],
    "lists": lambda: [[i, {"a": "b"}] for i in range(200_000)],
    "vectors": lambda: [np.zeros(2) for _ in range(60_000)],
}


class Call:
    def __reduce__(self):
        return len, ("",)


def column(cells):
    """As pandas pickles a block of objects."""
    return pickle.dumps(np.fromiter(cells, object, len(cells)), 5)


def frame(*contents, **options):
    def fill(file):
        rows = file.create_dataset("rows", (1100 + len(contents),), h5py.vlen_dtype("u1"), chunks=(200,))
        for i, content in enumerate(contents):
            rows[1100 + i] = np.frombuffer(content, "u1")
        rows.attrs["PSEUDOATOM"] = np.bytes_(b"object")

    return make.hdf5(fill, **options)


def scan_small(gb, content, *options):
    return gb.scan(gb.file("a.h5", content), *SMALL_MEMORY, *options)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_large_column_needs_little_memory(gb, name):
    cells = COLUMNS[name]()
    assert_noted(scan_small(gb, frame(column(cells)), *DATASET_HOST))
    assert_noted(scan_small(gb, frame(column([*cells, Call()]))), "builtins.len")


CELLS = {
    "deque": collections.deque([1]),
    "bounded": collections.deque([1], 3),
    "slice": slice(1, 2),
    "matrix": np.eye(2).view(np.matrix),
    "masked": np.ma.array([1.5, 2], mask=[0, 1], fill_value=-1),
}


@pytest.mark.parametrize("name", CELLS)
def test_the_released_policy_accepts_other_plain_cells(gb, name):
    assert_noted(scan_small(gb, frame(column([CELLS[name]])), *DATASET_HOST))


def test_long_and_short_rows_are_all_examined(gb):
    long, short = pickle.dumps("x" * (6 << 20)), pickle.dumps("x")
    assert scan_small(gb, frame(short, long, short, long, userblock_size=512))["complete"]
    assert_noted(scan_small(gb, frame(long, CALL, long)), "os.getpid")


def test_a_long_row_in_an_unusual_heap_is_left_to_the_library(gb):
    content = bytearray(frame(pickle.dumps("x" * (6 << 20))))
    content[content.index(b"GCOL") + 8] ^= 0x10
    assert_noted(scan_small(gb, bytes(content)), "too large for max_memory_bytes")


def test_too_many_values_outside_a_column(gb):
    content = pickle.dumps({i: [i] for i in range(300_000)})
    assert_noted(scan_small(gb, frame(content)), "too many values for max_memory_bytes")


LONG_LIST = b"](" + b"N" * 1024 + b"e"
LATER_BATCHES = (b"(" + b"NN\x86" * 2000 + b"e") * 3
SPECIAL = b"V__class__\nN"
NAMESPACE = b"cargparse\nNamespace\n)R"
KEPT_FROM_A_BATCH = {
    "memo": LONG_LIST + b"((" + SPECIAL + b"dq\1e" + LATER_BATCHES + NAMESPACE + b"h\1b.",
    "older": b"}q\1" + LONG_LIST + b"(h\1" + SPECIAL + b"se" + LATER_BATCHES + NAMESPACE + b"h\1b.",
    "stack": LONG_LIST + b"(" + SPECIAL + b"d" + LONG_LIST + LATER_BATCHES + b"0q\1" + NAMESPACE + b"h\1b.",
    "pairs": NAMESPACE + b"ccollections\nOrderedDict\n](" + b"Va\nN\x86" * 1024 + SPECIAL + b"\x86e\x85Rb.",
}


@pytest.mark.parametrize("name", KEPT_FROM_A_BATCH)
def test_a_long_list_hides_no_state(gb, name):
    assert_noted(in_rows(gb, KEPT_FROM_A_BATCH[name]), "a state that is not its kind's")


def test_a_long_list_hides_no_import(gb):
    assert_noted(in_rows(gb, LONG_LIST + b"(cdemo\nCanary\ne" + LATER_BATCHES + b"."), "demo.Canary")


@pytest.mark.parametrize(
    ("library", "doubt"),
    [(b"zlib", ()), (b"blosc2:grok", ("plugin",)), (b"\\u0062losc2:grok", ("plugin",))],
    ids=["zlib", "plugin", "escaped"],
)
def test_pickled_filters_that_could_name_a_plugin(gb, library, doubt):
    filters = b"(itables.filters\nFilters\n(dVcomplib\nV" + library + b"\nsb."
    assert_noted(in_attribute(gb, filters, "FILTERS"), *doubt)


@pytest.mark.parametrize("name", ["CURACTION", "FILTERS"])
@pytest.mark.parametrize(
    "outer",
    [pickle.dumps(CALL, 3), b"C" + bytes([len(CALL)]) + CALL + b".and prose."],
    ids=["plain", "before-prose"],
)
def test_bytes_that_pytables_would_store_bare(gb, name, outer):
    assert_noted(in_attribute(gb, outer, name), "another pickle")


def test_prose_about_filters_is_no_pickle(gb):
    report = in_attribute(gb, b"Cousins R and Johnson V.", "FILTERS")
    assert (report["complete"], finding_codes(report)) == (True, [])


def test_old_filters_are_examined_as_pytables_rewrites_them(gb):
    sound = RECONSTRUCT + b"ctables.Leaf\nFilters\n" + OBJECT + b"(dS'complevel'\nI1\nsb."
    assert_noted(in_attribute(gb, sound, "FILTERS"))
    hiding = b"U\x11(ctables.Leaf\nNNK." + CALL
    assert_noted(in_attribute(gb, hiding, "FILTERS"), "os.getpid")
