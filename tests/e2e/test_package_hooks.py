"""Hooks where the installer finds them: through links, in any layout, and for every installer that fits."""

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import ZipEntry, symlink, tar_entry
from differential.mutants import SCRIPTED, binary
from differential.tars import Header, pack, pax, record
from support.archives import outcome
from support.packages import conda, crate, locked, noarch, npm

URL = {"note.url_dependency"}
BUILDING = b'{"scripts": {"preinstall": "true"}}'
SITE = "lib/python3.12/site-packages"


def renamed(stored, path, data, files):
    """An npm package with a member whose header says `stored`, and whose PAX record says `path`."""
    member = pack([pax(record(b"path", path.encode())), Header(stored.encode(), data)])
    entries = [tar_entry(f"package/{name}", content) for name, content in files.items()]
    return package.npm(*entries, member)


HOOKS = {
    "wheel: start file": (package.wheel({"a.start": b"# note\ndemo:go\n"}), ["start"]),
    "wheel: start file of comments": (package.wheel({"a.start": b"# demo:go\n"}), []),
    "wheel: start file deeper down": (package.wheel({"demo/a.start": b"demo:go\n"}), []),
    "wheel: customizer behind a path": (
        package.wheel({"a.pth": b"sub\n", "sub/sitecustomize.py": b""}),
        ["sitecustomize"],
    ),
    "wheel: zip on the path": (package.wheel({"a.pth": b"demo/a.egg/x\n", "demo/a.egg": b""}), ["pth"]),
    "wheel: path like a comment": (
        package.wheel({"a.pth": b" #/../z\n", "z/sitecustomize.py": b""}),
        ["pth", "sitecustomize"],
    ),
    "wheel: path after a rare line end": (package.wheel({"a.pth": b"\v#/../z\n", "z": b""}), ["pth"]),
    "wheel: path before a rare space": (package.wheel({"a.pth": b"z\xc2\xa0\n", "z": b""}), ["pth"]),
    "wheel: path that starts with a space": (package.wheel({"a.pth": b" z\n", " z": b""}), ["pth"]),
    "wheel: path that ends in a dot": (package.wheel({"a.pth": b"z.\n", "z.": b""}), ["pth"]),
    "wheel: path in another case": (package.wheel({"a.pth": b"Z\n", "z": b""}), ["pth"]),
    "wheel: plain paths": (
        package.wheel(
            {"a.pth": b"# it's: z\r\n\r\n./a-1.0\r\n.\r\na-1.0/b/\r\n", "z": b"", "a-1.0/b/c": b""}
        ),
        [],
    ),
    "wheel: path to a compiled module": (
        package.wheel({"a.pth": b"__pycache__/z.cpython-311.pyc\n", "z.py": b""}),
        ["pth"],
    ),
    "wheel: path that starts like an import": (
        package.wheel({"a.pth": b"important\n", "important/a": b""}),
        [],
    ),
    "wheel: path to the commands": (package.wheel({"a.pth": b"../../../bin\n", "bin/a": b""}), ["pth"]),
    "wheel: absolute path": (package.wheel({"a.pth": b"/z\n", "z/a": b""}), ["pth"]),
    "wheel: path to what another package holds": (package.wheel({"a.pth": b"z\n"}), ["pth"]),
    "wheel: customizer in the library": (
        package.wheel({"a.data/data/lib/python3.12/sitecustomize.py": b""}),
        ["sitecustomize"],
    ),
    "wheel: library in a zip": (package.wheel({"a.data/data/lib/python312.zip": b""}), ["sitecustomize"]),
    "wheel: another home for Python": (package.wheel({"a.data/data/pyvenv.cfg": b""}), ["sitecustomize"]),
    "wheel: script by way of data": (package.wheel({"a.data/data/bin/python": b""}), ["script"]),
    "wheel: dot that Windows drops": (package.wheel({"a.pth.": b"import a"}), ["pth"]),
    "npm: backslash that bundles another folder": (
        npm({"node_modules/a\\b/c": b"", "node_modules/a/b/package.json": SCRIPTED}),
        ["unknown"],
    ),
    "npm: backslash within a scope": (npm({"node_modules/@a/./b\\c": b""}), ["unknown"]),
    "npm: backslash within a bundled package": (npm({"node_modules/a/b\\c": b""}), []),
    "deb: script in the payload": (package.deb(tar_entry("./var/lib/dpkg/tmp.ci/postinst")), ["unknown"]),
    "deb: script in the payload, through a link": (
        package.deb(symlink("./d", "var/lib/dpkg/tmp.ci"), tar_entry("./d/postinst")),
        ["unknown"],
    ),
    "deb: script in the payload, through the system's link": (
        package.deb(tar_entry("./var/lib/other/tmp.ci/postinst")),
        ["unknown"],
    ),
    "deb: settings of dpkg": (package.deb(tar_entry("./etc/dpkg/dpkg.cfg.d/a")), ["unknown"]),
    "deb: a user's settings of dpkg": (package.deb(tar_entry("./root/.dpkg.cfg")), ["unknown"]),
    "deb: settings of apt": (package.deb(tar_entry("./etc/apt/apt.conf.d/a")), ["unknown"]),
    "deb: preloaded library": (package.deb(tar_entry("./etc/ld.so.preload")), ["unknown"]),
    "deb: command that dpkg runs": (package.deb(tar_entry("./usr/local/sbin/rm")), ["unknown"]),
    "deb: parent of the system's link": (package.deb(tar_entry("./usr/share/a/../dpkg/a")), ["unknown"]),
    "deb: such names elsewhere": (
        package.deb(
            tar_entry("./usr/share/doc/a/apt.conf"), tar_entry("./usr/share/a/rm"), tar_entry("./usr/bin/a")
        ),
        [],
    ),
    "deb: folders of dpkg": (
        package.deb(make.folder("./var/lib/dpkg/info/"), tar_entry("./usr/lib/dpkg/a")),
        [],
    ),
    "conda: module of another system": (conda({"site-packages/msvcrt.py": b""}), ["sitecustomize"]),
    "conda: package of another system": (conda({f"{SITE}/nt/__init__.pyc": b""}), ["sitecustomize"]),
    "conda: module of Jython": (conda({"site-packages/org/python/core.py": b""}), ["sitecustomize"]),
    "conda: such a module behind a path": (
        conda({"site-packages/a.pth": b"a\n", "site-packages/a/_winapi.py": b""}),
        ["sitecustomize"],
    ),
    "conda: such a package by a link": (
        conda({"site-packages/a/__init__.py": b""}, symlink("site-packages/nt", "a")),
        ["sitecustomize"],
    ),
    "conda: module where the compiler starts": (conda({"compileall.py": b""}), ["sitecustomize"]),
    "conda: modules that the compiler leaves alone": (
        conda({"site-packages/a/nt.py": b"", "site-packages/org/a.py": b"", "bin/a.py": b""}),
        [],
    ),
    "rpm: account": (
        package.rpm(tags=[(1047, ["demo", "user(a)"]), (1113, ["1", "dSBhIDAA"])]),
        ["sysusers"],
    ),
    "rpm: account by name alone": (
        package.rpm(tags=[(1047, ["user(a)", "users(a)"]), (1113, ["", "1"])]),
        [],
    ),
    "sdist: beside the folder": (package.sdist({}, tar_entry("setup.py")), ["setup.py"]),
    "sdist: through a parent part": (package.sdist({"a/../setup.py": b""}), ["setup.py"]),
    "sdist: a letter that macOS folds": (package.sdist({"\u017fetup.py": b""}), ["setup.py"]),
    "sdist: a script for Windows alone": (
        package.sdist({"setup.py ": b"", "pyproject.toml": b""}),
        ["setup.py", "build-backend"],
    ),
    "sdist: a project beside the script's folder": (
        make.gz(
            make.tar_of(
                {"demo-1.0/PKG-INFO": package.METADATA, "demo-1.0/setup.py": b"", "pyproject.toml": b""}
            )
        ),
        ["setup.py", "build-backend"],
    ),
    "sdist: deeper down": (package.sdist({"a/setup.py": b""}), []),
    "npm: bundled gyp": (npm({"node_modules/@s/b/binding.gyp": b"{}"}), ["install"]),
    "npm: bundled gyp with a script": (
        npm(
            {
                "node_modules/b/binding.gyp": b"",
                "node_modules/b/package.json": b'{"scripts": {"preinstall": "true"}}',
            }
        ),
        ["preinstall"],
    ),
    "npm: bundled gyp with a script in another folder": (
        npm({"node_modules/b/binding.gyp": b"", "node_modules/b./package.json": BUILDING}),
        ["preinstall", "install"],
    ),
    "npm: bundled gyp with a script in another file": (
        npm({"node_modules/b/binding.gyp": b"", "node_modules/b/Package.json": BUILDING}),
        ["preinstall", "install"],
    ),
    "npm: bundled gyp with a script that a lock file lacks": (
        npm(
            {
                "node_modules/b/binding.gyp": b"",
                "node_modules/b/package.json": BUILDING,
                "node_modules/.package-lock.json": b'{"packages": {"node_modules/b": {}}}',
            }
        ),
        ["preinstall", "install"],
    ),
    "npm: bundled under its header's name alone": (
        renamed("package/node_modules/b/package.json", "node_modules/\u00e9/package.json", SCRIPTED, {}),
        ["unknown"],
    ),
    "npm: gyp that its header's name parts from the script": (
        renamed(
            "package/binding.gyp",
            "package/node_modules/\u00e9/binding.gyp",
            b"",
            {"node_modules/\u00e9/package.json": BUILDING},
        ),
        ["preinstall", "install"],
    ),
    "npm: gyp of a test": (npm({"test/binding.gyp": b"{}"}), []),
    "npm: bundled under a misleading name": (
        npm({"node_modules/my-node_modules/package.json": SCRIPTED}),
        ["postinstall"],
    ),
    "npm: gyp beside ./package": (package.npm(tar_entry("./binding.gyp"), root="./package/"), ["install"]),
    "npm: script that is a list": (npm({}, scripts={"install": ["true"]}), ["install"]),
    "npm: dependency inside": (
        npm({}, dependencies={"a": "file:a", "b": "user/repo", "c": "~1"}),
        ["local-dependency"],
    ),
    **{
        f"npm: a dependency on {source}": (npm({}, dependencies={"a": source}), ["local-dependency"])
        for source in [
            "x_:/../canary",
            "a/b c",
            "a/b@c",
            "a/#b",
            "a/b#%",
            "1:a.tgz",
            "git@a.invalid:b/c",
            "~/a",
        ]
    },
    **{
        f"npm: a dependency on {source}": (npm({}, dependencies={"a": source}), [])
        for source in ["a/b.js#semver:^1", "git@github.com:a/b.git", "git+ssh://a.invalid/b", "npm:@a/b@1"]
    },
    "npm: link in the shrinkwrap": (
        npm({"npm-shrinkwrap.json": b'{"packages": {"node_modules/a": {"link": true}}}'}),
        ["local-dependency"],
    ),
    "npm: link in the lock that stands in for a shrinkwrap": (
        npm({"package-lock.json": b'{"packages": {"node_modules/a": {"link": true}}}'}),
        ["local-dependency"],
    ),
    "npm: an ordinary lock": (
        npm({"package-lock.json": b'{"packages": {"": {}, "node_modules/a": {"version": "1.0.0"}}}'}),
        [],
    ),
    "npm: a locked path that calls itself dev": (
        locked({"resolved": "file:a.tgz", "dev": True}, dev=True),
        ["local-dependency", "unknown"],
    ),
    "npm: a locked package's dependency": (locked({"dependencies": {"b": "file:b"}}), ["local-dependency"]),
    "npm: a script in the shrinkwrap": (locked({"scripts": {"install": "true"}}), ["install", "unknown"]),
    "npm: a script in the hidden lock file": (
        npm({"node_modules/.package-lock.json": b'{"packages": {"node_modules/a": %s}}' % SCRIPTED}),
        ["postinstall", "unknown"],
    ),
    "npm: a folder that the lock makes a package": (
        npm({"npm-shrinkwrap.json": b'{"packages": {"": {}, "node_modules/@s/a": {}, "a": {}}}'}),
        ["local-dependency"],
    ),
    "npm: a lock file with a merge conflict": (
        npm({"npm-shrinkwrap.json": b"{\n<<<<<<< a\n=======\n>>>>>>> b\n}"}),
        ["unknown"],
    ),
    "npm: workspaces": (npm({}, workspaces=["a"]), []),
    "npm: workspaces beside a bundle": (
        npm({}, workspaces=["a"], bundleDependencies=True),
        ["local-dependency"],
    ),
    "npm: dependencies as a list": (npm({}, dependencies=["file:a", "b"]), ["unknown"]),
    "npm: dependencies as text": (npm({}, dependencies=".", peerDependencies=""), ["unknown"]),
    "wheel: the main stream of NTFS": (package.wheel({"a.pth::$DATA": b"import a"}), ["pth"]),
    "wheel: a folder's dot that Windows drops": (
        package.wheel({"a.data/data/Lib/site-packages./a.pth": b"import a"}),
        ["pth"],
    ),
    "nupkg: Chocolatey's script": (
        package.nupkg(ZipEntry("a/ChocolateyInstall.ps1"), ZipEntry("a/b.ps1")),
        ["powershell"],
    ),
    "jar: Groovy's plugin": (
        package.jar(ZipEntry("META-INF/groovy/org.codehaus.groovy.transform.ASTTransformation", b"A")),
        ["compiler-plugin"],
    ),
    "conda: usual entry point": (noarch("demo = a:b"), []),
    "conda: entry point named as a script": (noarch(".demo-post-link.sh = a:b"), ["post-link"]),
    "conda: the same between odd spaces": (noarch("\u00a0.demo-post-link.sh\x1c= a:b"), ["post-link"]),
    "conda: a placeholder in a .pth file": (
        conda(
            {
                f"{SITE}/a.pth": b"#/z\n",
                "info/paths.json": b'{"paths": [{"_path": "%s/a.pth", "prefix_placeholder": "#"}]}'
                % SITE.encode(),
            }
        ),
        ["pth"],
    ),
    "conda: the same in the older list": (
        conda({f"{SITE}/a.pth": b"#/z\n", "info/has_prefix": f"Q text {SITE}/a.pth\n".encode()}),
        ["pth"],
    ),
    "conda: a listed .pth file": (
        conda(
            {
                f"{SITE}/a.pth": b"#/z\n",
                "info/paths.json": b'{"paths": [{"_path": "b", "prefix_placeholder": "#"}, '
                b'{"_path": "%s/a.pth"}]}' % SITE.encode(),
            }
        ),
        [],
    ),
    "conda: shortcut with a line break": (conda({"Menu/a.json\n": b"{}"}), ["menu"]),
    "conda: shortcut": (conda({"Menu/a.json": b"{}", "Menu/a.ico": b""}), ["menu"]),
    "conda: a backslash in a .pth file's name": (conda({f"{SITE}/a\\b.pth": b"import a"}), ["pth"]),
    "conda: a backslash in a script's name": (conda({"bin/.a\\b-post-link.sh": b""}), ["post-link"]),
    "conda: variables of the environment": (conda({"conda-meta/state": b"{}"}), ["activate"]),
    "conda: one text for the entry points": (
        conda({"info/link.json": b'{"noarch": {"entry_points": ".demo-post-link.sh = a:b"}}'}),
        ["post-link"],
    ),
    "conda: variables": (conda({"etc/conda/env_vars.d/a.json": b"{}"}), ["activate"]),
    "conda: a link for the list of paths": (
        conda({"a": b"{}"}, symlink("info/paths.json", "../a")),
        ["unknown"],
    ),
    "apk: a link for the folder": (package.apk(symlink("etc/apk/commit_hooks.d", "/a")), ["commit-hook"]),
    "helm: in the values": (package.chart({"values.yaml": b"a: {helm.sh/hook: test}"}), ["hook"]),
    "helm: a schema that cannot be read": (package.chart({"values.schema.json": b"{"}), ["unknown"]),
    "vsix: a plugin for TypeScript": (
        package.vsix(contributes={"typescriptServerPlugins": [{"name": "a"}], "themes": []}),
        ["contribution"],
    ),
    "nupkg: analyser": (
        package.nupkg(ZipEntry("analyzers/dotnet/cs/A.dll"), ZipEntry("lib/B.dll")),
        ["analyzer"],
    ),
    "jar: compiler plugin": (
        package.jar(ZipEntry("META-INF/services/com.sun.source.util.Plugin", b"A")),
        ["compiler-plugin"],
    ),
    "conda: pth": (conda({f"{SITE}/a.pth": b"import a", "share/b.pth": b"import a"}), ["pth"]),
    "conda: start file of noarch": (conda({"site-packages/a.start": b"a:b"}), ["start"]),
    "conda: link for the folder": (
        conda({"d/a.sh": b""}, symlink("etc/conda/activate.d", "../../d")),
        ["activate"],
    ),
    "conda: a backslash for a name": (conda({"etc/conda/env_vars.d/\\": b"{}"}), ["activate"]),
    "jar: agent under a folded key": (package.jar(fields="Premain-\r\n Class: Canary\r\n"), ["agent"]),
    "crate: file of arguments for a command's name": (crate('[[bin]]\nname = "\\u0040a"'), ["unknown"]),
    "crate: file of arguments in a lint": (
        crate('[lints.rust.unexpected_cfgs]\ncheck-cfg = ["@a"]'),
        ["unknown"],
    ),
    "crate: lints of a workspace": (crate("[lints]\nworkspace = true"), ["unknown"]),
    "crate: file of arguments by a source's name": (package.crate({"src/bin/@a.rs": b""}), ["unknown"]),
    "crate: file of arguments by a folder's name": (package.crate({"src/bin/@a/main.rs": b""}), ["unknown"]),
    "crate: at signs that rustc never gets": (
        package.crate(
            {"@types/a.ts": b"", "src/a@2.rs": b""}, manifest=package.CARGO + '\n[badges]\na = "@a"\n'
        ),
        [],
    ),
    "crate: unstable feature": (
        package.crate(manifest='cargo-features = ["edition2024", "profile-rustflags"]\n' + package.CARGO),
        ["unknown"],
    ),
    "crate: a list for the library": (
        package.crate(manifest='lib = ["demo", ["proc-macro"]]\n' + package.CARGO),
        ["unknown"],
    ),
    "gem: usual folders to load from": (package.gem(fields="require_paths: [lib, ext/a, .]"), []),
    "gem: plugins from outside": (package.gem(fields="require_paths: [lib, ../../canary]"), ["plugin"]),
    "gem: the same by a link": (
        package.gem(symlink("a/b", "../lib"), fields="require_paths: [a/b/../../canary]"),
        ["plugin"],
    ),
    "gem: the same by a pattern": (package.gem(fields="require_paths: ['.{.}/canary']"), ["plugin"]),
    "gem: a folder named as a plugin": (package.gem(tar_entry("a'b/rubygems_plugin/c")), ["plugin"]),
    "gem: none": (package.gem(fields="extensions: []"), []),
    "gem: key in base64": (package.gem(fields=f"!binary {binary('extensions')}: [a]"), ["extension"]),
    "gem: extensions as a map": (package.gem(fields="extensions: {a: b}"), ["extension"]),
    "gem: plugin with no suffix": (package.gem(tar_entry("lib/rubygems_plugin")), ["plugin"]),
}


@pytest.mark.parametrize("case", HOOKS)
def test_hooks(gb, case):
    content, expected = HOOKS[case]
    result = gb.result(gb.file("download", content), "--ecosystem", case.partition(":")[0])
    assert [hook["kind"] for hook in result["package"]["hooks"]] == expected


def hooks_by_content(gb, content):
    result = gb.result(gb.file("download", content))
    hooks = result.get("package", {}).get("hooks", [])
    return result["kind"], [(hook.get("ecosystem"), hook["kind"]) for hook in hooks]


def test_hooks_of_every_installer_are_listed_unless_one_is_named(gb):
    both = package.sdist({"setup.py": b"", "package.json": SCRIPTED})
    assert hooks_by_content(gb, both) == ("package", [(None, "setup.py"), ("npm", "postinstall")])
    named = gb.result(gb.file("download", both), "--ecosystem", "sdist")["package"]["hooks"]
    assert [hook["kind"] for hook in named] == ["setup.py"]


def test_plain_archive_that_an_installer_would_run(gb):
    for path in ("a\\setup.py", "setup.py", "./setup.py", "setup.py."):
        assert hooks_by_content(gb, make.tar_of({path: b""})) == ("archive", [("sdist", "setup.py")])
    assert hooks_by_content(gb, make.tar_of({"a/setup.py": b""})) == ("archive", [("sdist", "setup.py")])
    assert hooks_by_content(gb, make.tar_of({"a/package.json": SCRIPTED, "b/c": b""})) == (
        "archive",
        [("npm", "postinstall")],
    )
    assert hooks_by_content(gb, make.tar_of({"a/b/setup.py": b"", "a/package.json": b"{}"})) == (
        "archive",
        [],
    )


@pytest.mark.parametrize(
    ("stored", "path", "beside"),
    [
        ("a/setup.py", "a/\u00e9setup.py", "a/b"),
        ("a/setup.py", "\u00e9/setup.py", "a/b"),
        ("a/b", "\u00e9/b", "a/setup.py"),
    ],
)
def test_a_second_name_hides_no_hook_in_a_plain_archive(gb, stored, path, beside):
    content = make.zipped(ZipEntry(stored, extra=make.unicode_path(stored.encode(), path)), ZipEntry(beside))
    assert hooks_by_content(gb, content) == ("archive", [("sdist", "setup.py")])


def test_plain_archive_from_which_npm_would_fetch(gb):
    manifest = b'{"dependencies": {"a": "git+https://example.invalid/a.git"}}'
    assert outcome(gb, "download", make.tar_of({"a/package.json": manifest, "b/c": b""})) == URL


def test_pip_ends_the_first_folder_at_a_backslash(gb):
    content = make.tar_of({"top/a": b"", "top\\x/../setup.py": b""})
    hooks = gb.result(gb.file("a.tar", content))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == ["setup.py"]


def test_rival_whose_layers_would_stay_closed_is_ambiguous(gb):
    assert (
        outcome(gb, "download", package.gem()[:-1024] + make.tar(package.conda_index()))
        == "ambiguous.ecosystem"
    )


def test_a_foreign_letter_does_not_keep_the_others_from_folding(gb):
    content = package.old_conda(tar_entry("lib/python3.12/\u017fite-packages/\u00e9.pth", b"import os"))
    hooks = gb.result(gb.file("a.tar.bz2", content))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == ["pth"]
