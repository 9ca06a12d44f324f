"""A name under which a member would be unread leaves it unread, whichever other name it is read by."""

import gzip
import lzma

import archive_maker as make
import pytest
from support.archives import is_doubted
from support.rars import member, rar5

# One column of CSV, and a pickle that imports before it breaks.
TWO_FACED = b"ccanary\nx\nzz\n"


def unread_files(gb, content):
    report = gb.scan(gb.file("a", content))
    assert (report["verdict"], report["complete"]) == ("accepted", True)
    return (report.get("unread") or {}).get("files", 0)


def linked(name, target, content=TWO_FACED):
    return make.tar_of({target: content}, make.symlink(name, target))


@pytest.mark.parametrize("name", ["x.pt", "x.onnxtxt", "saved_model.pb"])
def test_a_second_name_that_no_reading_answers(gb, name):
    assert unread_files(gb, rar5(member(f"{name}é.csv".encode(), TWO_FACED))) == 1
    assert unread_files(gb, linked(name, "y.csv")) == 1
    assert unread_files(gb, linked("y.csv", name)) == 1


def test_a_cut_name_that_breaks_its_promise(gb):
    assert unread_files(gb, rar5(member("x.taré.csv".encode(), TWO_FACED))) == 1


def test_second_names_that_ask_nothing_more(gb):
    assert unread_files(gb, rar5(member("a数据.csv".encode(), TWO_FACED))) == 0
    assert unread_files(gb, linked("x.csv", "blob")) == 0
    assert unread_files(gb, linked("x.tsv", "y.csv")) == 0
    assert unread_files(gb, linked("x.bin", "y.tar", make.tar_of({"a.json": b"{}"}))) == 0


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress], ids=["gzip", "xz"])
@pytest.mark.parametrize("name", ["x.pt.csv", "x.onnxtxt.csv"])
def test_text_that_is_unpacked_to_the_name_of_a_model(gb, pack, name):
    assert is_doubted(gb, name, pack(TWO_FACED))
    assert is_doubted(gb, "a", linked(name, "y.csv", pack(TWO_FACED)))
    assert not is_doubted(gb, name + ".gz", gzip.compress(TWO_FACED))


def test_a_link_named_as_a_model_whose_target_may_be_respelled(gb):
    assert is_doubted(gb, "a", make.zip_of({"y\1": b"{}"}, make.zip_symlink("x.pt", "y")))
    assert not is_doubted(gb, "a", make.tar_of({"é": b"{}"}, make.symlink("x.pt", "annex/key.pt")))


def test_a_graph_that_hides_a_tar_in_its_comments(gb):
    graph = make.tar_of({"#.yaml": b"\nir_version: 8\n#"})
    assert unread_files(gb, make.tar_of({"x.textproto": graph})) == 1
    assert unread_files(gb, linked("x.textproto", "y.tar", graph)) == 1
    assert is_doubted(gb, "x.textproto.z1", gzip.compress(graph))


def test_a_compressed_graph(gb):
    report = gb.scan(gb.file("x.textproto.gz", gzip.compress(b"ir_version: 8\n")))
    assert (report["complete"], report["unread"]["files"]) == (True, 1)


def test_a_pickle_in_the_first_name_of_a_tar(gb):
    assert is_doubted(gb, "x.pt.z1", gzip.compress(make.tar_of({"cnumpy\nx\nzz": b""})))
