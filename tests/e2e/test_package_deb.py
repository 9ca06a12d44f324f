"""Links, scripts and names in a deb, by which an installer would reach beyond what the report lists."""

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import hardlink, symlink, tar_entry
from support.archives import outcome

LINK = "unsafe_path.link"

CONTROL_MEMBERS = {
    "new digests": ([symlink("./md5sums-new", "/canary")], LINK),
    "new list": ([symlink("./list-new", "other.postinst")], LINK),
    "list of settings": ([symlink("./conffiles", "/canary")], LINK),
    "second name of a link": ([symlink("./postrm", "/canary"), hardlink("./list-new", "./postrm")], LINK),
    "pipe": ([tar_entry("./md5sums-new", kind="6")], LINK),
    "linked script": ([tar_entry("./postinst"), symlink("./postrm", "postinst")], set()),
    "second name of a file": ([tar_entry("./shlibs"), hardlink("./symbols", "./shlibs")], set()),
}


@pytest.mark.parametrize("case", CONTROL_MEMBERS)
def test_only_a_script_may_be_a_link_in_the_control_layer(gb, case):
    entries, expected = CONTROL_MEMBERS[case]
    version, (name, _), payload = package.deb_members()
    control = make.tar_of({"./control": package.CONTROL.encode()}, *entries)
    assert outcome(gb, "a.deb", make.ar(version, (name, make.gz(control)), payload)) == expected


HARD_LINKS = {
    "own file": ([tar_entry("./a"), hardlink("./b", "./a"), hardlink("./c", "a")], set()),
    "absent file": ([hardlink("./b", "./etc/canary")], LINK),
    "later file": ([hardlink("./b", "./a"), tar_entry("./a")], LINK),
    "symlink": ([symlink("./a", "c"), hardlink("./b", "./a")], LINK),
    "through a symlink": ([tar_entry("./d/a"), symlink("./etc", "d"), hardlink("./b", "./etc/a")], LINK),
    "through a parent": ([tar_entry("./d/a"), hardlink("./b", "./d/../d/a")], LINK),
}


@pytest.mark.parametrize("case", HARD_LINKS)
def test_hard_link_must_name_a_file_of_the_payload(gb, case):
    entries, expected = HARD_LINKS[case]
    assert outcome(gb, "a.deb", package.deb(*entries)) == expected


def test_setuid_bit_of_a_hard_link_is_noted(gb):
    content = package.deb(tar_entry("./a"), tar_entry("./b", kind="1", target="./a", mode=0o4755))
    assert outcome(gb, "a.deb", content) == {"note.special_member"}


SCRIPTS = {
    "isinstallable": ["isinstallable"],
    "menutest": ["menutest"],
    "other.postinst": ["unknown"],
    "shlibs": [],
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_control_member_that_is_no_known_data_is_a_hook(gb, name):
    hooks = gb.result(gb.file("a.udeb", package.deb(scripts={name: b"1"})))["package"]["hooks"]
    assert [hook["kind"] for hook in hooks] == SCRIPTS[name]


NAMES = {
    "words": ("a 1 b c", "ambiguous.manifest"),
    "lines": ("a\n b", "ambiguous.manifest"),
    "command": ("a;b", "ambiguous.manifest"),
    "usual": ("libA_b++-1.0", set()),
}


@pytest.mark.parametrize("case", NAMES)
def test_name_is_one_plain_word(gb, case):
    name, expected = NAMES[case]
    version, (layer, _), payload = package.deb_members()
    control = make.tar_of({"./control": f"Package: {name}\nVersion: 1\n".encode()})
    assert outcome(gb, "a.deb", make.ar(version, (layer, make.gz(control)), payload)) == expected


SETTINGS = {
    "plain": (b"/etc/a\n\n/etc/b c\n", []),
    "removed": (b"/etc/a\nremove-on-upgrade /etc/b\n", [("unknown", "remove-on-upgrade /etc/b")]),
}


@pytest.mark.parametrize("case", SETTINGS)
def test_setting_that_dpkg_moves_away_is_a_hook(gb, case):
    text, expected = SETTINGS[case]
    hooks = gb.result(gb.file("a.deb", package.deb(scripts={"conffiles": text})))["package"]["hooks"]
    assert [(hook["kind"], hook["command"]) for hook in hooks] == expected


def test_linked_list_of_settings_is_a_hook(gb):
    version, (name, _), payload = package.deb_members()
    files = {"./control": package.CONTROL.encode(), "./shlibs": b"remove-on-upgrade /etc/b\n"}
    control = make.tar_of(files, hardlink("./conffiles", "./shlibs"))
    result = gb.result(gb.file("a.deb", make.ar(version, (name, make.gz(control)), payload)))
    assert [hook["kind"] for hook in result["package"]["hooks"]] == ["unknown"]


@pytest.mark.parametrize("flag", [b"", b"remove-on-upgrade "], ids=["plain", "removed"])
def test_setting_may_not_leave_the_root(gb, flag):
    content = package.deb(scripts={"conffiles": flag + b"/../canary\n"})
    assert outcome(gb, "a.deb", content) == "unsafe_path.escape"


PARAGRAPHS = {
    "no colon": ("Package: a\nx\n\ny: z\nPackage: ../b\n", "ambiguous.manifest"),
    "vertical tab": ("Package: a\n\vb c d:\n", "ambiguous.manifest"),
    "form feed": ("Package: a\n\fb c d:\n", "ambiguous.manifest"),
    "second paragraph": ("Package: a\r\n\r\nPackage: ../b\r\n", "ambiguous.manifest"),
    "blank lines around": ("\nPackage: a\nDescription: b\n c\n .\n\td\n\n\n", set()),
    "windows": ("Package: a\r\nVersion : 1\r\n\r\n", set()),
}


@pytest.mark.parametrize("case", PARAGRAPHS)
def test_control_file_is_one_paragraph_of_fields(gb, case):
    text, expected = PARAGRAPHS[case]
    assert outcome(gb, "a.deb", package.deb(scripts={"control": text.encode()})) == expected


TEMPLATES = {
    "usual": (b"Template: a/b\nType: note\r\n_Description: c\n load: d\nChoices-sr@latin.UTF-8: e\n", []),
    "empty": (b"", []),
    "large": (b"Template: a/b\nType: note\nDescription: c\n" + b" d e f g\n" * 200_000, []),
    "function": (b"Template: canary\nType: note\nCreat: 420\n", ["Creat: 420"]),
    "method": (b"Template: a/b\nType: note\nLOAD:canary\n", ["LOAD:canary"]),
    "type": (b"Template: a/b\nType: note;1\n", ["Type: note;1"]),
    "dashes": (b"Template: a/b\nType: note-1-qx-true-\n", ["Type: note-1-qx-true-"]),
    "keyboard": (b"Template: a/b\nType: detect-keyboard\n", []),
    "translated type": (b"Template: a/b\nType: note\nType-en: a\n", ["Type-en: a"]),
}


@pytest.mark.parametrize("case", TEMPLATES)
def test_template_that_debconf_may_take_for_code_is_a_hook(gb, case):
    text, lines = TEMPLATES[case]
    hooks = gb.result(gb.file("a.deb", package.deb(scripts={"templates": text})))["package"]["hooks"]
    assert [(hook["kind"], hook["command"]) for hook in hooks] == [("unknown", line) for line in lines]


HEADER = "ambiguous.member_header"
HEADERS = {
    "pax path": ([make.pax(("path", "shlibs")), tar_entry("config", b"1")], HEADER),
    "lost long name": (
        [make.long_name("shlibs"), make.pax(("mtime", "1.5")), tar_entry("./templates")],
        HEADER,
    ),
    "folder with a size": (
        [tar_entry("d/", kind="5", size=512), tar_entry("shlibs")],
        HEADER,
    ),
    "moved into a folder": ([make.pax(("path", "d/control")), tar_entry("control")], HEADER),
    "pax time": ([make.pax(("mtime", "1.5")), tar_entry("./config", b"1")], set()),
}


@pytest.mark.parametrize("case", HEADERS)
def test_header_may_not_hide_a_control_file_that_apt_finds(gb, case):
    entries, expected = HEADERS[case]
    version, (name, _), payload = package.deb_members()
    control = make.tar_of({"./control": package.CONTROL.encode()}, *entries)
    assert outcome(gb, "a.deb", make.ar(version, (name, make.gz(control)), payload)) == expected
