"""Fields and files beside the usual ones, by which an installer fetches, opens or runs more."""

import json

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import ZipEntry
from support.archives import outcome
from support.packages import crate

URL, MANIFEST = {"note.url_dependency"}, "ambiguous.manifest"
ESCAPE = "unsafe_path.escape"
PLUGIN = b"name: a\nhooks: {install: a}"
REQUIRES = "demo-1.0.dist-info/requires.txt"


def schema(keywords):
    return package.chart({"values.schema.json": json.dumps(keywords).encode()})


def chart_needs(fields, file="requirements.yaml", encoding="utf-8"):
    return package.chart({file: f"dependencies: [{{{fields}}}]".encode(encoding)})


def nuspec(metadata, files=None):
    manifest = f"<package><metadata>{metadata}<version>1.0.0</version></metadata></package>"
    return make.zip_of({"a.nuspec": manifest.encode(), **(files or {})})


def content_file(name):
    return package.nupkg(ZipEntry(f"contentFiles/any/any/{name}"))


def build_action(name):
    return nuspec(f'<id>a</id><contentFiles><files include="**" buildAction="{name}"/></contentFiles>')


def library(name, offset=2):
    return package.nupkg(ZipEntry(name, b"MZ".ljust(offset) + b"TypeProviderAssemblyAttribute"))


def assembly(name):
    element = f'<frameworkAssembly assemblyName="{name}"/>'
    return nuspec(f"<id>a</id><frameworkAssemblies>{element}</frameworkAssemblies>")


def dependency(attributes):
    return package.nupkg(dependencies=f"<group><dependency {attributes}/></group>")


def runtime_graph(needs):
    return package.nupkg(ZipEntry("runtime.json", b'{"runtimes": {"win": {"demo": {%s}}}}' % needs))


def project(build_system):
    return package.sdist({"setup.py": b"", "pyproject.toml": f"[build-system]\n{build_system}".encode()})


def defaults(settings):
    return package.vsix(contributes={"configurationDefaults": settings})


OUTCOMES = {
    "wheel: egg's list": (package.wheel({REQUIRES: b"a\n"}), set()),
    "wheel: URL in an egg's list": (package.wheel({REQUIRES: b"# a\fb @ file:canary\n"}), URL),
    "wheel: encoded word": (package.wheel(fields="Requires-Dist: =?utf-8?q?a_=40_file:canary?=\n"), URL),
    "wheel: after a lone CR": (
        package.wheel(fields="Summary: a\r\rb\nRequires-Dist: a @ file:canary\n"),
        URL,
    ),
    "wheel: CR and LF": (package.wheel(fields="Requires-Dist: a\r\n\r\nb\rc"), set()),
    "wheel: empty metadata": (
        make.zip_of({"a.dist-info/METADATA": b"", "a.dist-info/PKG-INFO": package.METADATA}),
        "malformed.package",
    ),
    "helm: known dialect": (schema({"$schema": "http://json-schema.org/draft-07/schema#"}), set()),
    "helm: other dialect": (schema({"$schema": "file:canary"}), URL),
    "helm: dynamic reference": (schema({"$dynamicRef": "file:canary"}), URL),
    "helm: recursive reference": (schema({"not": {"$recursiveRef": "file:canary"}}), URL),
    "helm: merged name": (package.chart(fields="<<: {name: other}\n"), MANIFEST),
    "helm: binary key": (package.chart(fields="!!binary bmFtZQ==: other\n"), MANIFEST),
    "helm: merged dependency": (
        package.chart({"requirements.yaml": b"dependencies: [&a {name: a}, {<<: *a}]"}),
        set(),
    ),
    "helm: dependency on a path": (
        package.chart(fields="dependencies: [{name: a, repository: 'file://../a'}]"),
        URL,
    ),
    "helm: path's key in capitals": (chart_needs("name: a, Repository: 'file://../a'"), URL),
    "helm: path with a control": (chart_needs('name: a, repository: "fi\\x01le://../a"'), URL),
    "helm: path for a name": (chart_needs("name: ../../a"), URL),
    "helm: merged path": (chart_needs("name: a, repository: '', <<: {repository: 'file://a'}"), URL),
    "helm: merged address": (chart_needs("name: a, <<: {repository: 'https://a.example/'}"), set()),
    "helm: locked path": (chart_needs("name: a, repository: 'file://../a'", "Chart.lock"), URL),
    "helm: old locked path": (chart_needs("name: a, repository: 'file://a'", "requirements.lock"), URL),
    "helm: lock in UTF-16": (chart_needs("repository: 'file://a'", "Chart.lock", "utf-16"), URL),
    "helm: locked address": (chart_needs("name: a, repository: 'oci://a.example/b'", "Chart.lock"), set()),
    "nupkg: two names": (nuspec('<id xmlns="urn:a">a</id><id>b</id>'), MANIFEST),
    "nupkg: dependency outside": (dependency('id="../canary"'), ESCAPE),
    "nupkg: dependency in a folder": (dependency('id="demo/1.0.0/a"'), ESCAPE),
    "nupkg: dependency on a drive": (dependency('id="C:canary"'), ESCAPE),
    "nupkg: the same after a prefix": (dependency('xmlns:x="urn:a" x:id="a" id="../canary"'), ESCAPE),
    "nupkg: the same before a prefix": (dependency('id="../canary" xmlns:x="urn:a" x:id="a"'), ESCAPE),
    "nupkg: platform's dependency": (runtime_graph(b'"a.b": "1.0"'), set()),
    "nupkg: platform's dependency outside": (runtime_graph(b'"../canary": "1.0"'), ESCAPE),
    "nupkg: name in pieces": (nuspec("<id>a<b>c</b></id>"), MANIFEST),
}

HOOKS = {
    "crate: own library": (crate('[lib]\npath = "src/lib.rs"'), []),
    "crate: library outside": (crate('[lib]\npath = "../canary.rs"'), ["unknown"]),
    "crate: command outside": (crate('[[bin]]\nname = "a"\npath = "../canary.rs"'), ["unknown"]),
    "crate: option for a path": (crate('[[bin]]\nname = "a"\npath = "--print=sysroot=canary"'), ["unknown"]),
    "crate: option after a dot": (crate('[lib]\npath = ".//-V"'), ["unknown"]),
    "crate: option for a test": (crate('[[test]]\npath = "-V"'), ["unknown"]),
    "crate: dash further in": (crate('[lib]\npath = "src/-a.rs"'), []),
    "crate: workspace outside": (crate('workspace = "../canary"'), ["unknown"]),
    "crate: inherited field": (crate("description.workspace = true"), ["unknown"]),
    "crate: members": (crate('[workspace]\ndefault-members = ["a"]'), ["unknown"]),
    "crate: no members": (crate("metadata.workspace = 1\n[workspace]"), []),
    "crate: settings": (package.crate({".cargo/config.toml": b""}), ["unknown"]),
    "crate: toolchain": (package.crate({"rust-toolchain": b"stable\n"}), []),
    "crate: toolchain's folder": (
        package.crate({"rust-toolchain.toml": b'toolchain.path = "a"'}),
        ["unknown"],
    ),
    "nupkg: transform": (package.nupkg(ZipEntry("content/web.config.install.xdt")), ["unknown"]),
    "nupkg: template": (package.nupkg(ZipEntry("content/net45/a.TT")), ["unknown"]),
    "nupkg: template to fill in": (package.nupkg(ZipEntry("Content/a.tt.pp")), ["unknown"]),
    "nupkg: import to fill in": (package.nupkg(ZipEntry("content/Directory.Build.props.pp")), ["unknown"]),
    "nupkg: resources": (content_file("a.resx"), ["unknown"]),
    "nupkg: resources to fill in": (content_file("a.resx.pp"), ["unknown"]),
    "nupkg: two paths in a name": (content_file("a;b/canary"), ["unknown"]),
    "nupkg: dots escaped twice": (content_file("%252e%252e/canary"), ["unknown"]),
    "nupkg: function in a name": (content_file("%24(a)"), ["unknown"]),
    "nupkg: quote in a name": (content_file("a'b"), ["unknown"]),
    "nupkg: two lines in a name": (content_file("a.cs%0Acanary.cs%0A%23.cs"), ["unknown"]),
    "nupkg: CR in a library's name": (package.nupkg(ZipEntry("lib/a.dll\rb.dll")), ["unknown"]),
    "nupkg: bar before dots": (content_file("|../canary.cs"), ["unknown"]),
    "nupkg: control before dots": (package.nupkg(ZipEntry("lib/a/%01../canary.dll")), ["unknown"]),
    "nupkg: usual name": (content_file("$a$ (1)@2x%252B%2520.cs.pp"), []),
    "nupkg: escape in its id": (nuspec("<id>a%2F..%2F..%2Fcanary</id>"), ["unknown"]),
    "nupkg: foreign id": (nuspec("<id>\u00e9_1.a-b</id>"), []),
    "nupkg: property in a dependency": (dependency('id="$(a)"'), ["unknown"]),
    "nupkg: escape in a graph": (runtime_graph(b'"a%2Fb": "1.0"'), ["unknown"]),
    "nupkg: import in a graph": (runtime_graph(b'"#import": []'), []),
    "nupkg: assembly": (assembly("System.Web, Version=4.0.0.0"), []),
    "nupkg: assembly's path": (assembly("../canary.dll"), ["unknown"]),
    "nupkg: type provider": (library("lib/net8.0/a.dll"), ["analyzer"]),
    "nupkg: provider far in": (library("Ref/a.EXE", 2**16 - 9), ["analyzer"]),
    "nupkg: provider's manual": (library("lib/net8.0/a.xml"), []),
    "nupkg: plain library": (package.nupkg(ZipEntry("lib/a.dll", b"MZ" * 99)), []),
    "nupkg: F# script": (content_file("a.fsx"), ["unknown"]),
    "nupkg: Android's transform": (package.nupkg(ZipEntry("content/Transforms/a.xml")), ["unknown"]),
    "nupkg: markup": (content_file("a.xaml"), ["unknown"]),
    "nupkg: sources of packages": (package.nupkg(ZipEntry("content/NuGet.Config.pp")), ["unknown"]),
    "nupkg: a tool's settings": (content_file("tsconfig.json"), ["unknown"]),
    "nupkg: a tool's script": (content_file("Gulpfile.js"), ["unknown"]),
    "nupkg: hidden folder": (content_file(".git/config"), ["unknown"]),
    "nupkg: plain content": (content_file("css/a.min.css"), []),
    "nupkg: no content": (content_file("_._"), []),
    "nupkg: merged settings": (package.nupkg(ZipEntry("content/web.config.transform")), []),
    "nupkg: plain action": (build_action("content"), []),
    "nupkg: markup's action": (build_action("Page"), ["unknown"]),
    "helm: plugin": (package.chart({"plugin.yaml": PLUGIN}), ["unknown"]),
    "helm: template so named": (package.chart({"templates/plugin.yaml": b"a: b"}), []),
    "nupkg: loose graph": (runtime_graph(b"'a': '1.0'"), ["unknown"]),
    "nupkg: template elsewhere": (package.nupkg(ZipEntry("src/a.tt")), []),
    "nupkg: Chocolatey's hook": (
        nuspec("<id>a.Hook</id>", {"hook/pre-install-all.ps1": b""}),
        ["powershell"],
    ),
    "nupkg: its extension": (nuspec("<id>a.extension</id>", {"extensions/a.psm1": b""}), ["powershell"]),
    "nupkg: library": (nuspec("<id>a.Extensions</id>", {"lib/net8.0/a.dll": b""}), []),
    "sdist: default backend": (project("requires = []"), ["setup.py"]),
    "sdist: own default backend": (project('backend-path = ["a"]'), ["setup.py", "build-backend"]),
    "vsix: editor's settings": (defaults({"[a]": {"editor.tabSize": 2}}), []),
    "vsix: a program's path": (defaults({"typescript.tsdk": "canary"}), ["contribution"]),
    "vsix: the same for a language": (defaults({"[a]": {"a.path": "canary"}}), ["contribution"]),
}


@pytest.mark.parametrize("case", OUTCOMES)
def test_outcome(gb, case):
    content, expected = OUTCOMES[case]
    assert outcome(gb, "download", content, "--ecosystem", case.partition(":")[0]) == expected


@pytest.mark.parametrize("case", HOOKS)
def test_hooks(gb, case):
    content, expected = HOOKS[case]
    result = gb.result(gb.file("download", content), "--ecosystem", case.partition(":")[0])
    assert [hook["kind"] for hook in result["package"]["hooks"]] == expected


def test_nupkg_with_two_lists_of_dependencies(gb):
    content = nuspec('<id>a</id><dependencies/><dependencies><dependency id="b"/></dependencies>')
    found = gb.result(gb.file("a.nupkg", content))["package"]["dependencies"]
    assert [dependency["name"] for dependency in found] == ["b"]


HOOKED = b"metadata: {annotations: {helm.sh/hook: pre-install}}"
PLAIN_TARS = {
    "plugin": ({"plugin.yaml": PLUGIN}, ["unknown"]),
    "plugin in a folder": ({"./a/plugin.yaml": PLUGIN, "./a/templates/b.yaml": HOOKED}, ["unknown"]),
    "plugin further down": ({"a/b/plugin.yaml": PLUGIN}, []),
    "second plugin": ({"a/plugin.yaml": b"", "b/plugin.yaml": PLUGIN}, ["unknown"]),
    "plugin's command": ({"plugin.yaml": b"name: a\nPlatformCommand: [{command: a}]"}, ["unknown"]),
    "plugin's long s": ({"plugin.yaml": "name: a\nhoo\u212a\u017f: {install: a}".encode()}, ["unknown"]),
    "plugin's escaped key": ({"plugin.yaml": b'name: a\n"\\x68ooks": {install: a}'}, ["unknown"]),
    "plugin's binary key": ({"plugin.yaml": b"name: a\n!!binary aG9va3M=: {install: a}"}, ["unknown"]),
    "plugin in UTF-16": ({"plugin.yaml": PLUGIN.decode().encode("utf-16")}, ["unknown"]),
    "plugin's completion": ({"plugin.yaml": b"name: a", "plugin.complete": b""}, ["unknown"]),
    "plugin of another program": ({"a/plugin.yaml": b"name: a\nspec: {command: a}"}, []),
    "plugin with no name": ({"plugin.yaml": b"hooks: {install: a}"}, []),
    "plugin that is no YAML": ({"plugin.yaml": b"name: {{ a"}, []),
    "chart at a dot": ({"./Chart.yaml": b"", "./templates/a.yaml": HOOKED}, ["hook"]),
    "the same with no hook": ({"./Chart.yaml": b"", "./templates/a.yaml": b"a: b"}, []),
    "chart in JSON": ({"a/Chart.yaml": b'{"name": "a"}', "a/templates/a.yaml": HOOKED}, ["hook"]),
    "chart in two folders": ({"a/Chart.yaml": b"", "b/templates/a.yaml": HOOKED}, ["hook"]),
    "chart with backslashes": ({"a/Chart.yaml": b"", "a\\templates\\a.yaml": HOOKED}, ["unknown"]),
}


@pytest.mark.parametrize("case", PLAIN_TARS)
def test_helm_hooks_of_a_plain_tar(gb, case):
    files, expected = PLAIN_TARS[case]
    result = gb.result(gb.file("a.tgz", make.gz(make.tar_of(files))))
    assert [hook["kind"] for hook in result.get("package", {}).get("hooks", [])] == expected


def test_helm_takes_no_plugin_without_gzip(gb):
    assert "package" not in gb.result(gb.file("a.tar", make.tar_of({"plugin.yaml": PLUGIN})))
