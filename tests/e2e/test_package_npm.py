"""What npm runs although no script in a package's manifest names it."""

import json

import package_maker as package
import pytest
from archive_maker import symlink, tar_entry

MANIFEST, SHELL = "package/package.json", "package/tools/sh"

CASES = {
    "shell": ({"bin": {"sh": "a.js"}}, [MANIFEST]),
    "builder": ({"bin": {"node-gyp": "a.js"}}, [MANIFEST]),
    "after a colon": ({"bin": {"a:node": "a.js"}}, [MANIFEST]),
    "before a slash": ({"bin": {"sh/": "a.js"}}, [MANIFEST]),
    "list": ({"bin": ["tools/sh"]}, [MANIFEST]),
    "named after the package": ({"name": "@a/sh", "bin": "a.js"}, [MANIFEST]),
    "folder": ({"directories": {"bin": "tools"}}, [SHELL]),
    "other name": ({"bin": {"node-demo": "tools/sh"}}, []),
    "lone command": ({"bin": "tools/sh"}, []),
    "no command": ({"name": "@types/node"}, []),
}


@pytest.mark.parametrize("case", CASES)
def test_command_named_as_an_interpreter_is_a_hook(gb, case):
    fields, members = CASES[case]
    hooks = gb.result(gb.file("a.tgz", package.npm(tar_entry(SHELL), **fields)))["package"]["hooks"]
    assert [(hook["kind"], hook["member"]) for hook in hooks] == [("unknown", member) for member in members]


PLANTED = {
    "package/node_modules/.bin/sh": True,
    "package/node_modules/.bin/./node": True,
    "package/node_modules/a/node_modules/.BIN/node-gyp.cmd": True,
    "package/.bin/sh": True,
    "package/node_modules/.bin/semver": False,
    "package/bin/sh": False,
}


@pytest.mark.parametrize("path", PLANTED)
def test_interpreter_in_a_folder_of_commands_is_a_hook(gb, path):
    hooks = gb.result(gb.file("a.tgz", package.npm(tar_entry(path))))["package"]["hooks"]
    expected = [("unknown", path)] if PLANTED[path] else []
    assert [(hook["kind"], hook["member"]) for hook in hooks] == expected


def test_link_that_npm_drops_is_no_hook(gb):
    content = package.npm(symlink("package/node_modules/.bin/node-gyp", "../../package.json"))
    assert gb.result(gb.file("a.tgz", content))["package"]["hooks"] == []


URL = "https://registry.npmjs.org/a/-/a-1.0.0.tgz"
LOCAL, UNKNOWN = ["local-dependency"], ["unknown"]
LOCKS = {
    "version before resolved": (
        "dependencies",
        {"a": {"version": "file:a", "integrity": "1", "resolved": URL}},
        LOCAL,
    ),
    "from": ("dependencies", {"a": {"dependencies": {"b": {"version": "1.0.0", "from": "file:b"}}}}, LOCAL),
    "list": ("dependencies", [{"version": "file:a"}], UNKNOWN),
    "path for a name": ("dependencies", {"../a": {"version": "1.0.0"}}, UNKNOWN),
    "number for a link": ("packages", {"node_modules/a": {"link": 1, "resolved": "node_modules/b"}}, UNKNOWN),
    "source in a name": ("packages", {"node_modules/a": {"name": "a@file:b", "version": "1.0.0"}}, UNKNOWN),
    "source in a folder": ("packages", {"node_modules/a@file:b": {"version": "1.0.0"}}, UNKNOWN),
    "object for a source": ("packages", {"node_modules/a": {"resolved": {"raw": "file:b"}}}, UNKNOWN),
    "name before a source": ("packages", {"node_modules/a": {"resolved": "a@file:b"}}, UNKNOWN),
    "manifest's source": ("packages", {"node_modules/a": {"_resolved": "file:b"}}, UNKNOWN),
    "command named after the folder": ("packages", {"node_modules/sh": {"bin": "a.js"}}, UNKNOWN),
    "other key": ("packages", {"node_modules/a": {"gypfile": True}}, UNKNOWN),
    "other key in the first form": ("dependencies", {"a": {"inBundle": True}}, UNKNOWN),
    "other key at the top": ("from", "file:a", UNKNOWN),
    "text for an entry": ("packages", {"node_modules/a": "b"}, UNKNOWN),
    "list for a requirement": ("packages", {"node_modules/a": {"dependencies": {"b": ["file:b"]}}}, UNKNOWN),
    "as npm writes": (
        "packages",
        {"node_modules/sh": {"bin": {"a": "a.js"}, "engines": ["node"], "dev": True, "integrity": None}},
        [],
    ),
    "old": ("dependencies", {"@a/b": {"version": "1.0.0", "from": "@a/b@*", "resolved": URL}}, []),
    "named as fields": (
        "dependencies",
        {"link": {"requires": {"link": "1"}}, "from": {"resolved": False}},
        [],
    ),
    "alias": ("packages", {"": {"name": "A b"}, "node_modules/@a/b": {"name": "@c/d", "resolved": URL}}, []),
}


@pytest.mark.parametrize("case", LOCKS)
def test_lock_entry_that_may_name_a_folder_is_a_hook(gb, case):
    key, entries, kinds = LOCKS[case]
    lock = tar_entry("package/npm-shrinkwrap.json", json.dumps({key: entries}).encode())
    hooks = gb.result(gb.file("a.tgz", package.npm(lock)))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == kinds


MARKED = b"""{"packages": {"node_modules/b": {
"license": "<<<<<<<", "funding": [{
"a": "=======",
"b": "%s",
"scripts": {"install": "true"}
, "c": "%s"}]
}}}"""


@pytest.mark.parametrize("name", ["npm-shrinkwrap.json", "node_modules/.package-lock.json"])
@pytest.mark.parametrize(("size", "kinds"), [(7, UNKNOWN), (6, [])])
def test_marks_of_a_conflict_in_sound_json_are_a_hook(gb, name, size, kinds):
    content = package.npm(tar_entry(f"package/{name}", MARKED % (b">" * size, b">" * size)))
    assert [hook["kind"] for hook in gb.result(gb.file("a.tgz", content))["package"]["hooks"]] == kinds


BUNDLED = {
    "source in the name": ("a@file:b", "1.0.0", UNKNOWN),
    "source in the version": ("a", "file:b", UNKNOWN),
    "list for a version": ("a", ["file:b"], UNKNOWN),
    "sound": ("@a/B.js", "1.0.0-rc.1+2", []),
}


@pytest.mark.parametrize("case", BUNDLED)
def test_bundled_identity_that_may_name_a_folder_is_a_hook(gb, case):
    name, version, kinds = BUNDLED[case]
    manifest = json.dumps({"name": name, "version": version}).encode()
    content = package.npm(tar_entry("package/node_modules/a/package.json", manifest))
    assert [hook["kind"] for hook in gb.result(gb.file("a.tgz", content))["package"]["hooks"]] == kinds


NOTED = ["note.url_dependency"]
YARN_LINES = {
    "folder": ('  resolved "file:b"', LOCAL, []),
    "no quotes": ("  resolved ./b", LOCAL, []),
    "after a lone CR": ('# a\r  resolved "file:b"', LOCAL, []),
    "name before a source": ('  resolved "a@file:b"', UNKNOWN, []),
    "space in the key": ('  "res olved" "file:b"', UNKNOWN, []),
    "space in the source": ('  resolved "fi le:b"', UNKNOWN, []),
    "object": ('  resolved:\n    raw "file:b"', UNKNOWN, []),
    "prototype": ('  __proto__:\n    resolved "file:b"', UNKNOWN, []),
    "other host": ('  resolved "https://example.com/a.tgz#00"', [], NOTED),
    "npm's registry": (f'  resolved "{URL}"', [], []),
    "Yarn's registry": ('  resolved "https://registry.yarnpkg.com/@a/b/-/b-1.0.0.tgz#00"', [], []),
    "other keys": ('  resolution: "a@workspace:."\n  dependencies:\n    resolve "^1.0.0"', [], []),
}


@pytest.mark.parametrize("case", YARN_LINES)
def test_source_in_a_yarn_lock_is_reported(gb, case):
    line, kinds, codes = YARN_LINES[case]
    lock = tar_entry("package/yarn.lock", f'"a@*":\n  version "1.0.0"\n{line}\n'.encode())
    report = gb.scan(gb.file("demo-1.0.0.tgz", package.npm(lock)))
    assert [hook["kind"] for hook in report["result"]["package"]["hooks"]] == kinds
    assert [finding["code"] for finding in report["findings"]] == codes


@pytest.mark.parametrize(("folder", "kinds"), [("node_modules/a", LOCAL), ("test/a", [])])
def test_yarn_lock_counts_only_at_the_top_of_a_package(gb, folder, kinds):
    lock = tar_entry(f"package/{folder}/yarn.lock", b'"b@*":\n  resolved "file:b"\n')
    hooks = gb.result(gb.file("a.tgz", package.npm(lock)))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == kinds


REPOSITORIES = {
    "git+file:///proc/self/cwd/node_modules/demo/r": LOCAL,
    "Git+File:/r": LOCAL,
    "git+ssh://node_modules/demo/r:a": LOCAL,
    "git+ssh://file:///r": LOCAL,
    "git+ssh://ext::a": LOCAL,
    "git+ssh://-ua:b": LOCAL,
    "git+ssh://git@example.com:a/b.git#semver:^1": [],
    "git+ssh://git@example.com/a/b.git#semver:^1": [],
    "git+ssh://git@example.com:2222/a/b.git": [],
    "git+https://example.com/a/b.git": [],
}


@pytest.mark.parametrize("source", REPOSITORIES)
def test_repository_on_a_path_is_a_hook(gb, source):
    hooks = gb.result(gb.file("a.tgz", package.npm(dependencies={"a": source})))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == REPOSITORIES[source]


NOTED, ELSEWHERE = ["note.url_dependency"], "https://example.com/b.tgz"
OVERRIDES = {
    "version": ({"b": "^1", "@c/d@1": {".": "2", "e": "npm:@f/g@1"}}, [], []),
    "url": ({"b": ELSEWHERE}, [], NOTED),
    "path": ({"b": "file:b"}, LOCAL, []),
    "nested": ({"c": {"b": {".": "file:b"}}}, LOCAL, []),
    "in the key": ({"@c/b@file:b": {}}, LOCAL, []),
    "reference": ({"b": "$c"}, UNKNOWN, []),
    "list": ({"c": [{"b": "file:b"}]}, UNKNOWN, []),
}


@pytest.mark.parametrize("case", OVERRIDES)
def test_overrides_of_a_bundle_are_sources(gb, case):
    overrides, kinds, codes = OVERRIDES[case]
    bundled = tar_entry("package/node_modules/a/package.json", b"{}")
    report = gb.scan(gb.file("demo-1.0.0.tgz", package.npm(bundled, overrides=overrides)))
    assert [hook["kind"] for hook in report["result"]["package"]["hooks"]] == kinds
    assert [finding["code"] for finding in report["findings"]] == codes


def test_overrides_without_a_bundle_are_no_hook(gb):
    content = package.npm(overrides={"b": "file:b", "c": "$c"})
    assert gb.result(gb.file("a.tgz", content))["package"]["hooks"] == []


WORKSPACES = {
    "held": (["tools/*"], "Tools/a", True),
    "in a map": ({"packages": ["./tools"]}, "tools", True),
    "negated twice": (["!!tools"], "tools", True),
    "any folder": (["*"], "tools", True),
    "braces": (["{a,tools}"], "tools", True),
    "outside": (["../a"], "dist", True),
    "left out": (["tools/*", "."], "dist", False),
}


@pytest.mark.parametrize("case", WORKSPACES)
def test_workspace_is_a_hook_although_no_bundle_is_declared(gb, case):
    patterns, folder, is_hook = WORKSPACES[case]
    content = package.npm(tar_entry(f"package/{folder}/package.json", b"{}"), workspaces=patterns)
    hooks = gb.result(gb.file("a.tgz", content))["package"]["hooks"]
    assert [hook["command"] for hook in hooks] == ["workspaces"] * is_hook


def hook_kinds(gb, *members: bytes, **fields: object) -> list[str]:
    hooks = gb.result(gb.file("a.tgz", package.npm(*members, **fields)))["package"]["hooks"]
    return [hook["kind"] for hook in hooks]


DISGUISED_PATHS = {
    "two slashes": ("git@github.com:a/b#//c", LOCAL),
    "climbing URL": ("https://registry.npmjs.org/a?/../../b", LOCAL),
    "parted dots": ("https://registry.npmjs.org/a?/.\t./b", LOCAL),
    "escaped dots": ("github:a/b#/%2e%2E/c", LOCAL),
    "climbing commit": ("a/b#/../c", LOCAL),
    "loose suffix": ("a.tar-gz", LOCAL),
    "branch": ("git@github.com:a/b#fix/c", []),
    "scoped URL": ("https://registry.npmjs.org/@a%2fb/-/b-1.0.0.tgz", []),
    "tag": ("gz", []),
}


@pytest.mark.parametrize("case", DISGUISED_PATHS)
def test_address_that_npm_may_take_for_a_path(gb, case):
    source, kinds = DISGUISED_PATHS[case]
    assert hook_kinds(gb, dependencies={"a": source}) == kinds


def test_address_on_the_registry_of_yarn_may_climb_too(gb):
    lock = b'a.tgz@1:\n  resolved "https://registry.yarnpkg.com/a?/../../b"\n'
    assert hook_kinds(gb, tar_entry("package/yarn.lock", lock)) == LOCAL


def test_lone_command_named_after_a_list(gb):
    bundled = tar_entry("package/node_modules/a/package.json", b'{"name": ["sh"], "bin": "a.js"}')
    assert hook_kinds(gb, bundled) == UNKNOWN
    assert hook_kinds(gb, name=["sh"], bin="a.js") == UNKNOWN


FOLDERS = {
    "colon": ("tools:", UNKNOWN),
    "semicolon": ("tools;", UNKNOWN),
    "scope": ("@tools:/a", UNKNOWN),
    "repository": ("@a@user/repo#", UNKNOWN),
    "plain": ("@a/b.c", []),
}


@pytest.mark.parametrize("case", FOLDERS)
def test_folder_above_a_package_must_be_plain(gb, case):
    name, kinds = FOLDERS[case]
    folder = f"node_modules/{name}/node_modules/b"
    lock = json.dumps({"packages": {folder: {"version": "1.0.0"}}}).encode()
    assert hook_kinds(gb, tar_entry("package/npm-shrinkwrap.json", lock)) == kinds
    assert hook_kinds(gb, tar_entry(f"package/{folder}/package.json", b"{}")) == kinds


SOURCES = {
    "repository behind workspace": ("workspace:a@github.com/b/c", UNKNOWN),
    "option for a commit": ("a/b#--orphan=c", UNKNOWN),
    "option in a path": ("https://github.com/a/b/tree/-c", UNKNOWN),
    "escaped escape": ("github:a/b#::path:%252e%252e", UNKNOWN),
    "escaped tab": ("https://example.com/.%09./a", UNKNOWN),
    "no host": ("git+ssh:///a", UNKNOWN),
    "other scheme": ("git+ftp://example.com/a", UNKNOWN),
    "source in an alias": ("npm:a@file:b", UNKNOWN),
    "list": (["file:b"], UNKNOWN),
    "range": (">=1.0.0-rc.1+2 <2 || ~3.x", []),
    "empty": ("", []),
    "alias": ("npm:@a/b@^1", []),
    "workspace": ("workspace:^", []),
    "catalog": ("catalog:", []),
    "query": ("https://example.com:8443/@a%2Fb/-/b.tgz?c=d%3D#00", []),
    "shortcut": ("github:a/b#semver:^1", []),
}


@pytest.mark.parametrize("case", SOURCES)
def test_source_must_have_a_usual_form(gb, case):
    source, kinds = SOURCES[case]
    assert hook_kinds(gb, dependencies={"a": source}) == kinds


FIELDS = {
    "tarball for a name": ("dependencies", {"a.tgz": "1"}, True),
    "dot for a name": ("optionalDependencies", {"@a/.bin": "1"}, True),
    "source in a list": ("dependencies", ["a@."], True),
    "path in a bundle": ("bundleDependencies", ["../a"], True),
    "own name": ("name", ".bin", True),
    "own version": ("version", ["1.0.0"], True),
    "sign in a command": ("bin", {"a": "b&c"}, True),
    "colon in a manual": ("man", ["a:..:..:b.1"], True),
    "list for a folder": ("directories", {"man": ["a"]}, True),
    "title": ("name", "My App", False),
    "names alone": ("dependencies", ["a"], False),
    "empty list": ("scripts", [], False),
    "null": ("bin", None, False),
    "commands": ("bin", {"@a/b:c": "./bin/c++.js"}, False),
    "manual": ("man", "./man/a.1", False),
    "whole bundle": ("bundleDependencies", True, False),
    "not installed": ("devDependencies", {"A b": 1}, False),
}


@pytest.mark.parametrize("folder", ["", "node_modules/a/"])
@pytest.mark.parametrize("case", FIELDS)
def test_field_must_have_a_usual_form(gb, case, folder):
    key, value, is_hook = FIELDS[case]
    if folder:
        content = package.npm(tar_entry(f"package/{folder}package.json", json.dumps({key: value}).encode()))
    else:
        content = package.npm(**{key: value})
    hooks = gb.result(gb.file("a.tgz", content))["package"]["hooks"]
    assert [(hook["kind"], hook["command"]) for hook in hooks] == [("unknown", key)] * is_hook


def test_request_in_an_old_lock_is_no_hook(gb):
    lock = json.dumps({"dependencies": {"a": {"version": "1.0.0", "from": "a@>=1 <2"}}}).encode()
    assert hook_kinds(gb, tar_entry("package/npm-shrinkwrap.json", lock)) == []
