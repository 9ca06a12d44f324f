"""From Python's arguments to one job of the library."""

from __future__ import annotations

import enum
import functools
import io
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Protocol, TypeAlias

from glovebox import _core
from glovebox.errors import UsageError, require_accepted
from glovebox.report import Report


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Path: TypeAlias = "str | os.PathLike[str]"
Content: TypeAlias = "Path | bytes | bytearray | memoryview | Readable"
Source: TypeAlias = "Content | tuple[str, Content]"
Option: TypeAlias = "Path | int | bool | range | slice | Sequence[str] | None"

PIECE_BYTES = 1 << 20


class Action(enum.IntEnum):
    """gb_action of glovebox.h."""

    SCAN = 0
    READ = 1
    EXTRACT = 2
    RENDER = 3
    DATASET = 4


@functools.cache
def limit_names() -> frozenset[str]:
    return frozenset(limit["name"] for limit in _core.describe()["limits"])


def spell(key: str, value: Option) -> str:
    """A value as the command line would have it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, range | slice):
        if value.step not in (None, 1):
            raise UsageError(f"{key} takes no step")
        return ":".join("" if end is None else str(end) for end in (value.start, value.stop))
    return ",".join(map(str, value)) if isinstance(value, Sequence) else str(value)


def settings_of(options: Mapping[str, Option]) -> dict[bytes, bytes]:
    return {
        (key if key in limit_names() else key.replace("_", "-")).encode(): os.fsencode(spell(key, value))
        for key, value in options.items()
        if value is not None
    }


def descriptor_of(file: Readable) -> int | None:
    """Only where reading the descriptor whole gives what reading the object would."""
    raw = file.raw if isinstance(file, io.BufferedReader) else file
    if not isinstance(raw, io.FileIO) or not stat.S_ISREG(os.fstat(raw.fileno()).st_mode):
        return None
    return raw.fileno() if isinstance(file, io.IOBase) and file.tell() == 0 else None


def write_all(pipe: io.FileIO, piece: bytes) -> bool:
    """False once the other end is closed."""
    left = memoryview(piece)
    with suppress(BrokenPipeError):
        while left:
            left = left[pipe.write(left) :]
    return not left


class Job:
    """A submitted artifact. Dropping it, or leaving its `with` block, cancels what is still to do."""

    def __init__(
        self,
        pool: _core.PoolHandle,
        action: Action,
        source: Source,
        options: Mapping[str, Option],
        context: bytes | None = None,
    ) -> None:
        name, content = source if isinstance(source, tuple) else (None, source)
        if isinstance(content, io.BufferedReader) and name is None and isinstance(content.name, str):
            name = content.name
        submit = functools.partial(
            _core.submit, pool, action, settings_of({"name": name, **options}), context
        )
        if isinstance(content, str | os.PathLike):
            self.handle = submit(os.fspath(content))
        elif isinstance(content, bytes | bytearray | memoryview):
            self.handle = submit(content)
        elif not hasattr(content, "read") or isinstance(content, io.TextIOBase):
            raise TypeError(f"expected a path, bytes or a binary file, not {type(content).__name__}")
        elif (descriptor := descriptor_of(content)) is not None:
            self.handle = submit(descriptor)
        else:
            self._pour(content, submit)

    def _pour(self, file: Readable, submit: functools.partial[_core.JobHandle]) -> None:
        """Through a pipe, so that the library's budgets apply. It closes its end once it has had too much."""
        reading, writing = os.pipe()
        with open(writing, "wb", buffering=0) as pipe:
            with open(reading, "rb", buffering=0):
                self.handle = submit(reading)
            try:
                while (piece := file.read(PIECE_BYTES)) and write_all(pipe, piece):
                    pass
            except BaseException:
                self.cancel()  # before the pipe closes, or the part would pass for the whole
                raise

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        _core.job_cancel(self.handle)

    def report(self) -> Report:
        return Report(_core.job_report(self.handle))

    def data(self) -> bytearray:
        """All of it, once the artifact has been accepted."""
        data = bytearray()
        while (piece := _core.job_read(self.handle)) is not None:
            data += piece
        require_accepted(self.report())
        return data
