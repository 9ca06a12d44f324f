"""The supervisor believes nothing that a worker sends. Each lie is one defect in a sound answer."""

import ast
import struct

import pytest
from support import wire
from support.command import code_of, finding_codes, json_lines
from support.processes import started, status_of
from support.wire import (
    ANSWER,
    ENDING,
    LIAR,
    OPENING,
    Raw,
    answer,
    column,
    field,
    finding,
    frame,
    said,
    script,
)


def nested(depth):
    value = Raw(wire.tape(None))
    for _ in range(depth):
        value = wire.container(9, [value])
    return value


def with_result(result):
    return script("exit", OPENING + said(wire.RESULT, result) + ENDING)


def test_the_sound_answer_is_accepted(gb):
    report = gb.scan(gb.file("a", answer(finding("note.duplicate_key"))), *LIAR)
    assert report["result"] == {"kind": "document", "documents": 1}
    assert finding_codes(report) == ["note.duplicate_key"]


DOCUMENT = {"kind": "document", "documents": 1}
LIES = {
    "unknown frame": answer(frame(99, b"")),
    "frame zero": answer(frame(0, b"")),
    "sealed twice": answer(frame(wire.SEALED, b"")),
    "data during a scan": answer(frame(wire.BYTES, b"x")),
    "entry during a scan": answer(said(wire.ENTRY, {"path": b"a", "type": "file", "mode": 0})),
    "oversized finding": answer(struct.pack("<II", wire.FINDING, 2**32 - 1)),
    "two results": answer(ANSWER),
    "no result": script("exit", OPENING + ENDING),
    "no format": script("exit", ANSWER + ENDING),
    "no end": script("exit", OPENING + ANSWER),
    "short end": script("exit", OPENING + ANSWER + frame(wire.END, b"\1")),
    "byte after the end": answer() + b"\0",
    "finding after the result": script("exit", OPENING + ANSWER + finding("note.duplicate_key") + ENDING),
    "result after a fatal finding": answer(finding("malformed.json", fatal=True)),
    "fatal note": script("exit", OPENING + finding("note.duplicate_key", fatal=True) + ENDING),
    "unknown code": answer(finding("note.invented")),
    "the supervisor's code": answer(finding("control.cancelled")),
    "its own wording": answer(finding("note.duplicate_key", message="All is well")),
    "long detail": answer(finding("note.duplicate_key", detail="x" * 513)),
    "unknown format": answer(said(wire.IDENTITY, {"format": "elf", "compression": []})),
    "unknown kind": with_result({"kind": "verdict"}),
    "unknown field": with_result({**DOCUMENT, "verdict": "accepted"}),
    "missing field": with_result({"kind": "document"}),
    "negative count": with_result({**DOCUMENT, "documents": -1}),
    "field twice": with_result(wire.container(10, ["kind", "document", "documents", 1, "documents", 2])),
    "text that is not UTF-8": with_result({**DOCUMENT, "root": wire.string(7, b"\xed\xa0\x80")}),
    "key that is not text": with_result({**DOCUMENT, "metadata": wire.container(10, [1, 2])}),
    "JSON in a number": with_result({**DOCUMENT, "metadata": {"a": wire.string(5, b'1,"b":2')}}),
    "too deep": with_result({**DOCUMENT, "metadata": {"a": nested(700)}}),
    "count past the end": with_result(Raw(struct.pack("<BII", 10, 2**32 - 2, 0))),
}


@pytest.mark.parametrize("lie", LIES)
def test_an_answer_off_the_schema_is_refused(gb, lie):
    assert gb.rejection(gb.file("a", LIES[lie]), *LIAR)["code"] == "worker.protocol"


def test_a_result_is_capped_before_it_is_read(gb):
    path = gb.file("a", script("block", OPENING + struct.pack("<II", wire.RESULT, 2**31)))
    assert gb.rejection(path, *LIAR)["code"] == "limit.report"


def test_a_worker_cannot_pass_off_a_reference_as_a_members_own_fault(gb):
    path = gb.file("a", answer(finding("code_exec.pickle", contained=True)))
    assert gb.rejection(path, *LIAR)["code"] == "code_exec.pickle"


def test_a_members_fault_never_looks_complete(gb):
    report = gb.scan(gb.file("a", answer(finding("malformed.json", contained=True))), *LIAR)
    assert (report["verdict"], report["complete"]) == ("accepted", False)


def test_many_findings_of_one_code_do_not_hide_another(gb):
    report = gb.scan(
        gb.file("a", answer(finding("note.duplicate_key") * 500, finding("code_exec.pickle"))), *LIAR
    )
    assert code_of(report) == "code_exec.pickle"
    assert finding_codes(report) == ["note.duplicate_key"] * 32 + ["note.more_findings"]


def test_no_data_leaves_after_a_finding_that_rejects(gb):
    path = gb.file("a", answer(finding("code_exec.pickle"), frame(wire.BYTES, b"payload")))
    done = gb.run("read", path, "--to=raw", *LIAR)
    assert (done.returncode, done.stdout) == (1, b"")


# ---- Batches ----


def table(kind, *columns, rows=2):
    return answer(
        said(wire.SCHEMA, field("struct", kind)), frame(wire.BATCH, column(rows) + b"".join(columns))
    )


STRING, BYTE = field("string"), field("int8")
PAIR = field("struct", field("int8", name="key"), field("int8", name="value"))
UNION = field("dense_union", BYTE)
BAD_BATCHES = {
    "offsets that fall": table(STRING, column(2, offsets=[0, 3, 2], data=b"ab")),
    "offsets that start late": table(STRING, column(2, offsets=[1, 1, 2], data=b"ab")),
    "negative offset": table(STRING, column(2, offsets=[0, 1, -1], data=b"ab")),
    "offset past the data": table(STRING, column(2, offsets=[0, 1, 4096], data=b"ab")),
    "not UTF-8": table(STRING, column(2, offsets=[0, 1, 2], data=b"a\xff")),
    "a character cut in two": table(STRING, column(2, offsets=[0, 1, 2], data="é".encode())),
    "text under a null": table(STRING, column(2, validity=b"\1", offsets=[0, 1, 2], data=b"ab")),
    "fewer values than rows": table(BYTE, column(1, data=b"a")),
    "more values than bytes": table(BYTE, column(99, data=b"a"), rows=99),
    "a length past 32 bits": table(field("null"), column(2**32), rows=2**32),
    "bytes left over": table(BYTE, column(2, data=b"ab"), bytes(16)),
    "no column": table(BYTE),
    "list past its child": table(field("list", BYTE), column(2, offsets=[0, 1, 3]), column(2, data=b"ab")),
    "short fixed list": table(field("fixed_size_list", BYTE, width=2), column(2), column(3, data=b"abc")),
    "union tag with no child": table(UNION, column(2, offsets=[0, 0], data=b"\0\1"), column(1, data=b"a")),
    "union index past its child": table(
        UNION, column(2, offsets=[0, 7], data=b"\0\0"), column(2, data=b"ab")
    ),
    "null map key": table(
        field("map", PAIR),
        column(2, offsets=[0, 0, 1]),
        column(1),
        column(1, validity=b"\0", data=b"k"),
        column(1, data=b"v"),
    ),
    "time past midnight": table(field("time32", unit="s"), column(2, data=struct.pack("<2i", 0, 86400))),
    "decimal past its precision": table(
        field("decimal128", precision=2, scale=0), column(2, data=struct.pack("<4q", 99, 0, -100, -1))
    ),
    "a type with metadata": table(field("arrow.py_extension_type")),
    "a zone that is a path": table(field("timestamp", unit="s", zone="../canary"), column(2, data=bytes(16))),
    "one name twice": answer(said(wire.SCHEMA, field("struct", BYTE, BYTE))),
    "a batch before the schema": answer(frame(wire.BATCH, column(0))),
    "two schemas": answer(said(wire.SCHEMA, field("struct")) * 2),
}


@pytest.mark.parametrize("to", ["arrow", "jsonl"])
@pytest.mark.parametrize("lie", BAD_BATCHES)
def test_a_bad_batch_is_refused(gb, lie, to):
    out = gb.folder / "out"
    assert (
        gb.refusal("read", gb.file("a", BAD_BATCHES[lie]), "--to", to, "-o", out, *LIAR)["code"]
        == "worker.protocol"
    )
    assert not out.exists()


def test_a_sound_batch_is_read(gb):
    path = gb.file("a", table(STRING, column(2, validity=b"\1", offsets=[0, 2, 2], data="é".encode())))
    assert json_lines(gb.data("read", path, "--to=jsonl", *LIAR)) == [{"x": "é"}, {"x": None}]


def test_nothing_rides_in_padding_or_under_nulls(gb):
    values = column(2, validity=b"\xfdSMUGGLED", data=b"kept" + b"HIDE" + b"STOWAWAY")
    data = gb.data("read", gb.file("a", table(field("int32"), values)), "--to=arrow", *LIAR)
    assert b"\1" + bytes(15) + b"kept" + bytes(12) in data


@pytest.mark.parametrize("to", ["arrow", "jsonl"])
def test_values_that_take_no_bytes_count_as_output(gb, to):
    path = gb.file("a", table(field("null"), column(2**31 - 1), rows=2**31 - 1))
    assert (
        gb.refusal("read", path, "--to", to, "--limit=max_output_bytes=1G", *LIAR)["code"] == "limit.output"
    )


def test_the_deadline_holds_while_rows_are_written(gb):
    path = gb.file("a", table(field("null"), column(2**31 - 1), rows=2**31 - 1))
    options = ("--to=jsonl", "-o/dev/null", "--limit=timeout_ms=300")
    assert gb.refusal("read", path, *options, *LIAR)["code"] == "limit.time"


# ---- Arrays ----


def array(element, shape, values):
    return answer(said(wire.ARRAY, {"element": element, "shape": shape}), frame(wire.BYTES, values))


BAD_ARRAYS = {
    "objects": array({"descr": "|O8"}, [1], bytes(8)),
    "code in the type": array({"descr": "<i1', 'x': '"}, [1], b"a"),
    "too few values": array({"descr": "<i2"}, [2], b"ab"),
    "too many values": array({"descr": "<i2"}, [1], b"abcd"),
    "no header": answer(),
}


@pytest.mark.parametrize("lie", BAD_ARRAYS)
def test_a_bad_array_is_refused(gb, lie):
    assert gb.refusal("read", gb.file("a", BAD_ARRAYS[lie]), "--to=npy", *LIAR)["code"] == "worker.protocol"


def test_a_fields_name_stays_a_name(gb):
    name = "a', '|O'), ('\\é\n"
    path = gb.file("a", array({"fields": [{"name": name, "descr": "|u1"}]}, [], b"v"))
    data = gb.data("read", path, "--to=npy", *LIAR)
    assert ast.literal_eval(data[10:-1].decode("ascii"))["descr"] == [(name, "|u1")]


def test_text_that_grows_sixfold_as_json_is_not_held_whole(gb):
    document = {"a": ["\0é" * (8 << 20)], "b": list(range(20_000))}
    with started(gb.argv("read", gb.file("a", answer(said(wire.DOCUMENT, document))), *LIAR)) as caller:
        first = caller.stdout.read(1)
        assert int(status_of(caller.pid)["VmHWM"].split()[0]) < 48 * 1024
        assert json_lines(first + caller.stdout.read()) == [document]


def test_findings_count_against_the_reports_budget(gb):
    large = said(wire.FINDING, {"code": "note.duplicate_key", "where": {"member": ["m" * 1024] * 60}})
    path = gb.file("a", answer(large * 8))
    assert gb.result(path, *LIAR, "--limit=max_report_bytes=512K")
    assert gb.rejection(path, *LIAR, "--limit=max_report_bytes=256K")["code"] == "limit.report"
