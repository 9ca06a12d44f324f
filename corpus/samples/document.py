"""JSON, YAML, XML, cards and pickles. The pickles only ever name `len`."""

import json
import zlib

from sample import Sample

SETTINGS = {
    "name": "tide-gauges",
    "revision": 18446744073709551616,
    "limits": {"low": -1.5e-7, "high": 3.0, "strict": True, "note": None},
    "stations": ["Hōkūleʻa", "tab\there", "\U0001f30a"],
}
YAML = """\
%YAML 1.2
---
defaults: &defaults {retries: 0x10, mode: 0o644, ratio: .5, country: no}
job:
  <<: [*defaults, {extra: ~}]
  retries: !!int "3"
  script: |
    one
    two
  limit: -.inf
...
--- >
  a second
  document
"""
FEED = """\
<?xml version="1.0" encoding="{}"?>
<?xml-stylesheet href="feed.css"?>
<!DOCTYPE rss SYSTEM "rss.dtd" [<!ENTITY % common "<!ENTITY site 'Tides'>"> %common;]>
<rss xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="rss.xsd">
  <title kind="&site;">&site; {}</title><![CDATA[<raw>]]>
</rss>
"""
CARD = """\
---
pretty_name: Tides of {{ year }}
language: [no, en]
configs:
- config_name: 2031
  data_files:
  - split: train
    path: PATH
---
# Tides
"""
SPEC = {"version": 1, "refs": {".zgroup": '{"zarr_format": 2}', "x/0": ["file://canary.bin", 0, 8]}}
GENERATED = {
    "version": 1,
    "templates": {"u": "canary"},
    "gen": [{"key": "x/{{i}}", "url": "{{u}}.bin", "dimensions": {"i": {"stop": 2}}}],
    "refs": {},
}
CALL = b"cbuiltins\nlen\n(]tR."
FRAMED_CALL = b"\x80\x04\x95\x1c\0\0\0\0\0\0\0\x8c\x08builtins\x94\x8c\x03len\x94\x93\x94]\x94\x85\x94R\x94."


def feed(encoding: str, title: str) -> bytes:
    return FEED.format(encoding, title).encode(encoding)


def json_samples() -> list[Sample]:
    text = json.dumps(SETTINGS, indent=2) + "\n"
    odd = b'{"loss": NaN, "best": -Infinity, "half": "\\ud800", "loss": 1e999}\n'
    notes = ("note.non_finite", "note.lone_surrogate", "note.duplicate_key")
    return [
        Sample("settings.json", text.encode(), "json"),
        Sample("settings-utf16.json", text.encode("utf-16"), "json", findings=("note.document_encoding",)),
        Sample("trainer-state.json", odd, "json", findings=notes),
        Sample("trailing-comma.json", b'{\n  "a": [1, 2,]\n}\n', "json", "malformed.json"),
        Sample("deep-arrays.json", b"[" * 300 + b"]" * 300, "json", "limit.depth"),
        Sample("references.json", json.dumps(SPEC).encode(), "json", "external_ref.reference_spec"),
        Sample(
            "references-templated.json", json.dumps(GENERATED).encode(), "json", "code_exec.reference_spec"
        ),
    ]


def yaml_samples() -> list[Sample]:
    doubling = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 40))
    directives = "".join(f"%TAG !t{i}! t\n" for i in range(2500)) + "--- a\n"
    odd = b"bucket: !Ref Store\n[a, {b: 1}]: pair\nbucket: !!binary aGk=\n"
    notes = ("note.yaml_tag", "note.yaml_key", "note.duplicate_key")
    return [
        Sample("pipeline.yaml", YAML.encode(), "yaml"),
        Sample("stack.yaml", odd, "yaml", findings=notes),
        Sample("bad-indent.yaml", b"a:\n  b: 1\n c: 2\n", "yaml", "malformed.yaml"),
        Sample(
            "python-tag.yaml",
            b"size: !!python/object/apply:builtins.len [[]]\n",
            "yaml",
            "code_exec.yaml_tag",
        ),
        Sample("include.yaml", b"token: !include canary.txt\n", "yaml", "external_ref.yaml_include"),
        Sample("aliases.yaml", doubling.encode(), "yaml", "limit.aliases"),
        Sample("directives.yaml", directives.encode(), "yaml", "limit.markup"),
    ]


def xml_samples() -> list[Sample]:
    entity = b'<!DOCTYPE a [\n<!ENTITY token SYSTEM "canary.txt">\n]>\n<a>&token;</a>\n'
    include = b'<a xmlns:i="http://www.w3.org/2001/XInclude"><i:include href="canary.txt"/></a>\n'
    levels = "".join(f'<!ENTITY e{i} "{f"&e{i - 1};" * 10}">' for i in range(1, 10))
    laughs = f'<!DOCTYPE a [<!ENTITY e0 "{"ha" * 200}">{levels}]><a>&e9;</a>\n'
    notes = ("note.xml_reference",)
    return [
        Sample("feed.xml", feed("UTF-8", "à midi"), "xml", findings=notes),
        Sample("feed-1252.xml", feed("windows-1252", "5 €"), "xml", findings=notes),
        Sample("feed-sjis.xml", feed("Shift_JIS", "潮汐表"), "xml", findings=notes),
        Sample("feed-utf32.xml", feed("UTF-32", "\U0001f30a"), "xml", findings=notes),
        Sample("feed-utf7.xml", feed("UTF-7", "noon"), "xml", "unsupported.encoding"),
        Sample("unclosed.xml", b"<a>\n<b></a>\n", "xml", "malformed.xml"),
        Sample("entity.xml", entity, "xml", "external_ref.xml_entity"),
        Sample("xinclude.xml", include, "xml", "external_ref.xinclude"),
        Sample("entity-growth.xml", laughs.encode(), "xml", "limit.aliases"),
    ]


def card_samples() -> list[Sample]:
    return [
        Sample("card.md", CARD.replace("PATH", "data/*.csv").encode(), "card"),
        Sample(
            "card-outside.md",
            CARD.replace("PATH", "../canary.csv").encode(),
            "card",
            "external_ref.data_files",
        ),
        Sample("card-twice.md", b"---\nlicense: mit\nlicense: other\n---\n", "card", "ambiguous.card_key"),
        Sample("card-list.md", b"---\n- a\n---\n", "card", "malformed.card"),
    ]


def samples() -> list[Sample]:
    pickles = {"call-text.pkl": CALL, "call.pkl": FRAMED_CALL, "call.joblib": zlib.compress(FRAMED_CALL, 0)}
    return [
        *json_samples(),
        *yaml_samples(),
        *xml_samples(),
        *card_samples(),
        *(Sample(name, content, "pickle", "code_exec.pickle") for name, content in pickles.items()),
    ]
