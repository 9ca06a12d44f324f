"""Rendering: the dialects, the context, tokenizers' files and the budgets."""

import json
import unicodedata

import pytest
from support.command import ROOT, finding_codes, strict_json
from support.jinja_reference import NOW, environment
from support.templates import refusal, render, waiver

ORDINARY = ROOT / "corpus/ordinary"
TOOL_CHAT = {
    "messages": [
        {"role": "system", "content": " Be brief. "},
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "Tide at Tromsø?"}]},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"function": {"name": "tide", "arguments": {"h": 2.0}}}],
        },
        {"role": "tool", "content": "<high>"},
        {"role": "assistant", "content": "<think>Easy.</think> High."},
    ],
    "tools": [
        {"name": "tide", "parameters": {"properties": {"h": {"enum": ["é", 1], "description": "Hour"}}}}
    ],
    "documents": [{"title": "tide tables", "text": "a\nb"}],
    "bos_token": "<s>",
    "eos_token": "</s>",
}


@pytest.mark.parametrize(
    ("name", "dialect"), [("chat_template.jinja", "chat"), ("tags.jinja", "chat"), ("filters.jinja", "jinja")]
)
def test_the_samples_render_as_in_jinja2(gb, name, dialect):
    # Debian's Jinja2 is older than namespaces among several targets.
    source = (ORDINARY / name).read_text().replace("set c.n, b", "set a, b")
    assert render(gb, source, TOOL_CHAT, dialect) == environment(dialect).from_string(source).render(
        TOOL_CHAT
    )


AS_JINJA2 = [
    "",
    "\ufeffa\r\nb\rc\n\n",
    r"{{ '\x41\u00e9\U0001F600\101\7\q\é\'' " + '"b\\\nc" }}',
    "{{ 0b1_1 }} {{ 0O17 }} {{ 0xFf }} {{ 00 }} {{ 1_0.0_1E+1 }} {{ 123456789012345678901234567890 }}",
    "{{ {'a': {'b': 1}}['a']}}{{ {1: 2}[1]-}} {{+ 1 }}{#-#}{#",
    "{{ -2 ** 2 }} {{ 2 ** 3 ** 2 }} {{ 2 * 3 ~ 4 }} {{ -1|abs }} {{ not 1 in [1] }}",
    "{{ '{:#}'.format(1e-05) }} {{ 1, }} {{ {(1, 2): 3}[1, 2] }}",
    "{% for i in [1] %}{{ late }}{% endfor %}{% set late = 1 %}",
    "{% macro m() %}{{ late }}{% endmacro %}{% set late = 1 %}{{ m() }}{% set late = 2 %}{{ m() }}",
    "{% if false %}{% set late = 1 %}{% endif %}{{ late }}",
    "{% if false: %}{{ 1|no_such_filter }}{% endif %}{{ 1|neither if false }}",
    "{% set g = [1, 2, 3]|select %}{{ g|first }}{{ g|list }}{{ g|list }}{{ 'true' if g }}",
    "{% for x in [1, 2, 3] %}{% for y, _ in loop %}{{ x }}{{ y }}{% endfor %}{% endfor %}",
    "{% set n = namespace(_a=1) %}{% set n.me = [n] %}{{ n }}{{ n._a }}",
    "{% macro m(a, b=a) %}{{ b }}{% endmacro %}{{ m }}{{ m.name }}{{ m.caller }}{{ m(1) }}{{ m(b=2) }}",
    "{% set été = 1 %}{{ été }}{{ [{'a': 1}]|map(ａttribute='a')|list }}",
    "{% autoescape late %}{{ '<' ~ late }}{{ [late, '<'|safe]|join('&') }}{% endautoescape %}",
    "{% autoescape true %}{{ late|replace('c', '<'|safe) }}{% endautoescape %}",
    "{{ (2 ** 64) / 3 }} {{ -(10 ** 25) // 7 }} {{ 1e22|int }}",
    "{{ 2 ** 64 == 2.0 ** 64 }} {{ (25 * 10 ** 20)|round(-21) }}",
    "{{ nan }} {{ [nan, -inf]|tojson }} {{ nan == nan }} {{ nan|int }}",
    "{{ '%5.1f' % inf }} {{ 10 ** 400 < inf }}",
]


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
@pytest.mark.parametrize("source", AS_JINJA2)
def test_corners_of_the_language(gb, source):
    context = {"late": "from the <context>", "nan": float("nan"), "inf": float("inf")}
    assert render(gb, source, context) == environment("jinja").from_string(source).render(context)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("{{ ([0.1] * 10)|sum }}", "1.0"),
        ("{% set n = namespace() %}{% set n.a, n.b = 1, 2 %}{{ n.b }}", "2"),
        ("{{ 'inf'|int(7) }}", "7"),
        ("{{ range(10 ** 12)|length }} {{ 10 ** 11 in range(10 ** 12) }}", "1000000000000 True"),
        ("{{ {}.items }} {{ []|select }}", "<function object> <generator object>"),
    ],
)
def test_what_depends_on_the_version_or_on_an_address(gb, source, output):
    assert render(gb, source) == output


def test_characters_are_classed_and_mapped_as_in_python(gb):
    # Unicode 15 made these lower case.
    changed = "\u10fc\ua7f2\ua7f3\ua7f4\uab69"
    known = [c for c in map(chr, range(0x1F200)) if unicodedata.category(c) not in ("Cn", "Cs", "Co")]
    chars = [c for c in known if unicodedata.category(c) != "Lo" or c.isnumeric() or c.islower()]
    chars = [c for c in chars if c not in changed and unicodedata.ucd_3_2_0.category(c) != "Cn"]
    methods = ["upper", "lower", "title", "casefold", "swapcase", "islower", "isupper", "istitle"]
    methods += ["isalpha", "isdigit", "isnumeric", "isspace"]
    source = (
        "{% for c in chars %}{{ ["
        + ", ".join(f"c.{name}()" for name in methods)
        + ", c|int] }}\n{% endfor %}"
    )
    expected = [
        str([*(getattr(c, name)() for name in methods), int(c) if c.isdecimal() else 0]) for c in chars
    ]
    assert render(gb, source, {"chars": chars}).split("\n")[:-1] == expected


def test_the_chat_dialect(gb):
    value = {"z": ["é<"], "a": {}}
    source = "  {% if true %}\n{{ v|tojson }} {{ v|tojson(true, 1, (';', '='), true) }}\n  {% endif %}\n"
    expected = '{"z": ["é<"], "a": {}} {\n "a"={};\n "z"=[\n  "\\u00e9<"\n ]\n}\n'
    assert render(gb, source, {"v": value}, "chat") == expected
    source = "{{ strftime_now('%A %-d %b %Y é %H:%M:%S.%f%z%Z %j %% %') }}"
    assert render(gb, source, dialect="chat") == "Sunday 8 Mar 2026 é 07:05:09.000000 067 % %"
    assert "'strftime_now' is undefined" in refusal(gb, source)["detail"]
    assert "chat dialect" in refusal(gb, "{% for x in [1] %}{% break %}{% endfor %}")["detail"]


@pytest.mark.parametrize("now", ["yesterday", "2026-02-30T00:00:00", "2026-01-01T00:00:00Z"])
def test_a_wrong_time_is_refused(gb, now):
    done = gb.run("render", gb.file("a.jinja", "a"), "--context", gb.file("c.json", "{}"), "--now", now)
    assert done.returncode != 0
    assert now.encode() in done.stderr


@pytest.mark.parametrize(
    ("source", "line", "column", "detail"),
    [
        ("é\n  é {{ user.name }}", 2, 13, "'user' is undefined"),
        ("{{ 'a' + 1 }}", 1, 8, "'+' cannot take str and int"),
        ("\r\n{{ raise_exception('Roles must alternate') }}", 2, 19, "Roles must alternate"),
        ("{% set l = [] %}{{ l.append(1) }}", 1, 28, "cannot change a list or dict"),
        ("{{ [1]|map('string')|tojson }}", 1, 22, "not generator"),
        ("{% macro m(a) %}{% endmacro %}{{ m(1, a=2) }}", 1, 35, "keyword 'a'"),
        ("{% set a, b = [1] %}", 1, 9, "2 values"),
        ("{% set row = {} %}{% set row.a = 1 %}", 1, 26, "a namespace"),
        ("{% block b required %}{% endblock %}", 1, 4, "'b' is required"),
    ],
)
def test_a_failure_says_where_and_why(gb, source, line, column, detail):
    rejection = refusal(gb, source, dialect="chat")
    assert (rejection["code"], rejection["where"]) == ("malformed.render", {"line": line, "column": column})
    assert detail in rejection["detail"]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("{{ [1]|random }}", "random"),
        ("{% for x in [] %}{{ x|to_yaml }}{% endfor %}", "to_yaml"),
        ("{{ [1]|select('prime')|list }}", "prime"),
        ("{{ 'a'.encode() }}", "encode"),
        ("{{ lipsum() }}", "lipsum"),
        ("{{ self }}", "self"),
        ("{% do 1 %}", "do"),
        (r"{{ '\N{BULLET}' }}", r"\N"),
        (r"{{ '\ud800' }}", "surrogate"),
        ("{{ (-8) ** 0.5 }}", "complex"),
        ("{{ '&bigstar;'|striptags }}", "&bigstar;"),
        ("{{ {}.keys() - [1] }}", "set"),
    ],
)
def test_what_is_left_out_is_named(gb, source, name):
    rejection = refusal(gb, source, options=waiver(gb))
    assert rejection["code"] == "unsupported.template_feature"
    assert name in rejection["detail"]


def test_no_value_has_anything_of_the_host_behind_it(gb):
    values = "['', 1, [], {}, none, range, namespace(), cycler(1), joiner(), []|select, m]"
    source = "{% macro m() %}{% endmacro %}{% for v in " + values + " %}{% for key in keys %}"
    source += "{{ v[key] }}{{ v|attr(key) }}{{ ('{0.' ~ key ~ '}').format(v) }}{% endfor %}{% endfor %}."
    keys = ["__class__", "__globals__", "__init__", "gi_frame", "mro", "_func", "environment"]
    assert render(gb, source, {"keys": keys}, options=waiver(gb)) == "."


def test_cyclers_and_joiners_work_once_they_are_allowed(gb):
    source = (
        "{% set c, j = cycler(1, 2), joiner('+') %}{% for _ in 'abc' %}{{ j() }}{{ c.next() }}{% endfor %}"
    )
    assert (
        render(gb, source + "{{ c.current }}{{ c.reset() }}{{ c.current }}", options=waiver(gb))
        == "1+2+12None1"
    )


def test_no_waiver_loads_another_template(gb):
    canary = gb.file("canary.txt", "secret")
    rejection = refusal(gb, f"{{% include '{canary}' %}}", options=waiver(gb))
    assert rejection["code"] == "external_ref.template"


def test_the_context_keeps_its_order_and_its_numbers(gb):
    context = gb.file(
        "c.json", '{"v": {"z": 3.0, "a": 3, "u": 18446744073709551615, "b": -1' + "0" * 30 + "}}"
    )
    output = gb.data("render", gb.file("a.jinja", "{{ v }}"), "--context", context)
    assert output.decode() == str(json.loads(context.read_text())["v"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_context_as_windows_saves_it(gb, encoding):
    context = gb.file("c.json", '{"v": "é"}'.encode(encoding))
    assert gb.data("render", gb.file("a.jinja", "{{ v }}"), "--context", context) == "é".encode()


@pytest.mark.parametrize("text", ['{"a": 1,\n ]', "[1]", "", b'{"a": "\xe9"}'])
def test_a_fault_in_the_context_is_the_contexts(gb, text):
    rejection = gb.refusal("render", gb.file("a.jinja", "a"), "--context", gb.file("c.json", text))
    assert (rejection["code"], rejection["where"]["member"]) == ("malformed.context", ["(context)"])


def render_file(gb, name, content, *options, context=None):
    values = gb.file("context.json", json.dumps(context or {}))
    done = gb.run("render", gb.file(name, content), "--context", values, "--now", NOW, *options)
    return done.stdout.decode() if done.returncode == 0 else strict_json(done.stderr.splitlines()[-1])


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.yaml", "README.md", "a.xml", "a.json", "a"])
@pytest.mark.parametrize("source", ['{"a": {{ 1 + 1 }}}', "<?xml version='1.0'?><a>{{ 1 + 1 }}</a>"])
def test_what_is_not_json_is_a_template_under_any_name(gb, name, source):
    assert render_file(gb, name, source) == source.replace("{{ 1 + 1 }}", "2")


def test_the_usual_name_of_a_chat_template_picks_its_dialect(gb):
    source = "{% if true %}\na{% endif %}"
    assert render_file(gb, "chat_template.jinja", source) == "a"
    assert render_file(gb, "chat_template.jinja", source, "--dialect", "jinja") == "\na"
    assert render_file(gb, "other.jinja", source) == "\na"


def test_a_tokenizer_gives_its_template_and_its_special_tokens(gb):
    config = {
        "bos_token": {"content": "<s>", "lstrip": False},
        "eos_token": "</s>",
        "pad_token": None,
        "additional_special_tokens": ["<a>", {"content": "<b>"}],
        "extra_special_tokens": {"image_token": "<i>"},
        "model_max_length": 8,
        "chat_template": "{% if true %}\n{{ [bos_token, eos_token, pad_token, additional_special_tokens, "
        "image_token, model_max_length] }}{% endif %}",
    }
    for name in ("tokenizer_config.json", "download"):
        output = render_file(gb, name, json.dumps(config), context={"eos_token": "mine"})
        assert output == "['<s>', 'mine', Undefined, ['<a>', '<b>'], '<i>', Undefined]"


@pytest.mark.parametrize("as_list", [True, False])
def test_choosing_among_named_templates(gb, as_list):
    named = {"rag": "R", "default": "D", "tool_use": "T"}
    held = [{"name": name, "template": text} for name, text in named.items()] if as_list else named
    config = ("chat_template.json", json.dumps({"chat_template": held}))
    assert render_file(gb, *config, context={"tools": None}) == "D"
    assert render_file(gb, *config, context={"tools": []}) == "T"
    assert render_file(gb, *config, "--template", "rag", context={"tools": []}) == "R"
    rejection = render_file(gb, *config, "--template", "other")["rejection"]
    assert (rejection["code"], rejection["target"]) == ("unsupported.selection", "other")
    assert "'rag', 'default', 'tool_use'" in rejection["detail"]


def test_a_document_is_checked_whole_before_it_is_rendered(gb):
    config = json.dumps({"chat_template": {"default": "{{ a.__x }}", "other": "{{ self }}"}})
    report = render_file(gb, "tokenizer_config.json", config)
    codes = {report["rejection"]["code"], *finding_codes(report)}
    assert codes >= {"code_exec.template_attribute", "code_exec.template_global"}
    assert render_file(gb, "tokenizer_config.json", "{}")["rejection"]["code"] == "unsupported.request"
    assert render_file(gb, "tokenizer_config.json", '{"a": ')["rejection"]["code"] == "malformed.truncated"


def doubled(start, step, times=200):
    body = f"{{% set n.v = {step} %}}"
    return f"{{% set n = namespace(v={start}) %}}{{% for _ in range({times}) %}}{body}{{% endfor %}}"


FOREVER = "{% for _ in range(10 ** 15) %}"
ENDLESS = [
    (FOREVER + "{% endfor %}", "steps"),
    ("{% for _ in range(10 ** 15) if false %}{% endfor %}", "steps"),
    ("{{ range(10 ** 15)|select('none')|first }}", "steps"),
    ("{{ range(10 ** 15).count('a') }}", "steps"),
    ("{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(99) }}", "steps"),
    ("{% set s = 'é' * 10 ** 5 %}" + FOREVER + "{% set t = s|upper %}{% endfor %}", "steps"),
    ("{% set s = 'é' * 10 ** 5 %}" + FOREVER + "{% set t = s[-1] %}{% endfor %}", "steps"),
    ("{{ ('a' * 10 ** 6).rfind('a' * 10 ** 5 ~ 'b') }}", "steps"),
    ("{{ ([[0] * 999] * 10 ** 4)|sum(start=[]) }}", "steps"),
    (doubled("1", "(n.v, n.v)") + "{{ n.v }}", "steps"),
    (doubled("1", "(n.v, n.v)") + "{{ n.v|tojson }}", "steps"),
    (doubled("1", "(n.v, n.v)") + "{{ {n.v: 1} }}", "steps"),
    ("{{ '%.999999999f' % 1 }}", "steps"),
    ("{{ [1]|batch(10 ** 15, 0)|list }}", "memory"),
    (doubled("'ab'", "n.v ~ n.v"), "memory"),
    (doubled("[1]", "n.v + n.v"), "memory"),
    ("{{ 'a' * 10 ** 15 }}", "memory"),
    ("{{ [1, 2] * 2 ** 62 }}", "memory"),
    ("{{ 'a'|center(10 ** 15) }}", "memory"),
    ("{{ range(10 ** 15)|list }}", "memory"),
    ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "depth"),
    ("{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", "depth"),
    (doubled("1", "[n.v]", 9999) + "{{ n.v }}", "depth"),
    (doubled("[1]", "n.v|select", 9999) + "{{ n.v|list }}", "depth"),
    (FOREVER + "text{% endfor %}", "output"),
]


@pytest.mark.parametrize(("source", "budget"), ENDLESS)
def test_endless_templates_meet_a_budget(gb, source, budget):
    limits = ["max_steps=1M", "max_memory_bytes=32M", "max_output_bytes=100K"]
    options = [part for limit in limits for part in ("--limit", limit)]
    assert refusal(gb, source, options=options)["code"] == f"limit.{budget}"


def test_the_stack_holds_at_the_greatest_depth(gb):
    source = "{% macro m() %}{{ " + "[" * 2000 + "m()" + "]" * 2000 + " }}{% endmacro %}{{ m() }}"
    assert refusal(gb, source, options=("--limit", "max_depth=4096"))["code"] == "limit.depth"


def test_garbage_is_collected(gb):
    """It makes about a gigabyte in all, inside a macro inside an expression."""
    grow = doubled("''", "n.v ~ 'x' * 50", 6000)
    source = "{% macro m() %}" + grow + "{{ n.v|length }}{% endmacro %}{{ ['a' * 2, m(), 'b' * 2] }}"
    assert render(gb, source, options=("--limit", "max_memory_bytes=16M")) == "['aa', '300000', 'bb']"


def test_output_is_sent_as_it_is_made(gb):
    source = "{% for i in range(30000) %}{{ '-' * 999 }}\n{% endfor %}"
    assert render(gb, source, options=("--limit", "max_memory_bytes=16M")) == ("-" * 999 + "\n") * 30000
