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


RECORD, MESSAGES, REFUSED = "info/repodata_record.json", "info/prelink_messages", "unsafe_path.link"
FILE = make.tar_entry("info/paths.json", b"{}")
OWN_FILES = {
    "record alone": ([make.tar_entry(RECORD, b"{}")], None),
    "record is the list": ([FILE, make.hardlink(RECORD, "info/paths.json")], REFUSED),
    "record on Windows": ([FILE, make.hardlink("info/Repodata_record.json.", "info/paths.json")], REFUSED),
    "file is the record": ([make.tar_entry(RECORD, b"{}"), make.hardlink("a", RECORD)], REFUSED),
    "second name of the list": ([FILE, make.hardlink("a", "info/paths.json")], REFUSED),
    "other hard link": ([make.tar_entry("b"), make.hardlink("a", "b")], None),
    "icon outside": ([make.symlink("info/icon.png", "../../canary")], REFUSED),
    "icon by two links": ([make.symlink("info/icon.png", "../a"), make.symlink("a", "../canary")], REFUSED),
    "own icon": ([make.tar_entry("a.png", b""), make.symlink("info/icon.png", "../a.png")], None),
    "stray in the recipe": ([make.symlink("info/recipe/a", "../../../canary")], None),
    "message": ([make.tar_entry(f"{MESSAGES}/a", b"a")], None),
    "message outside": ([make.symlink(f"{MESSAGES}/a", "../../../canary")], REFUSED),
    "messages by two links": ([make.symlink(MESSAGES, "../a"), make.symlink("a/b", "../../canary")], REFUSED),
    "messages of scripts": ([make.symlink(".messages.txt", "../canary")], REFUSED),
}


@pytest.mark.parametrize("suffix", ["tar.bz2", "conda"])
@pytest.mark.parametrize("case", OWN_FILES)
def test_links_among_the_installers_own_files(gb, case, suffix):
    entries, code = OWN_FILES[case]
    content = package.conda(make.tar(*entries)) if suffix == "conda" else package.old_conda(*entries)
    report = gb.scan(gb.file(f"demo-1.0-0.{suffix}", content))
    assert (report.get("rejection") or {}).get("code") == code


def test_record_may_not_be_linked_across_layers(gb):
    info = make.tar(package.conda_index(), FILE)
    content = package.conda(make.tar(make.hardlink(RECORD, "info/paths.json")), info=info)
    assert gb.scan(gb.file("a.conda", content))["verdict"] == "rejected"


def test_folder_of_manifests_may_not_be_a_link(gb):
    info = make.tar(make.folder("a/"), make.symlink("info", "a"), package.conda_index())
    content = package.conda(make.tar(make.tar_entry("a/paths.json", b"{}")), info=info)
    assert gb.scan(gb.file("a.conda", content))["rejection"]["code"] == "ambiguous.member_name"


LISTS = {
    "empty": (make.tar_entry("info/files", b""), True),
    "symlink": (make.symlink("info/paths.json", "../a"), False),
    "hard link": (make.hardlink("info/files", "a"), False),
}


@pytest.mark.parametrize("case", LISTS)
def test_unread_list_makes_the_report_incomplete(gb, case):
    entry, is_complete = LISTS[case]
    report = gb.scan(gb.file("demo-1.0-0.tar.bz2", package.old_conda(make.tar_entry("a", b"{}"), entry)))
    assert (report["verdict"], report["complete"]) == ("accepted", is_complete)


SPACES = {"no-break": b"\xc2\xa0", "separator": b"\x1c", "wide": b"\xe3\x80\x80 ", "Latin-1": b"\xa0"}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize(
    ("path", "verdict"), [(b"../a", "rejected"), (b"/a", "rejected"), (b"a", "accepted")]
)
def test_listed_path_is_checked_as_conda_trims_it(gb, space, path, verdict):
    content = package.old_conda(make.tar_entry("info/files", SPACES[space] + path + b"\n"))
    assert gb.scan(gb.file("download", content), "--ecosystem", "conda")["verdict"] == verdict


REWRITTEN = {
    "two quotes": 'Q text a.pth""',
    "both quotes": 'Q text "a.pth\'"',
    "no spaces": '"Q""text"a.pth\'"',
    "last space": "Q text a.pth\u2003",
    "tab": "Q\ttext\t'a b.pth'",
}


@pytest.mark.parametrize("case", REWRITTEN)
def test_rewritten_path_is_found_as_conda_parts_the_line(gb, case):
    content = package.old_conda(make.tar_entry("info/has_prefix", REWRITTEN[case].encode()))
    hooks = gb.result(gb.file("download", content), "--ecosystem", "conda")["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == ["pth"]
