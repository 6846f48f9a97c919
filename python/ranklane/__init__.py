"""Reads the reports and pictures of the `ranklane` command.

    trace = ranklane.open("scorep-run")
    calls = trace.report("calls", ranks="0-3").to_pandas()
    trace.render(from_="2s", to="3s", waits=True)

A keyword is a flag of the command: `cache_dir="/scratch"` is `--cache-dir=/scratch`. `True` gives the
flag alone, a list repeats it, and `None` or `False` leaves it out.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
import warnings
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import pyarrow
import pyarrow.parquet

__all__ = ["Error", "Picture", "Trace", "open"]


class Error(Exception):
    """The command has failed. The text is its message."""


@dataclass(frozen=True)
class Picture:
    """A picture of the timeline, which a notebook shows."""

    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


class Trace:
    """A trace, with the flags that all its commands get. `open` makes one."""

    def __init__(self, path: str | os.PathLike[str], **flags: object) -> None:
        self._path = os.fspath(path)
        self._flags = flags

    def report(self, kind: str, **flags: object) -> pyarrow.Table:
        """Returns the table of `ranklane report KIND`."""
        parquet = self._output_of(["report", kind], "table.parquet", flags)
        return pyarrow.parquet.read_table(pyarrow.BufferReader(parquet))

    def render(self, **flags: object) -> Picture:
        """Returns the picture of `ranklane render`."""
        return Picture(self._output_of(["render"], "picture.png", flags))

    def _output_of(self, command: list[str], name: str, flags: dict[str, object]) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, name)
            self._run(command, {**flags, "output": file})
            return file.read_bytes()

    def _run(self, command: list[str], flags: dict[str, object]) -> None:
        words = [_program(), *command, *_words({**self._flags, **flags}), "--", self._path]
        ended = subprocess.run(
            words, capture_output=True, encoding="utf-8", errors="replace", check=False
        )
        if ended.returncode != 0:
            raise Error(ended.stderr.strip() or f"ranklane ended with {ended.returncode}")
        for line in ended.stderr.splitlines():
            warnings.warn(line.removeprefix("warning: "))


def open(path: str | os.PathLike[str], **flags: object) -> Trace:
    """Indexes a trace, or finds its index. `HOST:/PATH` is one on another machine."""
    trace = Trace(path, **flags)
    trace._run(["index"], {})
    return trace


def _words(flags: dict[str, object]) -> list[str]:
    words = []
    for keyword, value in flags.items():
        flag = "--" + keyword.rstrip("_").replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            values = value if isinstance(value, (list, tuple)) else [value]
            words.extend(f"{flag}={each}" for each in values)
    return words


def _program() -> str:
    """Returns the command of this installation, whose folder need not be on the PATH."""
    for file in metadata.files("ranklane") or []:
        if file.name in ("ranklane", "ranklane.exe"):
            return str(file.locate())
    raise Error("The ranklane command is missing. Install the wheel again.")
