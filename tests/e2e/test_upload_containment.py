"""`glovebox dataset` believes none of its steps, and notices an upload that changes."""

import json
import subprocess
import time

import pytest
from support import uploads
from support.command import BUILD
from support.uploads import rows

WORKER = ("--worker", BUILD / "tests/containment/misbehaving-worker")


def rejection(gb, files, *args):
    folder = uploads.write(gb, files)
    report = gb.report("dataset", folder, "-o", gb.folder / "out", *WORKER, *args)
    assert list(gb.folder.iterdir()) == [folder]
    return report["rejection"]


def split(**changes):
    return {"name": "train", "reader": "table", "files": [1], "shards": [1]} | changes


def config(*splits, name="a"):
    return {"name": name, "default": True, "options": {}, "splits": splits}


def planned(*configs):
    answer = {"ANSWER": {"result": {"configs": configs}}}
    return {"README.md": f"---\nconfigs: {json.dumps(answer)}\n---\n", "a.jsonl": rows(2)}


def schema(kind):
    return {"name": "", "type": "struct", "children": [{"name": "n", "type": kind}]}


def shard(sent="int64", **changes):
    result = {"shape": {"schema": schema("int64")}, "rows": 0, "nulls": [0]} | changes
    return "ANSWER " + json.dumps({"schema": schema(sent), "result": result})


def test_sound_answers_are_taken(gb):
    folder = uploads.write(
        gb, planned(config(split(), split(name="test", files=[2], shards=[2]))) | {"b.jsonl": shard()}
    )
    report = gb.report("dataset", folder, "-o", gb.folder / "out", *WORKER)
    assert uploads.row_counts(report["result"]) == {"a": {"train": 2, "test": 0}}


@pytest.mark.parametrize(
    "configs",
    [
        [config(split(), name="../canary")],
        [config(split(name="../../canary"))],
        [config(split(name="a\0/b"))],
        [config(split(files=[2]))],
        [config(split(shards=[2**40]))],
        [config(split(shards=[1, 1]))],
        [config(split(shards=[]))],
        [config(split(files=["/canary"]))],
        [config(split(), split())],
        [config(split()), config(split())],
    ],
)
def test_a_plan_that_does_not_fit_is_refused(gb, configs):
    assert rejection(gb, planned(*configs))["code"] == "worker.protocol"


def test_a_file_that_the_plan_leaves_out_is_still_scanned(gb):
    assert (
        rejection(gb, planned(config(split())) | {"b.bin": b"\x80\x04]\x94."})["code"] == "code_exec.pickle"
    )


@pytest.mark.parametrize("others", [{}, {"a.jsonl": rows(2)}])
@pytest.mark.parametrize("answer", [shard(sent="string"), shard(nulls=[1])], ids=["schema", "nulls"])
def test_a_shard_is_held_to_its_split(gb, answer, others):
    found = rejection(gb, others | {"b.jsonl": answer})
    assert (found["code"], found["where"]["member"]) == ("worker.protocol", ["b.jsonl"])


def test_a_crash_names_its_shard(gb):
    found = rejection(gb, {"a.jsonl": rows(2), "b.jsonl": "MISBEHAVE abort\n", "c.jsonl": rows(2)})
    assert (found["code"], found["where"]["member"]) == ("worker.crash", ["b.jsonl"])


@pytest.mark.parametrize("change", ["content", "link"])
def test_a_shard_that_changes_between_its_steps_is_noticed(gb, change):
    """The last shard hangs until its time is up, and meanwhile the first is changed."""
    folder = uploads.write(gb, {"a.jsonl": rows(1), "b.jsonl": "MISBEHAVE block\n"})
    events = gb.file("events.jsonl", "")
    argv = gb.argv("dataset", folder, *WORKER, "--jobs", 1, "--events", events, "--limit", "timeout_ms=3000")
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as command:
        while "b.jsonl" not in events.read_text() and command.poll() is None:
            time.sleep(0.01)
        (folder / "a.jsonl").unlink()
        if change == "link":
            (folder / "a.jsonl").symlink_to(gb.file("canary.jsonl", rows(1)))
        else:
            gb.file("tides/a.jsonl", rows(1, start=5))
        found = json.load(command.stdout)["rejection"]
    assert (found["code"], found["where"]["member"]) == ("input.changed", ["a.jsonl"])


def test_policy_judges_each_file(gb):
    folder = uploads.write(gb, {"a.jsonl": rows(1), "notes.yaml": "a: 1\n"})
    policy = gb.file("policy.yaml", "version: 1\nformats: [dataset, jsonl]\n")
    found = gb.report("dataset", folder, "--policy", policy)["rejection"]
    assert (found["code"], found["where"]["member"]) == ("policy.format", ["notes.yaml"])
