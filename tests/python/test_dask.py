"""On a real cluster of several processes."""

import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from distributed import Client, LocalCluster
from support.command import ROOT

import glovebox
import glovebox.dask

TOKEN = "Bearer not-a-real-token"


@pytest.fixture
def client():
    settings = {"n_workers": 3, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as connected:
        yield connected


class Store(BaseHTTPRequestHandler):
    """Serves {} under any name but /missing, to those who have the token. One name is a trap."""

    def do_GET(self):
        if self.path == self.server.trap:
            self.server.trap = None
            self.server.spring()
        allowed = self.headers["Authorization"] == TOKEN and not self.path.startswith("/missing")
        self.send_response(200 if allowed else 404)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}" if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def store():
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        server.trap = None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def scan(locations, **more):
    return glovebox.dask.scan(locations, storage_options={"headers": {"Authorization": TOKEN}}, **more)


def test_paths_and_urls_each_get_their_report(client, store, gb):
    local = gb.file("a*.json", "{")
    signed = f"{store.url}/b.json?signature=secret"
    places = [
        local,
        f"file://{local}",
        signed,
        f"{store.url}/missing?signature=secret",
        local.with_name("none"),
    ]
    reports = scan(places, partition_size=2).compute()
    assert [found.verdict for found in reports] == ["rejected", "rejected", "accepted", "error", "error"]
    assert (reports[2].name, reports[2].format) == (f"{store.url}/b.json", "json")
    assert "secret" not in json.dumps([found.to_dict() for found in reports])


def test_each_dask_worker_starts_one_pool(client, gb):
    def started_pools():
        return sum(pool._handle is not None for pool in glovebox.pool.POOLS)

    paths = [gb.file(f"{number}.json", "{}") for number in range(90)]
    reports = scan(paths, partition_size=2, pool=glovebox.Pool(jobs=1, seal="filter")).compute()
    assert {found.sandbox.seal for found in reports} == {"filter"}
    assert max(client.run(started_pools).values()) == 1


def test_a_worker_that_is_killed_midway_costs_no_report(client, store):
    workers = client.run(os.getpid)
    killed = []

    def kill_the_fetcher():
        def is_at_the_trap():
            frames = [frame for top in sys._current_frames().values() for frame in stack_of(top)]
            return any(frame.f_locals.get("url") == trap_url for frame in frames)

        def stack_of(frame):
            return [frame, *stack_of(frame.f_back)] if frame else []

        killed.extend(address for address, there in client.run(is_at_the_trap).items() if there)
        os.kill(workers[killed[0]], signal.SIGKILL)

    urls = [f"{store.url}/{number}.json" for number in range(120)]
    trap_url = urls[65]
    store.trap, store.spring = "/65.json", kill_the_fetcher
    reports = scan(urls, partition_size=10).compute()
    assert len(killed) == 1
    assert workers[killed[0]] not in client.run(os.getpid).values()
    assert [(found.name, found.verdict) for found in reports] == [(url, "accepted") for url in urls]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("sftp://user:p@ss@host:22/a.csv", "sftp://host:22/a.csv"),
        ("https://host/a@b.csv?at=10:30&key=k", "https://host/a@b.csv"),
        ("simplecache::https://user:pass@host/a.csv?key=k", "simplecache::https://host/a.csv"),
    ],
)
def test_a_name_has_no_credentials(url, name):
    assert glovebox.dask.public_name(url) == name


def test_the_example(gb):
    paths = [gb.file("a.json", "{}"), gb.file("b.json", "{}"), gb.file("c.json", "{")]
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/cluster.py", *paths], text=True, timeout=120
    )
    assert printed == "2 accepted\n1 malformed.truncated\n"
