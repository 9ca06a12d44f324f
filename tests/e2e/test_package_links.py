"""Links that an installer leaves out, or writes through where the archive's own tree does not."""

import package_maker as package
import pytest
from archive_maker import GNU, gz, hardlink, symlink, tar, tar_entry

LINK, NAME, HEADER = "unsafe_path.link", "ambiguous.member_name", "ambiguous.member_header"
LIST = tar_entry("info/files", b"")
CRATE, SDIST = "demo-1.0.0/", "demo-1.0/"


def rejection(gb, ecosystem, content):
    report = gb.scan(gb.file("blob", content), "--ecosystem", ecosystem)
    return (report.get("rejection") or {}).get("code")


CONDA = {
    "twin of a link to a list": ([LIST, symlink("s", "info/files"), tar_entry("S")], LINK),
    "twin of a link to nothing": ([symlink("s", "info/files"), tar_entry("S")], LINK),
    "twin in Unicode": ([symlink("\xe9", "info/files"), tar_entry("e\u0301")], LINK),
    "twin on Windows": ([LIST, symlink("s", "info/files"), tar_entry("s.")], LINK),
    "folder on Windows": ([symlink("s", "info"), tar_entry("s./files")], LINK),
    "twin links": ([tar_entry("a"), symlink("s", "a"), symlink("S", "info/files")], LINK),
    "twin of a link to a file": ([tar_entry("a"), symlink("s", "a"), tar_entry("S")], None),
    "behind a link": ([symlink("d", "etc/conda/activate.d"), tar_entry("d/a.sh")], NAME),
    "hard link to an outside link": ([symlink("s", "../canary"), hardlink("h", "s")], LINK),
    "hard link to nothing": ([hardlink("h", "a")], LINK),
    "hard link to a file": ([tar_entry("a"), hardlink("h", "a")], None),
    "link to a list": ([LIST, symlink("s", "info/files")], None),
    "link to a folder": ([tar_entry("lib/a/b"), symlink("lib/c", "a")], None),
}


@pytest.mark.parametrize("suffix", ["tar.bz2", "conda"])
@pytest.mark.parametrize("case", CONDA)
def test_conda_member_may_not_take_the_name_of_a_link(gb, case, suffix):
    entries, code = CONDA[case]
    content = package.conda(tar(*entries)) if suffix == "conda" else package.old_conda(*entries)
    assert rejection(gb, "conda", content) == code


def test_conda_member_may_not_lie_behind_a_link_of_the_other_layer(gb):
    info = tar(package.conda_index(), tar_entry("d/files"))
    assert rejection(gb, "conda", package.conda(tar(symlink("d", "info")), info=info)) == NAME


PROJECT = {"pyproject.toml": b""}
OTHERS = {
    "crate: file of another crate": (package.crate({}, hardlink(CRATE + "h", "other-1.0/src/lib.rs")), LINK),
    "crate: hard link": (package.crate({}, hardlink(CRATE + "h", CRATE + "src/lib.rs")), HEADER),
    "crate: symlink": (package.crate({}, symlink(CRATE + ".cargo", "src")), HEADER),
    "crate: behind a skipped link": (
        package.crate({}, symlink(CRATE + "d/.cargo-ok", "../src"), tar_entry(CRATE + "d/.cargo-ok/a")),
        NAME,
    ),
    "gem: hard link": (package.gem(hardlink("lib/h", "lib/demo.rb")), HEADER),
    "gem: behind a link": (package.gem(symlink("b", "lib"), tar_entry("b/a.rb")), NAME),
    "sdist: behind a link": (
        package.sdist({}, symlink(SDIST + "d", "."), tar_entry(SDIST + "d/setup.py")),
        NAME,
    ),
    "gem: folder on Windows": (package.gem(symlink("s", "lib"), tar_entry("s./a")), LINK),
    "sdist: twin of a hard link": (
        package.sdist(PROJECT, hardlink(SDIST + "h", SDIST + "pyproject.toml"), tar_entry(SDIST + "H")),
        LINK,
    ),
    "sdist: twin on Windows": (
        package.sdist({}, symlink(SDIST + "s", "setup.py"), tar_entry(SDIST + "s.")),
        LINK,
    ),
    "sdist: link to the project": (package.sdist(PROJECT, symlink(SDIST + "a/b", "../pyproject.toml")), None),
}


@pytest.mark.parametrize("case", OTHERS)
def test_link_that_an_installer_treats_in_its_own_way(gb, case):
    content, code = OTHERS[case]
    assert rejection(gb, case.split(":")[0], content) == code


def test_link_in_source_that_only_looks_like_a_crate_is_a_hook(gb):
    result = gb.result(gb.file("a.tar.gz", package.crate({}, symlink(CRATE + "s", "src"))))
    assert [(hook["kind"], hook["member"]) for hook in result["package"]["hooks"]] == [
        ("unknown", CRATE + "s")
    ]


TOML = SDIST + "pyproject.toml"
INNER = [tar_entry(SDIST + "canary"), symlink(SDIST + "a/s", "../canary")]
PROJECTS = {
    "symlink above the folder": ([symlink(TOML, "../canary")], False),
    "hard link to a symlink": ([*INNER, hardlink(TOML, SDIST + "a/s")], False),
    "target without the folder": ([*INNER, hardlink(TOML, "a/s")], False),
    "target after a dot": ([*INNER, hardlink(TOML, f"./{SDIST}canary")], False),
    "own files": ([*INNER, hardlink(TOML, SDIST + "canary")], True),
}


@pytest.mark.parametrize("case", PROJECTS)
def test_link_may_not_lead_pip_out_of_an_sdist(gb, case):
    entries, is_safe = PROJECTS[case]
    assert rejection(gb, "sdist", package.sdist({}, *entries)) == (None if is_safe else LINK)


@pytest.mark.parametrize("case", PROJECTS)
def test_link_that_leads_pip_out_of_a_plain_tar_leaves_it_incomplete(gb, case):
    entries, is_safe = PROJECTS[case]
    report = gb.scan(gb.file("a.tar.gz", gz(tar(*entries))))
    assert (report["verdict"], report["complete"]) == ("accepted", is_safe)


def test_plain_tar_still_lists_a_hook_behind_a_link(gb):
    result = gb.result(gb.file("a.tar", tar(symlink(SDIST + "d", "."), tar_entry(SDIST + "d/setup.py"))))
    assert [hook["kind"] for hook in result["package"]["hooks"]] == ["setup.py"]


FILES = [tar_entry("top/f"), tar_entry("top/l")]
CLIMBER = symlink("top/top/l", "../f")
HARD_LINKS = {
    "to the symlink": ([CLIMBER, hardlink("top/h", "top/top/l")], False),
    "without the folder": ([symlink("top/a/l", "../f"), hardlink("top/h", "a/l")], False),
    "after a dot": ([CLIMBER, hardlink("top/h", "./top/l")], False),
    "to another symlink": ([CLIMBER, symlink("top/s", "f"), hardlink("top/h", "top/s")], True),
    "at the same depth": ([CLIMBER, hardlink("top/a/h", "top/top/l")], True),
    "through a link": (
        [CLIMBER, symlink("top/s", "t"), symlink("top/t", "../f"), hardlink("top/h", "top/s")],
        False,
    ),
    "climbing late": ([symlink("top/a/l", "b/../f"), hardlink("top/a/h", "top/a/l")], False),
    "to a file": ([CLIMBER, hardlink("top/h", "top/f")], True),
    "where no symlink climbs": ([symlink("top/s", "f"), hardlink("top/h", "top/s")], True),
}


@pytest.mark.parametrize("case", HARD_LINKS)
def test_hard_link_beside_a_climbing_symlink_must_stay_in_the_folder(gb, case):
    entries, is_safe = HARD_LINKS[case]
    report = gb.scan(gb.file("a.tar", tar(*FILES, *entries)))
    assert (report["verdict"], report["complete"]) == ("accepted", is_safe)


def with_owner(header: bytes, owner: bytes) -> bytes:
    start, rest = header[:108] + owner.ljust(8, b"\0") + header[116:148], header[156:]
    return start + b"%06o\0 " % sum(start + b" " * 8 + rest) + rest


TIME = "00000000001"
STRAYS = {
    "time": (tar_entry("f", magic=GNU, prefix=TIME.encode()), True),
    "prefix": (tar_entry("f", magic=GNU, prefix=TIME.encode() + b"/a"), True),
    "NaN": (with_owner(tar_entry("f"), b"NaN"), True),
    "plain": (tar_entry("f"), False),
}


@pytest.mark.parametrize("case", STRAYS)
def test_member_that_python_does_not_see_beside_the_top_folder(gb, case):
    stray, is_dropped = STRAYS[case]
    result = gb.result(gb.file("a.tar", tar(tar_entry(TIME + "/setup.py"), stray)))
    assert [hook["kind"] for hook in result.get("package", {}).get("hooks", [])] == ["setup.py"] * is_dropped
    report = gb.scan(gb.file("a.tar", tar(symlink(TIME + "/d", ".."), tar_entry(TIME + "/d/canary"), stray)))
    assert (report["verdict"], report["complete"]) == ("accepted", not is_dropped)


RENAMED = {
    "onto a link": [symlink(TIME + "/s", "../canary"), tar_entry("s", magic=GNU, prefix=TIME.encode())],
    "behind a link": [symlink("top/d", ".."), tar_entry("canary", magic=GNU, prefix=b"top/d")],
}


@pytest.mark.parametrize("case", RENAMED)
def test_prefix_that_leads_pip_through_a_link(gb, case):
    report = gb.scan(gb.file("a.tar", tar(*RENAMED[case])))
    assert (report["verdict"], report["complete"]) == ("accepted", False)
