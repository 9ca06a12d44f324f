"""Code that a file names outside the imports of a sound pickle. None of these files is ever loaded."""

import argparse
import collections
import json
import pickle

import model_maker as make
import numpy as np
import pytest
from support.command import code_of, finding_codes

DATA = ("--pickles", "data")
IMPORT = "code_exec.pickle_import"
UNLISTED = "code_exec.pickle"
NET = {"class_path": "demo.Net"}
SETTINGS = {
    "model": ({"_class_path": "demo.Net"}, IMPORT),
    "part": ({"encoder": NET}, IMPORT),
    "deep": (
        {"a": [({"class_path": "torch.nn.ReLU", "init_args": collections.OrderedDict(b=NET)},)]},
        IMPORT,
    ),
    "dotted": ({"encoder.class_path": "demo.Net"}, IMPORT),
    "beyond": ({"a": {"class_path": "torch.optim.optimizer.demo.Net"}}, IMPORT),
    "pair": ([("_class_path", "demo.Net")], UNLISTED),
    "yaml": ({"a": "{class_path: demo.Net}"}, UNLISTED),
    "scalar_key": ({"a": {np.str_("class_path"): "demo.Net"}}, UNLISTED),
    "scalar_name": ({"a": {"class_path": np.str_("demo.Net")}}, UNLISTED),
    "array": (np.array([["_class_path", "demo.Net"]]), UNLISTED),
    "layer": ({"a": {"class_path": "torch.nn.ReLU"}}, None),
    "schedule": ({"a": {"class_path": "torch.optim.lr_scheduler.StepLR"}}, None),
    "slash": ({"a": {"class_path": "demo.part.a/b"}}, IMPORT),
    "hyphen": ({"a": {"class_path": "site-packages.demo.Net"}}, IMPORT),
    "relative": ({"class_path": "../classes.txt"}, None),
    "loaded": ({"_class_path": "Net"}, None),
    "labels": ({"class_path": "data/classes.txt", "train_class_path": "a.txt"}, None),
}


@pytest.mark.parametrize(("settings", "code"), SETTINGS.values(), ids=SETTINGS)
def test_a_class_in_lightnings_settings_is_an_import(gb, settings, code):
    path = gb.file("a.ckpt", pickle.dumps({"hyper_parameters": settings, "notes": NET}, 2))
    assert code_of(gb.scan(path, *DATA)) == code


def test_the_caller_can_allow_lightnings_class(gb):
    path = gb.file("a.ckpt", pickle.dumps({"hyper_parameters": {"_class_path": "demo.Net"}}, 2))
    imports = gb.result(path, *DATA, "--allow-imports", "demo.Net")["imports"]
    assert imports == [{"module": "demo", "name": "Net", "called": True, "allowed": True}]


CODE = "code_exec.custom_code"
YAML = {
    "top": ("_target_: demo.Net\n", CODE),
    "deep": ("a:\n- b: {_target_: demo.Net}\n", CODE),
    "escaped": ('"\\x5ftarget_": demo.Net\n', CODE),
    "later": ("a: 1\n---\n_target_: demo.Net\n", CODE),
    "resolver": ("a: ${oc.create:{_target_:demo.Net}}\n", CODE),
    "class": ("head:\n  class_path: demo.Net\n", CODE),
    "dotted": ("head.class_path: demo.Net\n", CODE),
    "layer": ("class_path: torch.nn.ReLU\n", None),
    "labels": ("class_path: data/classes.txt\ntrain_class_path: a.txt\n", None),
    "slash": ("class_path: demo.part.a/b\n", CODE),
    "windows": ("class_path: C:\\data\\classes.txt\n", None),
    "rooted": ("class_path: ${paths.root}/classes.txt\n", None),
    "mention": ("target: price\nname: ${model._target_}\n", None),
}


@pytest.mark.parametrize(("text", "code"), YAML.values(), ids=YAML)
def test_hydras_target_in_yaml(gb, text, code):
    path = gb.file("repository/net.yaml", text)
    assert code_of(gb.report("model", gb.folder / "repository")) == code
    assert code_of(gb.scan(path)) is None


ARRAY_ENDS = {
    "import": (b"cdemo\nNet\n", False),
    "stack": (b"Vdemo\nVNet\n\x93", False),
    "later": (b"I+1\ncdemo\nNet\n", False),
    "misuse": (b"cnumpy\nndarray\n)R", False),
    "numbers": (bytes(8), True),
    "state": (b"b\0\0", True),
    "call": (b"R\0\0", True),
    "name": (b"\x93\0\0", True),
    "no_module": (b"c\xff\nNet\n", True),
}


@pytest.mark.parametrize(("end", "complete"), ARRAY_ENDS.values(), ids=ARRAY_ENDS)
def test_old_joblib_takes_an_arrays_end_for_opcodes(gb, end, complete):
    notice = make.joblib_array(make.numpy_dtype("u1"), (32,), b"").removesuffix(b"\2\xff\xff")
    padding = bytes([len(end) - 1]).ljust(len(end), b"\xff")
    array = notice + padding + end.rjust(32, b"\0")
    report = gb.scan(gb.file("a.joblib", b"\x80\3" + make.entries(a=array) + b"."), *DATA)
    assert (code_of(report), report["complete"]) == (None, complete)
    assert ("note.second_reading" in finding_codes(report)) != complete


BROKEN = {
    "main": ("a.txt", "cunittest.__main__\nsome words\n", UNLISTED),
    "within": ("a.txt", "cunittest.__main__.a b\nsome words\n", UNLISTED),
    "long": ("a.txt", "cpip._vendor.a_package_with_a_long_name.__main__\nsome words\n", UNLISTED),
    "program": ("a.txt", "cidlelib.idle\nsome words\n", UNLISTED),
    "environment": ("a.txt", "cdemo\nenviron\nVa\nVb\ns and words\n", UNLISTED),
    "no_name": ("a.pkl", "cdemo\nsome words\n", UNLISTED),
    "package": ("a.pkl", "cdemo.a b\nsome words\n", UNLISTED),
    "modules": ("a.txt", "cli.__main__\ncli.core\n", None),
    "prose": ("a.txt", "ctypes.util and demo.__main__\nare modules\n", None),
}


@pytest.mark.parametrize(("name", "text", "code"), BROKEN.values(), ids=BROKEN)
def test_a_pickle_that_acts_before_it_breaks(gb, name, text, code):
    assert code_of(gb.scan(gb.file(name, text))) == code


@pytest.mark.parametrize(
    ("operator", "complete"), [("EPContext", False), ("Snpe", False), ("Attention", True)]
)
def test_an_onnx_operator_that_runs_a_compiled_graph(gb, operator, complete):
    node = make.onnx_node(operator, make.field(7, "com.microsoft"))
    in_function = make.onnx(make.onnx_node("Op"), make.field(25, make.field(7, make.field(4, operator))))
    for content in make.onnx(node), in_function:
        report = gb.scan(gb.file("a.onnx", content))
        assert (code_of(report), report["complete"]) == (None, complete)
        assert ("note.program" in finding_codes(report)) != complete


def test_onnx_with_the_signature_of_the_runtimes_own_form(gb):
    start = make.field(1, 8) + make.field(2, "ORTM")
    report = gb.scan(gb.file("a.onnx", start + make.onnx(make.onnx_node("Relu"))))
    assert (code_of(report), report["complete"], finding_codes(report)) == (
        None,
        False,
        ["note.second_reading"],
    )


FILE = "external_ref.model_file"
VOICES = "speaker_embeddings_path.json"
MODULAR = "modular_model_index.json"
CONFIGS = {
    "prompt": ("adapter_config.json", {"prompt_tuning_init_state_dict_path": "../a.pt"}, FILE),
    "index": ("config.json", {"index_path": "../a"}, FILE),
    "weights": ("config.json", {"model_args": {"checkpoint_path": "../a.pt"}}, FILE),
    "overlay": ("config.json", {"model_args": {"pretrained_cfg_overlay": {"file": "../a.pt"}}}, FILE),
    "network": ("config.json", {"architecture": "local-dir:../a"}, FILE),
    "font": ("video_preprocessor_config.json", {"font": "../a.ttf"}, FILE),
    "classes": ("preprocessor_config.json", {"class_info_file": "../a.json"}, FILE),
    "voice": (VOICES, {"repo_or_path": "a/b", "a": {"fine_prompt": "../a.npy"}}, FILE),
    "rootless": (VOICES, {"a": {"fine_prompt": "a.npy"}}, FILE),
    "class": ("config.json", {"head": NET}, CODE),
    "hint": (MODULAR, {"unet": [None, None, {"type_hint": ["demo", "Net"]}]}, CODE),
    "hint_map": (MODULAR, {"unet": [None, None, {"type_hint": {"demo": 1, "Net": 1}}]}, CODE),
    "subfolder": (MODULAR, {"unet": [None, None, {"subfolder": "../a"}]}, FILE),
    "modular": (MODULAR, {"unet": [None, None, {"type_hint": ["diffusers", "Net"], "repo": "a/b"}]}, None),
    "voices": (VOICES, {"repo_or_path": "a/b", "a": {"fine_prompt": "voices/a.npy"}}, None),
    "timm": (
        "config.json",
        {"architecture": "resnet18", "pretrained_cfg": {"url": "https://example.org/a"}},
        None,
    ),
    "stale": ("config.json", {"checkpoint_path": "../a.pt", "index_path": None}, None),
}


@pytest.mark.parametrize(("name", "config", "code"), CONFIGS.values(), ids=CONFIGS)
def test_what_a_loader_opens_for_a_configuration(gb, name, config, code):
    gb.file(f"repository/{name}", json.dumps(config))
    assert code_of(gb.report("model", gb.folder / "repository")) == code


TARGET = {"_target_": "demo.Net"}
CHECKPOINTS = {
    "target": ({"config": [TARGET]}, IMPORT),
    "attribute": (argparse.Namespace(model_config=TARGET), IMPORT),
    "class": ({"config": {"head": NET}}, IMPORT),
    "reference": ({"a": "demo.Net", "_target_": "${a}"}, UNLISTED),
    "function": ({"_target_": dict}, UNLISTED),
    "optimizer": ({"_target_": "torch.optim.Adam"}, None),
    "words": ({"_target_": 0.5, "class_path": np.int64(2), "list": ["_target_", "demo.Net"]}, None),
}


@pytest.mark.parametrize(("value", "code"), CHECKPOINTS.values(), ids=CHECKPOINTS)
def test_a_configuration_anywhere_in_a_checkpoint(gb, value, code):
    path = gb.file("repository/a.pkl", pickle.dumps(value, 2))
    assert code_of(gb.report("model", gb.folder / "repository")) == code
    assert code_of(gb.scan(path, *DATA)) is None


METADATA = {
    "key": (TARGET, CODE),
    "python": ({"head": str(TARGET)}, CODE),
    "json": ({"head": json.dumps(TARGET)}, CODE),
    "escape": ({"head": r'{"\u005ftarget_": "demo.Net"}'}, CODE),
    "sizes": ({"head": r'"\x5Ftarge\U00000074_": demo.Net'}, CODE),
    "nested": ({"head": json.dumps(r'{"\u005ftarget_": "demo.Net"}')}, CODE),
    "lines": ({"head": '? "_tar\\\n  get\\\u2028_"\n: demo.Net'}, CODE),
    "space": ({"head": "_target_ : demo.Net"}, CODE),
    "alias": ({"head": "a: &b _target_\n*b : demo.Net"}, CODE),
    "comment": ({"head": "# a\\\n_target_: demo.Net"}, CODE),
    "longer": ({"head": "lora_target_: 1"}, None),
    "escapes": ({"tags": json.dumps(["\u732b", "C:\\users\\x"]) + "\\u0", "end": "\\"}, None),
    "words": ({"arguments": json.dumps({"lora_target_modules": ["a"]})}, None),
}


@pytest.mark.parametrize(("metadata", "code"), METADATA.values(), ids=METADATA)
def test_hydras_target_in_safetensors(gb, metadata, code):
    header = json.dumps({"__metadata__": metadata}).encode()
    path = gb.file("repository/a.safetensors", len(header).to_bytes(8, "little") + header)
    assert code_of(gb.report("model", gb.folder / "repository")) == code
    assert code_of(gb.scan(path)) is None
