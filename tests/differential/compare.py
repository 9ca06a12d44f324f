"""What a report says that a reader will write and run, against what the reader left in its folder."""

import base64
import json
import os
import re

from support.archives import sha256

EMPTY = sha256(b"")
# The report has warned that some readers leave such members out.
MAY_BE_LEFT_OUT = {"note.archive_layout", "note.duplicate_member", "note.member_name", "note.sparse_member"}
WRITTEN_BY_PIP = re.compile(r"\.dist-info/(RECORD|INSTALLER)$")


def text_of(member, key):
    exact = member.get(f"{key}_bytes")
    return os.fsdecode(base64.b64decode(exact["base64"])) if exact else member[key]


def resolved(path, links, follows_last=False, hops=40):
    parts = []
    names = [name for name in path.split("/") if name not in ("", ".")]
    for number, name in enumerate(names, 1):
        parts = parts[:-1] if name == ".." else [*parts, name]
        target = links.get("/".join(parts))
        if target and hops and (follows_last or number < len(names)):
            parts = resolved("/".join([*parts[:-1], target]), links, True, hops - 1).split("/")
    return "/".join(filter(None, parts))


def reported_files(members, place=lambda path: path, is_zip=False):
    """The digests that each path may have, and the paths that must be there."""
    files, required, links = {}, set(), {}
    for member in members:
        path = resolved(place(text_of(member, "path")), links)
        if member["type"] == "file":
            files[path] = member["sha256"]
            required.add(path)
        elif member["type"] == "hardlink":
            files[path] = files.get(resolved(place(text_of(member, "target")), links))
        elif member["type"] == "symlink" and is_zip:
            files[path] = sha256(os.fsencode(text_of(member, "target")))
        elif member["type"] == "symlink":
            links[path] = text_of(member, "target")
    return files, {path for path in required if path and files[path] != EMPTY}


def written_files(folder):
    """An empty file is left out, since some readers make one of an old-style folder or a label."""
    files = {}
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if os.path.isfile(path) and not os.path.islink(path) and os.path.getsize(path):
                with open(path, "rb") as file:
                    files[os.path.relpath(path, folder)] = sha256(file.read())
    return files


def without_top(path):
    return path.partition("/")[2]


def in_environment(path):
    schemes = {
        "purelib": "lib/site-packages/",
        "platlib": "lib/site-packages/",
        "scripts": "bin/",
        "data": "",
    }
    found = re.match(r"[^/]*\.data/(\w+)/(.*)", path, re.DOTALL)
    return schemes.get(found[1], "include/") + found[2] if found else "lib/site-packages/" + path


def placings(reader):
    """The ways in which the reader may turn a stored path into one in its folder."""
    return {"npm": [without_top], "pip": [without_top, str], "pip-wheel": [in_environment]}.get(reader, [str])


def may_be_named_otherwise(report, codes, written):
    """Readers give an unusual name in different ways. Python takes GNU's access time for a folder, and
    unzip and 7-Zip write "_" for a last part that is a dot."""
    paths = [member["path"] for member in report["result"]["members"]]
    is_unusual = any(
        "\\" in path or path.endswith("/.") or (report["format"] == "zip" and not path.isascii())
        for path in paths
    )
    return is_unusual or "note.member_name" in codes or any("14524770400/" in path for path in written)


def file_faults(reader, report, answer, written):
    members = report["result"]["members"]
    if reader == "RubyGems":
        members = [
            inner
            for outer in members
            for inner in outer.get("nested", {}).get("result", {}).get("members", [])
        ]
    if reader == "pip-wheel":
        # pip writes the files of .data last.
        members = sorted(members, key=lambda member: member["path"].partition("/")[0].endswith(".data"))
    written = {path: digest for path, digest in written.items() if not WRITTEN_BY_PIP.search(path)}
    codes = {finding["code"] for finding in report["findings"]}
    may_omit = answer.get("warned") or codes & MAY_BE_LEFT_OUT
    # The differences that the threat model names. node-tar does not fill a sparse file's holes, and
    # Python writes the list of an incremental folder as a file.
    if not report["complete"] and any(member["type"] == "dir" for member in members):
        return []
    if "note.sparse_member" in codes and reader in ("node-tar", "npm"):
        return []
    if reader.startswith("bsdtar") and any(
        "bsdtar" in finding.get("detail", "") for finding in report["findings"]
    ):
        return []
    if may_be_named_otherwise(report, codes, written):
        digests = set(reported_files(members, is_zip=True)[0].values()) | {
            member["sha256"] for member in members
        }
        return [("unreported content", path) for path in sorted(written) if written[path] not in digests]
    faults = []
    for place in placings(reader):
        files, required = reported_files(members, place, report["format"] == "zip")
        differing = {path for path in written if files.get(path) != written[path]}
        missing = (
            set()
            if may_omit
            else {path for path in required - set(written) if not WRITTEN_BY_PIP.search(path)}
        )
        faults.append(
            [("unreported file", path) for path in sorted(differing)]
            + [("missing file", path) for path in sorted(missing)]
        )
    return min(faults, key=len)


def json_in(path):
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def npm_hooks(folder):
    for root in (folder, *folder.glob("node_modules/*")):
        yield from json_in(root / "package.json").get("scripts", {})
        if (root / "binding.gyp").is_file():
            yield "install"


def sdist_hooks(folder):
    if (folder / "setup.py").is_file():
        yield "setup.py"
    elif (folder / "pyproject.toml").is_file():
        yield "build-backend"


def wheel_hooks(folder):
    site = folder / "lib/site-packages"
    lines = [
        line
        for path in site.glob("*.pth")
        if path.is_file()
        for line in path.read_text("latin-1").splitlines()
    ]
    if any(line.startswith("import ") for line in lines):
        yield "pth"
    if any(path.is_file() and b":" in path.read_bytes() for path in site.glob("*.start")):
        yield "start"
    if any(os.path.isfile(site / line / "sitecustomize.py") for line in ["", *lines]):
        yield "sitecustomize"
    if any((folder / "bin").iterdir()):
        yield "script"


def gem_hooks(folder):
    return [
        "plugin" for name in ("rubygems_plugin", "rubygems_plugin.rb") if (folder / "lib" / name).is_file()
    ]


HOOKS = {"npm": npm_hooks, "pip": sdist_hooks, "pip-wheel": wheel_hooks, "RubyGems": gem_hooks}


def manifest_faults(reader, report, answer, folder):
    package = report["result"].get("package", {})
    listed = {hook["kind"] for hook in package.get("hooks", [])}
    run = {*HOOKS[reader](folder), *(["extension"] if answer.get("builds") else [])}
    faults = [("unlisted hook", kind) for kind in sorted(run - listed) if "unknown" not in listed]
    manifest = json_in(folder / "package.json") if reader == "npm" else answer
    if report["result"]["kind"] == "package" and (reader, package["ecosystem"]) in (
        ("npm", "npm"),
        ("RubyGems", "gem"),
    ):
        faults += [
            ("other identity", manifest[key])
            for key in ("name", "version")
            if manifest.get(key, package[key]) != package[key]
        ]
    return faults


def admits_an_unchecked_reading(report):
    """Such a report promises neither the files nor the hooks."""
    return not report["complete"] and any(
        item["code"] == "note.second_reading" for item in report["findings"]
    )


def faults(reader, report, answer, folder, outside):
    """Pairs of a kind of disagreement and what it concerns. `outside` is a folder around the reader's."""
    if "refused" in answer:
        return []
    inside = os.path.relpath(folder, outside) + "/"
    everything = written_files(outside)
    written = {
        path.removeprefix(inside): digest for path, digest in everything.items() if path.startswith(inside)
    }
    if answer.get("leaves") or len(written) < len(everything):
        return [("leaves its folder", "")]
    if admits_an_unchecked_reading(report):
        return []
    found = file_faults(reader, report, answer, written)
    return found + (manifest_faults(reader, report, answer, folder) if reader in HOOKS else [])
