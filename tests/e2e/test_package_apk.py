"""Alpine's packages, where apk unpacks them otherwise than tar does."""

import archive_maker as make
import package_maker as package
import pytest
from differential.tars import Header, pax, record
from support.archives import outcome

HEADER = "ambiguous.member_header"
SOUND = {"note.archive_layout"}
APK = ("--ecosystem", "apk")
SIZE, PREFIX = 124, 345
HIDDEN = Header(b"etc/canary", b"1").pack()
PATH = pax(record(b"path", b"etc/a"))
LONG_NAME = Header(b"long", b"etc/a\0", b"L")
HEADERS = {
    "PAX path": ([PATH, Header(b"a", b"1", patches={PREFIX: b"etc"})], SOUND),
    "long name": ([LONG_NAME, Header(b"a", b"1")], SOUND),
    "prefix": ([Header(b"a", HIDDEN, patches={PREFIX: b"etc"}), Header(b"b")], SOUND),
    "no name": ([PATH, Header(b"", HIDDEN)], HEADER),
    "old type": ([PATH, Header(b"etc/a", b"1", b"\0"), Header(b"etc/b", b"2")], HEADER),
    "long target": ([Header(b"long", b"a\0", b"K"), Header(b"b", kind=b"2", target=b"c")], HEADER),
    "long name and prefix": ([LONG_NAME, Header(b"b", patches={PREFIX: b"etc"})], HEADER),
    "global prefix": ([Header(b"a", record(b"comment", b"1"), b"g", patches={PREFIX: b"etc"})], HEADER),
    "two extensions": (
        [pax(record(b"linkpath", b"b")), LONG_NAME, Header(b"a", kind=b"2", target=b"c")],
        HEADER,
    ),
    "size after spaces": ([Header(b"a", HIDDEN, patches={SIZE: b"%11o\0" % len(HIDDEN)})], HEADER),
}


@pytest.mark.parametrize("case", HEADERS)
def test_headers(gb, case):
    headers, expected = HEADERS[case]
    assert outcome(gb, "a.apk", package.apk(*(header.pack() for header in headers)), *APK) == expected


def test_content_is_charged_once(gb):
    content = package.apk(make.tar_entry("a", bytes(600_000)))
    assert outcome(gb, "a.apk", content, *APK, "--limit", "max_expanded_bytes=1M") == SOUND


@pytest.mark.parametrize("link", [("etc/apk", "b"), ("etc/apk/commit_hooks.d", "b")], ids=["above", "at"])
def test_commit_hook_behind_a_link_is_listed(gb, link):
    hook = "etc/apk/commit_hooks.d/a"
    content = package.apk(make.symlink(*link), make.tar_entry(hook, b"1"))
    hooks = gb.result(gb.file("a.apk", content), *APK)["package"]["hooks"]
    assert ("commit-hook", hook) in [(found["kind"], found["member"]) for found in hooks]


def test_temporary_name_rejects(gb):
    content = package.apk(make.tar_entry("etc/.apk." + "0" * 48, b"1"), make.tar_entry("etc/a", b"2"))
    assert outcome(gb, "a.apk", content, *APK) == "ambiguous.member_name"


def test_setuid_bit_of_a_hard_link_is_noted(gb):
    entries = make.tar_entry("a"), make.tar_entry("b", kind="1", target="a", mode=0o4755)
    assert outcome(gb, "a.apk", package.apk(*entries), *APK) == SOUND | {"note.special_member"}
    assert outcome(gb, "a.tar", make.tar(*entries)) == {"note.special_member"}


HARD_LINKS = {
    "own file": (make.tar_entry("a"), SOUND),
    "symlink": (make.symlink("a", "/etc/canary"), "unsafe_path.link"),
}


@pytest.mark.parametrize("case", HARD_LINKS)
def test_hard_link_must_name_a_file(gb, case):
    target, expected = HARD_LINKS[case]
    assert outcome(gb, "a.apk", package.apk(target, make.hardlink("b", "a")), *APK) == expected


OWN_FILES = {
    "lib/apk/db/scripts.tar.gz": ["unknown"],
    "usr/lib//apk/exec/a": ["unknown"],
    "etc/apk/config": ["unknown"],
    "var/cache/misc/a": ["unknown"],
    "uvol/a": ["unknown"],
    "etc/apk/keys/a.pub": [],
    "etc/apk/protected_paths.d/a.list": [],
    "usr/share/apk/keys/a.pub": [],
}


@pytest.mark.parametrize("path", OWN_FILES)
def test_file_of_the_installer_is_a_hook(gb, path):
    hooks = gb.result(gb.file("a.apk", package.apk(make.tar_entry(path))), *APK)["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == OWN_FILES[path]
