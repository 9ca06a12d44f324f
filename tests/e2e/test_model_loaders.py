"""Inert files that make a real loader import, call or open something, in ways that are easy to overlook."""

import gzip
import io
import json
import struct
import zipfile
import zlib

import archive_maker
import h5py
import model_maker as make
import pytest
from support import odd_models
from support.command import code_of, finding_codes

DATA = ("--pickles", "data")


def repository(gb, files, *options):
    for name, content in files.items():
        gb.file(f"repository/{name}", content if isinstance(content, str | bytes) else json.dumps(content))
    return gb.report("model", gb.folder / "repository", *options)


@pytest.mark.parametrize(
    "content",
    [
        b"cos.path\nexists\nVx\nR and then words\n",
        b"Vdemo\nVexists\n\x93Vx\nR and then words\n",
        b"(ctorch\nFloatStorage\nt. and then words\n",
        *odd_models.JOBLIB_FILES,
    ],
    ids=range(8),
)
def test_a_pickle_under_a_name_that_says_nothing(gb, content):
    assert gb.rejection(gb.file("a.zip", make.zipped({"notes": content})))["code"] == "code_exec.pickle"


@pytest.mark.parametrize("text", ["city\nParis\nVienna\nRome\n", "cmath\ncstdio\ncstring\nctime\nbitset\n"])
def test_words_that_spell_a_call_are_words(gb, text):
    assert gb.scan(gb.file("a.txt", text), *DATA)["format"] == "text"


@pytest.mark.parametrize("name", ["training_args.bin", "last.ckpt", "model.pdparams"])
def test_any_import_counts_under_a_checkpoints_name(gb, name):
    assert repository(gb, {name: "cdemo\nNet\nand then words\n"})["rejection"]["target"] == "demo.Net"


def test_the_storages_of_torchs_tar_form_hide_no_pickle(gb):
    assert gb.rejection(gb.file("a.tar", odd_models.tar_form()), *DATA)["code"] == "code_exec.pickle"


@pytest.mark.parametrize(
    "content",
    odd_models.ONNX_FILES,
    ids=range(4),
)
def test_onnx_with_no_sound_start_or_name(gb, content):
    assert code_of(repository(gb, {"weights.pb": content})) == "external_ref.onnx_data"


def layer(module, name, config=None, **more):
    return {"module": module, "class_name": name, "config": config or {}} | more


def function(module, name, **more):
    return layer(module, "function", name, **more)


def keras_forms(gb, *layers):
    config = json.dumps(layer("keras", "Sequential", {"layers": layers}))
    old = gb.file("hdf5/a.h5", b"")
    with h5py.File(old, "w") as file:
        file.attrs["model_config"] = config
    return [old.parent, gb.file("zip/a.keras", make.zipped({"config.json": config.encode()})).parent]


@pytest.mark.parametrize(
    "part",
    [
        layer("keras", "utils.get_file"),
        function("keras.models", "load_model"),
        function("keras.models", "model_from_json"),
        function("keras.preprocessing.image", "save_img"),
        function("keras._tf_keras.keras.utils", "get_file"),
        function("keras.src.applications.vgg16", "VGG16"),
        function("keras_hub.src.models.task", "get_file"),
        function("builtins", "print"),
        function("builtins", "absent", registered_name="eval"),
        layer("keras.src.layers.core.lambda_layer", "Absent", registered_name="Lambda"),
        layer("keras.src.models.model", "Absent", registered_name="model_from_json"),
        layer("keras.callbacks", "CSVLogger"),
        layer("keras.layers", "__typespec__", spec_name="TFSMLayer"),
        {"class_name": "TensorFlowOpLayer", "config": {"node_def": {"op": "ReadFile"}}},
        {"class_name": "SlicingOpLambda", "config": {"function": "io.read_file"}},
    ],
    ids=range(15),
)
def test_keras_imports_only_parts_of_models(gb, part):
    assert [code_of(gb.report("model", folder)) for folder in keras_forms(gb, part)] == [
        "code_exec.keras"
    ] * 2


def test_what_keras_writes_is_clean(gb):
    parts = [
        layer("keras.src.models.functional", "Functional", registered_name="Functional"),
        layer("keras.src.backend.torch.optimizers.torch_adam", "Adam", registered_name="Adam"),
        layer("keras.src.ops.numpy", "Add", registered_name="Add"),
        layer("keras.optimizers.schedules", "CosineDecay", registered_name=None),
        layer("keras.layers", "StringLookup", {"vocabulary": ["a"], "dtype": layer("keras", "DTypePolicy")}),
        layer(
            "keras_hub.src.models.bert.bert_backbone",
            "BertBackbone",
            registered_name="keras_hub>BertBackbone",
        ),
        function("keras.metrics", "mean_squared_error", registered_name="mean_squared_error"),
        function("builtins", "mine>swish", registered_name="function"),
    ]
    assert [gb.report("model", folder)["findings"] for folder in keras_forms(gb, *parts)] == [[], []]


def test_a_keras_vocabulary_may_be_a_path(gb):
    for folder in keras_forms(gb, layer("keras.layers", "StringLookup", {"vocabulary": "/canary"})):
        rejection = gb.rejection(next(folder.iterdir()))
        assert (rejection["code"], rejection["target"]) == ("external_ref.model_file", "/canary")


@pytest.mark.parametrize(
    ("vocabulary", "code"),
    [
        (
            {"class_name": "serialize", "config": {"layer": "/canary"}, "__passive_serialization__": True},
            "external_ref.model_file",
        ),
        ({"class_name": "__numpy__", "config": {"value": ["a"], "dtype": "<U1"}}, None),
        ({"class_name": 0, "__passive_serialization__": 1}, None),
    ],
)
def test_a_keras_vocabulary_may_become_a_path(gb, vocabulary, code):
    for folder in keras_forms(gb, layer("keras.layers", "StringLookup", {"vocabulary": vocabulary})):
        assert code_of(gb.scan(next(folder.iterdir()))) == code


@pytest.mark.parametrize(
    ("vocabulary", "code"), [("canary.txt", "external_ref.model_file"), (["a"], None)], ids=["path", "words"]
)
def test_a_lambda_hides_no_vocabulary(gb, vocabulary, code):
    lookup = layer("keras.layers", "StringLookup", {"vocabulary": vocabulary})
    outer = layer(
        "keras.layers", "Lambda", {"function": layer(None, "__lambda__"), "arguments": {"a": lookup}}
    )
    for folder in keras_forms(gb, outer):
        report = gb.scan(next(folder.iterdir()))
        assert code_of(report) == code
        assert [finding["code"] for finding in report["findings"]] == ["note.keras_lambda"]


LAMBDA = json.dumps(layer("keras.layers", "Lambda")).encode()


@pytest.mark.parametrize(
    "config",
    [
        b"[%s]" % LAMBDA,
        b" " * 100_000 + b"[%s]" % LAMBDA,
        b'{"any": %s}' % LAMBDA,
        b'{\n"any": [%s]\n}' % LAMBDA,
        b'{"\xed\xa0\x80": %s}' % LAMBDA,
    ],
    ids=range(5),
)
def test_keras_builds_what_it_finds_anywhere_in_its_description(gb, config):
    assert code_of(repository(gb, {"a.keras": make.zipped({"config.json": config})})) == "code_exec.keras"


LOOKUP = json.dumps(layer("keras.layers", "StringLookup", {"vocabulary": "../canary"})).encode()


def keras_ways_in(config):
    zipped = make.zipped({"config.json": config})
    return {
        "config.json": config,
        "config.json-gz": gzip.compress(config),
        "folder.tar": archive_maker.tar_of({"model/config.json": config}),
        "link.tar": archive_maker.tar_of({"a.json": config}, archive_maker.symlink("config.json", "a.json")),
        "zip-link.tar": archive_maker.tar_of({"a.zip": zipped}, archive_maker.symlink("a.keras", "a.zip")),
        "tar.keras": archive_maker.tar_of({"a.zip": zipped}),
    }


@pytest.mark.parametrize(
    "config",
    [
        b"[%s]" % LOOKUP,
        b" " * 100_000 + b"[%s]" % LOOKUP,
        b'{"any": %s}' % LOOKUP,
        b"[%s]" % LOOKUP.replace(b"class_", b"class\\u005f"),
        f"[{LOOKUP.decode()}]".encode("utf-16"),
    ],
    ids=["list", "late", "map", "escape", "utf-16"],
)
def test_a_keras_description_outside_its_archive(gb, config):
    for name, content in keras_ways_in(config).items():
        assert code_of(gb.scan(gb.file(name, content))) == "external_ref.model_file", name


@pytest.mark.parametrize(
    "config", [b'[{"class_name": "cat"}]', b'{"a": {"class_name": "cat"}}'], ids=["list", "map"]
)
def test_a_configuration_that_is_no_keras_description(gb, config):
    for name, content in keras_ways_in(config).items():
        report = gb.scan(gb.file(name, content))
        assert (report["verdict"], report["complete"]) == ("accepted", True), name


CODE, FILE = "code_exec.custom_code", "external_ref.model_file"


@pytest.mark.parametrize(
    ("name", "config", "code"),
    [
        ("processor_config.json", {"image_processor": {"auto_map": {"AutoImageProcessor": "net.Net"}}}, CODE),
        ("config.json", {"_attn_implementation_internal": "demo/kernel"}, CODE),
        ("config.json", {"attn_implementation": {"text_config": "demo/kernel"}}, CODE),
        ("config.json", {"loss": {"_target_": "os.path.exists"}}, CODE),
        ("config.json", {"model_file": "net.py"}, CODE),
        ("custom_generate/generate.py", "", CODE),
        ("adapter_config.json", {"auto_mapping": {"parent_library": "demo"}}, CODE),
        ("adapter_config.json", {"megatron_core": "demo"}, CODE),
        ("modules.json", [{"path": "", "type": "demo.Net"}], CODE),
        ("2_Dense/config.json", {"activation_function": "os.getpid"}, CODE),
        ("2_Dense/config.json", {"activation_function": "torch.nn.init.normal_"}, CODE),
        ("router_config.json", {"structure": {}, "types": {"query": "demo.Net"}}, CODE),
        ("model_index.json", {"unet": ["demo", "Net"]}, CODE),
        ("model_index.json", {"_class_name": ["flux", "Net"]}, CODE),
        ("model_index.json", {"../unet": ["diffusers", "UNet2DModel"]}, FILE),
        ("modules.json", [{"path": "../canary"}], FILE),
        ("config.json", {"transformers_weights": "../canary.safetensors"}, FILE),
        ("config.json", {"configuration_files": ["config.1.json.txt"]}, FILE),
        ("tokenizer_config.json", {"fast_tokenizer_files": ["/tokenizer.1.json"]}, FILE),
        ("tokenizer_config.json", {"vocab_file": "/canary"}, FILE),
        ("tokenizer_config.json", {"init_inputs": ["/canary"]}, FILE),
        ("special_tokens_map.json", {"vocab_file": "/canary"}, FILE),
        (
            "config.json",
            {"tokenizer": {"chat_template": "{{ a.__class__ }}"}},
            "code_exec.template_attribute",
        ),
        (
            "a.json",
            {"graph": {"initializer": [{"externalData": [{"key": "location", "value": "/canary"}]}]}},
            "external_ref.onnx_data",
        ),
    ],
    ids=range(24),
)
def test_a_configuration_that_names_code_or_a_file(gb, name, config, code):
    assert code_of(repository(gb, {name: config})) == code


@pytest.mark.parametrize(
    ("shard", "code"),
    [
        ("../canary.bin", "external_ref.shard"),
        ("a.bin", None),
        ("https://example.org/schema.json", None),
        ("https://a/../../../canary.bin", "external_ref.shard"),
    ],
)
def test_an_index_with_no_weight_map(gb, shard, code):
    assert code_of(repository(gb, {"pytorch_model.bin.index.json": {"weight": shard}})) == code
    alone = gb.file("model.safetensors.index.json", json.dumps({"weight": shard}).encode())
    assert code_of(gb.scan(alone)) == code


TENSOR = {"name": "w", "external_data": [{"key": "location", "value": "canary.bin"}]}
CONSTANT = {"node": [{"attribute": [{"t": TENSOR}]}]}
ONNX_JSON = json.dumps({"graph": {"initializer": [TENSOR]}})


@pytest.mark.parametrize(
    "text",
    [
        ONNX_JSON,
        ONNX_JSON.replace("external_data", "externalData"),
        ONNX_JSON.replace("external_data", r"external\u005fdata"),
        json.dumps({"graph": {"node": [{"attribute": [{"graphs": [CONSTANT]}]}]}}),
        json.dumps({"functions": [CONSTANT]}),
        json.dumps({"trainingInfo": [{"algorithm": CONSTANT}]}),
        json.dumps(TENSOR | {"data_location": "EXTERNAL"}),
    ],
    ids=range(7),
)
def test_onnx_as_json_names_its_external_data(gb, text):
    alone = gb.file("model.json", text)
    member = gb.file("models.zip", make.zipped({"model.json": text.encode()}))
    for rejection in gb.rejection(alone), gb.rejection(member):
        assert (rejection["code"], rejection["target"]) == ("external_ref.onnx_data", "canary.bin")


@pytest.mark.parametrize(
    "document",
    [
        {"graph": {"initializer": [{"name": "w", "raw_data": "AAAA"}]}},
        {"graph": {"external_data": {"location": "Leeds"}}},
        {"graph": {"stations": [TENSOR]}},
        {"id": 3, "external_data": [{"key": "location", "value": "Leeds"}]},
    ],
    ids=range(4),
)
def test_a_graph_in_json_that_names_no_file(gb, document):
    report = gb.scan(gb.file("model.json", json.dumps(document)))
    assert (code_of(report), report["complete"]) == (None, True)


def test_a_script_in_the_place_of_a_library(gb):
    files = {"model_index.json": {"unet": ["diffusers", "UNet2DModel"]}, "vae/diffusers.py": ""}
    assert code_of(repository(gb, files)) is None
    assert repository(gb, files | {"unet/diffusers.py": ""})["rejection"]["target"] == "unet/diffusers.py"


def test_ordinary_configurations_are_accepted(gb):
    files = {
        "config.json": {
            "activation_function": "gelu_new",
            "_attn_implementation": "sdpa",
            "_name_or_path": "/home/a",
        },
        "modules.json": [{"idx": 0, "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}],
        "2_Dense/config.json": {"activation_function": "torch.nn.modules.activation.Tanh"},
        "model_index.json": {
            "_class_name": "StableDiffusionPipeline",
            "safety_checker": ["stable_diffusion", "StableDiffusionSafetyChecker"],
            "image_encoder": [None, None],
        },
        "._model.pt": b"\0\5\x16\7\0\2\0\0",
        "vocab.json": {"auto_map": 1, "chat_template": 2, "class_name": 3, "config": 4, "module": 5},
        "labels.json": {"eleventh": {"class_name": "Lambda"}},
        "adapter_config.json": {"base_model_name_or_path": "demo/base", "megatron_core": "megatron.core"},
        "tokenizer_config.json": {"special_tokens_map_file": "/home/a/map.json", "tokenizer_file": None},
    }
    report = repository(gb, files)
    assert (code_of(report), report["complete"], finding_codes(report)) == (
        None,
        True,
        ["note.model_file"] * 2,
    )


@pytest.mark.parametrize(
    ("name", "content", "is_program"),
    [
        ("saved_model.pb", b"\x08\1", True),
        ("model.pt2", make.zipped({"model/archive_format": b"pt2"}), True),
        ("model.pt", make.zipped({"model/.data/extern_modules": b"", "model/collections.py": b""}), True),
        ("model.textproto", 'graph { initializer { external_data { key: "location" } } }', True),
        ("config.pbtxt", 'name: "tides"', False),
        ("notes.txt", "The PTMF mark", False),
    ],
    ids=range(6),
)
def test_a_program_that_is_not_examined_is_never_complete(gb, name, content, is_program):
    report = repository(gb, {name: content})
    assert (report["complete"], finding_codes(report)) == (not is_program, ["note.program"] * is_program)


OLD_GRAPH = "serialized_exported_program.json"
OLD_EXPORT = make.zipped({"version": b"8.15", OLD_GRAPH: b"{}"})


def with_unicode_name(name):
    member = zipfile.ZipInfo("graph.json")
    field = struct.pack("<BI", 1, zlib.crc32(b"graph.json")) + name.encode()
    member.extra = struct.pack("<HH", 0x7075, len(field)) + field
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(member, b"{}")
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "is_program"),
    [
        ("model.pt", make.zipped({"model/Archive_Format": b"pt2"}), True),
        ("model.pt", make.zipped({"model/.data/extern_modules": b""}), True),
        ("model.pt", OLD_EXPORT, True),
        ("model.dat", b"#!/bin/sh\n" + OLD_EXPORT, True),
        ("model.zip", with_unicode_name(OLD_GRAPH), True),
        ("models.zip", make.zipped({"model.pt": OLD_EXPORT, "notes.txt": b"tides"}), True),
        ("model.onnxtxt", b"<ir_version: 8> tides () => () {}", True),
        ("model.pbtxt", b'graph { initializer { external_data { key: "location" } } }', True),
        ("config.pbtxt", b'name: "tides"', False),
        ("source.zip", make.zipped({"source/docs/archive_format": b"tides"}), False),
    ],
    ids=range(10),
)
def test_a_program_is_noted_alone_as_in_a_repository(gb, name, content, is_program):
    for report in gb.scan(gb.file(name, content)), repository(gb, {name: content}):
        assert code_of(report) is None
        assert report["complete"] == (not is_program)
        assert finding_codes(report).count("note.program") == is_program


@pytest.mark.parametrize(("mark", "code"), [(b"PTMF", "code_exec.torchscript"), (b"PTMX", None)])
def test_a_pickle_that_is_also_torchscript(gb, mark, code):
    content = b"\x8c\x06\0\0" + mark + b"B\0\x08\0\0" + bytes(2048) + b"\x86."
    assert code_of(gb.scan(gb.file("model.pkl", content), *DATA)) == code


FLATBUFFER = b"\x0c\0\0\0PTMF" + bytes(16)


def test_torchscript_in_a_user_block(gb):
    path = gb.folder / "model.h5"
    with h5py.File(path, "w", userblock_size=512) as file:
        file["values"] = list(range(300_000))
    assert code_of(gb.scan(path)) is None
    with open(path, "r+b") as file:
        file.write(b"\0\0\x20\0PTMF")
    assert code_of(gb.scan(path)) == "code_exec.torchscript"
    report = gb.scan(path, "--pickles", "inert")
    assert code_of(report) is None and "note.torchscript" in finding_codes(report)


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("model.ptl", FLATBUFFER, "code_exec.torchscript"),
        ("model.gz", gzip.compress(FLATBUFFER), "code_exec.torchscript"),
        ("models.zip", make.zipped({"model": FLATBUFFER}), "code_exec.torchscript"),
        ("a.txt.gz", gzip.compress(b"words\n" * 100_000, 0, mtime=0x464D5450), "code_exec.torchscript"),
        ("notes.txt.gz", gzip.compress(b"The PTMF mark\n" * 200_000), None),
    ],
    ids=["alone", "compressed", "member", "gzip-header", "prose"],
)
def test_torchscript_is_a_reading_of_every_file(gb, name, content, code):
    assert code_of(gb.scan(gb.file(name, content))) == code
    assert code_of(repository(gb, {name: content})) == code
