"""Runs a program on a pseudo-terminal."""

import contextlib
import os
import pty
import subprocess


def shown_on_terminal(argv, env=None, **more):
    """What stays on the screen, without colours or the lines of progress that were wiped."""
    shown = sent_to_terminal(argv, env, **more)
    return "\n".join(line.rpartition("\r\x1b[K")[2] for line in shown.split("\n"))


def sent_to_terminal(argv, env=None, **more):
    ours, theirs = pty.openpty()
    sent = b""
    with subprocess.Popen(argv, stdout=theirs, stderr=theirs, env={**(env or {}), "NO_COLOR": "1"}, **more):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 65536):
                sent += piece
    os.close(ours)
    return sent.decode().replace("\r\n", "\n")
