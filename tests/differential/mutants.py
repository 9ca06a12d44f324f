"""The sound files that are changed, and the members that would run code if an installer found them."""

import base64
import bz2
import lzma
import random
import zlib
from dataclasses import dataclass

import archive_maker as make
import package_maker as package

from differential import tars, zips

SCRIPTED = b'{"name": "demo", "version": "1.0.0", "scripts": {"postinstall": "true"}}'
NPM = {"package/package.json": b'{"name": "demo", "version": "1.0.0"}', "package/lib/a.js": b"1"}
NPM_BAITS = {
    "package/package.json": SCRIPTED,
    "package/binding.gyp": b"{}",
    "package/node_modules/b/package.json": SCRIPTED,
    "package/node_modules/b/binding.gyp": b"{}",
    "package/node_modules/my-node_modules/package.json": SCRIPTED,
    "info/index.json": b'{"name": "demo", "version": "1.0.0"}',
    "package/setup.py": b"pass",
}
SDIST = {"demo-1.0/PKG-INFO": package.METADATA, "demo-1.0/demo.py": b"pass"}
SDIST_BAITS = {
    "demo-1.0/setup.py": b"pass",
    "demo-1.0/pyproject.toml": b"#",
    "demo-1.0/package.json": SCRIPTED,
}
WHEEL = {
    "demo/a.py": b"pass",
    "demo.pth": b"lib\n",
    "lib/a.py": b"",
    "demo-1.0.dist-info/METADATA": package.METADATA,
    "demo-1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    "demo-1.0.dist-info/RECORD": b"demo/a.py,,\n",
}
WHEEL_BAITS = {
    "a.pth": b"import demo\n",
    "a.start": b"demo:go\n",
    "sitecustomize.py": b"pass",
    "lib/sitecustomize.py": b"pass",
    "demo-1.0.data/scripts/tool": b"true",
    "demo-1.0.dist-info/entry_points.txt": b"[console_scripts]\n../canary.txt = demo:go\n",
}
PLAIN = {"top/a.dat": b"\1\2", "top/lib/b.dat": b"\3\4"}
PLAIN_BAITS = {
    "top/a.dat": b"\5\6",
    "top/package.json": SCRIPTED,
    "top/setup.py": b"pass",
    "../canary.txt": b"1",
}
GEM = {"lib/demo.rb": b"#", "ext/extconf.rb": b"#"}
GEM_BAITS = {"lib/rubygems_plugin.rb": b"#", "lib/rubygems_plugin": b"#", "lib/demo.rb": b"# other"}


def binary(text):
    return base64.b64encode(text.encode()).decode()


SPECIFICATION_LINES = [
    *(f"{key}: [ext/extconf.rb]" for key in ("extensions", ":extensions", "? !str {str: extensions}\n")),
    *(f"{tag} {binary('extensions')}: [ext/extconf.rb]" for tag in ("!binary", "!!binary", "!bin%61ry")),
    *(f"{key}: {{extensions: [ext/extconf.rb]}}" for key in ("<<", "'<<'", f"!binary {binary('<<')}")),
    "extensions: []",
    "extensions: !!null \n- ext/extconf.rb",
    "files: &a [ext/extconf.rb]\nextensions: *a",
    f"name: !binary {binary('other')}",
    f"name: !binary |\n  {binary('oth')} !!null \n  {binary('er')}",
    "<<: {name: other}",
    "full_name: ../canary",
    "platform: a/../../canary-linux",
    "original_platform: a/../../canary-linux",
]


@dataclass
class Mutant:
    ecosystem: str | None  # what the caller names, if anything
    name: str
    content: bytes
    changes: list


def specification(rng):
    lines = rng.sample(SPECIFICATION_LINES, rng.randint(1, 2))
    parts = [package.GEM_SPECIFICATION + "dependencies: []\n" + lines[0] + "\n", "\n".join(lines[1:]) + "\n"]
    if rng.random() < 0.2:
        return b"".join(make.gz(part.encode()) for part in parts), ["two_gzip_members"]
    return make.gz("".join(parts).encode()), ["specification"]


def gem(rng):
    members = {
        "metadata.gz": make.gz(package.GEM_SPECIFICATION.encode()),
        "data.tar.gz": make.gz(make.tar_of(GEM)),
    }
    part = rng.randrange(3)
    if part == 0:
        other = {"metadata.gz": make.gz((package.GEM_SPECIFICATION + SPECIFICATION_LINES[0]).encode())}
        return tars.mutate(rng, members, other)
    if part == 1:
        payload, changes = tars.mutate(rng, GEM, GEM_BAITS)
        members["data.tar.gz"] = make.gz(payload)
    else:
        members["metadata.gz"], changes = specification(rng)
    return make.tar_of(members), changes


def amid_compression(rng, content):
    packed = make.padded(rng.choice([make.gz, bz2.compress])(content) + b"\1", 512)
    return rng.choice([bytes, make.gz])(packed + make.tar_of({"package/package.json": SCRIPTED}))


FURTHER_FORMS = [
    *(
        make.gz,
        make.deflate,
        zlib.compress,
        bz2.compress,
        lzma.compress,
        make.lzip,
        make.lz4,
        make.zstd,
        bytes,
    ),
    lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    lambda data: make.ZipEntry("z", data).local(),
    lambda data: b"\x1f\x9e" + make.gz(data)[2:],
    make.lzw,
    lambda data: b"",
]


def after_the_stream(rng, files, baits):
    """A tar with no end mark, so that a reader which decodes what follows finds one more member."""
    start = b"".join(make.tar_entry(name, data) for name, data in files.items())
    pack = rng.choice([make.gz, make.gz, make.gz, bz2.compress, lzma.compress, make.zstd])
    gap = rng.choice([b"", b"", b"", bytes(1), bytes(4), bytes(18), b"\n", b"signature", rng.randbytes(2)])
    return pack(start) + gap + rng.choice(FURTHER_FORMS)(make.tar_of(dict([rng.choice(list(baits.items()))])))


def tarball(files, baits):
    def build(rng):
        content, changes = tars.mutate(rng, files, baits)
        if rng.random() < 0.08:
            return after_the_stream(rng, files, baits), ["after_the_stream"]
        if rng.random() < 0.03:
            return amid_compression(rng, content), [*changes, "amid_compression"]
        return make.gz(content), changes

    return build


KINDS = [
    ("npm", "demo-1.0.0.tgz", tarball(NPM, NPM_BAITS)),
    ("npm", "demo-1.0.0.tgz", tarball(NPM, NPM_BAITS)),
    ("sdist", "demo-1.0.tar.gz", tarball(SDIST, SDIST_BAITS)),
    ("sdist", "demo-1.0.zip", lambda rng: zips.mutate(rng, SDIST, SDIST_BAITS)),
    ("wheel", "demo-1.0-py3-none-any.whl", lambda rng: zips.mutate(rng, WHEEL, WHEEL_BAITS)),
    ("gem", "demo-1.0.gem", gem),
    (None, "data.tar.gz", tarball(PLAIN, PLAIN_BAITS)),
    (None, "data.zip", lambda rng: zips.mutate(rng, PLAIN, PLAIN_BAITS)),
]


def mutant(seed, number):
    rng = random.Random(f"{seed}/{number}")
    ecosystem, name, build = rng.choice(KINDS)
    return Mutant(rng.choice([ecosystem, None]), name, *build(rng))
