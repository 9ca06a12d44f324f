"""Jinja templates, alone and in a tokenizer's files. The hostile ones only name attributes and a canary."""

# ruff: noqa: E501

import json

from sample import Sample

CHAT_TEMPLATE = r"""{#- A chat template with tools, documents, images and reasoning. -#}
{%- macro type_of(schema) -%}
    {%- set plain = {'string': 'str', 'integer': 'int', 'number': 'float', 'boolean': 'bool'} -%}
    {%- if schema.enum is defined -%}
        Literal[{{ schema.enum | map('tojson') | join(', ') }}]
    {%- elif schema.type == 'array' -%}
        list[{{ type_of(schema['items']) if 'items' in schema else 'Any' }}]
    {%- elif schema.type is string -%}
        {{ plain.get(schema.type, 'dict') }}
    {%- else -%}
        Any
    {%- endif -%}
{%- endmacro -%}
{%- macro describe(tool) -%}
    {%- set function = tool.function | default(tool) -%}
    {%- set fields = function.parameters.properties | default({}) -%}
    def {{ function.name }}(
    {%- for name, field in fields.items() -%}
        {{ name }}: {{ type_of(field) }}
        {%- if name not in function.parameters.required | default([]) %} = {{ field.default | default(none) }}{% endif -%}
        {{ ', ' if not loop.last }}
    {%- endfor -%}
    ):
{{ function.description | default('') | trim | indent(4, true) }}
{% for name, field in fields | dictsort if field.description %}
    {{ name }}: {{ field.description }}
{% endfor %}
{%- endmacro -%}
{%- macro text_of(content) -%}
    {%- if content is string -%}
        {{ content | trim }}
    {%- elif content is iterable and content is not mapping -%}
        {%- for part in content -%}
            {%- if part.type == 'image' -%}
                {%- set state.images = state.images + 1 -%}
                <image {{ state.images }}>
            {%- elif part.type == 'text' -%}
                {{ part.text }}
            {%- else -%}
                {{ raise_exception('Unknown part: ' ~ part.type) }}
            {%- endif -%}
        {%- endfor -%}
    {%- endif -%}
{%- endmacro -%}
{%- set state = namespace(images=0, last_question=-1) -%}
{%- for message in messages[::-1] -%}
    {%- if message.role == 'user' -%}
        {%- set state.last_question = loop.revindex0 -%}
        {%- break -%}
    {%- endif -%}
{%- endfor -%}
{{- bos_token }}<turn system>
Today is {{ strftime_now('%d %B %Y') }}.
{% for message in messages | selectattr('role', 'equalto', 'system') %}
{{ text_of(message.content) }}
{% endfor %}
{% for tool in tools or [] %}
{{ describe(tool) }}
{% endfor %}
{% for document in documents or [] %}
[{{ loop.index }}] {{ document.title | title }}: {{ document.text | replace('\n', ' ') }}
{% endfor %}
</turn>
{% for message in messages %}
    {%- if message.role == 'system' -%}
        {%- continue -%}
    {%- elif message.role == 'user' -%}
        {%- if not loop.first and loop.previtem.role == 'user' -%}
            {{ raise_exception('Turns must alternate') }}
        {%- endif -%}
        {{ '<turn user>\n' + text_of(message.content) + '</turn>\n' }}
    {%- elif message.role == 'assistant' -%}
        {%- set text = text_of(message.content) -%}
        {%- set thought = message.reasoning | default('') -%}
        {%- if '</think>' in text -%}
            {%- set thought = text.split('</think>')[0].split('<think>')[-1].strip() -%}
            {%- set text = text.split('</think>')[-1].lstrip() -%}
        {%- endif -%}
        {{ '<turn assistant>\n' }}
        {%- generation -%}
            {%- if thought and loop.index0 > state.last_question -%}
                {{ '<think>%s</think>\n' % thought }}
            {%- endif -%}
            {{ text }}
            {%- for call in message.tool_calls or [] -%}
                {%- set given = call.function.arguments -%}
                {{ '\n<call {}>{}</call>'.format(call.function.name, given if given is string else given | tojson) }}
            {%- endfor -%}
            {{ '</turn>' ~ eos_token ~ '\n' }}
        {%- endgeneration -%}
    {%- elif message.role == 'tool' -%}
        {{ '<turn tool>\n' if loop.first or loop.previtem.role != 'tool' -}}
        <result>{{ text_of(message.content) }}</result>
        {{- '</turn>\n' if loop.last or loop.nextitem.role != 'tool' }}
    {%- else -%}
        {{ raise_exception('Unknown role: ' ~ message.role) }}
    {%- endif -%}
{% endfor %}
{% if add_generation_prompt %}
<turn assistant>
{% endif %}
"""
SHORT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}[{{ m.role }}] {{ m.content }}{{ eos_token }}{% endfor %}"
)
CONVERSATION = {
    "messages": [
        {"role": "user", "content": "When is high tide?"},
        {"role": "assistant", "content": "At noon."},
    ]
}
PROMPT = """\
Question: {{ question | trim }}
{% for choice in choices -%}
{{ "ABCD"[loop.index0] }}. {{ choice | capitalize }}
{% endfor -%}
Answer: {{ choices[label] }} ({{ row._id }})
"""
TAGS = """\
{% set c = namespace(n=0x10, f=1_0.5e-1) %}{% set c.n, b = 2 ** 70 // 3 % 1000, -c.f / 2 %}
{% macro box(title, w=2) %}{{ title }}{{ caller(w) }}{{ varargs }}{{ kwargs }}{% endmacro %}
{% call(w) box(*['\\u00e9\\101\\n', 1, 2], **{'k': none}) %}{{ w ~ b }}{% endcall %}
{% for k, v in {'a': {'b': {}}, 'c': {}}.items() if k != name recursive -%}
{{ loop.depth }}{{ loop.cycle('x', 'y') }}{{ loop.changed(k) }}{{ loop(v.items()) }}{{ loop.length }}
{%- else %}.{% endfor %}
{% with t = (1, 2.0, 'x')[::-1] %}{% print t, range(9)[1::2] %}{% endwith %}{#- a comment -#}
{% autoescape true %}{% set s | upper %}<{{ '<' }}{% endset %}{{ s ~ '&' }}{% endautoescape %}
{% block body scoped %}{% filter center(12) %}{% raw %}{{ x }}{% endraw %}{% endfilter %}{% endblock body %}
{{ 1 < 2 <= 2 and 'a' not in 'bc' or 3 is not divisibleby 2 }}{{ 7 is in [7] if true is boolean else 0 }}
"""
FILTERS = """\
{% set rows = [{'n': 'b', 'v': 2.5}, {'n': 'A', 'v': -1}, {'n': 'a', 'v': 10 ** 20}] %}
{% set text = 'A well-known <b>caf&eacute;</b> &#150; www.example.org (a@example.org) ΟΔΟΣ straße' %}
{{ rows|sort(attribute='n,v')|groupby('n')|pprint }} {{ rows|unique(attribute='n')|list|tojson(indent=1) }}
{{ rows|selectattr('v', 'gt', 0)|map(attribute='v')|sum|round(-1) }} {{ rows|max(attribute='v')|xmlattr }}
{{ rows|batch(2, 0)|first }} {{ rows|slice(2)|reverse|last }} {{ rows[0]|dictsort(by='key')|urlencode }}
{{ text|striptags|wordwrap(12)|indent }} {{ text|urlize(9, true) }} {{ text|title|truncate(20) }}
{{ text.swapcase().rsplit(' ', 2) }} {{ text.partition('-') }} {{ text.rfind('e', 1, -1) }} {{ text|wordcount }}
{{ '%-6.2f|%#x|%r'|format(2.5, 255, text) }} {{ '{:*^+12,.2f}{!a:>9}{:08_b}{:.3}'.format(1234.5, 'é', 5, 1e9) }}
{{ '0x1f'|int(base=16) }} {{ '1_0.5'|float|abs }} {{ 123456|filesizeformat }} {{ text|e|forceescape|length }}
"""


def tokenizer(chat_template: object) -> bytes:
    config = {
        "bos_token": "<s>",
        "eos_token": {"content": "</s>", "special": True},
        "chat_template": chat_template,
    }
    return json.dumps(config, indent=1).encode()


def template(name: str, text: str, code: str | None = None) -> Sample:
    return Sample(name, text.encode(), "jinja", code)


def samples() -> list[Sample]:
    named = [{"name": "default", "template": SHORT_TEMPLATE}, {"name": "tool_use", "template": CHAT_TEMPLATE}]
    return [
        template("chat_template.jinja", CHAT_TEMPLATE),
        template("prompt.j2", PROMPT),
        template("tags.jinja", TAGS),
        template("filters.jinja", FILTERS),
        Sample("tokenizer_config.json", tokenizer(named), "json"),
        Sample("conversation.json", json.dumps(CONVERSATION).encode() + b"\n", "json"),
        template("dunder.jinja", "Hello\n{{ name.__class__ }}\n", "code_exec.template_attribute"),
        template(
            "pieces.jinja", "{{ name['_' * 2 ~ 'class__'] }}{{ name|attr(key) }}", "code_exec.template_lookup"
        ),
        template("mapped.jinja", "{{ rows|map('map', attribute=key)|list }}", "code_exec.template_lookup"),
        template(
            "field.jinja", "{{ '{0.real}'.format(1) }}{{ text.format(1) }}", "code_exec.template_format"
        ),
        template("cycler.jinja", "{{ cycler(1, 2).next() }}{{ joiner()() }}", "code_exec.template_global"),
        template("include.jinja", '{% include ["canary.txt"] ignore missing %}', "external_ref.template"),
        template("import.jinja", "{% from name import a as b with context %}", "external_ref.template"),
        template("unclosed.jinja", "{% for x in rows %}\n{{ x }\n", "malformed.template"),
        template("trans.jinja", "{% trans %}Hello{% endtrans %}", "unsupported.template_feature"),
        template("deep.jinja", "{{ " + "(" * 300 + "1" + ")" * 300 + " }}", "limit.depth"),
        Sample("latin1.jinja", "caf\xe9 {{ name }}".encode("latin-1"), "jinja", "malformed.encoding"),
        Sample(
            "dunder_tokenizer_config.json",
            tokenizer("{{ messages.__class__ }}"),
            "json",
            "code_exec.template_attribute",
        ),
    ]
