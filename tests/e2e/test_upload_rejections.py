"""`glovebox dataset`: what rejects an upload, the file that it names, and that nothing is left behind."""

import gzip
import json
import os
import pickle

import h5py
import pytest
from support import uploads
from support.command import finding_codes
from support.uploads import PNG, card, rows, tar, zipped

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"
SPEC = json.dumps({"version": 1, "templates": {"u": "canary"}, "refs": {"a": ["{{u}}"]}})
SOUND = {"train.jsonl": rows(2)}


def refused(gb, files, *args):
    folder = uploads.write(gb, files)
    before = set(gb.folder.iterdir())
    report = gb.report("dataset", folder, "-o", gb.folder / "out", *args)
    assert report["verdict"] == "rejected"
    assert set(gb.folder.iterdir()) == before
    assert gb.report("dataset", folder, *args)["rejection"] == report["rejection"]
    return report


def code_and_file(gb, files, *args):
    rejection = refused(gb, files, *args)["rejection"]
    return rejection["code"], rejection["where"].get("member")


@pytest.mark.parametrize(
    ("path", "content", "code"),
    [
        ("tides.py", "", "code_exec.loader_script"),
        (
            "src/load.py",
            "class Tides(datasets.GeneratorBasedBuilder):\n    pass\n",
            "code_exec.loader_script",
        ),
        ("train-2.jsonl", POINTER, "unsupported.lfs_pointer"),
        ("logo.png", POINTER, "unsupported.lfs_pointer"),
        ("README.md", POINTER, "unsupported.lfs_pointer"),
        ("train-2.jsonl", SPEC, "code_exec.reference_spec"),
        ("refs.json", SPEC, "code_exec.reference_spec"),
        ("train-2.jsonl", pickle.dumps([1]), "code_exec.pickle"),
        (".cache/logo.png", pickle.dumps([1]), "code_exec.pickle"),
        ("train-2.jsonl", tar({"a": b""}), "unsupported.shard"),
        ("train-2.jsonl", '{"n": 1}\n{"n": oops}\n', "malformed.json"),
        ("train-2.jsonl", '{"image": {"bytes": null, "path": "/canary.png"}}\n', "external_ref.cell_path"),
        ("other/metadata.csv", "file_name,n\nfile://canary.png,1\n", "external_ref.file_name"),
        ("train::canary.jsonl", rows(1), "unsafe_path.upload_name"),
        (".huggingface.yaml", "configs:\n- {config_name: a, data_dir: /canary}\n", "external_ref.data_files"),
        (
            "README.md",
            card({"config_name": "a", "data_files": "zip://a::canary.zip"}),
            "external_ref.data_files",
        ),
        (
            "README.md",
            card({"config_name": "a", "data_files": ["train.jsonl", "b.jsonl"]}),
            "malformed.data_files",
        ),
        ("README.md", card({"config_name": "a", "data_files": "*.csv"}), "malformed.data_files"),
        ("README.md", card({"config_name": "a", "data_dir": "gone"}), "malformed.data_files"),
        ("README.md", card({"config_name": "a", "data_files": [{"path": "train.jsonl"}]}), "malformed.card"),
        ("README.md", card({"config_name": "a"}, {"config_name": "a"}), "malformed.card"),
        ("README.md", card({"data_files": "train.jsonl"}), "malformed.card"),
        ("README.md", "---\nconfigs: a\n---\n", "malformed.card"),
        ("README.md", "---\nconfigs: [\n---\n", "malformed.yaml"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_one_file_rejects_the_upload(gb, path, content, code):
    assert code_and_file(gb, SOUND | {path: content}) == (code, [path])


@pytest.mark.parametrize("name", ["..", "../canary", "/canary", "a/b", "a\\b", "a\0b", "", "x" * 300])
@pytest.mark.parametrize("key", ["config_name", "split"])
def test_names_from_a_card_never_become_paths(gb, key, name):
    names = {"config_name": "a", "split": "train", key: name}
    config = {
        "config_name": names["config_name"],
        "data_files": [{"split": names["split"], "path": "train.jsonl"}],
    }
    assert code_and_file(gb, SOUND | {"README.md": card(config)}) == (
        "unsafe_path.upload_name",
        ["README.md"],
    )


def versioned(version):
    return SOUND | {"README.md": f"---\nconfigs:\n- config_name: a\n  version: {version}\n---\n"}


@pytest.mark.parametrize(
    "version",
    ["../../../x", "..", "/x", "[/../../../../x]", "{/../../../../x: 1}"],
    ids=["climb", "parent", "absolute", "list", "key"],
)
def test_a_version_cannot_lead_out_of_the_cache(gb, version):
    assert code_and_file(gb, versioned(version)) == ("unsafe_path.upload_name", ["README.md"])


@pytest.mark.parametrize(
    ("version", "is_complete"),
    [
        ("1.0.0", True),
        ("1.0", True),
        ("v2", True),
        ("null", True),
        ("{version_str: 1.0.0}", True),
        ("!!binary Ly4uLy4uLy4uLy4uL3gv", False),
        ("[!!binary Ly4uLy4uLy4uLy4uL3gv]", False),
    ],
    ids=["usual", "number", "word", "null", "map", "binary", "binary item"],
)
def test_a_version_is_complete_unless_it_may_hide_a_path(gb, version, is_complete):
    report = gb.report("dataset", uploads.write(gb, versioned(version)))
    assert (report["verdict"], report["complete"]) == ("accepted", is_complete)


@pytest.mark.parametrize(
    ("metadata", "column"),
    [
        ({"file_name": "../canary.png"}, "file_name"),
        ({"mask_file_name": "/canary.png"}, "mask_file_name"),
        ({"file_names": ["a.png", "zip://a::canary.zip"]}, "file_names"),
        ({"turns": [{"file_name": "a.png"}, {"file_name": "~/canary.png"}]}, "turns"),
    ],
)
def test_metadata_names_nothing_outside(gb, metadata, column):
    text = '{"file_name": "a.png"}\n' * 2 + json.dumps(metadata) + "\n"
    rejection = refused(gb, {"metadata.jsonl": text, "a.png": PNG})["rejection"]
    assert rejection["code"] == "external_ref.file_name"
    assert rejection["where"] == {"member": ["metadata.jsonl"], "object": column, "row": 3}
    assert "canary" in rejection["target"]


@pytest.mark.parametrize(
    ("files", "code", "member"),
    [
        ({"metadata.csv": "image,n\na.png,1\n", "a.png": PNG}, "malformed.metadata", ["metadata.csv"]),
        ({"a.tar": tar({"../a.txt": b""})}, "unsafe_path.", ["a.tar", "../a.txt"]),
        ({"a.tar": tar({"a.pth": pickle.dumps(1)})}, "code_exec.pickle", ["a.tar", "a.pth"]),
        ({"a.tar": tar({"a.cls": b"cat"})}, "malformed.webdataset", ["a.tar", "a.cls"]),
        ({"a.tar": tar({"a.txt": b"\xe9"})}, "malformed.encoding", ["a.tar", "a.txt"]),
        ({"a.tar": tar({f"a.{i}": b"" for i in range(1025)})}, "malformed.webdataset", ["a.tar", "a.1024"]),
        ({"a.zip": zipped({"../a.csv": "n\n1\n"})}, "unsafe_path.", ["a.zip", "../a.csv"]),
        ({"a.zip": zipped({"a.bin": ""})}, "unsupported.shard", ["a.zip"]),
        ({"README.md": "# Tides\n", "a.bin": ""}, "unsupported.no_data", None),
    ],
)
def test_other_layouts_are_checked_too(gb, files, code, member):
    found, where = code_and_file(gb, files)
    assert (found[: len(code)], where) == (code, member)


@pytest.mark.parametrize("name", ["README.md", "train-2.jsonl", "folder"])
def test_links_are_not_followed(gb, name):
    canary = gb.file("outside/canary.jsonl", rows(1))
    (uploads.write(gb, SOUND) / name).symlink_to(canary if "." in name else canary.parent)
    assert code_and_file(gb, {}) == ("unsafe_path.upload_entry", [name])


def test_a_pipe_is_not_opened(gb):
    os.mkfifo(uploads.write(gb, SOUND) / "train-2.jsonl")
    assert code_and_file(gb, {}) == ("unsafe_path.upload_entry", ["train-2.jsonl"])


@pytest.mark.parametrize("name", ["train.h5", "train.csv"])
def test_a_shard_with_an_external_link_is_rejected(gb, name):
    with h5py.File(gb.file(f"tides/{name}", b""), "w") as file:
        file["level"] = [1]
        file["more"] = h5py.ExternalLink("canary.h5", "/")
    code, member = code_and_file(gb, {})
    assert (code.partition(".")[0], member) == ("external_ref", [name])


def test_the_shard_that_fits_no_schema_is_named(gb):
    for i in range(9):
        with h5py.File(gb.file(f"tides/{i}.h5", b""), "w") as file:
            file["level"] = [[1.5, 2.5]] if i == 6 else [i]
    rejection = refused(gb, {})["rejection"]
    assert rejection["code"] == "unsupported.schema_mismatch"
    assert rejection["where"] == {"member": ["6.h5"], "object": "level"}


def test_a_chat_template_is_checked_even_if_it_counts_as_data(gb):
    code, member = code_and_file(gb, {"tokenizer_config.json": '{"chat_template": "{{ x.__class__ }}"}'})
    assert (code.partition(".")[0], member) == ("code_exec", ["tokenizer_config.json"])


def test_one_fault_does_not_hide_another(gb):
    report = refused(
        gb, SOUND | {"README.md": "---\n[\n---\n", "train-2.jsonl": POINTER, "z.pkl": pickle.dumps(1)}
    )
    codes = {report["rejection"]["code"], *finding_codes(report)}
    assert codes >= {"malformed.yaml", "unsupported.lfs_pointer", "code_exec.pickle"}
    assert len(report["sha256"]) == 64


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("max_members=5", "limit.members"),
        ("max_input_bytes=20K", "limit.input"),
        ("max_depth=2", "limit.depth"),
    ],
)
def test_budgets_cover_the_whole_upload(gb, limit, code):
    files = {f"a/b/c/{i}.jsonl": rows(1000) for i in range(6)}
    assert refused(gb, files, "--limit", limit)["rejection"]["code"] == code


@pytest.mark.parametrize(("limit", "verdict"), [("40K", "rejected"), ("80K", "accepted")])
def test_what_each_file_expands_to_counts_once_against_one_budget(gb, limit, verdict):
    folder = uploads.write(gb, {f"{i}.jsonl.gz": gzip.compress(rows(1000).encode()) for i in range(6)})
    report = gb.report("dataset", folder, "--limit", f"max_expanded_bytes={limit}")
    assert report["verdict"] == verdict
    assert verdict == "accepted" or report["rejection"]["code"] == "limit.expanded"


def test_the_output_budget_covers_all_shards_together(gb):
    folder = uploads.write(gb, {f"{i}.jsonl": rows(1000) for i in range(6)})
    report = gb.report("dataset", folder, "-o", gb.folder / "out", "--limit", "max_output_bytes=20K")
    assert report["rejection"]["code"] == "limit.output"
    assert list(gb.folder.iterdir()) == [folder]


def test_earlier_output_is_not_overwritten(gb):
    earlier = gb.file("out/default/train.arrow", "earlier")
    assert gb.run("dataset", uploads.write(gb, SOUND), "-o", gb.folder / "out").returncode == 2
    assert earlier.read_text() == "earlier"


ROWS = b"k,a\nx,../canary.png\n"
PLAIN = {"a.csv": "k,a\nx,\n", "b.csv": "k,a\nx,\n"}
MISLEADING = {
    "tar": ({"a.csv.tar": uploads.tar({"x.y": ROWS})}, False),
    "zip": ({"a.csv.zip": uploads.zipped({"x.txt": ROWS})}, False),
    "picture": (PLAIN | {"c.csv.xbm": ROWS}, False),
    "inner zip": (PLAIN | {"c.zip.xbm": ROWS}, False),
    "folder": (PLAIN | {"x.csv.d/c.xbm": ROWS}, False),
    "zip folder": (PLAIN | {"x.zip.d/c.tar": uploads.tar({"x.y": ROWS})}, False),
    "stray": (PLAIN | {"x.csv.d/c.xbm.md": ROWS}, False),
    "true zip": ({"a.csv.zip": uploads.zipped(PLAIN)}, True),
    "true folder": (PLAIN | {"x.csv.d/c.csv": PLAIN["a.csv"], "x.csv.d/_SUCCESS": ""}, True),
    "last suffix": (PLAIN | {"x.jsonl/c.csv": PLAIN["a.csv"]}, True),
}


@pytest.mark.parametrize("case", MISLEADING)
def test_a_path_that_names_another_format(gb, case):
    files, complete = MISLEADING[case]
    card = {"README.md": uploads.declared(k="string", a="image")}
    report = gb.report("dataset", uploads.write(gb, files | card))
    assert (report["verdict"], report["complete"]) == ("accepted", complete)
