"""Jinja2 itself, set up as each of glovebox's dialects."""

import json
import warnings
from datetime import datetime

import jinja2
import jinja2.ext
import jinja2.sandbox

NOW = "2026-03-08T07:05:09"


class Generation(jinja2.ext.Extension):
    tags = {"generation"}

    def parse(self, parser):
        line = next(parser.stream).lineno
        body = parser.parse_statements(["name:endgeneration"], drop_needle=True)
        return jinja2.nodes.CallBlock(self.call_method("body_of"), [], [], body).set_lineno(line)

    def body_of(self, caller):
        return caller()


def chat_json(value, ensure_ascii=False, indent=None, separators=None, sort_keys=False):
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def raise_exception(message):
    raise jinja2.TemplateError(message)


def environment(dialect, **options):
    if dialect == "jinja":
        return jinja2.sandbox.ImmutableSandboxedEnvironment(**options)
    chat = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, jinja2.ext.loopcontrols], **options
    )
    chat.filters["tojson"] = chat_json
    chat.globals["raise_exception"] = raise_exception
    chat.globals["strftime_now"] = lambda format: datetime.fromisoformat(NOW).strftime(format)
    return chat


def rendered(reference, source, context):
    """The text, or None if Jinja2 raises anything."""
    # Before it fails on a list, Jinja2's indent filter appends to it.
    context = json.loads(json.dumps(context)) if "indent" in source else context
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return reference.from_string(source).render(context)
    except Exception:
        return None
