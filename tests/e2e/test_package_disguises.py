"""Files that an installer takes, though they do not look like its packages."""

import archive_maker as make
import package_maker as package
import pytest
from support.archives import outcome

ESCAPED_LIST = b'[{"\\u0043onfig": "c", "Layers": []}]'
STEPS = b'{"config": {"OnBuild": ["RUN true"]}}'


def saved(config, images=ESCAPED_LIST):
    return make.tar_of({"manifest.json": images, "c": config})


HOOKS = {
    "deb: part": (make.ar(("debian-split", b"2.1\n"), ("data.1", b"!<ar")), ["unknown"]),
    "apk: Arch's mark": (package.apk(scripts={".MTREE": b"", ".post-install": b"a"}), ["post-install"]),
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
