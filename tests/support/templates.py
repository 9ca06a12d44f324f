"""Renders templates with the built command."""

import json

from support.jinja_reference import NOW

# For tests of what lies behind the static rule.
WAIVER = 'version: "1"\ncodes: {code_exec: note, external_ref: note}\n'


def waiver(gb):
    return "--policy", gb.file("policy.yaml", WAIVER)


def arguments(gb, source, context, dialect, options):
    template = gb.file("template.jinja", source)
    values = gb.file("context.json", json.dumps(context or {}))
    return "render", template, "--context", values, "--dialect", dialect, "--now", NOW, *options


def render(gb, source, context=None, dialect="jinja", options=()):
    return gb.data(*arguments(gb, source, context, dialect, options)).decode()


def refusal(gb, source, context=None, dialect="jinja", options=()):
    return gb.refusal(*arguments(gb, source, context, dialect, options))
