"""The real readers. Each interpreter is started once, and unpacks what it is sent."""

import json
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent


class Server:
    def __init__(self, *argv):
        self.process = subprocess.Popen(argv, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __call__(self, reader, file, folder):
        request = {"reader": reader, "file": str(file), "folder": str(folder)}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


COMMANDS = {
    "GNU tar": lambda file, folder: ["tar", "-xf", file, "-C", folder, "--no-same-owner"],
    "bsdtar": lambda file, folder: ["bsdtar", "-xf", file, "-C", folder, "--no-same-owner"],
    "bsdtar from a pipe": lambda file, folder: ["bsdtar", "-xf", "-", "-C", folder, "--no-same-owner"],
    "unzip": lambda file, folder: ["unzip", "-o", "-q", file, "-d", folder],
    "7-Zip": lambda file, folder: ["7zz", "x", "-y", f"-o{folder}", file],
}


def command(reader, file, folder):
    argv = COMMANDS[reader](file, folder)
    piped = Path(file).read_bytes() if "-" in argv else b""
    done = subprocess.run(argv, input=piped, capture_output=True, check=False)
    if done.returncode:
        return {"refused": done.stderr.decode(errors="replace")}
    # Only GNU tar is held to writing every member.
    return {"warned": bool(done.stderr) or reader != "GNU tar"}


class Readers:
    """`by_name` has those that are installed."""

    def __init__(self, python):
        self.by_name = {name: command for name, argv in COMMANDS.items() if shutil.which(argv("", "")[0])}
        self.servers = []
        self.start(["tarfile", "zipfile", "pip", "pip-wheel"], python, "-I", HERE / "unpack.py")
        if shutil.which("npm"):
            self.start(["node-tar", "npm"], "node", HERE / "unpack.js", shutil.which("npm"))
        if shutil.which("ruby"):
            self.start(["RubyGems"], "ruby", HERE / "unpack.rb")

    def start(self, names, *argv):
        self.servers.append(Server(*argv))
        self.by_name |= dict.fromkeys(names, self.servers[-1])

    def close(self):
        for server in self.servers:
            server.process.communicate()
