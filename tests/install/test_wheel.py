"""pip builds the wheel from the repository, as docs/install.md has it, into a fresh environment."""

import subprocess
import sys

import pytest
from support.command import ROOT, strict_json


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("pip installs from a git checkout")
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", folder], check=True)
    install = ["install", "-q", "--no-build-isolation", "--no-index", f"git+file://{ROOT}"]
    subprocess.run([folder / "bin/pip", "--isolated", *install], check=True)
    return folder


def test_the_package(venv, elsewhere):
    script = "import glovebox; print(glovebox.__file__, glovebox.scan('tag.yaml').rejection.code)"
    path, code = elsewhere(venv / "bin/python", "-c", script).split()
    assert path.startswith(str(venv))
    assert code == "code_exec.yaml_tag"


def test_the_command(venv, elsewhere):
    assert strict_json(elsewhere("glovebox", "scan", "people.csv", PATH=f"{venv}/bin"))["result"]["rows"] == 1
    assert "--listen" in elsewhere("glovebox", "serve", "--help", PATH=f"{venv}/bin")


def test_the_wheel_is_typed_and_suits_later_pythons(venv):
    (wheel,) = venv.glob("lib/*/site-packages/glovebox-*.dist-info/WHEEL")
    assert "-abi3-" in wheel.read_text()
    assert (wheel.parent.parent / "glovebox/py.typed").exists()
