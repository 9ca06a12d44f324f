"""Prints the manual page, with the commands and options of the program's own help: manual.py PROGRAM"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

OPTION = re.compile(r"^  (?:-\w, |    )--.*\n(?: {28}.*\n)?", re.MULTILINE)
HELP_COLUMN = 28


def ask(*arguments: str) -> str:
    return subprocess.check_output([*sys.argv[1:], *arguments], text=True)


def roff(text: str) -> str:
    return r"\&" + text.strip().replace("\\", r"\e").replace("-", r"\-")


def item(term: str, meaning: str) -> str:
    return f".TP\n\\fB{roff(term)}\\fP\n{roff(meaning)}\n"


def options_in(text: str) -> Iterator[tuple[str, str]]:
    for entry in OPTION.findall(text):
        first, _, second = entry.partition("\n")
        yield (first, second) if second else (first[:HELP_COLUMN], first[HELP_COLUMN:])


def sections() -> dict[str, str]:
    commands = re.findall(r"^  glovebox (\w+)(.*)\n +(.*)$", ask("--help"), re.MULTILINE)
    shared = ask("scan", "--help")
    common = list(options_in(shared))
    described = ""
    for name, operands, summary in commands:
        own = [item(*option) for option in options_in(ask(name, "--help")) if option not in common]
        described += item(f"glovebox {name}{operands}", summary + ".")
        described += "".join([".RS\n", *own, ".RE\n"]) if own else ""
    return {
        "version": ask("--version").split()[1],
        "commands": described,
        "options": "".join(item(*option) for option in common),
        "limits": "".join(
            item(*limit) for limit in re.findall(r"^  (\w+=\w+) +(\S+)$", shared, re.MULTILINE)
        ),
        "formats": roff(", ".join(shared.partition("Formats:")[2].split())),
    }


if __name__ == "__main__":
    page = Path(__file__).with_name("glovebox.1.in").read_text()
    for name, text in sections().items():
        page = page.replace(f"@{name}@", text.rstrip())
    print(page, end="")
