"""Generated templates must render exactly as Jinja2 renders them, and fail where it fails."""

import os
import random
import re

import jinja2.filters
import jinja2.tests
import pytest
from support import jinja_cases as cases
from support import templates
from support.command import ROOT
from support.jinja_reference import environment, rendered

# Another seed tries other templates.
SEED = int(os.environ.get("GLOVEBOX_TEST_SEED", "1"))
SEPARATOR = "\n=====\n"
LIBRARY = ROOT / "parsers/template/library"


def offered(table_pattern):
    """The names in the renderer's own tables that have a function."""
    source = "".join(path.read_text() for path in LIBRARY.glob("*.c"))
    tables = re.findall(rf"const tpl_builtin {table_pattern}\[\] = (.*?)\{{0\}}", source, re.S)
    return {name for table in tables for name in re.findall(r'\{"([^"]+)", \w', table)}


def test_every_filter_test_and_method_has_a_generator():
    assert offered(r"tpl_\w+_filters") == set(cases.FILTERS) == set(jinja2.filters.FILTERS) - {"random"}
    assert offered("tpl_tests") == set(cases.TESTS) == set(jinja2.tests.TESTS)
    for name, uses in cases.FILTERS.items():
        assert all(re.search(rf"\|{name}\b", use) for _, use in uses)
    called = set(re.findall(r"\.(\w+)\(", " ".join(use for _, use in cases.PRODUCTIONS)))
    assert offered(r"tpl_\w+_methods") - called == set()


def compare(gb, dialect, sources, most_failures):
    """Those that Jinja2 renders go in one run, and are returned. Some of the rest get a run each."""
    reference = environment(dialect, optimized=False)
    expected = {source: rendered(reference, source, cases.CONTEXT) for source in sources}
    sound = {source: text for source, text in expected.items() if text is not None}
    options = templates.waiver(gb)
    output = templates.render(gb, SEPARATOR.join(sound), cases.CONTEXT, dialect, options)
    assert dict(zip(sound, output.split(SEPARATOR), strict=True)) == sound
    failing = [source for source in expected if source not in sound]
    for source in failing[:: max(1, len(failing) // most_failures)]:
        assert templates.refusal(gb, source, cases.CONTEXT, dialect, options)["code"] == "malformed.render", (
            source
        )
    return sound


@pytest.mark.parametrize("dialect", ["jinja", "chat"])
def test_expressions(gb, dialect):
    rng = random.Random(f"{SEED} {dialect}")
    uses = {
        pattern: ["{{ [" + cases.expand(rng, pattern, depth) + "] }}" for depth in (0, 0, 0, 0, 0, 1, 1, 2)]
        for _, pattern in cases.PRODUCTIONS
    }
    sound = compare(gb, dialect, [source for sources in uses.values() for source in sources], 80)
    compared = {pattern for pattern, sources in uses.items() if any(source in sound for source in sources)}
    assert [name for name, own in cases.FILTERS.items() if compared.isdisjoint(use for _, use in own)] == []
    assert [name for name, own in cases.TESTS.items() if compared.isdisjoint(own)] == []


def test_number_formats(gb):
    rng = random.Random(SEED)
    assert (
        len(compare(gb, "jinja", ["{{ " + cases.number_format(rng) + " }}" for _ in range(1500)], 60)) > 500
    )


@pytest.mark.parametrize("dialect", ["jinja", "chat"])
def test_statements(gb, dialect):
    rng = random.Random(f"{SEED} {dialect}")
    reference = environment(dialect)
    for _ in range(150):
        source = cases.Statements(rng, dialect).template()
        expected = rendered(reference, source, cases.CONTEXT)
        if expected is None:
            code = templates.refusal(gb, source, cases.CONTEXT, dialect)["code"]
            assert code in ("malformed.render", "limit.depth"), source
        else:
            assert templates.render(gb, source, cases.CONTEXT, dialect) == expected, source
