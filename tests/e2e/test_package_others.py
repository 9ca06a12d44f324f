"""Alpine's packages, Helm charts, editors' extensions, and the jars inside a jar."""

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import ZipEntry, symlink, tar_entry
from support.archives import outcome

MANIFEST, ESCAPE = "ambiguous.manifest", "unsafe_path.escape"
JOB = b'metadata:\n  annotations:\n    helm.sh/hook-weight: "1"\n    "helm.sh/hook": pre-install\n'
STUDIO = b"""<Vsix><Identifier Id="A.B"><Author>C D</Author><Version>2</Version></Identifier>
<Content><VsPackage>a.pkgdef</VsPackage></Content></Vsix>"""
# The content, then its purl, licences, dependencies and hooks.
PACKAGES = {
    "apk": (
        package.apk(
            symlink("bin/sh", "/bin/box"),
            fields="license = MIT\ndepend = a>=1 !b\ndepend = so:libc.so\n",
            scripts={".post-install": b"true"},
        ),
        *("pkg:apk/demo@1.0-r0", ["MIT"], [("a", ">=1", "runtime"), ("so:libc.so", None, "runtime")]),
        [("post-install", ".post-install", None)],
    ),
    "helm": (
        package.chart(
            {
                "templates/a.yaml": b"{{- if .Values.on }}\n",
                "charts/b/templates/job.yaml": JOB,
                "README.md": JOB,
            },
            fields="annotations: {artifacthub.io/license: MIT}\n"
            "dependencies: [{name: b, version: 1.10, condition: on}]",
        ),
        *("pkg:helm/demo@1.0.0", ["MIT"], [("b", "1.10", "optional")]),
        [("hook", "demo/charts/b/templates/job.yaml", "pre-install")],
    ),
    "helm: of the first version": (
        package.chart({"requirements.yaml": b"dependencies: [{name: b}]", "charts/b-1.tgz": package.chart()}),
        *("pkg:helm/demo@1.0.0", [], [("b", None, "runtime")], [("unknown", "demo/charts/b-1.tgz", None)]),
    ),
    "vsix": (
        package.vsix(
            license="MIT", main="a.js", extensionDependencies=["a.b"], scripts={"vscode:uninstall": "node b"}
        ),
        *("pkg:vscode-extension/example/demo@1.0.0", ["MIT"], [("a.b", None, "runtime")]),
        [("activation", "extension/package.json", "a.js"), ("uninstall", "extension/package.json", "node b")],
    ),
    "vsix: for Visual Studio": (
        make.zip_of({"extension.vsixmanifest": STUDIO}),
        *("pkg:vscode-extension/C%20D/A.B@2", [], [], [("asset", "extension.vsixmanifest", "a.pkgdef")]),
    ),
}


def rows(items):
    return [tuple(item.values()) for item in items]


@pytest.mark.parametrize("case", PACKAGES)
def test_what_is_read(gb, case):
    content, *expected = PACKAGES[case]
    found = gb.result(gb.file("download", content), "--expect", expected[0])["package"]
    assert found["ecosystem"] == case.partition(":")[0]
    assert [found["purl"], found["licenses"], rows(found["dependencies"]), rows(found["hooks"])] == expected


FAULTS = {
    "apk: two names": (package.apk(fields="pkgname = other\n"), MANIFEST),
    "apk: a second manifest": (
        package.apk(tar_entry(".PKGINFO", b"pkgname = other\n")),
        "ambiguous.duplicate_member",
    ),
    "apk: above the root": (package.apk(tar_entry("../canary.txt")), ESCAPE),
    "apk: for Android": (make.zip_of({"AndroidManifest.xml": b""}), "ambiguous.ecosystem"),
    "helm: a manifest in another folder": (
        package.chart({}, tar_entry("a/Chart.yaml", b"name: other")),
        "ambiguous.duplicate_member",
    ),
    "helm: a name in another case": (package.chart(fields="Name: other"), MANIFEST),
    "helm: a name among the requirements": (package.chart({"requirements.yaml": b"name: other"}), MANIFEST),
    "helm: a manifest after a dot": (
        package.chart({}, tar_entry("./Chart.yaml", b"name: other")),
        "ambiguous.duplicate_member",
    ),
    "helm: a manifest after a backslash": (package.chart({"a\\Chart.yaml": b""}), "ambiguous.member_name"),
    "helm: out of its folder": (package.chart({"../canary.txt": b""}), ESCAPE),
    "vsix: two identities": (package.vsix(name="other"), MANIFEST),
    "vsix: a list for a name": (package.vsix(name=["a/../../canary"]), ESCAPE),
    "vsix: a translated publisher": (package.vsix(name=None, publisher="%a%"), ESCAPE),
    "vsix: a publisher alone": (package.vsix(name=None, publisher="../canary"), ESCAPE),
    "vsix: a list for a version": (package.vsix(name=None, version=["1/../../canary"]), ESCAPE),
    "vsix: an empty publisher": (
        make.zip_of({"extension/package.json": b'{"publisher": "", "name": "./canary", "version": "1"}'}),
        ESCAPE,
    ),
    "vsix: an encoded parent": (package.vsix(ZipEntry("%2E%2E/canary.txt")), ESCAPE),
}


@pytest.mark.parametrize("case", FAULTS)
def test_what_rejects(gb, case):
    content, expected = FAULTS[case]
    assert outcome(gb, "download", content, "--ecosystem", case.partition(":")[0]) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.apk", make.zip_of({"classes.dex": b"1"})),
        ("a.pkg.tar.gz", make.gz(make.tar_of({".PKGINFO": b"pkgname = a\n", ".MTREE": b""}))),
        ("a.tar", make.tar_of({"a/Chart.yaml": b"name: a\nversion: '{{ version }}'\n"})),
        ("a.tar", make.tar_of({"manifest.json": b'{"name": "a"}'})),
    ],
    ids=["Android", "Arch Linux", "template of a chart", "some manifest"],
)
def test_lookalikes_are_plain_archives(gb, name, content):
    assert gb.result(gb.file(name, content))["kind"] == "archive"


def library(name, *more):
    return make.zip_of(package.maven_files(name), *more)


def test_jars_inside_a_jar_are_listed(gb):
    inside = [
        ZipEntry("BOOT-INF/lib/a.jar", library("a"), method=0),
        ZipEntry("b.war", library("b", ZipEntry("WEB-INF/lib/c.jar", library("c")))),
        ZipEntry("lib/bare.jar", make.zip_of({"A.class": b""})),
        ZipEntry("test/broken.jar", b"PK\3\4"),
        *(ZipEntry(name, data) for name, data in package.maven_files("shaded").items()),
    ]
    report = gb.scan(gb.file("demo-1.0.jar", package.jar(*inside)))
    assert (report["verdict"], report["complete"], report["findings"]) == ("accepted", True, [])
    assert rows(report["result"]["package"]["bundled"]) == [
        ("META-INF/maven/org.example/shaded/pom.properties", "pkg:maven/org.example/shaded@1.0"),
        ("BOOT-INF/lib/a.jar", "pkg:maven/org.example/a@1.0"),
        ("b.war", "pkg:maven/org.example/b@1.0"),
        ("b.war!/WEB-INF/lib/c.jar", "pkg:maven/org.example/c@1.0"),
        ("lib/bare.jar", None),
        ("test/broken.jar", None),
    ]


def test_jar_too_deep_to_name_leaves_the_report_incomplete(gb):
    content = library("a")
    for _ in range(4):
        content = make.zip_of({"a.jar": content})
    report = gb.scan(gb.file("a.jar", content), "--limit", "max_nesting=2")
    assert (report["verdict"], report["complete"]) == ("accepted", False)


MODULES = {
    "processor": ("", b"javax/annotation/processing/Processor", ["annotation-processor"]),
    "plugin": ("META-INF/versions/9/", b"com/sun/source/util/Plugin", ["compiler-plugin"]),
    "long letters": ("", b"\xc1\xa3om.sun/source/util/Plugi\xe0\x81\xae", ["compiler-plugin"]),
    "other service": ("", b"java/sql/Driver", []),
    "test data": ("data/", b"com/sun/source/util/Plugin", []),
}


@pytest.mark.parametrize("case", MODULES)
def test_compiler_service_of_a_module_is_a_hook(gb, case):
    folder, service, kinds = MODULES[case]
    content = package.jar(ZipEntry(folder + "module-info.class", b"\xca\xfe\xba\xbe" + service))
    assert [hook["kind"] for hook in gb.result(gb.file("a.jar", content))["package"]["hooks"]] == kinds


HIDDEN_KEYS = {
    "translated scripts": ({"scripts": "%a%"}, ["unknown"]),
    "translated contributions": ({"contributes": "%a%"}, ["unknown"]),
    "translated settings": ({"contributes": {"configurationDefaults": {"[c]": "%a%"}}}, ["contribution"]),
    "translated title": ({"displayName": "%a%", "scripts": {"test": "true"}}, []),
}


@pytest.mark.parametrize("case", HIDDEN_KEYS)
def test_extension_whose_keys_only_the_editor_sees(gb, case):
    fields, kinds = HIDDEN_KEYS[case]
    found = gb.result(gb.file("a.vsix", package.vsix(**fields)))["package"]
    assert [hook["kind"] for hook in found["hooks"]] == kinds


def studio(sections: str, files: dict[str, bytes]) -> bytes:
    manifest = f'<PackageManifest><Metadata><Identity Id="a"/></Metadata>{sections}</PackageManifest>'
    return make.zip_of({"extension.vsixmanifest": manifest.encode(), **files})


SETUP = rb'{"extensionDir": "[installdir]\\Common7\\IDE\\Extensions\\a.b", "files": [{"fileName": "/a"}]}'
STUDIO_ASSETS = {
    "setup files": (
        "",
        {"manifest.json": SETUP, "catalog.json": b"\xef\xbb\xbf{}"},
        ["manifest.json", "catalog.json"],
    ),
    "a deeper manifest": ("", {"web/manifest.json": b"//"}, []),
    "a moved folder": ("", {"%24MSBuild/a.targets": b""}, ["%24MSBuild/a.targets"]),
    "a nested extension": ('<Dependencies><Dependency Location="b.vsix"/></Dependencies>', {}, ["b.vsix"]),
    "an old nested one": (
        "<References><Reference><VsixPath>b.vsix</VsixPath></Reference></References>",
        {},
        ["b.vsix"],
    ),
    "a plain dependency": ('<Dependencies><Dependency Id="b"/></Dependencies>', {}, []),
    "a second section": ('<Assets xmlns="urn:a"/><Assets><Asset Path="a.dll"/></Assets>', {}, ["a.dll"]),
}


@pytest.mark.parametrize("case", STUDIO_ASSETS)
def test_what_visual_studio_installs_is_an_asset(gb, case):
    sections, files, assets = STUDIO_ASSETS[case]
    hooks = gb.result(gb.file("a.vsix", studio(sections, files)))["package"]["hooks"]
    assert [(hook["kind"], hook["command"] or hook["member"]) for hook in hooks] == [
        ("asset", a) for a in assets
    ]


SETUP_FAULTS = {
    "a parent": ("manifest.json", SETUP.replace(b"Common7", b".."), ESCAPE),
    "another root": ("Manifest%2Ejson", SETUP.replace(b"[installdir]", b"[installdir]2"), ESCAPE),
    "a listed file": ("manifest.json", SETUP.replace(b"/a", b"/../canary"), ESCAPE),
    "in the catalog": ("catalog.json", b'{"packages": [{"EXTENSIONDIR": "canary"}]}', ESCAPE),
    "a repeated key": ("manifest.json", b'{"extensionDir": "canary", ' + SETUP[1:], MANIFEST),
    "loose JSON": ("manifest.json", b"{extensionDir: 'canary'}", "malformed.json"),
}


@pytest.mark.parametrize("case", SETUP_FAULTS)
def test_setup_file_must_stay_in_the_folder_of_visual_studio(gb, case):
    name, content, code = SETUP_FAULTS[case]
    assert gb.scan(gb.file("a.vsix", studio("", {name: content})))["rejection"]["code"] == code
