"""Files that an installer takes, though they do not look like its packages."""

import bz2

import archive_maker as make
import package_maker as package
import pytest
from support.archives import outcome

ESCAPED_LIST = b'[{"\\u0043onfig": "c", "Layers": []}]'
STEPS = b'{"config": {"OnBuild": ["RUN true"]}}'
SCRIPT = b'{"name": "a", "version": "1.0.0", "scripts": {"postinstall": "true"}}'
EXTENSION = b'{"publisher": "a", "name": "b", "version": "1.0.0"}'
PROGRAM = EXTENSION.replace(b"{", b'{"main": "a",')
NUSPEC = b"<package><metadata><id>a</id><version>1.0.0</version></metadata></package>"
CONTROL = make.tar_entry(".post-install", b"a")
LINK_TO_CRATE = make.symlink("a-1.0.0/b", ".")
MANIFEST_BEHIND_LINK = make.tar_entry("a-1.0.0/b/Cargo.toml", b'[package]\nname = "a"')


def extension(manifest, *more):
    return make.zip_of({"extension/package.json": manifest, **dict.fromkeys(more, PROGRAM)})


def rust(folder, manifest, file="Cargo.toml"):
    return make.tar_of({f"{folder}/{file}": manifest, f"{folder}/build.rs": b"a"})


def with_mode_of_link(name, text):
    return make.zipped(make.ZipEntry(name, text, mode=0o120644, method=0))


def saved(config, images=ESCAPED_LIST):
    return make.tar_of({"manifest.json": images, "c": config})


HOOKS = {
    "deb: part": (make.ar(("debian-split", b"2.1\n"), ("data.1", b"!<ar")), ["unknown"]),
    "vsix: manifest as a link": (with_mode_of_link("extension/package.json", PROGRAM), ["unknown"]),
    "apk: Arch's mark": (package.apk(scripts={".MTREE": b"", ".post-install": b"a"}), ["post-install"]),
    "apk: Arch's mark and a link": (
        make.gz(make.tar_entry(".PKGINFO") + make.tar_entry(".MTREE"))
        + make.gz(make.tar(make.hardlink("a", "b"))),
        ["unknown"],
    ),
    "apk: no manifest": (make.gz(CONTROL) + make.gz(make.tar_of({"a": b""})), ["post-install"]),
    "apk: after a skipped member": (
        make.gz(make.tar_entry("a", kind="\0") + CONTROL) + make.gz(make.tar()),
        ["post-install", "unknown"],
    ),
    "apk: after a plain member": (make.gz(make.tar_entry("a") + CONTROL) + make.gz(make.tar()), []),
    "apk: a folder's size": (
        make.gz(make.tar_entry(".a") + make.tar_entry("b", kind="5", size=512))
        + make.gz(make.tar_of({"c": b"c"})),
        ["unknown"],
    ),
    "apk: prefix in GNU's header": (
        make.gz(CONTROL) + make.gz(make.tar(make.tar_entry("a", magic=make.GNU, prefix=b"b"))),
        ["post-install", "unknown"],
    ),
    "apk: sparse name": (
        make.gz(CONTROL) + make.gz(make.tar(make.pax_sparse("a", 1, [(0, b"1")], "0.1"))),
        ["post-install", "unknown"],
    ),
    "apk: one gzip member": (make.gz(make.tar(CONTROL)), []),
    "apk: Arch's own": (make.tar_of({".PKGINFO": b"", ".MTREE": b"", "etc/apk/a": b""}), []),
    "conda: other info": (make.tar_of({"a/b": b""}, make.symlink("info", "a")), []),
    "crate: no version": (rust("a-0.0.0", b'[package]\nname = "a"'), ["build-script"]),
    "crate: padded version": (
        rust("a-1.0.0", b'[package]\nname = "a"\nversion = " 1.0.0"'),
        ["build-script"],
    ),
    "crate: unreadable": (rust("a-1.0.0", b"["), ["unknown"]),
    "crate: other case": (rust("a-1.0.0", b"", "cargo.toml"), ["unknown"]),
    "crate: through a link": (make.tar(LINK_TO_CRATE, MANIFEST_BEHIND_LINK), ["unknown"]),
    "crate: link elsewhere": (make.tar_of({"a-1.0.0/c/Cargo.toml": b""}, LINK_TO_CRATE), []),
    "crate: decoy in other case": (
        make.tar_of({"a-1.0.0/cargo.toml": b"", "a-1.0.0/Cargo.toml": b"[workspace]"}),
        ["unknown"],
    ),
    "crate: two tables": (
        rust("a-1.0.0", b'package.name = "b"\nproject.name = "a"'),
        ["build-script", "unknown"],
    ),
    "crate: late rename": (
        make.tar(make.pax(("comment", "a\n"), ("path", "a")), make.tar_entry("a-1.0.0/Cargo.toml")),
        ["unknown"],
    ),
    "crate: Solaris's rename": (
        make.tar(make.pax(("path", "a"), kind="X"), make.tar_entry("a-1.0.0/Cargo.toml")),
        ["unknown"],
    ),
    "crate: branch": (rust("a-main", b'[package]\nname = "a"'), []),
    "crate: workspace": (rust("a-1.0.0", b"[workspace]"), []),
    "npm: drive": (make.tar_of({"a/c:package.json": SCRIPT}), ["unknown"]),
    "npm: share": (make.tar_of({"a/\\\\b\\c\\package.json": SCRIPT}), ["unknown"]),
    "npm: drive and decoy": (
        make.tar_of({"./package/package.json": b'{"name": "a", "version": "1"}', "a/c:package.json": SCRIPT}),
        ["unknown"],
    ),
    "npm: drive over another": (
        make.tar_of({"a/package.json": b"{}", "a/c:package.json": SCRIPT}),
        ["unknown"],
    ),
    "npm: case and decoy": (
        make.tar_of({"./a/package.json": b"{}", "b/Package.json": SCRIPT}),
        ["postinstall"],
    ),
    "npm: other case": (make.tar_of({"a/Package.json": SCRIPT}), ["postinstall"]),
    "npm: last dot": (make.tar_of({"a/package.json.": SCRIPT}), ["unknown"]),
    "npm: backslash": (make.tar_of({"a\\package.json": SCRIPT}), ["unknown"]),
    "npm: only gyp": (make.tar_of({"a/binding.gyp": b"{}"}), ["install"]),
    "npm: only a bundle": (make.tar_of({"a/node_modules/b/package.json": SCRIPT}), ["postinstall"]),
    "npm: only a shell": (make.tar_of({"a/node_modules/.bin/sh": b"a"}), ["unknown"]),
    "npm: shell at the dot": (make.tar_of({"./node_modules/b/node_modules/.bin/node": b"a"}), ["unknown"]),
    "npm: shell of a scope": (make.tar_of({"a/.bin/sh": b"a"}), ["unknown"]),
    "npm: shell after a drive": (make.tar_of({"a/c:.bin/sh": b"a"}), ["unknown"]),
    "npm: shell after a backslash": (make.tar_of({"a\\node_modules\\.bin\\node.cmd": b"a"}), ["unknown"]),
    "npm: only an odd name": (make.tar_of({"a/node_modules/b:c/d": b"a"}), ["unknown"]),
    "npm: other commands": (make.tar_of({"a/.bin/b": b"a", "a/node_modules/.bin/c": b"a"}), []),
    "npm: too deep": (make.tar_of({"a/b/package.json": SCRIPT, "a/c:d": b""}), []),
    "sdist: drive": (make.tar_of({"a/c:setup.py": b"a"}), ["setup.py"]),
    "sdist: drive and dot": (make.tar_of({"a/c:./setup.py": b"a"}), ["setup.py"]),
    "nupkg: escaped manifest": (make.zip_of({"a%2Enuspec": NUSPEC, "build/a.targets": b""}), ["msbuild"]),
    "vsix: backslash": (make.zip_of({"extension\\package.json": PROGRAM}), ["unknown", "activation"]),
    "vsix: one manifest": (extension(PROGRAM), ["activation"]),
    "vsix: replaced manifest": (extension(EXTENSION, "extensionpackage.json"), ["unknown", "unknown"]),
    "vsix: leading out": (extension(EXTENSION.replace(b'"a"', b'"../a"')), ["unknown"]),
    "vsix: no publisher": (extension(b'{"main": "a"}'), []),
    "jar: no manifest": (
        make.zip_of({"META-INF/services/javax.annotation.processing.Processor": b"A"}),
        ["annotation-processor"],
    ),
    "oci: escaped list": (saved(STEPS), ["unknown"]),
    "oci: no layers": (saved(STEPS, b'[{"Config": "c"}]'), ["unknown"]),
    "oci: escaped steps": (saved(STEPS.replace(b"B", b"\\u0042")), ["unknown"]),
    "oci: steps far in": (saved(b" " * (2**16 - 16) + STEPS), ["unknown"]),
    "oci: linked list": (
        make.tar_of({"a": b"[]", "c": STEPS}, make.symlink("manifest.json", "a")),
        ["unknown"],
    ),
    "oci: first format": (
        make.tar_of({"a/json": STEPS, "a/layer.tar": make.tar_of({"a": b""})}),
        ["unknown"],
    ),
    "oci: no steps": (saved(b'{"config":{"OnBuild":null}}'), []),
    "oci: another list": (saved(STEPS, b'{"name": "a"}'), []),
}


@pytest.mark.parametrize("case", HOOKS)
def test_hooks(gb, case):
    content, expected = HOOKS[case]
    result = gb.result(gb.file("download", content))
    assert [hook["kind"] for hook in result.get("package", {}).get("hooks", [])] == expected


OLD_DEBS = {
    "tar": ("a.tar", make.tar(make.tar_entry(b"0.939000\n99\n\x1f\x8b\x08\x04")), "ambiguous.polyglot"),
    "folder": ("a.tar", make.tar_of({"0.93/a": b"a"}), set()),
    "numbers": ("a.txt", b"0.939000\n99\n" * 99, set()),
}


@pytest.mark.parametrize("case", OLD_DEBS)
def test_oldest_format_of_debs(gb, case):
    name, content, expected = OLD_DEBS[case]
    assert outcome(gb, name, content) == expected


MAGIC = b"ADB.pckg"
NEW_APKS = {
    "plain": (MAGIC, True),
    "deflate": (b"ADBd" + make.deflate(MAGIC), True),
    "chosen compression": (b"ADBc\x01\x09" + make.deflate(MAGIC), True),
    "word": (b"ADBdriver/a", False),
    "other word": (b"ADBclient/a", False),
}


@pytest.mark.parametrize("case", NEW_APKS)
def test_apk_of_version_3(gb, case):
    name, is_apk = NEW_APKS[case]
    assert outcome(gb, "a.tar", make.tar(make.tar_entry(name))) == ("ambiguous.polyglot" if is_apk else set())


CLASS_PATHS = {
    "index alone": make.zip_of({"META-INF/INDEX.LIST": b"JarIndex-Version: 1.0\n\n../a.jar\na\n"}),
    "index as a link": with_mode_of_link("META-INF/INDEX.LIST", b"JarIndex-Version: 1.0\n\nfile:a.jar\na\n"),
    "in a wheel": package.wheel({"META-INF/MANIFEST.MF": b"Class-Path: ../a.jar\n"}),
}


@pytest.mark.parametrize("case", CLASS_PATHS)
def test_class_path_of_any_zip(gb, case):
    assert "note.url_dependency" in outcome(gb, "a.zip", CLASS_PATHS[case])


ON_A_PATH = b"name: a\nversion: 1.0.0\ndependencies: [{name: b, repository: 'file://../b'}]"
RIVAL_URLS = {
    "crate": rust("a-0.0.0", b'package.name = "a"\ndependencies.b.path = "../b"'),
    "chart at a dot": make.tar_of({"./Chart.yaml": ON_A_PATH}),
    "chart in two folders": make.tar_of({"a/Chart.yaml": b"{}", "b/requirements.yaml": ON_A_PATH}),
    "sdist": make.tar_of({"a/pyproject.toml": b'build-system.requires = ["b @ file:b"]'}),
    "sdist by a symlink": make.tar_of({"a/b": b""}, make.symlink("a/pyproject.toml", "b")),
    "sdist by a hard link": make.tar_of({"a/b": b""}, make.hardlink("a/pyproject.toml", "a/b")),
    "sdist as a link": with_mode_of_link("pyproject.toml", b'build-system.requires = ["b @ file:b"]'),
    "sdist in npm": package.npm(make.tar_entry("package/PKG-INFO", b"Requires-Dist: b @ file:b\n")),
}


@pytest.mark.parametrize("case", RIVAL_URLS)
def test_url_of_a_rival(gb, case):
    assert "note.url_dependency" in outcome(gb, "download", RIVAL_URLS[case])


def test_short_text_is_no_apk(gb):
    assert outcome(gb, "a.csv", b"ADBd,b\n1,2\n") == set()


CONDA_INDEXES = {
    "behind a link": (make.tar_of({"a/index.json": b"{}"}, make.symlink("info", "a")), "unsafe_path.link"),
    "as Windows names it": (make.tar_of({"info./index.json": b"{}"}), "malformed.package"),
    "written through a link": (
        make.tar(make.folder("info/"), make.symlink("a", "info"), make.tar_entry("a/index.json", b"{}")),
        "malformed.package",
    ),
    "behind a link of Windows": (
        make.tar_of({"a/b/index.json": b"{}"}, make.symlink("info", "a\\b")),
        "unsafe_path.link",
    ),
    "elsewhere": (make.tar_of({"a/b": b"", "c/index.json": b"{}"}, make.symlink("info", "a")), set()),
}


@pytest.mark.parametrize("case", CONDA_INDEXES)
def test_hidden_index_of_conda(gb, case):
    content, expected = CONDA_INDEXES[case]
    assert outcome(gb, "a.tar.bz2", bz2.compress(content)) == expected


@pytest.mark.parametrize(("name", "expected"), [("a.tar.gz", set()), ("a.tar.bz2", "unsafe_path.link")])
def test_hidden_index_in_gzip(gb, name, expected):
    assert outcome(gb, name, make.gz(CONDA_INDEXES["behind a link"][0])) == expected
