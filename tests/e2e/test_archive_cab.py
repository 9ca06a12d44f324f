"""Cabinets, whose folders are each one stream of several members."""

import struct

import archive_maker as make
from archive_maker import ZipEntry, tar, tar_entry, zipped
from support.archives import outcome


def test_a_stored_cab_behind_what_looks_like_a_program(gb):
    content = b"x" + make.cab("b", b"x") + bytes(9000)
    assert outcome(gb, "a.zip", b"MZ" + zipped(ZipEntry("a", content, 0))) == "ambiguous.second_archive"
    assert outcome(gb, "a.tar", tar(tar_entry("MZ", content, magic=b""))) == "ambiguous.second_archive"
    assert outcome(gb, "a.tar", tar(tar_entry("MZ", content))) == set()
    assert outcome(gb, "a.tar", tar(tar_entry("MZ", content, magic=make.GNU))) == set()


def cab_of_folders(*members):
    """Each is a name, its content and what follows that, in a stored folder of its own."""
    files = b"".join(
        struct.pack("<IIHHHH", len(data), 0, folder, 0x576E, 0, 0x20) + name + b"\0"
        for folder, (name, data, _) in enumerate(members)
    )
    table_end = 36 + 8 * len(members)
    folders = blocks = b""
    for _, data, slack in members:
        folders += struct.pack("<IHH", table_end + len(files + blocks), 1, 0)
        blocks += struct.pack("<IHH", 0, len(data + slack), len(data + slack)) + data + slack
    size = table_end + len(files + blocks)
    header = struct.pack("<4s5I2B5H", b"MSCF", 0, size, 0, table_end, 0, 3, 1, *[len(members)] * 2, 0, 0, 0)
    return header + folders + files + blocks


def test_a_cab_is_read_alike_after_a_folder_that_is_passed_over(gb):
    code = b"a: !!python/name:os.getcwd\n"
    blob = (b"blob", b"\xfe" * len(code), b"")
    forged = cab_of_folders(blob, (b"a.yaml", code, b"a: 1".ljust(len(code))))
    assert outcome(gb, "a.cab", forged) == "code_exec.yaml_tag"
    sound = gb.file("b.cab", cab_of_folders(blob, (b"a.json", b'{"a": 1}', b"")))
    assert gb.scan(sound)["complete"]
    assert gb.data("read", sound, "--member", "a.json", "--to", "raw") == b'{"a": 1}'
