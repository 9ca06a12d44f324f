"""Container images and their layers: digests, whiteouts, and what the real tools write."""

import json
import shutil
import subprocess

import archive_maker as make
import package_maker as package
import pytest
from archive_maker import symlink, tar, tar_entry
from package_maker import Image, digest_of
from support.archives import extracted, outcome, paths, tree_of

CHECKSUM, DAMAGED, MANIFEST = "malformed.checksum", "malformed.package", "ambiguous.manifest"
ESCAPE, NAME = "unsafe_path.escape", "ambiguous.member_name"
BASE = tar(tar_entry("bin/box", b"1"), symlink("bin/sh", "/bin/box"), tar_entry("etc/motd", b"2"))
TOP = tar(tar_entry("etc/.wh.motd"), tar_entry("./var/.wh..wh..opq"))
OCI = ("--ecosystem", "oci")


def layers_of(result):
    return [paths(member["nested"]["result"]) for member in result["members"] if "nested" in member]


def test_image_is_named_and_its_layers_are_listed(gb):
    layout = Image()
    manifest = layout.manifest(BASE, TOP)
    report = gb.scan(
        gb.file("a.tar", layout.pack(manifest)), "--expect", f"pkg:oci/demo@{manifest['digest']}"
    )
    found = report["result"]["package"]
    assert (report["verdict"], report["complete"], report["findings"]) == ("accepted", True, [])
    assert (found["purl"], found["licenses"]) == (f"pkg:oci/demo@{manifest['digest']}", ["MIT"])
    assert layers_of(report["result"]) == [
        ["bin/box", "bin/sh", "etc/motd"],
        ["etc/.wh.motd", "./var/.wh..wh..opq"],
    ]
    top = "blobs/" + digest_of(make.gz(TOP)).replace(":", "/")
    assert found["whiteouts"] == [
        {"layer": top, "path": "etc/motd", "opaque": False},
        {"layer": top, "path": "var", "opaque": True},
    ]


def changed(change, algorithm="sha256"):
    """`change` gets the layout and its one layer's descriptor, and gives fields for the manifest."""
    layout = Image(algorithm)
    fields = change(layout, layout.blob(make.gz(BASE), "layer.v1.tar+gzip"))
    return layout.pack(layout.manifest(BASE, **fields))


def with_files(files, algorithm="sha256"):
    return changed(lambda layout, layer: layout.files.update(files) or {}, algorithm)


def with_layer(**fields):
    return changed(lambda layout, layer: {"layers": [{**layer, **fields}]})


def with_other_layer(content, kind="layer.v1.tar"):
    config = {"rootfs": {"diff_ids": [digest_of(content)]}}
    return changed(
        lambda layout, _: {
            "config": layout.blob(config, "config.v1+json"),
            "layers": [layout.blob(content, kind)],
        }
    )


def with_index(*more):
    layout = Image()
    return layout.pack(layout.blob({"manifests": [layout.manifest(BASE), *more]}, "index.v1+json"))


def saved(layer, diff_id, *more, path="a/layer.tar"):
    config = json.dumps({"rootfs": {"diff_ids": [diff_id]}}).encode()
    name = digest_of(config)[7:] + ".json"
    listed = json.dumps([{"Config": name, "RepoTags": ["demo:1"], "Layers": [path]}]).encode()
    return make.tar_of({name: config, "a/layer.tar": layer, "manifest.json": listed}, *more)


ABSENT = digest_of(b"absent")
CLIMBS = tar(tar_entry("../canary.txt"))
IMAGES = {
    "SHA-512": (with_files({}, "sha512"), set()),
    "compressed as a whole": (make.gz(with_files({}, "sha512")), set()),
    "index within the index": (with_index(), set()),
    "one platform of two": (with_index({"digest": ABSENT, "size": 6}), {"note.missing_manifest"}),
    "no manifest at all": (Image().pack({"digest": ABSENT, "size": 6}), DAMAGED),
    "unused blob under a wrong name": (with_files({"blobs/sha256/" + "0" * 64: b"1"}), CHECKSUM),
    "the same with SHA-512": (with_files({"blobs/sha512/" + "0" * 128: b"1"}), CHECKSUM),
    "wrong size": (with_layer(size=1), DAMAGED),
    "missing layer": (with_layer(digest=ABSENT), DAMAGED),
    "digest that is a path": (with_layer(digest="sha256:../../oci-layout"), DAMAGED),
    "layer at a URL": (with_layer(digest=ABSENT, urls=["file:canary"]), {"note.url_dependency"}),
    "layer that the config does not name": (
        changed(lambda layout, _: {"layers": [layout.blob(TOP, "layer.v1.tar")]}),
        CHECKSUM,
    ),
    "more layers than the config names": (changed(lambda _, layer: {"layers": [layer, layer]}), DAMAGED),
    "layers under a second spelling": (changed(lambda _, layer: {"Layer\u017f": [layer]}), MANIFEST),
    "both index and manifest": (changed(lambda *_: {"manifests": []}), MANIFEST),
    "layer that climbs": (package.image(CLIMBS), ESCAPE),
    "the same under another media type": (with_other_layer(CLIMBS, "other"), ESCAPE),
    "attestation": (with_other_layer(b'{"a": 1}', "in-toto+json"), set()),
    "empty layer": (package.image(make.TAR_END), set()),
    "saved by Docker": (saved(BASE, digest_of(BASE)), set()),
    "saved with a link": (
        saved(CLIMBS, digest_of(CLIMBS), symlink("b/layer.tar", "../a/layer.tar"), path="b/layer.tar"),
        ESCAPE,
    ),
    "saved with a path that climbs from a link": (
        saved(BASE, digest_of(BASE), symlink("b/c", "../a"), path="b/c/../a/layer.tar"),
        NAME,
    ),
    "saved with a link that climbs from a link": (
        saved(BASE, digest_of(BASE), symlink("b/c", "../a"), symlink("d", "b/c/../a/layer.tar"), path="d"),
        NAME,
    ),
    "saved with a member behind a link": (
        saved(BASE, digest_of(BASE), symlink("b", "a"), tar_entry("b/c")),
        NAME,
    ),
    "saved with tags under a second spelling": (
        saved(BASE, digest_of(BASE)).replace(b"RepoTags", b"repotags"),
        MANIFEST,
    ),
    "saved with a swapped layer": (saved(TOP, digest_of(BASE)), CHECKSUM),
    "saved with a changed config": (saved(BASE, digest_of(BASE)).replace(b"rootfs", b"rootfz"), CHECKSUM),
    "saved with an escaped key": (
        saved(CLIMBS, digest_of(CLIMBS)).replace(
            b'"RepoTags": ["demo:1"], "Layers"', b'"\\u004cayers"'.ljust(32)
        ),
        ESCAPE,
    ),
    "layout without its mark": (
        package.image(CLIMBS).replace(b"path=oci-layout", b"path=oci-layoux"),
        ESCAPE,
    ),
    "layer that looks like a package": (package.npm(), set()),
    "whiteout of the folder above": (tar(tar_entry(".wh...")), ESCAPE),
    "whiteout of nothing": (tar(tar_entry("a/.wh.")), ESCAPE),
    "whiteout with content": (tar(tar_entry(".wh.a", b"1")), NAME),
    "member beneath a whiteout": (tar(tar_entry(".wh.a/b", b"1")), NAME),
    "whiteout, then the new member": (tar(tar_entry(".wh.a"), tar_entry("a", b"1")), set()),
    "member, then its whiteout": (
        tar(tar_entry("a", b"1"), tar_entry(".wh.a")),
        "ambiguous.duplicate_member",
    ),
    "bookkeeping of aufs": (tar(tar_entry(".wh..wh.plnk/1", b"1")), set()),
}


@pytest.mark.parametrize("case", IMAGES)
def test_images_and_layers(gb, case):
    content, expected = IMAGES[case]
    assert outcome(gb, "blob", content, *OCI) == expected


def test_layer_that_is_elsewhere_is_not_called_read(gb):
    assert gb.scan(gb.file("blob", IMAGES["layer at a URL"][0]), *OCI)["complete"] is False


@pytest.mark.parametrize("fields", [{"data": "e30="}, {"urls": ["file:canary"]}])
def test_manifest_that_a_runtime_finds_elsewhere_is_not_called_read(gb, fields):
    report = gb.scan(
        gb.file("a.tar", with_index({"digest": ABSENT, "size": 6, **fields})), "--ecosystem", "oci"
    )
    assert (report["verdict"], report["complete"]) == ("accepted", False)


URLS = ["file:a", "file:b"]
FETCHED = {
    "layer": with_layer(urls=URLS),
    "config": changed(lambda layout, _: {"config": {**layout.blob({}, "config.v1+json"), "urls": URLS}}),
    "manifest": with_index({"digest": ABSENT, "size": 6, "urls": URLS}),
}


@pytest.mark.parametrize("case", FETCHED)
def test_every_url_of_a_descriptor_is_noted(gb, case):
    findings = gb.scan(gb.file("a.tar", FETCHED[case]), *OCI)["findings"]
    assert [found["target"] for found in findings if found["code"] == "note.url_dependency"] == URLS


STEPS = {"OnBuild": ["RUN true"]}
SETTINGS = {
    "image": {"config": STEPS},
    "both": {"config": STEPS, "container_config": STEPS},
    "container": {"container_config": STEPS},
    "container and null": {"config": None, "container_config": STEPS},
}


@pytest.mark.parametrize("case", SETTINGS)
def test_build_triggers_are_hooks(gb, case):
    config = {**SETTINGS[case], "rootfs": {"diff_ids": [digest_of(BASE)]}}
    content = changed(lambda layout, _: {"config": layout.blob(config, "config.v1+json")})
    hooks = gb.result(gb.file("a.tar", content), "--ecosystem", "oci")["package"]["hooks"]
    assert [(hook["kind"], hook["command"]) for hook in hooks] == [("onbuild", "RUN true")]


def test_blob_is_checked_against_the_expected_digest(gb):
    layer = make.gz(BASE)
    assert (
        outcome(gb, "blob", layer, "--expect", f"pkg:oci/demo@{digest_of(layer).replace(':', '%3A')}")
        == set()
    )
    assert outcome(gb, "blob", layer, "--expect", f"pkg:oci/demo@{ABSENT}") == "ambiguous.identity"


def test_only_the_caller_makes_a_tar_a_layer(gb):
    assert outcome(gb, "blob", BASE) == "unsafe_path.link"
    assert tree_of(extracted(gb, gb.file("blob", BASE), *OCI))["bin/sh"] == ("symlink", "/bin/box")


def test_image_is_charged_for_its_layers_once(gb):
    content = package.image(tar(tar_entry("a", bytes(600_000))))
    assert outcome(gb, "a.tar", content, *OCI, "--limit", "max_expanded_bytes=1M") == set()
    assert outcome(gb, "a.tar", content, *OCI, "--limit", "max_expanded_bytes=500000") == "limit.expanded"


@pytest.mark.skipif(not shutil.which("skopeo"), reason="needs skopeo")
@pytest.mark.parametrize("form", ["oci-archive", "docker-archive"])
def test_reads_what_skopeo_wrote(gb, form):
    gb.file("in.tar", package.image(BASE, TOP))
    copy = ["skopeo", "--insecure-policy", "copy", "oci-archive:in.tar", f"{form}:out.tar:example.org/demo:1"]
    subprocess.run(copy, cwd=gb.folder, check=True, capture_output=True)
    result = gb.result(gb.folder / "out.tar", "--expect", "pkg:oci/demo")
    assert (len(layers_of(result)), len(result["package"]["whiteouts"])) == (2, 2)


TRIGGERED = json.dumps({"config": {"OnBuild": ["RUN true"]}, "rootfs": {"diff_ids": []}}).encode()


def hook_kinds(gb, content):
    return [hook["kind"] for hook in gb.result(gb.file("a.tar", content), *OCI)["package"]["hooks"]]


def with_linked_blobs():
    layout = Image()
    manifest = layout.manifest(config=layout.blob(TRIGGERED, "config.v1+json"))
    files = {name.replace("blobs/", "a/"): data for name, data in layout.files.items() if "/" in name}
    index = json.dumps({"schemaVersion": 2, "manifests": [manifest]}).encode()
    return make.tar_of({**files, "index.json": index}, symlink("blobs", "a"))


DISGUISED = {
    "no layers": (make.tar_of({"a": TRIGGERED, "manifest.json": b'[{"Config": "a"}]'}), ["onbuild"]),
    "linked blobs": (with_linked_blobs(), ["onbuild"]),
    "first format": (make.tar_of({"a/json": TRIGGERED, "a/layer.tar": BASE}), ["unknown"]),
    "first format and a manifest": (saved(BASE, digest_of(BASE), tar_entry("a/json", b"{}")), []),
    "files of a web site": (make.tar_of({"manifest.json": b'{"config": 1}', "index.json": b"{}"}), []),
}


@pytest.mark.parametrize("case", DISGUISED)
def test_image_does_not_pass_for_a_layer(gb, case):
    content, expected = DISGUISED[case]
    assert hook_kinds(gb, content) == expected


def test_manifest_behind_a_link_rejects(gb):
    listed = tar_entry("b/manifest.json", b'[{"Config": "a", "Layers": []}]')
    assert outcome(gb, "a.tar", tar(tar_entry("a", TRIGGERED), symlink("b", "."), listed), *OCI) == NAME


def test_manifest_is_found_under_any_path(gb):
    layout = Image()
    moved = layout.manifest(config=layout.blob(TRIGGERED, "config.v1+json"))
    layout.files["notes"] = layout.files.pop("blobs/" + moved["digest"].replace(":", "/"))
    assert hook_kinds(gb, layout.pack(moved, layout.manifest(BASE))) == ["onbuild"]


def test_config_that_is_not_read_is_a_hook(gb):
    layout = Image()
    config = layout.blob(b" " * (5 << 20) + TRIGGERED, "config.v1+json")
    config["MediaType"] = config.pop("mediaType")
    assert hook_kinds(gb, layout.pack(layout.manifest(config=config))) == ["unknown"]


def test_index_with_a_config_rejects(gb):
    layout = Image()
    both = layout.blob(
        {"config": layout.blob(TRIGGERED, "config.v1+json"), "manifests": []}, "manifest.v1+json"
    )
    assert outcome(gb, "a.tar", layout.pack(both, layout.manifest(BASE)), *OCI) == MANIFEST


def test_blob_that_is_both_a_tar_and_compressed_rejects(gb):
    """The first member's name is the start of a frame that zstd skips, and that frame is the whole tar."""
    size = len(tar(tar_entry("a"), tar_entry("hidden"))) - 8
    both = tar(tar_entry(b"P*M\x18" + size.to_bytes(4, "little")), tar_entry("hidden"))
    layout = Image()
    config = layout.blob({"os": "linux"}, "config.v1+json")
    manifest = layout.manifest(config=config, layers=[layout.blob(both, "other")])
    assert outcome(gb, "a.tar", layout.pack(manifest), *OCI) == "ambiguous.polyglot"


STARGZ_FOOTER = (
    b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x1a\0SG\x16\0" + b"0" * 16 + b"STARGZ\x01\0\0\xff\xff" + bytes(8)
)
STARGZ = make.gz(BASE) + STARGZ_FOOTER
RAW_ZSTD = b"\x28\xb5\x2f\xfd\0\x58" + (len(BASE) << 3 | 1).to_bytes(3, "little") + BASE
TABLES = {
    "eStargz": STARGZ,
    "zstd:chunked": RAW_ZSTD + b"\x50\x2a\x4d\x18\x40\0\0\0" + bytes(56) + b"GNUlInUx",
    "in an image": changed(lambda layout, _: {"layers": [layout.blob(STARGZ, "layer.v1.tar+gzip")]}),
    "annotation": with_layer(annotations={"io.github.containers.zstd-chunked.manifest-position": "1:1:1:1"}),
}


@pytest.mark.parametrize("case", TABLES)
def test_table_of_contents_is_a_second_reading(gb, case):
    report = gb.scan(gb.file("a", TABLES[case]), *OCI)
    assert (report["verdict"], report["complete"]) == ("accepted", False)
    assert "note.second_reading" in [finding["code"] for finding in report["findings"]]


@pytest.mark.parametrize("target", ["bin/box", "bin/sh"])
def test_layer_may_link_to_what_a_lower_one_holds(gb, target):
    report = gb.scan(gb.file("a.tar", package.image(BASE, tar(make.hardlink("h", target)))), *OCI)
    assert (report["verdict"], report["complete"]) == ("accepted", True)
