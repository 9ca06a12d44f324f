"""What RubyGems and RDoc make of a gem while it is installed."""

import package_maker as package
import pytest
from archive_maker import folder, hardlink, symlink, tar_entry
from support.archives import outcome

CASES = {
    "extension": ([tar_entry("lib/rdoc/discover.rb")], ["lib/rdoc/discover.rb"]),
    "no suffix": ([tar_entry("rdoc/discover")], ["rdoc/discover"]),
    "other case": ([tar_entry("lib/RDoc/Discover.so")], ["lib/RDoc/Discover.so"]),
    "translator": ([tar_entry("lib/gettext/po_parser.rb")], ["lib/gettext/po_parser.rb"]),
    "linked folder": ([tar_entry("lib/a/discover.rb"), symlink("lib/rdoc", "a")], ["lib/rdoc"]),
    "other folder": ([tar_entry("lib/demo/discover.rb")], []),
    "other file": ([tar_entry("lib/rdoc/task.rb"), tar_entry("exe/rdoc")], []),
}


@pytest.mark.parametrize("case", CASES)
def test_file_that_rdoc_loads_is_a_hook(gb, case):
    entries, paths = CASES[case]
    hooks = gb.result(gb.file("a.gem", package.gem(*entries)))["package"]["hooks"]
    assert [(hook["kind"], hook["member"]) for hook in hooks] == [("plugin", path) for path in paths]


NULL_TAGS = {
    "key": ("? extensions !!null \n: [extconf.rb]\n", [("extension", "extconf.rb")]),
    "path": ("require_paths:\n- .. !!null \n", [("plugin", "..")]),
    "empty values": ("email: !!null \nextensions: !!null \nsummary: a", []),
}


@pytest.mark.parametrize("case", NULL_TAGS)
def test_null_tag_is_cut_from_the_end_of_a_line(gb, case):
    fields, expected = NULL_TAGS[case]
    hooks = gb.result(gb.file("a.gem", package.gem(fields=fields)))["package"]["hooks"]
    assert [(hook["kind"], hook["command"]) for hook in hooks] == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("~/.gem/gems/demo-1.0/lib/demo.rb", "ambiguous.member_name"),
        ("~root/a", "ambiguous.member_name"),
        ("lib/~a", set()),
    ],
)
def test_path_may_not_start_in_a_home_folder(gb, path, expected):
    assert outcome(gb, "a.gem", package.gem(tar_entry(path))) == expected


LINK = symlink("a/link", "../lib")
REMOVALS = {
    "folder": ([LINK, folder("a/")], "ambiguous.duplicate_member"),
    "other case": ([LINK, folder("A/")], "ambiguous.duplicate_member"),
    "hard link": ([tar_entry("empty"), LINK, hardlink("a", "empty")], "ambiguous.duplicate_member"),
    "folders first": ([folder("a/"), LINK, folder("b/"), tar_entry("b/c")], set()),
    "no link": ([tar_entry("a/b"), folder("a/")], set()),
}


@pytest.mark.parametrize("case", REMOVALS)
def test_member_may_not_remove_a_link_with_its_folder(gb, case):
    entries, expected = REMOVALS[case]
    assert outcome(gb, "a.gem", package.gem(*entries)) == expected


def rdoc_hooks(gb, content):
    hooks = gb.result(gb.file("a.gem", content))["package"]["hooks"]
    return [hook["member"] for hook in hooks if hook["kind"] == "rdoc"]


ARGUMENTS = {
    "usual": ("rdoc_options: [--main, README.md, --title=A b, -x, ext/]\nextra_rdoc_files: [LICENSE]", False),
    "option": ("rdoc_options: [--root, lib]", True),
    "short form": ("rdoc_options: [--inc=lib]", True),
    "option as a file": ("extra_rdoc_files: [--write-options]", True),
    "parent": ("extra_rdoc_files: [../a]", True),
    "absolute once cut": ("extra_rdoc_files: [.//a]", True),
    "folder of code": ("require_paths: [/a]", True),
    "no text": ("rdoc_options: [{a: b}]", True),
}


@pytest.mark.parametrize("case", ARGUMENTS)
def test_argument_that_may_lead_rdoc_outside_is_a_hook(gb, case):
    fields, is_hook = ARGUMENTS[case]
    assert rdoc_hooks(gb, package.gem(fields=fields + "\n")) == ["metadata.gz"] * is_hook


DOCUMENTED = {
    "list": (".document", b"# Files...\nlib/**/*.rb\nREADME.*\n-\n", False),
    "list with a parent": ("lib/.document", b"a ..#b", True),
    "list with braces": ("lib/.document", b".{.}/*", True),
    "options": (".rdoc_options", b"main_page: README.md\nrdoc_include: ['.']\n", False),
    "options with a path": (".rdoc_options", b"page_dir: '/a'\n", True),
    "pattern for a folder": ("lib/{..}/a", b"", True),
    "home": ("./~/a.rb", b"", True),
    "include": ("lib/a.rb", b"# :include: README.md\n", False),
    "include of its own": ("doc/a.rdoc", b":include: ../lib/demo.rb\r\n", False),
    "include from the top": ("doc/a.rdoc", b":INCLUDE: ../other/a.rb\n", True),
    "include between pieces": ("a", b"\n" * 65530 + b":include: ../a", True),
    "include after spaces": ("a", b":include:" + b" " * 5000 + b"../a", True),
    "wide text": ("a.txt", b"# a coding: UTF-16LE\n" + ":include: ../a".encode("utf-16le"), True),
    "word of wide text": ("a.rb", b"open(a, encoding: 'UTF-16LE')\n", False),
}


@pytest.mark.parametrize("case", DOCUMENTED)
def test_file_that_may_lead_rdoc_outside_is_a_hook(gb, case):
    path, content, is_hook = DOCUMENTED[case]
    assert rdoc_hooks(gb, package.gem(tar_entry(path, content))) == [path] * is_hook


def test_link_gives_a_file_another_place_for_rdoc(gb):
    entries = tar_entry("doc/a", b":include: ../lib/demo.rb\n"), symlink(".document", "doc/a")
    assert rdoc_hooks(gb, package.gem(*entries)) == [".document", "doc/a"]


def test_included_file_may_not_climb(gb):
    entries = tar_entry("doc/b", b":include: ../lib/demo.rb\n"), tar_entry("a.rb", b"# :include: doc/b\n")
    assert rdoc_hooks(gb, package.gem(*entries)) == ["doc/b"]


PLATFORMS = {
    "usual": ("x86_64-linux-gnu", set()),
    "slash": ("x86_64-linux/lib/a-1", "unsafe_path.escape"),
    "braces": ("'{a,b}-linux'", "unsafe_path.escape"),
    "star in an object": ("!ruby/object:Gem::Platform {cpu: '*', os: linux}", "unsafe_path.escape"),
}


@pytest.mark.parametrize("case", PLATFORMS)
def test_full_name_is_one_plain_folder(gb, case):
    platform, expected = PLATFORMS[case]
    assert outcome(gb, "a.gem", package.gem(fields=f"original_platform: {platform}\n")) == expected


FOLDERS_OF_CODE = {
    "space": ('" ../a"', ["plugin"]),
    "vertical tab": (r'"\v../a"', ["plugin"]),
    "second word": ('"a ../b"', ["plugin"]),
    "nul": (r'"a\0../b"', ["plugin"]),
    "usual": ('"my lib"', []),
}


@pytest.mark.parametrize("case", FOLDERS_OF_CODE)
def test_folder_of_code_may_start_after_a_space(gb, case):
    folder, expected = FOLDERS_OF_CODE[case]
    content = package.gem(fields=f"require_paths: [{folder}]\n")
    assert [hook["kind"] for hook in gb.result(gb.file("a.gem", content))["package"]["hooks"]] == expected


def test_platform_may_not_end_in_a_folder_of_code(gb):
    assert outcome(gb, "a.gem", package.gem(fields='platform: "ruby ..,"\n')) == "unsafe_path.escape"
