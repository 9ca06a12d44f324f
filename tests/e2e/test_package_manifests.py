"""Manifests and names that lead outside, or that installers read in different ways."""

import json

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import ZipEntry, symlink, tar_entry
from differential.mutants import binary
from support.archives import outcome
from support.packages import conda, crate, locked, noarch, npm

ESCAPE, LINK, MANIFEST = "unsafe_path.escape", "unsafe_path.link", "ambiguous.manifest"
URL = {"note.url_dependency"}
SITE = "lib/python3.12/site-packages"


def listing(paths, *members):
    """A conda package whose list of paths lies in another layer than its members."""
    listed = json.dumps({"paths": [{"_path": path} for path in paths]}).encode()
    info = make.tar(package.conda_index(), tar_entry("info/paths.json", listed))
    return package.conda(make.tar(*members), info=info)


def stray(**fields):
    """A conda package that lists a link to an outside file, by way of another."""
    entries = [{**fields, "_path": "a", "more": {"_path": "c"}}, {"_path": "c", "prefix_placeholder": "/p"}]
    files = {"info/paths.json": json.dumps({"paths": entries}).encode(), "c": b""}
    return conda(files, symlink("a", "b"), symlink("b", "/canary"))


def entry_points(text):
    return package.wheel({"demo-1.0.dist-info/entry_points.txt": text.encode()})


def gem_of(*parts):
    return make.tar_of(
        {
            "metadata.gz": b"".join(make.gz(part.encode()) for part in parts),
            "data.tar.gz": make.gz(make.TAR_END),
        }
    )


LINK_JSON = json.dumps({"noarch": {"entry_points": ["../canary.txt = a:b"]}}).encode()
FAULTS = {
    "wheel: usual entry points": (entry_points("[console_scripts]\na.b = a:b\n[mounts]\n/ = a:b\n"), set()),
    "wheel: script above": (entry_points("[gui_scripts]\n../canary.txt = a:b\n"), ESCAPE),
    "wheel: script with two signs": (entry_points("[console_scripts]\na = /../../canary = a:b\n"), MANIFEST),
    "wheel: absolute script": (
        entry_points("[console_scripts]\n/canary.txt = a:b\n"),
        "unsafe_path.absolute",
    ),
    "wheel: script in a Unicode line": (
        entry_points("[[console_scripts]]\n#\u2028../canary.txt = a:b"),
        ESCAPE,
    ),
    "npm: command above": (npm({}, bin={"../canary.txt": "a"}), ESCAPE),
    "conda: entry point above": (conda({"info/link.json": LINK_JSON}), ESCAPE),
    "gem: executable above": (package.gem(fields="executables: [../canary.txt]"), ESCAPE),
    "gem: lines in usual texts": (package.gem(fields='summary: "a\\nb"\nmetadata: {a: "b\\nc"}'), set()),
    "gem: usual executable": (package.gem(fields="bindir: exe\nexecutables: [a]"), set()),
    "gem: executable as a list": (package.gem(fields="executables: [[.., canary]]"), ESCAPE),
    "gem: bindir as a list": (package.gem(fields="bindir: [.., ..]\nexecutables: [canary]"), ESCAPE),
    "gem: bindir back from a link": (
        package.gem(symlink("a/b/c", "../../lib"), fields="bindir: a/b/c/../../..\nexecutables: [canary]"),
        ESCAPE,
    ),
    "gem: platform above": (package.gem(fields="platform: a/../../canary"), ESCAPE),
    "gem: platform of parts": (
        package.gem(fields="platform: !ruby/object:Gem::Platform {cpu: a, os: b/../../canary}"),
        ESCAPE,
    ),
    "gem: usual platform": (package.gem(fields="platform: x86_64-linux"), set()),
    "npm: a second manifest in a folder of dots": (
        package.npm(tar_entry("./.../package.json", b'{"name": "other"}')),
        "malformed.package",
    ),
    "npm: a second manifest in a folder of spaces": (
        package.npm(tar_entry("./ /package.json", b'{"name": "other"}')),
        "malformed.package",
    ),
    "npm: name above": (npm({}, name="../canary"), ESCAPE),
    "npm: version above": (npm({}, version="1/../../canary"), ESCAPE),
    "npm: locked at the registry": (locked({"resolved": "https://registry.npmjs.org/a/-/a-1.tgz"}), set()),
    "npm: locked elsewhere": (locked({"resolved": "git+https://example.invalid/a.git"}), URL),
    "npm: a bundled package's URL": (
        npm({"node_modules/b/package.json": b'{"dependencies": {"c": "https://example.invalid/c.tgz"}}'}),
        URL,
    ),
    "conda: usual paths": (
        conda({"info/paths.json": b'{"paths": [{"_path": "a"}]}', "info/files": b"a"}),
        set(),
    ),
    "conda: path above": (conda({"info/paths.json": b'{"paths": [{"_path": "../canary.txt"}]}'}), ESCAPE),
    "conda: the same with escapes": (
        conda({"info/paths.json": rb'{"a": "\"", "paths": [{"_p\u0061th": ".\u002e/canary.txt"}]}'}),
        ESCAPE,
    ),
    "conda: absolute path in the older list": (
        conda({"info/files": b"a\n/canary.txt\n"}),
        "unsafe_path.absolute",
    ),
    "conda: absolute path beneath site-packages": (
        listing(["site-packages//canary.txt"]),
        "unsafe_path.absolute",
    ),
    "conda: absolute path beneath python-scripts": (
        listing(["python-scripts//canary.txt"]),
        "unsafe_path.absolute",
    ),
    "conda: listed path with a parent part": (listing(["site-packages/../a"]), "ambiguous.member_name"),
    "conda: listed path behind a link": (listing(["a", "a/demo-1.0-0/b"], symlink("a", "..")), LINK),
    "conda: the same in one tar": (
        package.old_conda(symlink("a", ".."), tar_entry("info/files", b"a\na/demo-1.0-0/b")),
        LINK,
    ),
    "conda: behind a link that is moved": (
        listing(
            ["python-scripts/a", "bin/a/b"], symlink("python-scripts/a", "/canary"), tar_entry("bin/a/b")
        ),
        LINK,
    ),
    "conda: moved behind a link": (
        listing(
            [f"{SITE}/a", "site-packages/a/b"],
            symlink(f"{SITE}/a", "/canary"),
            tar_entry("site-packages/a/b"),
        ),
        LINK,
    ),
    "conda: a link for compiled modules": (
        listing(["site-packages/__pycache__"], symlink("site-packages/__pycache__", "/canary")),
        LINK,
    ),
    "conda: entry point behind a link": (noarch("a = a:b", symlink("bin", "/canary")), LINK),
    "conda: a link for the history": (conda({}, symlink("conda-meta/history", "/canary")), LINK),
    "conda: a link for the cache's record": (
        conda({}, symlink("info/repodata_record.json", "/canary")),
        LINK,
    ),
    "conda: a stray link listed as a file": (stray(path_type="hardlink"), LINK),
    "conda: a stray link with a placeholder": (stray(path_type="softlink", prefix_placeholder="/p"), LINK),
    "conda: a stray link that is not to be linked": (stray(path_type="softlink", no_link=True), LINK),
    "conda: a stray link in no_link": (conda({"info/no_link": b"a\r\n"}, symlink("a", "/canary")), LINK),
    "conda: a stray link in no_softlink": (conda({"info/no_softlink": b"a"}, symlink("a", "/canary")), LINK),
    "conda: a stray link in a map of entries": (
        conda({"info/paths.json": b'{"paths": {"k": {"_path": "a"}}}'}, symlink("a", "/canary")),
        LINK,
    ),
    "conda: a lone CR in a list": (conda({"info/has_prefix": b"a\rb\n"}), MANIFEST),
    "conda: the same in the older list": (
        conda({"info/has_prefix": b'/p text "a b"\n'}, symlink("a b", "/canary")),
        LINK,
    ),
    "conda: a slash in the name": (
        package.conda(
            make.TAR_END, info=make.tar_of({"info/index.json": b'{"name": "a/b", "version": "1"}'})
        ),
        ESCAPE,
    ),
    "conda: entry point with two signs": (noarch("a=/../../../canary.txt = a:b"), MANIFEST),
    "conda: a NUL in a listed path": (listing(["a\0b"], symlink("a", "/canary")), MANIFEST),
    "conda: a NUL in an older list": (conda({"info/has_prefix": b"/p text a\0b\n"}), MANIFEST),
    "conda: a NUL in an entry point": (noarch(".demo-post-link.sh\0a = a:b"), MANIFEST),
    "conda: the links of Python itself": (
        listing(
            ["lib/python3.1", f"{SITE}/a"], symlink("lib/python3.1", "python3.12"), tar_entry(f"{SITE}/a")
        ),
        set(),
    ),
    "conda: a payload under another suffix": (
        package.conda(make.TAR_END, ZipEntry("pkg-demo-1.0-1.bin", make.zstd(make.TAR_END))),
        MANIFEST,
    ),
    "jar: neighbours on the class path": (package.jar(fields="Class-Path: a.jar lib/b.jar\n"), set()),
    "jar: class path above": (package.jar(fields="Class-Path: a.jar .\n ./canary.jar\n"), URL),
    "jar: control before a path": (package.jar(fields="Class-Path: \x01../canary.jar\n"), URL),
    "jar: fragment after a path": (package.jar(fields="Class-Path: ..#a\n"), URL),
    "jar: control in the index": (package.jar(ZipEntry("META-INF/INDEX.LIST", b"\x01../canary.jar\n")), URL),
    "jar: field after a lone CR": (package.jar(fields="A: b\r\r\nClass-Path: ../canary.jar\n"), URL),
    "jar: path after a lone CR": (package.jar(fields="Class-Path: a.jar\r\r../canary.jar\n"), URL),
    "jar: doubled CR": (package.jar(fields="Class-Path: a.jar\r\r\n"), set()),
    "jar: neighbours in the index": (
        package.jar(ZipEntry("META-INF/INDEX.LIST", b"JarIndex-Version: 1.0\n\na.jar\na\n")),
        set(),
    ),
    "jar: indexed jar above": (
        package.jar(ZipEntry("META-INF/INDEX.LIST", b"JarIndex-Version: 1.0\n\n../canary.jar\na\n")),
        URL,
    ),
    "crate: patch from a repository": (crate('[patch.crates-io]\na.git = "file:///canary"'), URL),
    "crate: replacement from a repository": (crate('[replace]\n"a:1.0.0".git = "file:///canary"'), URL),
    "crate: dependency of a workspace": (crate("[dependencies.near]\nworkspace = true"), URL),
    "crate: dependency on a path": (
        package.crate(manifest=package.CARGO + '\n[dependencies.near]\npath = "../canary"\n'),
        URL,
    ),
    "crate: dependency from another registry": (
        package.crate(manifest=package.CARGO + '\n[dependencies.far]\nregistry-index = "file:///canary"\n'),
        URL,
    ),
    "helm: schema in one piece": (package.chart({"values.schema.json": b'{"$ref": "#/a"}'}), set()),
    "helm: schema elsewhere": (
        package.chart({"charts/a/values.schema.json": b'{"allOf": [{"$ref": "file:///canary.txt"}]}'}),
        URL,
    ),
    "vsix: a manifest without the slash": (
        package.vsix(ZipEntry("extensionpackage.json", b'{"main": "a.js"}')),
        "ambiguous.duplicate_member",
    ),
    "gem: merge key": (package.gem(fields="extensions: []\n<<: {extensions: [a]}"), MANIFEST),
    "gem: quoted merge key": (package.gem(fields="'<<': {extensions: [a]}"), MANIFEST),
    "gem: symbol as a key": (package.gem(fields=":extensions: [a]"), MANIFEST),
    "gem: string from a map": (package.gem(fields="? !str {str: extensions}\n: [a]"), MANIFEST),
    "gem: loose base64": (package.gem(fields=f"!binary .{binary('extensions')}: [a]"), MANIFEST),
    "gem: its own place": (package.gem(fields="full_name: ../canary"), MANIFEST),
    "gem: two gzip members": (
        gem_of(package.GEM_SPECIFICATION + "extensions: [a]\n", "extensions: []\n"),
        MANIFEST,
    ),
    "gem: another kind of object": (
        gem_of("--- !ruby/hash-with-ivars:Gem::Specification\nivars: {}\n"),
        "malformed.package",
    ),
}


@pytest.mark.parametrize("case", FAULTS)
def test_manifests(gb, case):
    content, expected = FAULTS[case]
    assert outcome(gb, "download", content, "--ecosystem", case.partition(":")[0]) == expected


def test_a_path_that_pip_would_remove_outside_the_wheel_is_noted(gb):
    record = b"a.dist-info/METADATA,,\nb.pyc,,\r../canary.txt,,\n"
    content = make.zip_of({"a.dist-info/METADATA": package.METADATA, "a.dist-info/RECORD": record})
    findings = gb.scan(gb.file("a.whl", content))["findings"]
    assert [(found["code"], found["where"]["member"]) for found in findings] == [
        ("note.record_mismatch", ["../canary.txt"])
    ]


@pytest.mark.parametrize(
    "fields",
    [
        'version: !ruby/object:Gem::Version\n  version: "1.0\\ncanary #"\n',
        'require_paths: [["lib\\ncanary"]]\n',
        'email:\n- !ruby/object:Gem::Platform\n  cpu: !ruby/object:Gem::Specification {name: "\\na"}\n',
        'a: &a !ruby/object:Gem::Specification {name: "\\na"}\nemail: !ruby/object:Gem::Platform {os: [*a]}',
        "dependencies:\n- !ruby/object:Gem::Dependency\n  name: 'a\\'\n",
        "dependencies:\n- !ruby/object:Gem::Dependency\n  name: ['>+canary']\n",
    ],
)
def test_gem_whose_specification_would_be_evaluated_as_code(gb, fields):
    rejection = gb.rejection(gb.file("a.gem", package.gem(fields=fields)))
    assert (rejection["code"], "as code" in rejection["detail"]) == ("ambiguous.manifest", True)


def test_conda_stray_link_that_is_listed_as_a_link(gb):
    assert gb.result(gb.file("a.conda", stray(path_type="softlink")))["package"]["name"] == "demo"


def test_gem_name_in_base64(gb):
    content = package.gem(fields=f"name: !!binary |\n  {binary('other')}\n")
    assert gb.result(gb.file("a.gem", content))["package"]["name"] == "other"


@pytest.mark.parametrize(("padding", "expected"), [(bytes(7), set()), (b"hidden\0", "malformed.archive")])
def test_padding_between_rpm_headers(gb, padding, expected):
    magic = b"\x8e\xad\xe8\x01"
    lead, _, rest = package.rpm().split(magic, 2)
    signature = magic + bytes(8) + (1).to_bytes(4, "big") + b"a"
    assert outcome(gb, "a.rpm", lead + signature + padding + magic + rest) == expected
