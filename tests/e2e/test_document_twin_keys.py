"""Keys that are one to glovebox and two to Python."""

import parquet_maker as pq
import pytest
from support.command import code_of

LAMBDA = '{"class_name": "Lambda", "config": {}}'
TEMPLATE = '"{{ a.__class__.__mro__ }}"'


def twins(value):
    return '{"\\ud800": ' + value + ', "\\ud801": 0}'


FORMS = {
    "keras": ("config.json", '{"class_name": "Dense", "config": %s}', LAMBDA),
    "template": ("tokenizer_config.json", '{"chat_template": %s}', TEMPLATE),
    "shard": ("model.safetensors.index.json", '{"weight_map": %s}', '"../canary"'),
}


@pytest.mark.parametrize(("name", "form", "value"), FORMS.values(), ids=FORMS)
def test_halves_of_pairs_in_json(gb, name, form, value):
    assert not gb.scan(gb.file(name, form % twins(value)))["complete"]
    assert gb.scan(gb.file(name, form % twins("1")))["complete"]


def test_halves_of_pairs_in_a_models_configuration(gb):
    gb.file("repository/config.json", twins('{"auto_map": {"AutoModel": "demo.Net"}}'))
    assert not gb.report("model", gb.folder / "repository")["complete"]


def test_halves_of_pairs_in_a_tables_metadata(gb):
    features = '{"info": {"features": ' + twins('{"_type": "Image"}') + "}}"
    writer = pq.Writer(properties=[("huggingface", features.encode())])
    report = gb.scan(gb.file("a.parquet", writer.write_column(pq.Node("n", pq.INT32), [1])))
    assert not report["complete"]


YAML = {
    "half": '"\\ud800": %s\n"\\ud801": 0\n',
    "pair": '"\\ud83d\\ude00": %s\n"\\U0001F600": 0\n',
    "number": '1: %s\n"1": 0\n',
    "null": 'null: %s\n"null": 0\n',
    "merge": '<<: {1: %s}\n"1": 0\n',
}


@pytest.mark.parametrize("form", YAML.values(), ids=YAML)
def test_a_replaced_entry_of_yaml_is_checked(gb, form):
    assert gb.scan(gb.file("a.yaml", form % TEMPLATE))["verdict"] == "rejected"
    assert gb.scan(gb.file("b.yaml", form % "{a: b}"))["complete"]
    gb.file("repository/net.yaml", form % "{_target_: demo.Net}")
    assert code_of(gb.report("model", gb.folder / "repository")) == "code_exec.custom_code"


def test_a_replaced_entry_of_a_card_is_checked(gb):
    card = "---\n" + YAML["merge"] + "---\n"
    assert gb.scan(gb.file("a.md", card % TEMPLATE))["verdict"] == "rejected"
    report = gb.scan(gb.file("b.md", card % "{a: b}"))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
