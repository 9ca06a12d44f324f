"""What a scan says of an HDF5 file: its inventory, and every way in which it points elsewhere."""

import gzip
import json
import struct

import array_maker as make
import h5py
import numpy as np
import pytest
from samples import array as samples
from support.arrays import by_path, column, places
from support.command import ROOT, code_of, finding_codes, json_lines, strict_json


def made(gb, fill, **options):
    return gb.file("a.h5", make.hdf5(fill, **options))


def test_lists_arrays_groups_and_attributes(gb):
    result = gb.result(made(gb, samples.weather))
    assert [array["path"] for array in result["arrays"]] == [
        "/celsius",
        "/position/east",
        "/position/north",
        "/station",
    ]
    assert result["arrays"][0] == {
        "path": "/celsius",
        "dtype": "float64",
        "shape": [3, 2],
        "layout": "chunked",
        "readable": True,
        "chunks": [3, 2],
        "filters": [1],
        "attributes": {"hours": [6, 18]},
    }
    assert result["groups"] == [
        {"path": "/", "attributes": {"title": "Three stations"}},
        {"path": "/position", "attributes": {}},
    ]
    assert result["links"] == []


def test_spells_every_type(gb):
    result = gb.result(made(gb, samples.every_type))
    assert {array["path"]: (array["dtype"], array["shape"]) for array in result["arrays"]} == {
        "/blob": ("opaque(3)", []),
        "/colours": ("int16", [3]),
        "/days": ("datetime64[D]", [1]),
        "/flags": ("bool", [2]),
        "/half": ("float16", [1]),
        "/narrow": ("int32", [2]),
        "/nothing": ("float32", None),
        "/objects": ("reference", [2]),
        "/ragged": ("list<int32>", [3]),
        "/records": ("struct<id: uint16, site: string(5), range: float32[2]>", [2]),
        "/regions": ("reference", [1]),
        "/waves": ("complex64", [1]),
    }
    labels = {"BLUE": -3, "RED": 0}
    assert by_path(result["arrays"])["/colours"]["labels"] == labels
    assert result["types"] == [
        {"path": "/kinds/colour", "dtype": "int16", "labels": labels, "attributes": {}}
    ]


def test_attribute_values(gb):
    def fill(file):
        file["z"] = 1
        file.attrs.update(
            big=np.uint64(2**64 - 1),
            blank=h5py.Empty("f4"),
            grid=np.array([[1, 2], [3, 4]], ">i2"),
            hollow=np.zeros((2, 0)),
            latin=np.bytes_(b"caf\xe9"),
            later=file["z"].ref,
            nan=np.nan,
            record=samples.RECORDS[1],
            words=["a", ""],
        )

    assert gb.result(made(gb, fill))["groups"][0]["attributes"] == {
        "big": 2**64 - 1,
        "blank": None,
        "grid": [[1, 2], [3, 4]],
        "hollow": [[], []],
        "latin": {"base64": "Y2Fm6Q=="},
        "later": "/z",
        "nan": "NaN",
        "record": {"id": 2, "site": "south", "range": [2.5, 3.5]},
        "words": ["a", ""],
    }


def test_a_large_attribute_is_noted_and_can_be_read(gb):
    values = np.arange(20_000, dtype="<i8")
    path = made(gb, lambda file: file.attrs.create("table", values), libver="latest")
    report = gb.scan(path)
    assert report["result"]["groups"][0]["attributes"] == {"table": None}
    assert places(report, "note.attribute_left_out") == [("/", "table")]
    assert gb.data("read", path, "--attribute", "table", "--to", "raw") == values.tobytes()


def test_groups_are_entered_once_and_datasets_listed_under_each_link(gb):
    report = gb.scan(made(gb, samples.inner_links))
    arrays = by_path(report["result"]["arrays"])
    assert list(arrays) == ["/a/again", "/a/x", "/stacked"]
    assert arrays["/a/again"] == {**arrays["/a/x"], "path": "/a/again"}
    assert report["result"]["links"] == [
        {"path": "/a/up", "type": "hard", "target": "/"},
        {"path": "/latest", "type": "soft", "target": "/a/x"},
        {"path": "/nowhere", "type": "soft", "target": "/gone"},
    ]


def test_order_is_that_of_bytes_whatever_the_file_tracks(gb):
    path = made(gb, lambda file: file.update({"é": 1, "b": 1, "a b": 1, "a/z": 1, "B": 1}), track_order=True)
    assert [array["path"] for array in gb.result(path)["arrays"]] == ["/B", "/a/z", "/a b", "/b", "/é"]


def test_paths_resolve_through_links_inside_the_file(gb):
    def fill(file):
        samples.inner_links(file)
        file["a/near"] = h5py.SoftLink("./x")
        file["loop"] = h5py.SoftLink("/loop")
        file[b"caf\xe9"] = np.arange(3)

    path = made(gb, fill)
    for name in ("a/x", "/latest", "/a/up/a/up//a/./near", "/caf\ufffd"):
        assert column(gb, path, "--object", name) == [0, 1, 2]
    for name in ("/nowhere", "/loop", "/a/x/y", "/a/.."):
        assert gb.refusal("read", path, "--object", name)["code"] == "unsupported.selection"


@pytest.fixture
def ways_out(gb):
    canary = str(gb.file("canary.h5", make.datasets({"x": np.arange(3)})))

    def fill(file):
        file["plain"] = np.arange(3)
        file["deep/door"] = h5py.ExternalLink(canary, "/")
        file["to_door"] = h5py.SoftLink("/deep/door/x")
        file.create_dataset("stored", (3,), "<i8", external=[(canary, 0, 8), (canary + "2", 0, 16)])
        make.virtual(file, "mapped", 3, (".", "/plain"), (canary, "/x"))
        make.virtual(file, "over_door", 3, (".", "/deep/door/x"))
        make.virtual(file, "over_stored", 3, (".", "/stored"))
        make.virtual(file, "over_itself", 3, (".", "/over_itself"))

    return made(gb, fill), canary


def test_every_way_out_is_reported(gb, ways_out):
    path, canary = ways_out
    report = gb.scan(path)
    assert report["verdict"] == "rejected"
    assert places(report, "external_ref.hdf5_link") == [("/deep/door", canary)]
    assert places(report, "external_ref.hdf5_storage") == [("/stored", canary), ("/stored", canary + "2")]
    assert places(report, "external_ref.hdf5_virtual") == [("/mapped", canary)]


def test_no_waiver_makes_a_reference_readable(gb, ways_out):
    path, _ = ways_out
    policy = ("--policy", gb.file("policy.yaml", "version: 1\ncodes:\n  external_ref: note\n"))
    arrays = gb.result(path, *policy)["arrays"]
    assert [array["path"] for array in arrays if array["readable"]] == ["/plain"]
    assert by_path(arrays)["/mapped"]["shape"] == [2, 3]
    assert column(gb, path, "--object", "/plain", *policy) == [0, 1, 2]
    for name, code in {
        "/deep/door/x": "external_ref.hdf5_link",
        "/to_door": "external_ref.hdf5_link",
        "/stored": "external_ref.hdf5_storage",
        "/mapped": "external_ref.hdf5_virtual",
        "/over_door": "unsupported.array",
        "/over_stored": "unsupported.array",
        "/over_itself": "unsupported.array",
    }.items():
        assert gb.refusal("read", path, "--object", name, *policy)["code"] == code


def test_an_unlimited_virtual_dataset_is_not_asked_for_its_shape(gb):
    def fill(file):
        space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
        space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (4,), (4,))
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_virtual(space, b"canary-%b.h5", b"/x", h5py.h5s.create_simple((4,)))
        h5py.h5d.create(file.id, b"v", h5py.h5t.STD_I8LE, space, creation)

    assert gb.rejection(made(gb, fill))["code"] == "external_ref.hdf5_virtual"


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_the_first_file_of_a_family_is_external(gb, libver):
    with h5py.File(gb.folder / "part%d.h5", "w", driver="family", memb_size=4096, libver=libver) as file:
        file["x"] = np.arange(5000)
    assert gb.rejection(gb.folder / "part0.h5")["code"] == "external_ref.hdf5_driver"


def test_the_metadata_of_a_split_file_is_external(gb):
    with h5py.File(gb.folder / "a", "w", driver="split") as file:
        file["x"] = np.arange(5)
    assert gb.rejection(gb.folder / "a-m.h5")["code"] == "external_ref.hdf5_driver"


def test_a_link_whose_name_is_a_path_is_not_looked_up(gb):
    content = make.hdf5(lambda file: file.update({"d": h5py.ExternalLink("canary.h5", "/"), "d_x": 1}))
    report = gb.scan(gb.file("a.h5", make.replaced(content, b"\x03d_x", b"\x03d/x")))
    assert places(report, "malformed.hdf5") == [("/d/x", None)]


def test_a_broken_object_does_not_hide_the_next(gb):
    def fill(file):
        file["broken"] = 1
        samples.external_storage(file)
        fill.address = h5py.h5o.get_info(file["broken"].id).addr

    content = bytearray(make.hdf5(fill))
    content[fill.address] = 9
    report = gb.scan(gb.file("a.h5", content))
    assert (report["complete"], places(report, "malformed.hdf5")) == (False, [("/broken", None)])
    assert places(report, "external_ref.hdf5_storage") == [("/pixels", "canary.txt")]


def test_a_wrong_metadata_checksum(gb):
    content = make.hdf5(lambda file: file.create_group("inner"), libver="latest")
    assert (
        gb.rejection(gb.file("a.h5", make.replaced(content, b"inner", b"outer")))["code"]
        == "malformed.checksum"
    )


@pytest.mark.parametrize("size", [8, 40, 96, 700, 3000])
def test_cut_short(gb, size):
    assert gb.rejection(gb.file("a.h5", make.hdf5(samples.weather)[:size]))["code"].startswith("malformed.")


def test_depth_at_the_limit_and_past_it(gb):
    path = made(gb, lambda file: file.create_group("g/" * 4096))
    assert len(gb.result(path, "--limit", "max_depth=4096")["groups"]) == 4097
    assert gb.rejection(path, "--limit", "max_depth=4095")["code"] == "limit.depth"


def test_a_deep_attribute_under_a_low_depth_limit(gb):
    path = made(gb, lambda file: file.attrs.create("a", np.zeros((1,) * 30)))
    assert code_of(gb.scan(path, "--limit", "max_depth=2")) in (None, "limit.depth")


def test_links_count_as_members(gb):
    path = gb.file("a.h5", make.datasets({"a": 1, "b/c": 2}))
    assert len(gb.result(path, "--limit", "max_members=3")["arrays"]) == 2
    assert gb.rejection(path, "--limit", "max_members=2")["code"] == "limit.members"


def test_a_large_user_block_under_compression(gb):
    content = make.hdf5(samples.weather, userblock_size=4096)
    report = gb.scan(gb.file("a.bin.gz", gzip.compress(content)))
    assert (report["format"], finding_codes(report)) == ("hdf5", ["note.user_block"])


@pytest.mark.parametrize(
    ("config", "noted"),
    [
        ('{"class_name" :\n"\\u004cambda"}', True),
        (json.dumps({"class_name": "Dense", "name": "Lambda"}), False),
    ],
)
def test_keras_lambda(gb, config, noted):
    report = gb.scan(made(gb, lambda file: file.attrs.create("model_config", config)))
    assert finding_codes(report) == ["note.keras_lambda"] * noted


def test_a_dataset_host_rejects_code_in_a_keras_model(gb):
    path = made(gb, lambda file: file.attrs.create("model_config", '{"class_name": "Lambda"}'))
    report = gb.report("scan", path, "--policy", ROOT / "deploy/policies/dataset-host.yaml")
    assert report["rejection"]["code"] == "note.keras_lambda"


def test_a_keras_description_that_cannot_be_read_is_not_complete(gb):
    text = json.dumps({"class_name": "StringLookup", "config": {"vocabulary": "canary.txt"}})
    report = gb.scan(made(gb, lambda file: file.attrs.create("model_config", np.bytes_(text + "\0x"))))
    assert (finding_codes(report), report["complete"]) == (["note.keras_lambda"], False)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("layer", "codes"), [("Lambda", ["note.keras_lambda"]), ("Dense", [])])
def test_a_keras_description_in_an_opaque_type(gb, order, layer, codes):
    text = json.dumps({"class_name": layer, "config": {"name": "é"}}, ensure_ascii=False)
    value = np.array(text, h5py.opaque_dtype(f"{order}U{len(text) + 2}"))
    assert finding_codes(gb.scan(made(gb, lambda file: file.attrs.create("model_config", value)))) == codes


@pytest.mark.parametrize("create", [h5py.h5a.create, h5py.h5d.create], ids=["attribute", "dataset"])
@pytest.mark.parametrize(
    ("tag", "code"), [(b"NUMPY:|O", "code_exec.object_array"), (b"NUMPY:<M8[D]", None), (b"OTHER", None)]
)
def test_an_opaque_type_that_h5py_takes_for_objects(gb, create, tag, code):
    opaque = h5py.h5t.create(h5py.h5t.OPAQUE, 8)
    opaque.set_tag(tag)
    path = made(gb, lambda file: create(file.id, b"a", opaque, h5py.h5s.create_simple((1,))))
    assert code_of(gb.scan(path)) == code


def test_a_pickle_is_noted_and_a_sentence_is_not(gb):
    texts = {"pickle": b"(lp0\nI1\na.", "prose": b"Measured at noon.", "unit": b"No."}
    report = gb.scan(made(gb, lambda file: file.attrs.update({k: np.bytes_(v) for k, v in texts.items()})))
    assert places(report, "note.embedded_pickle") == [("/", "pickle")]
    assert report["result"]["groups"][0]["attributes"] == {
        "pickle": {"base64": "KGxwMApJMQphLg=="},
        "prose": "Measured at noon.",
        "unit": "No.",
    }


@pytest.mark.parametrize(
    ("name", "text", "noted"),
    [
        ("FLAVOR", b"Object", True),
        ("FLAVOR", b"VObject\n.x.", True),
        ("PSEUDOATOM", b"Vobject\n.x.", True),
        ("FILTERS", b"U\x0e(ctables.Leaf\n\0\0cos\ngetpid\n(tR.", True),
        ("FLAVOR", b"numpy", False),
        ("FLAVOR", b"N. American vanilla.", False),
        ("FILTERS", b"Red and green.", False),
    ],
)
def test_other_ways_to_make_pytables_unpickle(gb, name, text, noted):
    report = gb.scan(made(gb, lambda file: file.attrs.create(name, np.bytes_(text))))
    assert finding_codes(report) == ["note.embedded_pickle"] * noted


@pytest.mark.parametrize("count", [0, 1])
def test_a_false_count_hides_no_attribute(gb, count):
    attributes = dict.fromkeys("abcdefghi", 1) | {"model_config": '{"class_name": "Lambda"}'}
    content = bytearray(make.hdf5(lambda file: file.attrs.update(attributes), libver=("v108", "v108")))
    index = content.index(b"BTHD\0\x08")
    struct.pack_into("<Q", content, index + 26, count)
    struct.pack_into("<I", content, index + 34, make.metadata_checksum(content[index : index + 34]))
    report = gb.scan(gb.file("a.h5", bytes(content)))
    assert finding_codes(report) == ["note.keras_lambda"]
    assert list(report["result"]["groups"][0]["attributes"]) == list(attributes)


def unlinked_group(file):
    """Its link to itself keeps it from being deleted."""
    group = file.create_group(None)
    group["itself"] = group
    return group


@pytest.mark.parametrize("way", ["dataset", "attribute", "region", "chain"])
@pytest.mark.parametrize("external", [None, [("canary.txt", 0, 8)]])
def test_a_dataset_that_only_a_reference_leads_to(gb, way, external):
    def fill(file):
        group = unlinked_group(file)
        hidden = group.create_dataset("hidden", (8,), "u1", external=external)
        if way == "attribute":
            file.attrs["way"] = hidden.ref
        elif way == "region":
            file.create_dataset("way", data=[hidden.regionref[:2]], dtype=h5py.regionref_dtype)
        else:
            step = group.create_dataset("step", data=[hidden.ref], dtype=h5py.ref_dtype)
            file.create_dataset("way", data=[(step if way == "chain" else hidden).ref], dtype=h5py.ref_dtype)

    report = gb.scan(made(gb, fill))
    assert (code_of(report), report["complete"]) == ("external_ref.hdf5_storage" if external else None, True)


def test_a_group_that_only_a_reference_leads_to(gb):
    report = gb.scan(made(gb, lambda file: file.attrs.create("way", unlinked_group(file).ref)))
    assert (code_of(report), report["complete"]) == (None, False)


@pytest.mark.parametrize(
    ("name", "zone", "leaves"),
    [
        ("tz", "dateutil//canary", True),
        ("tz", "dateutil/:/canary", True),
        ("tz", "dateutil//usr/share/zoneinfo/../canary", True),
        ("value_type", "datetime64[ns, dateutil//canary]", True),
        ("tz", "dateutil//usr/share/zoneinfo/Europe/Oslo", False),
        ("when_meta", "datetime64[ns, dateutil//canary]", True),
        ("when_meta", "category", False),
        ("tz", "dateutil/Europe/Oslo", False),
        ("tz", "dateutil//etc/localtime", False),
        ("tz", "dateutil//etc/localtime.canary", True),
        ("tz", "+01:00", False),
    ],
)
def test_a_time_zone_that_pandas_takes_for_a_path(gb, name, zone, leaves):
    report = gb.scan(made(gb, lambda file: file.attrs.create(name, zone)))
    assert code_of(report) == ("external_ref.hdf5_reference" if leaves else None)


@pytest.mark.parametrize("name", ["value_type", "when_meta"])
@pytest.mark.parametrize(
    ("text", "leaves"),
    [
        ("Va\n.interval[datetime64[ns, dateutil//canary]].", True),
        ("(lp0\n.interval[datetime64[ns, dateutil//canary]].", True),
        ("(dp0\nVtz\np1\nVdateutil/Europe/Oslo\np2\ns.", False),
    ],
    ids=["text", "list", "sound"],
)
def test_a_pickle_does_not_hide_the_time_zone_after_it(gb, name, text, leaves):
    report = gb.scan(made(gb, lambda file: file.attrs.create(name, text)))
    assert code_of(report) == ("external_ref.hdf5_reference" if leaves else None)


@pytest.mark.parametrize(
    ("offset", "size"), [(24, 1 << 30), (48, 0)], ids=["long object", "empty free block"]
)
def test_a_damaged_global_heap_neither_crashes_nor_hangs(gb, offset, size):
    content = bytearray(make.hdf5(lambda file: file.attrs.create("title", "text")))
    struct.pack_into("<Q", content, content.index(b"GCOL") + offset, size)
    path = gb.file("a.h5", content)
    report = gb.scan(path)
    assert (report["complete"], places(report, "note.attribute_left_out")) == (False, [("/", "title")])
    refusal = gb.refusal("read", path, "--attribute", "title")
    assert (refusal["code"], refusal["detail"]) == (
        "malformed.hdf5",
        "the objects of a global heap do not fit it",
    )


def chunk_with_no_width():
    """Read as an older version, the layout has a chunk length of zero, which HDF5 1.10.8 divides by."""
    content = make.datasets({"x": np.zeros(2, "<i4")}, chunks=(2,))
    return make.replaced(content, b"\0\3\2\2", b"\0\2\2\2")


def free_list_in_a_ring():
    """HDF5 1.10.8 follows it for ever, and takes memory at each step."""
    content = bytearray(make.datasets({"x": 1}))
    first_free, start = struct.unpack_from("<2Q", content, content.index(b"HEAP") + 16)
    struct.pack_into("<Q", content, start + first_free, first_free)
    return content


@pytest.mark.parametrize(
    ("damage", "code"), [(chunk_with_no_width, "worker.crash"), (free_list_in_a_ring, "limit.memory")]
)
def test_a_fault_inside_the_library_costs_one_artifact(gb, damage, code):
    paths = gb.file("a.h5", damage()), gb.file("b.h5", make.hdf5(samples.weather))
    reports = json_lines(gb.run("scan", "--jobs", "1", "--limit", "max_memory_bytes=16M", *paths).stdout)
    if code_of(reports[0]) == "malformed.hdf5":
        version = strict_json(gb.data("selftest"))["libraries"]["hdf5"]
        assert version != "1.10.8", "the sample no longer reaches the fault"
        pytest.skip(f"HDF5 {version} finds the damage itself")
    assert code_of(reports[0]) == code
    assert reports[1]["verdict"] == "accepted"


def test_a_user_block_in_another_format_does_not_hide_the_file(gb):
    content = make.hdf5(samples.external_storage, userblock_size=512)
    header = make.npy(np.zeros(len(content) - 128, "u1"))[:128]
    assert gb.rejection(gb.file("a.h5", header + content[128:]))["code"] == "external_ref.hdf5_storage"


@pytest.mark.parametrize(
    ("text", "is_pickle"),
    [
        (b"(dVwhen\n(dVtz\nVdateutil//canary\nss.!.", True),
        (b"(dVwhen\n(dVtz\nV\\u0064ateutil//canary\nss.!.", True),
        (b"Values are in C:\\data, with zones as in dateutil/tz.", False),
        (b"Version 2\n.NET wrote this.", False),
    ],
    ids=["plain", "escaped", "prose", "lines"],
)
def test_a_slight_pickle_with_the_zones_of_a_table(gb, text, is_pickle):
    path = gb.folder / "table.h5"
    with h5py.File(path, "w") as file:
        file.attrs["info"] = np.bytes_(text)
    assert finding_codes(gb.scan(path)) == ["note.embedded_pickle"] * is_pickle


@pytest.mark.parametrize(
    ("text", "is_pickle"),
    [
        (b"cdemo\nCanary\n.!.", True),
        (b"Vdemo\nVCanary\n\x93.!.", True),
        (b"corrected for drift\nsee the log\n.NET wrote this.", False),
        (b"cloud\nrain\nand so on.", False),
    ],
    ids=["lines", "stack", "prose", "words"],
)
def test_a_slight_pickle_that_gives_a_class(gb, text, is_pickle):
    report = gb.scan(made(gb, lambda file: file.attrs.create("index_class", np.bytes_(text))))
    assert finding_codes(report) == ["note.embedded_pickle"] * is_pickle


def test_compressed_lists_of_references_that_no_link_leads_to(gb):
    def fill(file):
        group = file.create_group("deleted")
        group["kept"] = group
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk((2,))
        creation.set_deflate(1)
        lists = h5py.h5t.vlen_create(h5py.h5t.STD_REF_OBJ)
        h5py.h5d.create(group.id, b"a", lists, h5py.h5s.create_simple((2,)), creation)
        file.attrs["to"] = group["a"].ref
        del file["deleted"]

    report = gb.scan(made(gb, fill))
    assert (code_of(report), report["complete"]) == (None, True)
