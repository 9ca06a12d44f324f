"""Scanning: what a template uses, the static rule, and templates within other files."""

import io
import json
import random
import tarfile

import jinja2.meta
import pytest
from support import jinja_cases
from support.command import code_of, finding_codes
from support.jinja_reference import environment
from support.templates import waiver


def scan(gb, source, *options):
    return gb.scan(gb.file("a.jinja", source), *options)


def scan_all(gb, sources):
    """The code for each, in one run."""
    paths = [gb.file(f"all/{number:04}.jinja", source) for number, source in enumerate(sources)]
    reports = map(json.loads, gb.run("scan", *paths).stdout.splitlines())
    return dict(zip(sources, map(code_of, sorted(reports, key=lambda report: report["name"])), strict=True))


def test_the_result_names_variables_and_filters(gb):
    source = (
        "{% set own = b|trim %}{% for x in range(a) %}{{ x|my.filter(own, loop.index, Z)|e }}{% endfor %}"
    )
    report = scan(gb, source + "{% generation %}{{ raise_exception(x) }}{% endgeneration %}")
    assert report["format"] == "jinja"
    assert report["result"] == {
        "kind": "template",
        "variables": ["Z", "a", "b", "x"],
        "filters": ["e", "my.filter", "trim"],
        "references": [],
    }


def test_variables_are_those_that_jinja2_finds(gb):
    rng = random.Random(1)
    reference = environment("chat")
    sources = (jinja_cases.Statements(rng, "chat").template() for _ in range(200))
    # Jinja2 also lists what a block takes from the template around it.
    for source in [source for source in sources if " block" not in source][:40]:
        expected = sorted(jinja2.meta.find_undeclared_variables(reference.parse(source)))
        assert scan(gb, source)["result"]["variables"] == expected, source


RULE = {
    "code_exec.template_attribute": [
        "x.__class__", "x . __init__", "x['__class__']", r"x['\x5f_class__']", "x['_' '_class__']",
        "x['__class__' if y else 'a']", "x[y or '__class__']", "x[y|default('__class__')]",
        "x[['__class__'][0]]", "x[y.get(z, '__class__')]", "x|map(attribute='a.__class__')",
        "x|sort(attribute='a,__class__')", "x|selectattr('__class__')", "x|join('', '__class__')",
        "x|groupby('__class__')", "x|map(ａttribute='__class__')", "x|map('max', false, '__class__')",
        "1 if true else x.__class__",
    ],
    "code_exec.template_lookup": [
        "x|attr('a')", "x|map('attr', y)", "x|map('map', 'attr', y)", "x|map(y, z)", "x|map(attribute=y)",
        "x|rejectattr(y)", "x|sum(y)", "x|unique(false, y)", "x|min(attribute='a' ~ y)", "x|sort(*y)",
        "x|map(**y)", "x['a' ~ y]", "x['_' + y]", "x['_' * 2]", "x['%c' % 95]", "x[y|join]",
        "x['{}'.format(y)]", "x['ssalc'|reverse]", "x['abc'[::-1]]", "x[' __a'|trim]",
        "x[y|replace('a', '__class__')]", r"x['\N{LOW LINE}_class__']",
    ],
    "code_exec.template_format": [
        "x.format(y)", "x['format'](y)", "x.format_map(y)", "('a' ~ x).format(y)", "'{0.a}'.format(y)",
        "'{0[a]}'.format", "'{:{0.a}}'.format(y)", "('{}' if x else '{0.a}').format(y)",
        "('{}' if x else y).format()",
    ],
    "code_exec.template_global": ["self", "cycler", "joiner()", "[lipsum]"],
    None: [
        "x[y|default('User')|lower]", "x[y.get('role', 'user').strip()]", "x[{'A': 1, 'B': 2}[y] - 1]",
        "x[y]", "x[y + 1]", "x[y.z]['role']", "x._id", "x['_id']", "x['a__b']", "'__class__'",
        "x.split('__')", "x[y.split('__')[0]]", "x['a' if y else 'b']", "x[y|default('a')]", "x[y|lower]",
        "x[['A', 'B'].index(y)]", "x['ABCD'[y]]", "x[y[1:]]", "x[('1' ~ y)|int]", "x.format", "x['format']",
        "x.self", "dict(self=1)", "'{} {a:.2f} {{0.a}}'.format(y, a=1)", "('{}' if x else '{}!').format(y)",
        "'%s' % x", "x|format(y)", "x|map('trim')", "x|map('replace', y, z)",
        "x|map(attribute='a.b', default=y)", "x|join(y)", "x|selectattr('a', 'eq', y)",
        "x|sort(y, attribute='a' if z else 'b')", "x|groupby(0)",
    ],
}  # fmt: skip


@pytest.mark.parametrize("code", RULE)
def test_the_static_rule(gb, code):
    sources = ["{{ " + expression + " }}" for expression in RULE[code]]
    assert scan_all(gb, sources) == dict.fromkeys(sources, code)


def test_the_rule_reaches_into_every_tag(gb):
    tags = [
        "{% if a %}{% elif @ %}{% endif %}", "{% for a in b if @ %}{% endfor %}", "{% set a = @ %}",
        "{% set a | d(@) %}{% endset %}", "{% filter d(@) %}{% endfilter %}",
        "{% macro m(a=@) %}{% endmacro %}", "{% call m(@) %}{% endcall %}", "{% with a = @ %}{% endwith %}",
        "{% print @ %}", "{% set @ = 1 %}", "{% autoescape @ %}{% endautoescape %}",
        "{% block b %}{{ a is eq @ }}{% endblock %}", "{{ a[1:@] }}",
    ]  # fmt: skip
    sources = [tag.replace("@", "x.__class__") for tag in tags]
    assert scan_all(gb, sources) == dict.fromkeys(sources, "code_exec.template_attribute")
    inert = ["{# {{ x.__class__ }} #}", "{% raw %}{{ x.__class__ }}{% endraw %}", "x.__class__"]
    assert scan_all(gb, inert) == dict.fromkeys(inert)


def test_a_template_may_have_its_own_joiner(gb):
    assert (
        code_of(scan(gb, "{% set joiner = ', ' %}{% for cycler in a %}{{ joiner ~ cycler }}{% endfor %}"))
        is None
    )
    maybe = "{% if a %}{% set joiner = 1 %}{% endif %}"
    maybe += "{% for b in a %}{{ joiner }}{% set joiner = 2 %}{% endfor %}"
    assert code_of(scan(gb, maybe)) == "code_exec.template_global"


def test_a_finding_says_where_and_what(gb):
    rejection = scan(gb, "a\r\né {{ x.__class__ }}")["rejection"]
    assert (rejection["where"], rejection["target"]) == ({"line": 2, "column": 8}, "__class__")


def test_references_are_reported_and_hide_nothing(gb):
    source = """{% extends "base.html" %}{% include ["a", "b"] ignore missing without context %}
        {% import "lib" as lib %}{% from folder ~ "/c" import d as e, f with context %}
        {{ lib.__doc__ ~ e ~ f }}"""
    assert scan(gb, source)["rejection"]["target"] == "base.html"
    report = scan(gb, source, *waiver(gb))
    assert report["result"]["references"] == ["base.html", "a", "b", "lib", 'folder ~ "/c"']
    assert report["result"]["variables"] == ["folder"]
    assert finding_codes(report) == ["external_ref.template"] * 5 + ["code_exec.template_attribute"]


@pytest.mark.parametrize(
    ("source", "line", "column", "detail"),
    [
        ("a\n{{ b", 2, 5, "expected '}}', but the template ends"),
        ("{{ a b }}", 1, 6, "expected '}}', not 'b'"),
        ("{{ }}", 1, 4, "expected an expression"),
        ("{{ (a }}", 1, 7, "expected ')'"),
        ("{{ a) }}", 1, 5, "closes nothing"),
        ("é{{ a ? b }}", 1, 7, "no meaning"),
        ("{{ 'a }}", 1, 4, "no closing quote"),
        (r"{{ '\x4' }}", 1, 4, "lacks digits"),
        ("{{ 007 }}", 1, 4, "zero"),
        ("{{ a€ }}", 1, 4, "character"),
        ("{# a", 1, 1, "no end"),
        ("{% raw %}a", 1, 1, "endraw"),
        ("{% if a %}\n", 1, 11, "expected 'endif'"),
        ("{% if a %}{% endfor %}", 1, 14, "unknown tag 'endfor' in a block that ends with 'endif'"),
        ("{% set 1 = 2 %}", 1, 8, "assigned"),
        ("{% for loop in a %}{% endfor %}", 1, 8, "'loop'"),
        ("{% for a in b %}{% macro m() %}{% break %}{% endmacro %}{% endfor %}", 1, 35, "inside a loop"),
        ("{% macro m(a, a) %}{% endmacro %}", 1, 15, "two parameters"),
        ("{% macro m(a=1, b) %}{% endmacro %}", 1, 17, "needs a default"),
        ("{{ f(a=1, 2) }}", 1, 11, "must come earlier"),
        ("{% call a %}{% endcall %}", 1, 4, "needs a call"),
        ("{% block a %}{% endblock %}{% block a %}{% endblock %}", 1, 31, "earlier block"),
    ],
)
def test_a_syntax_error_says_where_and_why(gb, source, line, column, detail):
    with pytest.raises((jinja2.TemplateSyntaxError, SyntaxError)):
        environment("chat").from_string(source)
    rejection = scan(gb, source)["rejection"]
    assert (rejection["code"], rejection["where"]) == ("malformed.template", {"line": line, "column": column})
    assert detail in rejection["detail"]


def test_a_fault_hides_nothing(gb):
    faults = [
        "{% endif %}",
        "{{ a ? b }}",
        "{{ it's }}",
        "{# ",
        "{% raw %}",
        "{{ ( }}",
        "{{ open ",
        "{% load a %}",
    ]
    sources = [fault + "{{ x.__class__ }}" for fault in faults]
    sources += [
        "{% do x.__class__ %}",
        "{{ (1٣, x.__class__) }}",
        "{{ [1٣].__class__ }}",
        b"\xe9{{ x.__class__ }}",
    ]
    assert scan_all(gb, sources) == dict.fromkeys(sources, "code_exec.template_attribute")


def test_deep_templates_meet_the_limit(gb):
    deep = [
        "(" * 9999,
        "-" * 9999 + "1",
        "not " * 9999 + "1",
        "1" + "+1" * 9999,
        "a" + ".b" * 9999,
        "a" + "|e" * 9999,
    ]
    sources = ["{{ " + expression + " }}" for expression in deep] + ["{% if a %}" * 9999]
    assert set(scan_all(gb, sources).values()) == {"limit.depth"}
    wide = "{% if a %}" + "{% elif a %}" * 9999 + "{% endif %}{{ a" + " ~ a" * 9999 + " }}"
    assert code_of(scan(gb, wide)) is None


def test_a_template_must_be_utf8(gb):
    assert code_of(scan(gb, "{{ a }}".encode("utf-16"))) == "unsupported.encoding"
    rejection = scan(gb, b"a\ncaf\xe9")["rejection"]
    assert (rejection["code"], rejection["where"]["line"]) == ("malformed.encoding", 2)


@pytest.mark.parametrize("start", ['<?xml version="1.0"?><a/>', '{"refs": {}}', "a,b\n1,2\n", "\0\0"])
def test_the_suffix_decides_whatever_the_text_looks_like(gb, start):
    report = gb.scan(gb.file("a.xml.J2", start + "{{ x.__class__ }}"))
    assert (report["format"], code_of(report)) == ("jinja", "code_exec.template_attribute")


@pytest.mark.parametrize(
    ("held", "place"),
    [
        ("@", "/chat_template"),
        ([{"name": "default", "template": "a"}, {"name": "b", "template": "@"}], "/chat_template/1/template"),
        ({"a/b~": "@"}, "/chat_template/a~1b~0"),
        ([[{"odd": "@"}]], "/chat_template/0/0/odd"),
    ],
)
def test_chat_templates_are_found_in_json(gb, held, place):
    text = json.dumps({"chat_template": held}).replace("@", r"\n {\u007b x.__class__ }}")
    rejection = gb.rejection(gb.file("tokenizer_config.json", text))
    assert rejection["code"] == "code_exec.template_attribute"
    assert rejection["where"] == {"object": place, "line": 2, "column": 7}


def test_a_chat_template_must_parse(gb):
    assert gb.rejection(gb.file("a.json", '{"chat_template": "{% if %}"}'))["code"] == "malformed.template"
    assert (
        gb.result(gb.file("a.json", '{"chat_template": null, "note": "{{ x.__class__ }}"}'))["kind"]
        == "document"
    )


def test_a_cards_values_are_checked_and_its_body_is_not(gb):
    card = "---\ntags: [a, '{}']\n---\n{{{{ x.__class__ }}}}\n"
    rejection = gb.rejection(gb.file("README.md", card.format("{{ cycler.next }}")))
    assert (rejection["code"], rejection["where"]["object"]) == ("code_exec.template_global", "/tags/1")
    for text in ("{{ name }}", "title={{On self attention}}", "{% from here on %}", "{{{"):
        assert gb.result(gb.file("README.md", card.format(text)))["metadata"] == {"tags": ["a", text]}


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return out.getvalue()


def test_text_that_merely_holds_braces_rejects_nothing(gb):
    members = {
        "chart/templates/a.yaml": '{{- if .Values.on }}\nname: {{ include "chart.name" . }}\n{{- end }}\n',
        "chart/templates/_helpers.tpl": '{{- define "chart.name" -}}{{ .Chart.Name }}{{- end }}',
        "chart/values.yaml": 'host: "{{ .Release.Name }}-{{ include \\"chart.name\\" $ }}"\n',
        "cells.csv": "id,text\n1,{{ x.__class__ }}\n",
        "rows.jsonl": '{"text": "{% include \'a\' %}"}\n',
    }
    assert code_of(gb.scan(gb.file("a.tar", tar_of(members)))) is None
    rejection = gb.rejection(gb.file("a.tar", tar_of({"a/b.j2": "{% bogus %}{{ self.a }}"})))
    assert (rejection["code"], rejection["where"]["member"]) == ("code_exec.template_global", ["a/b.j2"])


@pytest.mark.parametrize(
    ("text", "rejects"),
    [
        ("{{ .Labels.__name__ }}", False),
        ("{{ $value }} of {{ self.name }}", False),
        ("{# {{ .a }} #}{{ x.__class__ }}", True),
        ('{% do "{{ .a }}" %}{{ x.__class__ }}', True),
        ("{{ 1\u0661 }}{# {{ .a }} #}{{ x.__class__ }}", True),
        ("{{ 0x\u0661 }}{# {{ .a }} #}{{ x.__class__ }}", True),
        ("{{ .Labels.__name__ }}\u00e9", False),
        ('{{ include "a" . }}{{-  .Labels.__name__ }}', False),
        ("{{ 1 if true else a[1:2, 3] }}{# {{ .a }} #}{{ x.__class__ }}", True),
        ('{% set a = "{{ .a" if true else a[:, :] %}{{ x.__class__ }}', True),
    ],
)
def test_a_go_template_in_yaml_is_text_and_no_disguise(gb, text, rejects):
    report = gb.scan(gb.file("rules.yaml", f"summary: '{text}'\n"))
    assert (report["verdict"] == "rejected") == rejects


@pytest.mark.parametrize(
    "operand",
    ["a[1:2, 3]", "a[3, 1:2]", "a[:, ::, :]", "a[1, :]", "1\u0661", "0x\u0661", "a.1_\u0661", "\u1885"],
    ids=["slice", "later", "empty", "last", "digit", "hex", "index", "name"],
)
def test_a_dead_branch_does_not_hide_the_expression_around_it(gb, operand):
    def code_for(text):
        return code_of(gb.scan(gb.file("a.yaml", f"summary: '{text}'\n")))

    choice = f'"__class__" if true else {operand}'
    assert code_for("{{ x[" + choice + "] }}") == "code_exec.template_attribute"
    assert code_for("{{ x|attr(" + choice + ") }}") == "code_exec.template_lookup"
    assert code_for("{% include " + choice + " %}") == "external_ref.template"
    assert code_for("{{ " + operand + " }}") is None
