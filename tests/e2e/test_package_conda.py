"""Files of a conda package that the installer reads as its own settings, or compiles."""

import json

import archive_maker as make
import package_maker as package
import pytest

PATHS = {
    ".condarc": True,
    "condarc": True,
    ".mambarc": True,
    ".CondaRC": True,
    "condarc.d/demo.yml": True,
    "condarc/demo.yml": True,
    "share/demo/.condarc": False,
    "condarc.txt": False,
}


def hooks_of(gb, *entries):
    hooks = gb.result(gb.file("a.conda", package.conda(make.tar(*entries))))["package"]["hooks"]
    return [(hook["kind"], hook["member"]) for hook in hooks]


@pytest.mark.parametrize("path", PATHS)
def test_settings_are_a_hook(gb, path):
    expected = [("activate", path)] if PATHS[path] else []
    assert hooks_of(gb, make.tar_entry(path, b"env_prompt: demo")) == expected


def test_link_for_the_folder_of_settings_is_a_hook(gb):
    entries = make.tar_entry("share/demo.yml", b"env_prompt: demo"), make.symlink("condarc.d", "share")
    assert ("activate", "condarc.d") in hooks_of(gb, *entries)


LINKS = {
    "outside module": ("site-packages/a.py", "/canary.py", "unsafe_path.link"),
    "own module": ("site-packages/a.py", "b.py", None),
    "no module": ("site-packages/a.txt", "/canary.py", None),
    "not compiled": ("share/a.py", "/canary.py", None),
}


@pytest.mark.parametrize("listing", ["info/paths.json", "info/files"])
@pytest.mark.parametrize("case", LINKS)
def test_outside_file_may_not_be_compiled(gb, case, listing):
    path, target, code = LINKS[case]
    paths = json.dumps({"paths": [{"_path": path, "path_type": "softlink"}]})
    text = paths if listing.endswith(".json") else path
    content = package.old_conda(make.tar_entry(listing, text.encode()), make.symlink(path, target))
    report = gb.scan(gb.file("demo-1.0-0.tar.bz2", content))
    assert (report.get("rejection") or {}).get("code") == code


def test_record_of_another_package_is_a_hook(gb):
    path = "conda-meta/other-1-0.json"
    assert hooks_of(gb, make.tar_entry(path, b"{}")) == [("unknown", path)]
