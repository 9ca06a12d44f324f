"""Seeded generators of Jinja expressions and statements, and the context that they use.

A pattern's <name> stands for a random expression of that sort. Now and then it gets one of another sort, so
that the failures are compared too.
"""

import re

TEXTS = [
    "", " ", "a", "abc", "Hello, World", "  two  words\t", "it's <b>\"big\"</b> & more", "a,b,,c", "x.y",
    "one\ntwo\n\nthree\r\nfour\n", "Straße İstanbul ΟΔΟΣ ǆ ﬁn", "日本語 text 😀", "\u00a0\u2003pad\x1f",
    "tab\there", "42", " -17 ", "3.50", "1e3", "0x1f", "1_000", "٤٢", "²", "-007", "o'neil mc-donald (jr)",
    "\\ \x00 \x7f \u200b",
]  # fmt: skip
PROSE = [
    "The well-known fox--a quick one--jumped over forty-two extraordinarily-long-winded dogs, twice.",
    "supercalifragilisticexpialidocious and a-b-c-d x-ray  re-enter ---- e-mail 12-34\n\nsecond  paragraph ",
    "See www.example.org, (http://example.com/a_(b)?c=1&d) <https://192.0.2.1:80/x>. example.net tel:1234",
    "Mail a.b@example.com or mailto:c@example.org; not a@b, http://x or https://[2001:db8::1]/y. HTTP://A.IO",
    "<p>Caf&eacute; <!-- a --> &amp; <i class='x'>bar</i>\n &#65;&#x42; &copy 2 &#150; AT&T &hellip; 1 < 2",
]
CONTEXT = {
    "texts": TEXTS,
    "prose": PROSE,
    "ints": [0, 1, 2, 3, 7, -1, -3, 10, 255, 1000, 1234567, -98765, True, False],
    "bigs": [2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1, 10**30 + 7, -(3**70)],
    "floats": [0.0, -0.0, 0.5, 1.5, 2.5, -2.75, 3.0, 0.1, 2.675, 1e-05, 1234.5678, 1e16, 1.5e300, 999999.5],
    "words": ["pear", "Apple", "fig", "apple", "Fig", "éclair"],
    "numbers": [3, 1.5, -2, 3.0, 0, 10, 0.25],
    "mixed": [1, "a", None, True, 2.5, [1, [2]], {"k": "v"}, ""],
    "people": [
        {"name": "Ada", "age": 36, "city": "oslo", "tags": ["x", "y"], "home": {"floor": 2}},
        {"name": "bo", "age": 7, "city": "Lima", "tags": [], "home": {"floor": 0}, "pet": None},
        {"name": "Cy", "age": 36, "city": "Oslo", "tags": ["z"], "home": {"floor": 1}, "pet": "cat"},
    ],
    "row": {"b": 2, "a": 1, "C": 3, "items": 0, "_id": 5},
    "wide": {f"key {n * 7 % 20}": n for n in range(20)},
    "tree": [{"v": 1, "kids": [{"v": 2, "kids": []}, {"v": 3, "kids": [{"v": 4}]}]}, {"v": 5}],
    "nothing": None,
    "a": "outer a",
}  # fmt: skip


def items_of(name):
    return [f"{name}[{position}]" for position in range(len(CONTEXT[name]))]


LEAVES = {
    "text": [*items_of("texts"), *items_of("words")],
    "prose": items_of("prose"),
    "part": ["'a'", "''", "' '", "','", "'e'", "'ab'", "'o'", "'\\n'", "'語'", "'wo'"],
    "small": ["0", "1", "2", "3", "5", "-1", "-2", "12"],
    "width": ["1", "4", "9", "10", "17", "30"],
    "int": [*items_of("ints"), *items_of("bigs")],
    "float": items_of("floats"),
    "flag": ["true", "false"],
    "list": ["words", "numbers", "mixed", "people", "ints", "texts", "people[1].tags"],
    "exact": ["numbers", "ints", "bigs", "people[1].tags"],
    "records": ["people"],
    "dict": ["row", "wide", "people[0]", "people[1]", "tree[1]"],
    "path": ["'name'", "'age'", "'city'", "'home.floor'", "'pet'", "'tags.0'", "'tags'"],
    "odd": ["nothing", "absent", "row.absent"],
    "safe": ["(texts[6]|safe)", "(texts[3]|e)", "(texts[9]|safe)"],
}

# Each filter that glovebox offers, with the sort that a use of it gives.
FILTERS = {
    "abs": [("number", "<number>|abs")],
    "attr": [("any", "<dict>|attr('a')"), ("text", "(<text>|attr('upper'))()")],
    "batch": [("list", "<items>|batch(<small>)|list"), ("list", "<items>|batch(3, <any>)|list")],
    "capitalize": [("text", "<text>|capitalize"), ("safe", "<safe>|capitalize")],
    "center": [("text", "<any>|center(<width>)"), ("text", "<text>|center")],
    "count": [("int", "<list>|count")],
    "d": [("any", "<odd>|d(<any>)")],
    "default": [("any", "<any>|default"), ("any", "<any>|default(<text>, boolean=<flag>)")],
    "dictsort": [("list", "<dict>|dictsort"), ("list", "<dict>|dictsort(<flag>, 'value', <flag>)")],
    "e": [("safe", "<any>|e")],
    "escape": [("safe", "<text>|escape"), ("safe", "<safe>|escape")],
    "filesizeformat": [("text", "<number>|filesizeformat(<flag>)"), ("text", "<text>|filesizeformat")],
    "first": [("any", "<items>|first")],
    "float": [("float", "<any>|float"), ("any", "<text>|float(<any>)")],
    "forceescape": [("safe", "<safe>|forceescape")],
    "format": [("text", "'%s and %r'|format(<any>, <any>)"), ("text", "'%(n)5s'|format(n=<any>)")],
    "groupby": [
        ("list", "<records>|groupby(<path>, case_sensitive=<flag>)"),
        ("list", "<records>|groupby('pet', default='-')|map(attribute='grouper')|list"),
    ],
    "indent": [
        ("text", "<text>|indent"),
        ("text", "<text>|indent(<small>, <flag>, <flag>)"),
        ("safe", "<safe>|indent('> ', first=true)"),
    ],
    "int": [("int", "<any>|int"), ("int", "<text>|int(-1, 16)"), ("int", "<text>|int(base=0)")],
    "items": [("list", "<dict>|items|list"), ("list", "<odd>|items|list")],
    "join": [("text", "<items>|join(<part>)"), ("text", "<records>|join(', ', <path>)")],
    "last": [("any", "<items>|last")],
    "length": [("int", "<items>|length")],
    "list": [("list", "<items>|list")],
    "lower": [("text", "<any>|lower")],
    "map": [
        ("list", "<records>|map(attribute=<path>)|list"),
        ("list", "<records>|map(attribute=<path>, default=<any>)|list"),
        ("list", "<items>|map('center', <small>)|list"),
    ],
    "max": [("any", "<items>|max"), ("any", "<records>|max(<flag>, attribute=<path>)")],
    "min": [("any", "<items>|min(case_sensitive=<flag>)"), ("any", "<records>|min(attribute=<path>)")],
    "pprint": [
        ("text", "<list>|pprint"),
        ("text", "<prose>|pprint"),
        ("text", "{'k': (<prose>,), 2: <dict>}|pprint"),
    ],
    "reject": [("list", "<items>|reject|list"), ("list", "<items>|reject('string')|list")],
    "rejectattr": [("records", "<records>|rejectattr(<path>, 'eq', 36)|list")],
    "replace": [("text", "<text>|replace(<part>, <any>)"), ("text", "<any>|replace(<part>, '<', <small>)")],
    "reverse": [("text", "<text>|reverse"), ("list", "<items>|reverse|list")],
    "round": [
        ("number", "<number>|round"),
        ("number", "<number>|round(<small>)"),
        ("float", "<number>|round(<small>, 'floor')"),
        ("float", "<float>|round(method='ceil')"),
    ],
    "safe": [("safe", "<any>|safe")],
    "select": [("list", "<items>|select|list"), ("any", "<items>|select('gt', 1)|first")],
    "selectattr": [
        ("records", "<records>|selectattr(<path>)|list"),
        ("records", "<records>|selectattr(<path>, 'in', <list>)|list"),
    ],
    "slice": [("list", "<items>|slice(<small>)|list"), ("list", "<items>|slice(4, <any>)|list")],
    "sort": [
        ("list", "<items>|sort(<flag>, <flag>)"),
        ("records", "<records>|sort(attribute=<path>)"),
        ("records", "<records>|sort(<flag>, attribute='age,name')"),
    ],
    "string": [("text", "<any>|string")],
    "striptags": [("text", "prose[4]|striptags"), ("text", "texts[6]|striptags")],
    "sum": [("number", "<exact>|sum(start=<small>)"), ("any", "<records>|sum('tags', [])")],
    "title": [("text", "<text>|title")],
    "tojson": [("any", "<any>|tojson"), ("any", "<any>|tojson(indent=<small>)")],
    "trim": [("text", "<any>|trim"), ("text", "<text>|trim(<part>)")],
    "truncate": [
        ("text", "<prose>|truncate(<width>, <flag>)"),
        ("text", "<text>|truncate(<width>, end='…', leeway=0)"),
    ],
    "unique": [
        ("list", "<items>|unique(<flag>)|list"),
        ("records", "<records>|unique(attribute=<path>)|list"),
    ],
    "upper": [("text", "<text>|upper")],
    "urlencode": [("text", "<any>|urlencode")],
    "urlize": [
        ("text", "<prose>|urlize"),
        ("text", "<prose>|urlize(<width>, <flag>, '_top', 'me', ['tel:'])"),
    ],
    "wordcount": [("int", "<text>|wordcount"), ("int", "<prose>|wordcount")],
    "wordwrap": [
        ("text", "<prose>|wordwrap(<width>, <flag>, '|', <flag>)"),
        ("text", "<text>|wordwrap(<width>)"),
    ],
    "xmlattr": [("text", "<dict>|xmlattr(<flag>)"), ("text", "{'k': <any>}|xmlattr")],
}

KIND_TESTS = """boolean callable defined escaped false float integer iterable lower mapping none number
sequence string true undefined upper"""
ORDER_TESTS = "eq equalto ge greaterthan gt le lessthan lt ne"
TESTS = {
    **{name: [f"<any> is {name}", f"<any> is not {name}"] for name in KIND_TESTS.split()},
    **{name: [f"<number> is {name} <number>", f"<text> is {name}(<text>)"] for name in ORDER_TESTS.split()},
    **{name: [f"[<number>]|select('{name}', <number>)|list"] for name in ("==", "!=", "<", "<=", ">", ">=")},
    "divisibleby": ["<number> is divisibleby(<small>)"],
    "even": ["<number> is even"],
    "odd": ["<number> is odd"],
    "filter": ["'trim' is filter", "<text> is filter"],
    "test": ["'odd' is test", "<any> is test"],
    "in": ["<any> is in <items>"],
    "sameas": ["<any> is sameas none", "<any> is sameas false", "row is sameas row", "row is sameas wide"],
}  # fmt: skip

PLAIN_METHODS = """capitalize casefold isalnum isalpha isascii isdecimal isdigit isidentifier islower
isnumeric isprintable isspace istitle isupper lower lstrip rsplit rstrip split splitlines strip swapcase title
upper"""
PART_METHODS = """count endswith find index lstrip partition removeprefix removesuffix rfind rindex
rpartition rsplit rstrip split startswith strip"""
BOUNDED_METHODS = ["count", "find", "rfind", "startswith", "endswith"]
METHODS = [
    *(f"<text>.{name}()" for name in PLAIN_METHODS.split()),
    *(f"<text>.{name}(<part>)" for name in PART_METHODS.split()),
    *(f"<text>.{name}(<part>, <small>, <small>)" for name in BOUNDED_METHODS),
    *(f"<text>.{name}(<width>, '·')" for name in ("center", "ljust", "rjust")),
    "<text>.split(<part>, <small>)", "<text>.rsplit(none, <small>)", "<text>.split(maxsplit=<small>)",
    "<text>.splitlines(true)", "<text>.startswith(('a', 'H'))", "<text>.replace(<part>, <text>, <small>)",
    "<text>.zfill(<width>)", "<text>.expandtabs(<small>)", "<part>.join(<items>)", "<safe>.join(<items>)",
    "<text>.translate({97: 'A', 98: none, 99: 100})", "<safe>.split()", "<safe>.unescape()",
    "<dict>.get(<any>)", "<dict>.get('a', <any>)", "<dict>.items()", "<dict>.keys()", "<dict>.values()",
    "<dict>.copy()", "row.fromkeys(<items>, 1)", "<list>.count(<any>)", "<list>.index(<any>)",
    "<list>.copy()", "ints.index(1, <small>)", "<list>.append(1)", "<dict>.update({})",
    "<dict>.pop is defined", "cycler(<any>, 2).next()", "cycler(1).reset()", "<safe>.escape(<any>)",
    "(texts[6]|safe).striptags()", "<float>.is_integer()", "<number>.real", "<number>.imag",
    "<int>.denominator",
]  # fmt: skip

OPERATIONS = [
    *(("number", f"<number> {op} <number>") for op in ("+", "-", "*", "/", "//", "%")),
    *(("flag", f"<{sort}> {op} <{sort}>") for op in ("==", "<", ">=") for sort in ("number", "text", "list")),
    ("number", "ints[<small>] ** <small>"), ("number", "floats[<small>] ** <small>"), ("number", "-<number>"),
    ("number", "+<number>"), ("number", "<int> + <int> * <int> - <int> // <int> % <int>"),
    ("flag", "<any> != <any>"), ("flag", "<number> < <number> <= <number>"), ("flag", "not <any>"),
    ("flag", "<any> in <items>"), ("flag", "<part> not in <text>"),
    ("flag", "<dict>.keys() <= <dict>.keys()"), ("any", "<any> and <any>"),
    ("any", "<any> or <any> and not <any>"), ("any", "<any> if <any> else <any>"), ("any", "<any> if <any>"),
    ("any", "<list>[<small>]"), ("any", "<dict>[<path>]"), ("any", "<dict>.a"), ("any", "row._id"),
    ("any", "row['items']"), ("any", "tree.0.kids.1.v"), ("any", "<text>[<small>]"),
    ("text", "<text> + <text>"), ("text", "<any> ~ <any> ~ <any>"), ("text", "<text> * <small>"),
    ("text", "texts[<small>][<small>:<small>]"), ("text", "texts[<small>][<small>::<small>]"),
    ("safe", "<text> + <safe>"), ("safe", "<safe> + <text>"),
    ("safe", "('%s|%r|%d'|safe) % (<any>, <text>, <int>)"),
    ("safe", "('{}{:>9}'|safe).format(<any>, <text>)"), ("list", "<list> + <list>"),
    ("list", "<small> * <list>"), ("list", "mixed[<small>:<small>:<small>]"), ("list", "words[:<small>]"),
    ("list", "[<any>, (<any>,), ()]"), ("list", "range(<small>, <small>, <small>)|list"),
    ("any", "range(ints[4])[<small>::<small>]"), ("dict", "{<any>: <any>, <small>: 1, 1.0: 2}"),
    ("dict", "dict(<dict>, z=<any>)"), ("dict", "dict([('p', 1)], **row)"), ("any", "namespace(v=<any>)"),
    ("text", "'{0} {k!r:>12} {0!a}{{}}'.format(<any>, k=<any>)"),
    ("text", "'{:{}.{}}'.format(<float>, <width>, <width>)"), ("text", "'{a}'.format_map(<dict>)"),
    ("text", "'%s' % <any>"), ("text", "'%(a)s %%' % <dict>"), ("text", "'%*s|%c' % (<small>, <text>, 955)"),
]  # fmt: skip

PRODUCTIONS = [
    *(use for uses in FILTERS.values() for use in uses),
    *(("any", use) for uses in TESTS.values() for use in uses),
    *(("any", use) for use in METHODS),
    *OPERATIONS,
]
UNIONS = {
    "number": ["int", "float", "small"],
    "items": ["list", "list", "list", "text", "dict"],
    "any": ["text", "int", "float", "flag", "list", "dict", "odd", "safe"],
}
PATTERNS = {sort: [use for gives, use in PRODUCTIONS if gives == sort] for sort in (*LEAVES, *UNIONS)}
# With these right, no wrong sort can ask for a huge result, or meet a change between versions of Jinja2.
KEPT_SORTS = ("small", "width", "flag", "exact", "part", "prose")


def expression(rng, sort, depth):
    if sort not in KEPT_SORTS:
        if rng.random() < 0.04:
            return rng.choice(["nothing", "absent", "ints[2]", "floats[2]", "words[0]", "words", "row"])
        if depth > 0 and PATTERNS[sort] and rng.random() < 0.5:
            return f"({expand(rng, rng.choice(PATTERNS[sort]), depth - 1)})"
    if sort in UNIONS:
        return expression(rng, rng.choice(UNIONS[sort]), depth)
    leaf = rng.choice(LEAVES[sort])
    return f"({leaf})" if leaf.startswith("-") else leaf


def expand(rng, pattern, depth):
    return re.sub(r"<([a-z]+)>", lambda found: expression(rng, found[1], depth), pattern)


def number_format(rng):
    def maybe(*choices):
        return rng.choice(choices) if rng.random() < 0.4 else ""

    value = expression(rng, rng.choice(["int", "float", "float", "text"]), 0)
    precision = maybe(".0", ".1", ".3", ".12")
    if rng.random() < 0.4:
        flags = maybe("-") + maybe("+", " ") + maybe("#") + maybe("0") + maybe("7", "12")
        return f"'%{flags}{precision}{rng.choice('dixXoeEfFgGsr')}' % {value}"
    spec = maybe("<", ">", "*^", "=", "0=") + maybe("+", " ", "-", "z") + maybe("#", "0") + maybe("8", "13")
    kind = rng.choice(["", "", *"dxXobeEfFgGn%s"])
    return f"'{{:{spec}{maybe(',', '_')}{precision}{kind}}}'.format({value})"


VALUES = [
    "a", "b", "c", "a ~ b", "1", "'<'", "ns.n", "ns.n + 1", "loop.index if loop is defined", "[a, b]",
    "c|default('-')", "texts[6]", "texts[6]|safe", "m(1) if m is defined", "m(b, q=a) if m is defined",
    "a ~ ('&'|safe)",
]  # fmt: skip
LOOP_VALUES = [
    *(f"loop.{name}{base}" for name in ("index", "revindex", "depth") for base in ("", "0")),
    "loop.first", "loop.last", "loop.length",
    "loop.previtem", "loop.nextitem", "loop.cycle('p', 'q')", "loop.changed(a)", "loop", "loop|length",
]  # fmt: skip
STATEMENTS = [
    "{{ VALUE }}", "{{ VALUE }}", "{{ VALUE }}", "{# note #}", "{% raw %}GAP{{ a }}GAP{% endraw %}",
    "{% print VALUE, VALUE %}", "{% set NAME = VALUE %}", "{% set NAME = VALUE %}",
    "{% set a, b = b, VALUE %}", "{% set ns.n = ns.n + 1 %}", "{% set NAME %}BODY{% endset %}",
    "{% set NAME | upper %}BODY{% endset %}", "{% if VALUE %}BODY{% endif %}",
    "{% if ns.n > 1 %}BODY{% elif VALUE %}BODY{% else %}BODY{% endif %}",
    "{% for NAME in words[:3] %}LOOP{% endfor %}", "{% for NAME in VALUE %}LOOP{% else %}BODY{% endfor %}",
    "{% for a, b in row.items() if b > ns.n %}LOOP{% else %}BODY{% endfor %}",
    "{% for c in numbers|select('gt', 2) %}LOOP{% endfor %}",
    "{% for b in tree recursive %}{{ loop.depth }}{% set c = b.v %}{{ loop(b.kids) }}{{ c }}"
    "{% else %}.{% endfor %}",
    "{% with a = VALUE, c = a %}BODY{% endwith %}", "{% filter replace('a', '<')|title %}BODY{% endfilter %}",
    "{% macro m(b, q=VALUE) %}INNER{{ q }}{% endmacro %}{{ m.arguments }}",
    "{% macro m(c=2) %}INNER{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(*[1, 2], **{'z': 3}) }}",
    "{% macro k(b) %}({{ caller(b) }}){% endmacro %}{% call(c, d=4) k(VALUE) %}INNER{{ d }}{% endcall %}",
    "{% autoescape true %}BODY{% endautoescape %}", "{% autoescape false %}BODY{% endautoescape %}",
    "{% block UNIQUE %}INNER{% endblock %}", "{% block UNIQUE scoped %}INNER{% endblock %}",
]  # fmt: skip
CHAT_STATEMENTS = ["{% generation %}INNER{% endgeneration %}"]
LOOP_CONTROLS = ["{% if VALUE %}{% break %}{% endif %}", "{% if loop.first %}{% continue %}{% endif %}"]
GAPS = ["", "", "", " ", "\n", "  \n  ", "x", "\t<y>\n", "\r\n", "\n\n", "\u00a0", "{", "}}"]


class Statements:
    def __init__(self, rng, dialect):
        self.rng = rng
        self.is_chat = dialect == "chat"
        self.blocks = 0

    def template(self):
        return (
            "{% set ns = namespace(n=0) %}"
            + self.body(3, in_loop=False)
            + "{{ a }}{{ b }}{{ ns.n }}"
            + self.gap()
        )

    def gap(self):
        gap = self.rng.choice(GAPS)
        return gap + " " if gap == "{" else gap

    def body(self, depth, in_loop):
        count = self.rng.randint(1, 3)
        return "".join(self.gap() + self.statement(depth, in_loop) for _ in range(count)) + self.gap()

    def statement(self, depth, in_loop):
        choices = STATEMENTS if depth > 0 else STATEMENTS[:10]
        if self.is_chat:
            choices = choices + CHAT_STATEMENTS * (depth > 0) + LOOP_CONTROLS * in_loop
        pattern = re.sub(r"\{[{%#]|[}%#]\}(?!\))", self.with_sign, self.rng.choice(choices))
        return re.sub(r"\b[A-Z]{3,}\b", lambda found: self.part(found[0], depth - 1, in_loop), pattern)

    def with_sign(self, found):
        sign = self.rng.choice(["", "", "", "", "-", "+" if found[0] in ("{%", "{#", "#}") else ""])
        return found[0] + sign if found[0][0] == "{" else sign + found[0]

    def part(self, name, depth, in_loop):
        if name == "VALUE":
            return f"({self.rng.choice(VALUES + LOOP_VALUES * in_loop)})"
        if name == "NAME":
            return self.rng.choice("abc")
        if name == "UNIQUE":
            self.blocks += 1
            return f"block{self.blocks}"
        if name == "GAP":
            return self.gap()
        return self.body(depth, name == "LOOP" or (in_loop and name == "BODY"))
